# shellcheck shell=sh
# Prints each module and setting in the given files of modules-load.d and sysctl.d that is not in force.
# systemd's own tools pass over a module or a setting that does not exist.
words() { tr -s '[:space:]' ' ' | sed 's/^ //; s/ $//'; }

check_module() {
    # It prints nothing for one that is loaded or built in.
    if ! pending=$(modprobe --dry-run --verbose "$1" 2>&1); then
        echo "$file: this kernel has no module $1"
    elif [ -n "$pending" ]; then
        echo "$file: the module $1 is not loaded"
    fi
}

check_setting() {
    # A dash marks one that may be absent. A line with a pattern, or with no value, names no one setting.
    case $1 in -* | *[*?[]*=*) return ;; *=*) ;; *) return ;; esac
    key=$(echo "${1%%=*}" | words)
    wanted=$(echo "${1#*=}" | words)
    # If its first separator is a dot, then dots and slashes change places.
    case ${key%%/*} in *.*) path=$(echo "$key" | tr ./ /.) ;; *) path=$key ;; esac
    if [ ! -e "/proc/sys/$path" ]; then
        echo "$file: the kernel has no setting $key"
    elif value=$(words <"/proc/sys/$path") && [ "$value" != "$wanted" ]; then
        echo "$file: $key is $value, not $wanted"
    fi
}

for file; do
    tr -d '\r' <"$file" | while read -r line || [ -n "$line" ]; do
        case $file:$line in
        "$file:" | "$file:"[#\;]*) ;;
        */modules-load.d/*) check_module "$line" ;;
        *) check_setting "$line" ;;
        esac
    done
done
