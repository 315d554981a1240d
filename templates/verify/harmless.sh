# shellcheck shell=sh
# Masks what would reach through a container to the machine, or only slow its boot.
mkdir -p /etc/systemd/system
for unit in systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service \
    proc-sys-fs-binfmt_misc.automount systemd-pstore.service systemd-random-seed.service \
    systemd-udevd.service systemd-udev-trigger.service systemd-logind.service modprobe@.service \
    sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    systemd-networkd-wait-online.service NetworkManager-wait-online.service \
    systemd-firstboot.service getty.target getty@.service console-getty.service timers.target; do
    [ -L "/etc/systemd/system/$unit" ] || ln -sf /dev/null "/etc/systemd/system/$unit"
done

# With no machine id, systemd takes a reboot for a first boot and applies every preset again.
if ! grep -qs '^[0-9a-f]\{32\}$' /etc/machine-id; then
    tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
fi
