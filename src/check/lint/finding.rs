//! What a check reports, and what that becomes once its rule is known.

use std::path::Path;

use serde::Serialize;

use crate::model::Origin;
use crate::node::{self, Ground};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// No fault, and no pass: the rule could not tell.
    Unchecked,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Unchecked => "unchecked",
        }
    }
}

pub struct Hit {
    pub message: String,
    pub origin: Option<Origin>,
    /// The most that it can be, whatever its rule.
    pub severity: Severity,
    /// Where there is a better one than the rule's.
    pub remedy: Option<String>,
    /// The flag of kubelet's that is at fault.
    pub flag: Option<String>,
    /// False for an error of a rule that mostly keeps kubelet down, where this time it does not.
    pub stops_kubelet: bool,
}

impl Hit {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            origin: None,
            severity: Severity::Error,
            remedy: None,
            flag: None,
            stops_kubelet: true,
        }
    }

    pub fn at(origin: &Origin, message: impl Into<String>) -> Self {
        Self { origin: Some(origin.clone()), ..Self::new(message) }
    }

    pub fn in_file(path: &str, message: impl Into<String>) -> Self {
        Self::at(&Origin::whole(path), message)
    }

    /// An error that does no harm is reported as a warning. What is unchecked stays so.
    pub fn grave_if(self, is_grave: bool) -> Self {
        let least = if is_grave { Severity::Error } else { Severity::Warning };
        Self { severity: self.severity.max(least), ..self }
    }

    pub fn kubelet_still_starts(self) -> Self {
        Self { stops_kubelet: false, ..self }
    }

    /// `what` goes on from "not checked:".
    pub fn unchecked(what: impl Into<String>) -> Self {
        Self { severity: Severity::Unchecked, ..Self::new(what) }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl From<&node::Finding> for Hit {
    fn from(found: &node::Finding) -> Self {
        let node::Finding { ground, origin, message, is_grave, remedy, flag } = found.clone();
        let hit = Self { remedy, flag, ..Self::at(&origin, message) };
        match ground {
            Ground::Unchecked => Self { severity: Severity::Unchecked, ..hit },
            _ => hit.grave_if(is_grave),
        }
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
    pub remedy: String,
    #[serde(skip)]
    pub flag: Option<String>,
    #[serde(skip)]
    pub stops_kubelet: bool,
}

impl Finding {
    pub(super) fn in_package(self, path: &Path) -> Self {
        Self { package: Some(path.display().to_string()), ..self }
    }
}
