//! The manifest beside each package. It is cut from the build's, and tells of that package alone.

use std::path::Path;
use std::sync::Arc;

use super::{Repository, Tools};
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::build::record::parse_manifest;
use crate::manifest::catalog::{Published, manifest_file};
use crate::manifest::{Build, ENVELOPE_SUFFIX, Made, Manifest, SIGNATURE_SUFFIX, STATEMENT_SUFFIX};
use crate::release::repo::offer::{Offer, Supplier};
use crate::release::sign::Listed;
use crate::release::store::Place;

impl Repository<'_> {
    /// Gives a package that is coming in its manifest. Its attached files must be here already.
    pub(super) fn add_manifest(
        &mut self,
        record: &mut Published,
        origin: Supplier<'_>,
    ) -> Result<()> {
        match origin {
            Supplier::Built(_, build, made) => self.put_extract(record, build, made),
            Supplier::Promoted(place) => self.take_manifest(record, place),
            Supplier::Imported(_) => Ok(()),
        }
    }

    /// Takes one over from a repository, this or another, with its signature renewed if need be.
    pub(super) fn take_manifest(&mut self, record: &mut Published, place: &Place) -> Result<()> {
        let Some(sha256) = record.manifest_sha256.clone() else {
            return Ok(());
        };
        if record.asked_sha256.is_some() {
            let bytes = self.manifest_bytes(place, &sha256)?;
            let name = format!("{}{SIGNATURE_SUFFIX}", manifest_file(&sha256));
            let signature = self.tools.store.read(place, &name)?;
            return self.put_manifest(&bytes, signature.as_deref()).map(drop);
        }
        // 0.1.0 and 0.2.0 published the whole config in it.
        let manifest = self.manifest(place, &sha256)?;
        let (build, made) = find(&manifest, record).ok_or_else(|| {
            Error::input(format!("the manifest of {} in {place} does not list it", record.package))
        })?;
        self.put_extract(record, build, made)
    }

    /// The version of kubesmith behind the published file, if nothing else sets it apart from the offered one.
    pub(super) fn earlier_maker(
        &mut self,
        published: &Published,
        offer: &Offer<'_>,
    ) -> Option<String> {
        let Supplier::Built(_, build, made) = offer.origin else {
            return None;
        };
        let place = self.place.clone();
        let manifest = self.manifest(&place, published.manifest_sha256.as_ref()?).ok()?;
        let (earlier, earlier_made) = find(&manifest, published)?;
        let is_same_request = earlier_made.asked_sha256() == made.asked_sha256();
        let is_other_tool = earlier.kubesmith != build.kubesmith;
        (is_same_request && is_other_tool).then(|| earlier.kubesmith.clone())
    }

    /// What was asked for when a published package was built. `None` for an import.
    pub fn asked_sha256(&mut self, published: &Published) -> Option<String> {
        if published.asked_sha256.is_some() {
            return published.asked_sha256.clone();
        }
        let place = self.place.clone();
        let manifest = self.manifest(&place, published.manifest_sha256.as_ref()?).ok()?;
        Some(find(&manifest, published)?.1.asked_sha256().to_owned())
    }

    fn put_extract(&mut self, record: &mut Published, build: &Build, made: Made<'_>) -> Result<()> {
        let listed = record.attached.iter().find(|(path, _)| path.ends_with(STATEMENT_SUFFIX));
        let old = listed.map(|(path, sha256)| self.read_attached(path, sha256)).transpose()?;
        let extract = build.extract(made, old.as_deref())?;
        if let Some(statement) = extract.statement.filter(|new| Some(new) != old.as_ref()) {
            // The envelope holds the statement as it was.
            record.attached.retain(|path, _| {
                !path.ends_with(STATEMENT_SUFFIX) && !path.ends_with(ENVELOPE_SUFFIX)
            });
            let name = format!("{}{STATEMENT_SUFFIX}", made.path().file_name());
            record.attached.extend([self.put_record(&name, &statement)?]);
        }
        record.manifest_sha256 = Some(self.put_manifest(&extract.manifest, None)?);
        record.asked_sha256 = Some(made.asked_sha256().to_owned());
        Ok(())
    }

    /// Each is read once, as one from an earlier version is shared by many packages and slow to open.
    fn manifest(&mut self, place: &Place, sha256: &str) -> Result<Arc<Manifest>> {
        if !self.manifests.contains_key(sha256) {
            let bytes = self.manifest_bytes(place, sha256)?;
            let manifest = parse_manifest(Path::new(&manifest_file(sha256)), &bytes)?;
            self.manifests.insert(sha256.to_owned(), Arc::new(manifest));
        }
        Ok(Arc::clone(&self.manifests[sha256]))
    }

    fn manifest_bytes(&self, place: &Place, sha256: &str) -> Result<Vec<u8>> {
        let store = self.tools.store;
        let name = manifest_file(sha256);
        if let Some(staged) = self.new_files.get(&name) {
            return Ok(fs_err::read(store.staging.staged_path(staged))?);
        }
        let copy = self.stored(place, &name)?;
        let mut bytes = Vec::new();
        Listed::in_catalog(copy.path.clone(), store.label(&place.file(&name)?), sha256)
            .check(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns its digest.
    fn put_manifest(&mut self, bytes: &[u8], signature: Option<&[u8]>) -> Result<String> {
        let Tools { store, signing, now, .. } = self.tools;
        let sha256 = digest::sha256(bytes);
        let name = manifest_file(&sha256);
        if !self.new_files.contains_key(&name) {
            let renewed = signing.signer.map(|it| it.renewed(signature, bytes, now)).transpose()?;
            if let Some(signature) = renewed.as_deref().or(signature) {
                let staged = store.staging.stage_bytes(signature)?;
                self.new_files.insert(format!("{name}{SIGNATURE_SUFFIX}"), staged);
            }
            self.new_files.insert(name, store.staging.stage_bytes(bytes)?);
        }
        Ok(sha256)
    }
}

fn find<'a>(manifest: &'a Manifest, published: &Published) -> Option<(&'a Build, Made<'a>)> {
    let mut all =
        manifest.builds.iter().flat_map(|build| build.made().map(move |made| (build, made)));
    all.find(|(_, made)| made.built_sha256() == published.unsigned_sha256)
}
