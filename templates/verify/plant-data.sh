# shellcheck shell=sh
# Writes what a working node holds, with /var/lib/kubelet as a `folder` or a `symlink`, and notes it down.
mkdir -p /kubesmith
if [ "$1" = symlink ]; then
    mkdir -p /mnt/disk/kubelet
    ln -sT /mnt/disk/kubelet /var/lib/kubelet
fi
for file in /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env \
    /var/lib/kubelet/pki/kubelet.key /var/lib/kubelet/pods/db/volumes/data \
    /etc/kubernetes/kubelet.conf /etc/kubernetes/pki/ca.key /etc/kubernetes/manifests/etcd.yaml; do
    mkdir -p "${file%/*}"
    echo "# $file" >"$file"
    sha256sum "$file"
done >/kubesmith/data.sha256
