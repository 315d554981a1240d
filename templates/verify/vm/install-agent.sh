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
# A boot that labels the files for SELinux ends in a reboot, so nobody must be told that it is ready.
ConditionPathExists=|!/.autorelabel
ConditionSecurity=|!selinux

[Service]
Environment=HOME=/root
# As root has after a login. SELinux would keep the journal from a service's commands.
SELinuxContext=-unconfined_u:unconfined_r:unconfined_t:s0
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
