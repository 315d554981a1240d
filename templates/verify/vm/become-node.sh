# shellcheck shell=sh
# Has this boot and each later one run the text $1, with the other arguments, before kubelet and its runtime start.
printf %s "$1" >/usr/local/lib/verify-node
shift
cat >/etc/systemd/system/verify-node.service <<UNIT
[Unit]
Before=network.target network-online.target containerd.service kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -e /usr/local/lib/verify-node $*

[Install]
WantedBy=multi-user.target
UNIT

# An API server that has lost its etcd ignores SIGTERM, and would hold up each reboot for 90 s.
# The reload that follows the install reads this.
mkdir -p /etc/systemd/system.conf.d
printf '[Manager]\nDefaultTimeoutStopSec=20s\n' >/etc/systemd/system.conf.d/verify.conf
# These would look for a DHCP server on the wire, and take the addresses away when they found none.
systemctl --no-reload mask NetworkManager.service wicked.service
systemctl stop NetworkManager.service wicked.service 2>/dev/null || true
# systemd finds a new unit with no reload, which is slow under emulation.
systemctl --no-reload enable verify-node.service
systemctl start verify-node.service || { journalctl --unit verify-node.service --output cat && exit 1; }
