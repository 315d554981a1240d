//! A withdrawal leaves each snapshot's packages alone, and says which snapshots still hold one.

use std::collections::BTreeSet;

use super::repository::Reach;
use super::selector::Selector;
use super::withdrawals::is_sibling;
use super::workplace::Workbench;
use crate::base::error::Result;
use crate::manifest::catalog::{KeptOut, Reason};

/// To be called once the channels have taken the `withdrawals`.
pub fn spare_snapshots(
    bench: &mut Workbench<'_>,
    withdrawals: &[Selector],
    reach: Reach,
) -> Result<()> {
    if withdrawals.is_empty() {
        return Ok(());
    }
    let workplace = bench.workplace;
    let snapshots = bench.places.iter().filter(|place| place.channel.is_snapshot());
    let mut warnings = BTreeSet::new();
    for place in Vec::from_iter(snapshots.cloned()) {
        let Some(catalog) = workplace.store.catalog(&place)? else {
            continue;
        };
        let mut held = Vec::new();
        for (name, logged) in catalog.holdings() {
            let tag = catalog.tag_of(&catalog.packages[&name]);
            let is_it = |it: &&Selector| it.matches(&logged.package, &logged.version, tag);
            if let Some(selector) = withdrawals.iter().find(is_it) {
                warnings.insert(format!("{} still holds {selector}", place.channel));
                held.push(KeptOut {
                    reason: Some(Reason::Withdrawn),
                    ..catalog.bare_entry(&name, &logged)
                });
            }
        }
        // Where no channel knows the file any more, only the snapshot can keep it from being promoted.
        held.retain(|entry| {
            let mut siblings = bench.repositories().filter(|it| is_sibling(&place, &it.place));
            !siblings.any(|sibling| sibling.catalog.withdrawn.iter().any(|it| it.is_same(entry)))
        });
        if reach == Reach::Store && !held.is_empty() {
            bench.existing(&place)?.inherit_withdrawals(&held);
        }
    }
    for warning in warnings {
        workplace.ui.warn(format_args!("{warning}, as a snapshot never changes"));
    }
    Ok(())
}
