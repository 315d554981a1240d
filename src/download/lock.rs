//! kubesmith.lock. It holds no URL, so one lock serves any mirror and can never leak a password.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::upstream::Item;
use crate::config::parse_toml;
use crate::error::{Error, Result};
use crate::model::{checked_string, require};
use crate::output::{Change, OutputDir};
use crate::{text, ui};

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

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    #[serde(flatten)]
    pub item: Item,
    pub file: String,
    pub sha256: Sha256,
}

#[derive(Serialize, Deserialize)]
pub struct Lock {
    schema: u32,
    #[serde(rename = "download")]
    pub pins: Vec<Pin>,
}

impl Lock {
    pub fn read(path: &Path, required: bool) -> Result<Option<Self>> {
        match (path.exists(), required) {
            (true, _) => Self::parse(path, &text::read(path, SIZE_LIMIT)?).map(Some),
            (false, false) => Ok(None),
            (false, true) => {
                let message = format!("--locked needs {}, which does not exist", path.display());
                Err(Error::input(message).help("`kubesmith lock` writes it"))
            }
        }
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        /// Read first, since another schema may have any other keys.
        #[derive(Deserialize)]
        struct Head {
            schema: u32,
        }
        let damaged = |error: Error| {
            error.help("restore the file, or delete it and run `kubesmith lock` again")
        };
        let Head { schema } = parse_toml(path, text).map_err(damaged)?;
        if schema != SCHEMA {
            let message = format!("{} has schema {schema}, not {SCHEMA}", path.display());
            return Err(Error::input(message).help("a newer kubesmith wrote it; upgrade"));
        }
        let lock: Self = parse_toml(path, text).map_err(damaged)?;
        if let Some(Item { package, arch, .. }) = lock.repeated() {
            let message = format!("{} pins {package} for {arch} twice", path.display());
            return Err(damaged(Error::input(message)));
        }
        Ok(lock)
    }

    /// As a careless merge would leave one.
    fn repeated(&self) -> Option<&Item> {
        let mut seen = HashSet::new();
        let mut items = self.pins.iter().map(|pin| &pin.item);
        items.find(|item| !seen.insert((&item.package, item.arch)))
    }

    /// A published release should never change.
    pub fn warn_of_replaced(&self, renewed: &[Pin]) {
        for Pin { item, sha256, .. } in &self.pins {
            if renewed.iter().any(|pin| pin.item == *item && pin.sha256 != *sha256) {
                ui::warn(format_args!("{item} has changed since it was pinned as {sha256}"));
            }
        }
    }

    pub fn write(path: &Path, pins: &[Pin]) -> Result<()> {
        let lock = Self { schema: SCHEMA, pins: pins.to_vec() };
        let text = HEADING.to_owned() + &toml::to_string(&lock).map_err(Error::machine)?;
        let folder = OutputDir::open(&path.with_file_name("."))?;
        let staged = folder.stage_bytes(text.as_bytes())?;
        folder.commit(vec![Change::Put(LOCK_FILE.parse()?, staged)])
    }
}
