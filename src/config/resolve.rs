//! Lays the flags over the config file and that over pkg/, and reads the files that it names.

use std::collections::BTreeMap;

use super::repository::SUBSCRIBER;
use super::sources::{self, key_for};
use super::table::Table;
use super::{
    Changelog, Config, Definition, FileSpec, HookScript, Settings, TEXT_LIMIT, builtin,
    source_entries, stock,
};
use crate::base::error::{Error, Result, nearest};
use crate::base::span::Spanned;
use crate::base::text;
use crate::model::{ChannelPattern, Compression, Compressor, PackageName, Revision};

const DEFAULT_MAINTAINER: &str = "Unnamed packager <packager@example.invalid>";
const DEFAULT_BIN_DIR: &str = "/usr/bin";

/// The flags and environment that beat the config file.
#[derive(Clone, Default)]
pub struct Overrides {
    pub distros: Vec<Spanned<String>>,
    pub revision: Option<Revision>,
    pub compression: Option<Compression>,
    pub source_date_epoch: Option<u32>,
    pub source_packages: bool,
    /// The one that a package such as kube-repo subscribes to.
    pub channel: Option<ChannelPattern>,
}

impl Settings {
    pub fn resolve(config: &Config, flags: Overrides) -> Result<Self> {
        let file = &config.file;
        file.kubelet.check()?;
        file.changelog.iter().try_for_each(Changelog::check)?;
        let mut publication = file.repository.publication(&config.resolve(""))?;
        if let Some((publication, channel)) = publication.as_mut().zip(flags.channel) {
            publication.channel = channel;
        }
        let distros = if flags.distros.is_empty() { &file.distros } else { &flags.distros };
        let compression = match (flags.compression, &file.compression) {
            (Some(flag), _) => flag.into(),
            (None, Some(written)) => written.clone(),
            (None, None) => Compression::from(Compressor::Xz).into(),
        };
        let bin_dir = match &file.bin_dir {
            Some(written) => written.map(ToString::to_string),
            None => DEFAULT_BIN_DIR.to_owned().into(),
        };
        let mut settings = Self {
            conventions: Default::default(),
            revision: flags.revision.clone().or_else(|| file.revision.clone()),
            source_date_epoch: flags.source_date_epoch,
            source_packages: flags.source_packages,
            compression,
            xz_filter: file.xz_filter.unwrap_or(true),
            maintainer: file.maintainer.as_deref().unwrap_or(DEFAULT_MAINTAINER).to_owned(),
            vendor: file.vendor.as_deref().map(str::to_owned),
            changelog: file.changelog.clone(),
            release: config.release.clone(),
            bin_dir,
            kubelet: file.kubelet.clone(),
            vars: file.vars.clone(),
            allow: file.lint.allow.clone(),
            distros: config.distros()?.select(distros)?,
            packages: stock_packages()?,
            publication,
            templates: built_in_templates().collect(),
            files: BTreeMap::new(),
            large_files: BTreeMap::new(),
            origins: BTreeMap::new(),
        };
        for (name, changes) in config.table.tables_under("package")? {
            settings.add_recipe(config, &name, changes)?;
        }
        sources::read_all(&config.resolve(""), &mut settings)?;
        let published: Vec<&str> = file
            .package
            .iter()
            .map(|(name, recipe)| &**recipe.name.as_deref().unwrap_or(name))
            .collect();
        for (name, Definition { recipe, .. }) in &mut settings.packages {
            stock::drop_conflicts_with(&published, recipe);
            if flags.revision.is_some() {
                recipe.revision = None;
            }
            if let Some(publication) =
                settings.publication.as_ref().filter(|_| recipe.per_channel == Some(true))
            {
                recipe.per_minor =
                    publication.channel.has_minor().then_some(true).or(recipe.per_minor);
                if **name == *SUBSCRIBER {
                    recipe.version = Some(publication.version_above(recipe.version.take()));
                }
            }
        }
        Ok(settings)
    }

