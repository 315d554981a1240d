# shellcheck shell=sh
# Runs what kubesmith sends over the virtual machine's serial channel, one command at a time.
# A request is a line with the command's length, its input's length and its time limit, and then the command.
# A reply is the lengths of its stdout and its stderr, a line each, and then the two.
port=/dev/virtio-ports/verify
work=/run/verify-agent
mkdir -p "$work"
until [ -e "$port" ]; do sleep 0.2; done
exec <>"$port" >&0
echo ready

while read -r command_length input_length seconds; do
    # New files each time, since a daemon that the last command left may still write to the old ones.
    rm -f "$work/out" "$work/err" /var/tmp/verify-input
    head -c "$command_length" >"$work/command"
    input=/dev/null
    if [ "$input_length" != 0 ]; then
        # Asked for only now, as `head` may read more than it is told to.
        echo ready
        input=/var/tmp/verify-input
        head -c "$input_length" >"$input"
    fi
    timeout -s KILL "$seconds" sh "$work/command" <"$input" >"$work/out" 2>"$work/err"
    tail -c 4194304 "$work/out" >"$work/out-end"
    tail -c 4194304 "$work/err" >"$work/err-end"
    stat -c %s "$work/out-end" "$work/err-end"
    cat "$work/out-end" "$work/err-end"
done
