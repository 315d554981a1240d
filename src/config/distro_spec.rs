//! A distro, as pkg/distros.toml and `[distro.ID]` both write it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::model::{
    Compressor, Distro, DistroId, Format, InstallPath, Line, PackageManager, RelationName, Series,
};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct DistroSpec {
    /// The distro that supplies every key left out, except name, aliases and dist-tag.
    inherits: Option<Spanned<String>>,
    /// For people to read. Default: the id.
    name: Option<Line>,
    /// Other ids that mean this distro.
    aliases: Option<Vec<DistroId>>,
    /// The end of the release field. Default: the id.
    dist_tag: Option<DistroId>,
    format: Option<Format>,
    /// The folder of services' environment files.
    env_dir: Option<InstallPath>,
    /// The folder of vendors' systemd units.
    unit_dir: Option<InstallPath>,
    /// The folder of vendors' systemd presets.
    preset_dir: Option<InstallPath>,
    /// What this distro calls the dependencies that recipes name.
    dependency_names: Option<BTreeMap<RelationName, RelationName>>,
    /// The compressors that its dpkg or rpm can read.
    compressors: Option<Vec<Compressor>>,
    /// Whether it understands Recommends. Default: true.
    weak_dependencies: Option<bool>,
    /// A binary that needs a newer glibc than this is refused.
    glibc: Option<Series>,
    /// Decides which signing keys it can check, and whether it reads alternatives.
    rpm_version: Option<Series>,
    /// Needed only below 240, where services must raise their limit on open files.
    systemd_version: Option<u32>,
    /// Whether it refuses keys that bind themselves with SHA-1.
    refuses_sha1: Option<bool>,
    /// Whether it ships an SELinux policy that labels kubelet.
    selinux: Option<bool>,
    /// Whether it boots with cgroup v1.
    cgroup_v1: Option<bool>,
    package_manager: Option<PackageManager>,
    /// The container image that `verify` makes a host from.
    image: Option<Line>,
    /// Hosts that count as the real thing, as os-release's "ID" or "ID:VERSION_ID"; "rocky:9" covers 9.4.
    os_release: Option<Vec<Line>>,
}

impl DistroSpec {
    /// For a spec that holds what it inherits. Keys that are still unset get their defaults.
    pub fn into_distro(self, id: &DistroId) -> Result<Distro> {
        let os_release = self.os_release.unwrap_or_default();
        Ok(Distro {
            id: id.clone(),
            dist_tag: self.dist_tag.unwrap_or_else(|| id.clone()),
            name: self.name.as_deref().unwrap_or(id).to_owned(),
            aliases: self.aliases.unwrap_or_default(),
            format: required("format", self.format)?,
            env_dir: required("env-dir", self.env_dir)?,
            unit_dir: required("unit-dir", self.unit_dir)?,
            preset_dir: required("preset-dir", self.preset_dir)?,
            dependency_names: self.dependency_names.unwrap_or_default(),
            compressors: required("compressors", self.compressors)?,
            weak_dependencies: self.weak_dependencies.unwrap_or(true),
            glibc: required("glibc", self.glibc)?,
            rpm_version: self.rpm_version,
            systemd_version: self.systemd_version,
            refuses_sha1: self.refuses_sha1.unwrap_or(false),
            selinux: self.selinux.unwrap_or(false),
            cgroup_v1: self.cgroup_v1.unwrap_or(false),
            package_manager: required("package-manager", self.package_manager)?,
            image: self.image.map(|image| image.to_string()),
            os_release: os_release.iter().map(Line::to_string).collect(),
        })
    }
}

fn required<T>(key: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::input(format!("missing field `{key}`")))
}
