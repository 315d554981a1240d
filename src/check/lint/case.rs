//! One service in its surroundings, as the checks see it.

use std::collections::BTreeSet;

use super::facts::NodeFacts;
use super::finding::Hit;
use crate::model::{KUBELET_CONF, ReadEntry, ReadPackage};
use crate::node::kubelet::Startup;
use crate::node::kubelet::arguments::Flag;
use crate::node::systemd::{Command, Service, Tree, file_name};

/// Programs that are often run before kubelet, and write none of its files.
const INERT_PROGRAMS: [&str; 5] = ["modprobe", "sleep", "swapoff", "sysctl", "true"];

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub tree: &'a Tree<'a>,
    pub service: &'a Service,
    /// Empty for any service but kubelet's.
    pub startup: &'a Startup,
    /// Empty on a node.
    pub packages: &'a [&'a ReadPackage],
    /// On a node.
    pub facts: Option<&'a NodeFacts<'a>>,
}

impl Case<'_> {
    pub(super) fn is_node(&self) -> bool {
        self.facts.is_some()
    }

    pub(super) fn is_live(&self) -> bool {
        self.facts.is_some_and(|it| it.live.is_some())
    }

    /// Whether systemd would run kubelet, and kubelet would find its config file.
    pub(super) fn is_configured(&self) -> bool {
        self.start().is_some()
            && self.service.unmet_conditions().is_empty()
            && self.missing_config().is_none()
    }

    /// The file that kubelet is told to find its cluster with.
    pub(super) fn kubeconfig(&self) -> Option<String> {
        let flags = self.flags();
        let flag = flags.iter().rfind(|flag| flag.name == "kubeconfig")?;
        (!flag.value.is_empty()).then(|| self.service.absolute(flag.value))
    }

    /// Whether it has the kubeconfig that a cluster gave it. Behind a script, kubeadm's is the sign.
    pub(super) fn has_joined(&self) -> bool {
        let is_direct = self.startup.launch.as_ref().is_some_and(|it| !it.is_in_container);
        match self.kubeconfig() {
            Some(path) => self.tree.exists(&path),
            None => !is_direct && self.tree.exists(KUBELET_CONF),
        }
    }

    /// Whether a path that an image lacks is one that each boot must write afresh.
    pub(super) fn comes_at_boot(&self, path: &str) -> bool {
        self.is_node()
            && !self.is_live()
            && (path.starts_with("/run/") || path.starts_with("/var/run/"))
    }

    /// On an image, the lack of a file is certain only if the boot will not write it.
    pub(super) fn unless_written_at_boot(&self, path: &str, hit: Hit) -> Hit {
        let mut before = self.service.commands("ExecStartPre").iter();
        let writer =
            before.find(|it| !self.is_live() && !INERT_PROGRAMS.contains(&file_name(&it.program)));
        match writer {
            _ if self.comes_at_boot(path) => {
                Hit::unchecked(format!("{path}, which is written at boot"))
            }
            Some(writer) => Hit::unchecked(format!("{path}, which {} may write", writer.program)),
            None => hit,
        }
    }

    /// Runs a check whose files may be unreadable. It then says so, in place of all that it found.
    pub(super) fn attempt(&self, check: impl FnOnce(&Case) -> Vec<Hit>) -> Vec<Hit> {
        let hits = self.tree.attempt(|tree| check(&Case { tree, ..*self }));
        hits.unwrap_or_else(|error| vec![Hit::unchecked(error.to_string())])
    }

    /// kubelet's own, with none of a wrapper's.
    pub(super) fn flags(&self) -> Vec<Flag<'_>> {
        self.startup.words().0
    }

    /// False for packages, even unpacked ones, where what the distro would provide is absent.
    pub(super) fn has_base_system(&self) -> bool {
        self.tree.exists("/bin/sh") || self.tree.exists("/usr/bin/sh")
    }

    /// The unit file, unless it is missing or masked.
    pub(super) fn unit(&self) -> Option<&str> {
        let files = &self.service.files;
        files.unit.as_deref().filter(|_| !files.is_masked)
    }

    /// The effective `ExecStart=`, if systemd would run it.
    pub(super) fn start(&self) -> Option<&Command> {
        self.service.start().filter(|_| !self.service.argv.is_empty())
    }

    /// False for a wrapper, which may do anything with its arguments and environment.
    pub(super) fn runs_kubelet_itself(&self) -> bool {
        self.start().is_some_and(|start| file_name(&start.program) == "kubelet")
    }

    /// The words that the process gets.
    pub(super) fn passed(&self) -> BTreeSet<&str> {
        self.service.argv.iter().map(|it| it.text.as_str()).collect()
    }

    /// Whether `ExecStart=` mentions the variable.
    pub(super) fn expands(&self, name: &str) -> bool {
        self.start().is_some_and(|start| start.variables().iter().any(|(_, it)| it == name))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &ReadEntry> {
        self.packages.iter().flat_map(|package| &package.entries)
    }

    /// The file that kubelet is told to take its settings from, if it does not exist.
    pub fn missing_config(&self) -> Option<&str> {
        let flags = self.flags();
        let is_in_container = self.startup.launch.as_ref().is_some_and(|it| it.is_in_container);
        let config = flags.iter().rfind(|flag| flag.name == "config" && !is_in_container)?;
        Some(config.value).filter(|path| path.starts_with('/') && !self.tree.exists(path))
    }
}
