//! Which node a report is of, and what it runs.

use std::path::Path;

use serde::Serialize;

use super::disk::Disk;
use super::programs::Programs;
use crate::model::Version;
use crate::node::runtime::Runtime;
use crate::node::systemd::Tree;

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Identity {
    pub host: Option<String>,
    pub kubelet_version: Option<Version>,
    pub runtime: Option<&'static str>,
    pub runtime_version: Option<Version>,
    pub kubesmith_version: &'static str,
}

impl Identity {
    const UNKNOWN: Self = Self {
        host: None,
        kubelet_version: None,
        runtime: None,
        runtime_version: None,
        kubesmith_version: env!("CARGO_PKG_VERSION"),
    };

    /// As much as can be told of a node whose diagnosis has failed.
    pub fn guess(root: &Path) -> Self {
        let Ok(disk) = Disk::open(root) else {
            return Self::UNKNOWN;
        };
        let programs = Programs::new(&disk);
        let kubelet = Tree::new(&disk).program_named("kubelet");
        let kubelet_version = kubelet.and_then(|program| programs.version(&program).ok());
        Self { kubelet_version, ..Self::of(&disk, &programs) }
    }

    /// With the first runtime on the PATH, and no kubelet.
    pub(super) fn of(disk: &Disk, programs: &Programs) -> Self {
        let mut identity = Self { host: host_name(disk), ..Self::UNKNOWN };
        let installed = Runtime::ALL
            .into_iter()
            .find_map(|runtime| Some((runtime, Tree::new(disk).program_named(runtime.program())?)));
        if let Some((runtime, program)) = installed {
            identity.runtime = Some(runtime.name());
            identity.runtime_version = programs.version(&program).ok();
        }
        identity
    }
}

fn host_name(disk: &Disk) -> Option<String> {
    if disk.is_this_machine() {
        return Some(rustix::system::uname().nodename().to_string_lossy().into_owned());
    }
    let text = Tree::new(disk).text("/etc/hostname")?;
    let mut lines = text.lines().map(str::trim);
    lines.find(|line| !line.is_empty() && !line.starts_with('#')).map(String::from)
}
