# shellcheck shell=sh
# Waits for the end of the boot, and looks every $1 seconds.
while :; do
    state=$(systemctl is-system-running 2>&1) || true
    case $state in
    running | degraded) exit 0 ;;
    maintenance) echo "systemd is in emergency mode" && exit 1 ;;
    esac
    sleep "$1"
done
