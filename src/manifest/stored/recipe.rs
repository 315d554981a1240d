//! A package's definition in a manifest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::changelog::StoredChangelog;
use super::file::StoredFile;
use super::{all_bare, all_into, bare};
use crate::base::span::Span;
use crate::config::{
    Definition, HookScript, Moment, Product, Recipe, Relations, ServiceSpec, Text, UserSpec,
};
use crate::model::{
    AccountName, Dependency, InstallPath, Line, PackageArch, PackageName, Revision, SourceVersion,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct StoredDefinition {
    recipe: StoredRecipe,
    stock_files: Vec<StoredFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hooks: Vec<(Moment, String)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    license_text: Option<String>,
}

impl From<Definition> for StoredDefinition {
    fn from(it: Definition) -> Self {
        let hooks = it.hooks.into_iter().map(|it| (it.moment, it.text)).collect();
        Self {
            recipe: it.recipe.into(),
            stock_files: all_into(it.stock_files),
            hooks,
            license_text: it.license_text,
        }
    }
}

impl From<StoredDefinition> for Definition {
    fn from(it: StoredDefinition) -> Self {
        Self {
            recipe: it.recipe.into(),
            stock_files: all_into(it.stock_files),
            hooks: it.hooks.into_iter().map(|(moment, text)| HookScript { moment, text }).collect(),
            license_text: it.license_text,
            span: Span::default(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct StoredRecipe {
    name: Option<PackageName>,
    version: Option<SourceVersion>,
    version_from: Option<Product>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arch: Option<PackageArch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_minor: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_channel: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changelog: Option<StoredChangelog>,
    #[serde(skip_serializing_if = "Option::is_none")]
    users: Option<Vec<StoredUser>>,
    summary: Option<Line>,
    description: Option<Text>,
    license: Option<Line>,
    homepage: Option<Line>,
    depends: Option<Vec<Dependency>>,
    recommends: Option<Vec<Dependency>>,
    provides: Option<Vec<Dependency>>,
    conflicts: Option<Vec<Dependency>>,
    replaces: Option<Vec<Dependency>>,
    deb: StoredRelations,
    rpm: StoredRelations,
    service: Option<ServiceSpec>,
    templates: BTreeMap<String, String>,
    files: Vec<StoredFile>,
    retired_config: Option<Vec<InstallPath>>,
}

impl From<Recipe> for StoredRecipe {
    fn from(it: Recipe) -> Self {
        Self {
            name: it.name.map(bare),
            version: it.version.map(bare),
            arch: it.arch.map(bare),
            per_minor: it.per_minor,
            per_channel: it.per_channel,
            revision: it.revision,
            changelog: it.changelog.map(Into::into),
            users: it.users.map(all_into),
            version_from: it.version_from,
            summary: it.summary,
            description: it.description,
            license: it.license,
            homepage: it.homepage,
            depends: it.depends.map(all_bare),
            recommends: it.recommends.map(all_bare),
            provides: it.provides.map(all_bare),
            conflicts: it.conflicts.map(all_bare),
            replaces: it.replaces.map(all_bare),
            deb: it.deb.into(),
            rpm: it.rpm.into(),
            service: it.service,
            templates: it
                .templates
                .into_iter()
                .map(|(key, value)| (key.value, value.value))
                .collect(),
            files: all_into(it.files),
            retired_config: it.retired_config,
        }
    }
}

impl From<StoredRecipe> for Recipe {
    fn from(it: StoredRecipe) -> Self {
        Self {
            name: it.name.map(Into::into),
            version: it.version.map(Into::into),
            arch: it.arch.map(Into::into),
            per_minor: it.per_minor,
            per_channel: it.per_channel,
            revision: it.revision,
            changelog: it.changelog.map(Into::into),
            users: it.users.map(all_into),
            // These decide no bytes, but for the scripts and the licence, whose text is in the definition.
            license_file: None,
            on_request: None,
            with_dependencies: None,
            scripts: BTreeMap::new(),
            version_from: it.version_from,
            summary: it.summary,
            description: it.description,
            license: it.license,
            homepage: it.homepage,
            depends: it.depends.map(all_into),
            recommends: it.recommends.map(all_into),
            provides: it.provides.map(all_into),
            conflicts: it.conflicts.map(all_into),
            replaces: it.replaces.map(all_into),
            deb: it.deb.into(),
            rpm: it.rpm.into(),
            service: it.service,
            templates: it
                .templates
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
            files: all_into(it.files),
            retired_config: it.retired_config,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct StoredRelations {
    depends: Option<Vec<Dependency>>,
    recommends: Option<Vec<Dependency>>,
    provides: Option<Vec<Dependency>>,
    conflicts: Option<Vec<Dependency>>,
    replaces: Option<Vec<Dependency>>,
}

impl From<Relations> for StoredRelations {
    fn from(it: Relations) -> Self {
        Self {
            depends: it.depends.map(all_bare),
            recommends: it.recommends.map(all_bare),
            provides: it.provides.map(all_bare),
            conflicts: it.conflicts.map(all_bare),
            replaces: it.replaces.map(all_bare),
        }
    }
}

impl From<StoredRelations> for Relations {
    fn from(it: StoredRelations) -> Self {
        Self {
            depends: it.depends.map(all_into),
            recommends: it.recommends.map(all_into),
            provides: it.provides.map(all_into),
            conflicts: it.conflicts.map(all_into),
            replaces: it.replaces.map(all_into),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredUser {
    name: AccountName,
    group: Option<AccountName>,
    home: Option<InstallPath>,
}

impl From<UserSpec> for StoredUser {
    fn from(it: UserSpec) -> Self {
        Self { name: it.name.value, group: it.group, home: it.home.map(bare) }
    }
}

impl From<StoredUser> for UserSpec {
    fn from(it: StoredUser) -> Self {
        Self { name: it.name.into(), group: it.group, home: it.home.map(Into::into) }
    }
}
