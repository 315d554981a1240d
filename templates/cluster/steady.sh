# shellcheck shell=sh
# Succeeds if kubelet and containerd are both running, and neither has crashed since it was last started.
for unit in kubelet.service containerd.service; do
    case $(systemctl show -p ActiveState -p NRestarts "$unit") in
    *NRestarts=[1-9]*) exit 1 ;;
    *ActiveState=active*) ;;
    *) exit 1 ;;
    esac
done
