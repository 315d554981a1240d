//! One run on a store. A verb works out every repository's next state, the gate judges them all, and
//! only then is any written.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::change::{Change, Verdict};
use super::repository::Repository;
use super::summary::Summary;
use super::trust::{Signing, Tools};
use super::withdrawals::Withdrawals;
use crate::base::error::{Error, Result, nearest};
use crate::base::ui::Ui;
use crate::config::{Config, RepositorySpec};
use crate::manifest::catalog;
use crate::model::{BaseUrl, Channel, ChannelPattern, Distro};
use crate::release::gate::{Gate, Refusal};
use crate::release::sign;
use crate::release::store::{Place, RepoStore};

/// Where a run works, and with what.
#[derive(Clone, Copy)]
pub struct Workplace<'a> {
    /// One that is opened only to read makes the run a dry one.
    pub store: &'a RepoStore,
    pub signing: Signing<'a>,
    pub gate: &'a Gate,
    pub config: &'a Config,
    /// The flag, which beats the config.
    pub base_url: Option<&'a BaseUrl>,
    /// For output that must not depend on the clock.
    pub fixed_date: Option<u32>,
    pub ui: &'a Ui,
}

/// The repositories that a verb has opened, to give them their next state.
pub struct Workbench<'a> {
    pub workplace: Workplace<'a>,
    /// Every repository that the store had when the run began.
    pub places: BTreeSet<Place>,
    withdrawals: Arc<Withdrawals>,
    repositories: BTreeMap<Place, Repository<'a>>,
}

type Plan<'p, 'a> = &'p dyn Fn(&mut Workbench<'a>) -> Result<()>;

impl<'a> Workplace<'a> {
    /// `plan` runs again if another run changes a bucket meanwhile.
    pub fn change(self, plan: Plan<'_, 'a>) -> Result<Verdict> {
        let mut landed = BTreeMap::new();
        let refusals = self.store.until_settled(|| self.attempt(plan, &mut landed))?;
        Ok(Verdict { repositories: landed.into_values().collect(), refusals })
    }

    fn attempt(
        self,
        plan: Plan<'_, 'a>,
        landed: &mut BTreeMap<Place, Summary>,
    ) -> Result<Vec<Refusal>> {
        let places = self.store.places()?;
        let admission = self.tools().admit_run(&places)?;
        if !admission.refusals.is_empty() {
            return Ok(admission.refusals);
        }

        let withdrawals = Arc::new(Withdrawals::among(&places));
        let mut bench =
            Workbench { workplace: self, places, withdrawals, repositories: BTreeMap::new() };
        plan(&mut bench)?;
        let repositories = bench.repositories.into_values().collect();
        let mut change = Change::new(self.tools(), repositories, self.base_url)?;
        check_apart(&change, &bench.places)?;
        self.announce_new_channels(&change, &bench.places);

        let refusals = change.judge(admission.seal.as_ref())?;
        if refusals.is_empty() {
            change.write(self.fixed_date, landed)?;
        }
        Ok(refusals)
    }

    /// A mistyped name would otherwise pass for a release.
    fn announce_new_channels(self, change: &Change<'_>, places: &BTreeSet<Place>) {
        let Self { store, ui, .. } = self;
        let new = live_channels(change.new_places());
        let old = Vec::from_iter(live_channels(places.iter()));
        for channel in new.into_iter().filter(|it| !old.is_empty() && !old.contains(it)) {
            let others = match nearest(channel, &old) {
                Some(name) => format!("the nearest there is {name}"),
                None => format!("it already has {}", old.join(", ")),
            };
            ui.note(format_args!("{channel} is a new channel in {}; {others}", store.name()));
        }
    }

    /// Ours, in the channels that match.
    pub fn places_in(self, channel: Option<&ChannelPattern>) -> Result<Vec<Place>> {
        let mut ours = Vec::new();
        for place in self.store.places_in(channel)? {
            ours.extend(self.store.has(&place, catalog::FILE)?.then_some(place));
        }
        if ours.is_empty() {
            let message =
                format!("{} holds no repository with a {}", self.store.name(), catalog::FILE);
            return Err(Error::input(message).help("restore that file from a copy"));
        }
        Ok(ours)
    }

    fn tools(self) -> Tools<'a> {
        let Self { store, signing, gate, ui, .. } = self;
        Tools { store, signing, gate, now: self.fixed_date.unwrap_or_else(sign::now), ui }
    }

    /// To read from. No change to it is kept.
    pub fn peek(self, place: &Place) -> Result<Repository<'a>> {
        let found = Repository::open(self.tools(), place, &self.config.file.repository)?;
        found.ok_or_else(|| {
            Error::machine(format!("{} has gone", self.store.label(&place.to_string())))
        })
    }
}

impl<'a> Workbench<'a> {
    pub fn existing(&mut self, place: &Place) -> Result<&mut Repository<'a>> {
        Ok(match self.repositories.entry(place.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.workplace.peek(place)?.heeding(&self.withdrawals))
            }
        })
    }

    /// Makes it if need be.
    pub fn home(
        &mut self,
        channel: Channel,
        distro: &Distro,
        spec: &'a RepositorySpec,
    ) -> Result<&mut Repository<'a>> {
        let place = Place::of(&channel, distro);
        let tools = self.workplace.tools();
        let repository = match self.repositories.entry(place) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let repository = match Repository::open(tools, new.key(), spec)? {
                    Some(found) => found,
                    None => Repository::create(tools, new.key(), spec, distro)?,
                };
                new.insert(repository.heeding(&self.withdrawals))
            }
        };
        repository.spec = spec;
        Ok(repository)
    }

    /// Those that are open, as the run has left them so far.
    pub fn repositories(&self) -> impl Iterator<Item = &Repository<'a>> {
        self.repositories.values()
    }

    /// Works on all the open repositories at once.
    pub fn for_each<R: Send>(
        &mut self,
        work: impl Fn(&mut Repository<'a>) -> Result<R> + Send + Sync,
    ) -> Result<Vec<R>> {
        sign::for_each(
            self.workplace.signing.signer,
            self.repositories.values_mut().collect(),
            work,
        )
    }
}

/// A repository's folder is replaced whole, so no other may lie in it.
fn check_apart(change: &Change<'_>, places: &BTreeSet<Place>) -> Result<()> {
    for new in change.new_places() {
        let mut others = places.iter().chain(change.new_places());
        if let Some(other) = others.find(|other| new.overlaps(other)) {
            let message = format!("{new} would share its folder with the repository {other}");
            return Err(Error::input(message).help("choose another channel"));
        }
    }
    Ok(())
}

/// The names of their channels, less the snapshots.
fn live_channels<'p>(places: impl Iterator<Item = &'p Place>) -> BTreeSet<&'p str> {
    places.filter(|place| !place.channel.is_snapshot()).map(|place| &*place.channel).collect()
}
