#!/bin/sh
# Does now what each boot will. In another root, an image build, a chroot or a container, the kernel is not ours.
[ -z "${DPKG_ROOT-}" ] && [ -d /run/systemd/system ] || exit 0
[ "$(stat -Lc %d:%i /)" = "$(stat -Lc %d:%i /proc/1/root)" ] || exit 0
command -v systemd-detect-virt >/dev/null && ! systemd-detect-virt --quiet --container || exit 0

PATH=$PATH:/usr/lib/systemd:/lib/systemd
status=0
# By name, so that an admin's file of that name under /etc wins.
systemd-modules-load kube-node.conf || status=1
systemd-sysctl 90-kube-node.conf || status=1
[ "$status" = 0 ] || echo "warning: not all of kube-node's kernel settings could be applied; reboot before kubeadm" >&2

# Both programs succeed when the kernel has no such module or setting, so look at the result.
[ ! -e /proc/sys/net/bridge/bridge-nf-call-iptables ] || exit 0
modules=/etc/modules-load.d/kube-node.conf
[ -e "$modules" ] || modules=/usr/lib/modules-load.d/kube-node.conf
grep -qsE '^[[:space:]]*br[_-]netfilter[[:space:]]*$' "$modules" || exit 0
kernel=$(uname -r)
cat >&2 <<END
warning: the running kernel, $kernel, has not loaded br_netfilter, so bridged pod traffic bypasses the node's rules.
Install the package that has this kernel's br_netfilter. On Enterprise Linux 10, that is:
    dnf install kernel-modules-extra-$kernel
Then reboot before you run kubeadm. If a newer kernel with the module has just been installed, the reboot is enough.
END
