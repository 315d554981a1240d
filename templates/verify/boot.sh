# shellcheck shell=sh
# Docker mounts the container's own cgroups read-only. Podman leaves systemd's writable.
if [ "${container-}" = docker ]; then
    while read -r _ folder type _; do
        case $type in cgroup | cgroup2) mount -o remount,bind,rw "$folder" ;; esac
    done </proc/mounts
fi

[ -x /usr/lib/systemd/systemd ] && exec /usr/lib/systemd/systemd
exec /lib/systemd/systemd
