# shellcheck shell=sh
# Masks what would reach through a container to the machine, or only slow its boot.
for unit in systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service \
    proc-sys-fs-binfmt_misc.automount systemd-pstore.service systemd-random-seed.service \
    systemd-udevd.service systemd-udev-trigger.service systemd-logind.service \
    sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    getty.target getty@.service console-getty.service timers.target; do
    ln -sf /dev/null "/etc/systemd/system/$unit"
done

# With an empty machine id, systemd takes each new container for a first boot and applies every preset.
rm -f /etc/machine-id
systemd-machine-id-setup
