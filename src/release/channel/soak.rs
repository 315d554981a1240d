//! Which packages a promotion holds back, and until when.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::path::RelativePath;
use crate::manifest::catalog::Catalog;
use crate::manifest::test_record::Standing;
use crate::model::{Channel, Period, Time};
use crate::release::gate::Gate;
use crate::release::solve::{Installable, Universe};

/// What a package must have behind it to be promoted.
#[derive(Clone, Copy, Default)]
pub struct Soak {
    /// The time that it has been in its channel.
    pub older_than: Option<Period>,
    /// Whether a package waits where the gate would refuse its record, and with it the whole run.
    pub awaits_verify: bool,
}

/// The later ones last longer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    Until(Time),
    UntilVerified,
}

pub(super) type Holds = BTreeMap<RelativePath, Hold>;

impl Soak {
    /// The files of `source` that may not go to `target` yet, on their own account.
    pub(super) fn holds(self, source: &Catalog, target: &Channel, gate: &Gate, now: Time) -> Holds {
        let log = source.whole_log(None);
        let arrivals = log.arrivals();
        let mut holds = Holds::new();
        for (name, published) in source.packages.iter().filter(|(_, it)| !it.is_source) {
            let lacks_proof = match published.verified.standing(&source.distro.id) {
                Standing::Passed => false,
                Standing::Failed(_) => true,
                Standing::Unverified => gate.requires_verified(target),
            };
            // A new key must not wait.
            let soak = self.older_than.filter(|_| published.subscribes.is_none());
            let due = soak.zip(arrivals.get(name)).map(|(soak, arrival)| arrival.after(soak));
            if self.awaits_verify && lacks_proof {
                holds.insert(name.clone(), Hold::UntilVerified);
            } else if let Some(due) = due.filter(|due| *due > now) {
                holds.insert(name.clone(), Hold::Until(due));
            }
        }
        holds
    }
}

/// Those of the `wanted` files that are held, or that cannot be installed without one that is.
pub(super) fn waiting(
    universe: &Universe<'_>,
    holds: &Holds,
    wanted: &BTreeSet<&RelativePath>,
) -> Holds {
    let mut blocked = BTreeSet::from_iter(holds.keys().cloned());
    if !holds.is_empty() && wanted.iter().any(|name| !holds.contains_key(*name)) {
        let free = universe.listings.iter().filter(|it| !holds.contains_key(&it.file));
        let free: Vec<Installable> = free.cloned().collect();
        let without_held = Universe { listings: &free, ..*universe };
        blocked.extend(without_held.obstacles().into_values().flatten().map(|it| it.file.clone()));
    }
    let mut waiting = Holds::new();
    for name in blocked.into_iter().filter(|name| wanted.contains(name)) {
        let needed = universe.with_needs(|listing| listing.file == name);
        let longest = needed.iter().chain([&name]).filter_map(|file| holds.get(file)).max();
        // What is broken whatever it waits for is the gate's to refuse.
        if let Some(&hold) = longest {
            waiting.insert(name, hold);
        }
    }
    waiting
}
