//! Everything but the binaries that decides a package's bytes. The manifest records it whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::definition::stock_packages;
use super::{Config, Definition, KubeletArgs, Recipe, ServiceSpec, builtin};
use crate::error::{Error, Result};
use crate::model::{Bytes, Compression, Compressor, Distro, PackageName, Revision};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// `None` means 1, but a dirty binary needs it spelled out.
    pub revision: Option<Revision>,
    pub source_date_epoch: Option<u32>,
    pub compression: Compression,
    pub xz_filter: bool,
    pub maintainer: String,
    pub vendor: Option<String>,
    pub changelog: Option<String>,
    pub bin_dir: String,
    pub kubelet: KubeletArgs,
    pub vars: BTreeMap<String, serde_json::Value>,
    /// Ids of silenced lint rules.
    pub allow: Vec<String>,
    pub distros: Vec<Distro>,
    /// Built or not, since kubeadm's drop-in follows kubelet's settings.
    pub packages: BTreeMap<PackageName, Definition>,
    /// Built-in templates by name, and the user's by a name that starts with `./`.
    pub templates: BTreeMap<String, String>,
    /// The contents of `source` files.
    pub files: BTreeMap<String, Bytes>,
    /// Where the user's templates were read from, for error messages.
    #[serde(skip)]
    pub origins: BTreeMap<String, PathBuf>,
}

/// The flags and environment that beat the config file.
#[derive(Default)]
pub struct Overrides {
    pub distros: Vec<String>,
    pub revision: Option<Revision>,
    pub compression: Option<Compression>,
    pub source_date_epoch: Option<u32>,
}

impl Settings {
    pub fn resolve(config: &Config, flags: Overrides) -> Result<Self> {
        let file = &config.file;
        file.kubelet.check()?;
        let distros = if flags.distros.is_empty() { &file.distros } else { &flags.distros };
        let mut settings = Self {
            revision: flags.revision.or_else(|| file.revision.clone()),
            source_date_epoch: flags.source_date_epoch,
            compression: flags.compression.or(file.compression).unwrap_or(Compressor::Xz.into()),
            xz_filter: file.xz_filter.unwrap_or(true),
            maintainer: file
                .maintainer
                .as_deref()
                .unwrap_or("Unnamed packager <packager@example.invalid>")
                .to_owned(),
            vendor: file.vendor.as_deref().map(str::to_owned),
            changelog: file.changelog.as_deref().map(str::to_owned),
            bin_dir: file.bin_dir.as_deref().unwrap_or("/usr/bin").to_owned(),
            kubelet: file.kubelet.clone(),
            vars: file.vars.clone(),
            allow: file.lint.allow.clone(),
            distros: config.distros()?.select(distros)?,
            packages: stock_packages()?,
            templates: builtin::TEMPLATES
                .iter()
                .map(|&(name, text)| (name.to_owned(), text.to_owned()))
                .collect(),
            files: BTreeMap::new(),
            origins: BTreeMap::new(),
        };
        for (name, recipe) in &file.package {
            settings.add_recipe(config, name, recipe.clone())?;
        }
        Ok(settings)
    }

    /// By the name of its table, or the name that it is published under.
    pub fn find_package(&self, given: &str) -> Result<&PackageName> {
        let wanted = given.trim().to_lowercase();
        let by_table = self.packages.keys().find(|name| ***name == wanted);
        let found = by_table
            .or_else(|| self.packages.keys().find(|name| self.published_name(name) == wanted));
        found.ok_or_else(|| {
            Error::input(format!("unknown package {given:?}"))
                .suggest(given, self.packages.keys().map(|name| &**name))
        })
    }

    pub fn published_name<'a>(&'a self, package: &'a str) -> &'a str {
        self.recipe(package).and_then(|recipe| recipe.name.as_deref()).unwrap_or(package)
    }

    pub fn recipe(&self, package: &str) -> Option<&Recipe> {
        self.packages.get(package).map(|definition| &definition.recipe)
    }

    /// The `service` table as written. `render::service` fills in the defaults and the variables.
    pub fn service(&self, package: &str) -> Option<&ServiceSpec> {
        self.recipe(package)?.service.as_ref()
    }
}
