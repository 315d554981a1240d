//! One scenario's run on one target, and the steps that scenarios are written in.

use std::cell::RefCell;
use std::ops::Deref;

use super::expected::{Expected, Kubelet};
use super::host::Host;
use super::image::HostImage;
use super::lab::Lab;
use super::outcome::{Check, Remedy, Stop};
use super::packages::PackageFile;
use super::script;
use super::target::{Target, program_in, with_dependencies};
use crate::config::Preset;
use crate::ui::shell_word;

const CONFIG: &str = "/var/lib/kubelet/config.yaml";
/// Makes the real kubelet exit at once, should a package start it.
const CONFIG_TEXT: &str = "# Written by kubesmith verify.\n";
pub const SHOW_ARGUMENTS: &str =
    r"tr '\0' '\n' </proc/$(systemctl show -p MainPID kubelet | cut -d= -f2)/cmdline";

/// A target that has a host, and whose packages have been read.
pub struct Subject {
    pub target: Target,
    pub image: HostImage,
    pub expected: Expected,
}

pub struct Trial<'a> {
    lab: &'a Lab,
    pub subject: &'a Subject,
    purpose: String,
    notes: RefCell<Vec<String>>,
}

impl<'a> Trial<'a> {
    pub fn new(lab: &'a Lab, subject: &'a Subject, scenario: &str) -> Self {
        let purpose = format!("{}-{scenario}", subject.target.distro.id);
        Self {
            lab,
            subject,
            purpose,
            notes: RefCell::default(),
        }
    }

    pub fn boot(&self) -> Check<Node<'a>> {
        Ok(self.node(Host::boot(self.lab, &self.subject.image, &self.purpose)?))
    }

    pub fn unbooted(&self) -> Check<Node<'a>> {
        Ok(self.node(Host::unbooted(
            self.lab,
            &self.subject.image,
            &self.purpose,
        )?))
    }

    fn node(&self, mut host: Host<'a>) -> Node<'a> {
        host.limit += self
            .subject
            .expected
            .kubelet
            .as_ref()
            .map(|it| it.delay)
            .unwrap_or_default();
        Node {
            host,
            target: &self.subject.target,
        }
    }

    pub fn kubelet(&self) -> Check<&'a Kubelet> {
        let absent = || Stop::NotApplicable("no package holds kubelet".to_owned());
        self.subject.expected.kubelet.as_ref().ok_or_else(absent)
    }

    /// Says in the report what a pass does not cover.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push(note.into());
    }

    pub fn into_note(self) -> Option<String> {
        Some(self.notes.into_inner().join("; ")).filter(|note| !note.is_empty())
    }
}

/// The stand-in, as it runs.
pub struct Process {
    pub pid: String,
    pub arguments: Vec<String>,
}

/// A host, and the packages that are meant for it.
pub struct Node<'a> {
    host: Host<'a>,
    target: &'a Target,
}

impl<'a> Deref for Node<'a> {
    type Target = Host<'a>;

    fn deref(&self) -> &Self::Target {
        &self.host
    }
}

