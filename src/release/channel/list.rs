//! What each repository holds.

use serde::Serialize;

use crate::base::error::{Blame, Result};
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::manifest::catalog::Catalog;
use crate::manifest::test_record::{Standing, TestRecord};
use crate::model::{Channel, ChannelPattern, DistroId, Format};
use crate::release::repo::Sealed;
use crate::release::solve::Installable;
use crate::release::store::{Place, RepoStore};

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Inventory {
    pub path: String,
    pub channel: Channel,
    pub distro: DistroId,
    pub format: Format,
    /// By name, and then newest first.
    pub packages: Vec<ListedPackage>,
    pub source_packages: Vec<RelativePath>,
    pub kept_out: Vec<RelativePath>,
}

#[derive(Serialize)]
pub struct ListedPackage {
    pub package: String,
    pub version: String,
    pub arch: String,
    pub file: RelativePath,
    pub size: u64,
    pub sha256: String,
    pub verified: Standing,
    pub runs: TestRecord,
}

pub fn list(
    store: &RepoStore,
    channel: Option<&ChannelPattern>,
    ui: &Ui,
) -> Result<Vec<Inventory>> {
    let mut all = Vec::new();
    for place in store.places_in(channel)? {
        let Some(catalog) = read_catalog(store, &place, ui)? else {
            continue;
        };
        let mut listings = Installable::all_in(&catalog)?;
        listings.sort_by(|a, b| {
            a.name.cmp(&b.name).then_with(|| b.version.cmp_in(&a.version, place.format))
        });
        let describe = |Installable { file, name, version, arch, .. }| {
            let published = &catalog.packages[&file];
            ListedPackage {
                package: name,
                version: version.to_string(),
                arch,
                file,
                size: published.size,
                sha256: published.sha256.clone(),
                verified: published.verified.standing(&place.distro),
                runs: published.verified.clone(),
            }
        };
        let sources = catalog.packages.iter().filter(|(_, it)| it.is_source);
        all.push(Inventory {
            path: place.to_string(),
            packages: listings.into_iter().map(describe).collect(),
            source_packages: sources.map(|(name, _)| name.clone()).collect(),
            kept_out: catalog.kept_out.into_iter().map(|it| it.file).collect(),
            channel: place.channel,
            distro: place.distro,
            format: place.format,
        });
    }
    Ok(all)
}

/// One that does not match its signature is still listed, but proves nothing.
fn read_catalog(store: &RepoStore, place: &Place, ui: &Ui) -> Result<Option<Catalog>> {
    let error = match Sealed::read(store, place, &[]) {
        Err(error) if error.blame == Blame::Input => error,
        sealed => return Ok(sealed?.map(|sealed| sealed.catalog)),
    };
    let mut catalog = store.catalog(place)?;
    ui.warn(format_args!("{}, so its records of `verify` are ignored", error.message));
    for published in catalog.iter_mut().flat_map(|it| it.packages.values_mut()) {
        published.verified = TestRecord::default();
    }
    Ok(catalog)
}
