//! A package's definition, as pkg/NAME.toml and `[package.NAME]` both write it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::Text;
use super::{Changelog, FileSpec, Moment, Product, ServiceSpec, UserSpec};
use crate::base::span::Spanned;
use crate::model::{
    Dependency, Format, InstallPath, Line, PackageArch, PackageName, RelationKind, Requirement,
    Revision, SourceVersion,
};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    /// Publishes the package under another name.
    pub name: Option<Spanned<PackageName>>,
    /// A new package needs this or version-from.
    pub version: Option<Spanned<SourceVersion>>,
    /// The upstream release whose version the package takes.
    pub version_from: Option<Product>,
    /// In place of the file's, for this package alone.
    pub revision: Option<Revision>,
    /// In place of the file's, for this package alone.
    pub changelog: Option<Changelog>,
    /// "all" for a package with no binaries, so that one file serves every architecture.
    pub arch: Option<Spanned<PackageArch>>,
    /// Its contents depend on the Kubernetes minor, which then is part of its release.
    pub per_minor: Option<bool>,
    /// Its templates get `repository`, and the channel is part of its release.
    pub per_channel: Option<bool>,
    /// Builds it only when it is named.
    pub on_request: Option<bool>,
    /// Naming it also names the packages here that it depends on, and offers those that it recommends.
    pub with_dependencies: Option<bool>,
    pub summary: Option<Line>,
    pub description: Option<Text>,
    /// An SPDX expression.
    pub license: Option<Line>,
    /// A file with the licence's text, for the package and its SBOM.
    pub license_file: Option<Spanned<String>>,
    pub homepage: Option<Line>,
    pub depends: Option<Vec<Spanned<Dependency>>>,
    pub recommends: Option<Vec<Spanned<Dependency>>>,
    pub provides: Option<Vec<Spanned<Dependency>>>,
    pub conflicts: Option<Vec<Spanned<Dependency>>>,
    pub replaces: Option<Vec<Spanned<Dependency>>>,
    /// Lists that replace the ones above in debs.
    pub deb: Relations,
    /// Lists that replace the ones above in rpms.
    pub rpm: Relations,
    /// Gives the package a preset, and the scripts that apply it.
    pub service: Option<ServiceSpec>,
    pub users: Option<Vec<UserSpec>>,
    /// Shell scripts that run beside ours.
    pub scripts: BTreeMap<Moment, Spanned<String>>,
    /// Files that replace built-in templates, by the template's name.
    pub templates: BTreeMap<Spanned<String>, Spanned<String>>,
    /// Merged with the built-in ones by path.
    pub files: Vec<FileSpec>,
    /// Conffiles of earlier debs, which an upgrade removes unless they were edited.
    pub retired_config: Option<Vec<InstallPath>>,
}

impl Recipe {
    /// Whether it has its own text for the built-in file of this name, by any way to give one.
    pub fn replaces_file(&self, name: &str) -> bool {
        let has_text =
            |it: &&FileSpec| it.source.is_some() || it.template.is_some() || it.inline.is_some();
        let own = self.files.iter().filter(has_text);
        let mut paths = own.filter_map(|file| file.path.as_deref());
        // The path is as written, so a variable may hold the slash before the name.
        self.templates.contains_key(name)
            || paths.any(|path| path.rsplit(['/', '}']).next() == Some(name))
    }

    pub fn users(&self) -> &[UserSpec] {
        self.users.as_deref().unwrap_or_default()
    }

    /// Every package that it names in either format, with where.
    pub fn requirements(&self) -> impl Iterator<Item = (RelationKind, Spanned<&Requirement>)> {
        let all = Format::ALL.into_iter().flat_map(|format| self.dependencies(format));
        all.flat_map(|(kind, it)| {
            it.alternatives.iter().map(move |each| (kind, it.span.around(each)))
        })
    }

    pub fn dependencies(
        &self,
        format: Format,
    ) -> impl Iterator<Item = (RelationKind, &Spanned<Dependency>)> {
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

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Relations {
    pub depends: Option<Vec<Spanned<Dependency>>>,
    pub recommends: Option<Vec<Spanned<Dependency>>>,
    pub provides: Option<Vec<Spanned<Dependency>>>,
    pub conflicts: Option<Vec<Spanned<Dependency>>>,
    pub replaces: Option<Vec<Spanned<Dependency>>>,
}
