//! The same on more package managers, and real Ansible and Puppet.

use super::{APT, DNF, Kind, Site, URL, ZYPPER, advice, keys, takeover};
use crate::common::manual::commands;
use crate::common::project;
use crate::slow::s3::Server;

const APT_2: Kind = Kind { host: "debian11", distro: "any-deb", ..APT };
const RPM_4_16: Kind = Kind { host: "rpm416", ..DNF };
const DNF_5: Kind = Kind { host: "dnf5", distro: "any-rpm", ..DNF };

#[test]
fn keys_on_apt() {
    keys::extended_then_replaced(&APT);
}

#[test]
fn zypper() {
    keys::extended_then_replaced(&ZYPPER);
    takeover::on_rpm(&ZYPPER);
}

#[test]
fn the_oldest_apt() {
    advice::holds_and_rolls_back(&APT_2);
    keys::extended_then_replaced(&APT_2);
}

#[test]
fn the_oldest_dnf() {
    advice::holds_and_rolls_back(&RPM_4_16);
    keys::extended_then_replaced(&RPM_4_16);
}

#[test]
fn dnf_5() {
    advice::holds_and_rolls_back(&DNF_5);
    keys::extended_then_replaced(&DNF_5);
    takeover::on_rpm(&DNF_5);
}

#[test]
fn the_next_minor_on_rpm() {
    takeover::next_minor(&DNF);
    takeover::next_minor(&ZYPPER);
}

#[test]
fn one_bundle_installs_with_dnf_and_with_zypper() {
    for kind in [RPM_4_16, ZYPPER] {
        let kind = Kind { distro: "any-rpm", ..kind };
        let site = Site::new(&kind);
        site.release("1.34.3", "2.1.0");
        site.publisher
            .kubesmith("bundle 1.34.3 --distro any-rpm --key ours.asc --out served/node.tar")
            .ok();
        site.node.run("mkdir /bundle; tar -C /bundle -xf /srv/node.tar; /bundle/install.sh");
        site.has("kubelet kubeadm kubectl", "1.34.3");
    }
}

#[test]
fn upstreams_layout_in_a_bucket() {
    let server = Server::start();
    server.publisher.key("rsa", "rsa2048 sign never");
    server.publisher.build_whole("1.34.3", "--distro any-deb,any-rpm --out shared");
    let script = "kubesmith repo shared --key rsa.asc --out s3://packages/k8s --channel core:/prerelease:/{minor}
        kubesmith channel promote s3://packages/k8s --key rsa.asc --from core:/prerelease:/{minor} --to core:/stable:/{minor}
        kubesmith channel check s3://packages/k8s --public-key rsa.pub >&2
        rclone copy s3:packages/k8s ./copy
        apt_versions copy/core:/stable:/v1.34/deb rsa.pub; yum_versions copy/core:/stable:/v1.34/rpm rsa.pub";
    assert!(server.sh(script).ok().ends_with("\n1.34.3\n1.34.3\n"));
}

const MANAGED_DEB: Kind = Kind {
    host: "debian13+ansible-core+puppet-agent+curl+gpg+python3-apt",
    distro: "any-deb",
    ..APT
};
const MANAGED_RPM: Kind = Kind { host: "dnf+ansible-core+puppet-agent", distro: "any-rpm", ..DNF };

/// `command` installs 1.34.3, and `is_idle` tells from its output that it changed nothing.
fn converges(kind: &Kind, command: &str, is_idle: fn(&str) -> bool) {
    let site = Site::new(kind);
    site.configure("'ours.pub'", "package.kubelet.service.start-requires = []");
    site.release("1.34.3", "2.1.0");
    site.release("1.34.4", "2.1.0");
    site.node.copy_in(project("examples/fleet"), "/root/fleet");
    // The dummy kubelet cannot run.
    let drop_in = "[Service]\nExecStart=\nExecStart=/bin/sleep infinity\n";
    site.node.write("/etc/systemd/system/kubelet.service.d/99-dummy.conf", drop_in);
    let command = command.replace("https://packages.example.org", URL);
    if kind.manager == "dnf" {
        // Both tools would take the stand-in for the Debian that it is.
        let os_release = "NAME=Rocky\nID=rocky\nID_LIKE=rhel\nVERSION_ID=9.4\n";
        site.node.run("rm /etc/os-release /usr/lib/os-release /etc/debian_version");
        site.node.write("/etc/os-release", os_release);
        site.node.write("/etc/redhat-release", "Rocky Linux release 9.4 (Blue Onyx)\n");
        // Puppet cannot list an rpm database of one package, and a distro's key counts as a second.
        site.publisher.key("distro", "rsa2048 sign never");
        site.node.copy_in(site.publisher.path("distro.pub"), "/");
        site.node.run("rpm --import /distro.pub");
    }
    let apply = |version: &str| {
        let command = command.replace("1.34.3", version);
        site.node.run(&format!("cd /root/fleet; export LC_ALL=C.UTF-8; {command} 2>&1"))
    };
    for version in ["1.34.3", "1.34.4"] {
        let first = apply(version);
        assert!(!is_idle(&first) && !first.contains("Error"), "{first}");
        site.has("kubelet kubeadm kubectl", version);
        site.node.run("systemctl is-active kubelet; systemctl is-enabled kubelet");
        site.upgrade();
        site.has("kubelet kubeadm kubectl", version);
        let second = apply(version);
        assert!(is_idle(&second), "{second}");
    }
}

#[test]
fn ansible() {
    let [playbook, _] = commands("docs/replacing-upstream.md");
    for kind in [&MANAGED_DEB, &MANAGED_RPM] {
        converges(kind, &playbook, |said| said.contains("changed=0 "));
    }
}

#[test]
fn puppet() {
    let [_, manifest] = commands("docs/replacing-upstream.md");
    let is_idle = |said: &str| !said.contains("/Stage[main]") && said.contains("Applied");
    for kind in [&MANAGED_DEB, &MANAGED_RPM] {
        converges(kind, &manifest, is_idle);
    }
}
