# shellcheck shell=sh
# The first process of a container that is a node, at every boot. systemd starts only if all of it succeeds,
# so no kubelet ever runs unshielded.
# ADDRESSES lists the host's addresses, counted from the start of the engine's subnet.
# FORWARDING=0 leaves it to the packages to turn that on.
set -eu
state=/run/kubesmith

refuse() {
    echo "$*" >&2
    exit 1
}

# kubelet writes these unless they already hold its values, and they belong to the whole machine.
# It gets plain files to read instead.
shield_kernel_settings() {
    mount --bind /proc/sys/net "$state/net" &&
        mount -o remount,bind,rw "$state/net" &&
        mount --bind /proc/sys /proc/sys &&
        mount -o remount,bind,ro /proc/sys &&
        mount -o remount,bind,ro /sys &&
        mount --move "$state/net" /proc/sys/net || return
    for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        name=${setting%=*}
        echo "${setting#*=}" >"$state/${name##*/}" &&
            mount --bind "$state/${name##*/}" "/proc/sys/$name" || return
    done
    [ ! -w /proc/sys/vm/swappiness ] && [ ! -w /sys/kernel ]
}

# The cgroup namespace is private, so these mounts show only the host's own part of the tree.
unlock_cgroups() {
    while read -r _ path type _; do
        case $type:$path in
        cgroup*:/sys/fs/cgroup* | tmpfs:/sys/fs/cgroup) mount -o remount,bind,rw "$path" || return ;;
        esac
    done </proc/mounts
}

# On cgroup v2, a cgroup that has a process can hand no controller down, and `exec` puts its process in the topmost.
# Once that one has handed them down, it takes no process, and the engine uses the cgroup of PID 1.
hand_down_controllers() {
    top=/sys/fs/cgroup
    [ -e $top/cgroup.controllers ] || return 0
    mkdir -p $top/init.scope
    for _ in $(seq 100); do
        while read -r process; do
            echo "$process" >$top/init.scope/cgroup.procs || true
        done <$top/cgroup.procs
        sed 's/[^ ][^ ]*/+&/g' $top/cgroup.controllers >$top/cgroup.subtree_control && return
    done 2>/dev/null
    return 1
}

# Engines hand out a new address at each start, and the cluster's certificates name the old one.
take_addresses() {
    read -r subnet _ device _ <<ROUTE
$(ip -4 route show scope link proto kernel)
ROUTE
    base=${subnet%/*}
    ip -4 address flush dev "$device" && ip -6 route flush default || return
    for number in $ADDRESSES; do
        address=${base%.*}.$((${base##*.} + number))
        ip address add "$address/${subnet#*/}" dev "$device" || return
        echo "$address" >>"$state/addresses"
    done
    # With no --node-ip, kubelet takes the address that its host's name resolves to.
    printf '127.0.0.1 localhost\n%s %s\n' "$(head -n 1 "$state/addresses")" "$(uname -n)" >/etc/hosts
    [ -z "$(ip route show default)" ]
}

read -r _ _ users </proc/self/uid_map
[ "$users" = 4294967295 ] || refuse "the engine is rootless, and a kubelet needs real root"
mkdir -p "$state/net"
mount --make-rprivate / || refuse "cannot shield the machine's kernel settings: the host may not mount"
shield_kernel_settings || refuse "cannot shield the machine's kernel settings"
unlock_cgroups || refuse "cannot make the host's cgroups writable"
hand_down_controllers || refuse "cannot give the host's cgroups their controllers"
take_addresses || refuse "cannot give the host fixed addresses with no route out"

# kubelet must be able to open the kernel's log, but has no need of the machine's.
ln -sf /dev/null /dev/kmsg
# An API server that has lost its etcd ignores SIGTERM, and would hold up each reboot for 90 s.
mkdir -p /run/systemd/system.conf.d
printf '[Manager]\nDefaultTimeoutStopSec=10s\n' >/run/systemd/system.conf.d/kubesmith.conf
# With this folder, the journal outlives a reboot.
mkdir -p /var/log/journal
echo "${FORWARDING-1}" >/proc/sys/net/ipv4/ip_forward
mount --make-rshared /
date -u +%Y-%m-%dT%H:%M:%S.%6NZ >"$state/booted"
[ -x /usr/lib/systemd/systemd ] && exec /usr/lib/systemd/systemd
exec /lib/systemd/systemd
