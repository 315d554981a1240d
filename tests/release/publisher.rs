//! A folder with binaries and a keyring, and checks that need no test host.

use std::ops::Deref;

use crate::common::elf::Elf;
use crate::common::{Ran, Sandbox, project};

/// Has `dist`, with kubelet 1.34.3 for Debian 12 and EL9, and an Ed25519 key in `key.asc` and `key.pub`.
pub struct Publisher(Sandbox);

impl Publisher {
    pub fn new() -> Self {
        let publisher = Self(Sandbox::new());
        // gpg's default count makes each use of a passphrase take a tenth of a second or more.
        publisher.write("gnupg/gpg-agent.conf", "s2k-count 65536\n");
        publisher.write(
            "gnupg/gpg.conf",
            "batch\nquiet\nno-permission-warning\npinentry-mode loopback\n",
        );
        publisher.key("key", "ed25519 sign never");
        publisher.build("1.34.3", "--out dist");
        publisher
    }

    /// Builds a stand-in kubelet, whose binary stays in `bin-VERSION`.
    pub fn build(&self, version: &str, flags: &str) {
        let kubelet = Elf::kubernetes("kubelet", &format!("v{version}"));
        self.write(&format!("bin-{version}/kubelet"), kubelet.bytes());
        let distros = if flags.contains("--distro") { "" } else { "--distro debian12,el9" };
        self.kubesmith(&format!("build --binaries bin-{version} {distros} {flags}")).ok();
    }

    /// The same with the plugins that kubelet needs, so that a channel of it can be installed.
    pub fn build_whole(&self, version: &str, flags: &str) {
        for plugin in ["bridge", "loopback"] {
            self.write(&format!("cni/{plugin}"), Elf::plain(plugin).bytes());
        }
        let cni = if flags.contains("--cni-version") { "" } else { "--cni-version 1.3.0" };
        self.build(version, &format!("--binaries cni {cni} {flags}"));
    }

    /// What `channel list` says of one repository, as `NAME VERSION` with no distro's tag.
    #[track_caller]
    pub fn listed(&self, path: &str) -> Vec<String> {
        let report = self.kubesmith("channel list repo --json").exits(0).json();
        let mut repositories = report["repositories"].as_array().unwrap().iter();
        let packages =
            repositories.find(|it| it["path"] == path).unwrap()["packages"].as_array().unwrap();
        let line = |it: &serde_json::Value| {
            let version = it["version"].as_str().unwrap();
            format!("{} {}", it["package"].as_str().unwrap(), version.rsplit_once('.').unwrap().0)
        };
        packages.iter().map(line).collect()
    }

    /// Makes `NAME.asc` and `NAME.pub` from `ALGORITHM USAGE EXPIRY`, and returns the fingerprint.
    pub fn key(&self, name: &str, kind: &str) -> String {
        self.key_with(name, kind, "")
    }

    pub fn key_with(&self, name: &str, kind: &str, gpg_flags: &str) -> String {
        self.sh(&format!("new_key {name} {kind} {gpg_flags}")).ok();
        self.fingerprint(name)
    }

    pub fn fingerprint(&self, name: &str) -> String {
        self.sh(&format!("fingerprint {name}")).ok().trim().to_owned()
    }

    /// Runs a script that may use the functions in `judges.sh`.
    pub fn sh(&self, script: &str) -> Ran {
        let judges = project("tests/release/judges.sh");
        self.0.sh(&format!(". '{}'\n{script}", judges.display()))
    }

    /// Runs kubesmith, which must refuse with `phrases` and leave `folder` as it was. Returns its stderr.
    #[track_caller]
    pub fn refuses(&self, folder: &str, args: &str, phrases: &[&str]) -> String {
        self.fails(2, folder, args, phrases)
    }

    /// The same for a refusal by the gate, under `rule` and no other.
    #[track_caller]
    pub fn gate_refuses(&self, rule: &str, args: &str, phrases: &[&str]) -> String {
        let error = self.fails(1, "repo", args, phrases);
        assert!(error.contains(&format!(" {rule}: ")), "{error}");
        assert!(error.ends_with(&format!("add --allow {rule}.\n")), "{error}");
        error
    }

    #[track_caller]
    fn fails(&self, code: i32, folder: &str, args: &str, phrases: &[&str]) -> String {
        let before = self.files(folder);
        let ran = self.sh(&format!("kubesmith {args}"));
        let error = ran.stderr.clone();
        ran.says(code, phrases);
        assert!(self.files(folder) == before, "`{args}` changed {folder}");
        error
    }

    /// The versions of kubelet that apt and a yum client each accept from `repo` under `KEY.pub`.
    #[track_caller]
    pub fn versions(&self, key: &str) -> [String; 2] {
        ["apt_versions repo/v1.34/debian12/deb", "yum_versions repo/v1.34/el9/rpm"].map(|judge| {
            self.sh(&format!("{judge} {key}.pub | sort | xargs")).ok().trim().to_owned()
        })
    }

    /// Changes one byte near the end of a file.
    pub fn corrupt(&self, path: &str) {
        let mut bytes = std::fs::read(self.path(path)).unwrap();
        let index = bytes.len() - 40;
        bytes[index] ^= 1;
        self.write(path, bytes);
    }
}

impl Deref for Publisher {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        let _ = self.sh("gpgconf --kill gpg-agent");
    }
}

pub const DEB: &str = "kubelet_1.34.3-1.debian12_amd64.deb";
pub const RPM: &str = "kubelet-1.34.3-1.el9.x86_64.rpm";
