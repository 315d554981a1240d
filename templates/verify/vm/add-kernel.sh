# shellcheck shell=sh
# Adds the distro's own kernel to a host's image, given its package manager's command.
case $1 in
apt-get)
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -o APT::Update::Error-Mode=any
    # What Debian's cloud images have, else Ubuntu's.
    kernel=linux-image-cloud-amd64
    apt-cache show "$kernel" 2>/dev/null | grep -q . || kernel=linux-image-virtual
    apt-get install -y --no-install-recommends "$kernel" initramfs-tools udev kmod e2fsprogs
    apt-get clean
    rm -rf /var/lib/apt/lists/*
    exit
    ;;
zypper) zypper --non-interactive install --no-recommends kernel-default dracut udev kmod e2fsprogs ;;
*) "$1" install -y kernel dracut /usr/bin/udevadm kmod e2fsprogs ;;
esac
"$1" clean all

# The one that the install made, if any, has only the drivers of the machine that it ran on.
for modules in /lib/modules/*; do
    dracut --force --no-hostonly "/boot/initramfs-${modules##*/}.img" "${modules##*/}"
done
