//! Has a channel offer again what it offered at a time, or when a snapshot was taken.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::log::held_at;
use super::snapshot::without_subscribers;
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::Catalog;
use crate::manifest::log::{Deed, Holdings, Logged, Reason};
use crate::model::{ChannelPattern, Commands, Format, PackageVersion, SnapshotName, Time, When};
use crate::release::repo::{Offer, Supplier, Verdict, Workbench, Workplace, find_in_store};
use crate::release::sign;
use crate::release::store::Place;

enum Goal {
    Snapshot(SnapshotName),
    Time(When),
}

/// `to` is a snapshot's name or a time, as the user wrote it.
pub fn rollback(channel: &ChannelPattern, to: &str, workplace: Workplace<'_>) -> Result<Verdict> {
    if channel.of(None).is_snapshot() {
        return Err(Error::input(format!("{channel} is a snapshot, whose packages never change"))
            .help("name the channel with --channel, and the snapshot with --to"));
    }
    let now = Time(sign::now());
    workplace.change(&|bench| {
        let places = workplace.places_in(Some(channel))?;
        let goal = Goal::parse(to, &bench.places, now)?;
        let mut untouched = Vec::new();
        let channels = Vec::from_iter(places.chunk_by(|a, b| a.channel == b.channel));
        for &places in &channels {
            let Some(wanted) = goal.holdings_of(places, bench)? else {
                untouched.push(&places[0].channel);
                continue;
            };
            for (place, wanted) in places.iter().zip(wanted) {
                roll_back(bench, place, &wanted)?;
                bench.existing(place)?.deed = Deed::Rollback { to: goal.to_string() };
            }
        }
        if untouched.len() == channels.len() {
            return Err(Error::input(goal.lacks(channel)).help("`channel log` shows its past"));
        }
        for channel in untouched {
            workplace.ui.warn(format_args!("{}, so it stays as it is", goal.lacks(channel)));
        }
        Ok(())
    })
}

impl Goal {
    /// A snapshot may be named like a date, and then it is the snapshot that is meant.
    fn parse(given: &str, places: &BTreeSet<Place>, now: Time) -> Result<Self> {
        let snapshots = places.iter().filter_map(|place| place.channel.snapshot());
        let names = BTreeSet::from_iter(snapshots.map(|snapshot| snapshot.name));
        let name = SnapshotName::in_path(given).or_else(|| given.parse().ok());
        if let Some(name) = name.filter(|name| names.contains(name)) {
            return Ok(Self::Snapshot(name));
        }
        When::parse(given, now).map(Self::Time).ok_or_else(|| {
            let names = match Vec::from_iter(names.iter().map(|name| &**name)).join(", ") {
                names if names.is_empty() => "there is no snapshot".to_owned(),
                names => format!("the snapshots are {names}"),
            };
            Error::input(format!("{given:?} is neither a snapshot's name nor a time"))
                .help(format!("{names}; write a time like {}", When::SPELLINGS))
        })
    }

    /// What each of one channel's `places` is to offer. `None` if the goal knows no such channel.
    fn holdings_of(
        &self,
        places: &[Place],
        bench: &mut Workbench<'_>,
    ) -> Result<Option<Vec<Holdings>>> {
        let mut copies = BTreeMap::new();
        let when = match self {
            Self::Time(when) => *when,
            Self::Snapshot(name) => {
                let copy = name.copy_of(&places[0].channel)?;
                for place in bench.places.iter().filter(|place| place.channel == copy) {
                    copies.insert(place.distro.clone(), bench.workplace.peek(place)?.catalog);
                }
                let Some(taken) = copies.values().map(|it| it.log.first_time()).min() else {
                    return Ok(None);
                };
                When::second(taken)
            }
        };
        let mut existed = !copies.is_empty();
        let mut all = Vec::new();
        for place in places {
            if let Some(copy) = copies.get(&place.distro) {
                all.push(copy.holdings());
                continue;
            }
            // This also serves for a distro that a snapshot lacks, as its run may have been killed.
            let log = bench.existing(place)?.catalog.whole_log(None);
            existed |= log.first_time() <= when.last;
            let mut holdings = held_at(place, &log, when)?;
            holdings.retain(|_, logged| !logged.subscribes);
            all.push(holdings);
        }
        Ok(existed.then_some(all))
    }

