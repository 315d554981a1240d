//! An upgrade asks no question about a config file, and the admin's version wins.

use std::path::PathBuf;

use super::{Format, Node};
use crate::common::project;

const CONTAINERD: &str = "/etc/containerd/config.toml";
const RELEASED: &str = "tests/fixtures/0.2.0";
const NODE_PACKAGES: &str =
    "kube-node kube-containerd kube-runc kubeadm kubectl kubelet kubernetes-cni";

/// kube-node and all that it needs, of those in a folder.
fn node_packages(node: &Node, folder: &str) -> Vec<PathBuf> {
    let distro = node.format.pick("debian12", "el9");
    let list = format!(
        "find {folder}/{distro} -name 'kube*' ! -name 'kube-repo*' ! -name '*.src.rpm' | grep -E '(deb|rpm)$'"
    );
    node.sandbox.sh(&list).ok().lines().map(|path| node.sandbox.path(path)).collect()
}

fn upgrades_from_the_last_release(format: Format) {
    let node = Node::bare(format);
    let released = project(RELEASED).display().to_string();
    let build = format!(
        "kubesmith build --binaries bin --distro {} --revision 3 --cni-version 1.3.0 \
         --containerd-version 2.3.4 --runc-version 1.4.0",
        format.pick("debian12", "el9")
    );
    let script = format!(
        "cp -r {released}/bin .; {build} --package kube-node --out now
         rm bin/kube*; {build} --package kube-containerd --kubernetes-version 1.36 --out next"
    );
    node.sandbox.sh(&script).ok();
    let install = |folder: &str| node.install(node_packages(&node, folder));
    let config = || node.run(&format!("cat {CONTAINERD}"));

    install(&format!("{released}/dist"));
    install("now");
    assert!(config().contains("imports") && config().contains("pause:3.10.1"), "{}", config());
    install("next");
    assert!(config().contains("pause:3.10.2"), "{}", config());
    assert_eq!(node.run("ls /etc/containerd"), "conf.d\nconfig.toml\n");
    node.purge(NODE_PACKAGES);

    install(&format!("{released}/dist"));
    let files = format!("{CONTAINERD} /etc/crictl.yaml {}", node.env_file());
    let edited = node.run(&format!("echo '# mine' | tee -a {files} >/dev/null; cat {files}"));
    let beside = format!("{CONTAINERD}.{}", format.pick("dpkg-dist", "rpmnew"));
    for (folder, pause) in [("now", "pause:3.10.1"), ("next", "pause:3.10.2")] {
        let said = install(folder);
        assert_eq!(node.run(&format!("cat {files}")), edited);
        assert!(said.contains(&beside), "{said}");
        node.run(&format!("grep {pause} {beside}; grep imports {beside}"));
        assert_eq!(node.state("kubelet containerd"), "enabled\nenabled");
        node.assert_tidy();
    }
}

#[test]
fn a_deb_node_of_the_last_release_upgrades_edited_or_not() {
    upgrades_from_the_last_release(Format::Deb);
}

#[test]
fn an_rpm_node_of_the_last_release_upgrades_edited_or_not() {
    upgrades_from_the_last_release(Format::Rpm);
}

/// The text of /etc/agent.conf in a revision. It must reach the node as text.
fn text(revision: &str) -> String {
    format!("it's $(touch /ran) %s \\n {revision}")
}

fn with_agent() -> Node {
    let node = Node::bare(Format::Deb);
    for revision in ["1", "2", "3"] {
        let config = format!(
            "[package.agent]\nversion = '1'\narch = 'all'\nfiles = [
               {{ path = '/etc/agent.conf', content = {:?}, config = true }},
               {{ path = '/etc/agent.key', content = 'SECRET', config = true, mode = '0600' }},
               {{ path = '/etc/closed', directory = true, mode = '0750' }},
               {{ path = '/etc/closed/token', content = 'SECRET', config = true }},
             ]",
            text(revision)
        );
        node.add(revision, &config, &format!("--package agent --revision {revision}"));
    }
    node.put("1");
    node
}

#[test]
fn dpkg_treats_any_config_file_as_the_admin_wishes() {
    let node = with_agent();
    assert!(!node.run("cat /var/lib/dpkg/info/agent.preinst").contains("SECRET"));

    // One upgrade is left unfinished before the next.
    node.run("echo mine >/etc/agent.conf; dpkg --unpack /p/2");
    node.put("3");
    assert_eq!(node.run("cat /etc/agent.conf*; test ! -e /ran"), format!("mine\n{}", text("3")));
    node.assert_tidy();

    // dpkg has noted the new version, so a file that is changed to it counts as unedited.
    node.run("mv /etc/agent.conf.dpkg-dist /etc/agent.conf");
    node.put("2");
    assert_eq!(node.run("cat /etc/agent.conf*"), text("2"));

    node.run("echo mine >/etc/agent.conf; dpkg --force-confnew -i /p/3");
    assert_eq!(node.run("cat /etc/agent.conf; rm /etc/agent.conf*"), text("3"));

    node.put("1");
    assert_eq!(node.run("ls /etc/agent.conf*"), "/etc/agent.conf.dpkg-dist\n");
    node.purge("agent");
    assert_eq!(node.run("find /etc -name 'agent.*'"), "");
    node.assert_tidy();
}
