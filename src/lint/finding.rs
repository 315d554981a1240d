//! What a check reports, and what that becomes once its rule is known.

use std::path::Path;

use serde::Serialize;

use super::rules::Rule;
use crate::systemd::{Origin, Problem};

const LONGEST_MESSAGE: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

pub struct Hit {
    message: String,
    origin: Option<Origin>,
    is_grave: bool,
}

impl Hit {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), origin: None, is_grave: true }
    }

    pub fn at(origin: &Origin, message: impl Into<String>) -> Self {
        Self { origin: Some(origin.clone()), ..Self::new(message) }
    }

    pub fn in_file(path: &str, message: impl Into<String>) -> Self {
        Self::at(&Origin::whole(path), message)
    }

    /// An error that keeps nothing down and loses no flag is reported as a warning.
    pub fn grave_if(self, is_grave: bool) -> Self {
        Self { is_grave, ..self }
    }
}

impl From<&Problem> for Hit {
    fn from(problem: &Problem) -> Self {
        Self::at(&problem.origin, &problem.message).grave_if(problem.is_grave)
    }
}

/// The order of the fields is the order of a report.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub rule: &'static str,
    pub message: String,
    /// A path on the node.
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    pub explanation: &'static str,
    pub remedy: &'static str,
}

impl Finding {
    pub(super) fn new(rule: &Rule, hit: Hit) -> Self {
        Self {
            severity: if hit.is_grave { rule.severity } else { Severity::Warning },
            rule: rule.id,
            message: shortened(hit.message),
            file: hit.origin.as_ref().map(|origin| origin.file.to_string()),
            line: hit.origin.and_then(|origin| origin.line),
            package: None,
            explanation: rule.explanation,
            remedy: rule.remedy,
        }
    }

    pub(super) fn in_package(self, path: &Path) -> Self {
        Self { package: Some(path.display().to_string()), ..self }
    }
}

/// A message quotes its line in the middle, so both ends are worth keeping.
fn shortened(message: String) -> String {
    if message.len() <= LONGEST_MESSAGE {
        return message;
    }
    let head = message.floor_char_boundary(LONGEST_MESSAGE / 2);
    let tail = message.ceil_char_boundary(message.len() - LONGEST_MESSAGE / 2);
    format!("{}...{}", &message[..head], &message[tail..])
}
