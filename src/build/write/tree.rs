//! Brings a folder of ours up to date, and leaves alone whatever someone else has put in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::{digest, text};
use crate::manifest::not_ours;

/// Lists what we wrote in its folder.
const LIST: &str = ".kubesmith-files.json";
const LIST_LIMIT: u64 = 256 << 20;
const FOLDER: &str = "folder";

/// The fingerprint of each thing in a folder, by its path from there. A folder precedes what it holds.
type Contents = BTreeMap<PathBuf, String>;

/// Pairs of a path and a fingerprint. While a run is at work, a path may have two.
type Written = BTreeSet<(PathBuf, String)>;

pub struct TreeUpdate {
    from: PathBuf,
    to: PathBuf,
    new: Contents,
    /// What we wrote in `to`, and is still as we left it.
    ours: Contents,
    /// The files in `to` that are not.
    pub foreign: Vec<PathBuf>,
}

impl TreeUpdate {
    /// Changes nothing. It refuses if the new tree in `from` would replace anything that is not ours.
    pub fn plan(from: PathBuf, to: PathBuf) -> Result<Self> {
        let new = contents(&from)?;
        let written = read_list(&to.join(LIST))?;
        let mut ours = Contents::new();
        let mut foreign = Vec::new();
        for (path, fingerprint) in contents(&to)? {
            let is_ours = new.get(&path) == Some(&fingerprint)
                || written.contains(&(path.clone(), fingerprint.clone()));
            let is_file_in_new = |place: &Path| new.get(place).is_some_and(|it| it != FOLDER);
            if is_ours {
                ours.insert(path, fingerprint);
            } else if new.contains_key(&path) || path.ancestors().any(is_file_in_new) {
                let help = "move it away; or, if an earlier version of kubesmith staged it, delete the folder";
                return Err(not_ours(&to.join(path)).help(help));
            } else if fingerprint != FOLDER {
                foreign.push(to.join(path));
            }
        }
        Ok(Self { from, to, new, ours, foreign })
    }

    /// After a kill at any point, the list still covers all that we wrote.
    pub fn apply(&self) -> Result<()> {
        fs_err::create_dir_all(&self.to)?;
        self.write_list(self.ours.iter().chain(&self.new))?;
        for (path, fingerprint) in self.ours.iter().rev() {
            if fingerprint != FOLDER {
                fs_err::remove_file(self.to.join(path))?;
            } else if self.new.get(path) != Some(fingerprint) {
                // It fails where someone else's file is left in it.
                let _ = fs_err::remove_dir(self.to.join(path));
            }
        }
        for (path, fingerprint) in &self.new {
            let source = self.from.join(path);
            let target = self.to.join(path);
            if fingerprint == FOLDER {
                fs_err::create_dir_all(&target)?;
                fs_err::set_permissions(target, fs_err::metadata(source)?.permissions())?;
            } else {
                fs_err::rename(source, target)?;
            }
        }
        self.write_list(self.new.iter())
    }

    fn write_list<'a>(
        &self,
        written: impl Iterator<Item = (&'a PathBuf, &'a String)>,
    ) -> Result<()> {
        let json = serde_json::to_vec(&BTreeSet::from_iter(written)).map_err(Error::machine)?;
        fs_err::write(self.from.join(LIST), json)?;
        Ok(fs_err::rename(self.from.join(LIST), self.to.join(LIST))?)
    }
}

fn read_list(path: &Path) -> Result<Written> {
    if !path.exists() {
        return Ok(Written::new());
    }
    serde_json::from_slice(&text::read_bytes(path, LIST_LIMIT)?).map_err(|_| not_ours(path))
}

fn contents(root: &Path) -> Result<Contents> {
    let mut contents = Contents::new();
    if !root.exists() {
        return Ok(contents);
    }
    for entry in walkdir::WalkDir::new(root).min_depth(1) {
        let entry = entry.map_err(Error::machine)?;
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
        if path != LIST {
            contents.insert(path.to_owned(), fingerprint(&entry)?);
        }
    }
    Ok(contents)
}

fn fingerprint(entry: &walkdir::DirEntry) -> Result<String> {
    let kind = entry.file_type();
    if kind.is_dir() {
        Ok(FOLDER.to_owned())
    } else if kind.is_symlink() {
        Ok(format!("link to {}", fs_err::read_link(entry.path())?.display()))
    } else if kind.is_file() {
        Ok(digest::sha256_of(fs_err::File::open(entry.path())?)?.0)
    } else {
        Ok("special".to_owned())
    }
}
