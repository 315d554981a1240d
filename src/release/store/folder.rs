//! Repositories in a folder, which one run at a time has locked.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::Place;
use super::swap::Swap;
use super::update::Update;
use crate::base::error::{Error, Result};
use crate::base::output::OutputDir;
use crate::model::is_word;

pub fn places(root: &Path) -> Result<BTreeSet<Place>> {
    let mut places = BTreeSet::new();
    let mut folders = WalkDir::new(root).follow_links(true).into_iter().filter_entry(may_be_step);
    while let Some(folder) = folders.next() {
        let folder = match folder {
            Ok(folder) => folder.into_path(),
            Err(error) if leads_nowhere(&error) => continue,
            Err(error) => return Err(Error::machine(error)),
        };
        let name = folder.strip_prefix(root).ok().and_then(Path::to_str);
        let has = |file: &str| folder.join(file).exists();
        if let Some(place) = name.and_then(|name| Place::named(name, has))
            && place.landmarks().iter().any(|landmark| has(landmark))
        {
            places.insert(place);
            folders.skip_current_dir();
        }
    }
    Ok(places)
}

/// Leaves out the likes of `.git` and `lost+found`.
fn may_be_step(entry: &DirEntry) -> bool {
    let is_plain = is_word(&entry.file_name().to_string_lossy(), "._-:");
    entry.file_type().is_dir() && (is_plain || entry.depth() == 0)
}

/// A link to nothing, or to a folder above it.
fn leads_nowhere(error: &walkdir::Error) -> bool {
    error.io_error().is_none_or(|error| error.kind() == ErrorKind::NotFound)
}

/// All that needs space or permission is done before any repository changes.
pub fn commit(updates: Vec<Update>, out: &OutputDir, landed: &mut dyn FnMut(&Place)) -> Result<()> {
    let mut swaps = Vec::new();
    for update in updates {
        let place = update.place.clone();
        let swap = Swap::prepare(out, &place.to_string().parse()?, update.into_changes(out)?)?;
        swaps.push((swap, place));
    }
    for (swap, place) in swaps {
        swap.apply(out)?;
        landed(&place);
    }
    Ok(())
}

/// Each repository leaves in one step, into the work folder, which is deleted with all that it holds.
pub fn remove(places: &[Place], out: &OutputDir) -> Result<()> {
    for place in places {
        let folder = out.root().join(place.to_string());
        let bin = tempfile::tempdir_in(out.scratch())?;
        fs_err::rename(&folder, bin.path().join("removed"))?;
        for parent in folder.ancestors().skip(1).take_while(|parent| *parent != out.root()) {
            // It fails at the first one that holds something else.
            if fs_err::remove_dir(parent).is_err() {
                break;
            }
        }
    }
    Ok(())
}
