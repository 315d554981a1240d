//! What is left of an install or an upgrade when the machine dies just after it.

use super::node::{EXTRA_ARGS, Node};
use super::trial::Trial;
use crate::base::escape::shell_word;
use crate::config::Preset;
use crate::model::Format;
use crate::verify::host::installer::Installer;
use crate::verify::outcome::Check;
use crate::verify::select::expected::Kubelet;
use crate::verify::select::target::active;

const SETTINGS: &str = "KUBELET_EXTRA_ARGS=--v=1\n";
/// From here on, the kernel writes out a file only when a program asks. That is the worst moment for a cut,
/// however long this machine takes to make it.
const STOP_WRITEBACK: &str = "sync; echo 0 >/proc/sys/vm/dirty_writeback_centisecs";

pub fn power_cut(trial: &Trial) -> Check {
    let kubelet = trial.kubelet()?;
    let mut node = trial.boot()?;
    node.write(&kubelet.env_file, SETTINGS)?;
    let cut = Cut::prepare(trial, &node, kubelet, kubelet.preset == Preset::Enable)?;
    node.install_packages()?;
    cut.expect_recovery("an install")?;

    if !trial.subject.target.previous.is_empty() {
        // One virtual machine at a time.
        drop(node);
        node = trial.boot()?;
        node.install_previous()?;
    }
    node.run("systemctl enable kubelet")?;
    node.set_extra_args(kubelet, &EXTRA_ARGS)?;
    let cut = Cut::prepare(trial, &node, kubelet, true)?;
    node.upgrade()?;
    cut.expect_recovery("an upgrade")
}

/// What must hold after one cut.
struct Cut<'a> {
    trial: &'a Trial<'a>,
    node: &'a Node<'a>,
    installer: Installer,
    env_file: &'a str,
    settings: String,
    must_be_enabled: bool,
}

/// Something that a cut has broken.
struct Damage {
    expected: String,
    seen: String,
    command: String,
}

impl<'a> Cut<'a> {
    /// The package files and the admin's settings are safe on the disk by the time that this returns.
    fn prepare(
        trial: &'a Trial<'a>,
        node: &'a Node<'a>,
        kubelet: &'a Kubelet,
        must_be_enabled: bool,
    ) -> Check<Self> {
        let mut files = active(trial.packages());
        files.extend(&trial.subject.target.offered);
        let installer = node.installer(&files)?;
        let settings = node.run(&format!("cat {}", shell_word(&kubelet.env_file)))?;
        node.run(STOP_WRITEBACK)?;
        Ok(Self { trial, node, installer, env_file: &kubelet.env_file, settings, must_be_enabled })
    }

    fn expect_recovery(self, step: &str) -> Check {
        self.node.cut_power()?;
        if self.damage()?.is_none() {
            return Ok(());
        }
        let goal = format!("{step} can be repaired after a power cut");
        self.node.expect_managed(&goal, &self.installer.repair_and_reinstall())?;
        let Some(Damage { expected, seen, command }) = self.damage()? else {
            self.trial.note(format!("after {step}, it took the package manager's repair"));
            return Ok(());
        };
        let expected = format!("after {step}, a power cut and a repair, {expected}");
        Err(self.node.fault(expected, seen, command))
    }

    fn damage(&self) -> Check<Option<Damage>> {
        let env_file = self.env_file;
        let mut wants = vec![
            (
                format!("{env_file} holds what the admin wrote"),
                format!("cat {}", shell_word(env_file)),
                &*self.settings,
            ),
            ("the packages' files are whole".to_owned(), self.list_broken_files(), ""),
        ];
        if self.must_be_enabled {
            wants.push((
                "kubelet is enabled".to_owned(),
                "systemctl is-enabled kubelet".to_owned(),
                "enabled",
            ));
        }
        for (expected, command, wanted) in wants {
            let output = self.node.try_run(&command)?;
            if output.status.is_none() || output.stdout.trim() != wanted.trim() {
                let is_empty = output.success() && output.text().trim().is_empty();
                let seen = if is_empty { "nothing".to_owned() } else { output.summary() };
                return Ok(Some(Damage { expected, seen, command }));
            }
        }
        Ok(None)
    }

    /// The environment file is the admin's, and so is meant to differ.
    fn list_broken_files(&self) -> String {
        let packages = active(self.trial.packages());
        let names = Vec::from_iter(packages.iter().map(|file| shell_word(file.name()))).join(" ");
        let verify = match self.trial.subject.target.distro.format {
            Format::Deb => format!("dpkg --audit {names} || true; dpkg --verify {names}"),
            Format::Rpm => format!("rpm -V {names}"),
        };
        format!("{{ {verify}; }} 2>&1 | grep -vF {}", shell_word(&format!(" {}", self.env_file)))
    }
}
