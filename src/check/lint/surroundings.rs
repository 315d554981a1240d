//! A configured node whose kubelet's settings are all known, so that we can tell what it needs.

use super::case::Case;
use super::facts::NodeFacts;
use super::finding::Hit;
use crate::model::{Origin, Version};
use crate::node::kubelet::{Configuration, socket_path};
use crate::node::runtime::{Runtime, RuntimeSetup};
use crate::node::systemd::Service;

pub const ENDPOINT: &str = "containerRuntimeEndpoint";

pub struct Surroundings<'a> {
    pub case: &'a Case<'a>,
    pub facts: &'a NodeFacts<'a>,
    pub settings: &'a Configuration,
}

/// A runtime that has a unit on the node.
pub struct InstalledRuntime {
    pub runtime: Runtime,
    pub service: Service,
    pub version: Option<Version>,
    pub setup: Option<Result<RuntimeSetup, (Origin, String)>>,
}

impl InstalledRuntime {
    pub fn sound_setup(&self) -> Option<&RuntimeSetup> {
        self.setup.as_ref()?.as_ref().ok()
    }

    pub fn socket(&self) -> &str {
        self.sound_setup().map_or(self.runtime.usual_socket(), |it| &it.socket)
    }
}

impl<'a> Surroundings<'a> {
    pub fn of(case: &'a Case<'a>) -> Option<Self> {
        let settings = case.startup.configuration.as_ref().filter(|it| it.is_complete)?;
        let is_in_container = case.startup.launch.as_ref()?.is_in_container;
        (case.is_configured() && !is_in_container).then_some(Self {
            case,
            facts: case.facts?,
            settings,
        })
    }

    /// Blames a setting, or the command line where it is a default.
    pub fn hit(&self, setting: &str, message: impl Into<String>) -> Hit {
        let start = self.case.start().map(|it| &it.origin);
        Hit { origin: self.settings.origin(setting).or(start).cloned(), ..Hit::new(message) }
    }

    /// What a setting names, as a path from the root.
    pub fn path(&self, setting: &str) -> Option<String> {
        self.settings
            .text(setting)
            .filter(|it| !it.is_empty())
            .map(|it| self.case.service.absolute(it))
    }

    pub fn socket(&self) -> Option<&str> {
        socket_path(self.settings.text(ENDPOINT)?)
    }

    pub fn is_same_socket(&self, other: &str) -> bool {
        let real = |path: &str| self.case.tree.resolve(&path.replacen("/var/run/", "/run/", 1));
        self.socket().is_some_and(|socket| real(socket) == real(other))
    }

    pub fn runtimes(&self) -> impl Iterator<Item = InstalledRuntime> {
        Runtime::ALL.into_iter().filter_map(|runtime| {
            let tree = self.case.tree;
            let service = Service::load(tree, runtime.unit());
            service.files.unit.as_ref()?;
            let program = service.start().and_then(|it| it.executable(tree));
            let version = program.and_then(|it| (self.facts.version_of)(&it));
            let setup = runtime.setup(tree, &service, version.as_ref());
            Some(InstalledRuntime { runtime, service, version, setup })
        })
    }

    /// The one that kubelet would dial.
    pub fn runtime(&self) -> Option<InstalledRuntime> {
        self.runtimes().find(|it| self.is_same_socket(it.socket()))
    }
}
