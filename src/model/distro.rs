//! All that differs between distros. No code branches on a distro's name.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Compressor, DistroId, Format, InstallPath, RelationName, Series, upstream_release};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PackageManager {
    #[serde(rename = "apt")]
    Apt,
    #[serde(rename = "dnf")]
    Dnf,
    #[serde(rename = "yum")]
    Yum,
    #[serde(rename = "zypper")]
    Zypper,
    #[serde(rename = "tdnf")]
    Tdnf,
}

/// One entry of pkg/distros.toml, with what it inherits filled in. config/distro_spec.rs explains each key.
#[derive(Clone, Debug, PartialEq)]
pub struct Distro {
    pub id: DistroId,
    pub dist_tag: DistroId,
    pub name: String,
    pub aliases: Vec<DistroId>,
    pub format: Format,
    pub env_dir: InstallPath,
    pub unit_dir: InstallPath,
    pub preset_dir: InstallPath,
    pub dependency_names: BTreeMap<RelationName, RelationName>,
    pub compressors: Vec<Compressor>,
    pub weak_dependencies: bool,
    pub glibc: Series,
    pub rpm_version: Option<Series>,
    /// Where it is old enough to matter.
    pub systemd_version: Option<u32>,
    pub refuses_sha1: bool,
    pub selinux: bool,
    pub cgroup_v1: bool,
    pub package_manager: PackageManager,
    pub image: Option<String>,
    pub os_release: Vec<String>,
}

impl PackageManager {
    pub fn name(self) -> &'static str {
        match self {
            Self::Apt => "apt",
            Self::Dnf => "dnf",
            Self::Yum => "yum",
            Self::Zypper => "zypper",
            Self::Tdnf => "tdnf",
        }
    }
}

impl Distro {
    /// Those that its nodes may have, its own first.
    pub fn managers(&self) -> Vec<PackageManager> {
        let mut managers = vec![self.package_manager];
        let others: &[PackageManager] = match self.format {
            Format::Rpm if self.id.is_any() => &[
                PackageManager::Dnf,
                PackageManager::Zypper,
                PackageManager::Yum,
                PackageManager::Tdnf,
            ],
            Format::Deb | Format::Rpm => &[],
        };
        managers.extend(others.iter().filter(|other| **other != self.package_manager));
        managers
    }

    /// Whether its nodes have that glibc. For every distro at once, each node's package manager decides.
    pub fn may_have_glibc(&self, needed: Series) -> bool {
        self.id.is_any() || needed <= self.glibc
    }

    /// The whole release field, from what `release_stem` gives.
    pub fn release_field(&self, stem: &str) -> String {
        if self.dist_tag.is_any() {
            upstream_release(stem, self.format)
        } else {
            format!("{stem}.{}", self.dist_tag)
        }
    }

    /// Its id, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(&self.aliases).map(|name| &**name)
    }

    /// In any letter case.
    pub fn is_named(&self, given: &str) -> bool {
        self.names().any(|name| name.eq_ignore_ascii_case(given.trim()))
    }
}
