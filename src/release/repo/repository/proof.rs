//! Publishes `verify`'s record of a package: in the catalog for the gate, and as in-toto's files for auditors.

use super::{Repository, Tools};
use crate::base::digest;
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::format::in_toto;
use crate::manifest::test_record::TestRecord;
use crate::release::records;
use crate::release::repo::offer::{Offer, Supplier};

/// These end unlike the names of provenance, which `reproduce` looks for.
const STATEMENT: &str = ".test-result.json";
const ENVELOPE: &str = ".test-result-dsse.json";

/// Such a file follows from the catalog, so it can always be written again.
pub(super) fn is_proof(path: &str) -> bool {
    path.ends_with(STATEMENT) || path.ends_with(ENVELOPE)
}

impl Repository<'_> {
    /// Joins the record that comes with an offer to the `earlier` one, if those bytes are here now.
    pub(super) fn take_proof(&mut self, offer: &Offer<'_>, earlier: TestRecord) -> Result<()> {
        let Offer { name, record, origin } = offer;
        let built = &record.unsigned_sha256;
        let published = self.catalog.packages.get_mut(name);
        let Some(published) = published.filter(|it| it.unsigned_sha256 == *built && !it.is_source)
        else {
            return Ok(());
        };
        let ui = self.tools.ui;
        let offered = match origin {
            Supplier::Built(folder, _, made) => {
                records::read(&folder.root.join(made.path()), built, ui)?
            }
            Supplier::Imported(path) => records::read(path, built, ui)?,
            Supplier::Promoted(_) => record.verified.clone(),
        };
        let mut joined = earlier;
        joined.add(offered.runs().iter().cloned());
        let is_new = self.summary.files.added.contains(name);
        if is_new {
            joined.add(self.withdrawals.failures(self.tools, &self.place, built)?);
        }
        let has_files = published.attached.keys().any(|path| is_proof(path));
        if joined == published.verified && (has_files || joined.is_empty()) {
            return Ok(());
        }
        published.verified = joined;
        if !is_new {
            self.summary.files.newly_recorded.push(name.clone());
        }
        self.needs_indexes = true;
        self.seal_proof(name)
    }

    /// Writes a package's statement about the published bytes, and gives it a current envelope.
    pub(super) fn seal_proof(&mut self, name: &RelativePath) -> Result<()> {
        let Tools { store, signing, now, .. } = self.tools;
        let published = self.catalog.packages.get(name).filter(|it| !it.verified.is_empty());
        let Some(mut published) = published.cloned() else {
            return Ok(());
        };
        let statement = published.verified.statement(name, &published.unsigned_sha256);
        let statement = in_toto::about_copy(&statement, Some(&published.sha256))?;
        let mut files = Vec::new();
        if let Some(signer) = signing.signer {
            let old = published.attached.iter().find(|(path, _)| path.ends_with(ENVELOPE));
            let old = old.and_then(|(path, sha256)| self.read_attached(path, sha256).ok());
            files.push((ENVELOPE, signer.envelope(old.as_deref(), &statement, now)?));
        }
        files.push((STATEMENT, statement));

        published.attached.retain(|path, _| !is_proof(path));
        for (suffix, bytes) in files {
            let staged = store.staging.stage_bytes(&bytes)?;
            let usual = format!("verified/{name}{suffix}");
            let (path, sha256) = self.put_attached(&usual, digest::sha256(&bytes), staged)?;
            published.attached.insert(path, sha256);
        }
        self.catalog.packages.insert(name.clone(), published);
        Ok(())
    }
}
