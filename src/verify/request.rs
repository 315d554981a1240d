//! What the user asks of `verify`.

use std::path::PathBuf;

use super::host::engine::EngineKind;
use super::scenarios::{POWER_CUT, SCENARIOS, Scenario};
use super::select::Choice;
use crate::base::error::{Error, Result};

/// These run only when they are named.
pub const CLUSTER: &str = "cluster";
pub const NODE_READY: &str = "node-ready";

#[derive(Clone)]
pub struct Request {
    pub choice: Choice,
    /// None for all that need no kubeadm run.
    pub scenarios: Vec<String>,
    pub engine: Option<EngineKind>,
    pub cluster_images: Option<PathBuf>,
    pub offline: bool,
    pub keep: bool,
    pub jobs: usize,
}

impl Request {
    /// Refuses flags that cannot be meant, while no time has been spent yet.
    pub fn check(&self) -> Result<()> {
        self.chosen_scenarios().map(drop)
    }

    /// The scenarios of the contract that are wanted.
    pub(super) fn chosen_scenarios(&self) -> Result<Vec<&'static Scenario>> {
        let known = || {
            SCENARIOS.iter().map(|scenario| scenario.name).chain([
                POWER_CUT.name,
                CLUSTER,
                NODE_READY,
            ])
        };
        if let Some(unknown) = self.named().find(|name| !known().any(|known| known == *name)) {
            return Err(
                Error::input(format!("unknown scenario {unknown:?}")).suggest(&unknown, known())
            );
        }
        if self.cluster_images.is_some() && !self.names(CLUSTER) && !self.names(NODE_READY) {
            return Err(Error::input(
                "--cluster-images is for the cluster and node-ready scenarios alone",
            )
            .help("add --scenario cluster"));
        }
        let is_virtual = self.engine == Some(EngineKind::Qemu);
        if self.names(POWER_CUT.name) && !is_virtual {
            return Err(Error::input("power-cut needs a virtual machine").help("add --engine qemu"));
        }
        let possible = SCENARIOS.iter().chain(is_virtual.then_some(&POWER_CUT));
        Ok(possible.filter(|it| self.scenarios.is_empty() || self.names(it.name)).collect())
    }

    pub(super) fn names(&self, scenario: &str) -> bool {
        self.named().any(|name| name == scenario)
    }

    fn named(&self) -> impl Iterator<Item = String> {
        self.scenarios.iter().map(|name| name.trim().to_lowercase())
    }
}
