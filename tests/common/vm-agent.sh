# shellcheck shell=sh
# Waits for the end of the boot, runs the script on the second disk, hands out what came of it, and powers off.
ports=/dev/virtio-ports
until systemctl is-system-running | grep -qE 'running|degraded'; do sleep 3; done
tr -d '\0' </dev/vdb >/run/script
cd /work && sh -e /run/script >$ports/stdout 2>$ports/stderr
echo $? >$ports/status
systemctl poweroff
