//! Copies packages from one channel to another, with what they need.

use std::collections::BTreeSet;

use super::soak::{self, Hold, Holds, Soak};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::manifest::catalog::{Catalog, Published};
use crate::manifest::log::Deed;
use crate::model::{Channel, ChannelPattern, PackageVersion, Time};
use crate::release::repo::{Offer, Selector, Verdict, Waiting, Workbench, Workplace};
use crate::release::sign;
use crate::release::solve::{Installable, Universe};
use crate::release::store::Place;

pub struct Promotion<'a> {
    pub from: &'a ChannelPattern,
    pub to: &'a ChannelPattern,
    /// Keeps it to the channels that match, at either end.
    pub only: Option<&'a ChannelPattern>,
    /// None means all.
    pub packages: &'a [Selector],
    pub soak: Soak,
}

pub fn promote(promotion: &Promotion<'_>, workplace: Workplace<'_>) -> Result<Verdict> {
    let Promotion { from, only, packages, .. } = *promotion;
    workplace.change(&|bench| {
        let (mut routes, mut catalogs) = (Vec::new(), Vec::new());
        for place in workplace.places_in(Some(from))? {
            let target = promotion.target_of(&place.channel)?;
            if only.is_none_or(|it| it.matches(&place.channel) || it.matches(&target)) {
                catalogs.push(workplace.peek(&place)?.catalog);
                routes.push((place, target));
            }
        }
        if routes.is_empty() {
            return Err(Error::input("--channel matches none of the channels of --from and --to"));
        }
        for catalog in &mut catalogs {
            catalog.kept_out.clear();
            catalog.withdrawn.clear();
        }
        packages.iter().try_for_each(|it| it.check_known("promote", &Vec::from_iter(&catalogs)))?;
        for ((place, target), source) in routes.into_iter().zip(&catalogs) {
            let is_chosen = |(name, it): &(&RelativePath, &Published)| {
                let is_named = packages
                    .iter()
                    .any(|selector| selector.matches(&it.package, &it.version, source.tag_of(it)));
                !it.is_source
                    && (is_named || packages.is_empty())
                    && promotion.may_move(name, it, &target, workplace.ui)
            };
            let chosen =
                Vec::from_iter(source.packages.iter().filter(is_chosen).map(|(name, _)| name));
            if !chosen.is_empty() {
                promotion.copy(bench, &place, source, target, &chosen)?;
            }
        }
        Ok(())
    })
}

/// An old kube-repo is of no use to a channel that already has a newer one.
fn is_superseded(published: &Published, target: &Catalog) -> bool {
    let Some(subscribes) = &published.subscribes else {
        return false;
    };
    let version = PackageVersion::new(&published.version);
    let is_newer = |other: &Published| {
        other.package == published.package
            && other.subscribes.as_ref().is_some_and(|it| it.channel == subscribes.channel)
            && PackageVersion::new(&other.version).cmp_in(&version, target.distro.format).is_gt()
    };
    target.packages.values().any(is_newer)
}

