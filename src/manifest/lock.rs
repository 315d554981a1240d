//! kubesmith.lock. It holds no URL, so one lock serves any mirror and can never leak a password.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::schema::Head;
use crate::base::error::{Error, Result};
use crate::base::output::{Change, OutputDir};
use crate::base::span::Span;
use crate::base::spelling::{checked_string, require};
use crate::base::text;
use crate::base::ui::Ui;
use crate::config::{ConfigText, Table};
use crate::model::{Arch, PackageName, ReleaseName, Version};

pub const LOCK_FILE: &str = "kubesmith.lock";
const SCHEMA: u32 = 1;
const SIZE_LIMIT: u64 = 1 << 20;
const HEADING: &str = "# Written by `kubesmith lock`. Commit it, and do not edit it by hand.\n";

checked_string!(
    /// Safe as a file name.
    Sha256,
    "a SHA-256 digest",
    |text| require(
        text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')),
        "it must be 64 lower-case hex digits"
    )
);

/// What a file is, whichever site it comes from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileIdentity {
    pub package: PackageName,
    pub version: Version,
    pub arch: Arch,
}

impl fmt::Display for FileIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} for {}", self.package, self.version, self.arch)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    #[serde(flatten)]
    pub item: FileIdentity,
    pub file: String,
    pub sha256: Sha256,
}

impl Pin {
    /// A release pins one version of a package for each architecture.
    pub fn is_for_same_place(&self, other: &Self) -> bool {
        self.item.package == other.item.package && self.item.arch == other.item.arch
    }
}

#[derive(Serialize, Deserialize)]
pub struct Lock {
    schema: u32,
    /// Those of a config with no `[release.NAME]`.
    #[serde(rename = "download")]
    pins: Vec<Pin>,
    #[serde(rename = "release", default, skip_serializing_if = "BTreeMap::is_empty")]
    releases: BTreeMap<ReleaseName, ReleasePins>,
}

#[derive(Clone, Serialize, Deserialize)]
struct ReleasePins {
    #[serde(rename = "download")]
    pins: Vec<Pin>,
}

impl Default for Lock {
    fn default() -> Self {
        Self { schema: SCHEMA, pins: Vec::new(), releases: BTreeMap::new() }
    }
}

impl Lock {
    /// A lock with only the pins of these releases.
    pub fn keeping<'a>(&self, names: impl Iterator<Item = &'a ReleaseName>) -> Self {
        let kept = names.filter_map(|name| Some((name.clone(), self.releases.get(name)?.clone())));
        Self { releases: kept.collect(), ..Self::default() }
    }

    /// `None` stands for a config with no `[release.NAME]`.
    pub fn releases(&self) -> impl Iterator<Item = Option<&ReleaseName>> {
        [None].into_iter().chain(self.releases.keys().map(Some))
    }

    pub fn pins_of(&self, release: Option<&ReleaseName>) -> &[Pin] {
        release.map_or(&self.pins, |name| self.releases.get(name).map_or(&[], |it| &it.pins))
    }

    pub fn set(&mut self, release: Option<&ReleaseName>, pins: Vec<Pin>) {
        match release {
            Some(name) => drop(self.releases.insert(name.clone(), ReleasePins { pins })),
            None => self.pins = pins,
        }
    }

    fn tables(&self) -> impl Iterator<Item = &Vec<Pin>> {
        self.releases.values().map(|it| &it.pins).chain([&self.pins])
    }

    pub fn read(path: &Path, required: bool) -> Result<Option<Self>> {
        match (path.exists(), required) {
            (true, _) => Self::parse(path, text::read(path, SIZE_LIMIT)?).map(Some),
            (false, false) => Ok(None),
            (false, true) => {
                let message = format!("--locked needs {}, which does not exist", path.display());
                Err(Error::input(message).help("`kubesmith lock` writes it"))
            }
        }
    }

    fn parse(path: &Path, text: String) -> Result<Self> {
        let written = ConfigText::of_file(path, text);
        let damaged = |error: Error| {
            error.help("restore the file, or delete it and run `kubesmith lock` again")
        };
        // Without its span, which would later be taken for one in the config file.
        let misread =
            |error| damaged(Error { span: Span::default(), ..written.locate_misreading(error) });
        let table = Table::parse(&written.text).map_err(misread)?;
        table.clone().read::<Head>().map_err(misread)?.check(path, SCHEMA)?;
        let lock: Self = table.read().map_err(misread)?;
        if let Some(FileIdentity { package, arch, .. }) = lock.repeated() {
            let message = format!("{} pins {package} for {arch} twice", path.display());
            return Err(damaged(Error::input(message)));
        }
        Ok(lock)
    }

    /// As a careless merge would leave one.
    fn repeated(&self) -> Option<&FileIdentity> {
        self.tables().find_map(|pins| {
            let mut seen = HashSet::new();
            let mut items = pins.iter().map(|pin| &pin.item);
            items.find(|item| !seen.insert((&item.package, item.arch)))
        })
    }

    /// A pin that gives the same file another digest. The release's own has the last word, as its
    /// mirror may differ from the others'.
    pub fn contradicting(&self, new: &Pin, release: Option<&ReleaseName>) -> Option<&Pin> {
        let is_same_file = |old: &&Pin| old.item == new.item;
        let known: Vec<&Pin> = match self.pins_of(release).iter().find(is_same_file) {
            Some(own) => vec![own],
            None => self.tables().flatten().filter(is_same_file).collect(),
        };
        if known.iter().any(|old| old.sha256 == new.sha256) { None } else { known.first().copied() }
    }

    pub fn write(&self, path: &Path, ui: &Ui) -> Result<()> {
        let text = HEADING.to_owned() + &toml::to_string(self).map_err(Error::machine)?;
        let folder = OutputDir::open(&path.with_file_name("."), ui)?;
        let staged = folder.stage_bytes(text.as_bytes())?;
        folder.commit(vec![Change::Put(LOCK_FILE.parse()?, staged)])
    }
}
