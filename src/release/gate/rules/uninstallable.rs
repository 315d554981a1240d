//! Every package must be installable from its channel, with what its distro supplies.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::config::is_built_in;
use crate::model::{Line, RelationKind};
use crate::release::gate::finding::{Breach, Rule};
use crate::release::gate::state::Case;
use crate::release::solve::{Universe, alternatives};

pub fn check(case: &Case<'_>) -> Result<Vec<Breach>> {
    let mut supplied = case.state.spec.distro_supplies.clone();
    let failing = obstacles(case, &supplied);
    if failing.is_empty() {
        return Ok(Vec::new());
    }
    supplied.extend(foreign_names(case));
    let certain = obstacles(case, &supplied);

    let mut breaches = Vec::new();
    for (file, reason) in &failing {
        let problem = format!("cannot be installed: {}", certain.get(file).unwrap_or(reason));
        let remedy = "publish what it needs to the channel in the same run, or withdraw it too; if \
            nodes get that elsewhere, list it in `distro-supplies` under [repository]";
        let breach = Breach::new(Rule::Uninstallable, Some(file), problem, remedy.to_owned());
        if certain.contains_key(file) {
            breaches.push(breach);
        } else {
            let remedy = "otherwise add the missing package with `repo --import`".to_owned();
            breaches.push(Breach { remedy, ..breach.in_doubt() });
        }
    }
    Ok(breaches)
}

/// Why each file that cannot be installed cannot.
fn obstacles(case: &Case<'_>, supplied: &[Line]) -> BTreeMap<RelativePath, String> {
    let distro = &case.state.catalog.distro;
    let universe = Universe { listings: &case.listings, distro, more: supplied };
    let mut reasons = BTreeMap::new();
    for (reason, packages) in universe.obstacles() {
        reasons.extend(packages.iter().map(|package| (package.file.clone(), reason.clone())));
    }
    reasons
}

/// The dependencies that may be the distro's: no recipe has their name, and the channel never had.
fn foreign_names(case: &Case<'_>) -> Vec<Line> {
    let catalog = case.state.catalog;
    let published = catalog.packages.values().map(|it| &it.package);
    let kept_out = catalog.kept_out.iter().map(|it| &it.package);
    let ours = BTreeSet::from_iter(published.chain(kept_out).chain(case.recipes));

    let needs = case.listings.iter().flat_map(|listing| listing.of_kind(RelationKind::Depends));
    let sides = needs.flat_map(|need| alternatives(need, catalog.distro.format));
    let names = BTreeSet::from_iter(sides.map(|side| side.name));
    let foreign = names.into_iter().filter(|name| !is_built_in(name) && !ours.contains(name));
    foreign.filter_map(|name| name.parse().ok()).collect()
}
