# shellcheck shell=sh
# Has each boot of the system at $1 start the agent, whose text is $2.
units=$1/etc/systemd/system
mkdir -p "$units/sysinit.target.wants" "$1/usr/local/lib" "$1/var/log/journal"
printf %s "$2" >"$1/usr/local/lib/verify-agent"
cat >"$units/verify-agent.service" <<UNIT
[Unit]
DefaultDependencies=no
After=local-fs.target
Before=shutdown.target
Conflicts=shutdown.target

[Service]
Environment=HOME=/root
TimeoutStartSec=0
ExecStart=/bin/sh /usr/local/lib/verify-agent

[Install]
WantedBy=sysinit.target
UNIT
ln -sf ../verify-agent.service "$units/sysinit.target.wants/"

# With no network and nobody to log in, these would only hold up each boot. A timer could take the package manager's lock.
for unit in systemd-networkd-wait-online.service NetworkManager-wait-online.service getty.target timers.target; do
    ln -sf /dev/null "$units/$unit"
done
[ ! -d "$1/etc/cloud" ] || touch "$1/etc/cloud/cloud-init.disabled"
