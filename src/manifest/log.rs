//! Each change to what a repository offers. It is part of the catalog, and so is signed with it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::path::RelativePath;
use crate::model::Time;

/// The files that a repository offers at one time, by name.
pub type Holdings = BTreeMap<RelativePath, Logged>;

/// Oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Log(pub Vec<LogEntry>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct LogEntry {
    /// The same in every repository that one run changed.
    pub time: Time,
    #[serde(flatten)]
    pub deed: Deed,
    /// That of the key that signed the result.
    pub fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resigned: bool,
    /// These leave before `added` come, as a name may be in both.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub removed: BTreeMap<RelativePath, Reason>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub added: Holdings,
}

/// The command that made a change.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Deed {
    /// No change, but all that a repository with no log held.
    Start,
    #[default]
    Repo,
    Promote {
        from: String,
    },
    Prune,
    Snapshot {
        from: String,
    },
    Rollback {
        to: String,
    },
}

/// Why a file is no longer offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Withdrawn,
    Pruned,
    RolledBack,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Logged {
    pub package: String,
    pub version: String,
    pub unsigned_sha256: String,
    /// Whether it subscribes a node, as kube-repo does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subscribes: bool,
}

impl LogEntry {
    pub fn apply_to(&self, holdings: &mut Holdings) {
        for name in self.removed.keys() {
            holdings.remove(name);
        }
        holdings.extend(self.added.clone());
    }
}

impl Log {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first_time(&self) -> Time {
        self.0.first().map(|entry| entry.time).unwrap_or_default()
    }

    /// It is empty for a time before the repository was made, and `None` for one before it kept a log.
    pub fn held_at(&self, time: Time) -> Option<Holdings> {
        if self.0.first().is_some_and(|first| first.deed == Deed::Start && first.time > time) {
            return None;
        }
        let mut holdings = Holdings::new();
        for entry in self.0.iter().take_while(|entry| entry.time <= time) {
            entry.apply_to(&mut holdings);
        }
        Some(holdings)
    }

    /// When each file last came in.
    pub fn arrivals(&self) -> BTreeMap<&RelativePath, Time> {
        let mut arrivals = BTreeMap::new();
        for entry in &self.0 {
            arrivals.extend(entry.added.keys().map(|name| (name, entry.time)));
        }
        arrivals
    }
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("start of the log"),
            Self::Repo => f.write_str("repo"),
            Self::Promote { from } => write!(f, "promote from {from}"),
            Self::Prune => f.write_str("prune"),
            Self::Snapshot { from } => write!(f, "snapshot of {from}"),
            Self::Rollback { to } => write!(f, "rollback to {to}"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Withdrawn => "withdrawn",
            Self::Pruned => "pruned",
            Self::RolledBack => "rolled back",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(time: u32, removed: &[&str], added: &[&str]) -> LogEntry {
        let logged = Logged {
            package: "kubelet".into(),
            version: "1".into(),
            unsigned_sha256: time.to_string(),
            subscribes: false,
        };
        LogEntry {
            time: Time(time),
            removed: removed.iter().map(|it| (it.parse().unwrap(), Reason::Withdrawn)).collect(),
            added: added.iter().map(|it| (it.parse().unwrap(), logged.clone())).collect(),
            ..LogEntry::default()
        }
    }

    fn held(log: &Log, time: u32) -> Option<String> {
        let holdings = log.held_at(Time(time))?;
        Some(holdings.iter().map(|(name, it)| format!("{name}{} ", it.unsigned_sha256)).collect())
    }

    #[test]
    fn it_replays_to_any_time() {
        let log = Log(vec![
            entry(10, &[], &["a", "b"]),
            entry(20, &["a"], &[]),
            entry(30, &["b"], &["b"]),
        ]);
        let states = [9, 10, 19, 20, 30].map(|time| held(&log, time).unwrap());
        assert_eq!(states, ["", "a10 b10 ", "a10 b10 ", "b10 ", "b30 "]);
        assert_eq!(log.arrivals()[&"b".parse::<RelativePath>().unwrap()], Time(30));
    }

    #[test]
    fn it_does_not_guess_at_the_time_before_it_started() {
        let log = Log(vec![LogEntry { deed: Deed::Start, ..entry(10, &[], &["a"]) }]);
        assert_eq!(held(&log, 9), None);
        assert_eq!(held(&log, 10).unwrap(), "a10 ");
    }
}
