//! Tries a template in a process of its own, before this one renders it.
//!
//! MiniJinja recurses without a bound over a namespace that holds itself, a list that a loop has
//! nested, or a long chain of operators or `elif`s. A stack overflow cannot be caught, and would
//! abort the command. A rendering that survives on the trial's smaller stack is safe on ours.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use minijinja::value::{Serde, Value};
use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use serde::{Deserialize, Serialize};

use super::library::Library;
use crate::base::error::{Error, Result};
use crate::build::render::bounded::Bounded;

/// The argument that makes kubesmith call [`serve_trials`]. It is no part of the command line.
pub const TRIAL_ARGUMENT: &str = "--try-templates";

/// Half of what the main thread usually has.
const STACK_SIZE: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
pub enum Subject {
    Named(String),
    /// The text of a recipe's value.
    Inline(String),
}

#[derive(Serialize, Deserialize)]
struct Job {
    subject: Subject,
    variables: serde_json::Value,
}

/// It is sent the library and then each job as a line of JSON, and answers a job with an empty line.
pub struct Trial(Child);

impl Trial {
    pub fn start(library: &Library) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        command
            .arg(TRIAL_ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut trial = Self(command.spawn().map_err(failed)?);
        trial.send(library).map_err(failed)?;
        Ok(trial)
    }

    /// Any other fault of the template is left for the real rendering to report.
    pub fn survives(&mut self, subject: Subject, variables: serde_json::Value) -> Result<bool> {
        self.send(&Job { subject, variables }).map_err(failed)?;
        let mut answer = String::new();
        if let Some(output) = &mut self.0.stdout {
            BufReader::new(output).read_line(&mut answer).map_err(failed)?;
        }
        if answer == "\n" {
            return Ok(true);
        }
        let status = self.0.wait().map_err(failed)?;
        match status.signal().and_then(Signal::from_named_raw) {
            Some(Signal::ABORT | Signal::SEGV) => Ok(false),
            _ => Err(failed(status)),
        }
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        self.0.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(line.as_bytes())
    }
}

impl Drop for Trial {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::machine(format!("cannot try the templates in a second process: {cause}"))
}

/// The other end of a [`Trial`]. `answer` must write an empty line.
pub fn serve_trials(answer: fn() -> Result<()>) -> Result<()> {
    // A crash is an answer here, and needs no core file.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })
        .map_err(Error::machine)?;
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || serve(answer))?;
    thread.join().map_err(|_| Error::machine("the template engine failed"))?
}

fn serve(answer: fn() -> Result<()>) -> Result<()> {
    let mut lines = io::stdin().lines();
    let first = lines.next().transpose()?.unwrap_or_default();
    let library: Library = serde_json::from_str(&first).map_err(Error::input)?;
    let library = Arc::new(library);
    let environment = library.environment(&Default::default())?;
    for line in lines {
        let job: Job = serde_json::from_str(&line?).map_err(Error::input)?;
        let template = match &job.subject {
            Subject::Named(name) => environment.get_template(name),
            Subject::Inline(text) => environment.template_from_str(text),
        };
        let variables = Value::from(Serde(&job.variables));
        // Dropping what it built recurses too, so that comes before the answer.
        drop(
            template.and_then(|it| it.render_captured_to(variables, Bounded::default()).map(drop)),
        );
        answer()?;
    }
    Ok(())
}
