//! How a repository takes a package on, or declines it.

use super::attached::{pool_path, source_folder};
use super::{Repository, Tools};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::{Published, manifest_file};
use crate::model::Misorder;
use crate::release::gate::Offered;
use crate::release::index;
use crate::release::repo::key_expiry;
use crate::release::repo::offer::{Offer, Supplier};
use crate::release::sign::{Checked, Listed};
use crate::release::store::{LocalFile, Place};

impl Repository<'_> {
    pub fn offer(&mut self, offer: &Offer<'_>, skip_existing: bool) -> Result<()> {
        let (Offer { name, record, .. }, ui) = (offer, self.tools.ui);
        if record.subscribes.is_some() {
            self.offered.push(Offered { name: name.clone(), record: record.clone() });
        }
        let present = self.catalog.packages.get(name).cloned();
        let earlier_proof = present.as_ref().map(|it| it.verified.clone()).unwrap_or_default();
        match present {
            Some(published) if published.unsigned_sha256 != record.unsigned_sha256 => {
                // A kube-repo with other keys is left to the gate, which knows what makes it an upgrade.
                let both = published.subscribes.as_ref().zip(record.subscribes.as_ref());
                if both.is_none_or(|(old, new)| old.is_like(new)) {
                    self.decline(offer, &published, skip_existing)?;
                }
                self.summary.files.skipped.push(name.clone());
            }
            Some(published) if self.is_whole(offer, &published)? => {
                let files = &mut self.summary.files;
                files.unchanged.extend((!files.added.contains(name)).then(|| name.clone()));
            }
            Some(_) => {
                ui.note(format_args!(
                    "{name} or its manifest was missing or damaged in {}",
                    self.place
                ));
                self.add(offer)?;
            }
            None if self.keeps_out(name, record)? => self.summary.files.kept_out.push(name.clone()),
            None => {
                self.check_order(record)?;
                if self.was_taken(name) {
                    let warning = format!(
                        "another {name} was once here, and a node that has it will not fetch this one"
                    );
                    self.summary.warnings.push(warning);
                }
                self.add(offer)?;
            }
        }
        self.take_proof(offer, earlier_proof)
    }

    fn was_taken(&self, name: &RelativePath) -> bool {
        self.catalog.kept_out.iter().any(|it| it.file == *name)
    }

    fn label_of(&self, Offer { name, record, origin }: &Offer<'_>) -> String {
        match origin {
            Supplier::Built(folder, _, made) => folder.root.join(made.path()).display().to_string(),
            Supplier::Imported(path) => path.display().to_string(),
            Supplier::Promoted(place) => {
                self.tools.store.label(&format!("{place}/{}", record.path(name)))
            }
        }
    }

    fn decline(
        &mut self,
        offer: &Offer<'_>,
        published: &Published,
        skip_existing: bool,
    ) -> Result<()> {
        let conflict = format!(
            "{} differs from the file of that name in {}",
            self.label_of(offer),
            self.place
        );
        let warning = match (self.earlier_maker(published, offer), &offer.origin) {
            (Some(maker), _) => format!(
                "{conflict} only because kubesmith {maker} built that one, which stays; a \
                 higher --revision would bring nodes this version's fixes"
            ),
            _ if skip_existing => format!("{conflict}, which stays"),
            (None, origin) => {
                let help = match origin {
                    Supplier::Built(..) => {
                        "build it with a higher --revision, or keep the old one with --skip-existing; \
                        a `revision` or `changelog` under [package.NAME] leaves the other packages as they were"
                    }
                    Supplier::Imported(_) => {
                        "keep the old one with --skip-existing, or withdraw it with --remove"
                    }
                    Supplier::Promoted(_) => {
                        "name the packages to promote, or withdraw that file with `repo --remove`"
                    }
                };
                return Err(Error::input(format!(
                    "{conflict}, and a published package never changes"
                ))
                .help(help));
            }
        };
        self.tools.ui.warn(warning);
        Ok(())
    }

    /// Whether a package that the catalog lists is there too, or soon will be. A promotion offers
    /// a whole channel, and leaves the reading to `channel check`.
    fn is_whole(&mut self, offer: &Offer<'_>, published: &Published) -> Result<bool> {
        if let Supplier::Promoted(_) = offer.origin {
            return Ok(true);
        }
        let manifest = published.manifest_sha256.iter().map(|it| (manifest_file(it), it));
        let manifest = manifest
            .chain(published.attached.iter().map(|(path, sha256)| (path.to_string(), sha256)));
        for (path, sha256) in
            manifest.chain([(published.path(&offer.name).to_string(), &published.sha256)])
        {
            if !self.holds(&path, sha256)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn holds(&mut self, path: &str, sha256: &str) -> Result<bool> {
        let holds = self.new_files.contains_key(path)
            || self.copies.files.contains_key(path)
            || self.checked.contains(path)
            || self.tools.store.sha256(&self.place, path)?.is_some_and(|it| it == sha256);
        self.checked.extend(holds.then(|| path.to_owned()));
        Ok(holds)
    }

    /// Refuses a version that this format's clients would misplace among the published ones.
    fn check_order(&self, record: &Published) -> Result<()> {
        let others = self
            .catalog
            .packages
            .values()
            .filter(|it| it.package == record.package && !it.is_source);
        let (tag, format) = (self.catalog.tag_of(record), self.place.format);
        let mut misorders =
            others.filter_map(|it| Misorder::between(&record.version, &it.version, tag, format));
        misorders.next().map_or(Ok(()), |misorder| {
            let message = format!("cannot add {} to {}: {misorder}", record.package, self.place);
            Err(Error::input(message).help(format!("{}, or --remove the other", Misorder::REMEDY)))
        })
    }

    pub(super) fn add(&mut self, offer: &Offer<'_>) -> Result<()> {
        let (Offer { name, record, origin }, label) = (offer, self.label_of(offer));
        self.tools.ui.detail(format_args!("adding {label} to {}", self.place));
        if let Supplier::Promoted(place) = origin
            && self.can_copy(offer, place)?
        {
            return self.add_copy(offer, place);
        }
        let mut record = record.clone();
        let file = match *origin {
            Supplier::Built(folder, _, made) => self.stage_package(&Listed::in_manifest(
                folder.root.join(made.path()),
                &record.sha256,
            ))?,
            Supplier::Imported(path) => {
                self.stage_package(&Listed::in_manifest(path.into(), &record.sha256))?
            }
            Supplier::Promoted(place) => {
                let copy = self.stored(place, record.path(name))?;
                self.stage_package(&Listed::in_catalog(
                    copy.path.clone(),
                    label.clone(),
                    &record.sha256,
                ))?
            }
        };
        record.attached = self.copy_attached(&record, *origin, &file.sha256)?;
        self.add_manifest(&mut record, *origin)?;
        self.summary.files.added.push(name.clone());
        self.put_package(name, record, file).map_err(|error| error.context(label))?;
        self.seal_provenance(name)
    }

    pub(super) fn stored(&self, place: &Place, path: &str) -> Result<LocalFile> {
        let store = self.tools.store;
        store.local(place, path)?.ok_or_else(|| {
            Error::input(format!("{} is missing", store.label(&format!("{place}/{path}"))))
                .help("publish its build again, or withdraw its version with `repo --remove`")
        })
    }

    pub(super) fn stage_package(&self, package: &Listed<'_>) -> Result<Checked> {
        let Tools { store, signing, .. } = self.tools;
        match signing.signer.filter(|_| self.place.format.signs_packages()) {
            Some(signer) => package.stage_signed(&store.staging, signer),
            None => package.stage(&store.staging),
        }
    }

    pub(super) fn put_package(
        &mut self,
        name: &RelativePath,
        record: Published,
        file: Checked,
    ) -> Result<()> {
        let staged = self.tools.store.staging.staged_path(&file.staged);
        let path = self.path_for(name, &file.sha256)?;
        let (true_name, index) = index::describe(&staged, &path, &file, self.place.format)?;
        if true_name != **name {
            return Err(Error::input(format!(
                "it is really {true_name}, so its manifest is wrong"
            )));
        }
        let location = Some(path.clone()).filter(|it| it != name);
        let mut published =
            Published { size: file.size, sha256: file.sha256, location, index, ..record };
        if published.subscribes.is_some() {
            published.key_expiry = Some(key_expiry::in_package(&staged)?);
        }
        self.list_package(name, published);
        self.new_files.insert(path.to_string(), file.staged);
        Ok(())
    }

    pub(super) fn list_package(&mut self, name: &RelativePath, published: Published) {
        let path = published.path(name).clone();
        if let Some(old) = self.catalog.packages.insert(name.clone(), published) {
            self.expire(old.path(name).clone());
        }
        self.catalog.expiring.remove(&path);
        self.needs_indexes = true;
    }

    /// Its name, unless a bucket has or had other bytes under that.
    pub(super) fn path_for(&self, name: &RelativePath, sha256: &str) -> Result<RelativePath> {
        let store = self.tools.store;
        if let Some(same) = self.catalog.packages.get(name).filter(|it| it.sha256 == sha256) {
            return Ok(same.path(name).clone());
        }
        if name.ends_with(".dsc") {
            return format!("{}/{name}", source_folder(sha256)).parse();
        }
        let is_used = self.was_taken(name) || self.catalog.packages.contains_key(name);
        if store.can_replace_files()
            || !is_used && store.sha256(&self.place, name)?.is_none_or(|it| it == sha256)
        {
            return Ok(name.clone());
        }
        pool_path(name, sha256)
    }
}
