//! Nodes that already have a life: a subscription, holds, keys, and tools that manage them.

mod advice;
mod keys;
mod released;
mod sweep;
mod takeover;

use serde_json::Value;

use crate::common::elf::Elf;
use crate::common::host::Host;
use crate::common::project;
use crate::publisher::Publisher;

const URL: &str = "http://127.0.0.1:8080/repo";
const UPSTREAM_LAYOUT: &str = "core:/stable:/{minor}";

/// A host, and the words of its package manager.
struct Kind {
    host: &'static str,
    distro: &'static str,
    manager: &'static str,
    /// Its subscription.
    file: &'static str,
    /// Fails if a repository cannot be read, and imports no key unasked.
    refresh: &'static str,
    install: &'static str,
    upgrade: &'static str,
    remove: &'static str,
    version: &'static str,
}

const APT: Kind = Kind {
    host: "debian13",
    distro: "debian13",
    manager: "apt",
    file: "/etc/apt/sources.list.d/kubernetes.sources",
    refresh: "apt-get --error-on=any update",
    install: "apt-get install -y",
    upgrade: "apt-get upgrade -y",
    remove: "apt-get remove -y",
    version: "dpkg-query -W -f '${Version}'",
};

const DNF: Kind = Kind {
    host: "dnf",
    distro: "el9",
    manager: "dnf",
    file: "/etc/yum.repos.d/kubernetes.repo",
    refresh: "dnf -y --setopt=skip_if_unavailable=0 --refresh makecache",
    install: "dnf -y install",
    upgrade: "dnf -y --setopt=best=True upgrade",
    remove: "dnf -y remove",
    version: "rpm -q --qf '%{EVR}'",
};

const ZYPPER: Kind = Kind {
    host: "zypper",
    distro: "suse15",
    manager: "zypper",
    file: "/etc/zypp/repos.d/kubernetes.repo",
    refresh: "zypper --non-interactive refresh --force",
    install: "zypper --non-interactive install --allow-unsigned-rpm",
    upgrade: "zypper --non-interactive update",
    remove: "zypper --non-interactive remove",
    version: "rpm -q --qf '%{EVR}'",
};

/// A publisher, and one node that sees its folder `served` at 127.0.0.1:8080.
struct Site<'a> {
    kind: &'a Kind,
    // Dropped first, as it mounts the publisher's folder.
    node: Host,
    publisher: Publisher,
}

impl<'a> Site<'a> {
    /// Its key, `ours`, suits every distro.
    fn new(kind: &'a Kind) -> Self {
        let publisher = Publisher::new();
        publisher.sh("rm -r dist; mkdir -p served/repo; ln -s served/repo repo").ok();
        publisher.key_with("ours", "rsa2048 sign never", "--faked-system-time 20260101T000000!");
        let volume = format!("{}:/srv:ro", publisher.path("served").display());
        let node = Host::boot_with(kind.host, &["--volume", &volume]);
        node.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
        node.run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
        node.eventually("socat /dev/null TCP:127.0.0.1:8080");
        node.run("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*");
        let site = Self { kind, node, publisher };
        site.configure("'ours.pub'", "");
        site
    }

    /// `any-deb` and `any-rpm` get upstream's layout.
    fn channel(&self) -> &'static str {
        if self.kind.distro.starts_with("any-") { UPSTREAM_LAYOUT } else { "{minor}" }
    }

    /// Where a minor's repository lies below `URL`.
    fn folder(&self, minor: &str) -> String {
        let channel = self.channel().replace("{minor}", minor);
        match (self.kind.distro.strip_prefix("any-"), self.kind.manager) {
            (Some(format), _) => format!("{channel}/{format}"),
            (None, "apt") => format!("{channel}/{}/deb", self.kind.distro),
            (None, _) => format!("{channel}/{}/rpm", self.kind.distro),
        }
    }

    fn configure(&self, keys: &str, more: &str) {
        let config = format!(
            "distros = ['{}']\ncompression = 'gzip:1'\ncni-version = '1.3.0'\n{more}
             [repository]\nbase-url = '{URL}'\npublic-keys = [{keys}]\nchannel = '{}'\ncodename = 'stable'",
            self.kind.distro,
            self.channel(),
        );
        self.publisher.write("kubesmith.toml", config);
    }

    /// Builds kube-node and all that it needs from dummy programs, and publishes them. Returns the subscription.
    fn release(&self, kubernetes: &str, containerd: &str) -> Value {
        let write = |name: &str, elf: Elf| {
            self.publisher.write(&format!("bin/{name}"), elf.bytes());
        };
        for name in ["kubelet", "kubeadm", "kubectl"] {
            write(name, Elf::kubernetes(name, &format!("v{kubernetes}")));
        }
        for name in
            ["containerd", "containerd-shim-runc-v2", "ctr", "runc", "cni/bridge", "cni/loopback"]
        {
            write(name, Elf::plain(name));
        }
        let versions = format!("--containerd-version {containerd} --runc-version 1.4.0");
        let build = format!(
            "build --binaries bin --binaries bin/cni {versions} --package kube-node --out {kubernetes}"
        );
        self.publisher.kubesmith(&build).ok();
        self.publish(kubernetes, "ours")
    }

    /// Returns the path of the package on the node.
    fn build_kube_repo(&self, minor: &str, out: &str) -> String {
        let build =
            format!("build --package kube-repo --kubernetes-version {minor} --out served/{out}");
        self.publisher.kubesmith(&build).ok();
        format!("/srv/{out}/{}/kube-repo*", self.kind.distro)
    }

    fn publish(&self, arguments: &str, key: &str) -> Value {
        let command = format!("repo {arguments} --out repo --key {key}.asc --json");
        self.publisher.kubesmith(&command).exits(0).json()["repositories"][0]["subscription"].take()
    }

    /// With no terminal to ask on. Returns all that it printed.
    #[track_caller]
    fn install(&self, packages: &str) -> String {
        let said = self.node.run(&format!("{} {packages} 2>&1", self.kind.install));
        assert!(
            !said.contains("kube-repo: warning") && !said.contains("scriptlet failed"),
            "{said}"
        );
        said
    }

    /// Returns all that it printed.
    #[track_caller]
    fn refresh(&self) -> String {
        self.node.run(&format!("{} 2>&1", self.kind.refresh))
    }

    #[track_caller]
    fn upgrade(&self) {
        self.refresh();
        self.node.run(self.kind.upgrade);
    }

    /// Each has this version, whatever its release field.
    #[track_caller]
    fn has(&self, packages: &str, version: &str) {
        for package in packages.split(' ') {
            let found = self.node.run(&format!("{} {package}", self.kind.version));
            assert!(
                found.starts_with(&format!("{version}-")),
                "{package} is {found}, not {version}"
            );
        }
    }

    fn subscription(&self) -> String {
        self.node.run(&format!("cat {}", self.kind.file))
    }
}
