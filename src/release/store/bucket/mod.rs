//! Repositories in a bucket.
//!
//! A run works out its change without writing anything. It then takes its turn, and goes ahead
//! only if the bucket is still as it saw it. If not, it keeps the turn and works the change out again.

mod clock;
mod objects;
mod s3;
mod turn;
mod view;
mod writer;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::update::{Update, catalog_signature_file, pending_catalog};
use super::{Place, side_by_side};
use crate::base::error::{Blame, Error, Result};
use crate::base::output::OutputDir;
use crate::base::sync::locked;
use crate::base::ui::Ui;
use crate::manifest::catalog;
use crate::model::key_file;
use s3::S3;
use turn::Turn;
use view::View;
use writer::Writer;

const ATTEMPTS: u32 = 12;

pub struct Bucket {
    s3: Arc<S3>,
    pub view: View,
    turn: Mutex<Option<Arc<Turn>>>,
    /// Unknown until the first turn.
    honours_conditions: OnceLock<bool>,
    was_overtaken: AtomicBool,
}

impl Bucket {
    /// From `s3://BUCKET/PREFIX`. Downloads go in `scratch`.
    pub fn new(location: &str, scratch: &Path, ui: &Ui) -> Result<Self> {
        let s3 = Arc::new(S3::new(location, ui)?);
        Ok(Self {
            view: View::new(s3.clone(), scratch.to_owned()),
            s3,
            turn: Mutex::default(),
            honours_conditions: OnceLock::new(),
            was_overtaken: AtomicBool::new(false),
        })
    }

    /// Runs `work` again whenever another run got in its way, and then ends the turn.
    pub fn until_settled<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let mut attempt = 1;
        let outcome = loop {
            self.view.forget();
            match work() {
                Err(error) if attempt < ATTEMPTS && self.another_run_explains(&error) => {}
                outcome => break outcome,
            }
            let note = "another run has changed the bucket; going on from what is there now";
            self.s3.client.ui.note(note);
            attempt += 1;
        };
        *locked(&self.turn) = None;
        outcome
    }

    fn another_run_explains(&self, error: &Error) -> bool {
        if self.was_overtaken.swap(false, Ordering::SeqCst) {
            return true;
        }
        let turn = locked(&self.turn).clone();
        match turn {
            Some(turn) => !turn.is_held(),
            // Files that were read while another run wrote them can look damaged.
            None => error.blame == Blame::Input && self.view.is_outdated().unwrap_or(false),
        }
    }

    /// With no updates, it still clears away what killed runs have left.
    pub fn commit(
        &self,
        updates: &[Update],
        out: &OutputDir,
        landed: &mut dyn FnMut(&Place),
    ) -> Result<()> {
        if updates.is_empty() && self.leftover_markers()?.is_empty() {
            return Ok(());
        }
        let turn = self.take_turn()?;
        let leftovers = self.leftover_markers()?;
        let writer = Writer {
            s3: &self.s3,
            view: &self.view,
            turn: &turn,
            before: &*self.view.listing()?,
            honours_conditions: self.honours_conditions(&turn)?,
            was_overtaken: &self.was_overtaken,
        };
        let mut obsolete = writer.write(updates, out, landed)?;
        obsolete.extend(leftovers.into_iter().filter(|path| path != turn.marker()));
        self.view.forget();
        self.s3.delete(&obsolete, turn.deadline())
    }

    /// The entry points go first, and the catalogs last, so that a run that is cut off can be repeated.
    pub fn remove(&self, places: &[Place]) -> Result<()> {
        let turn = self.take_turn()?;
        let listing = self.view.listing()?;
        let mut indexes = Vec::new();
        let mut others = Vec::new();
        let mut records = Vec::new();
        for place in places {
            let folder = format!("{place}/");
            for (path, name) in
                listing.keys().filter_map(|it| Some((it, it.strip_prefix(&folder)?)))
            {
                let is_record = name == catalog::FILE
                    || name == catalog_signature_file()
                    || name == key_file(place.format)
                    || name == Place::ANY_DISTRO_MARKER
                    || pending_catalog(path).is_some();
                if is_record {
                    records.push(path.clone());
                } else if writer::is_entry_point(name) {
                    indexes.push(path.clone());
                } else {
                    others.push(path.clone());
                }
            }
        }
        let left_behind =
            listing.keys().filter(|path| is_temporary(path) && *path != turn.marker());
        records.extend(left_behind.cloned());
        self.view.forget();
        [indexes, others, records].iter().try_for_each(|step| self.s3.delete(step, turn.deadline()))
    }

    /// Fails, for `until_settled` to try again, if the bucket has changed since this run read it.
    fn take_turn(&self) -> Result<Arc<Turn>> {
        let mut current = locked(&self.turn);
        if let Some(turn) = current.as_ref().filter(|turn| turn.is_held()) {
            return Ok(turn.clone());
        }
        *current = None;
        let turn = current.insert(Arc::new(Turn::take(&self.s3)?));
        if self.view.is_outdated()? {
            self.was_overtaken.store(true, Ordering::SeqCst);
            return Err(Error::machine(format!("other runs keep changing {}", self.s3.label("")))
                .help("run the command again"));
        }
        Ok(turn.clone())
    }

    /// The first call also warns of what this machine and the store disagree on.
    fn honours_conditions(&self, turn: &Turn) -> Result<bool> {
        if let Some(known) = self.honours_conditions.get() {
            return Ok(*known);
        }
        let ui = &self.s3.client.ui;
        let honours_conditions = turn.store_honours_conditions()?;
        if !honours_conditions {
            ui.note("this store lacks conditional writes, so two runs are kept apart only by taking turns");
        }
        let skew = jiff::Timestamp::now().as_second() - self.s3.clock.now();
        if skew.abs() > s3::LIFETIME {
            ui.warn(format_args!(
                "this machine's clock, which dates the indexes, is {} minutes from the store's",
                skew.abs() / 60
            ));
        }
        Ok(*self.honours_conditions.get_or_init(|| honours_conditions))
    }

    /// The temporary files, and the markers of catalogs that were never written or have been replaced.
    fn leftover_markers(&self) -> Result<BTreeSet<String>> {
        let listing = self.view.listing()?;
        let pending = listing.keys().filter_map(|path| Some((path, pending_catalog(path)?)));
        let orphans = side_by_side(&Vec::from_iter(pending), |(path, awaited)| {
            let is_current = self.view.sha256(&awaited.path)?.as_deref() == Some(awaited.sha256);
            Ok((!is_current).then(|| (*path).clone()))
        })?;
        let temporary = listing.keys().filter(|path| is_temporary(path)).cloned();
        Ok(orphans.into_iter().flatten().chain(temporary).collect())
    }
}

fn is_temporary(path: &str) -> bool {
    path.starts_with(turn::FOLDER) || path.starts_with(writer::UPLOADS)
}