    fn add_recipe(
        &mut self,
        config: &Config,
        name: &Spanned<PackageName>,
        changes: Table,
    ) -> Result<()> {
        let written = &config.file.package[name];
        match self.packages.get(&name.value) {
            Some(built_in) => stock::check_version(built_in, written, name)?,
            None if written.version.is_none() && written.version_from.is_none() => {
                return Err(needs_a_version(name));
            }
            None => {}
        }
        let mut definition = stock::define(name, changes)?;
        let Definition { recipe, stock_files, hooks, .. } = &mut definition;
        for (template, path) in &written.templates {
            check_replaceable(template, name, stock_files)
                .map_err(|error| error.about(template.span))?;
            let key = self.read_template(config, path)?;
            recipe.templates.insert(template.clone(), path.span.around(key));
        }
        for (&moment, path) in &recipe.scripts {
            let hook = HookScript::read(moment, &config.resolve(path));
            hooks.push(hook.map_err(|error| error.about(path.span))?);
        }
        for mut file in std::mem::take(&mut recipe.files) {
            file.check()?;
            if let Some(path) = &mut file.template {
                path.value = self.read_template(config, path)?;
            }
            let Some(source) = &file.source else {
                recipe.files.push(file);
                continue;
            };
            let entries = source_entries::expand(&config.resolve(""), &file, source);
            recipe.files.extend(entries.map_err(|error| error.about(source.span))?);
        }
        let read = |path: &Spanned<String>| {
            text::read(&config.resolve(path), TEXT_LIMIT).map_err(|error| error.about(path.span))
        };
        definition.license_text = recipe.license_file.as_ref().map(read).transpose()?;
        definition.respell_prereleases()?;
        definition.check()?;
        for distro in &self.distros {
            definition.check_conflicts(distro.format)?;
        }
        self.packages.insert(name.value.clone(), definition);
        Ok(())
    }

    fn read_template(&mut self, config: &Config, written: &Spanned<String>) -> Result<String> {
        let path = config.resolve(written);
        let text = text::read(&path, TEXT_LIMIT).map_err(|error| error.about(written.span))?;
        // A stray space after a backslash would end a unit's line, and one after a block would defeat trim_blocks.
        let lines = text.trim_end().lines();
        let text: String = lines.flat_map(|line| [line.trim_end(), "\n"]).collect();
        let key = key_for(written, text.as_bytes());
        self.origins.insert(key.clone(), path);
        self.templates.insert(key.clone(), text);
        Ok(key)
    }
}

fn built_in_templates() -> impl Iterator<Item = (String, String)> {
    builtin::TEMPLATES.iter().map(|&(name, text)| (name.to_owned(), text.to_owned()))
}

fn stock_packages() -> Result<BTreeMap<PackageName, Definition>> {
    let mut packages = BTreeMap::new();
    for (name, _) in builtin::RECIPES {
        let name: PackageName = name.parse()?;
        packages.insert(name.clone(), stock::define(&name.into(), Table::default())?);
    }
    Ok(packages)
}

fn needs_a_version(name: &Spanned<PackageName>) -> Error {
    let message = format!("the package {name} is not built in, so it needs a `version`");
    let error = Error::input(message).about(name.span);
    let known: Vec<&str> = builtin::RECIPES.iter().map(|(name, _)| *name).collect();
    match nearest(name, &known) {
        Some(_) => error.suggest(name, known),
        None => error,
    }
}

/// Replacing a template that the package never renders would do nothing, silently.
fn check_replaceable(template: &str, package: &str, stock_files: &[FileSpec]) -> Result<()> {
    let own = stock_files.iter().filter_map(|file| file.template.as_deref()).map(String::as_str);
    let shared = builtin::TEMPLATES.iter().map(|(name, _)| *name).filter(|name| name.contains('/'));
    let known: Vec<&str> = own.chain(shared).collect();
    if known.contains(&template) {
        return Ok(());
    }
    Err(Error::input(format!("the package {package} has no built-in template `{template}`"))
        .suggest(template, known))
}
