//! One host of a cluster, and what an admin does on it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use super::edition::Edition;
use super::recruit::Recruit;
use super::template;
use crate::base::error::{Error, Result};
use crate::base::escape::shell_word;
use crate::verify::host::Host;
use crate::verify::host::engine::{Link, NodeSpec};
use crate::verify::host::lab::Lab;
use crate::verify::host::process::{Output, tail};
use crate::verify::outcome::{Check, Remedy, Stop};
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::Target;

/// Longer than other scenarios allow, since a cluster's own pods compete for the processor.
const COMMAND_LIMIT: Duration = Duration::from_secs(300);
/// Longer than kubeadm's own waits, so that it is kubeadm that says what it was waiting for.
const KUBEADM_LIMIT: Duration = Duration::from_secs(900);
/// The status with which watch-kubeadm.sh blames the machine.
const NO_CONTAINERS: i32 = 75;

/// kubeadm's checks of the machine, which no package can help in a container.
const MACHINE_CHECKS: [&str; 5] = [
    "SystemVerification",
    "Swap",
    "NumCPU",
    "Mem",
    "FileContent--proc-sys-net-bridge-bridge-nf-call-iptables",
];

/// A running cluster writes here at any moment, so a new file says nothing about a package.
const BUSY_FOLDERS: [&str; 6] = [
    "/var/lib/kubelet/",
    "/var/lib/containerd/",
    "/var/lib/cni/",
    "/run/containerd/",
    "/run/cni-ipam/",
    "/run/netns/",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeRole {
    ControlPlane,
    Worker,
}

pub struct Member<'a> {
    host: Host<'a>,
    pub role: NodeRole,
    /// Its host name, and so its Node's.
    pub name: &'static str,
    pub target: &'a Target,
    /// The packages that it has, or is about to get.
    pub edition: Edition,
    /// The address that its Node should show: the last, where it has two.
    pub address: String,
    /// The files that appeared while packages were being installed.
    installed_files: BTreeSet<String>,
}

impl<'a> Deref for Member<'a> {
    type Target = Host<'a>;

    fn deref(&self) -> &Self::Target {
        &self.host
    }
}

impl<'a> Member<'a> {
    pub fn boot(
        lab: &'a Lab,
        link: &dyn Link,
        role: NodeRole,
        recruit: &'a Recruit,
        edition: Edition,
        has_forwarding: bool,
    ) -> Check<Self> {
        let (name, addresses) = match role {
            NodeRole::ControlPlane => ("control-plane", "10"),
            NodeRole::Worker => ("worker", "11 12"),
        };
        let node = NodeSpec { name, addresses, has_forwarding };
        let mut host = Host::boot_on(lab, link, &recruit.image, &node)?;
        host.limit = COMMAND_LIMIT + edition.kubelet.delay;
        let address = host.run("tail -n 1 /run/kubesmith/addresses")?.trim().to_owned();
        Ok(Self {
            host,
            role,
            name,
            target: &recruit.target,
            edition,
            address,
            installed_files: BTreeSet::new(),
        })
    }

    /// Installs the edition and starts containerd. Nothing is enabled by hand that the packages should enable.
    pub fn install_edition(&mut self) -> Check {
        let mut files = self.edition.packages.clone();
        // What `--with` offers is never judged, so it goes first, unless it needs the packages.
        if self.install(&Vec::from_iter(&self.target.offered)).is_err() {
            files.extend_from_slice(&self.target.offered);
        }
        self.install_recording(&files)?;
        self.do_what_settings_leave()?;
        self.start_runtime()
    }

    pub fn do_what_settings_leave(&self) -> Check {
        let kubelet = &self.edition.kubelet;
        self.enable_unless_preset(kubelet)?;
        let required = kubelet.start_requires.iter().flatten();
        self.create_missing(required.filter(|path| !is_written_by_kubeadm(path)))
    }

    /// Installs packages, and remembers which files that made.
    pub fn install_recording(&mut self, files: &[PackageFile]) -> Check {
        let before = self.files()?;
        self.install(&Vec::from_iter(files))?;
        let after = self.files()?;
        self.installed_files.extend(after.difference(&before).cloned());
        Ok(())
    }

    /// Purges the edition, and returns what is left of the files that installing or removing it made.
    pub fn purge_edition(&self) -> Check<Vec<String>> {
        let before = self.files()?;
        self.purge(&Vec::from_iter(&self.edition.packages))?;
        let is_leftover =
            |path: &String| self.installed_files.contains(path) || !before.contains(path);
        Ok(self.files()?.into_iter().filter(is_leftover).collect())
    }

