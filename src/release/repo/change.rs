//! A change to a store, as a value: the next state of each repository that a verb has touched.

use std::collections::BTreeMap;
use std::time::Duration;

use super::repository::Repository;
use super::summary::Summary;
use super::trust::{Resign, Tools};
use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::model::{BaseUrl, Time};
use crate::release::gate::{Refusal, Seal};
use crate::release::sign;
use crate::release::store::{Access, Place};

/// How a verb that writes came out.
#[must_use]
pub struct Verdict {
    /// What was written or, in a dry run, would be.
    pub repositories: Vec<Summary>,
    /// If there is one, nothing was written. Only where another run overtook this one in a bucket
    /// can some `repositories` have landed before.
    pub refusals: Vec<Refusal>,
}

pub struct Change<'a> {
    tools: Tools<'a>,
    repositories: Vec<Repository<'a>>,
}

impl<'a> Change<'a> {
    pub fn new(
        tools: Tools<'a>,
        mut repositories: Vec<Repository<'a>>,
        base_url: Option<&BaseUrl>,
    ) -> Result<Self> {
        let has_news = |it: &Summary| !it.files.kept_out.is_empty() || !it.waiting.is_empty();
        repositories.retain(|it| !it.is_stillborn() || has_news(&it.summary));
        sign::for_each(None, repositories.iter_mut().collect(), |it| it.settle(base_url))?;
        Ok(Self { tools, repositories })
    }

    pub fn new_places(&self) -> impl Iterator<Item = &Place> {
        self.repositories.iter().filter(|it| it.summary.is_new).map(|it| &it.place)
    }

    /// Asks the gate about every repository. What it lets pass becomes a warning in the summary.
    pub fn judge(&mut self, seal: Option<&Seal>) -> Result<Vec<Refusal>> {
        let judge = |repository: &mut Repository<'_>| {
            let judgement = repository.judge(seal)?;
            let summary = &mut repository.summary;
            summary.warnings.extend(judgement.passed.iter().map(ToString::to_string));
            let refusal = |finding| Refusal { path: Some(summary.path.clone()), finding };
            Ok(Vec::from_iter(judgement.refused.into_iter().map(refusal)))
        };
        let refusals = sign::for_each(None, self.repositories.iter_mut().collect(), judge)?;
        Ok(refusals.into_iter().flatten().collect())
    }

    /// A dry run only fills in `landed`. What is there from an earlier attempt keeps its summary.
    pub fn write(
        mut self,
        fixed_date: Option<u32>,
        landed: &mut BTreeMap<Place, Summary>,
    ) -> Result<()> {
        let Tools { store, signing, now, ui, .. } = self.tools;
        // One time for the whole run, so that a rollback to it cannot part one distro from another.
        let is_taken = self.repositories.iter().any(|it| it.is_changed() && it.catalog.date == now);
        let time = Time(if is_taken { now.saturating_add(1) } else { now });
        if signing.resign != Resign::Nothing && store.can_replace_files() {
            let mut seen = BTreeMap::new();
            self.repositories.iter_mut().try_for_each(|it| it.share_packages(&mut seen))?;
        }
        let due = self.repositories.iter_mut();
        let due = due.filter(|it| it.is_changed() && store.access == Access::Write);
        let updates = sign::for_each(signing.signer, due.collect(), |repository| {
            let place = &repository.place;
            ui.detail(format_args!("writing the indexes of {place}"));
            let date = fixed_date.unwrap_or_else(|| date_after(repository.catalog.date, place, ui));
            repository.write_log(time);
            repository.prepare(date)
        })?;

        let mut waiting =
            BTreeMap::from_iter(self.repositories.into_iter().map(|it| (it.place, it.summary)));
        waiting.retain(|place, _| !landed.contains_key(place));
        store.commit(updates, &mut |place| landed.extend(waiting.remove_entry(place)))?;
        landed.extend(waiting);
        Ok(())
    }
}

/// The present time, but always after `last`, since apt and yum ignore an index that is no newer than theirs.
fn date_after(last: u32, repository: &Place, ui: &Ui) -> u32 {
    // apt also refuses a date in the future, so the rest of this second is waited out.
    while sign::now() == last {
        std::thread::sleep(Duration::from_millis(20));
    }
    if sign::now() < last {
        ui.warn(format_args!(
            "{repository} is dated ahead of this machine's clock, and apt will refuse it until that time"
        ));
    }
    sign::now().max(last.saturating_add(1))
}
