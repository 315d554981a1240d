//! Runs a program under a time limit.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::interrupt;
use crate::base::error::{Error, Result};

/// How much of the end of each stream is kept.
const KEPT: u64 = 4 << 20;
/// A program that prints more than this is stopped, as if its time had run out.
const FLOOD: u64 = 256 << 20;

pub struct Output {
    /// `None` when it had to be stopped.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn success(&self) -> bool {
        self.status == Some(0)
    }

    pub fn text(&self) -> String {
        let both = format!("{}\n{}", self.stdout.trim_end(), self.stderr);
        both.trim_start_matches('\n').trim_end().to_owned()
    }

    /// The last lines that it printed, and how it ended.
    pub fn summary(&self) -> String {
        let end = match self.status {
            Some(status) => format!("(exit status {status})"),
            None => "(it did not finish, and was stopped)".to_owned(),
        };
        let lines = format!("{}\n{end}", tail(&self.text(), 20));
        lines.trim_start_matches('\n').to_owned()
    }
}

/// The last `count` lines that are not blank, each cut to a readable length.
pub fn tail(text: &str, count: usize) -> String {
    let lines = text.rsplit(['\n', '\r']).map(str::trim_end);
    let lines = lines.filter(|line| !line.is_empty()).take(count);
    let mut lines: Vec<_> = lines.map(|it| &it[..it.floor_char_boundary(1000)]).collect();
    lines.reverse();
    lines.join("\n")
}

/// The last lines of a console, as plain text.
pub fn console_tail(text: &str) -> String {
    // systemd also resets the terminal, with codes that are no colours.
    let text = console::strip_ansi_codes(text);
    let lines = text.lines().map(|line| line.split('\x1b').next().unwrap_or(line));
    tail(&Vec::from_iter(lines).join("\n"), 10)
}

/// Ctrl-C stops it, with an error.
pub fn run(command: &mut Command, limit: Duration) -> Result<Output> {
    interrupt::check()?;
    Running::start(command)?.wait(limit, |_| interrupt::check().map(|()| false))
}

/// For creating and removing things, where stopping half way would leave something behind.
pub fn run_to_end(command: &mut Command, limit: Duration) -> Result<Output> {
    Running::start(command)?.wait(limit, |_| Ok(false))
}

/// Killed, with its children, if it is dropped before it has ended.
pub struct Running {
    pub child: Child,
    stdout: Capture,
    stderr: Capture,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let stdout = Capture::new()?;
        command.stdout(stdout.file.try_clone()?);
        Self::spawn(command, stdout)
    }

    /// Its stdout goes to `file`, however much that is.
    pub fn start_into(command: &mut Command, file: File) -> Result<Self> {
        Self::spawn(command.stdout(file), Capture::new()?)
    }

    fn spawn(command: &mut Command, stdout: Capture) -> Result<Self> {
        let stderr = Capture::new()?;
        command.stderr(stderr.file.try_clone()?);
        // A group of its own keeps the terminal's Ctrl-C from it.
        let child = command.process_group(0).spawn().map_err(|error| {
            let program = command.get_program().display();
            match error.kind() {
                io::ErrorKind::NotFound => Error::machine(format!("{program} is not installed")),
                _ => Error::machine(format!("cannot run {program}: {error}")),
            }
        })?;
        Ok(Self { child, stdout, stderr })
    }

    /// What it has printed since the last call, once it ends or is `done`, which counts as status 0.
    pub fn wait(
        &mut self,
        limit: Duration,
        done: impl Fn(&Self) -> Result<bool>,
    ) -> Result<Output> {
        let deadline = Instant::now() + limit;
        let status = loop {
            if let Some(status) = self.child.try_wait()? {
                break Some(status.code().unwrap_or(-1));
            } else if done(self)? {
                break Some(0);
            } else if Instant::now() > deadline
                || self.stdout.unread()? + self.stderr.unread()? > FLOOD
            {
                break None;
            }
            std::thread::sleep(Duration::from_millis(10));
        };
        Ok(Output { status, stdout: self.stdout.take()?, stderr: self.stderr.take()? })
    }

    /// Whether both of its streams have lately printed `mark`.
    pub fn has_printed(&self, mark: &str) -> Result<bool> {
        Ok(self.stdout.end(4096)?.0.contains(mark) && self.stderr.end(4096)?.0.contains(mark))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// A file, since a pipe stays open for as long as any helper that the engine leaves running.
struct Capture {
    file: File,
    taken: u64,
}

impl Capture {
    fn new() -> Result<Self> {
        let file = tempfile::tempfile()
            .map_err(|error| Error::from(error).context("cannot make a temporary file"))?;
        Ok(Self { file, taken: 0 })
    }

    fn unread(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len().saturating_sub(self.taken))
    }

    /// At most `count` bytes from the end of what is unread, and where they end.
    fn end(&self, count: u64) -> io::Result<(String, u64)> {
        let unread = self.unread()?;
        let (count, end) = (count.min(unread), self.taken + unread);
        let mut bytes = vec![0; count as usize];
        self.file.read_exact_at(&mut bytes, end - count)?;
        Ok((String::from_utf8_lossy(&bytes).into_owned(), end))
    }

    fn take(&mut self) -> io::Result<String> {
        let text;
        (text, self.taken) = self.end(KEPT)?;
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Output {
        run(Command::new("sh").args(["-c", script]), limit).unwrap()
    }

    #[test]
    fn reports_both_streams_and_the_status() {
        let output = shell("echo out; echo err >&2; exit 7", Duration::from_secs(600));
        assert_eq!(output.summary(), "out\nerr\n(exit status 7)");
    }

    #[test]
    fn stops_a_program_at_its_limit() {
        let output = shell("sleep 100000", Duration::from_millis(50));
        assert_eq!(output.summary(), "(it did not finish, and was stopped)");
    }

    #[test]
    fn tail_keeps_the_last_lines_of_a_progress_meter() {
        assert_eq!(tail("a\n10%\r20%\r\n\n  b  \n", 2), "20%\n  b");
    }
}
