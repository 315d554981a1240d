# shellcheck shell=sh
# Prints an ext4 file system with this container's files. $1 is the text of install-agent.sh, and $2 the agent's.
root=/kubesmith/root
mkdir -p "$root"
for entry in /*; do
    case $entry in
    /kubesmith) ;;
    /dev | /proc | /run | /sys | /tmp) mkdir "$root$entry" ;;
    *) cp -a "$entry" "$root/" ;;
    esac
done
chmod 1777 "$root/tmp"

# An image masks the units that a container cannot run, and the engine brings these three files.
for unit in "$root"/etc/systemd/system/*; do
    [ "$(readlink "$unit")" != /dev/null ] || rm "$unit"
done
echo node >"$root/etc/hostname"
echo '127.0.0.1 localhost node' >"$root/etc/hosts"
rm -f "$root/etc/resolv.conf"
touch "$root/etc/resolv.conf"
: >"$root/etc/fstab"
# With no machine id, systemd would ask for a locale, and apply every preset.
tr -d - </proc/sys/kernel/random/uuid >"$root/etc/machine-id"
# An image's files have no SELinux labels.
[ ! -e "$root/etc/selinux/config" ] || echo -F >"$root/.autorelabel"
sh -ec "$1" sh "$root" "$2"

# The file system is only as large as it must be, and grows at the boot. SELinux lets the agent begin only with a shell.
mkdir "$root/etc/systemd/system/verify-agent.service.d"
printf '[Service]\nExecStartPre=/bin/sh -c "/sbin/resize2fs /dev/vda"\n' >"$root/etc/systemd/system/verify-agent.service.d/grow.conf"
kibibytes=$(du -sk "$root" | cut -f1)
files=$(du -a "$root" | wc -l)
mkfs.ext4 -q -T default -N $((files + 8192)) -d "$root" /kubesmith/disk $((kibibytes * 11 / 10 + 131072))k >&2
cat /kubesmith/disk
