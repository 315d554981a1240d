//! Takes old versions out of a channel, but none that a newer package needs.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use crate::base::error::Result;
use crate::manifest::log::Deed;
use crate::model::ChannelPattern;
use crate::release::repo::{Verdict, Workplace};
use crate::release::solve::{Installable, Universe};

/// Keeps that many versions of each package, on each architecture, and the files that `spared` names.
pub fn prune(
    keep: NonZeroUsize,
    channel: Option<&ChannelPattern>,
    spared: &BTreeSet<String>,
    workplace: Workplace<'_>,
) -> Result<Verdict> {
    workplace.change(&|bench| {
        for place in workplace.places_in(channel)? {
            // One that is named is opened, to be told that it never changes.
            if place.channel.is_snapshot() && channel.is_none() {
                continue;
            }
            let repository = bench.existing(&place)?;
            repository.deed = Deed::Prune;
            let catalog = &repository.catalog;
            let mut listings = Installable::all_in(catalog)?;
            // Each channel's kube-repo is a line of its own.
            let line = |it: &Installable| {
                let subscribes = catalog.packages[&it.file].subscribes.as_ref();
                (it.name.clone(), it.arch.clone(), subscribes.map(|it| &it.channel))
            };
            listings.sort_by(|a, b| b.version.cmp_in(&a.version, place.format));
            listings.sort_by_cached_key(line);
            for versions in listings.chunk_by_mut(|a, b| line(a) == line(b)) {
                versions.iter_mut().take(keep.get()).for_each(|it| it.is_preferred = true);
            }
            let more = &workplace.config.file.repository.distro_supplies;
            let mut kept = Universe { listings: &listings, distro: &catalog.distro, more }
                .with_needs(|it| it.is_preferred || spared.contains(&*it.file));
            kept.extend(catalog.sources_of(&kept));
            let old =
                Vec::from_iter(catalog.packages.keys().filter(|it| !kept.contains(*it)).cloned());
            old.iter().for_each(|it| repository.prune(it));
        }
        Ok(())
    })
}
