//! Retires a channel or a snapshot, with every file in it.

use std::collections::BTreeMap;

use crate::base::error::{Blame, Result};
use crate::manifest::catalog::Catalog;
use crate::model::{ChannelPattern, SnapshotName};
use crate::release::gate::{Finding, Refusal, Rule};
use crate::release::repo::{Summary, Verdict, Workbench, Workplace, is_sibling};
use crate::release::store::Place;

/// The catalog of each repository that is to go. A damaged one has none, and may go all the same.
type Doomed = BTreeMap<Place, Option<Catalog>>;

/// `snapshots/NAME` stands for all of that snapshot's channels.
pub fn remove(channel: &ChannelPattern, workplace: Workplace<'_>) -> Result<Verdict> {
    let store = workplace.store;
    let mut doomed = Doomed::new();
    for place in places_named(channel, workplace)? {
        let catalog = match store.catalog(&place) {
            Err(error) if error.blame == Blame::Input => None,
            catalog => catalog?,
        };
        doomed.insert(place, catalog);
    }

    let mut summaries = Vec::new();
    let mut refusals = Vec::new();
    for (place, catalog) in &doomed {
        let mut summary = Summary::new(place, false);
        summary.is_removed = true;
        summary.files.removed.extend(catalog.iter().flat_map(|it| it.packages.keys()).cloned());
        match catalog.as_ref().and_then(|catalog| stranded_nodes(place, catalog)) {
            Some(finding) if workplace.gate.passes(&finding) => {
                summary.warnings.push(finding.headline())
            }
            Some(finding) => refusals.push(Refusal { path: Some(place.to_string()), finding }),
            None => {}
        }
        summaries.push(summary);
    }
    if !refusals.is_empty() {
        return Ok(Verdict { repositories: Vec::new(), refusals });
    }

    let mut verdict = workplace.change(&|bench| hand_on_withdrawals(&doomed, bench))?;
    if verdict.refusals.is_empty() {
        let places = Vec::from_iter(doomed.into_keys());
        store.until_settled(|| store.remove_places(&places))?;
        verdict.repositories = summaries;
    }
    Ok(verdict)
}

fn places_named(channel: &ChannelPattern, workplace: Workplace<'_>) -> Result<Vec<Place>> {
    let name = SnapshotName::in_path(channel);
    let is_part = |place: &Place| place.channel.snapshot().is_some_and(|it| Some(it.name) == name);
    let parts = Vec::from_iter(workplace.store.places()?.into_iter().filter(is_part));
    if parts.is_empty() { workplace.places_in(Some(channel)) } else { Ok(parts) }
}

/// A channel's own kube-repo shows that it has subscribers.
fn stranded_nodes(place: &Place, catalog: &Catalog) -> Option<Finding> {
    let subscriber = catalog.packages.values().find(|published| {
        published.subscribes.as_ref().is_some_and(|it| it.channel == place.channel)
    })?;
    Some(Finding::new(
        Rule::StrandsNodes,
        format!(
            "{} subscribes nodes to it, and each of their updates would fail",
            subscriber.package
        ),
        format!(
            "install another channel's {} on those nodes first, and then add --allow strands-nodes",
            subscriber.package
        ),
    ))
}

/// A withdrawal from the whole store is recorded where the file was, and must outlive that repository.
fn hand_on_withdrawals(doomed: &Doomed, bench: &mut Workbench<'_>) -> Result<()> {
    let workplace = bench.workplace;
    for (place, catalog) in doomed {
        let Some(catalog) = catalog.as_ref().filter(|it| !it.withdrawn.is_empty()) else {
            continue;
        };
        let staying = workplace.places_in(None)?.into_iter().filter(|it| !doomed.contains_key(it));
        let siblings = staying.filter(|other| is_sibling(place, other));
        match siblings.min_by_key(|other| other.channel.is_snapshot()) {
            Some(heir) => bench.existing(&heir)?.inherit_withdrawals(&catalog.withdrawn),
            None => workplace.ui.warn(format_args!(
                "{place} is the last repository for {}, so its withdrawals are forgotten",
                place.distro
            )),
        }
    }
    Ok(())
}
