//! Brings the wanted files into the cache.

use indicatif::{DecimalBytes, ProgressBar};
use rayon::prelude::*;
use ureq::Body;

use super::cache::CacheWriter;
use super::{Identified, Session, not_cached};
use crate::base::digest::Sha256Writer;
use crate::base::error::{Error, Result};
use crate::base::net::{self, Failure};

/// Several times the largest file that upstream has published.
const FILE_LIMIT: u64 = 1 << 30;

impl Session<'_> {
    /// Leaves the cache alone when it has everything, so that it may be read-only.
    pub(super) fn fill_cache(&self, wanted: &[Identified]) -> Result<()> {
        let is_settled = |wanted: &&Identified| {
            let site = &self.sites[&wanted.file.product];
            let is_indexed = self.request.offline || self.cache.knows(&wanted.pin, site);
            self.cache.holds(&wanted.pin.sha256) && is_indexed
        };
        let pending: Vec<&Identified> = wanted.par_iter().filter(|it| !is_settled(it)).collect();
        match pending.first() {
            None => return Ok(()),
            Some(first) if self.request.offline => return Err(not_cached(&first.file.item)),
            Some(_) => {}
        }
        let writer = self.cache.writer(self.ui)?;
        let progress = self.ui.byte_progress("downloading", 0);
        pending.par_iter().try_for_each(|wanted| {
            // Another run may have fetched it while this one waited for its turn.
            if !self.cache.holds(&wanted.pin.sha256) {
                self.download(wanted, &writer, &progress)?;
            }
            writer.index(&wanted.pin, &self.sites[&wanted.file.product])
        })
    }

    fn download(
        &self,
        wanted: &Identified,
        cache: &CacheWriter,
        progress: &ProgressBar,
    ) -> Result<()> {
        let Identified { file, pin, .. } = wanted;
        let receive = |body: &mut Body| -> Result<u64, Failure> {
            let mut partial = cache.partial_file()?;
            progress.inc_length(body.content_length().unwrap_or(0).min(FILE_LIMIT));
            let mut output = Sha256Writer::new(progress.wrap_write(&mut partial));
            self.client.copy(body, &mut output, FILE_LIMIT)?;
            let (sha256, size) = output.finish();
            if sha256 != *pin.sha256 {
                return Err(net::web_page(body).unwrap_or(self.mismatch(wanted, &sha256)).into());
            }
            cache.keep(partial, &pin.sha256)?;
            Ok(size)
        };
        let size = self.sites[&file.product].get(&self.client, &file.path, receive)?;
        self.ui.note(format_args!("downloaded {} ({})", file.item, DecimalBytes(size)));
        Ok(())
    }

    fn mismatch(&self, wanted: &Identified, seen: &str) -> Error {
        let expected = &wanted.pin.sha256;
        if wanted.is_pinned {
            let lock_file = self.request.lock_file.display();
            Error::input(format!("its SHA-256 is {seen}, but {lock_file} pins {expected}"))
                .help("if you trust the new file, run `kubesmith lock --repin` to pin it")
        } else {
            Error::machine(format!(
                "its SHA-256 is {seen}, but the published checksum is {expected}"
            ))
            .help("the copy on the server may be damaged or tampered with")
        }
    }
}
