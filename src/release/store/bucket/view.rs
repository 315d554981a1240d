//! What a run has seen of a bucket. One listing answers for every file that is not there.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tempfile::TempPath;

use super::objects::{Listing, Stat};
use super::s3::S3;
use super::turn;
use crate::base::error::Result;
use crate::base::sync::locked;
use crate::base::{digest, text};
use crate::manifest::catalog;

pub struct View {
    s3: Arc<S3>,
    /// Where downloads go.
    scratch: PathBuf,
    listing: Mutex<Option<Arc<Listing>>>,
    stats: Mutex<BTreeMap<String, Stat>>,
    kept: Mutex<BTreeMap<String, Arc<TempPath>>>,
    /// Whether some of what the run has read is older than the listing.
    is_mixed: AtomicBool,
}

impl View {
    pub fn new(s3: Arc<S3>, scratch: PathBuf) -> Self {
        Self {
            s3,
            scratch,
            listing: Mutex::default(),
            stats: Mutex::default(),
            kept: Mutex::default(),
            is_mixed: AtomicBool::new(false),
        }
    }

    pub fn listing(&self) -> Result<Arc<Listing>> {
        let mut known = locked(&self.listing);
        if let Some(listing) = &*known {
            return Ok(listing.clone());
        }
        Ok(known.insert(Arc::new(self.s3.list("")?)).clone())
    }

    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(self.listing()?.contains_key(path))
    }

    pub fn download(&self, path: &str) -> Result<Option<Arc<TempPath>>> {
        if let Some(file) = locked(&self.kept).get(path) {
            return Ok(Some(file.clone()));
        }
        let listing = self.listing()?;
        let Some(listed) = listing.get(path) else {
            return Ok(None);
        };
        let Some(download) = self.s3.download(path, &self.scratch)? else {
            return Ok(None);
        };
        // The old listing would say that the new catalog's files are missing.
        if path.ends_with(catalog::FILE) && download.etag != listed.etag {
            self.forget();
            self.is_mixed.store(true, Ordering::SeqCst);
        }
        Ok(Some(Arc::new(download.file)))
    }

    /// For a small file that may be wanted again.
    pub fn download_and_keep(&self, path: &str) -> Result<Option<Arc<TempPath>>> {
        let file = self.download(path)?;
        locked(&self.kept).extend(file.clone().map(|file| (path.to_owned(), file)));
        Ok(file)
    }

    /// It takes the store's word for a file that we put there, and reads any other.
    pub fn sha256(&self, path: &str) -> Result<Option<String>> {
        let is_kept = locked(&self.kept).contains_key(path);
        if !is_kept && let Some(sha256) = self.stat(path)?.and_then(|stat| stat.sha256) {
            return Ok(Some(sha256));
        }
        let Some(file) = self.download(path)? else {
            return Ok(None);
        };
        let sha256 = digest::sha256_of(text::open(&file)?)?.0;
        if let Some(stat) = locked(&self.stats).get_mut(path) {
            stat.sha256 = Some(sha256.clone());
        }
        Ok(Some(sha256))
    }

    fn stat(&self, path: &str) -> Result<Option<Stat>> {
        if let Some(stat) = locked(&self.stats).get(path) {
            return Ok(Some(stat.clone()));
        }
        if !self.has(path)? {
            return Ok(None);
        }
        let stat = self.s3.stat(path)?;
        locked(&self.stats).extend(stat.clone().map(|stat| (path.to_owned(), stat)));
        Ok(stat)
    }

    /// Lists the bucket again, and says whether anything but the turns has changed.
    pub fn is_outdated(&self) -> Result<bool> {
        if self.is_mixed.load(Ordering::SeqCst) {
            return Ok(true);
        }
        let Some(before) = locked(&self.listing).clone() else {
            return Ok(false);
        };
        let now = Arc::new(self.s3.list("")?);
        let is_content = |(path, _): &(&String, _)| !path.starts_with(turn::FOLDER);
        let is_same = before.iter().filter(is_content).eq(now.iter().filter(is_content));
        *locked(&self.listing) = Some(now);
        Ok(!is_same)
    }

    pub fn forget(&self) {
        *locked(&self.listing) = None;
        locked(&self.stats).clear();
        locked(&self.kept).clear();
        self.is_mixed.store(false, Ordering::SeqCst);
    }
}
