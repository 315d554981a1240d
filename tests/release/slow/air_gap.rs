//! A host with no network installs from a bundle.

use crate::common::host::Host;
use crate::common::{project, real_binaries};
use crate::publisher::Publisher;

fn installs(host: &str, distro: &str) {
    let publisher = Publisher::new();
    publisher.key("ours", "rsa2048 sign never");
    let inputs = format!("--binaries {} --cni-version 1.3.0", real_binaries("1.34.3").display());
    publisher.kubesmith(&format!("build {inputs} --package kubelet,kubeadm,kubernetes-cni --distro {distro} --compression zstd:1 --out real")).ok();
    publisher
        .kubesmith(&format!("bundle real --distro {distro} --key ours.asc --out node.tar"))
        .ok();
    let host = Host::boot(host);
    host.copy_in(publisher.path("node.tar"), "/node.tar");
    let unpack = "mkdir -p -m 700 '/root/air gap'; cd '/root/air gap'; tar -xf /node.tar";
    host.try_run(&format!("{unpack}; truncate -s -1 repo/*/*/kubeadm*; ./install.sh"))
        .says(1, &["damaged"]);
    host.run(&format!("test ! -e /usr/bin/kubelet; {unpack}; cd /; '/root/air gap/install.sh'; '/root/air gap/install.sh'"));
    let said = host.run("kubelet --version; kubeadm version -o short; systemctl is-enabled kubelet; ls /opt/cni/bin/bridge");
    assert_eq!(said, "Kubernetes v1.34.3\nv1.34.3\nenabled\n/opt/cni/bin/bridge\n");
}

#[test]
fn apt() {
    installs("debian13", "debian13");
}

#[test]
fn dnf() {
    installs("dnf", "el9");
}

#[test]
fn zypper() {
    installs("zypper", "suse15");
}

/// Has two revisions of a bundle in /1 and /2, whose binaries cannot run. /other has jq, which they need, and cri-o.
fn with_two_bundles(host: &str, distro: &str) -> Host {
    let publisher = Publisher::new();
    publisher.key("ours", "rsa2048 sign never");
    publisher.write("kubesmith.toml", "package.kubectl.depends = ['jq']");
    let inputs = format!(
        "--binaries {} --cni-version 1.3.0 --containerd-version 2.3.4 --runc-version 1.4.0",
        project("tests/fixtures/0.2.0/bin").display()
    );
    let host = Host::boot(host);
    for revision in ["1", "2"] {
        let script = format!(
            "kubesmith build {inputs} --package kube-node --distro {distro} --revision {revision} --out b{revision}
             kubesmith bundle b{revision} --distro {distro} --with kube-node --key ours.asc --out node.tar
             mkdir {revision}; tar -C {revision} -xf node.tar"
        );
        publisher.sh(&script).ok();
        host.copy_in(publisher.path(revision), "/");
    }
    assert!(!publisher.read("1/NEEDS").contains("/opt/cni"));

    let others = "package.jq = { version = '1', arch = 'all' }
                  package.cri-o = { version = '1', arch = 'all' }";
    publisher.write("kubesmith.toml", others);
    publisher.kubesmith(&format!("build --package jq,cri-o --distro {distro} --out other")).ok();
    host.copy_in(publisher.path("other").join(distro), "/other");
    host
}

fn does_only_what_it_is_asked(host: &str, distro: &str) {
    let [install, remove, show_version] = match host {
        "debian13" => ["dpkg -i", "dpkg --purge", "dpkg-query -W kubelet"],
        _ => ["rpm -i", "rpm -e", "rpm -q kubelet"],
    };
    let host = with_two_bundles(host, distro);
    host.try_run("/2/install.sh --help").says(0, &["Usage: install.sh"]);
    host.try_run("/2/install.sh --dry-run").says(2, &["unknown argument \"--dry-run\""]);
    host.try_run("/2/install.sh").says(1, &["the node lacks a package", "jq"]);
    host.run(&format!("test ! -e /usr/bin/kubelet; {install} /other/jq*"));

    let beside_cri_o = host.try_run(&format!("{install} /other/cri-o*; /2/install.sh"));
    assert!(!beside_cri_o.stderr.contains("distro"), "{beside_cri_o:#?}");
    beside_cri_o.says(1, &["cri-o", "conflict"]);
    host.run(&format!("{remove} cri-o; /2/install.sh"));

    host.try_run("/1/install.sh").says(1, &["newer packages", "kubelet", "--allow-downgrades"]);
    assert!(host.run(show_version).contains("1.34.3-2."));
    host.run("/1/install.sh --allow-downgrades");
    assert!(host.run(show_version).contains("1.34.3-1."));
}

#[test]
fn the_script_for_apt_does_only_what_it_is_asked() {
    does_only_what_it_is_asked("debian13", "debian13");
}

#[test]
fn the_script_for_dnf_does_only_what_it_is_asked() {
    does_only_what_it_is_asked("dnf", "el9");
}

#[test]
fn the_script_for_zypper_does_only_what_it_is_asked() {
    does_only_what_it_is_asked("zypper", "suse15");
}
