//! One run of `repo`.

use std::collections::{BTreeMap, BTreeSet};

use super::change::Verdict;
use super::destination::{Destined, offers_by_minor};
use super::import::Import;
use super::offer::Offer;
use super::repository::Reach;
use super::restore::{Lifted, restore};
use super::selector::Selector;
use super::spare_snapshots::spare_snapshots;
use super::trust::Resign;
use super::workplace::{Workbench, Workplace};
use crate::base::error::{Blame, Error, Result};
use crate::manifest::catalog::Catalog;
use crate::model::{Channel, ChannelPattern, Distro};
use crate::release::sign::BuildFolder;
use crate::release::store::Place;

#[derive(Default)]
pub struct PublishRequest<'a> {
    pub folders: &'a [BuildFolder],
    pub imports: &'a [Import<'a>],
    /// Those of the imports.
    pub distros: &'a [Distro],
    /// Also keeps withdrawing and restoring to these channels.
    pub channel: Option<&'a ChannelPattern>,
    pub skip_existing: bool,
    pub withdrawals: &'a [Selector],
    pub restorations: &'a [Selector],
}

/// A repository that `--remove`, `--restore` and `--resign` cover.
struct Covered {
    place: Place,
    /// As it was found. Its signature is checked when it is opened.
    catalog: Catalog,
}

pub fn publish(request: &PublishRequest<'_>, workplace: Workplace<'_>) -> Result<Verdict> {
    let built = offers_by_minor(request.folders)?;
    let imported = Vec::from_iter(request.imports.iter().map(Import::offer));
    let given = Vec::from_iter(built.iter().map(|it| &it.offer).chain(&imported));
    workplace.change(&|bench| {
        let covered = request.covered(workplace)?;
        let lifted = request.revise(bench, &covered)?;
        request.add_built(bench, &built)?;
        request.add_imports(bench)?;
        request.check_restorations(bench, &covered)?;
        for file in lifted {
            restore(bench, file, &given)?;
        }
        // Last, so that an offer may first have mended a damaged package.
        for Covered { place, .. } in &covered {
            if workplace.signing.resign.covers(place) {
                bench.existing(place)?.resign()?;
            }
        }
        Ok(())
    })
}

