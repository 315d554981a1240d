//! Which parts of the settings a package was made from, and the settings cut down to those.
//!
//! A config may hold secrets and the files of private packages. A manifest is published, so it
//! gets only what rendering was seen to read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{Definition, FileSpec, Recipe, ServiceSpec, Settings};
use crate::model::{Distro, Format, PackageName};

/// The package whose environment file a package with no service sees as `env_file`.
pub const ENV_FILE_OWNER: &str = "kubelet";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Uses {
    pub vars: UsedKeys,
    /// Keys of `Settings::templates`.
    pub templates: BTreeSet<String>,
    pub kubelet_args: bool,
    /// Whether it read the `env_file` of [`ENV_FILE_OWNER`].
    pub borrowed_env_file: bool,
}

/// The keys of a table that were read, each with those that were read below it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UsedKeys(pub BTreeMap<String, UsedKeys>);

impl UsedKeys {
    /// A table that lies deeper than this counts as one value.
    pub const DEPTH: usize = 16;

    fn add(&mut self, other: &Self) {
        for (key, below) in &other.0 {
            self.0.entry(key.clone()).or_default().add(below);
        }
    }

    /// What was read of a value that lies `depth` tables deep.
    fn part_of(&self, value: &Value, depth: usize) -> Value {
        let Some(table) = value.as_object().filter(|_| depth < Self::DEPTH) else {
            return value.clone();
        };
        let part = |(key, below): (&String, &Self)| {
            Some((key.clone(), below.part_of(table.get(key)?, depth + 1)))
        };
        Value::Object(self.0.iter().filter_map(part).collect())
    }
}

impl Uses {
    pub fn add(&mut self, other: &Self) {
        self.vars.add(&other.vars);
        self.templates.extend(other.templates.iter().cloned());
        self.kubelet_args |= other.kubelet_args;
        self.borrowed_env_file |= other.borrowed_env_file;
    }
}

/// One package that was rendered for one distro.
pub struct User<'a> {
    /// A key of `Settings::packages`.
    pub package: &'a PackageName,
    pub distro: &'a Distro,
    /// The packages whose versions it depends on.
    pub companions: Vec<&'a PackageName>,
    pub uses: &'a Uses,
}

/// Settings that give the same bytes for these packages, and hold nothing else of the config.
pub fn narrow(settings: &Settings, users: &[User<'_>]) -> Settings {
    let mut uses = Uses::default();
    for user in users {
        uses.add(user.uses);
    }
    let packages = definitions(settings, users, &uses);
    let files = packages.values().flat_map(|definition| &definition.recipe.files);
    let sources: BTreeSet<String> =
        files.filter_map(|file| file.source.as_deref()).cloned().collect();
    let mut vars = BTreeMap::new();
    for (name, value) in &settings.vars {
        if let Some(used) = uses.vars.0.get(name.as_str()) {
            vars.insert(name.clone(), used.part_of(value, 1));
        }
    }
    let has_subscriber = packages.values().any(|it| it.recipe.per_channel == Some(true));
    let shares_changelog = users.iter().any(|user| settings.shares_changelog(user.package));
    let is_used = |distro: &&Distro| users.iter().any(|user| user.distro.id == distro.id);
    Settings {
        conventions: settings.conventions,
        revision: settings.revision.clone(),
        source_date_epoch: settings.source_date_epoch,
        source_packages: settings.source_packages,
        compression: settings.compression.clone(),
        xz_filter: settings.xz_filter,
        maintainer: settings.maintainer.clone(),
        vendor: settings.vendor.clone(),
        changelog: if shares_changelog { settings.changelog.clone() } else { None },
        release: settings.release.clone(),
        publication: if has_subscriber { settings.publication.clone() } else { None },
        bin_dir: settings.bin_dir.clone(),
        kubelet: if uses.kubelet_args { settings.kubelet.clone() } else { Default::default() },
        vars,
        allow: Vec::new(),
        distros: settings.distros.iter().filter(is_used).cloned().collect(),
        packages,
        templates: only(&settings.templates, &uses.templates),
        files: only(&settings.files, &sources),
        large_files: only(&settings.large_files, &sources),
        origins: BTreeMap::new(),
    }
}

fn only<T: Clone>(map: &BTreeMap<String, T>, keys: &BTreeSet<String>) -> BTreeMap<String, T> {
    keys.iter().filter_map(|key| Some((key.clone(), map.get(key)?.clone()))).collect()
}

fn definitions(
    settings: &Settings,
    users: &[User<'_>],
    uses: &Uses,
) -> BTreeMap<PackageName, Definition> {
    let mut definitions = BTreeMap::new();
    for (name, definition) in &settings.packages {
        let own = users.iter().filter(|user| user.package == name);
        let formats: Vec<Format> = own.map(|user| user.distro.format).collect();
        let is_companion = users.iter().any(|user| user.companions.contains(&name));
        let lends_env_file = uses.borrowed_env_file && **name == *ENV_FILE_OWNER;
        if !formats.is_empty() {
            let kept = for_formats(settings, name, definition, &formats, uses);
            definitions.insert(name.clone(), kept);
        } else if is_companion || lends_env_file {
            definitions.insert(name.clone(), outline(&definition.recipe, lends_env_file));
        }
    }
    definitions
}

/// Without what is only for the other format.
fn for_formats(
    settings: &Settings,
    name: &str,
    definition: &Definition,
    formats: &[Format],
    uses: &Uses,
) -> Definition {
    let is_wanted = |file: &FileSpec| formats.iter().any(|format| file.is_for(*format));
    let mut kept = definition.clone();
    kept.stock_files.retain(|file| is_wanted(file) && !settings.is_shipped_by_another(file, name));
    kept.recipe.files.retain(is_wanted);
    kept.recipe.templates.retain(|_, key| uses.templates.contains(key.as_str()));
    if !formats.contains(&Format::Deb) {
        kept.recipe.deb = Default::default();
    }
    if !formats.contains(&Format::Rpm) {
        kept.recipe.rpm = Default::default();
    }
    kept
}

/// All that another package can tell of this one: its name, its version and perhaps its environment file.
fn outline(recipe: &Recipe, lends_env_file: bool) -> Definition {
    let mut outline = Recipe {
        name: recipe.name.clone(),
        revision: recipe.revision.clone(),
        per_minor: recipe.per_minor,
        per_channel: recipe.per_channel,
        ..Recipe::default()
    };
    if lends_env_file {
        outline.service = recipe.service.as_ref().map(|service| ServiceSpec {
            unit: service.unit.clone(),
            env_file: service.env_file.clone(),
            ..ServiceSpec::default()
        });
    }
    Definition { recipe: outline, ..Definition::default() }
}
