//! A package's definition, as pkg/NAME.toml and `[package.NAME]` both write it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::requirement::Requirement;
use super::values::{BinaryName, Delay, Mode, Text, UnitName};
use crate::error::{Error, Result};
use crate::model::{Format, InstallPath, Line, PackageName, RelationKind, Version};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    /// Publishes the package under another name.
    pub name: Option<PackageName>,
    /// A new package needs this or version-from.
    pub version: Option<Version>,
    /// The upstream release whose version the package takes.
    pub version_from: Option<Release>,
    pub summary: Option<Line>,
    pub description: Option<Text>,
    /// An SPDX expression.
    pub license: Option<Line>,
    pub homepage: Option<Line>,
    pub depends: Option<Vec<Requirement>>,
    pub recommends: Option<Vec<Requirement>>,
    pub provides: Option<Vec<Requirement>>,
    pub conflicts: Option<Vec<Requirement>>,
    pub replaces: Option<Vec<Requirement>>,
    /// Lists that replace the ones above in debs.
    pub deb: Relations,
    /// Lists that replace the ones above in rpms.
    pub rpm: Relations,
    /// Gives the package a preset, and the scripts that apply it.
    pub service: Option<ServiceSpec>,
    /// Files that replace built-in templates, by the template's name.
    pub templates: BTreeMap<String, String>,
    /// Merged with the built-in ones by path.
    pub files: Vec<FileSpec>,
    /// Conffiles of earlier debs, which an upgrade removes unless they were edited.
    pub retired_config: Option<Vec<InstallPath>>,
}

impl Recipe {
    /// Whether it has its own text for the built-in file of this name, by either way to give one.
    pub fn replaces_file(&self, name: &str) -> bool {
        let own = self.files.iter().filter(|file| file.source.is_some() || file.template.is_some());
        let mut paths = own.filter_map(|file| file.path.as_deref());
        // The path is as written, so a variable may hold the slash before the name.
        self.templates.contains_key(name)
            || paths.any(|path| path.rsplit(['/', '}']).next() == Some(name))
    }

    pub fn requirements(
        &self,
        format: Format,
    ) -> impl Iterator<Item = (RelationKind, &Requirement)> {
        let own = match format {
            Format::Deb => &self.deb,
            Format::Rpm => &self.rpm,
        };
        let lists = [
            (RelationKind::Depends, &own.depends, &self.depends),
            (RelationKind::Recommends, &own.recommends, &self.recommends),
            (RelationKind::Provides, &own.provides, &self.provides),
            (RelationKind::Conflicts, &own.conflicts, &self.conflicts),
            (RelationKind::Replaces, &own.replaces, &self.replaces),
        ];
        lists.into_iter().flat_map(|(kind, own, shared)| {
            own.as_ref().or(shared.as_ref()).into_iter().flatten().map(move |it| (kind, it))
        })
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Release {
    Kubernetes,
    Cni,
    Crictl,
}

impl Release {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Kubernetes => "--kubernetes-version",
            Self::Cni => "--cni-version",
            Self::Crictl => "--crictl-version",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Relations {
    depends: Option<Vec<Requirement>>,
    recommends: Option<Vec<Requirement>>,
    provides: Option<Vec<Requirement>>,
    conflicts: Option<Vec<Requirement>>,
    replaces: Option<Vec<Requirement>>,
}

/// A key that was not written stays `None`, so that checks can tell a choice from a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(description = "How the package's systemd unit is set up.")]
pub struct ServiceSpec {
    /// Default: the package's name, then ".service".
    pub unit: Option<UnitName>,
    /// Default: "enable".
    pub preset: Option<Preset>,
    /// Default: false.
    pub restart_on_upgrade: Option<bool>,
    /// Default: the unit's name, in the distro's env-dir.
    pub env_file: Option<Line>,
    /// Paths that must all exist for it to start. Replaces the default conditions; [] for none.
    pub start_requires: Option<Vec<Line>>,
    /// A wait before every start.
    pub start_delay: Option<Delay>,
    /// The wait after a crash. Default: "10s".
    pub restart_delay: Option<Delay>,
    /// Written after a start, removed after a stop.
    pub pid_file: Option<Line>,
    /// More units to start after.
    pub after: Option<Vec<UnitName>>,
    /// More units to pull in.
    pub wants: Option<Vec<UnitName>>,
    /// systemd command lines.
    pub exec_start_pre: Option<Vec<Line>>,
    /// systemd command lines.
    pub exec_start_post: Option<Vec<Line>>,
    /// systemd command lines.
    pub exec_stop_post: Option<Vec<Line>>,
    /// systemd command lines.
    pub exec_reload: Option<Vec<Line>>,
}

impl ServiceSpec {
    pub fn unit_of(&self, package: &str) -> String {
        self.unit.as_deref().map_or_else(|| format!("{package}.service"), str::to_owned)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    #[default]
    Enable,
    Disable,
    /// Ship no preset, and leave the unit's state alone.
    None,
}

/// One of binary, plugins, source, template and directory, and where it goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FileSpec {
    /// An executable of this name among the inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary: Option<BinaryName>,
    /// Whichever of these are among the inputs, with any others in their folder; path is a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugins: Option<Vec<BinaryName>>,
    /// A file to copy. Text saved on Windows gets Unix line ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// A Jinja template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// A folder that the package owns. An admin's symlink in its place is kept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub directory: bool,
    /// Where it is installed. A binary's default is in bin-dir.
    pub path: Option<Line>,
    /// Default: "0755" for binaries and folders, else "0644".
    pub mode: Option<Mode>,
    /// Keeps the admin's edits through upgrades.
    pub config: Option<bool>,
}

#[derive(Clone, Copy)]
pub enum FileContent<'a> {
    Binary(&'a BinaryName),
    Plugins,
    Source(&'a str),
    Template(&'a str),
    Directory,
}

impl FileSpec {
    /// `None` for an entry that only changes the mode or role of a built-in file.
    pub fn content(&self) -> Result<Option<FileContent<'_>>> {
        let given = [
            self.binary.as_ref().map(FileContent::Binary),
            self.plugins.as_ref().map(|_| FileContent::Plugins),
            self.source.as_deref().map(FileContent::Source),
            self.template.as_deref().map(FileContent::Template),
            self.directory.then_some(FileContent::Directory),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (content, None) => Ok(content),
            _ => {
                Err(self
                    .error("has more than one of binary, plugins, source, template and directory"))
            }
        }
    }

    pub fn error(&self, problem: &str) -> Error {
        let names = [
            self.path.as_deref(),
            self.binary.as_deref(),
            self.source.as_deref(),
            self.template.as_deref(),
        ];
        let name = names.into_iter().flatten().next().unwrap_or("files");
        Error::input(format!("the `files` entry for {name} {problem}")).about(name)
    }
}
