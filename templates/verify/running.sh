# shellcheck shell=sh
# Waits $1 seconds for the dummy kubelet, then prints its pid and command line, each word ended by NUL.
deadline=$(($(date +%s) + $1))
idle=0
while [ "$(date +%s)" -le "$deadline" ] && [ "$idle" -lt 10 ]; do
    pid=$(cat /run/kubesmith-dummy.pid 2>/dev/null) || true
    if [ -n "$pid" ] && grep -qs . "/proc/$pid/cmdline"; then
        printf '%s\0' "$pid"
        exec cat "/proc/$pid/cmdline"
    fi
    # A unit that is at rest, with nothing queued, is not worth the whole wait.
    case $(systemctl show -p ActiveState -p Job kubelet.service) in
    *=activating*) idle=0 && sleep 0.4 ;;
    *Job=[1-9]* | *=activ*) idle=0 ;;
    *) idle=$((idle + 1)) ;;
    esac
    sleep 0.1
done
systemctl status --lines 0 --full kubelet.service
exit 1
