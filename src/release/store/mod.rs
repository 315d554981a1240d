//! Where repositories are kept: a folder, or a bucket.

mod bucket;
mod folder;
mod place;
mod swap;
mod update;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tempfile::{TempDir, TempPath};

pub use place::Place;
pub use update::{Original, Update, catalog_signature_file, pending_file};

use crate::base::error::{Error, Result};
use crate::base::net;
use crate::base::output::OutputDir;
use crate::base::path::RelativePath;
use crate::base::sync::on_threads;
use crate::base::ui::Ui;
use crate::base::{digest, text};
use crate::manifest::catalog::{self, Catalog};
use crate::model::ChannelPattern;
use bucket::Bucket;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Also for a dry run, which stages its files elsewhere.
    Read,
    Write,
}

pub struct RepoStore {
    pub access: Access,
    /// As the user wrote it.
    root: PathBuf,
    bucket: Option<Bucket>,
    /// Where new files wait.
    pub staging: OutputDir,
    _scratch: Option<TempDir>,
    _shared_lock: Option<fs_err::File>,
}

/// A stored file, or a copy that goes when this does.
pub struct LocalFile {
    pub path: PathBuf,
    _copy: Option<Arc<TempPath>>,
}

impl RepoStore {
    pub fn open(root: &Path, access: Access, ui: &Ui) -> Result<Self> {
        let location = bucket_location(root)?;
        let is_in_place = location.is_none() && access == Access::Write;
        let is_read_in_place = location.is_none() && !is_in_place && root.exists();
        let scratch = (!is_in_place)
            .then(|| tempfile::Builder::new().prefix("kubesmith-").tempdir())
            .transpose()?;
        let staging = OutputDir::open(scratch.as_ref().map_or(root, TempDir::path), ui)?;
        let bucket = location.map(|location| Bucket::new(location, staging.scratch(), ui));
        Ok(Self {
            access,
            root: root.to_owned(),
            bucket: bucket.transpose()?,
            staging,
            _scratch: scratch,
            _shared_lock: is_read_in_place.then(|| OutputDir::share(root, ui)).transpose()?,
        })
    }

    /// Whether a file may get new bytes under its old name. A bucket's clients would see the change too soon, or never.
    pub fn can_replace_files(&self) -> bool {
        self.bucket.is_none()
    }

    /// How the user knows a path in it.
    pub fn label(&self, path: &str) -> String {
        self.root.join(path).display().to_string()
    }

    pub fn name(&self) -> String {
        self.root.display().to_string()
    }

    /// Each repository in it, ours or not.
    pub fn places(&self) -> Result<BTreeSet<Place>> {
        let Some(bucket) = &self.bucket else {
            return folder::places(&self.root);
        };
        let listing = bucket.view.listing()?;
        let place_of = |key: &String| {
            let mut folders = key.match_indices('/').map(|(end, _)| (&key[..end], &key[end + 1..]));
            folders.find_map(|(folder, name)| {
                Place::named(folder, |file| listing.contains_key(&format!("{folder}/{file}")))
                    .filter(|it| it.landmarks().contains(&name))
            })
        };
        Ok(listing.keys().filter_map(place_of).collect())
    }

    /// Those in the channels that match, of which there must be one.
    pub fn places_in(&self, channel: Option<&ChannelPattern>) -> Result<Vec<Place>> {
        let (found, others): (Vec<_>, Vec<_>) = self
            .places()?
            .into_iter()
            .partition(|place| channel.is_none_or(|it| it.matches(&place.channel)));
        let error = Error::input(format!("{} holds no repository", self.name()));
        match channel {
            _ if !found.is_empty() => self.preload_catalogs(&found).map(|()| found),
            Some(name) if !others.is_empty() => {
                let error = Error::input(format!("{} in the channel {name}", error.message));
                Err(error.suggest(name, BTreeSet::from_iter(others.iter().map(|it| &*it.channel))))
            }
            _ => Err(error),
        }
    }

    /// Without a look at its signature.
    pub fn catalog(&self, place: &Place) -> Result<Option<Catalog>> {
        let label = self.label(&place.file(catalog::FILE)?);
        self.read(place, catalog::FILE)?
            .map(|bytes| place.parse_catalog(&label, &bytes))
            .transpose()
    }

    pub fn has(&self, place: &Place, name: &str) -> Result<bool> {
        let path = place.file(name)?;
        match &self.bucket {
            Some(bucket) => bucket.view.has(&path),
            None => Ok(self.root.join(path).exists()),
        }
    }

