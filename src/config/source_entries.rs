//! Turns a `source` that is a folder or a glob into an entry for each thing in it.

use std::path::Path;

use super::FileSpec;
use super::glob_source::{Glob, WILDCARDS};
use crate::base::error::{Error, Result};
use crate::base::path::{RelativePath, link_escapes};
use crate::base::span::Spanned;
use crate::base::walk;

/// Each `source` in the result names one file, from `folder`, the config's own.
pub fn expand(folder: &Path, spec: &FileSpec, written: &Spanned<String>) -> Result<Vec<FileSpec>> {
    let source = written.trim();
    let path = folder.join(source);
    let glob = if path.symlink_metadata().is_err() && source.contains(WILDCARDS) {
        Some(Glob::new(source)?)
    } else if path.is_dir() {
        None
    } else {
        return Ok(vec![spec.clone()]);
    };
    let written_root = Path::new(glob.as_ref().map_or(source, |glob| glob.root));
    // With the dot, an empty path is a folder too.
    let root = folder.join(written_root).join(".");
    let found = match &glob {
        Some(glob) => glob.matches_in(&root)?,
        None => walk::below(&root)?,
    };
    if found.is_empty() {
        return Err(Error::input(format!("the source `{written}` matches no file")));
    }

    let is_owned = spec.owner.is_some() || spec.group.is_some();
    let bare = FileSpec { source: None, verbatim: false, mode: None, config: None, ..spec.clone() };
    let mut specs = Vec::new();
    if is_owned {
        specs.push(FileSpec { directory: true, ..bare.clone() });
    }
    for (index, path) in found.iter().enumerate() {
        let place = place(&root, path)?;
        let below = Some(place.clone());
        if path.is_symlink() {
            let symlink = Some(written.span.around(target(path, &place)?.parse()?));
            specs.push(FileSpec { symlink, below, ..bare.clone() });
        } else if path.is_dir() {
            // Root's folders are implied by the files in them.
            let has_files = found.get(index + 1).is_some_and(|next| next.starts_with(path));
            if is_owned || !has_files {
                specs.push(FileSpec { directory: true, below, ..bare.clone() });
            }
        } else {
            let source = written.span.around(written_root.join(&place).display().to_string());
            specs.push(FileSpec { source: Some(source), below, ..spec.clone() });
        }
    }
    Ok(specs)
}

fn place(root: &Path, path: &Path) -> Result<RelativePath> {
    match path.strip_prefix(root).ok().and_then(Path::to_str) {
        Some(place) if place == place.trim() => place.parse(),
        _ => Err(Error::input(format!(
            "the name of {path:?} is not UTF-8, or has a space at its start or end"
        ))),
    }
}

fn target(link: &Path, place: &str) -> Result<String> {
    let target = fs_err::read_link(link).map_err(Error::reading)?;
    match target.to_str() {
        Some(text) if !text.starts_with('/') && !link_escapes(place, text) => Ok(text.to_owned()),
        _ => Err(Error::input(format!(
            "the link {} leads out of its source, to {}",
            link.display(),
            target.display()
        ))
        .help("put a copy in its place, or ship it with a `symlink` entry")),
    }
}
