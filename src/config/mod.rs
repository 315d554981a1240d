//! From kubesmith.toml, the flags and pkg/ to the settings of one build.

mod assignment;
mod builtin;
mod changelog;
mod config_text;
mod definition;
mod distro_spec;
mod distros;
mod file;
mod file_spec;
mod glob_source;
mod hooks;
mod kubelet;
mod large_file;
mod layers;
mod recipe;
mod repository;
mod resolve;
mod service_spec;
mod settings;
mod ship;
mod source_entries;
mod sources;
mod stock;
mod table;
mod typing;
mod upstream;
mod user_spec;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use builtin::{is_built_in, is_built_in_template};
pub use changelog::{Changelog, ChangelogEntry, Day, EntryVersion};
pub use config_text::ConfigText;
pub use definition::Definition;
pub use distros::Distros;
pub use file::ConfigFile;
pub use file_spec::{FileContent, FileSpec};
pub use hooks::{HookScript, Moment};
pub use kubelet::{FlagName, FlagValues, KubeletArgs};
pub use large_file::LargeFile;
pub use recipe::{Recipe, Relations};
pub use repository::{Publication, RepositorySpec};
pub use resolve::Overrides;
pub use service_spec::{Preset, ServiceSpec};
pub use settings::Settings;
pub use ship::{Route, ShipSpec};
pub use table::Table;
pub use upstream::{PluginSet, Product};
pub use user_spec::UserSpec;
pub use values::{BinaryName, Mode, Text};

use crate::base::error::{Error, Location, Result};
use crate::base::text;
use crate::base::ui::Ui;
use crate::model::ReleaseName;
use layers::Layers;

pub const DEFAULT_PATH: &str = "kubesmith.toml";

/// The most that the config file or one template may hold.
const TEXT_LIMIT: u64 = 1 << 20;

/// The config file, or an empty one where there is none.
#[derive(Default)]
pub struct Config {
    pub file: ConfigFile,
    /// Set where `file` has that release's table laid over it.
    pub release: Option<ReleaseName>,
    releases: Vec<Self>,
    /// The keys of `file`, still untyped, to lay over the built-in packages and distros.
    table: Table,
    text: Arc<ConfigText>,
}

impl Config {
    /// Reads `path`, else ./kubesmith.toml if there is one, and lays each `KEY=VALUE` over it.
    pub fn load(path: Option<&Path>, assignments: Vec<String>, ui: &Ui) -> Result<Self> {
        let default = Path::new(DEFAULT_PATH);
        // A dangling link counts, so that it is reported.
        let has_default = default.symlink_metadata().is_ok();
        let mut written = ConfigText { assignments, ..ConfigText::default() };
        if path.is_some() || has_default {
            written.path = path.unwrap_or(default).to_owned();
            ui.detail(format_args!("reading {}", written.path.display()));
            written.text = text::read(&written.path, TEXT_LIMIT)?;
        }
        let written = Arc::new(written);
        Self::parse(&written).map_err(|error| written.locate_misreading(error))
    }

    fn parse(text: &Arc<ConfigText>) -> Result<Self> {
        let layers = Layers::merge(Table::parse(&text.text)?, &text.parse_assignments()?)?;
        let read = |table: Table, release: Option<ReleaseName>| -> Result<Self> {
            let file = ConfigFile::read(&table)?;
            Ok(Self { file, release, releases: Vec::new(), table, text: Arc::clone(text) })
        };
        let mut config = read(layers.base, None)?;
        for (name, table) in layers.releases {
            config.releases.push(read(table, Some(name))?);
        }
        Ok(config)
    }

    /// Those named, else all. A file with no `[release.NAME]` is one release.
    pub fn releases(&self, names: &[ReleaseName]) -> Result<Vec<&Self>> {
        if let Some(name) = names.iter().find(|name| self.find_release(name).is_none()) {
            return Err(layers::unknown_release(name, self.release_names()));
        }
        if self.releases.is_empty() {
            return Ok(vec![self]);
        }
        let mut releases: Vec<&Self> = self.releases.iter().collect();
        if !names.is_empty() {
            releases.retain(|release| names.iter().any(|name| release.is_release(name)));
        }
        Ok(releases)
    }

    pub fn release_names(&self) -> impl Iterator<Item = &ReleaseName> {
        self.releases.iter().filter_map(|it| it.release.as_ref())
    }

    fn is_release(&self, name: &ReleaseName) -> bool {
        self.release.as_ref() == Some(name)
    }

    fn find_release(&self, name: &ReleaseName) -> Option<&Self> {
        self.releases.iter().find(|release| release.is_release(name))
    }

    /// That of a release, if the file has such a one.
    pub fn repository_of(&self, release: Option<&ReleaseName>) -> &RepositorySpec {
        let release = release.and_then(|name| self.find_release(name));
        &release.unwrap_or(self).file.repository
    }

    /// Where a path written in the file leads.
    pub fn resolve(&self, written: &str) -> PathBuf {
        self.text.path.parent().unwrap_or(Path::new("")).join(written.trim())
    }

    /// The built-in distros and the file's own.
    pub fn distros(&self) -> Result<Distros> {
        Distros::new(&self.table.tables_under("distro")?)
    }

    /// Where `[kubelet] extra-args` gives a flag.
    pub fn place_of_flag(&self, flag: &str) -> Option<Location> {
        let name = self.file.kubelet.extra_args.keys().find(|it| it.replace('_', "-") == flag)?;
        self.text.location(name.span)
    }

    /// Points an error at the value that it blames.
    pub fn locate(&self, error: Error) -> Error {
        self.text.locate(error)
    }
}
