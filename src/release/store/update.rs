//! One repository's next state, as a list of files to write and to delete.

use std::collections::BTreeMap;

use super::Place;
use crate::base::digest;
use crate::base::error::Result;
use crate::base::output::{Change, OutputDir, Staged};
use crate::base::path::RelativePath;
use crate::manifest::{SIGNATURE_SUFFIX, catalog};

pub struct Update {
    pub place: Place,
    /// Packages, manifests and indexes that are named by their digest. No client knows of them yet.
    pub unlisted: BTreeMap<String, Staged>,
    /// More of that kind, which the store has elsewhere.
    pub copies: BTreeMap<String, Original>,
    /// Under the names that clients ask for, each after the files that it refers to.
    pub indexes: Vec<(String, Vec<u8>)>,
    pub catalog: Vec<u8>,
    pub catalog_signature: Option<Vec<u8>>,
    pub removed: Vec<String>,
}

/// A stored file that is to have a second name: a hard link in a folder, and a copy inside a bucket.
#[derive(Clone)]
pub struct Original {
    pub place: Place,
    pub name: String,
    /// What the catalog of its place says. A file that has other bytes is not copied.
    pub sha256: String,
}

/// The catalog that a marker holds the signature of.
pub(super) struct PendingCatalog<'a> {
    pub path: String,
    pub sha256: &'a str,
}

impl Original {
    pub(super) fn path(&self) -> Result<RelativePath> {
        self.place.file(&self.name)
    }
}

impl Update {
    pub(super) fn into_changes(self, out: &OutputDir) -> Result<Vec<Change>> {
        let signature = self.catalog_signature.map(|it| (catalog_signature_file(), it));
        let mut changes = Vec::new();
        for (name, staged) in self.unlisted {
            changes.push(Change::Put(self.place.file(&name)?, staged));
        }
        for (name, original) in self.copies {
            let link = out.stage_link(&out.root().join(original.path()?))?;
            changes.push(Change::Put(self.place.file(&name)?, link));
        }
        for (name, bytes) in self
            .indexes
            .into_iter()
            .chain(signature)
            .chain([(catalog::FILE.to_owned(), self.catalog)])
        {
            changes.push(Change::Put(self.place.file(&name)?, out.stage_bytes(&bytes)?));
        }
        for name in self.removed {
            changes.push(Change::Remove(self.place.file(&name)?));
        }
        Ok(changes)
    }
}

pub fn catalog_signature_file() -> String {
    format!("{}{SIGNATURE_SUFFIX}", catalog::FILE)
}

/// Where a bucket holds this catalog's signature, from before it is written until its run has finished.
pub fn pending_file(catalog: &[u8]) -> String {
    format!("pending/{}{SIGNATURE_SUFFIX}", digest::sha256(catalog))
}

/// `None` unless `path`, which starts at the store's root, is such a marker.
pub(super) fn pending_catalog(path: &str) -> Option<PendingCatalog<'_>> {
    let (folder, name) = path.rsplit_once("/pending/")?;
    let sha256 = name.strip_suffix(SIGNATURE_SUFFIX)?;
    let is_digest = hex::decode(sha256).is_ok_and(|bytes| bytes.len() == 32);
    is_digest.then(|| PendingCatalog { path: format!("{folder}/{}", catalog::FILE), sha256 })
}
