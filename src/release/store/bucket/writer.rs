//! Writes repositories to a bucket, where no two files change together.
//!
//! Each step is done for all of a run's repositories side by side, and ends before the next
//! begins, so a client never hears of a file that is not there. A catalog goes before its indexes.
//! After a kill it is therefore ahead of them, and the next run writes them again.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempPath;

use super::objects::{Caching, Condition, Listing, Put, Upload};
use super::s3::{Payload, S3, lost_turn};
use super::turn::Turn;
use super::view::View;
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::output::{OutputDir, Staged};
use crate::base::path::RelativePath;
use crate::manifest::{SIGNATURE_SUFFIX, catalog};
use crate::release::store::update::{Original, Update, catalog_signature_file, pending_file};
use crate::release::store::{Place, side_by_side};

/// Where a package waits for its real name, on a store that has no conditions.
pub const UPLOADS: &str = ".kubesmith-uploads/";
/// What a client asks for first, and so what leads it to every other file.
const ENTRY_POINTS: [&str; 3] = ["InRelease", "Release", "repodata/repomd.xml"];
const ENTRY_SIGNATURES: [&str; 2] = ["Release.gpg", "repodata/repomd.xml.asc"];

pub struct Writer<'a> {
    pub s3: &'a S3,
    pub view: &'a View,
    pub turn: &'a Turn,
    /// The bucket as it was when the turn began.
    pub before: &'a Listing,
    pub honours_conditions: bool,
    /// Set when a file turns out to have changed all the same.
    pub was_overtaken: &'a AtomicBool,
}

