//! One container, which is removed when it is dropped.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::engine::ENGINE_LIMIT;
use super::lab::Lab;
use super::process::{self, Output, tail};
use super::{interrupt, script};
use crate::error::{Error, Result};

const STATUS_MARK: &str = "\nkubesmith-status:";
const COPY_LIMIT: Duration = Duration::from_secs(600);

pub struct Container<'a> {
    lab: &'a Lab,
    pub name: String,
    /// Whether it outlives the run.
    pub keep: bool,
}

impl<'a> Container<'a> {
    /// Starts the shell script `entry` as PID 1. `flags` are those of `run`, and must choose a network.
    pub fn start(
        lab: &'a Lab,
        image: &str,
        purpose: &str,
        flags: &[&str],
        entry: &str,
    ) -> Result<Self> {
        interrupt::check()?;
        // Made first, since a `run` that fails may still have created the container.
        let container = Self {
            lab,
            name: lab.unique_name(purpose),
            keep: false,
        };
        let engine_flags = lab.engine.container_flags();
        let mut args = vec![
            "run",
            "--detach",
            "--tty",
            "--pull=never",
            "--name",
            &container.name,
        ];
        args.extend(["--label=kubesmith=verify", "--user=0", "--stop-timeout=0"]);
        args.extend(engine_flags.iter().map(String::as_str));
        args.extend(flags);
        args.extend(["--entrypoint=/bin/sh", image, "-c", entry]);
        lab.engine.call_to_end(&args)?;
        Ok(container)
    }

    /// Starts one in which nothing runs, as during an image build.
    pub fn idle(lab: &'a Lab, image: &str, purpose: &str, network: &str) -> Result<Self> {
        Self::start(
            lab,
            image,
            purpose,
            &["--network", network],
            "exec sleep 86400",
        )
    }

    /// Runs a shell script under `set -e`. An error is the engine's failure, never the script's.
    pub fn exec(&self, script: &str, args: &[&str], limit: Duration) -> Result<Output> {
        self.exec_with(&[], Stdio::null(), script, args, limit)
    }

    /// The same with these flags of `exec`, and this input.
    pub fn exec_with(
        &self,
        flags: &[&str],
        input: Stdio,
        script: &str,
        args: &[&str],
        limit: Duration,
    ) -> Result<Output> {
        let mut command = self.lab.engine.command(&["exec"]);
        command.args(flags).arg(&self.name).stdin(input);
        command
            .args(["/bin/sh", "-c", script!("exec"), "sh", script])
            .args(args);
        let mut output = process::run(&mut command, limit)?;
        if output.status.is_none() {
            return Ok(output);
        }
        let Some((stdout, status)) = output.stdout.rsplit_once(STATUS_MARK) else {
            return Err(self.lost(&output));
        };
        output.status = status
            .lines()
            .next()
            .and_then(|it| it.parse().ok())
            .or(Some(-1));
        output.stdout.truncate(stdout.len());
        if !output.success() && output.text().contains("No space left on device") {
            return Err(Error::machine(format!(
                "the engine's disk is full: {}",
                output.summary()
            )));
        }
        Ok(output)
    }

    pub fn write(&self, path: &str, mode: &str, bytes: &[u8]) -> Result<Output> {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind()?;
        self.receive(file, path, mode)
    }

    pub fn copy_in(&self, source: &Path, path: &str) -> Result<()> {
        let file = fs_err::File::open(source).map_err(Error::reading)?;
        let output = self.receive(file.into_file(), path, "644")?;
        if output.success() {
            return Ok(());
        }
        let source = source.display();
        Err(Error::machine(format!(
            "cannot copy {source} to a host: {}",
            output.summary()
        )))
    }

    /// Through stdin, since `cp` cannot reach a tmpfs on every engine.
    fn receive(&self, file: File, path: &str, mode: &str) -> Result<Output> {
        self.exec_with(
            &["--interactive"],
            file.into(),
            script!("write"),
            &[path, mode],
            COPY_LIMIT,
        )
    }

    /// Sends the stop signal, waits for PID 1 to end, and starts it again.
    pub fn restart(&self) -> Result<()> {
        interrupt::check()?;
        self.lab
            .engine
            .call_to_end(&["restart", "-t", "60", &self.name])
            .map(drop)
    }

    /// The end of what PID 1 has printed.
    pub fn console(&self) -> String {
        let mut logs = self
            .lab
            .engine
            .command(&["logs", "--tail", "20", &self.name]);
        let text = process::run(&mut logs, ENGINE_LIMIT)
            .map(|it| it.text())
            .unwrap_or_default();
        tail(&console::strip_ansi_codes(&text), 10)
    }

    fn lost(&self, output: &Output) -> Error {
        let said = format!("{}\n{}", tail(&output.stderr, 5), self.console());
        Error::machine(format!("the container stopped answering: {}", said.trim()))
    }
}

impl Drop for Container<'_> {
    fn drop(&mut self) {
        if self.keep {
            self.lab.leave_running(std::mem::take(&mut self.name));
        } else {
            self.lab.remove(&self.name);
        }
    }
}