    pub fn local(&self, place: &Place, name: &str) -> Result<Option<LocalFile>> {
        let path = place.file(name)?;
        if let Some(bucket) = &self.bucket {
            return Ok(bucket.view.download(&path)?.map(LocalFile::from));
        }
        let path = self.root.join(path);
        Ok(path.exists().then_some(LocalFile { path, _copy: None }))
    }

    /// For anything but a package. A bucket is asked only once.
    pub fn read(&self, place: &Place, name: &str) -> Result<Option<Vec<u8>>> {
        let file = match &self.bucket {
            Some(bucket) => bucket.view.download_and_keep(&place.file(name)?)?.map(LocalFile::from),
            None => self.local(place, name)?,
        };
        file.map(|file| text::read_bytes(&file.path, catalog::LIMIT)).transpose()
    }

    /// Fetches small files from a bucket side by side, so that reading them takes no further request.
    pub fn preload(&self, paths: &[RelativePath]) -> Result<()> {
        if let Some(bucket) = &self.bucket {
            side_by_side(paths, |path| bucket.view.download_and_keep(path))?;
        }
        Ok(())
    }

    fn preload_catalogs(&self, places: &[Place]) -> Result<()> {
        let mut paths = Vec::new();
        for place in places {
            paths.push(place.file(catalog::FILE)?);
            paths.push(place.file(&catalog_signature_file())?);
        }
        self.preload(&paths)
    }

    /// It takes a bucket's word for a file that we put there.
    pub fn sha256(&self, place: &Place, name: &str) -> Result<Option<String>> {
        match &self.bucket {
            Some(bucket) => bucket.view.sha256(&place.file(name)?),
            None => self.local(place, name)?.map(|file| file.sha256()).transpose(),
        }
    }

    /// Tells `landed` of each repository as soon as its change is certain. A dry run writes nothing.
    pub fn commit(&self, updates: Vec<Update>, landed: &mut dyn FnMut(&Place)) -> Result<()> {
        let originals = Vec::from_iter(updates.iter().flat_map(|update| update.copies.values()));
        side_by_side(&originals, |original| self.check_original(original))?;
        match (self.access, &self.bucket) {
            (Access::Read, _) => Ok(()),
            (Access::Write, Some(bucket)) => bucket.commit(&updates, &self.staging, landed),
            (Access::Write, None) => folder::commit(updates, &self.staging, landed),
        }
    }

    fn check_original(&self, original: &Original) -> Result<()> {
        let problem = match self.sha256(&original.place, &original.name)? {
            Some(found) if found == original.sha256 => return Ok(()),
            Some(_) => "no longer matches what was published",
            None => "is missing",
        };
        Err(Error::input(format!("{} {problem}", self.label(&original.path()?)))
            .help("publish its build again, or withdraw its version with `repo --remove`"))
    }

    /// Deletes these repositories with every file in them. A dry run deletes nothing.
    pub fn remove_places(&self, places: &[Place]) -> Result<()> {
        match (self.access, &self.bucket) {
            (Access::Read, _) => Ok(()),
            (Access::Write, Some(bucket)) => bucket.remove(places),
            (Access::Write, None) => folder::remove(places, &self.staging),
        }
    }

    /// Runs `work` again, from what is there by then, whenever another run got in its way.
    pub fn until_settled<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        match &self.bucket {
            Some(bucket) => bucket.until_settled(work),
            None => work(),
        }
    }
}

impl LocalFile {
    pub fn sha256(&self) -> Result<String> {
        Ok(digest::sha256_of(text::open(&self.path)?)?.0)
    }
}

impl From<Arc<TempPath>> for LocalFile {
    fn from(copy: Arc<TempPath>) -> Self {
        Self { path: copy.to_path_buf(), _copy: Some(copy) }
    }
}

/// For work that mostly waits for a server. It starts nothing more after a failure.
pub fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Send + Sync,
) -> Result<Vec<R>> {
    if items.len() < 2 {
        return items.iter().map(work).collect();
    }
    let threads = items.len().min(net::CONNECTIONS);
    on_threads(threads, || items.par_iter().with_max_len(1).map(work).collect())
}

/// `None` for a folder.
fn bucket_location(root: &Path) -> Result<Option<&str>> {
    let location = root.to_str().unwrap_or_default().trim();
    match location.split_once("://") {
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("s3") => Ok(Some(location)),
        Some(_) => Err(Error::input("a repository is a folder, or s3://BUCKET/PREFIX")),
        None => Ok(None),
    }
}
