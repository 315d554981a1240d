//! Running a program and judging how it ended.

use std::process::{Command, Stdio};

#[must_use]
#[derive(Debug)]
pub struct Ran {
    pub command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn run(command: &mut Command) -> Ran {
    let output = command.stdin(Stdio::null()).output();
    let output = output.unwrap_or_else(|error| {
        panic!("{command:?}: {error}; `make setup` installs the test tools")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        command: format!("{command:?}"),
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}{}", self.command, self.stdout, self.stderr);
        self
    }

    /// Its stdout, once it has succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout
    }

    /// It exited with `code`, and said each of `phrases` on stdout or stderr.
    #[track_caller]
    pub fn says(self, code: i32, phrases: &[&str]) {
        let Self { command, stdout, stderr, .. } = self.exits(code);
        for phrase in phrases {
            assert!(
                stdout.contains(phrase) || stderr.contains(phrase),
                "no {phrase:?} from {command}:\n{stdout}{stderr}"
            );
        }
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