impl PublishRequest<'_> {
    fn covered(&self, workplace: Workplace<'_>) -> Result<Vec<Covered>> {
        if workplace.signing.resign == Resign::Nothing
            && self.withdrawals.is_empty()
            && self.restorations.is_empty()
        {
            return Ok(Vec::new());
        }
        let adds = !self.folders.is_empty() || !self.imports.is_empty();
        let places = match workplace.places_in(self.channel) {
            // A first publication may well have --resign.
            Err(error) if error.blame == Blame::Input && adds => Vec::new(),
            places => places?,
        };
        let mut covered = Vec::new();
        for place in places {
            let catalog = workplace.store.catalog(&place)?;
            covered.extend(catalog.map(|catalog| Covered { place, catalog }));
        }
        Ok(covered)
    }

    /// Applies `--remove`, and returns the files that `--restore` must bring back.
    fn revise(&self, bench: &mut Workbench<'_>, covered: &[Covered]) -> Result<Vec<Lifted>> {
        let catalogs = Vec::from_iter(covered.iter().map(|it| &it.catalog));
        self.withdrawals.iter().try_for_each(|it| it.check_known("remove", &catalogs))?;
        let reach = if self.channel.is_some() { Reach::Channel } else { Reach::Store };
        let mut lifted = Vec::new();
        for Covered { place, catalog } in covered {
            let files = |selectors: &[Selector]| {
                BTreeSet::from_iter(selectors.iter().flat_map(|it| it.files_in(catalog)))
            };
            let mut withdrawn = files(self.withdrawals);
            let restored = files(self.restorations);
            if let Some(name) = withdrawn.intersection(&restored).next() {
                return Err(Error::input(format!("--remove and --restore both match {name}")));
            }
            // A snapshot that is named is opened, to be told that it never changes.
            let is_spared = place.channel.is_snapshot() && reach == Reach::Store;
            if is_spared {
                withdrawn.clear();
            }
            let lifts = !restored.is_empty() && (!is_spared || !catalog.withdrawn.is_empty());
            if withdrawn.is_empty() && !lifts {
                continue;
            }
            let repository = bench.existing(place)?;
            withdrawn.iter().for_each(|name| repository.withdraw(name, self.withdrawals, reach));
            let entries = repository.lift(self.restorations, reach).into_iter();
            lifted.extend(entries.map(|entry| Lifted { place: place.clone(), entry }));
        }
        spare_snapshots(bench, self.withdrawals, reach)?;
        Ok(lifted)
    }

    fn add_built(&self, bench: &mut Workbench<'_>, built: &[Destined<'_>]) -> Result<()> {
        let config = bench.workplace.config;
        let mut by_place = BTreeMap::<Place, Vec<&Offer<'_>>>::new();
        for Destined { build, minor, distro, offer } in built {
            let spec = config.repository_of(build.settings.release.as_ref());
            let channel =
                self.channel.or(spec.channel.as_ref()).cloned().unwrap_or_default().of(*minor);
            self.check_not_withdrawn(offer, distro)?;
            let place = bench.home(channel, distro, spec)?.place.clone();
            by_place.entry(place).or_default().push(offer);
        }
        bench.for_each(|repository| {
            repository.let_in(self.restorations);
            let mut offers = by_place.get(&repository.place).into_iter().flatten();
            offers.try_for_each(|offer| repository.offer(offer, self.skip_existing))
        })?;
        Ok(())
    }

    fn add_imports(&self, bench: &mut Workbench<'_>) -> Result<()> {
        let spec = &bench.workplace.config.file.repository;
        for channel in self.import_channels(bench.workplace)? {
            for import in self.imports {
                for distro in import.homes(self.distros)? {
                    let offer = import.offer();
                    self.check_not_withdrawn(&offer, distro)?;
                    let repository = bench.home(channel.clone(), distro, spec)?;
                    repository.let_in(self.restorations);
                    repository.offer(&offer, self.skip_existing)?;
                }
            }
        }
        Ok(())
    }

    /// Asked after the offers, which may be the first that a channel sees of a withdrawn file.
    fn check_restorations(&self, bench: &Workbench<'_>, covered: &[Covered]) -> Result<()> {
        let found = covered.iter().map(|it| &it.catalog);
        let catalogs = Vec::from_iter(found.chain(bench.repositories().map(|it| &it.catalog)));
        self.restorations.iter().try_for_each(|it| it.check_known("restore", &catalogs))
    }

    fn check_not_withdrawn(
        &self,
        Offer { name, record, .. }: &Offer<'_>,
        distro: &Distro,
    ) -> Result<()> {
        match self
            .withdrawals
            .iter()
            .find(|it| it.matches(&record.package, &record.version, &distro.dist_tag))
        {
            Some(withdrawal) => Err(Error::input(format!(
                "{name} would publish what --remove {withdrawal} withdraws"
            ))
            .help("withdraw it in a run of its own")),
            None => Ok(()),
        }
    }

    /// An import has no minor, so `{minor}` is each one that is there.
    fn import_channels(&self, workplace: Workplace<'_>) -> Result<BTreeSet<Channel>> {
        match self.channel.or(workplace.config.file.repository.channel.as_ref()) {
            _ if self.imports.is_empty() => Ok(BTreeSet::new()),
            Some(pattern) if pattern.has_minor() => {
                Ok(workplace.places_in(Some(pattern))?.into_iter().map(|it| it.channel).collect())
            }
            Some(name) => Ok([name.of(None)].into()),
            None => Err(Error::input("--import needs --channel").help(
                "name one, such as v1.34, or write `{minor}` for every minor that the store has",
            )),
        }
    }
}
