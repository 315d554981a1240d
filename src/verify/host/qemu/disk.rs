//! The disks of virtual machines. Each host writes to an overlay of its own.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::escape::command_line;
use crate::base::ui::Ui;
use crate::verify::host::engine::STEP_LIMIT;
use crate::verify::host::process;

/// Of which a host takes up only what it writes.
const LEAST_SIZE: u64 = 20 << 30;

/// An open file, which QEMU reaches through this process. It needs no name of its own.
pub struct Scratch(pub File);

impl From<File> for Scratch {
    fn from(file: File) -> Self {
        Self(file)
    }
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile();
        file.map(Self).map_err(|error| Error::from(error).context("cannot make a temporary file"))
    }

    pub fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd())
    }
}

/// For a disk that has no boot loader.
pub struct DirectBoot {
    pub kernel: Scratch,
    pub initrd: Scratch,
    /// Debian's kernel uses it only when told to.
    pub has_selinux: bool,
}

pub struct Disk {
    pub file: Scratch,
    /// `raw` or `qcow2`.
    pub format: &'static str,
    pub size: u64,
    pub direct_boot: Option<Arc<DirectBoot>>,
    /// What cloud-init must read at the next boot.
    pub seed: Option<Arc<Scratch>>,
    /// Kept open for as long as this overlay reads through to it.
    pub _below: Option<Arc<Disk>>,
}

impl Disk {
    /// `file` is a bare file system.
    pub fn of_root(file: Scratch, boot: DirectBoot) -> Self {
        let size = file.0.metadata().map_or(0, |about| about.len());
        Self {
            file,
            format: "raw",
            size,
            direct_boot: Some(Arc::new(boot)),
            seed: None,
            _below: None,
        }
    }

    pub fn overlay(self: &Arc<Self>, ui: &Ui) -> Result<Self> {
        let file = Scratch::new()?;
        let size = self.size.max(LEAST_SIZE);
        let mut command = Command::new("qemu-img");
        command.args(["create", "-f", "qcow2", "-F", self.format, "-b", &self.file.path()]);
        call(command.arg(file.path()).arg(size.to_string()), ui)?;
        Ok(Self {
            file,
            format: "qcow2",
            size,
            direct_boot: self.direct_boot.clone(),
            seed: self.seed.clone(),
            _below: Some(Arc::clone(self)),
        })
    }
}

/// Runs one of QEMU's tools, which must succeed, and returns its stdout.
pub fn call(command: &mut Command, ui: &Ui) -> Result<String> {
    ui.detail(command_line(command));
    let output = process::run(command.stdin(Stdio::null()), STEP_LIMIT)?;
    if output.success() {
        return Ok(output.stdout);
    }
    Err(Error::machine(format!("{} failed: {}", command.get_program().display(), output.summary())))
}
