//! What a row of the table holds.

use super::case::Case;
use super::finding::{Finding, Hit, Severity};
use super::surroundings::Surroundings;
use crate::model::ReadPackage;
use crate::node::Ground;

const LONGEST_MESSAGE: usize = 400;

pub struct Rule {
    pub id: &'static str,
    /// The most that a finding can be. The explanation says when one is less.
    pub severity: Severity,
    pub check: Scope,
    pub explanation: &'static str,
    pub remedy: &'static str,
}

impl Rule {
    pub fn finding(&self, hit: Hit) -> Finding {
        Finding {
            severity: self.severity.max(hit.severity),
            rule: self.id,
            message: shortened(hit.message),
            file: hit.origin.as_ref().map(|origin| origin.file.to_string()),
            line: hit.origin.and_then(|origin| origin.line),
            package: None,
            explanation: self.explanation,
            remedy: hit.remedy.map_or_else(|| self.remedy.to_owned(), shortened),
            flag: hit.flag,
            stops_kubelet: hit.stops_kubelet,
        }
    }
}

/// What a rule looks at.
pub enum Scope {
    /// Each package by itself.
    Package(fn(&ReadPackage) -> Vec<Hit>),
    /// What the parsers found in any service of the packages, or in a node's kubelet.service.
    Syntax(Ground),
    /// What kubelet would say of its flags and config files, in packages and on a node.
    Setting(Ground),
    /// kubelet.service, in packages and on a node.
    Kubelet(fn(&Case) -> Vec<Hit>),
    /// kubelet.service, in packages only.
    Shipped(fn(&Case) -> Vec<Hit>),
    /// Every other service, in packages only.
    OtherShipped(fn(&Case) -> Vec<Hit>),
    /// kubelet.service, on a node only.
    Node(fn(&Case) -> Vec<Hit>),
    /// What kubelet needs around it, on a node whose settings are all known.
    Surroundings(fn(&Surroundings) -> Vec<Hit>),
}

impl Scope {
    pub fn applies_to_nodes(&self) -> bool {
        !matches!(self, Self::Package(_) | Self::Shipped(_) | Self::OtherShipped(_))
    }
}

/// A message quotes its value in the middle, so both ends are worth keeping.
/// It keeps whole words only, as `doctor` would not know a part of a secret for one.
fn shortened(message: String) -> String {
    if message.len() <= LONGEST_MESSAGE {
        return message;
    }
    let head = &message[..message.floor_char_boundary(LONGEST_MESSAGE / 2)];
    let tail = &message[message.ceil_char_boundary(message.len() - LONGEST_MESSAGE / 2)..];
    let head = head.rsplit_once(' ').unwrap_or_default().0;
    let tail = tail.split_once(' ').unwrap_or_default().1;
    format!("{head} ... {tail}")
}
