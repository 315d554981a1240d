//! Turns the files and folders of a command line into a list of packages.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::error::{Error, Result};

/// Enough for `REPO/stable/v1.34/el9/rpm/pool/DIGEST/`, and too few to wander through a whole disk.
const DEPTH: usize = 6;

/// Each file as given, and the .deb and .rpm files under each folder in name order, none twice.
/// A folder without any is an error. Hidden names, linked folders and source rpms are passed over.
pub fn packages(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let before = found.len();
        if fs_err::metadata(path).map_err(Error::reading)?.is_dir() {
            found.extend(named(path, &is_installable)?);
        } else {
            found.push(path.to_owned());
        }
        if found.len() == before {
            let message = format!("{} holds no .deb or .rpm file", path.display());
            return Err(Error::input(message).help("`kubesmith build` writes them"));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}

fn is_installable(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".deb") || name.ends_with(".rpm") && !name.ends_with(".src.rpm")
}

/// The files under a folder that have such a name.
pub fn named(folder: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).min_depth(1).max_depth(DEPTH + 1).sort_by_file_name();
    let mut found = Vec::new();
    for entry in entries.into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| Error::reading(error.into()))?;
        if !entry.file_type().is_dir() && is_wanted(&entry.file_name().to_string_lossy()) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_gives_each_package_once_in_name_order() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in ["el9/b.RPM", "el9/b.src.rpm", "a.deb", ".work/c.deb", "docs/SHA256SUMS"] {
            fs_err::create_dir_all(at(name).parent().unwrap()).unwrap();
            fs_err::write(at(name), "").unwrap();
        }
        std::os::unix::fs::symlink(".", at("loop")).unwrap();
        let found = packages(&[at(""), at("loop/a.deb")]).unwrap();
        assert_eq!(found, [at("a.deb"), at("el9/b.RPM")]);
        let error = packages(&[at("a.deb"), at("docs")]).unwrap_err();
        assert!(error.message.ends_with("docs holds no .deb or .rpm file"));
    }
}
