#!/bin/sh
# Takes kubelet's place where it must stay alive with no container runtime.
[ "${1-}" != --version ] || exit 0
echo "$0 $*" >>/run/kubesmith-stand-in.runs

# Like kubelet, it gives up when its configuration is not there.
for argument; do
    case $argument in
    --config=*) [ -e "${argument#*=}" ] || { echo "${argument#*=} does not exist" && exit 1; } ;;
    esac
done

trap 'exit 0' TERM INT
trap : HUP
[ -z "${NOTIFY_SOCKET-}" ] || systemd-notify --ready
echo $$ >/run/kubesmith-stand-in.pid
while :; do
    sleep 3600 &
    wait
done
