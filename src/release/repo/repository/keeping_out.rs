//! How a file leaves a repository, stays out, and is let in again.

use super::{GRACE, Repository};
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::manifest::catalog::{KeptOut, Published, Reason};
use crate::manifest::test_record::TestRecord;
use crate::model::common_version;
use crate::release::repo::offer::Offer;
use crate::release::repo::selector::Selector;

/// Where a withdrawal holds, or is lifted.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Channel,
    Store,
}

impl Repository<'_> {
    /// Its files go at once. One that was pruned or withdrawn before is withdrawn all the same.
    pub fn withdraw(&mut self, name: &RelativePath, selectors: &[Selector], reach: Reach) {
        if self.keep_out(name, Reason::Withdrawn).is_some() {
            self.summary.files.removed.push(name.clone());
        }
        let catalog = &mut self.catalog;
        let due = catalog.expiring.extract_if(.., |path, _| path.file_name() == &**name).count();
        self.needs_indexes |= due > 0;
        for entry in catalog.kept_out.iter_mut().filter(|it| it.file == *name) {
            self.needs_indexes |= entry.reason != Some(Reason::Withdrawn);
            entry.reason = Some(Reason::Withdrawn);
            entry.record = None;
            if reach == Reach::Channel {
                continue;
            }
            let common = common_version(&entry.version, &entry.dist_tag, self.place.format);
            let names_no_distro =
                selectors.iter().any(|it| it.matches(&entry.package, &common, ""));
            let is_recorded = |known: &KeptOut| {
                known.is_same(entry) && (known.common_version.is_some() || !names_no_distro)
            };
            if !catalog.withdrawn.iter().any(is_recorded) {
                let common_version = names_no_distro.then_some(common);
                catalog.withdrawn.push(KeptOut { common_version, ..entry.clone() });
                self.needs_indexes = true;
            }
        }
    }

    pub fn prune(&mut self, name: &RelativePath) {
        self.retire(name, Reason::Pruned);
        self.summary.files.pruned.push(name.clone());
    }

    pub fn roll_back(&mut self, name: &RelativePath) {
        self.retire(name, Reason::RolledBack);
        self.summary.files.rolled_back.push(name.clone());
    }

    /// Its files stay for a day, for the clients that have the old index and for `--restore`.
    fn retire(&mut self, name: &RelativePath, reason: Reason) {
        let Some(published) = self.keep_out(name, reason) else {
            return;
        };
        let tarballs = published.attached.keys().filter(|path| path.starts_with("source/"));
        for path in tarballs.chain([published.path(name)]) {
            self.expire(path.clone());
        }
    }

    fn keep_out(&mut self, name: &RelativePath, reason: Reason) -> Option<Published> {
        let published = self.catalog.packages.remove(name)?;
        self.catalog.kept_out.push(KeptOut {
            file: name.clone(),
            package: published.package.clone(),
            version: published.version.clone(),
            dist_tag: self.catalog.tag_of(&published).clone(),
            unsigned_sha256: published.unsigned_sha256.clone(),
            reason: Some(reason),
            common_version: None,
            subscribes: published.subscribes.clone(),
            record: Some(published.clone()),
        });
        self.needs_indexes = true;
        Some(published)
    }

    pub(super) fn expire(&mut self, path: RelativePath) {
        self.catalog.expiring.insert(path, self.tools.now.saturating_add(GRACE));
    }

    /// Whether this file was withdrawn, pruned or rolled back here, or withdrawn from the whole store.
    pub fn keeps_out(&self, name: &RelativePath, record: &Published) -> Result<bool> {
        let tag = self.catalog.tag_of(record);
        if self.restoring.iter().any(|it| it.matches(&record.package, &record.version, tag)) {
            return Ok(false);
        }
        Ok(self.catalog.kept_out.iter().any(|it| it.is(name, record))
            || self.withdrawals.hold(self.tools, &self.place, &self.catalog, name, record)?)
    }

    /// Whether these bytes were withdrawn from this channel, or from the whole store.
    pub fn is_withdrawn(&self, name: &RelativePath, unsigned_sha256: &str) -> Result<bool> {
        let record = Published { unsigned_sha256: unsigned_sha256.into(), ..Published::default() };
        let mut own =
            self.catalog.kept_out.iter().filter(|it| it.reason == Some(Reason::Withdrawn));
        Ok(own.any(|it| it.is(name, &record))
            || self.withdrawals.hold(self.tools, &self.place, &self.catalog, name, &record)?)
    }

    /// Records withdrawals from the whole store that no other repository will.
    pub fn inherit_withdrawals(&mut self, withdrawn: &[KeptOut]) {
        for entry in withdrawn {
            if !self.catalog.withdrawn.iter().any(|it| it.is_same(entry)) {
                self.catalog.withdrawn.push(entry.clone());
                self.needs_indexes = true;
            }
        }
    }

    /// For a caller that has settled for itself that the file belongs here, whatever kept it out.
    pub fn offer_regardless(&mut self, offer: &Offer<'_>) -> Result<()> {
        self.catalog.kept_out.retain(|it| !it.is(&offer.name, &offer.record));
        self.add(offer)?;
        self.take_proof(offer, TestRecord::default())
    }

    /// Lets this run offer what `selectors` match, whatever keeps it out.
    pub fn let_in(&mut self, selectors: &[Selector]) {
        self.restoring = selectors.to_vec();
    }

    /// Takes what `selectors` match off the lists, and returns it, the latest to leave first.
    /// The caller must offer each file again.
    pub fn lift(&mut self, selectors: &[Selector], reach: Reach) -> Vec<KeptOut> {
        self.let_in(selectors);
        let is_wanted = |entry: &mut KeptOut| {
            selectors.iter().any(|it| it.matches(&entry.package, &entry.version, &entry.dist_tag))
        };
        if reach == Reach::Store {
            self.needs_indexes |= self.catalog.withdrawn.extract_if(.., is_wanted).count() > 0;
        }
        let mut lifted = Vec::from_iter(self.catalog.kept_out.extract_if(.., is_wanted));
        self.needs_indexes |= !lifted.is_empty();
        lifted.reverse();
        lifted
    }
}
