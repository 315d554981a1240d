//! What is published beside a package: its SBOM, its provenance, and a source package's tarballs.

use std::collections::BTreeMap;

use super::proof::is_proof;
use super::{Repository, Tools};
use crate::base::digest;
use crate::base::error::Result;
use crate::base::output::Staged;
use crate::base::path::RelativePath;
use crate::base::text;
use crate::build::sbom;
use crate::format::in_toto;
use crate::manifest::catalog::Published;
use crate::manifest::{ENVELOPE_SUFFIX, STATEMENT_SUFFIX, envelope_of};
use crate::release::repo::offer::Supplier;
use crate::release::sign::Listed;

/// A `.dsc` and its tarballs must share a folder, and two revisions may have other bytes under one name.
pub fn source_folder(dsc_sha256: &str) -> String {
    format!("source/{}", &dsc_sha256[..16])
}

pub fn pool_path(name: &str, sha256: &str) -> Result<RelativePath> {
    format!("pool/{}/{name}", &sha256[..16]).parse()
}

impl Repository<'_> {
    /// Returns them by their new paths. `sha256` is that of the package as it will be published.
    pub(super) fn copy_attached(
        &mut self,
        record: &Published,
        origin: Supplier<'_>,
        sha256: &str,
    ) -> Result<BTreeMap<RelativePath, String>> {
        let (store, mut copied) = (self.tools.store, BTreeMap::new());
        for (path, digest) in record.attached.iter().filter(|(path, _)| !is_proof(path)) {
            let file = match origin {
                Supplier::Built(folder, ..) => {
                    let envelope = folder.root.join(envelope_of(path));
                    if path.ends_with(STATEMENT_SUFFIX) && envelope.exists() {
                        let bytes = text::read_bytes(&envelope, in_toto::LIMIT)?;
                        copied.extend([self.put_record(&envelope_of(path.file_name()), &bytes)?]);
                    }
                    Listed::in_manifest(folder.root.join(path), digest).stage(&store.staging)?
                }
                Supplier::Promoted(place) => {
                    let copy = self.stored(place, path)?;
                    Listed::in_catalog(copy.path.clone(), store.label(&place.file(path)?), digest)
                        .stage(&store.staging)?
                }
                Supplier::Imported(_) => continue,
            };
            let folder = match path.file_name() {
                name if name.ends_with(sbom::SUFFIX) => "sbom".to_owned(),
                name if name.ends_with(STATEMENT_SUFFIX) || name.ends_with(ENVELOPE_SUFFIX) => {
                    "provenance".to_owned()
                }
                _ => source_folder(sha256),
            };
            copied.extend([self.put_attached(
                &format!("{folder}/{}", path.file_name()),
                file.sha256,
                file.staged,
            )?]);
        }
        Ok(copied)
    }

    /// Makes a package's statement one about the published bytes, and gives it a current envelope.
    pub(super) fn seal_provenance(&mut self, name: &RelativePath) -> Result<()> {
        let Tools { signing, now, .. } = self.tools;
        let Some((signer, mut published)) =
            signing.signer.zip(self.catalog.packages.get(name).cloned())
        else {
            return Ok(());
        };
        let [statement, envelope] = [STATEMENT_SUFFIX, ENVELOPE_SUFFIX].map(|suffix| {
            let (path, sha256) =
                published.attached.extract_if(.., |path, _| path.ends_with(suffix)).next()?;
            Some(self.read_attached(&path, &sha256))
        });
        let Some(statement) = statement.transpose()? else {
            return Ok(());
        };
        let statement = in_toto::about_copy(&statement, Some(&published.sha256))?;
        let envelope =
            signer.envelope(envelope.and_then(Result::ok).as_deref(), &statement, now)?;
        published.attached.extend([
            self.put_record(&format!("{name}{STATEMENT_SUFFIX}"), &statement)?,
            self.put_record(&format!("{name}{ENVELOPE_SUFFIX}"), &envelope)?,
        ]);
        self.catalog.packages.insert(name.clone(), published);
        Ok(())
    }

    pub(super) fn read_attached(&self, path: &RelativePath, sha256: &str) -> Result<Vec<u8>> {
        let (store, mut bytes) = (self.tools.store, Vec::new());
        if let Some(staged) = self.new_files.get(&**path) {
            return Ok(fs_err::read(store.staging.staged_path(staged))?);
        }
        let place = self.copies.files.get(&**path).map_or(&self.place, |original| &original.place);
        let copy = self.stored(place, path)?;
        Listed::in_catalog(copy.path.clone(), store.label(&place.file(path)?), sha256)
            .check(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn put_record(
        &mut self,
        name: &str,
        bytes: &[u8],
    ) -> Result<(RelativePath, String)> {
        self.put_attached(
            &format!("provenance/{name}"),
            digest::sha256(bytes),
            self.tools.store.staging.stage_bytes(bytes)?,
        )
    }

    pub(super) fn put_attached(
        &mut self,
        usual: &str,
        sha256: String,
        staged: Staged,
    ) -> Result<(RelativePath, String)> {
        let store = self.tools.store;
        let is_free = store.can_replace_files()
            || usual.starts_with("source/")
            || store.sha256(&self.place, usual)?.is_none_or(|it| it == sha256);
        let path = if is_free {
            usual.parse()?
        } else {
            pool_path(usual.rsplit('/').next().unwrap_or(usual), &sha256)?
        };
        self.catalog.expiring.remove(&path);
        self.new_files.insert(path.to_string(), staged);
        Ok((path, sha256))
    }
}
