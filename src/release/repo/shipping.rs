//! What `ship` asks of a store: which planned packages it lacks, and to take just those.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::change::Verdict;
use super::offer::Offer;
use super::repository::Repository;
use super::workplace::Workplace;
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::build::outline::PlannedFile;
use crate::config::RepositorySpec;
use crate::manifest::catalog;
use crate::manifest::test_record::Standing;
use crate::model::Channel;
use crate::release::sign::BuildFolder;
use crate::release::store::Place;

/// What a channel has of a package that could be built.
#[derive(PartialEq)]
pub enum Presence {
    /// Nothing, or a file of that name that was made from other inputs.
    Absent,
    /// It is there, and no record of `verify`'s came with these bytes.
    Unverified {
        built_sha256: String,
    },
    Published,
    /// It was withdrawn, pruned or rolled back, and only a person brings it back.
    KeptOut,
}

/// One for each of `files`. It reads the catalogs, and no package.
pub fn presence(
    files: &[PlannedFile<'_>],
    channel: &Channel,
    workplace: Workplace<'_>,
) -> Result<Vec<Presence>> {
    let mut repositories = BTreeMap::new();
    let mut found = Vec::new();
    for file in files {
        let repository = match repositories.entry(Place::of(channel, file.distro)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let exists = workplace.store.has(new.key(), catalog::FILE)?;
                let repository = if exists { Some(workplace.peek(new.key())?) } else { None };
                new.insert(repository)
            }
        };
        found.push(repository.as_mut().map_or(Presence::Absent, |it| presence_in(it, file)));
    }
    Ok(found)
}

fn presence_in(repository: &mut Repository<'_>, file: &PlannedFile<'_>) -> Presence {
    let name = file.path.file_name();
    let catalog = &repository.catalog;
    let Some(published) = catalog.packages.get(name).cloned() else {
        let is_kept_out =
            catalog.kept_out.iter().chain(&catalog.withdrawn).any(|it| *it.file == *name);
        return if is_kept_out { Presence::KeptOut } else { Presence::Absent };
    };
    let standing = published.verified.standing(&catalog.distro.id);
    if repository.asked_sha256(&published).as_ref() != Some(&file.record.asked_sha256) {
        Presence::Absent
    } else if standing == Standing::Unverified {
        Presence::Unverified { built_sha256: published.unsigned_sha256 }
    } else {
        Presence::Published
    }
}

/// Adds these packages of a build folder to one channel, whatever else the folder holds.
pub fn publish_files<'a>(
    folder: &BuildFolder,
    paths: &[RelativePath],
    channel: &Channel,
    spec: &'a RepositorySpec,
    workplace: Workplace<'a>,
) -> Result<Verdict> {
    let mut offers = Vec::new();
    for path in paths {
        let listed = folder.manifest.artifacts().find(|(_, artifact)| artifact.path == *path);
        let (build, artifact) = listed.ok_or_else(|| {
            Error::machine(format!("{} has gone", folder.root.join(path).display()))
        })?;
        offers.push((build.distro_of(artifact)?, Offer::built(folder, build, artifact)?));
    }
    workplace.change(&|bench| {
        for (distro, _) in &offers {
            bench.home(channel.clone(), distro, spec)?;
        }
        bench.for_each(|repository| {
            let place = repository.place.clone();
            let mut own = offers.iter().filter(|(distro, _)| Place::of(channel, distro) == place);
            own.try_for_each(|(_, offer)| repository.offer(offer, false))
        })?;
        Ok(())
    })
}
