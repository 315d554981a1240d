//! What `build` learnt of a package, so that no later command has to render it again.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Uses;
use super::catalog::{Advisory, Subscribes};
use crate::base::path::RelativePath;
use crate::config::Preset;
use crate::model::{InstallPath, Series};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Record {
    /// The name of its table in the config, which it may not be published under.
    pub recipe: String,
    /// The one Kubernetes minor that it works with.
    pub minor: Option<Series>,
    /// Whether it may go to the channel of any minor that depends on it.
    pub is_shared: bool,
    /// The packages that it depends on, by the names that they are published under.
    pub depends: BTreeSet<String>,
    pub sbom: Option<RelativePath>,
    /// The entries of its history that mend a flaw.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advisories: Vec<Advisory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subscribes: Option<Subscribes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<ServiceSettings>,
    /// Whether the config replaced the built-in unit of that service.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_own_unit: bool,
    /// The packager's arguments, where the built-in units pass them to kubelet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kubelet_args: Vec<String>,
    /// The lint rules that its config allows, or asks for the opposite of.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub excused: BTreeSet<String>,
    /// Of all that the user asked for, and of nothing that comes with kubesmith.
    pub asked_sha256: String,
    pub uses: Uses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SourceRecord {
    pub asked_sha256: String,
    /// With all that the packages which it builds were made from.
    pub uses: Uses,
}

/// A `service` table with its defaults and variables filled in. Templates see it as `service`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServiceSettings {
    pub unit: String,
    pub preset: Preset,
    pub restart_on_upgrade: bool,
    pub start_on_install: bool,
    pub env_file: InstallPath,
    /// `None` leaves the unit's own conditions.
    pub start_requires: Option<Vec<InstallPath>>,
    /// In seconds.
    pub start_delay: Option<String>,
    /// In seconds.
    pub restart_delay: Option<String>,
    pub pid_file: Option<InstallPath>,
    pub after: Vec<String>,
    pub wants: Vec<String>,
    pub exec_start_pre: Vec<String>,
    pub exec_start_post: Vec<String>,
    pub exec_stop_post: Vec<String>,
    pub exec_reload: Vec<String>,
}