    fn lacks(&self, channel: &str) -> String {
        match self {
            Self::Snapshot(name) => format!("the snapshot {name} has no copy of {channel}"),
            Self::Time(when) => format!("{channel} did not exist at {}", when.last),
        }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot(name) => write!(f, "snapshot {name}"),
            Self::Time(when) => when.first.fmt(f),
        }
    }
}

fn roll_back(bench: &mut Workbench<'_>, place: &Place, wanted: &Holdings) -> Result<()> {
    let repository = bench.existing(place)?;
    let present = without_subscribers(&repository.catalog);
    for (name, logged) in &present {
        if wanted.get(name) != Some(logged) {
            repository.roll_back(name);
        }
    }
    for (name, logged) in wanted {
        if present.get(name) != Some(logged) {
            bring_back(bench, place, name, wanted)?;
        }
    }
    advise_nodes(bench, place)
}

fn bring_back(
    bench: &mut Workbench<'_>,
    place: &Place,
    name: &RelativePath,
    wanted: &Holdings,
) -> Result<()> {
    let logged = &wanted[name];
    let sha256 = &logged.unsigned_sha256;
    let repository = bench.existing(place)?;
    let catalog = &repository.catalog;
    let left =
        catalog.kept_out.iter().rfind(|it| it.file == *name && it.unsigned_sha256 == *sha256);
    // A channel that was removed and made again has no entry for it.
    let entry = left.cloned().unwrap_or_else(|| catalog.bare_entry(name, logged));
    let reason = if repository.is_withdrawn(name, sha256)? {
        "it was withdrawn"
    } else if let Some((home, record)) = find_in_store(bench, place, &entry)? {
        let offer = Offer { name: name.clone(), record, origin: Supplier::Promoted(&home) };
        return bench.existing(place)?.offer_regardless(&offer);
    } else {
        check_dispensable(place, name, wanted)?;
        "it is no longer in the store"
    };
    let summary = &mut bench.existing(place)?.summary;
    summary.warnings.push(format!("{name} is left out, as {reason}"));
    summary.files.left_out.push(name.clone());
    Ok(())
}

/// Nodes get a package's newest version, so without that one there is no going back.
fn check_dispensable(place: &Place, name: &RelativePath, wanted: &Holdings) -> Result<()> {
    let Logged { package, version, .. } = &wanted[name];
    let mut others = wanted.values().filter(|other| other.package == *package);
    if others.any(|other| is_newer(&other.version, version, place.format)) {
        return Ok(());
    }
    let channel = &place.channel;
    Err(Error::input(format!(
        "{name} was the newest {package} in {channel}, and is no longer in the store"
    ))
    .help(format!(
        "first give its build folder to `repo --channel {channel} --restore {package}={version}`"
    )))
}

/// Follows from the catalog alone, so that a run that finishes a killed one says it all again.
fn advise_nodes(bench: &mut Workbench<'_>, place: &Place) -> Result<()> {
    let repository = bench.existing(place)?;
    let catalog = &repository.catalog;
    let newest = newest_versions(catalog);
    let mut downgrades = BTreeSet::new();
    let mut gone = BTreeSet::new();
    for left in catalog.kept_out.iter().filter(|left| left.subscribes.is_none()) {
        match newest.get(&*left.package) {
            Some(version) if is_newer(&left.version, version, place.format) => {
                downgrades.insert((&*left.package, *version));
            }
            None if left.reason == Some(Reason::RolledBack) => {
                gone.insert(&*left.package);
            }
            _ => {}
        }
    }
    let summary = &mut repository.summary;
    if !downgrades.is_empty() {
        let downgrades = Vec::from_iter(downgrades);
        for manager in catalog.distro.managers() {
            let commands = Commands::of(manager);
            let line = format!("{}; {}", commands.refresh(), commands.rollback_to(&downgrades));
            summary.downgrade.push(line);
        }
    }
    for package in gone {
        summary.warnings.push(format!("no {package} is offered now; a node that has one keeps it"));
    }
    Ok(())
}

fn newest_versions(catalog: &Catalog) -> BTreeMap<&str, &str> {
    let mut newest = BTreeMap::new();
    for published in catalog.packages.values().filter(|it| !it.is_source) {
        let version = newest.entry(&*published.package).or_insert(&*published.version);
        if is_newer(&published.version, version, catalog.distro.format) {
            *version = &published.version;
        }
    }
    newest
}

fn is_newer(version: &str, other: &str, format: Format) -> bool {
    PackageVersion::new(version).cmp_in(&PackageVersion::new(other), format).is_gt()
}
