//! A recipe's own scripts, which run beside ours.

use std::path::Path;
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::escape::shell_word;
use crate::base::text;
use crate::model::Hook;
use crate::node::systemd::file_name;

/// A hook reaches its shell as one argument, and Linux allows those 128 KiB.
const LARGEST: u64 = 64 << 10;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    BeforeInstall,
    AfterInstall,
    BeforeRemove,
    AfterRemove,
}

impl Moment {
    /// The maintainer script that runs it.
    pub fn hook(self) -> Hook {
        match self {
            Self::BeforeInstall => Hook::PreInstall,
            Self::AfterInstall => Hook::PostInstall,
            Self::BeforeRemove => Hook::PreRemove,
            Self::AfterRemove => Hook::PostRemove,
        }
    }
}

#[derive(Clone, Debug)]
pub struct HookScript {
    pub moment: Moment,
    pub text: String,
}

impl HookScript {
    /// The machine's own shell judges it, and runs none of it.
    pub(super) fn read(moment: Moment, path: &Path) -> Result<Self> {
        let hook = Self { moment, text: text::read(path, LARGEST)? };
        let (shell, _) = hook.shell().map_err(|error| error.context(path.display()))?;
        let mut check = Command::new(shell);
        check
            .args(["-n", "-c", "--", &hook.text])
            .arg(path)
            .env_remove("BASH_ENV")
            .stdin(Stdio::null());
        let output = check.output().map_err(|error| {
            Error::machine(error)
                .context(format_args!("cannot check {} with {shell}", path.display()))
        })?;
        if output.status.success() {
            return Ok(hook);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(Error::input(format!(
            "a hook is not valid {shell}: {}",
            said.lines().next().unwrap_or_default()
        )))
    }

    /// In a process of its own, so that neither its `exit` nor its quotes can touch our script.
    pub fn command(&self) -> Result<String> {
        let (shell, options) = self.shell()?;
        let options = options.map(|it| format!(" {it}")).unwrap_or_default();
        Ok(format!("/bin/{shell}{options} -c -- {}", shell_word(&self.text)))
    }

    /// What its `#!` line asks for.
    fn shell(&self) -> Result<(&'static str, Option<&str>)> {
        let line = self.text.lines().next().and_then(|it| it.strip_prefix("#!")).unwrap_or("sh");
        let mut words = line.split_whitespace().skip_while(|it| file_name(it) == "env");
        let refusal = || {
            Error::input(format!("a hook cannot start with `#!{line}`"))
                .help("write it for sh or bash, with no options there but -e, -f, -u and -x")
        };
        let shell = match words.next().map(file_name) {
            Some("sh" | "dash") => "sh",
            Some("bash") => "bash",
            _ => return Err(refusal()),
        };
        match words.collect::<Vec<_>>()[..] {
            // A lone `-` only ends the options, and would make a file's name of our `-c`.
            [] | ["-"] => Ok((shell, None)),
            [options] if are_plain(options) => Ok((shell, Some(options))),
            _ => Err(refusal()),
        }
    }
}

fn are_plain(options: &str) -> bool {
    options.strip_prefix('-').is_some_and(|letters| letters.chars().all(|c| "efux".contains(c)))
}
