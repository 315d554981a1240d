//! Installs and removes packages as an admin would, through the distro's own package manager.

use std::collections::BTreeSet;
use std::time::Duration;

use super::dialect::{Dialect, dialect};
use super::installer::Installer;
use super::process::Output;
use super::{Host, control, script};
use crate::base::error::{Error, Result};
use crate::base::escape::shell_word;
use crate::base::sync::locked;
use crate::model::PackageManager;
use crate::verify::outcome::{Check, Remedy, Stop};
use crate::verify::select::packages::PackageFile;

/// Added to a step's limit. Unpacking under emulation is slow.
const UNPACK_LIMIT: Duration = Duration::from_secs(180);

impl Host<'_> {
    /// Installs these versions, whatever is installed now.
    pub fn install(&self, files: &[&PackageFile]) -> Check {
        self.install_as(dialect(self.image.manager).install, files)
    }

    /// Installs again what is already installed, which runs the scripts as an upgrade does.
    pub fn reinstall(&self, files: &[&PackageFile]) -> Check {
        self.install_as(dialect(self.image.manager).reinstall, files)
    }

    pub fn remove(&self, files: &[&PackageFile]) -> Check {
        self.manage("the packages are removed", dialect(self.image.manager).remove, names(files))
    }

    /// Removes the packages with their configuration. rpm has only that kind of removal.
    pub fn purge(&self, files: &[&PackageFile]) -> Check {
        match self.image.manager {
            PackageManager::Apt => self.manage("the packages are purged", "purge", names(files)),
            _ => self.remove(files),
        }
    }

    /// Purges debs that were removed earlier. apt refuses the name of one that left nothing to purge.
    pub fn purge_removed(&self, files: &[&PackageFile]) -> Check {
        let names: Vec<_> = files.iter().map(|file| shell_word(file.name())).collect();
        self.expect("the packages are purged", &format!("dpkg --purge {}", names.join(" ")))
            .map(drop)
    }

    /// The files and links that are named after Kubernetes or one of these packages.
    pub fn traces(&self, files: &[&PackageFile]) -> Check<BTreeSet<String>> {
        let words: Vec<&str> =
            files.iter().map(|file| file.name()).chain(["kube", "cni"]).collect();
        let output = self.exec(script!("traces"), &words, self.limit)?;
        if output.status == Some(127) {
            return Err(Stop::NotRun(output.summary()));
        }
        let listing = self.succeeded("the host's files can be listed", "find / -xdev", output)?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    fn install_as(&self, verb: &str, files: &[&PackageFile]) -> Check {
        let paths = files.iter().map(|file| self.upload(file));
        self.manage("the packages install", verb, paths.collect::<Check<_>>()?)
    }

    fn upload(&self, file: &PackageFile) -> Check<String> {
        // apt and dnf read a colon or a glob in a path as part of a package's name.
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"._-+~".contains(c);
        let name = file.package.file_name().replace(is_odd, "_");
        self.copy_once(&file.path, &name)
    }

    fn manage(&self, goal: &str, verb: &str, operands: Vec<String>) -> Check {
        if operands.is_empty() {
            return Ok(());
        }
        self.expect_managed(goal, &self.manager_command(verb, &operands))
    }

    fn manager_command(&self, verb: &str, operands: &[String]) -> String {
        let Dialect { program, flags, .. } = dialect(self.image.manager);
        let operands: Vec<_> = operands.iter().map(|it| shell_word(it)).collect();
        let operands = operands.join(" ");
        if self.image.manager != PackageManager::Apt {
            return format!("{program} {flags} {verb} {operands}");
        }
        let io = self.dpkg_io_flag();
        format!(
            "DEBIAN_FRONTEND=noninteractive {program} {flags} -o Dpkg::Options::={io} {verb} {operands}"
        )
    }

    /// A container can lose no write, so dpkg need not wait for the disk there. A virtual machine is as a real one.
    fn dpkg_io_flag(&self) -> &'static str {
        if self.has_own_kernel() { "--refuse-unsafe-io" } else { "--force-unsafe-io" }
    }

    /// Copies the packages in, for dpkg or rpm itself.
    pub fn installer(&self, files: &[&PackageFile]) -> Check<Installer> {
        let paths = files.iter().map(|file| self.upload(file)).collect::<Check<Vec<_>>>()?;
        let names: Vec<_> = files.iter().map(|file| shell_word(file.name())).collect();
        Ok(Installer::new(self.image.format, self.dpkg_io_flag(), paths.join(" "), names.join(" ")))
    }

    /// Kills `command` at a stop, counted from 1, and returns the stops that it came to. With 0, it runs to its end.
    pub fn interrupt(&self, command: &str, stop: usize) -> Check<Vec<String>> {
        let arguments = [&stop.to_string(), script!("tripwire"), command];
        let output = self.exec(script!("interrupt"), &arguments, self.limit + UNPACK_LIMIT)?;
        if !output.success() {
            self.check_image_installs()?;
        }
        let stops = self.succeeded("the packages install", command, output)?;
        Ok(stops.lines().map(str::to_owned).collect())
    }

    /// Runs a command of any package manager.
    pub fn expect_managed(&self, goal: &str, command: &str) -> Check {
        let Some(failure) = self.failure_of(command)? else {
            return Ok(());
        };
        self.check_image_installs()?;
        let expected = format!("{goal}, with no prompt and no failing script");
        Err(self.fault(expected, failure.summary(), command)).remedy(remedy(&failure.stdout))
    }

    fn failure_of(&self, command: &str) -> Result<Option<Output>> {
        let output = self.exec(&format!("exec 2>&1; {command}"), &[], self.limit + UNPACK_LIMIT)?;
        if output.success() && !output.stdout.lines().any(reports_failed_script) {
            return Ok(None);
        }
        Ok(Some(output))
    }

    /// An error if a fresh host fails on the [`control`] package too, which clears the packages under test.
    fn check_image_installs(&self) -> Result<()> {
        let mut known = locked(&self.lab.controls);
        known.entry(self.image.id.clone()).or_insert_with(|| self.try_control()).clone()
    }

    fn try_control(&self) -> Result<()> {
        let format = self.image.format;
        let fresh = Host::unbooted(self.lab, &self.image, "control")?.never_kept();
        let path = format!("/kubesmith/control.{format}");
        fresh.copy_in(&control::write(format)?, &path)?;

        let Dialect { install, remove, .. } = dialect(self.image.manager);
        let installer =
            Installer::new(format, self.dpkg_io_flag(), path.clone(), control::NAME.to_owned());
        let commands = [
            self.manager_command(install, &[path]),
            self.manager_command(remove, &[control::NAME.to_owned()]),
            installer.install(),
            installer.purge(),
        ];
        for command in commands {
            if let Some(failure) = fresh.failure_of(&command)? {
                return Err(Error::machine(format!(
                    "{} fails even on an empty package, in `{command}`:\n{}",
                    self.image.reference,
                    failure.summary()
                )));
            }
        }
        Ok(())
    }
}

