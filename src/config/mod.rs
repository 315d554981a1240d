//! From kubesmith.toml, the flags and pkg/ to the settings of one build.

mod builtin;
mod definition;
mod distros;
mod file;
mod kubelet;
mod merge;
mod parse;
mod recipe;
mod requirement;
mod settings;
mod values;

use std::path::{Path, PathBuf};

pub use definition::Definition;
pub use distros::Distros;
pub use file::ConfigFile;
pub use kubelet::KubeletArgs;
pub use parse::parse as parse_toml;
pub use recipe::{FileContent, FileSpec, Preset, Recipe, Release, ServiceSpec};
pub use settings::{Overrides, Settings};

use crate::error::{Error, Result};
use crate::text;

pub const DEFAULT_PATH: &str = "kubesmith.toml";

/// The most that the config file or one template may hold.
const TEXT_LIMIT: u64 = 1 << 20;

/// The config file, or an empty one where there is none.
#[derive(Default)]
pub struct Config {
    pub file: ConfigFile,
    path: PathBuf,
    text: String,
}

impl Config {
    /// Reads `path`, else ./kubesmith.toml if there is one.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let default = Path::new(DEFAULT_PATH);
        // A dangling link counts, so that it is reported.
        match path.or(default.symlink_metadata().is_ok().then_some(default)) {
            Some(path) => Self::parse(path, text::read(path, TEXT_LIMIT)?),
            None => Ok(Self::default()),
        }
    }

    pub fn parse(path: &Path, text: String) -> Result<Self> {
        Ok(Self { file: parse::parse(path, &text)?, path: path.to_owned(), text })
    }

    /// Where a path written in the file leads.
    pub fn resolve(&self, written: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(written.trim())
    }

    /// The built-in distros and the file's own.
    pub fn distros(&self) -> Result<Distros> {
        Distros::new(&self.file.distro)
    }

    /// Points an error at the line that holds its subject, if the file has one.
    pub fn locate(&self, error: Error) -> Error {
        let subject = error.subject.as_deref().filter(|_| error.location.is_none());
        match subject.and_then(|subject| parse::find(&self.path, &self.text, subject)) {
            Some(location) => error.at(location),
            None => error,
        }
    }
}
