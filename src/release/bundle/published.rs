//! A channel as the source of a bundle.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::choose::{Candidates, Chosen, Wish, only};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::manifest::catalog::{Catalog, manifest_file};
use crate::model::{Arch, ChannelPattern, VersionRequest};
use crate::release::gate::{Finding, Gate, Rule, Seal};
use crate::release::repo::{Offer, Sealed};
use crate::release::sign::{Listed, Signer};
use crate::release::solve::Installable;
use crate::release::store::{Access, Place, RepoStore, side_by_side};

/// The channel under which the files wait in the bundle's own store, until its repository has taken them.
pub const FETCHED: &str = "fetched";

/// One distro's repository in a channel.
pub struct PublishedRepository {
    store: RepoStore,
    place: Place,
    catalog: Catalog,
    seal: Option<Seal>,
    /// Where `fetch` puts its files.
    fetched: Place,
}

impl PublishedRepository {
    pub fn open(root: &Path, channel: &ChannelPattern, wish: &Wish<'_>, ui: &Ui) -> Result<Self> {
        let store = RepoStore::open(root, Access::Read, ui)?;
        let mut places = store.places_in(Some(channel))?;
        let minors =
            BTreeSet::from_iter(places.iter().filter_map(|it| channel.minor_in(&it.channel)));
        if !minors.is_empty() {
            let wanted = wish.version.map(VersionRequest::series);
            let minor = only(minors, wanted, "Kubernetes minor", "--kubernetes-version");
            let name = channel.of(Some(minor.map_err(|error| error.context(channel))?));
            places.retain(|place| place.channel == name);
        }
        for place in &places {
            if store.catalog(place)?.is_some_and(|it| it.distro.is_named(wish.distro))
                && let Some(Sealed { catalog, seal, .. }) = Sealed::read(&store, place, &[])?
            {
                let fetched = Place { channel: FETCHED.parse()?, ..place.clone() };
                return Ok(Self { store, place: place.clone(), catalog, seal, fetched });
            }
        }
        Err(Error::input(format!("{channel} has no packages for {:?}", wish.distro))
            .suggest(wish.distro, places.iter().map(|place| &*place.distro)))
    }

    pub fn label(&self) -> String {
        self.store.label(&self.place.to_string())
    }

    /// A bundle puts our signature on whatever it takes from here.
    pub fn untrusted(&self, signer: &Signer, gate: &Gate) -> Option<Finding> {
        let problem = match &self.seal {
            Some(seal) if gate.trusted.vouches_for(&seal.key, Some(signer.certificate())) => {
                return None;
            }
            Some(seal) => format!("is signed with {}, which is not a trusted key", seal.key.name()),
            None => "is not signed".to_owned(),
        };
        Some(Finding::new(
            Rule::UntrustedKey,
            format!("{} {problem}, and the bundle would vouch for it", self.label()),
            "if a key of yours signed it, give your own copy of that key with --old-key FILE",
        ))
    }

    pub fn candidates(&self, wish: &Wish<'_>) -> Result<Candidates<'_>> {
        let catalog = &self.catalog;
        let format = self.place.format;
        let mut listings = Installable::all_in(catalog)?;
        let is_there = |arch: &Arch| listings.iter().any(|it| it.arch == arch.name_in(format));
        let arches = BTreeSet::from_iter(Arch::ALL.into_iter().filter(is_there));
        let arch = only(arches, wish.arch, "architecture", "--arch")?;
        listings.retain(|it| it.is_for_any_arch() || it.arch == arch.name_in(format));

        let minor_of = |listing: &Installable| catalog.packages[&listing.file].kubernetes_minor;
        let minors = BTreeSet::from_iter(listings.iter().filter_map(minor_of));
        if minors.len() > 1 {
            let wanted = wish.version.map(VersionRequest::series);
            let minor = only(minors, wanted, "Kubernetes minor", "--kubernetes-version")?;
            listings.retain(|listing| minor_of(listing).is_none_or(|own| own == minor));
        }
        let offer = |listing: &Installable| Offer::promoted(&self.fetched, catalog, &listing.file);
        let offers = listings.iter().map(offer).collect();
        Ok(Candidates { distro: &catalog.distro, arch, offers, listings })
    }

    /// Copies the chosen packages and all that goes with them into the store at `root`.
    /// Returns the paths of the packages there.
    pub fn fetch(&self, chosen: &Chosen<'_>, root: &Path) -> Result<Vec<PathBuf>> {
        let mut packages = Vec::new();
        let mut files = BTreeSet::new();
        for (Offer { name, record, .. }, _) in &chosen.packages {
            let path = record.path(name);
            packages.push(root.join(self.fetched.file(path)?));
            files.insert((path.to_string(), &record.sha256));
            files.extend(record.attached.iter().map(|(path, sha256)| (path.to_string(), sha256)));
            files.extend(record.manifest_sha256.iter().map(|it| (manifest_file(it), it)));
        }
        side_by_side(&Vec::from_iter(files), |(name, sha256)| {
            let label = self.store.label(&self.place.file(name)?);
            let file = self.store.local(&self.place, name)?;
            let file = file.ok_or_else(|| Error::input(format!("{label} is missing")))?;
            let copy = root.join(self.fetched.file(name)?);
            fs_err::create_dir_all(copy.parent().unwrap_or(root))?;
            Listed::in_catalog(file.path.clone(), label, sha256).check(fs_err::File::create(copy)?)
        })?;
        Ok(packages)
    }
}
