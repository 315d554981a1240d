//! Takes a package over from another channel without reading it: the store copies or links its files.

use std::collections::{BTreeMap, BTreeSet};

use super::Repository;
use crate::base::error::Result;
use crate::manifest::SIGNATURE_SUFFIX;
use crate::manifest::catalog::{Published, manifest_file};
use crate::release::repo::offer::Offer;
use crate::release::store::{Original, Place};

#[derive(Default)]
pub struct Copies {
    /// By their paths here.
    pub files: BTreeMap<String, Original>,
    /// The packages whose manifests are still to come, so that a bucket is asked for all at once.
    awaiting_manifests: Vec<(Place, Published)>,
    /// For each other place, the digests of the packages whose signatures this run would leave as they are.
    current: BTreeMap<Place, BTreeSet<String>>,
}

impl Repository<'_> {
    /// Whether its files, and so its part of the indexes, can be here just as they are in `place`.
    pub(super) fn can_copy(&mut self, offer: &Offer<'_>, place: &Place) -> Result<bool> {
        let Offer { name, record, .. } = offer;
        if !self.current_digests(place)?.contains(&record.sha256) {
            return Ok(false);
        }
        let path = record.path(name);
        if !path.starts_with("pool/") && *path != self.path_for(name, &record.sha256)? {
            return Ok(false);
        }
        let store = self.tools.store;
        for (path, sha256) in record.attached.iter().filter(|_| !store.can_replace_files()) {
            if store.sha256(&self.place, path)?.is_some_and(|other| other != *sha256) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn add_copy(&mut self, offer: &Offer<'_>, place: &Place) -> Result<()> {
        let name = &offer.name;
        let mut record = offer.record.clone();
        for (path, sha256) in record.attached.iter().chain([(record.path(name), &record.sha256)]) {
            let original =
                Original { place: place.clone(), name: path.to_string(), sha256: sha256.clone() };
            self.copies.files.insert(path.to_string(), original);
            self.new_files.remove(&**path);
            self.catalog.expiring.remove(path);
        }
        self.summary.files.added.push(name.clone());
        if record.asked_sha256.is_some() {
            self.copies.awaiting_manifests.push((place.clone(), record.clone()));
            self.list_package(name, record);
            return Ok(());
        }
        // An earlier version's manifest is cut down, and the provenance changes with it.
        self.take_manifest(&mut record, place)?;
        self.list_package(name, record);
        self.seal_provenance(name)
    }

    /// A manifest is read, unlike the other files, since nothing else shows that its signature holds.
    pub(super) fn copy_manifests(&mut self) -> Result<()> {
        let awaiting = std::mem::take(&mut self.copies.awaiting_manifests);
        let mut paths = Vec::new();
        for (place, record) in &awaiting {
            if let Some(name) = record.manifest_sha256.as_deref().map(manifest_file) {
                paths.push(place.file(&format!("{name}{SIGNATURE_SUFFIX}"))?);
                paths.push(place.file(&name)?);
            }
        }
        self.tools.store.preload(&paths)?;
        for (place, mut record) in awaiting {
            self.take_manifest(&mut record, &place)?;
            if let Some(sha256) = record.manifest_sha256 {
                let name = manifest_file(&sha256);
                self.new_files.remove(&name);
                self.copies.files.insert(name.clone(), Original { place, name, sha256 });
            }
        }
        Ok(())
    }

    fn current_digests(&mut self, place: &Place) -> Result<&BTreeSet<String>> {
        if !self.copies.current.contains_key(place) {
            let digests = self.read_current_digests(place)?;
            self.copies.current.insert(place.clone(), digests);
        }
        Ok(&self.copies.current[place])
    }

    fn read_current_digests(&self, place: &Place) -> Result<BTreeSet<String>> {
        let signing = self.tools.signing;
        if *place == self.place || signing.resign.covers(&self.place) {
            return Ok(BTreeSet::new());
        }
        let Some(source) = self.tools.read_sealed(place)? else {
            return Ok(BTreeSet::new());
        };
        let is_current = signing.signer.is_none_or(|signer| {
            let key = signer.key();
            let has_same_key = source.seal.is_some_and(|it| it.key.fingerprint == key.fingerprint);
            has_same_key && source.catalog.key_date >= Some(key.since)
        });
        let packages = source.catalog.packages.into_values().filter(|_| is_current);
        Ok(packages.map(|published| published.sha256).collect())
    }
}
