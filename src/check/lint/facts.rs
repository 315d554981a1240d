//! What `doctor` learns of a node beyond the text of its files.

use crate::model::{Series, Version};

pub struct NodeFacts<'a> {
    /// Where a package database could be read.
    pub ownership: Option<Ownership>,
    /// Where systemd is running: what it says of kubelet, or why it would not.
    pub live: Option<Result<UnitStatus, String>>,
    /// The installed kubelet's.
    pub version: Option<Version>,
    pub upgrade: Option<Series>,
    pub expects_joined: bool,
    /// The version of the program at a path.
    pub version_of: &'a dyn Fn(&str) -> Option<Version>,
    /// Whether the program at a path holds a text.
    pub holds_text: &'a dyn Fn(&str, &str) -> bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// A package holds the program.
    Owned,
    /// A package holds a kubelet, but not this one.
    Bypassed,
    /// kubelet did not come from a package at all.
    Unpackaged,
}

#[derive(Clone, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct UnitStatus {
    pub state: String,
    pub sub_state: String,
    /// Since the last start by hand. systemd counts them from 235.
    pub restarts: Option<u32>,
    pub pid: Option<u32>,
    pub last_fatal_line: Option<String>,
    #[serde(skip)]
    pub seconds_up: f64,
}

impl UnitStatus {
    pub fn is_running(&self) -> bool {
        self.state == "active" && self.pid.is_some()
    }

    pub fn is_failing(&self) -> bool {
        self.state == "failed" || self.sub_state.contains("auto-restart")
    }
}

impl NodeFacts<'_> {
    pub fn status(&self) -> Option<&UnitStatus> {
        self.live.as_ref()?.as_ref().ok()
    }
}