    fn files(&self) -> Check<BTreeSet<String>> {
        let mut files = self.traces(&Vec::from_iter(&self.edition.packages))?;
        files.retain(|path| !BUSY_FOLDERS.iter().any(|folder| path.starts_with(folder)));
        Ok(files)
    }

    pub fn write_pod_network(&self) -> Check {
        self.write("/etc/cni/net.d/10-kubesmith.conflist", template!("cni.conflist"))
    }

    /// `command`, with the packages' programs on the PATH even if `bin-dir` is not.
    pub fn with_path(&self, command: &str) -> String {
        let kubeadm = self.edition.packages.iter().find_map(|file| file.program("kubeadm"));
        match kubeadm.and_then(|path| path.rsplit_once('/')) {
            None | Some(("/usr/bin" | "/usr/local/bin", _)) => command.to_owned(),
            Some((folder, _)) => format!("PATH={}:$PATH {command}", shell_word(folder)),
        }
    }

    /// The flag that has kubeadm pass over these checks and, in a container, those of the machine.
    pub fn ignoring(&self, checks: &[&str]) -> String {
        let of_machine: &[&str] = if self.has_own_kernel() { &[] } else { &MACHINE_CHECKS };
        match [of_machine, checks].concat().as_slice() {
            [] => String::new(),
            all => format!("--ignore-preflight-errors={}", all.join(",")),
        }
    }

    /// Runs kubeadm, which must succeed and must find kubelet enabled. Returns its stdout.
    pub fn kubeadm(&self, arguments: &str) -> Check<String> {
        let command = self.with_path(&format!("kubeadm {arguments}"));
        let output = self.exec(
            template!("watch-kubeadm.sh"),
            &[&command, &self.slowdown().to_string()],
            KUBEADM_LIMIT + self.edition.kubelet.delay,
        )?;
        if output.status == Some(NO_CONTAINERS) {
            let said = tail(&output.stderr, 1);
            return Err(Stop::NotRun(format!(
                "containerd cannot run a container on the {}: {said}",
                self.name
            )));
        }
        if let Some(warning) = output.stderr.lines().find(|line| line.contains("Service-Kubelet")) {
            let fault = self.fault(
                format!("kubeadm finds kubelet enabled on the {}", self.name),
                warning.trim(),
                command,
            );
            return Err(fault).remedy(
                "Ship a preset that enables the unit, and run `systemctl \
                preset` on a fresh install.",
            );
        }
        let subcommand = arguments.split(" --").next().unwrap_or(arguments);
        if ran_out_of_time(&output) {
            self.check_not_merely_slow(&format!("`kubeadm {subcommand}`"), &output)?;
        }
        self.succeeded(
            &format!("`kubeadm {subcommand}` succeeds on the {}", self.name),
            &command,
            output,
        )
    }

    /// An error if kubelet and containerd are well, since a busy machine then explains a timeout as well as any fault.
    pub fn check_not_merely_slow(&self, what: &str, timeout: &Output) -> Result<()> {
        if !self.try_run(template!("steady.sh"))?.success() {
            return Ok(());
        }
        let message = format!(
            "could not tell, as {what} timed out on the {} while kubelet and containerd were up: {}",
            self.name,
            tail(&timeout.text(), 3)
        );
        Err(Error::machine(message).help("try again when the machine is less busy"))
    }

    pub fn save_logs(&self, folder: &Path) -> Result<()> {
        let logs = [
            ("journal", "journalctl --no-pager --output short-iso-precise"),
            ("pods", "tail -v -n 200 /var/log/pods/*/*/*.log"),
        ];
        for (kind, command) in logs {
            fs_err::write(
                folder.join(format!("{}.{kind}.log", self.name)),
                self.try_run(command)?.stdout,
            )?;
        }
        Ok(())
    }
}

/// Whether kubeadm or kubectl gave up waiting, or had to be stopped.
pub fn ran_out_of_time(output: &Output) -> bool {
    const SIGNS: [&str; 6] = [
        "timed out waiting",
        "context deadline",
        "Client.Timeout exceeded",
        "request timed out",
        "TLS handshake timeout",
        "unable to return a response in the time allotted",
    ];
    let says_so = SIGNS.iter().any(|sign| output.stderr.contains(sign));
    output.status.is_none() || (!output.success() && says_so)
}

fn is_written_by_kubeadm(path: &str) -> bool {
    path.starts_with("/var/lib/kubelet/")
        || (path.starts_with("/etc/kubernetes/") && path.ends_with(".conf"))
}