/// One request of a step.
enum Write<'a> {
    Upload(&'a Staged),
    Bytes(&'a [u8]),
    Copy(&'a Original),
}

impl Writer<'_> {
    /// Returns the paths that are to be deleted next.
    pub fn write(
        &self,
        updates: &[Update],
        out: &OutputDir,
        landed: &mut dyn FnMut(&Place),
    ) -> Result<Vec<String>> {
        self.send_all(updates, out, unlisted_files)?;
        self.add_twins(updates)?;

        let put_catalog = |update: &Update| {
            Ok(self.put_bytes(&update.place.file(catalog::FILE)?, &update.catalog))
        };
        let outcomes = side_by_side(updates, put_catalog)?;
        for (update, _) in updates.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()) {
            landed(&update.place);
        }
        outcomes.into_iter().collect::<Result<()>>()?;

        self.send_all(updates, out, inner_indexes)?;
        side_by_side(updates, |update| self.put_entry_points(update))?;
        side_by_side(updates, |update| self.check_catalog_is_ours(update))?;
        self.obsolete_files(updates)
    }

    fn send_all(
        &self,
        updates: &[Update],
        out: &OutputDir,
        step: fn(&Update) -> Vec<(String, Write<'_>)>,
    ) -> Result<()> {
        let mut writes = Vec::new();
        for update in updates {
            for (name, write) in step(update) {
                writes.push((update.place.file(&name)?, write));
            }
        }
        side_by_side(&writes, |(path, write)| match write {
            Write::Upload(staged) => {
                let is_signature = path.ends_with(SIGNATURE_SUFFIX);
                let caching = if is_signature { Caching::Revalidate } else { Caching::Forever };
                self.put(path, Payload::File(&out.staged_path(staged)), caching)
            }
            Write::Bytes(bytes) => self.put_bytes(path, bytes),
            Write::Copy(original) => self.copy(&original.path()?, path),
        })?;
        Ok(())
    }

    /// Also for the rpms that are there already, if they lack one.
    fn add_twins(&self, updates: &[Update]) -> Result<()> {
        let mut originals = BTreeSet::new();
        for update in updates {
            let folder = format!("{}/", update.place);
            let old = self.before.keys().filter(|path| path.starts_with(&folder));
            let lacks_twin =
                |path: &&String| twin_of(path).is_some_and(|twin| !self.before.contains_key(&twin));
            originals.extend(old.filter(lacks_twin).cloned());
            for name in &update.removed {
                originals.remove(&format!("{folder}{name}"));
            }
            let new = update.unlisted.keys().chain(update.copies.keys());
            originals.extend(new.map(|name| format!("{folder}{name}")));
        }
        let pairs =
            Vec::from_iter(originals.iter().filter_map(|path| Some((path, twin_of(path)?))));
        side_by_side(&pairs, |(path, twin)| self.s3.copy(path, None, twin, self.turn.deadline()))?;
        Ok(())
    }

    /// One after another, so that a signature and its index disagree for one request only.
    fn put_entry_points(&self, update: &Update) -> Result<()> {
        let mut replaced_signature: Option<(RelativePath, Arc<TempPath>)> = None;
        for (name, bytes) in update.indexes.iter().filter(|(name, _)| is_entry_point(name)) {
            let path = update.place.file(name)?;
            let is_signature = ENTRY_SIGNATURES.contains(&name.as_str());
            let old_signature = if is_signature { self.view.download(&path)? } else { None };
            if let Err(error) = self.put_bytes(&path, bytes) {
                // The new index has not come, so the old signature is the right one again.
                if let Some((path, old)) = &replaced_signature {
                    let _ = self.put_back(path, Payload::File(old));
                }
                return Err(error);
            }
            replaced_signature = old_signature.map(|old| (path, old));
        }
        Ok(())
    }

    fn put_back(&self, path: &str, payload: Payload<'_>) -> Result<()> {
        if !self.was_overtaken.load(Ordering::SeqCst) {
            let upload = Upload::new(payload, Caching::Revalidate)?;
            self.s3.put(path, &upload, None, Some(self.turn.deadline()))?;
        }
        Ok(())
    }

    /// A writer that takes no turn, such as an older kubesmith, may list what we are about to delete.
    fn check_catalog_is_ours(&self, update: &Update) -> Result<()> {
        let path = update.place.file(catalog::FILE)?;
        let sha256 = self.s3.stat(&path)?.and_then(|stat| stat.sha256);
        if sha256 != Some(digest::sha256(&update.catalog)) {
            return Err(self.overtaken(&path));
        }
        Ok(())
    }

    /// The markers come last, since they say that the work is not finished.
    fn obsolete_files(&self, updates: &[Update]) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for update in updates {
            for name in &update.removed {
                let path = update.place.file(name)?;
                paths.extend(twin_of(&path));
                paths.push(path.to_string());
            }
        }
        for update in updates {
            paths.push(update.place.file(&pending_file(&update.catalog))?.to_string());
        }
        Ok(paths)
    }

    fn copy(&self, original: &str, path: &str) -> Result<()> {
        let etag_of = |path: &str| self.before.get(path).map(|entry| &entry.etag);
        if etag_of(path).is_some() && etag_of(path) == etag_of(original) {
            return Ok(());
        }
        self.s3.copy(original, etag_of(original), path, self.turn.deadline())
    }

    fn put_bytes(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.put(path, Payload::Bytes(bytes), Caching::Revalidate)
    }

    /// Sends nothing that is there already, and replaces only what was there when the turn began.
    fn put(&self, path: &str, payload: Payload<'_>, caching: Caching) -> Result<()> {
        let upload = Upload::new(payload, caching)?;
        let old_etag = self.before.get(path).map(|entry| &entry.etag);
        if old_etag == Some(&upload.usual_etag()) {
            return Ok(());
        }
        if !self.turn.is_held() {
            return Err(lost_turn());
        }
        // Such a file cannot have a deadline, as a proxy may pass it on only once it has all of it.
        let may_be_large = matches!(caching, Caching::Forever);
        if may_be_large && !self.honours_conditions && !path.contains(&upload.sha256) {
            return self.put_by_copy(path, &upload);
        }
        let condition = if self.honours_conditions {
            Some(old_etag.map_or(Condition::Absent, Condition::Unchanged))
        } else {
            None
        };
        let deadline = if may_be_large { None } else { Some(self.turn.deadline()) };
        let error = match self.s3.put(path, &upload, condition, deadline) {
            Ok(Put::Done) => return Ok(()),
            Ok(Put::ConditionFailed) => self.changed_error(path),
            Ok(Put::ConditionUnsupported) => {
                Error::machine(format!("the store refused {}", self.s3.label(path)))
            }
            Err(error) => error,
        };

        // The answer does not always tell what happened, so the file itself must.
        let Ok(now) = self.s3.stat(path) else {
            return Err(error);
        };
        match now {
            // An attempt succeeded, and its answer was lost.
            Some(stat) if stat.sha256.as_ref() == Some(&upload.sha256) => Ok(()),
            // Some stores refuse a condition by hanging up.
            _ if now.as_ref().map(|stat| &stat.etag) != old_etag => Err(self.overtaken(path)),
            _ => Err(error),
        }
    }

    /// With no condition and no deadline, a late upload could replace another run's file of that name.
    fn put_by_copy(&self, path: &str, upload: &Upload<'_>) -> Result<()> {
        let waiting = format!("{UPLOADS}{}/{path}", upload.sha256);
        self.s3.put(&waiting, upload, None, None)?;
        self.s3.copy(&waiting, None, path, self.turn.deadline())?;
        self.s3.delete_one(&waiting, Some(self.turn.deadline()))
    }

    fn overtaken(&self, path: &str) -> Error {
        self.was_overtaken.store(true, Ordering::SeqCst);
        self.changed_error(path)
    }

    fn changed_error(&self, path: &str) -> Error {
        Error::machine(format!("other runs keep changing {}", self.s3.label(path)))
            .help("run the command again")
    }
}

