//! The container runtimes that we know, and what their configs mean for kubelet.

pub mod containerd;
mod crio;
mod setup;
mod toml_file;

pub use containerd::CONTAINERD_CONFIG;
pub use setup::{Build, CNI_CONFIGS, CNI_PLUGINS, Reading, RuntimeSetting, RuntimeSetup};

use crate::node::systemd::{Service, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Containerd,
    Crio,
    CriDockerd,
}

impl Runtime {
    pub const ALL: [Self; 3] = [Self::Containerd, Self::Crio, Self::CriDockerd];

    pub fn unit(self) -> &'static str {
        match self {
            Self::Containerd => "containerd.service",
            Self::Crio => "crio.service",
            Self::CriDockerd => "cri-docker.service",
        }
    }

    pub fn name(self) -> &'static str {
        self.unit().trim_end_matches(".service")
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Containerd | Self::Crio => self.name(),
            Self::CriDockerd => "cri-dockerd",
        }
    }

    pub fn usual_socket(self) -> &'static str {
        match self {
            Self::Containerd => "/run/containerd/containerd.sock",
            Self::Crio => "/run/crio/crio.sock",
            Self::CriDockerd => "/run/cri-dockerd.sock",
        }
    }

    /// What the runtime makes of its config. `None` for a runtime whose config we do not read.
    pub fn read(self, tree: &Tree, service: &Service, build: Build) -> Option<Reading> {
        match self {
            Self::Containerd => Some(containerd::read(tree, service, build)),
            Self::Crio => Some(crio::read(tree, service)),
            Self::CriDockerd => None,
        }
    }
}
