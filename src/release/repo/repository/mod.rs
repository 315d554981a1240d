//! One apt or yum repository, and the changes that a run has in mind for it.

mod attached;
mod copying;
mod intake;
mod judging;
mod keeping_out;
mod manifests;
mod past;
mod proof;
mod resign;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use keeping_out::Reach;

use super::held::held_packages;
use super::key_expiry;
use super::selector::Selector;
use super::summary::Summary;
use super::trust::Tools;
use super::withdrawals::Withdrawals;
use crate::base::error::{Error, Result};
use crate::base::output::Staged;
use crate::config::RepositorySpec;
use crate::manifest::Manifest;
use crate::manifest::catalog::{self, Catalog};
use crate::manifest::log::Deed;
use crate::model::{BaseUrl, Distro, Format, key_file};
use crate::release::gate::Offered;
use crate::release::index::{self, Damage, IN_RELEASE};
use crate::release::sign::Signer;
use crate::release::store::{Place, Update};
use copying::Copies;
use judging::Found;

/// How long a pruned file or a replaced index stays for the clients that still ask for it, in seconds.
const GRACE: u32 = 24 * 60 * 60;

pub struct Repository<'a> {
    tools: Tools<'a>,
    pub place: Place,
    pub spec: &'a RepositorySpec,
    pub catalog: Catalog,
    pub summary: Summary,
    /// What its log is to call this run's change.
    pub deed: Deed,
    /// `None` for a new one.
    found: Option<Found>,
    /// What was there before this run, of the files whose names come and go.
    old_files: BTreeSet<String>,
    /// Packages and manifests, which go in before any index that lists them.
    new_files: BTreeMap<String, Staged>,
    /// More of those, which the store has in another place.
    copies: Copies,
    /// Stored files whose digest has been checked.
    checked: BTreeSet<String>,
    withdrawals: Arc<Withdrawals>,
    /// What this run may offer though it was withdrawn or pruned.
    restoring: Vec<Selector>,
    /// Each package such as kube-repo that this run has offered.
    offered: Vec<Offered>,
    /// The manifests that have been read, by their digests.
    manifests: BTreeMap<String, Arc<Manifest>>,
    needs_indexes: bool,
}

impl<'a> Repository<'a> {
    pub fn open(tools: Tools<'a>, place: &Place, spec: &'a RepositorySpec) -> Result<Option<Self>> {
        let Tools { store, now, .. } = tools;
        let Some(mut sealed) = tools.read_sealed(place)? else {
            return Ok(None);
        };
        tools.admit(place, &sealed)?;
        key_expiry::fill_in(store, place, &mut sealed.catalog)?;
        let found = Found { catalog: sealed.catalog.clone(), seal: sealed.seal };
        let mut repository = Self::new(tools, place, spec, sealed.catalog, Some(found));
        let mut leftovers = Vec::from_iter(sealed.pending);
        for name in &repository.catalog.dropped {
            leftovers.extend(store.has(place, name)?.then(|| name.to_string()));
        }
        let due = repository.catalog.expiring.extract_if(.., |_, time| *time <= now);
        repository.summary.files.deleted = due.map(|(name, _)| name).collect();
        repository.needs_indexes =
            !leftovers.is_empty() || !repository.summary.files.deleted.is_empty();
        repository.old_files.extend(leftovers);
        Ok(Some(repository))
    }

    pub fn create(
        tools: Tools<'a>,
        place: &Place,
        spec: &'a RepositorySpec,
        distro: &Distro,
    ) -> Result<Self> {
        tools.signing.signer.iter().try_for_each(|it| it.check_target(distro))?;
        for name in place.landmarks() {
            if tools.store.has(place, name)? {
                let folder = tools.store.label(&place.to_string());
                let message = format!(
                    "{folder} holds a repository with no {}, and all that it lists would be lost",
                    catalog::FILE
                );
                return Err(
                    Error::input(message).help("restore that file, or choose another --out")
                );
            }
        }
        let catalog = Catalog::new(distro.clone(), tools.signing.signer.map(|it| it.key().since));
        Ok(Self::new(tools, place, spec, catalog, None))
    }

    fn new(
        tools: Tools<'a>,
        place: &Place,
        spec: &'a RepositorySpec,
        catalog: Catalog,
        found: Option<Found>,
    ) -> Self {
        Self {
            tools,
            place: place.clone(),
            spec,
            old_files: catalog.files(),
            catalog,
            summary: Summary::new(place, found.is_none()),
            deed: Deed::default(),
            found,
            new_files: BTreeMap::new(),
            copies: Copies::default(),
            checked: BTreeSet::new(),
            withdrawals: Arc::default(),
            restoring: Vec::new(),
            offered: Vec::new(),
            manifests: BTreeMap::new(),
            needs_indexes: false,
        }
    }

    pub fn heeding(self, withdrawals: &Arc<Withdrawals>) -> Self {
        Self { withdrawals: withdrawals.clone(), ..self }
    }

    /// Gives a new repository the names and the address of the one that its packages come from.
    pub fn take_after(&mut self, source: &Catalog) {
        self.catalog.origin = source.origin.clone();
        self.catalog.label = source.label.clone();
        self.catalog.codename = source.codename.clone();
        self.catalog.base_url = source.base_url.clone();
    }

    /// Whether it would be new and empty. Such a one is never written.
    pub fn is_stillborn(&self) -> bool {
        self.found.is_none() && self.catalog.packages.is_empty()
    }

