//! What the user asks of `verify`.

use std::path::PathBuf;

use super::engine::EngineKind;
use super::scenarios::{SCENARIOS, Scenario};
use crate::error::{Error, Result};
use crate::model::{Arch, VersionRequest};

const CLUSTER: &str = "cluster";

/// An empty list leaves that choice open.
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub distros: Vec<String>,
    pub arches: Vec<Arch>,
    pub kubernetes_version: Option<VersionRequest>,
    pub scenarios: Vec<String>,
    /// Each distro as the user wrote it, and its image.
    pub images: Vec<(String, String)>,
    pub engine: Option<EngineKind>,
    pub upgrade_from: Option<PathBuf>,
    pub with: Vec<PathBuf>,
    pub cluster_images: Option<PathBuf>,
    pub offline: bool,
    pub keep: bool,
    pub jobs: usize,
}

impl Request {
    /// `all` names none.
    pub(super) fn names_distros(&self) -> bool {
        !self.distros.is_empty()
            && !self.distros.iter().any(|name| name.trim().eq_ignore_ascii_case("all"))
    }

    /// The scenarios of the contract that are wanted, and whether the cluster is.
    pub(super) fn chosen_scenarios(&self) -> Result<(Vec<&'static Scenario>, bool)> {
        let names: Vec<String> =
            self.scenarios.iter().map(|name| name.trim().to_lowercase()).collect();
        let known = || SCENARIOS.iter().map(|scenario| scenario.name).chain([CLUSTER]);
        if let Some(unknown) = names.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(
                Error::input(format!("unknown scenario {unknown:?}")).suggest(unknown, known())
            );
        }
        let is_named = |name: &str| names.iter().any(|it| it == name);
        if self.cluster_images.is_some() && !is_named(CLUSTER) {
            return Err(Error::input("--cluster-images is for the cluster scenario alone")
                .help("add --scenario cluster"));
        }
        let chosen = SCENARIOS.iter().filter(|it| names.is_empty() || is_named(it.name));
        Ok((chosen.collect(), is_named(CLUSTER)))
    }
}