impl<'a> Node<'a> {
    /// The packages that the scenarios about the service install.
    pub fn packages(&self) -> Vec<&'a PackageFile> {
        with_dependencies(&self.target.packages, is_needed)
    }

    pub fn install_with_offered(&self, files: Vec<&'a PackageFile>) -> Check {
        self.install(
            &files
                .into_iter()
                .chain(&self.target.offered)
                .collect::<Vec<_>>(),
        )
    }

    pub fn install_packages(&self) -> Check {
        self.install_with_offered(self.packages())
    }

    /// Leaves kubeadm out, unless kubelet cannot do without it.
    pub fn install_kubelet_alone(&self) -> Check {
        self.install_with_offered(with_dependencies(&self.target.packages, |file| {
            file.program("kubelet").is_some()
        }))?;
        self.swap_kubelet(&self.target.packages)
    }

    /// Installs kubeadm on top of [`Self::install_kubelet_alone`], if there is one to install.
    pub fn add_kubeadm(&self) -> Check<bool> {
        let present = with_dependencies(&self.target.packages, |file| {
            file.program("kubelet").is_some()
        });
        let mut added = with_dependencies(&self.target.packages, |file| {
            file.program("kubeadm").is_some()
        });
        added.retain(|file| !present.iter().any(|it| it.path == file.path));
        if !added.is_empty() {
            self.install(&added)?;
            self.run("systemctl daemon-reload")?;
        }
        Ok(!added.is_empty())
    }

    /// Installs the packages, and puts the stand-in where kubelet is.
    pub fn install_with_stand_in(&self) -> Check {
        self.install_packages()?;
        self.swap_kubelet(&self.target.packages)
    }

    /// The same for the packages that an upgrade starts from.
    pub fn install_previous(&self) -> Check {
        let previous = &self.target.previous;
        if previous.is_empty() {
            return self.install_with_stand_in();
        }
        let mut installed = self.install_with_offered(with_dependencies(previous, is_needed));
        if let Err(Stop::Fault(fault)) = &mut installed {
            fault.expected = format!("from --upgrade-from, {}", fault.expected);
        }
        installed.and_then(|()| self.swap_kubelet(previous))
    }

    /// Follows [`Self::install_previous`].
    pub fn upgrade(&self) -> Check {
        if self.target.previous.is_empty() {
            return self.reinstall_packages();
        }
        let previous = with_dependencies(&self.target.previous, is_needed);
        let is_installed = |file: &&PackageFile| {
            previous
                .iter()
                .any(|it| it.name() == file.name() && it.version() == file.version())
        };
        let (mut same, changed): (Vec<_>, Vec<_>) =
            self.packages().into_iter().partition(is_installed);
        same.retain(|file| is_needed(file));
        self.install(&changed)?;
        self.reinstall(&same)?;
        self.expect_versions(&changed)
    }

    pub fn reinstall_packages(&self) -> Check {
        self.reinstall(
            &self
                .target
                .packages
                .iter()
                .filter(|file| is_needed(file))
                .collect::<Vec<_>>(),
        )
    }

    /// Some package managers pass over a version that they take for older, and exit 0.
    pub fn expect_versions(&self, files: &[&PackageFile]) -> Check {
        let query = match self.target.distro.format {
            crate::model::Format::Deb => {
                r"dpkg-query --show --showformat '${Package} ${Version}\n'"
            }
            crate::model::Format::Rpm => {
                r"rpm --query --queryformat '%{NAME} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n'"
            }
        };
        let mut files = files.to_vec();
        files.sort_by_key(|file| file.name());
        let names: Vec<_> = files.iter().map(|file| shell_word(file.name())).collect();
        let wanted: Vec<_> = files
            .iter()
            .map(|file| format!("{} {}", file.name(), file.version()))
            .collect();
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
        let Some((_, path)) = program_in(set, "kubelet") else {
            let fault = self.fault(
                "a package holds an executable named kubelet",
                "none does",
                "command -v kubelet",
            );
            return Err(fault).remedy("Ship the kubelet binary, with mode 0755.");
        };
        self.write_with_mode(path, "755", script!("stand-in"))
    }

    /// Writes the files that kubelet waits for, and no kubelet.conf.
    pub fn configure(&self, kubelet: &Kubelet) -> Check {
        self.write(CONFIG, CONFIG_TEXT)?;
        for path in kubelet.start_requires.iter().flatten() {
            if !self.exists(path)? {
                self.write(path, "")?;
            }
        }
        Ok(())
    }

    pub fn exists(&self, path: &str) -> Check<bool> {
        Ok(self
            .try_run(&format!("test -e {}", shell_word(path)))?
            .success())
    }

    /// Does by hand what a build's settings leave to the admin.
    pub fn enable_unless_preset(&self, kubelet: &Kubelet) -> Check {
        match kubelet.preset {
            Preset::Enable => Ok(()),
            _ => self.run("systemctl enable kubelet").map(drop),
        }
    }

    pub fn expect_state(&self, unit: &str, state: &str, when: &str) -> Check {
        let command = format!("systemctl is-enabled {}", shell_word(unit));
        self.expect_output(&format!("{unit} is {state} {when}"), &command, state)
    }

    /// Starts kubelet, or restarts it.
    pub fn start(&self, expected: &str) -> Check<Process> {
        self.expect(expected, "systemctl restart kubelet")?;
        self.expect_running(expected)
    }

    pub fn expect_running(&self, expected: &str) -> Check<Process> {
        // Half, so that the script still has the time to say what it saw.
        let patience = self.limit - super::host::STEP_LIMIT / 2;
        let output = self.exec(
            script!("running"),
            &[&patience.as_secs().to_string()],
            self.limit,
        )?;
        if !output.success() {
            return Err(self.fault(expected, output.text(), "systemctl status kubelet"));
        }
        let mut words = output.stdout.split_terminator('\0').map(str::to_owned);
        let pid = words.next().unwrap_or_default();
        // The stand-in's command line begins with its interpreter and its own path.
        Ok(Process {
            pid,
            arguments: words.skip(2).collect(),
        })
    }

    pub fn is_alive(&self, process: &Process) -> Check<bool> {
        Ok(self
            .try_run(&format!(
                "grep -q . /proc/{}/cmdline",
                shell_word(&process.pid)
            ))?
            .success())
    }
}

fn is_needed(file: &PackageFile) -> bool {
    file.shapes_the_node() || file.program("kubelet").is_some()
}
