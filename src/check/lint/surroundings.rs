//! A configured node whose kubelet's settings are all known, so that we can tell what it needs.

use super::case::Case;
use super::facts::NodeFacts;
use super::finding::Hit;
use crate::model::Version;
use crate::node::Finding;
use crate::node::credentials::{self, Certificate, Client, ClientSettings};
use crate::node::kubelet::{Configuration, socket_path};
use crate::node::runtime::{Build, Reading, Runtime, RuntimeSetup, containerd};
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
    pub program: Option<String>,
    pub version: Option<Version>,
    /// `None` for a runtime whose config we do not read.
    pub reading: Option<Reading>,
}

impl InstalledRuntime {
    /// Where it loads its config.
    pub fn sound_setup(&self) -> Option<&RuntimeSetup> {
        self.reading.as_ref().filter(|reading| !reading.is_refused())?.setup.as_ref()
    }

    pub fn socket(&self) -> &str {
        let setup = self.reading.as_ref().and_then(|reading| reading.setup.as_ref());
        setup.and_then(|setup| setup.socket.as_deref()).unwrap_or(self.runtime.usual_socket())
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

    pub fn certificate_folder(&self) -> String {
        self.path("--cert-dir").unwrap_or_else(|| "/var/lib/kubelet/pki".into())
    }

    /// `None` for a kubelet with no cluster.
    pub fn client(&self) -> Option<Client> {
        let settings = ClientSettings {
            kubeconfig: self.path("--kubeconfig")?,
            bootstrap: self.path("--bootstrap-kubeconfig"),
            certificate_folder: self.certificate_folder(),
            rotates: self.settings.is_on("rotateCertificates")?,
        };
        Some(Client::of(self.case.tree, &settings))
    }

    pub fn serving_certificate(&self) -> Result<Option<Certificate>, Finding> {
        let Case { tree, service, .. } = self.case;
        credentials::serving_certificate(tree, service, self.settings, &self.certificate_folder())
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
            let version = program.as_deref().and_then(self.facts.version_of);
            let holds =
                |text| program.as_deref().is_some_and(|it| (self.facts.holds_text)(it, text));
            let has_other_libraries =
                runtime == Runtime::Containerd && !holds(containerd::PINNED_PARSER);
            let build = Build { version: version.as_ref(), has_other_libraries };
            let reading = runtime.read(tree, &service, build);
            Some(InstalledRuntime { runtime, service, program, version, reading })
        })
    }

    /// The one that kubelet would dial.
    pub fn runtime(&self) -> Option<InstalledRuntime> {
        self.runtimes().find(|it| self.is_same_socket(it.socket()))
    }
}