impl Promotion<'_> {
    /// Another channel's kube-repo would take this one's nodes there.
    fn may_move(
        &self,
        name: &RelativePath,
        published: &Published,
        target: &Channel,
        ui: &Ui,
    ) -> bool {
        let Some(subscribes) = published.subscribes.as_ref().filter(|it| it.channel != *target)
        else {
            return true;
        };
        // That is how `ship` promotes, and it gives each channel its own.
        if !self.soak.awaits_verify {
            let other = &subscribes.channel;
            ui.note(format_args!("{name} subscribes to {other}, so it stays out of {target}"));
        }
        false
    }

    fn target_of(&self, source: &Channel) -> Result<Channel> {
        let Self { from, to, .. } = self;
        // testing/v1.34 tells its minor as well as testing/{minor} does.
        let minor = from.minor_in(source).or_else(|| {
            source.split('/').find_map(|it| ChannelPattern::default().minor_in(&it.parse().ok()?))
        });
        if to.has_minor() && !from.has_minor() && minor.is_none() {
            return Err(Error::input(format!(
                "nothing in {from} says which minor {to} stands for"
            ))
            .help("name the channel in full"));
        }
        let target = to.of(minor);
        if target == *source {
            return Err(Error::input(format!("--from and --to are both {source}")));
        }
        Ok(target)
    }

    /// `chosen` is sorted.
    fn copy(
        &self,
        bench: &mut Workbench<'_>,
        place: &Place,
        source: &Catalog,
        target: Channel,
        chosen: &[&RelativePath],
    ) -> Result<()> {
        let spec = &bench.workplace.config.file.repository;
        let mut holds = self.soak.holds(source, &target, bench.workplace.gate, Time(sign::now()));
        let repository = bench.home(target, &source.distro, spec)?;
        let is_merged = self.from.has_minor() && !self.to.has_minor();
        let from = if is_merged { self.from.to_string() } else { place.channel.to_string() };
        repository.deed = Deed::Promote { from };
        if repository.summary.is_new {
            repository.take_after(source);
            repository.catalog.label = spec.label.clone().or(source.label.clone());
            repository.catalog.codename = spec.codename.clone();
        }
        let catalog = &repository.catalog;
        let mut chosen = chosen.to_vec();
        if self.packages.is_empty() {
            chosen.retain(|name| !is_superseded(&source.packages[*name], catalog));
        }
        let mut kept_out = BTreeSet::new();
        for (name, published) in &source.packages {
            if !catalog.packages.contains_key(name) && repository.keeps_out(name, published)? {
                kept_out.insert(name);
            }
        }
        let is_out = |name: &RelativePath| kept_out.contains(name);
        if let Some(name) = chosen.iter().find(|it| !self.packages.is_empty() && is_out(it)) {
            let Published { package, version, .. } = &source.packages[*name];
            return Err(Error::input(format!(
                "{name} was withdrawn, pruned or rolled back from {}",
                repository.place.channel
            ))
            .help(format!("let it in again with `repo --restore {package}={version}`")));
        }
        // What is there already has nothing to wait for, but a record that is held must not follow it.
        let is_there = |name: &RelativePath| catalog.packages.contains_key(name);
        chosen.retain(|name| !is_there(name) || holds.get(*name) != Some(&Hold::UntilVerified));
        holds.retain(|name, _| !is_there(name) && !is_out(name));
        let mut listings = Installable::all_in(catalog)?;
        // What is there already, or goes there anyway, serves before anything that would have to follow.
        listings.iter_mut().for_each(|it| it.is_preferred = true);
        for (name, published) in source.packages.iter().filter(|(name, it)| {
            !it.is_source && !catalog.packages.contains_key(*name) && !is_out(name)
        }) {
            listings.push(Installable {
                is_preferred: chosen.binary_search(&name).is_ok(),
                ..Installable::read(name, published, place.format)?
            });
        }
        let universe =
            Universe { listings: &listings, distro: &source.distro, more: &spec.distro_supplies };
        let new = chosen.iter().copied().filter(|name| !is_there(name) && !is_out(name));
        let waiting = soak::waiting(&universe, &holds, &new.collect());
        chosen.retain(|name| !waiting.contains_key(*name));
        listings.retain(|it| !holds.contains_key(&it.file) && !waiting.contains_key(&it.file));
        let universe =
            Universe { listings: &listings, distro: &source.distro, more: &spec.distro_supplies };
        let mut files = universe.with_needs(|it| chosen.binary_search(&&it.file).is_ok());
        files.retain(|it| !catalog.packages.contains_key(it));
        files.extend(chosen.iter().copied().cloned());
        files.extend(source.sources_of(&files));
        for name in files {
            repository.offer(&Offer::promoted(place, source, &name), false)?;
        }
        repository.summary.waiting.extend(describe(waiting, source));
        Ok(())
    }
}

fn describe(waiting: Holds, source: &Catalog) -> impl Iterator<Item = Waiting> {
    waiting.into_iter().map(|(file, hold)| {
        let published = &source.packages[&file];
        let until = match hold {
            Hold::Until(time) => Some(time),
            Hold::UntilVerified => None,
        };
        Waiting {
            package: published.package.clone(),
            version: published.version.clone(),
            file,
            until,
        }
    })
}
