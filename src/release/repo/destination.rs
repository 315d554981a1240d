//! Which channels the packages of build folders belong in.

use std::collections::{BTreeMap, BTreeSet};

use super::offer::Offer;
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::manifest::{Artifact, Build};
use crate::model::{Distro, ReleaseName, Series};
use crate::release::sign::BuildFolder;

/// A package, and the build whose channel it belongs in.
pub struct Destined<'a> {
    pub build: &'a Build,
    pub minor: Option<Series>,
    pub distro: &'a Distro,
    pub offer: Offer<'a>,
}

/// A package where its manifest lists it: under the first build that made it.
#[derive(Clone, Copy)]
struct Listing<'a> {
    folder: &'a BuildFolder,
    maker: &'a Build,
    artifact: &'a Artifact,
}

/// Two offers with one key are the same file on its way to the same repository.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OfferKey<'a> {
    minor: Option<Series>,
    release: Option<&'a ReleaseName>,
    distro: &'a str,
    name: RelativePath,
    unsigned_sha256: String,
}

/// A build's packages go to the channel of its minor. So does each package of any of the folders
/// that they depend on, if that suits every minor and the build has none of its own.
pub fn offers_by_minor(folders: &[BuildFolder]) -> Result<Vec<Destined<'_>>> {
    let all = folders.iter().flat_map(listings);
    let shared: Vec<Listing> = all.filter(|it| it.artifact.record.is_shared).collect();
    let mut destined = Vec::new();
    let mut seen = BTreeSet::new();
    for folder in folders {
        let by_path = listings(folder).map(|it| (&it.artifact.path, it)).collect();
        for build in &folder.manifest.builds {
            let mut members = made_by(build, &by_path);
            members.extend(borrowed_by(build, &members, &shared));
            for member in members {
                let distro = member.maker.distro_of(member.artifact)?;
                let package = Offer::built(member.folder, member.maker, member.artifact)?;
                let source = Offer::source_of(member.folder, member.artifact, distro)?;
                for offer in [package].into_iter().chain(source) {
                    let entry = Destined { build, minor: build.kubernetes_minor, distro, offer };
                    if seen.insert(entry.key()) {
                        destined.push(entry);
                    }
                }
            }
        }
    }
    Ok(destined)
}

impl<'a> Destined<'a> {
    fn key(&self) -> OfferKey<'a> {
        OfferKey {
            minor: self.minor,
            release: self.build.settings.release.as_ref(),
            distro: &self.distro.id,
            name: self.offer.name.clone(),
            unsigned_sha256: self.offer.record.unsigned_sha256.clone(),
        }
    }
}

fn listings(folder: &BuildFolder) -> impl Iterator<Item = Listing<'_>> {
    folder.manifest.artifacts().map(move |(maker, artifact)| Listing { folder, maker, artifact })
}

/// What the build wrote, and what it found already there.
fn made_by<'a>(build: &Build, by_path: &BTreeMap<&RelativePath, Listing<'a>>) -> Vec<Listing<'a>> {
    let paths = build.artifacts.iter().map(|artifact| &artifact.path).chain(&build.reused);
    paths.filter_map(|path| by_path.get(path).copied()).collect()
}

/// Those of `shared` that the build's own packages depend on, under a name that it did not make.
fn borrowed_by<'a>(build: &Build, own: &[Listing<'a>], shared: &[Listing<'a>]) -> Vec<Listing<'a>> {
    let made: BTreeSet<&str> = own.iter().map(|it| &*it.artifact.package).collect();
    let is_needed = |candidate: &Artifact| {
        let needs_it = |user: &Listing| {
            user.artifact.distro == candidate.distro
                && user.artifact.record.depends.contains(&*candidate.package)
        };
        !made.contains(&*candidate.package)
            && build.inputs.iter().any(|input| candidate.arch.covers(input.arch))
            && own.iter().any(needs_it)
    };
    shared.iter().filter(|it| is_needed(it.artifact)).copied().collect()
}
