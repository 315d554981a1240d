//! The image that a distro's hosts boot from, and what it must hold.

use std::fmt;

use serde::Serialize;

use super::dialect::program;
use super::process::Output;
use crate::base::error::{Error, Result};
use crate::model::{Arch, Distro, Format, PackageManager};
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::Target;

#[derive(Clone, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct HostImage {
    #[serde(rename = "image")]
    pub reference: String,
    /// The `PRETTY_NAME` of its os-release.
    pub os: String,
    /// Whether its os-release is another distro's.
    pub stand_in: bool,
    /// `None` for a container, which runs on this machine's.
    pub kernel: Option<Kernel>,
    /// Those of a node's programs that it does not have, such as containerd.
    #[serde(skip)]
    pub lacks: Vec<String>,
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub arch: Arch,
    #[serde(skip)]
    pub manager: PackageManager,
    #[serde(skip)]
    pub format: Format,
}

#[derive(Clone, Serialize)]
pub struct Kernel {
    pub release: String,
    pub selinux: Selinux,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selinux {
    Enforcing,
    Permissive,
    Disabled,
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let selinux = match self.selinux {
            Selinux::Enforcing => "enforcing",
            Selinux::Permissive => "permissive",
            Selinux::Disabled => "disabled",
        };
        write!(f, "kernel {}, SELinux {selinux}", self.release)
    }
}

impl HostImage {
    /// An error if what probe.sh found is no host for the distro.
    pub(super) fn new(spec: &HostSpec, reference: &str, id: &str, probe: &Probe) -> Result<Self> {
        probe.check_manager(spec, reference)?;
        if let Some(tool) = probe.get("no-tool") {
            let message = format!("{reference} has no {tool}, which the scenarios need");
            return Err(Error::machine(message).help("add it to the image"));
        }
        Ok(Self {
            reference: reference.to_owned(),
            os: probe.get("name").unwrap_or_default().to_owned(),
            stand_in: !is_genuine(&spec.distro.os_release, probe.get("os").unwrap_or_default()),
            kernel: None,
            lacks: probe.all("no-program").map(str::to_owned).collect(),
            id: id.to_owned(),
            arch: spec.arch,
            manager: spec.distro.package_manager,
            format: spec.distro.format,
        })
    }
}

/// Whether what `--image` gives is the path of a virtual machine's disk, and not the name of a container's image.
pub fn is_disk_file(image: &str) -> bool {
    let has_ending = [".qcow2", ".img", ".raw"].iter().any(|ending| image.ends_with(ending));
    image.starts_with(['/', '.']) || has_ending
}

/// The `key=value` lines in which a script describes a host.
pub struct Probe(String);

impl From<Output> for Probe {
    fn from(output: Output) -> Self {
        Self(output.stdout)
    }
}

impl Probe {
    pub fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).next()
    }

    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn check_manager(&self, spec: &HostSpec, reference: &str) -> Result<()> {
        if self.get("manager").is_some() {
            return Ok(());
        }
        let manager = program(spec.distro.package_manager);
        Err(Error::machine(format!("{reference} has no {manager}, which {} uses", spec.distro.id)))
    }
}

/// What a host must be.
pub struct HostSpec<'a> {
    pub distro: &'a Distro,
    pub arch: Arch,
    /// The distro's own packages that it must have, as its package manager spells them.
    pub dependencies: Vec<String>,
}

impl<'a> HostSpec<'a> {
    /// A host with all that the packages need and do not bring.
    pub fn of(target: &'a Target) -> Self {
        let mut dependencies = Vec::new();
        for set in [&target.packages, &target.previous] {
            let files = || set.iter().chain(&target.offered);
            let needs = files().flat_map(PackageFile::dependencies);
            let unmet = needs.filter(|need| !files().any(|file| file.answers(&need.name)));
            dependencies.extend(unmet.map(|need| need.spelled_in(target.distro.format)));
        }
        // One that begins with a dash is no package, and would be read as a flag.
        dependencies.retain(|dependency| !dependency.starts_with('-'));
        dependencies.sort();
        dependencies.dedup();
        Self { distro: &target.distro, arch: target.arch, dependencies }
    }

    /// The package manager and the dependencies, as the scripts that probe and build an image take them.
    pub fn script_args(&self) -> Vec<&str> {
        let manager = program(self.distro.package_manager);
        [manager].into_iter().chain(self.dependencies.iter().map(String::as_str)).collect()
    }
}

/// Whether `ID:VERSION_ID` is among `accepted`, where `rocky:9` covers 9.4 and `fedora` every version.
fn is_genuine(accepted: &[String], os: &str) -> bool {
    let mut rests = accepted.iter().filter_map(|it| os.strip_prefix(it.as_str()));
    rests.any(|rest| rest.is_empty() || rest.starts_with([':', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn os_release_matches_whole_names_and_numbers() {
        let accepted = ["rocky:9", "amzn:2", "fedora"].map(String::from);
        for os in ["rocky:9", "rocky:9.4", "amzn:2", "fedora:43"] {
            assert!(is_genuine(&accepted, os), "{os}");
        }
        for os in ["rocky:8.9", "amzn:2023", "fedora-remix:43", "debian:9", ":"] {
            assert!(!is_genuine(&accepted, os), "{os}");
        }
    }
}
