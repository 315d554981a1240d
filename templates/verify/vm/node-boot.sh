# shellcheck shell=sh
# Gives a node the name $1, and an address for each number from $3 on. If $2 is 0, it leaves the kernel to the packages.
name=$1 forwarding=$2
shift 2
state=/run/kubesmith
mkdir -p "$state"

# The only interface with a device behind it. udev may still be about to rename it.
udevadm settle
for device in /sys/class/net/*/device; do
    interface=$(basename "${device%/device}")
done
ip link set "$interface" up
for number; do
    ip address add "192.0.2.$number/24" dev "$interface"
    echo "192.0.2.$number" >>"$state/addresses"
done

# With no --node-ip, kubelet takes the address that its host's name resolves to.
echo "$name" | tee /etc/hostname >/proc/sys/kernel/hostname
printf '127.0.0.1 localhost\n192.0.2.%s %s\n' "$1" "$name" >/etc/hosts
if [ "$forwarding" = 1 ]; then
    modprobe br_netfilter
    echo 1 >/proc/sys/net/ipv4/ip_forward
fi
date -u +%Y-%m-%dT%H:%M:%S.%6NZ >"$state/booted"
