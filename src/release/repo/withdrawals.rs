//! What holds in a whole store: withdrawals, and the failures that `verify` has found.
//!
//! Each is recorded in the catalogs that had the file. So before a repository takes a file on, it
//! asks the store's other repositories.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::trust::Tools;
use crate::base::error::{Blame, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::{Catalog, KeptOut, Published};
use crate::manifest::test_record::TestRun;
use crate::model::common_version;
use crate::release::store::{Place, side_by_side};

/// Reads each catalog once at most, and none in a run that adds nothing.
#[derive(Default)]
pub struct Withdrawals(BTreeMap<Place, OnceLock<Result<Excerpt>>>);

/// What one catalog has to say.
#[derive(Default)]
struct Excerpt {
    withdrawn: Vec<KeptOut>,
    /// Empty for a snapshot, which keeps what was withdrawn.
    offered: BTreeSet<RelativePath>,
    /// By each package's digest as built.
    failures: BTreeMap<String, Vec<TestRun>>,
}

impl Withdrawals {
    pub fn among(places: &BTreeSet<Place>) -> Self {
        Self(places.iter().map(|place| (place.clone(), OnceLock::new())).collect())
    }

    /// Whether one of them keeps this file out of `place`, whose catalog is `own`.
    pub fn hold(
        &self,
        tools: Tools<'_>,
        place: &Place,
        own: &Catalog,
        name: &RelativePath,
        record: &Published,
    ) -> Result<bool> {
        let others = self.others(tools, place)?;
        let theirs = others.iter().flat_map(|excerpt| &excerpt.withdrawn);
        let withdrawn = Vec::from_iter(own.withdrawn.iter().chain(theirs));
        // A withdrawn name is free for other bytes, and one that a channel offers has been let in.
        if withdrawn.iter().any(|entry| entry.file == *name)
            || others.iter().any(|excerpt| excerpt.offered.contains(name))
        {
            return Ok(withdrawn.iter().any(|entry| entry.is(name, record)));
        }
        // It may be the same revision, for an architecture or a distro that was not there at the time.
        let common = common_version(&record.version, own.tag_of(record), place.format);
        let mut of_package = withdrawn.iter().filter(|entry| entry.package == record.package);
        Ok(of_package.any(|entry| {
            entry.version == record.version || entry.common_version.as_ref() == Some(&common)
        }))
    }

    /// The failures that other repositories than `place` have recorded for these bytes.
    pub fn failures(
        &self,
        tools: Tools<'_>,
        place: &Place,
        unsigned_sha256: &str,
    ) -> Result<Vec<TestRun>> {
        let others = self.others(tools, place)?;
        let found = others.into_iter().filter_map(|it| it.failures.get(unsigned_sha256));
        Ok(found.flatten().cloned().collect())
    }

    /// Snapshots may be many, so only those of the same distro are asked.
    fn others(&self, tools: Tools<'_>, place: &Place) -> Result<Vec<&Excerpt>> {
        let is_asked = |other: &Place| {
            is_sibling(place, other) || (other != place && !other.channel.is_snapshot())
        };
        let asked = Vec::from_iter(self.0.iter().filter(|(other, _)| is_asked(other)));
        let unread = Vec::from_iter(asked.iter().filter(|(_, excerpt)| excerpt.get().is_none()));
        side_by_side(&unread, |(other, excerpt)| {
            excerpt.get_or_init(|| read(tools, other));
            Ok(())
        })?;
        let excerpts = asked.into_iter().filter_map(|(_, excerpt)| excerpt.get());
        excerpts.map(|excerpt| excerpt.as_ref().map_err(Clone::clone)).collect()
    }
}

pub fn is_sibling(place: &Place, other: &Place) -> bool {
    other.distro == place.distro && other.format == place.format && other.channel != place.channel
}

/// The signature is not checked. Whoever could forge the catalog could as well delete it.
fn read(Tools { store, ui, .. }: Tools<'_>, place: &Place) -> Result<Excerpt> {
    let catalog = match store.catalog(place) {
        Err(error) if error.blame == Blame::Input => {
            ui.warn(format_args!("cannot tell what was withdrawn from {place}: {error}"));
            None
        }
        catalog => catalog?,
    };
    let Some(mut catalog) = catalog else {
        return Ok(Excerpt::default());
    };
    if place.channel.is_snapshot() {
        catalog.packages.clear();
    }
    let failures = failures_in(&catalog);
    let offered = catalog.packages.into_keys().collect();
    Ok(Excerpt { withdrawn: catalog.withdrawn, offered, failures })
}

fn failures_in(catalog: &Catalog) -> BTreeMap<String, Vec<TestRun>> {
    let mut failures = BTreeMap::<_, Vec<_>>::new();
    for published in catalog.packages.values() {
        for run in published.verified.runs().iter().filter(|run| !run.failed.is_empty()) {
            let failure = TestRun { passed: BTreeSet::new(), ..run.clone() };
            failures.entry(published.unsigned_sha256.clone()).or_default().push(failure);
        }
    }
    failures
}
