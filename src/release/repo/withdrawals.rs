//! The withdrawals that hold in a whole store.
//!
//! Each is recorded in the catalogs that had the file. So before a repository takes a file on, it
//! asks its distro's repositories in the other channels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::trust::Tools;
use crate::base::error::{Blame, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::{KeptOut, Published};
use crate::release::sign;
use crate::release::store::Place;

/// Reads each catalog once at most, and none in a run that adds nothing.
#[derive(Default)]
pub struct Withdrawals(BTreeMap<Place, OnceLock<Result<Vec<KeptOut>>>>);

impl Withdrawals {
    pub fn among(places: &BTreeSet<Place>) -> Self {
        Self(places.iter().map(|place| (place.clone(), OnceLock::new())).collect())
    }

    /// Whether another channel than that of `place` has withdrawn this file for all.
    pub fn hold(
        &self,
        tools: Tools<'_>,
        place: &Place,
        name: &RelativePath,
        record: &Published,
    ) -> Result<bool> {
        let siblings = Vec::from_iter(self.0.iter().filter(|(other, _)| is_sibling(place, other)));
        let unread = Vec::from_iter(siblings.iter().filter(|(_, list)| list.get().is_none()));
        if !unread.is_empty() {
            sign::for_each(None, unread, |(other, list)| {
                list.get_or_init(|| read(tools, other));
                Ok(())
            })?;
        }
        for list in siblings.iter().filter_map(|(_, list)| list.get()) {
            if list.as_ref().map_err(Clone::clone)?.iter().any(|it| it.is(name, record)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub fn is_sibling(place: &Place, other: &Place) -> bool {
    other.distro == place.distro && other.format == place.format && other.channel != place.channel
}

/// The signature is not checked, since a forged withdrawal could only keep a file out.
fn read(Tools { store, ui, .. }: Tools<'_>, place: &Place) -> Result<Vec<KeptOut>> {
    match store.catalog(place) {
        Ok(catalog) => Ok(catalog.map(|catalog| catalog.withdrawn).unwrap_or_default()),
        Err(error) if error.blame == Blame::Input => {
            ui.warn(format_args!("cannot tell what was withdrawn from {place}: {error}"));
            Ok(Vec::new())
        }
        Err(error) => Err(error),
    }
}
