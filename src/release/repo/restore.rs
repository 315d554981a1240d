//! `repo --restore`: finds the bytes of a withdrawn or pruned file, and offers them again.

use super::offer::{Offer, Supplier};
use super::withdrawals::is_sibling;
use super::workplace::Workbench;
use crate::base::error::{Error, Result};
use crate::manifest::catalog::{Catalog, KeptOut, Published};
use crate::release::store::{Place, RepoStore};

/// A file that a repository no longer keeps out, and does not offer yet.
pub struct Lifted {
    pub place: Place,
    pub entry: KeptOut,
}

/// `given` is all that the run's folders and imports hold, for whichever channel.
pub fn restore(bench: &mut Workbench<'_>, lifted: Lifted, given: &[&Offer<'_>]) -> Result<()> {
    let Lifted { place, entry } = lifted;
    let repository = bench.existing(&place)?;
    match repository.catalog.packages.get(&entry.file) {
        Some(present) if entry.is(&entry.file, present) => {}
        Some(_) => {
            let warning =
                format!("another {} is offered now, so the old one stays out", entry.file);
            repository.summary.warnings.push(warning);
            repository.catalog.kept_out.push(entry);
            return Ok(());
        }
        None => match given.iter().find(|offer| entry.is(&offer.name, &offer.record)) {
            Some(offer) => repository.offer(offer, false)?,
            None => {
                let found = find_in_store(bench, &place, &entry)?;
                let (home, record) = found.ok_or_else(|| gone(bench, &place, &entry))?;
                let origin = Supplier::Promoted(&home);
                let offer = Offer { name: entry.file.clone(), record, origin };
                bench.existing(&place)?.offer(&offer, false)?;
            }
        },
    }
    bench.existing(&place)?.summary.files.restored.push(entry.file);
    Ok(())
}

/// In its own repository for a day after it was pruned, or in another channel or a snapshot.
pub fn find_in_store(
    bench: &Workbench<'_>,
    place: &Place,
    entry: &KeptOut,
) -> Result<Option<(Place, Published)>> {
    let store = bench.workplace.store;
    if let Some(record) = &entry.record
        && store.has(place, record.path(&entry.file))?
    {
        return Ok(Some((place.clone(), record.clone())));
    }
    for other in bench.places.iter().filter(|other| is_sibling(place, other)) {
        // Only one that claims to have it need be sound.
        let Some(claimed) = store.catalog(other)? else {
            continue;
        };
        if record_in(store, other, &claimed, entry)?.is_some()
            && let Some(record) =
                record_in(store, other, &bench.workplace.peek(other)?.catalog, entry)?
        {
            return Ok(Some((other.clone(), record)));
        }
    }
    Ok(None)
}

fn gone(bench: &Workbench<'_>, place: &Place, entry: &KeptOut) -> Error {
    let store = bench.workplace.store;
    let message =
        format!("{} is no longer in {}, so {place} cannot have it back", entry.file, store.name());
    Error::input(message)
        .help("give the build folder that holds it in the same run, or the file with --import")
}

fn record_in(
    store: &RepoStore,
    place: &Place,
    catalog: &Catalog,
    entry: &KeptOut,
) -> Result<Option<Published>> {
    let pruned = catalog.kept_out.iter().filter(|it| it.is_same(entry));
    let pruned = pruned.filter_map(|it| it.record.as_ref());
    for record in catalog.packages.get(&entry.file).into_iter().chain(pruned) {
        if entry.is(&entry.file, record) && store.has(place, record.path(&entry.file))? {
            return Ok(Some(Published {
                dist_tag: Some(entry.dist_tag.clone()),
                ..record.clone()
            }));
        }
    }
    Ok(None)
}
