//! Freezes a copy of a channel.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::manifest::catalog::Catalog;
use crate::manifest::log::{Deed, Holdings};
use crate::model::{ChannelPattern, SnapshotName};
use crate::release::repo::{Offer, Verdict, Workplace};

pub fn snapshot(
    channel: &ChannelPattern,
    name: &SnapshotName,
    workplace: Workplace<'_>,
) -> Result<Verdict> {
    if channel.of(None).is_snapshot() {
        return Err(Error::input(format!("{channel} is a snapshot already")));
    }
    let spec = &workplace.config.file.repository;
    workplace.change(&|bench| {
        let mut sources = BTreeMap::new();
        for place in workplace.places_in(Some(channel))? {
            let source = workplace.peek(&place)?.catalog;
            let repository = bench.home(name.copy_of(&place.channel)?, &source.distro, spec)?;
            if repository.summary.is_new {
                repository.deed = Deed::Snapshot { from: place.channel.to_string() };
                repository.take_after(&source);
                sources.insert(repository.place.clone(), (place, source));
            } else if repository.catalog.holdings() != without_subscribers(&source) {
                let message = format!(
                    "{} exists, and {} has changed since",
                    repository.place.channel, place.channel
                );
                return Err(Error::input(message).help(
                    "a snapshot never changes, so choose another --name, or `channel remove` it",
                ));
            }
        }
        bench.for_each(|repository| {
            let Some((place, source)) = sources.get(&repository.place) else {
                return Ok(());
            };
            for name in without_subscribers(source).keys() {
                repository.offer_regardless(&Offer::promoted(place, source, name))?;
            }
            Ok(())
        })?;
        if bench.repositories().all(|repository| repository.catalog.packages.is_empty()) {
            return Err(Error::input(format!("{channel} has no package for a snapshot to hold")));
        }
        Ok(())
    })
}

/// A kube-repo would take a snapshot's nodes to the channel that it names, and must move on with the keys.
pub(super) fn without_subscribers(catalog: &Catalog) -> Holdings {
    catalog.holdings().into_iter().filter(|(_, logged)| !logged.subscribes).collect()
}
