//! What else a node may have: needrestart, and packages from elsewhere.

use super::{FORMATS, Format, Node};
use crate::common::host::Host;
use crate::common::manual::commands;
use crate::common::{Sandbox, project};

/// A kubelet that takes any arguments and waits.
const WAITING: &str = r#"#include <unistd.h>
const char stamp[] = "\0v1.34.3";
int main(void) { pause(); }
"#;

#[test]
fn needrestart_leaves_kubelet_running() {
    let sandbox = Sandbox::new();
    sandbox.write("wait.c", WAITING);
    sandbox.write("kubesmith.toml", "package.kubelet.depends = []");
    let build = "kubesmith build --binaries bin --distro debian13 --compression zstd:1";
    sandbox.sh(&format!("mkdir bin; cc -static -o bin/kubelet wait.c; {build}")).ok();
    let host = Host::boot("debian13+needrestart");
    host.copy_in(sandbox.path("dist/debian13/kubelet_1.34.3-1.debian13_amd64.deb"), "/kubelet.deb");
    // As Ubuntu has it: restart without asking.
    let upgrade = "NEEDRESTART_MODE=a apt-get install -y --reinstall /kubelet.deb >&2";
    let process = || host.run("systemctl show -p MainPID --value kubelet");

    host.run(&format!("{upgrade}; touch /var/lib/kubelet/config.yaml; systemctl start kubelet"));
    let first = process();
    host.run(upgrade);
    assert_eq!(process(), first);
    host.run("needrestart -b | grep -x 'NEEDRESTART-SVC: kubelet.service'");

    host.run(&format!("rm /etc/needrestart/conf.d/kubelet.conf; {upgrade}"));
    assert_ne!(process(), first);
}

/// Builds kube-node and all that it needs into /p/node.
fn add_kube_node(node: &Node) {
    let distro = node.format.pick("debian12", "el9");
    let script = format!(
        "rm -f kubesmith.toml; kubesmith build --binaries {:?} --distro {distro} --package kube-node \
         --cni-version 1.3.0 --containerd-version 2.3.4 --runc-version 1.4.0",
        project("tests/fixtures/0.2.0/bin")
    );
    node.sandbox.sh(&script).ok();
    node.copy_in(node.sandbox.path("dist").join(distro), "/p/node");
}

#[test]
fn cri_o_is_a_declared_conflict() {
    let theirs = "[package.cri-o]\nversion = '1.34.0'\narch = 'all'
                  files = [{ path = '/etc/crictl.yaml', content = 'crio', config = true }]";
    for format in FORMATS {
        let node = Node::bare(format);
        node.add("theirs", theirs, "--package cri-o");
        add_kube_node(&node);
        node.put("theirs");
        let refused = node.try_run(format.pick("dpkg -i /p/node/kube-node*", "rpm -U /p/node/*"));
        assert!(refused.stderr.contains("conflicts with"), "{refused:#?}");
        assert!(!refused.stderr.contains("crictl.yaml"), "{refused:#?}");
        assert_eq!(node.run("cat /etc/crictl.yaml"), "crio");
    }
}

#[test]
fn kube_node_gets_our_plugins_where_fedoras_provide_their_name() {
    let node = Node::bare(Format::Rpm);
    let theirs = "[package.containernetworking-plugins]\nversion = '1.9.0'\narch = 'all'
                  provides = ['kubernetes-cni']
                  files = [{ path = '/usr/libexec/cni/loopback', content = '' }]";
    node.add("theirs", theirs, "--package containernetworking-plugins");
    node.put("theirs");
    add_kube_node(&node);
    node.sandbox.kubesmith("repo dist --out repo --allow unsigned").ok();
    node.copy_in(node.sandbox.path("repo/v1.34/el9/rpm"), "/repo");
    node.run("dnf install -y --repofrompath ours,/repo --nogpgcheck kube-node");
    node.run("ls /opt/cni/bin/bridge /usr/libexec/cni/loopback");
}

const ETCD: &str = r#"
[package.etcd]
version = "3.6.0"
arch = "all"
files = [
  { content = "[Service]\nExecStart=/bin/sleep 999\n[Install]\nWantedBy=multi-user.target\n", path = "{{ unit_dir }}/etcd.service" },
]
"#;

/// nfpm passes its users' scripts on as they are, and those seldom tell an upgrade from a removal.
#[test]
fn a_service_outlives_the_scripts_of_a_package_from_nfpm() {
    let [.., drop_old_scripts] = commands::<4>("docs/migration.md");
    for format in FORMATS {
        let node = Node::bare(format);
        node.sandbox.write("stop", "#!/bin/sh\nsystemctl stop etcd\nsystemctl disable etcd\n");
        let (before, after) = format.pick(("deb/prerm", "deb/postrm"), ("rpm/preun", "rpm/postun"));
        let theirs = format!("{ETCD}templates = {{ '{before}' = 'stop', '{after}' = 'stop' }}");
        node.add("theirs", &theirs, "--package etcd");
        node.add("ours", &format!("{ETCD}service = {{}}"), "--package etcd --revision 2");

        for (set_up, expected) in [
            ("enable --now", "enabled\nactive\n"),
            ("enable", "enabled\ninactive\n"),
            ("start", "disabled\nactive\n"),
            ("disable", "disabled\ninactive\n"),
        ] {
            node.put("theirs");
            node.run(&format!("systemctl {set_up} etcd"));
            if format == Format::Deb {
                node.run(&drop_old_scripts);
            }
            node.put("ours");
            let state = "systemctl is-enabled etcd || true; systemctl is-active etcd || true";
            assert_eq!(node.run(state), expected, "{format:?}");
            assert_eq!(node.run("find /run -maxdepth 1 -name 'kubesmith*'"), "");
            node.purge("etcd");
        }
    }
}