fn names(files: &[&PackageFile]) -> Vec<String> {
    files.iter().map(|file| file.name().to_owned()).collect()
}

/// dnf and yum exit 0 after a failed `%post`.
fn reports_failed_script(line: &str) -> bool {
    let line = line.to_lowercase();
    let complains =
        |word: &str| ["failed", "failure", "error"].contains(&word.trim_matches([',', ':']));
    line.contains("scriptlet") && line.split(' ').any(complains)
}

fn remedy(output: &str) -> &'static str {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    if says(&["conffile prompt"]) {
        "Have preinst divert the conffile while a file that no package owns is there, and postinst end that, so that dpkg has nothing to ask."
    } else if says(&["nmet dependencies", "nothing provides", "Requires: ", "Unable to fetch"]) {
        "Depend only on names that this distro has. Offer a package of your own with --with; an \
            image that already has systemd must hold the rest."
    } else {
        "Correct the script or file that the package manager names. A script must succeed with systemd \
            booted, not booted and absent."
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failed_scripts_are_told_from_running_ones() {
        assert!(reports_failed_script(
            "warning: %post(kubelet-1-1.x86_64) scriptlet failed, exit status 1"
        ));
        assert!(reports_failed_script("Error in POSTIN scriptlet in rpm package kubelet"));
        assert!(reports_failed_script("Non-fatal POSTIN scriptlet failure in rpm package kubelet"));
        assert!(!reports_failed_script("  Running scriptlet: libgpg-error-1.42-5.x86_64"));
    }
}
