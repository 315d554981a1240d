//! Finds the build that a package file came from, through the manifest one folder above it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{CHECKSUMS, Manifest, Record};
use crate::base::error::{Error, Result};
use crate::model::Distro;

#[derive(Clone)]
pub struct BuiltBy {
    pub distro: Distro,
    pub record: Record,
    /// The same for all the packages of one build.
    pub build: usize,
}

type Described = BTreeMap<PathBuf, BuiltBy>;

/// What each folder's manifest lists.
pub struct Manifests {
    read: ReadFolder,
    listings: BTreeMap<PathBuf, Described>,
    builds_seen: usize,
}

/// Gives a folder's manifest. A later layer has it, since an old manifest must be rendered.
type ReadFolder = fn(&Path) -> Result<Option<Manifest>>;

impl Manifests {
    pub fn new(read: ReadFolder) -> Self {
        Self { read, listings: BTreeMap::new(), builds_seen: 0 }
    }

    /// `None` when no manifest lists it. A damaged manifest is an error once, and then lists nothing.
    pub fn describe(&mut self, package: &Path) -> Result<Option<BuiltBy>> {
        let real = |path: &Path| fs_err::canonicalize(path).map_err(Error::reading);
        let package = std::path::absolute(package)?;
        let (Some(folder), Some(name)) = (package.parent(), package.file_name()) else {
            return Ok(None);
        };
        // A link may lead out of a build folder, or into one.
        match self.listed(&real(folder)?.join(name))? {
            None => self.listed(&real(&package)?),
            found => Ok(found),
        }
    }

    fn listed(&mut self, package: &Path) -> Result<Option<BuiltBy>> {
        let Some(root) = package.ancestors().nth(2) else {
            return Ok(None);
        };
        if !self.listings.contains_key(root) {
            self.listings.insert(root.to_owned(), Described::new());
            let listing = self.read_listing(root)?;
            self.listings.insert(root.to_owned(), listing);
        }
        Ok(self.listings[root].get(package).cloned())
    }

    fn read_listing(&mut self, root: &Path) -> Result<Described> {
        let manifest = match (self.read)(root) {
            // The name is a common one, and this folder is not one that the user named.
            Err(_) if !root.join(CHECKSUMS).exists() => None,
            other => other?,
        };
        let mut listing = Described::new();
        for build in manifest.iter().flat_map(|manifest| &manifest.builds) {
            self.builds_seen += 1;
            for artifact in &build.artifacts {
                let built_by = BuiltBy {
                    distro: build.distro_of(artifact)?.clone(),
                    record: artifact.record.clone(),
                    build: self.builds_seen,
                };
                listing.insert(root.join(&artifact.path), built_by);
            }
        }
        Ok(listing)
    }
}