/// What no client knows of yet, and the marker that holds the new catalog's signature.
fn unlisted_files(update: &Update) -> Vec<(String, Write<'_>)> {
    let signature = update.catalog_signature.as_deref().unwrap_or(b"unsigned\n");
    let mut writes = vec![(pending_file(&update.catalog), Write::Bytes(signature))];
    writes.extend(update.unlisted.iter().map(|(name, file)| (name.clone(), Write::Upload(file))));
    writes.extend(update.copies.iter().map(|(name, file)| (name.clone(), Write::Copy(file))));
    // Without it, a run that is cut off would leave a catalog that seems to be another place's.
    let marker = update.indexes.iter().filter(|(name, _)| name == Place::ANY_DISTRO_MARKER);
    writes.extend(marker.map(|(name, bytes)| (name.clone(), Write::Bytes(bytes))));
    writes
}

/// What an entry point refers to by name, and the catalog's signature.
fn inner_indexes(update: &Update) -> Vec<(String, Write<'_>)> {
    let is_inner = |name: &str| !is_entry_point(name) && name != Place::ANY_DISTRO_MARKER;
    let indexes = update.indexes.iter().filter(|(name, _)| is_inner(name));
    let indexes = indexes.map(|(name, bytes)| (name.clone(), Write::Bytes(bytes)));
    let signature = update.catalog_signature.as_deref().map(Write::Bytes);
    indexes.chain(signature.map(|write| (catalog_signature_file(), write))).collect()
}

pub fn is_entry_point(name: &str) -> bool {
    ENTRY_POINTS.contains(&name) || ENTRY_SIGNATURES.contains(&name)
}

/// S3 reads a `+` in a URL as a space, and zypper does not escape it. So such an rpm has both names.
fn twin_of(path: &str) -> Option<String> {
    let (folder, name) = path.rsplit_once('/')?;
    let needs_twin = name.ends_with(".rpm") && name.contains('+');
    needs_twin.then(|| format!("{folder}/{}", name.replace('+', " ")))
}
