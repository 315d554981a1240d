//! A host that stands for a node. A command that fails on it is a fault of the packages.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::*;

use super::engine::{Guest, Link, NodeSpec, STEP_LIMIT, Systemd, finishes_booting};
use super::image::HostImage;
use super::lab::Lab;
use super::process::{Output, tail};
use super::script;
use crate::base::error::{Error, Result};
use crate::base::sync::locked;
use crate::verify::outcome::{Check, Fault, Stop};

const COPY_LIMIT: Duration = Duration::from_secs(600);
/// Giving a command an input costs a call of the engine. In base64, this much still fits Linux's 128 KiB for an argument.
const LARGEST_ARGUMENT_FILE: u64 = 90 << 10;

pub struct Host<'a> {
    guest: Box<dyn Guest>,
    pub lab: &'a Lab,
    pub(super) image: HostImage,
    /// [`STEP_LIMIT`], plus any delays that the packages were built with.
    pub limit: Duration,
    copied: Mutex<Vec<PathBuf>>,
}

impl Deref for Host<'_> {
    type Target = dyn Guest;

    fn deref(&self) -> &Self::Target {
        &*self.guest
    }
}

impl<'a> Host<'a> {
    /// Boots systemd, with no network.
    pub fn boot(lab: &'a Lab, image: &HostImage, purpose: &str) -> Result<Self> {
        Ok(Self::new(lab, image, lab.engine.start(image, purpose, Systemd::Booted)?))
    }

    /// A host whose systemd is installed but not running.
    pub fn unbooted(lab: &'a Lab, image: &HostImage, purpose: &str) -> Result<Self> {
        Ok(Self::new(lab, image, lab.engine.start(image, purpose, Systemd::NotRunning)?))
    }

    /// Boots one that can be a node of a cluster.
    pub fn boot_on(
        lab: &'a Lab,
        link: &dyn Link,
        image: &HostImage,
        node: &NodeSpec,
    ) -> Result<Self> {
        Ok(Self::new(lab, image, link.start(image, node)?))
    }

    fn new(lab: &'a Lab, image: &HostImage, mut guest: Box<dyn Guest>) -> Self {
        guest.set_kept(lab.options.keep);
        Self { guest, lab, image: image.clone(), limit: STEP_LIMIT, copied: Mutex::default() }
    }

    /// Has it removed in the end, whatever `--keep` says.
    pub fn never_kept(mut self) -> Self {
        self.guest.set_kept(false);
        self
    }

    /// If not, it shares this machine's, and must leave that alone.
    pub fn has_own_kernel(&self) -> bool {
        self.image.kernel.is_some()
    }

    pub fn reboot(&self) -> Check {
        self.guest.restart()?;
        self.expect_boot()
    }

    /// Kills it, and boots it again.
    pub fn cut_power(&self) -> Check {
        self.guest.cut_power()?;
        self.expect_boot()
    }

    /// It booted before the packages came, so a boot that hangs now is their doing.
    fn expect_boot(&self) -> Check {
        if finishes_booting(&*self.guest, self.limit)? {
            return Ok(());
        }
        let command = "systemctl list-jobs";
        Err(self.fault("the host finishes booting", self.try_run(command)?.text(), command))
    }

    /// Under qemu-user, a newer systemd boots and then can start no program, whatever the package.
    pub fn require_services(&self) -> Check {
        if self.image.arch == self.lab.engine.arch() || self.check_services_start().is_ok() {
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

    /// Through a script, since an engine's `cp` cannot always reach a tmpfs.
    pub fn copy_in(&self, source: &Path, path: &str) -> Result<()> {
        let input = fs_err::File::open(source).map_err(Error::reading)?;
        let output = if input.metadata()?.len() <= LARGEST_ARGUMENT_FILE {
            // In lines, of which `--verbose` shows only the first.
            let bytes = fs_err::read(source)?;
            let lines = Vec::from_iter(bytes.chunks(57).map(|chunk| BASE64_STANDARD.encode(chunk)));
            self.exec(script!("receive"), &[path, &lines.join("\n")], COPY_LIMIT)?
        } else {
            self.feed(input.into_file(), script!("receive"), &[path], COPY_LIMIT)?
        };
        if output.success() {
            return Ok(());
        }
        Err(Error::machine(format!(
            "cannot copy {} to a host: {}",
            source.display(),
            output.summary()
        )))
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
