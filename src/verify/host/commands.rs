//! A container that stands for a node. A command that fails on it is a fault of the packages.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::container::Container;
use super::image::HostImage;
use super::lab::Lab;
use super::process::{Output, tail};
use super::script;
use crate::base::error::{Error, Result};
use crate::base::sync::locked;
use crate::model::PackageManager;
use crate::verify::outcome::{Check, Fault, Stop};

/// For any one command. It is longer than the 90 s after which systemd gives up on a unit.
pub const STEP_LIMIT: Duration = Duration::from_secs(120);

pub struct Host<'a> {
    container: Container<'a>,
    pub(super) lab: &'a Lab,
    pub(super) image: HostImage,
    pub manager: PackageManager,
    /// [`STEP_LIMIT`], plus any delays that the packages were built with.
    pub limit: Duration,
    is_emulated: bool,
    copied: Mutex<Vec<PathBuf>>,
}

impl<'a> Deref for Host<'a> {
    type Target = Container<'a>;

    fn deref(&self) -> &Self::Target {
        &self.container
    }
}

impl<'a> Host<'a> {
    /// Boots systemd, with no network.
    pub fn boot(lab: &'a Lab, image: &HostImage, purpose: &str) -> Result<Self> {
        let mut flags = lab.engine.systemd_flags.clone();
        flags.push("--network=none");
        Self::boot_with(lab, image, purpose, &flags, script!("boot"))
    }

    /// Boots with these flags of `run`, through a script that ends by executing systemd.
    pub fn boot_with(
        lab: &'a Lab,
        image: &HostImage,
        purpose: &str,
        flags: &[&str],
        entry: &str,
    ) -> Result<Self> {
        // SIGRTMIN+3, which asks systemd to shut down.
        let flags = [flags, &["--stop-signal=37"]].concat();
        let entry = format!("{}\n{entry}", script!("harmless"));
        let boot = || {
            let container =
                Container::start(lab, (&image.id, image.arch), purpose, &flags, &entry)?;
            if container.exec(script!("wait-for-boot"), &[], STEP_LIMIT)?.success() {
                return Ok(Self::new(lab, image, container));
            }
            Err(Error::machine(format!(
                "systemd never finished starting:\n{}",
                container.console()
            )))
        };
        boot().map_err(|error: Error| {
            let error = match error.message.contains("/init.scope") {
                true => error.help(lab.engine.cgroup_help()),
                false => error,
            };
            error.context(format!("{} does not boot", image.reference))
        })
    }

    /// Has it removed in the end, whatever `--keep` says.
    pub fn never_kept(mut self) -> Self {
        self.container.keep = false;
        self
    }

    /// A host whose systemd is installed but not running.
    pub fn unbooted(lab: &'a Lab, image: &HostImage, purpose: &str) -> Result<Self> {
        Ok(Self::new(lab, image, Container::idle(lab, (&image.id, image.arch), purpose, "none")?))
    }

    fn new(lab: &'a Lab, image: &HostImage, mut container: Container<'a>) -> Self {
        container.keep = lab.keep;
        Self {
            container,
            lab,
            image: image.clone(),
            manager: image.manager,
            limit: STEP_LIMIT,
            is_emulated: image.arch != lab.engine.machine.arch,
            copied: Mutex::default(),
        }
    }

    /// It booted before the packages came, so a boot that hangs now is their doing.
    pub fn reboot(&self) -> Check {
        self.restart()?;
        if self.exec(script!("wait-for-boot"), &[], self.limit)?.success() {
            return Ok(());
        }
        let command = "systemctl list-jobs";
        Err(self.fault("the host finishes booting", self.try_run(command)?.text(), command))
    }

    /// Under qemu-user, a newer systemd boots and then can start no program, whatever the package.
    pub fn require_services(&self) -> Check {
        if !self.is_emulated || self.check_services_start().is_ok() {
            return Ok(());
        }
        Err(Stop::NotRun("this host's systemd can start no service under emulation".to_owned()))
    }

    /// An error if systemd cannot start even a service that does nothing.
    pub fn check_services_start(&self) -> Result<()> {
        let output = self.try_run(script!("any-service"))?;
        if output.success() {
            return Ok(());
        }
        let image = &self.image.reference;
        Err(Error::machine(format!(
            "systemd can start no service on {image}: {}",
            output.summary()
        )))
    }

    /// Runs a command that may fail.
    pub fn try_run(&self, command: &str) -> Result<Output> {
        self.exec(command, &[], self.limit)
    }

    /// Runs a command that must succeed, and returns its stdout.
    pub fn run(&self, command: &str) -> Check<String> {
        self.expect("the command succeeds", command)
    }

    /// The same, where success means that `expected` holds.
    pub fn expect(&self, expected: &str, command: &str) -> Check<String> {
        self.succeeded(expected, command, self.try_run(command)?)
    }

    pub fn succeeded(&self, expected: &str, command: &str, output: Output) -> Check<String> {
        if output.success() {
            return Ok(output.stdout);
        }
        Err(self.fault(expected, output.summary(), command))
    }

    /// Expects a command to print just `wanted`, whatever its status.
    pub fn expect_output(&self, expected: &str, command: &str, wanted: &str) -> Check {
        let output = self.try_run(command)?;
        if output.status.is_some() && output.stdout.trim() == wanted.trim() {
            return Ok(());
        }
        let seen = Some(tail(&output.text(), 20)).filter(|text| !text.is_empty());
        Err(self.fault(expected, seen.unwrap_or_else(|| output.summary()), command))
    }

    /// Writes a file, and makes its folder first.
    pub fn write(&self, path: &str, text: &str) -> Check {
        self.write_with_mode(path, "644", text)
    }

    pub fn write_with_mode(&self, path: &str, mode: &str, text: &str) -> Check {
        self.write_with(script!("write"), path, &[mode, text])
    }

    /// Runs a script that writes to `path`, its first argument.
    pub fn write_with(&self, script: &str, path: &str, args: &[&str]) -> Check {
        let output = self.exec(script, &[&[path], args].concat(), self.limit)?;
        self.succeeded(&format!("{path} can be written"), &format!("ls -ld {path}"), output)
            .map(drop)
    }

    /// Copies a file in under `name`, unless it is there already, and returns its path on the host.
    pub fn copy_once(&self, source: &Path, name: &str) -> Check<String> {
        let mut copied = locked(&self.copied);
        // Numbered, since an earlier build of a package may have the same name.
        let number = copied.iter().position(|it| it == source).unwrap_or(copied.len());
        let path = format!("/kubesmith/{number}/{name}");
        if number == copied.len() {
            self.copy_in(source, &path)?;
            copied.push(source.to_owned());
        }
        Ok(path)
    }

    pub fn fault(
        &self,
        expected: impl Into<String>,
        seen: impl Into<String>,
        command: impl Into<String>,
    ) -> Stop {
        let journal = self.try_run(script!("journal"));
        Stop::Fault(Box::new(Fault {
            expected: expected.into(),
            seen: seen.into(),
            command: command.into(),
            journal: journal.map(|it| tail(&it.stdout, 15)).unwrap_or_default(),
            remedy: String::new(),
        }))
    }
}
