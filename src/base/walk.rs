//! Lists a folder's tree.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::{Error, Result};

const MOST_ENTRIES: usize = 100_000;

/// What to do with one file or folder.
pub enum Visit {
    /// List it. If it is a folder, go on inside.
    List,
    /// Do not list it, but go on inside.
    LookInside,
    Skip,
}

/// Everything below a folder, sorted. It follows no link.
pub fn below(root: &Path) -> Result<Vec<PathBuf>> {
    chosen_below(root, |_| Visit::List)
}

/// The same, for what `choose` picks by its path from `root`. Only what is listed counts towards the limit.
pub fn chosen_below(root: &Path, choose: impl Fn(&Path) -> Visit) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(|error| Error::reading(error.into()))?;
        match choose(entry.path().strip_prefix(root).unwrap_or(entry.path())) {
            Visit::List => found.push(entry.into_path()),
            Visit::Skip if entry.file_type().is_dir() => entries.skip_current_dir(),
            Visit::Skip | Visit::LookInside => {}
        }
        if found.len() > MOST_ENTRIES {
            let root = root.display();
            return Err(Error::input(format!(
                "{root} holds more than the limit of {MOST_ENTRIES} files and folders"
            )));
        }
    }
    found.sort();
    Ok(found)
}
