//! A shell that stays open in a container. An `exec` of its own would cost most commands more than they do.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::process::{Output, Running, tail};
use super::{interrupt, script};
use crate::base::error::{Error, Result};
use crate::base::escape::shell_word;

/// exec.sh ends stdout and stderr with it.
const MARK: &str = "\nkubesmith-end";

pub struct Shell(Running);

pub enum Reply {
    Finished(Output),
    /// The script is still running, so the shell is of no further use.
    TimedOut(Output),
    /// What the engine said as the shell died.
    Lost(Output),
}

impl Shell {
    /// `command` must run a shell that reads its stdin.
    pub fn open(command: &mut Command) -> Result<Self> {
        Running::start(command.stdin(Stdio::piped())).map(Self)
    }

    pub fn run(&mut self, script: &str, args: &[&str], limit: Duration) -> Result<Reply> {
        let line =
            words(script, args).map(shell_word).collect::<Vec<_>>().join(" ") + " </dev/null\n";
        if let Some(stdin) = &mut self.0.child.stdin {
            // If it has died, the wait finds out why.
            let _ = stdin.write_all(line.as_bytes());
        }
        let is_done = |it: &Running| interrupt::check().and_then(|()| it.has_printed(MARK));
        self.0.wait(limit, is_done).map(Reply::from)
    }

    /// Lets it end of itself, which spares the engine the work of killing it.
    pub fn close(mut self) {
        self.0.child.stdin = None;
        let _ = self.0.wait(Duration::from_secs(5), |_| Ok(false));
    }
}

/// The command line that runs a script, and prints what makes a [`Reply`].
pub fn words<'a>(script: &'a str, args: &[&'a str]) -> impl Iterator<Item = &'a str> {
    ["/bin/sh", "-c", script!("exec"), "sh", script].into_iter().chain(args.iter().copied())
}

impl Reply {
    /// An error where the host is at fault, and not the script.
    pub fn into_output(self, console: impl FnOnce() -> String) -> Result<Output> {
        match self {
            Self::Finished(output)
                if !output.success() && output.text().contains("No space left on device") =>
            {
                Err(Error::machine(format!("the engine's disk is full: {}", output.summary())))
            }
            Self::Finished(output) | Self::TimedOut(output) => Ok(output),
            Self::Lost(output) => {
                let said = format!("{}\n{}", tail(&output.stderr, 5), console());
                Err(Error::machine(format!("the container stopped answering: {}", said.trim())))
            }
        }
    }
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        match (without_marks(&output), output.status) {
            (Some(finished), _) => Self::Finished(finished),
            (None, None) => Self::TimedOut(output),
            (None, Some(_)) => Self::Lost(output),
        }
    }
}

fn without_marks(output: &Output) -> Option<Output> {
    let (stdout, status) = output.stdout.rsplit_once(MARK)?.0.rsplit_once('\n')?;
    Some(Output {
        status: Some(status.parse().ok()?),
        stdout: stdout.to_owned(),
        stderr: output.stderr.rsplit_once(MARK)?.0.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    fn open() -> Shell {
        Shell::open(&mut Command::new("sh")).unwrap()
    }

    #[test]
    fn each_script_has_its_own_output_and_status() {
        let mut shell = open();
        for (argument, status) in [("it's $HOME\n`x` \\", 3), ("", 0)] {
            let script = format!(r#"cat; printf %s "$1"; printf %s "$1" >&2; exit {status}"#);
            let Reply::Finished(output) = shell.run(&script, &[argument], LONG).unwrap() else {
                panic!("{script} did not finish");
            };
            assert_eq!(
                (output.status, &*output.stdout, &*output.stderr),
                (Some(status), argument, argument)
            );
        }
    }

    #[test]
    fn a_hang_is_told_from_a_death() {
        assert!(matches!(
            open().run("sleep 100000", &[], Duration::from_millis(50)),
            Ok(Reply::TimedOut(_))
        ));
        assert!(matches!(open().run("kill -KILL 0", &[], LONG), Ok(Reply::Lost(_))));
    }
}
