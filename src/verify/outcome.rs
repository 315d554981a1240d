//! How a scenario can end.

use std::fmt::Display;

use serde::Serialize;

use crate::base::error::Error;

/// A step's value, or the reason that its scenario goes no further.
pub type Check<T = ()> = Result<T, Stop>;

pub enum Stop {
    /// The packages are wrong.
    Fault(Box<Fault>),
    /// The packages or their settings contradict the scenario.
    NotApplicable(String),
    /// It applies, but this machine cannot run it.
    NotRun(String),
    /// The machine failed, so nothing is known about the packages.
    Machine(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Machine(error)
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Fault {
    pub expected: String,
    pub seen: String,
    /// What to type on the host to see it again.
    pub command: String,
    pub journal: String,
    pub remedy: String,
}

pub trait Remedy {
    /// Says how to mend a fault, unless a step nearer to it already has.
    fn remedy(self, remedy: &str) -> Self;
}

impl<T> Remedy for Check<T> {
    fn remedy(mut self, remedy: &str) -> Self {
        if let Err(Stop::Fault(fault)) = &mut self
            && fault.remedy.is_empty()
        {
            fault.remedy = remedy.to_owned();
        }
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    NotApplicable,
    NotRun,
    Error,
}

/// One cell of the report.
#[derive(Clone, Serialize)]
pub struct Verdict {
    pub name: &'static str,
    pub status: Status,
    pub seconds: f64,
    /// Why it did not run, or what a pass does not cover.
    pub note: Option<String>,
    pub failure: Option<Fault>,
    /// What it installed, where that was not the very bytes that will be published.
    pub shortcut: Option<String>,
}

impl Verdict {
    /// `check` holds the note of a pass.
    pub fn new(
        name: &'static str,
        check: Check<Option<String>>,
        took: std::time::Duration,
    ) -> Self {
        let (status, note, failure) = match check {
            Ok(note) => (Status::Passed, note, None),
            Err(Stop::Fault(fault)) => (Status::Failed, None, Some(*fault)),
            Err(Stop::NotApplicable(why)) => (Status::NotApplicable, Some(why), None),
            Err(Stop::NotRun(cause)) => (Status::NotRun, Some(cause), None),
            Err(Stop::Machine(error)) => (Status::Error, Some(error.to_string()), None),
        };
        let seconds = took.as_millis() as f64 / 1000.0;
        Self { name, status, seconds, note, failure, shortcut: None }
    }
}

#[derive(Serialize)]
pub struct LeftOut {
    pub what: String,
    pub reason: String,
    /// Whether it leaves a distro with no host at all.
    #[serde(skip)]
    pub is_whole_distro: bool,
}

impl LeftOut {
    pub fn new(what: impl Display, reason: impl Display) -> Self {
        Self { what: what.to_string(), reason: reason.to_string(), is_whole_distro: false }
    }
}
