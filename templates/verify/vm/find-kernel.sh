# shellcheck shell=sh
# Prints where an image has a kernel and its initial RAM disk, if it has all that a virtual machine needs.
command -v mkfs.ext4 >/dev/null || exit 0
[ ! -e /etc/selinux/config ] || echo has-selinux=yes
for modules in /lib/modules/*; do
    release=${modules##*/}
    for kernel in "/boot/vmlinuz-$release" "$modules/vmlinuz"; do
        for initrd in "/boot/initrd.img-$release" "/boot/initramfs-$release.img" "/boot/initrd-$release"; do
            if [ -e "$kernel" ] && [ -e "$initrd" ]; then
                printf 'release=%s\nkernel=%s\ninitrd=%s\n' "$release" "$kernel" "$initrd"
                exit
            fi
        done
    done
done
