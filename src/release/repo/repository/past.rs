//! Keeps a repository's log, and keeps a snapshot as it was made.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Repository;
use crate::base::error::{Error, Result};
use crate::manifest::log::{Deed, LogEntry, Reason};
use crate::model::{Period, Time};
use crate::release::gate::Seal;
use crate::release::sign::Signer;

impl Repository<'_> {
    /// Adds this run's change, if it has changed what is offered or who signs it.
    pub fn write_log(&mut self, time: Time) {
        if let Some(found) = &self.found {
            self.catalog.log = found.catalog.whole_log(found.seal.as_ref().map(Seal::fingerprint));
        }
        let before = self.found.as_ref().map(|found| found.catalog.holdings()).unwrap_or_default();
        let after = self.catalog.holdings();
        let signing = self.tools.signing;
        let last = self.catalog.log.0.last().map(|entry| entry.time.after(Period(1)));
        let mut entry = LogEntry {
            time: time.max(last.unwrap_or_default()),
            deed: self.deed.clone(),
            fingerprint: signing.signer.map(Signer::fingerprint),
            resigned: self.found.is_some() && signing.resign.covers(&self.place),
            ..LogEntry::default()
        };
        for (name, old) in before.iter().filter(|(name, old)| after.get(*name) != Some(old)) {
            let mut kept_out = self.catalog.kept_out.iter();
            let left =
                kept_out.rfind(|it| it.file == *name && it.unsigned_sha256 == old.unsigned_sha256);
            let reason = left.and_then(|it| it.reason).unwrap_or(Reason::Withdrawn);
            entry.removed.insert(name.clone(), reason);
        }
        entry.added =
            after.into_iter().filter(|(name, new)| before.get(name) != Some(new)).collect();
        if entry.resigned || !entry.added.is_empty() || !entry.removed.is_empty() {
            self.catalog.log.0.push(entry);
        }
    }

    /// A snapshot's rpm, signed anew, is to be one file with its channel's again. `seen` has the staged
    /// packages of the run's other repositories, by digest.
    pub fn share_packages(&mut self, seen: &mut BTreeMap<String, PathBuf>) -> Result<()> {
        let staging = &self.tools.store.staging;
        for (name, published) in &self.catalog.packages {
            let Some(staged) = self.new_files.get_mut(&**published.path(name)) else {
                continue;
            };
            let own = staging.staged_path(staged);
            if let Some(same) = seen.get(&published.sha256) {
                *staged = staging.stage_link(same)?;
                fs_err::remove_file(own)?;
            } else {
                seen.insert(published.sha256.clone(), own);
            }
        }
        Ok(())
    }

    /// Asked of every verb's result, so that none can forget it.
    pub(super) fn check_snapshot(&self) -> Result<()> {
        let channel = &self.place.channel;
        if !channel.is_snapshot() {
            return Ok(());
        }
        match &self.found {
            Some(found) if found.catalog.holdings() != self.catalog.holdings() => {
                Err(Error::input(format!("{channel} is a snapshot, whose packages never change"))
                    .help("change the channel itself, and take a snapshot under a new name"))
            }
            None if !matches!(self.deed, Deed::Snapshot { .. }) => {
                Err(Error::input(format!("{channel} is the place of a snapshot"))
                    .help("choose another channel, or make it with `channel snapshot`"))
            }
            _ => Ok(()),
        }
    }
}
