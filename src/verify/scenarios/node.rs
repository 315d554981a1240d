//! The steps that scenarios are written in.

use std::ops::Deref;
use std::rc::Rc;

use super::aftermath::Aftermath;
use crate::base::escape::shell_word;
use crate::model::{CONFIG_YAML, Format};
use crate::verify::host::{Host, STEP_LIMIT, script};
use crate::verify::outcome::{Check, Remedy, Stop};
use crate::verify::select::expected::Kubelet;
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::{Target, active, central, program_in, with_dependencies};

pub const EXTRA_ARGS: [&str; 2] = ["--node-ip=192.0.2.10", "--v=3"];
/// Makes the real kubelet exit at once, should a package start it.
const CONFIG_TEXT: &str = "# Written by kubesmith verify.\n";
pub const SHOW_ARGUMENTS: &str =
    r"tr '\0' '\n' </proc/$(systemctl show -p MainPID kubelet | cut -d= -f2)/cmdline";

/// The dummy kubelet, as it runs.
pub struct Process {
    pub pid: String,
    pub arguments: Vec<String>,
}

/// A host, and the packages that are meant for it.
pub struct Node<'a> {
    host: Host<'a>,
    target: &'a Target,
    aftermath: Rc<Aftermath>,
}

impl Drop for Node<'_> {
    fn drop(&mut self) {
        self.aftermath.examine(&self.host, &self.target.packages);
    }
}

impl<'a> Deref for Node<'a> {
    type Target = Host<'a>;

    fn deref(&self) -> &Self::Target {
        &self.host
    }
}

impl<'a> Node<'a> {
    pub fn new(host: Host<'a>, target: &'a Target, aftermath: Rc<Aftermath>) -> Self {
        Self { host, target, aftermath }
    }

    /// Installs the packages, with those of `--with`.
    pub fn install_with_offered(&self, mut files: Vec<&'a PackageFile>) -> Check {
        files.extend(&self.target.offered);
        self.install(&files)
    }

    pub fn install_packages(&self) -> Check {
        self.install_with_offered(active(&self.target.packages))
    }

    /// Installs the packages, and puts the dummy kubelet where kubelet is.
    pub fn install_with_dummy(&self) -> Check {
        self.install_packages()?;
        self.swap_kubelet(&self.target.packages)
    }

    /// The same without kubeadm, unless kubelet cannot do without it.
    pub fn install_kubelet_alone(&self) -> Check {
        self.install_with_offered(self.needed_for("kubelet"))?;
        self.swap_kubelet(&self.target.packages)
    }

    /// Follows [`Self::install_kubelet_alone`], and says whether there was a kubeadm to add.
    pub fn add_kubeadm(&self) -> Check<bool> {
        let (present, mut added) = (self.needed_for("kubelet"), self.needed_for("kubeadm"));
        added.retain(|file| !present.contains(file));
        if added.is_empty() {
            return Ok(false);
        }
        self.install(&added)?;
        self.run("systemctl daemon-reload").map(|_| true)
    }

    fn needed_for(&self, program: &str) -> Vec<&'a PackageFile> {
        with_dependencies(&self.target.packages, |file| file.program(program).is_some())
    }

    /// Installs the packages that an upgrade starts from, with the dummy kubelet.
    pub fn install_previous(&self) -> Check {
        let previous = &self.target.previous;
        if previous.is_empty() {
            return self.install_with_dummy();
        }
        let mut installed = self.install_with_offered(active(previous));
        if let Err(Stop::Fault(fault)) = &mut installed {
            fault.expected = format!("from --upgrade-from, {}", fault.expected);
        }
        installed.and_then(|()| self.swap_kubelet(previous))
    }

    /// Follows [`Self::install_previous`].
    pub fn upgrade(&self) -> Check {
        if self.target.previous.is_empty() {
            return self.reinstall(&central(&self.target.packages));
        }
        let previous = active(&self.target.previous);
        let is_installed = |file: &&PackageFile| {
            previous.iter().any(|it| it.name() == file.name() && it.version() == file.version())
        };
        let (mut same, changed): (Vec<_>, Vec<_>) =
            active(&self.target.packages).into_iter().partition(is_installed);
        same.retain(|file| central(&self.target.packages).contains(file));
        self.install(&changed)?;
        self.reinstall(&same)?;
        self.expect_versions(&changed)
    }

    /// Some package managers pass over a version that they take for older, and exit 0.
    pub fn expect_versions(&self, files: &[&PackageFile]) -> Check {
        let query = match self.target.distro.format {
            Format::Deb => r"dpkg-query --show --showformat '${Package} ${Version}\n'",
            Format::Rpm => {
                r"rpm --query --queryformat '%{NAME} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n'"
            }
        };
        let mut files = files.to_vec();
        files.sort_by_key(|file| file.name());
        let names: Vec<_> = files.iter().map(|file| shell_word(file.name())).collect();
        let wanted: Vec<_> =
            files.iter().map(|file| format!("{} {}", file.name(), file.version())).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let command = format!("{query} {}", names.join(" "));
        self.expect_output(
            &format!("these are installed: {}", wanted.join(", ")),
            &command,
            &wanted.join("\n"),
        )
        .remedy("Give the packages a version or revision that sorts above the installed one.")
    }

    fn swap_kubelet(&self, set: &[PackageFile]) -> Check {
        self.require_services()?;
        let Some((_, path)) = program_in(set, "kubelet") else {
            let fault = self.fault(
                "a package holds an executable named kubelet",
                "none does",
                "command -v kubelet",
            );
            return Err(fault).remedy("Ship the kubelet binary, with mode 0755.");
        };
        self.write_with_mode(path, "755", script!("dummy-kubelet"))
    }

    /// Writes the files that kubelet waits for, and no kubelet.conf.
    pub fn configure(&self, kubelet: &Kubelet) -> Check {
        self.write(CONFIG_YAML, CONFIG_TEXT)?;
        self.create_missing(kubelet.start_requires.iter().flatten())
    }

    pub fn expect_state(&self, unit: &str, state: &str, when: &str) -> Check {
        let command = format!("systemctl is-enabled {}", shell_word(unit));
        self.expect_output(&format!("{unit} is {state} {when}"), &command, state)
    }

    /// Starts kubelet, or restarts it.
    pub fn start(&self, expected: &str) -> Check<Process> {
        let restarted = self.expect(expected, "systemctl restart kubelet");
        let process = restarted.and_then(|_| self.expect_running(expected));
        if let Err(Stop::Fault(_)) = process {
            self.check_services_start()?;
        }
        process
    }

    pub fn expect_running(&self, expected: &str) -> Check<Process> {
        // Half, so that the script still has the time to say what it saw.
        let patience = (self.limit - STEP_LIMIT / 2) * self.slowdown();
        let output =
            self.exec(script!("running"), &[&patience.as_secs().to_string()], self.limit)?;
        if !output.success() {
            return Err(self.fault(expected, output.text(), "systemctl status kubelet"));
        }
        let mut words = output.stdout.split_terminator('\0').map(str::to_owned);
        let pid = words.next().unwrap_or_default();
        // The dummy kubelet's command line begins with its interpreter and its own path.
        Ok(Process { pid, arguments: words.skip(2).collect() })
    }

    pub fn is_alive(&self, process: &Process) -> Check<bool> {
        Ok(self
            .try_run(&format!("grep -q . /proc/{}/cmdline", shell_word(&process.pid)))?
            .success())
    }
}
