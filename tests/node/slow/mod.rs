//! What only `make test-all` runs.

mod agent;
mod edits;
mod folders;
mod neighbours;
mod own_kernel;
mod released;
mod runtime;
mod sequences;
mod services;
mod settings;

use std::ops::Deref;

use crate::common::host::Host;
use crate::common::{Sandbox, project};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Deb,
    Rpm,
}

const FORMATS: [Format; 2] = [Format::Deb, Format::Rpm];

/// A booted host with packages in /p: `1` to `3` by revision, and `old` from kubesmith 0.1.0.
struct Node {
    host: Host,
    sandbox: Sandbox,
    format: Format,
}

impl Deref for Node {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

impl Node {
    /// With no package in /p yet.
    fn bare(format: Format) -> Self {
        let image = format.pick("debian12", "dnf");
        let node = Self { host: Host::boot(image), sandbox: Sandbox::with_binaries(), format };
        node.run("mkdir -p /p /etc/default /etc/sysconfig");
        node
    }

    fn new(format: Format) -> Self {
        let node = Self::bare(format);
        for revision in ["1", "2", "3"] {
            node.add(revision, "", &format!("--package kubelet --revision {revision}"));
        }
        let old = format.pick(
            "debian12/kubelet_1.34.3-2.debian12_amd64.deb",
            "el9/kubelet-1.34.3-2.el9.x86_64.rpm",
        );
        node.copy_in(project("tests/fixtures/0.1.0/dist").join(old), "/p/old");
        node
    }

    /// Builds one package into /p/NAME.
    fn add(&self, name: &str, config: &str, flags: &str) {
        self.sandbox.write("kubesmith.toml", config);
        let distro = self.format.pick("debian12", "el9");
        let build = format!("build --binaries bin --distro {distro} --out {name} {flags} --json");
        let report = self.sandbox.kubesmith(&build).exits(0).json();
        let path = report["artifacts"][0]["path"].as_str().unwrap();
        self.copy_in(self.sandbox.path(name).join(path), &format!("/p/{name}"));
    }

    fn install_command(&self, name: &str) -> String {
        let tool = self.format.pick(
            "dpkg --force-depends,unsafe-io -i",
            "rpm -U --nodeps --replacepkgs --oldpackage",
        );
        format!("{tool} /p/{name}")
    }

    /// dpkg has no answer to a question here, so one fails the test.
    #[track_caller]
    fn put(&self, name: &str) -> String {
        let said = self.run(&format!("{} 2>&1", self.install_command(name)));
        assert!(!said.contains("scriptlet failed"), "{said}");
        said
    }

    #[track_caller]
    fn purge(&self, package: &str) {
        self.run(&format!("{} {package}", self.format.pick("dpkg --purge", "rpm -e")));
    }

    fn env_file(&self) -> &'static str {
        self.format.pick("/etc/default/kubelet", "/etc/sysconfig/kubelet")
    }

    fn state(&self, unit: &str) -> String {
        self.try_run(&format!("systemctl is-enabled {unit}")).stdout.trim().to_owned()
    }

    /// No script has left a note or a diversion behind.
    #[track_caller]
    fn assert_tidy(&self) {
        let left = "find /etc /var/lib -name '*kubesmith*' ! -name '*.kubesmith-old*'
                    grep -s kubesmith /var/lib/dpkg/diversions || true";
        assert_eq!(self.run(left), "");
    }
}

impl Format {
    fn pick<T>(self, deb: T, rpm: T) -> T {
        match self {
            Self::Deb => deb,
            Self::Rpm => rpm,
        }
    }
}
