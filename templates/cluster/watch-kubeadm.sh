# shellcheck shell=sh
# Runs the kubeadm command line $1. kubeadm waits four minutes for a kubelet that systemd declined to
# start, that keeps crashing, or whose runtime this machine will not let run a container. This stops it
# as soon as one of those is plain, and exits 75 for the last. It looks every $2 seconds.
log=$(mktemp)
trap 'cat "$log"; rm "$log"' EXIT
sh -c "exec env $1" >"$log" &
kubeadm=$!

idle=0
while kill -0 "$kubeadm" 2>/dev/null; do
    sleep "$2"
    grep -q 'Starting the kubelet' "$log" || continue
    refusals=$(journalctl --quiet --unit containerd --output cat | grep 'failed to create shim task') || true
    if [ "$(echo "$refusals" | wc -l)" -ge 10 ]; then
        kill "$kubeadm"
        echo "${refusals##*failed to create shim task: }" >&2
        exit 75
    fi
    state=$(systemctl show -p ActiveState -p Job -p NRestarts kubelet) || continue
    case $state in
    *NRestarts=[3-9]*) idle=10 ;;
    *Job=[1-9]* | *=activ*) idle=0 ;;
    *) idle=$((idle + 1)) ;;
    esac
    if [ "$idle" -ge 10 ]; then
        kill "$kubeadm"
        echo "kubeadm started kubelet, which is not running:" >&2
        systemctl status --lines 0 --full kubelet >&2 || true
        exit 1
    fi
done
wait "$kubeadm"
