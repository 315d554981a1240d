//! A recipe's `service` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Delay, UnitName};
use crate::base::span::Spanned;
use crate::model::Line;

/// A key that was not written stays `None`, so that checks can tell a choice from a default.
/// Manifests hold it in this form too, so a key keeps its name, and a new one is skipped when unset.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(description = "How the package's systemd unit is set up.")]
pub struct ServiceSpec {
    /// Default: the package's name, then ".service".
    pub unit: Option<Spanned<UnitName>>,
    /// Default: "enable".
    pub preset: Option<Preset>,
    /// Default: false.
    pub restart_on_upgrade: Option<bool>,
    /// Starts it on a first install, unless an admin's preset disables it. Default: false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_on_install: Option<bool>,
    /// Default: the unit's name, in the distro's env-dir.
    pub env_file: Option<Spanned<Line>>,
    /// Paths that must all exist for it to start. Replaces the default conditions; [] for none.
    pub start_requires: Option<Vec<Spanned<Line>>>,
    /// A wait before every start.
    pub start_delay: Option<Delay>,
    /// The wait after a crash. Default: "10s".
    pub restart_delay: Option<Delay>,
    /// Written after a start, removed after a stop.
    pub pid_file: Option<Spanned<Line>>,
    /// More units to start after.
    pub after: Option<Vec<UnitName>>,
    /// More units to pull in.
    pub wants: Option<Vec<UnitName>>,
    /// systemd command lines.
    pub exec_start_pre: Option<Vec<Spanned<Line>>>,
    /// systemd command lines.
    pub exec_start_post: Option<Vec<Spanned<Line>>>,
    /// systemd command lines.
    pub exec_stop_post: Option<Vec<Spanned<Line>>>,
    /// systemd command lines.
    pub exec_reload: Option<Vec<Spanned<Line>>>,
}

impl ServiceSpec {
    pub fn unit_of(&self, package: &str) -> String {
        self.unit.as_ref().map_or_else(|| format!("{package}.service"), ToString::to_string)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Preset {
    #[default]
    #[serde(rename = "enable")]
    Enable,
    #[serde(rename = "disable")]
    Disable,
    /// Ship no preset, and leave the unit's state alone.
    #[serde(rename = "none")]
    None,
}
