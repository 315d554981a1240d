//! What differs between two channels of a store.

use std::collections::BTreeMap;

use serde::Serialize;

use super::log::{ChannelFile, Opened};
use crate::base::error::{Error, Result};
use crate::model::ChannelPattern;
use crate::release::store::RepoStore;

/// The step from the first channel to the second. An rpm's signature makes no difference.
#[derive(Default, Serialize)]
pub struct ChannelDiff {
    /// Only in the second.
    pub added: Vec<ChannelFile>,
    /// Only in the first.
    pub removed: Vec<ChannelFile>,
    /// Those of the second that have other bytes in the first.
    pub changed: Vec<ChannelFile>,
}

impl ChannelDiff {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }
}

/// With `{minor}` in both names, each minor's two channels are compared.
pub fn diff(store: &RepoStore, from: &ChannelPattern, to: &ChannelPattern) -> Result<ChannelDiff> {
    if from.has_minor() != to.has_minor() {
        return Err(Error::input("only one of the two channels has {minor}")
            .help("put it in both names, or in neither"));
    }
    // A snapshot holds no kube-repo, which is no news.
    let has_snapshot = [from, to].iter().any(|pattern| pattern.of(None).is_snapshot());
    let files_in = |pattern: &ChannelPattern| -> Result<_> {
        let mut files = BTreeMap::new();
        for opened in Opened::all_in(store, Some(pattern))? {
            let minor = pattern.minor_in(&opened.place.channel);
            for (name, logged) in opened.catalog.holdings() {
                if !(has_snapshot && logged.subscribes) {
                    let file = opened.describe(&name, &logged);
                    files.insert((minor, file.distro.clone(), name), file);
                }
            }
        }
        Ok(files)
    };
    let mut old_files = files_in(from)?;
    let mut diff = ChannelDiff::default();
    for (key, new) in files_in(to)? {
        match old_files.remove(&key) {
            None => diff.added.push(new),
            Some(old) if old.unsigned_sha256 != new.unsigned_sha256 => diff.changed.push(new),
            Some(_) => {}
        }
    }
    diff.removed = old_files.into_values().collect();
    Ok(diff)
}