    /// Completes its next state and its summary, once the verb has done with it.
    pub fn settle(&mut self, base_url: Option<&BaseUrl>) -> Result<()> {
        if self.is_stillborn() {
            self.summary.is_new = false;
            self.needs_indexes = false;
            return Ok(());
        }
        self.check_snapshot()?;
        self.configure(self.spec, base_url);
        if !self.needs_indexes {
            self.summary.files.repaired = self.damage()?.into_iter().map(|it| it.file).collect();
            self.needs_indexes = !self.summary.files.repaired.is_empty();
        }
        self.catalog.forget_deleted();
        let files = self.catalog.files();
        self.summary.files.deleted.retain(|name| !files.contains(&**name));
        self.summary.packages = self.catalog.packages.len();
        let is_signed = self.tools.signing.signer.is_some() || self.tools.pretends_to_sign();
        let held = held_packages(&self.catalog)?;
        self.summary.subscription =
            index::subscription(&self.catalog, &self.place.channel, is_signed, &held);
        Ok(())
    }

    /// apt stops to ask when an origin, a label or a codename changes, so those that a repository has never do.
    fn configure(&mut self, spec: &RepositorySpec, base_url: Option<&BaseUrl>) {
        let catalog = &mut self.catalog;
        let before = (catalog.base_url.clone(), catalog.label.clone());
        catalog.base_url = base_url.or(spec.base_url.as_ref()).cloned().or(catalog.base_url.take());
        if self.summary.is_new {
            catalog.origin = spec.origin.clone().or(catalog.origin.take());
            catalog.label = catalog.label.take().or(spec.label.clone());
            catalog.codename = catalog.codename.take().or(spec.codename.clone());
        }
        let names = match self.place.format {
            Format::Deb => vec![
                ("origin", Some(catalog.origin.clone().unwrap_or_default()), &spec.origin),
                ("label", catalog.label.clone(), &spec.label),
                ("codename", catalog.codename.clone(), &spec.codename),
            ],
            Format::Rpm => {
                catalog.label = catalog.label.take().or(spec.label.clone());
                vec![("label", catalog.label.clone(), &spec.label)]
            }
        };
        self.needs_indexes |= before != (catalog.base_url.clone(), catalog.label.clone());
        for (key, kept, wanted) in names {
            let Some(wanted) = wanted.as_ref().filter(|wanted| kept.as_ref() != Some(wanted))
            else {
                continue;
            };
            let stays = match kept {
                Some(kept) => format!("its {key} stays `{kept}`"),
                None => format!("it stays without a {key}"),
            };
            let warning =
                format!("{stays}, since apt would stop on every node for a change to `{wanted}`");
            self.summary.warnings.push(warning);
        }
    }

    /// Whether anything must be written, be it only because an index is damaged.
    pub fn is_changed(&self) -> bool {
        self.needs_indexes
    }

    /// The indexes and keys that are not as this run would write them.
    fn damage(&self) -> Result<Vec<Damage>> {
        let Tools { store, signing, .. } = self.tools;
        let place = &self.place;
        let present = self.found.as_ref().and_then(|found| found.seal.as_ref());
        let certificate =
            signing.signer.map(Signer::certificate).or(present.map(|seal| &seal.certificate));
        let mut damage = index::audit(store, place, &self.catalog, certificate)?;
        if let Some(signer) = signing.signer {
            let name = key_file(place.format);
            let key = signer.public_key()?;
            damage.extend(Damage::of(name, store.read(place, name)?.as_deref(), |it| it == key));
            if index::is_clearsigned(place.format, signer)
                && !self.catalog.clearsigned
                && !store.has(place, IN_RELEASE)?
            {
                damage.extend(Damage::of(IN_RELEASE, None, |_| false));
            }
        }
        Ok(damage)
    }

    /// Writes the indexes, dated `date`, where no client can see them yet.
    pub fn prepare(&mut self, date: u32) -> Result<Update> {
        self.copy_manifests()?;
        let Tools { store, signing, now, .. } = self.tools;
        let catalog = &mut self.catalog;
        catalog.date = date;
        let replaced = catalog.indexes.clone();
        let [by_digest, indexes] = index::write(catalog, &self.place.channel, signing.signer)?;
        catalog.retire_indexes(replaced, now, GRACE);
        let mut unlisted = std::mem::take(&mut self.new_files);
        for (name, bytes) in by_digest {
            unlisted.insert(name, store.staging.stage_bytes(&bytes)?);
        }
        for name in index::occasional_files(self.place.format) {
            self.old_files.remove(*name);
            if indexes.iter().all(|(it, _)| it != name) && store.has(&self.place, name)? {
                self.old_files.insert((*name).to_owned());
            }
        }
        let files = catalog.files();
        unlisted.retain(|name, _| files.contains(name));
        let mut copies = std::mem::take(&mut self.copies.files);
        copies.retain(|name, _| files.contains(name) && !unlisted.contains_key(name));
        let removed = Vec::from_iter(self.old_files.difference(&files).cloned());
        // A folder changes in one step, and is never left with some of these.
        let dropped = removed.iter().filter(|_| !store.can_replace_files());
        catalog.dropped = dropped.map(|it| it.parse()).collect::<Result<_>>()?;
        let bytes = catalog.to_bytes()?;
        let catalog_signature = signing.signer.map(|it| it.detached(&bytes, date)).transpose()?;
        Ok(Update {
            place: self.place.clone(),
            unlisted,
            copies,
            indexes,
            catalog: bytes,
            catalog_signature,
            removed,
        })
    }
}
