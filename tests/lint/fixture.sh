# shellcheck shell=bash disable=SC2034
# Makes a sound kubelet installation for a test to damage. Each step works in the current folder.

FIXTURES=$(dirname "${BASH_SOURCE[0]}")
UNIT=usr/lib/systemd/system/kubelet.service
PRESET=usr/lib/systemd/system-preset/80-kubelet.preset
ENV=etc/default/kubelet
ADMIN=etc/systemd/system
LINK=$ADMIN/multi-user.target.wants/kubelet.service
POSTINST=DEBIAN/postinst
CONFIG_YAML=var/lib/kubelet/config.yaml
KUBECONFIG=etc/kubernetes/kubelet.conf
RUNTIME_CONFIG=etc/containerd/config.toml
CRI='plugins."io.containerd.grpc.v1.cri"'
CLIENT_PEM=var/lib/kubelet/pki/kubelet-client-current.pem
SWAP='/swap.img none swap sw 0 0'
HEADER=$'apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration'

# put PATH LINE...
put() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# drop_in LINE...
drop_in() {
    put "$ADMIN/kubelet.service.d/20-local.conf" '[Service]' "$@"
}

# flags FLAG...
flags() {
    put "$ENV" "KUBELET_EXTRA_ARGS=$*"
}

# field LINE...: adds to config.yaml, from its fifth line.
field() {
    printf '%s\n' "$@" >>"$CONFIG_YAML"
}

# program PATH...
program() {
    for path; do install -D /dev/null "$path"; done
}

# enabled UNIT LINE...
enabled() {
    put "$ADMIN/$1" "${@:2}"
    ln -s "../$1" "$ADMIN/multi-user.target.wants/$1"
}

# runtime NAME VERSION: installed from a deb, and enabled.
runtime() {
    program "usr/bin/$1" usr/bin/containerd-shim-runc-v2 usr/sbin/runc
    enabled "$1.service" '[Service]' "ExecStart=/usr/bin/$1"
    put "var/lib/dpkg/info/$1.list" "/usr/bin/$1"
    put var/lib/dpkg/status "Package: $1" "Version: $2-1"
}

# runc_options LINE...: prints the default runtime's tables for containerd 1.
runc_options() {
    printf '%s\n' "[$CRI.containerd.runtimes.runc]" 'runtime_type = "io.containerd.runc.v2"' \
        "[$CRI.containerd.runtimes.runc.options]" "$@"
}

# kernel VERSION MODULE...
kernel() {
    put "usr/lib/modules/$1/modules.dep"
    for module in "${@:2}"; do
        put "usr/lib/modules/$1/kernel/$module.ko.xz"
        echo "kernel/$module.ko.xz:" >>"usr/lib/modules/$1/modules.dep"
    done
}

# certificate PATH START: with its key, and good for a year from START.
certificate() {
    mkdir -p "$(dirname "$1")"
    faketime "$2" openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=node -days 365 \
        -keyout "$1" -out "$1" 2>/dev/null
}

# kubeconfig PATH USER
kubeconfig() {
    put "$1" 'current-context: a' 'contexts: [{name: a, context: {cluster: a, user: a}}]' \
        'clusters: [{name: a, cluster: {server: "https://10.0.0.1:6443"}}]' "users: [{name: a, user: {$2}}]"
}

# joined: the node as `kubeadm join` and a pod network leave it.
joined() {
    local pem=$CLIENT_PEM
    sed -i "s,^ExecStart=[^ ]*,& --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/$KUBECONFIG," "$UNIT"
    certificate "$pem" now
    kubeconfig "$KUBECONFIG" "client-certificate: /$pem, client-key: /$pem"
    put etc/cni/net.d/10-a.conflist '{"plugins": [{"type": "bridge", "ipam": {"type": "host-local"}}]}'
    program opt/cni/bin/{bridge,host-local}
}

# api_server VERSION
api_server() {
    put etc/kubernetes/manifests/kube-apiserver.yaml "spec: {containers: [{image: 'registry.k8s.io/kube-apiserver:v$1'}]}"
}

# stage FOLDER: the files of the kubelet package; changes into the folder.
stage() {
    umask 022
    mkdir -p "$1"
    cd "$1" || return
    install -D ../bin/kubelet usr/bin/kubelet
    install -Dm644 "$FIXTURES/sound/kubelet.service" "$UNIT"
    put "$PRESET" 'enable kubelet.service'
    put "$ENV" KUBELET_EXTRA_ARGS=
    put DEBIAN/conffiles "/$ENV"
    put "$POSTINST" '#!/bin/sh' 'systemctl preset kubelet.service'
}

# stage_upstream_kubeadm FOLDER
stage_upstream_kubeadm() {
    install -Dm644 "$FIXTURES/upstream/10-kubeadm.conf" "$1/$UNIT.d/10-kubeadm.conf"
    cd "$1" || return
}

# node FOLDER: the package installed, enabled and configured, beside a runtime; changes into the folder.
node() {
    stage "$1"
    ln -s usr/lib lib
    touch usr/bin/sh
    mkdir -p "$(dirname "$LINK")"
    ln -s /lib/systemd/system/kubelet.service "$LINK"
    put "$CONFIG_YAML" "$HEADER" 'authentication: {webhook: {enabled: false}}' 'authorization: {mode: AlwaysAllow}'
    runtime containerd 1.7.28
}

# deb NAME: packs the current folder as ../NAME.deb.
deb() {
    put DEBIAN/control "Package: $1" "Version: ${VERSION:-1.34.3}-1" "Architecture: ${ARCH:-amd64}" \
        'Maintainer: Test <test@example.invalid>' 'Description: A test'
    if [ -e "$POSTINST" ]; then chmod 755 "$POSTINST"; fi
    dpkg-deb --root-owner-group -Zgzip --build . "../$1.deb" >/dev/null
}

# rpm_ NAME [LINE OF %files]...: packs the current folder as ../NAME.rpm, with the paths of its family.
rpm_() {
    local top=$PWD/../$1.rpmbuild
    if [ -d etc/default ]; then mv etc/default etc/sysconfig; fi
    find usr/lib -type f -exec sed -i s,/etc/default/,/etc/sysconfig/, {} +
    put "$top/spec" "Name: $1" 'Version: 1.34.3' 'Release: 1' 'Summary: A test' 'License: MIT' 'AutoReqProv: no' \
        '%description' '%install' "cp -a $PWD/. %{buildroot}" 'rm -rf %{buildroot}/DEBIAN' \
        '%post' "$(cat "$POSTINST" 2>/dev/null)" '%files' "${@:2}" \
        "$(find . -type f ! -path './DEBIAN/*' | sed "s,^\.,,; s,^/etc/,${CONFIG-%config(noreplace)} &,")"
    rpmbuild --quiet -bb --target x86_64 --define "_topdir $top" --define '__os_install_post %{nil}' \
        --define 'debug_package %{nil}' --define '_build_id_links none' "$top/spec" >/dev/null
    mv "$top"/RPMS/*/*.rpm "../$1.rpm"
}
