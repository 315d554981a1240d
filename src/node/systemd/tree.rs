//! A root filesystem, seen from inside: `..` and absolute links stop at its top.

use std::cell::{Cell, OnceCell};

use super::traced::Traced;
use crate::base::error::{Error, Result};
use crate::base::text;

const NULL: &str = "/dev/null";
const MOST_LINKS: usize = 40;
const LARGEST_FILE: u64 = 256 << 10;
const LARGEST_TEXT: u64 = 8 << 20;
/// The PATH that systemd gives to a service.
pub const PROGRAM_FOLDERS: [&str; 6] =
    ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];
/// How many bytes may be read and expanded in all. Each look-up, line and word costs `OVERHEAD` more.
const BUDGET: usize = 16 << 20;
const OVERHEAD: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inode {
    File {
        size: u64,
        is_executable: bool,
    },
    Folder,
    Link(String),
    /// A device, socket or FIFO, which is never opened.
    Special,
}

/// Where the files are kept. Each path is absolute, and no folder in it is a link.
pub trait Storage {
    fn node(&self, path: &str) -> Result<Option<Inode>>;
    fn names(&self, folder: &str) -> Result<Vec<String>>;
    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>>;
}

/// What cannot be read looks absent, as it would to systemd. [`Tree::finish`] then reports it,
/// since a verdict that rests on a guess must not be shown.
pub struct Tree<'a> {
    source: &'a dyn Storage,
    spent: Cell<usize>,
    failure: OnceCell<Error>,
    unread: OnceCell<Error>,
    systemd_version: OnceCell<Option<u32>>,
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Tree<'a> {
    pub fn new(source: &'a dyn Storage) -> Self {
        Self {
            source,
            spent: Cell::new(0),
            failure: OnceCell::new(),
            unread: OnceCell::new(),
            systemd_version: OnceCell::new(),
        }
    }

    pub fn finish(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Reads what may fail without spoiling all else: the failure is the caller's to report.
    pub fn attempt<T>(&self, read: impl FnOnce(&Tree) -> T) -> Result<T> {
        let tree = Tree::new(self.source);
        let answer = read(&tree);
        if let Some(failure) = tree.failure.get().or(tree.unread()) {
            self.note_unread(failure);
        }
        tree.finish().map(|()| answer)
    }

    /// For a failure to read that stops only a part of the work.
    pub fn note_unread(&self, failure: &Error) {
        self.unread.get_or_init(|| failure.clone());
    }

    /// The first such failure.
    pub fn unread(&self) -> Option<&Error> {
        self.unread.get()
    }

    pub fn refuse(&self, reason: impl std::fmt::Display) {
        self.failure.get_or_init(|| Error::input(reason));
    }

    /// Accounts for work, and says whether it may be done.
    pub fn spend(&self, bytes: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(OVERHEAD + bytes));
        if self.spent.get() > BUDGET {
            let limit = indicatif::HumanBytes(BUDGET as u64);
            self.refuse(format_args!(
                "the units and the files that they name expand past the limit of {limit}"
            ));
        }
        self.failure.get().is_none()
    }

    fn ask<T>(&self, path: &str, question: impl FnOnce() -> Result<T>) -> Option<T> {
        let answer = self.spend(path.len()).then(question)?;
        answer.map_err(|error| self.failure.get_or_init(|| error)).ok()
    }

    fn own_node(&self, path: &str) -> Option<Inode> {
        self.ask(path, || self.source.node(path))?
    }

    /// The path with every link followed, whether or not anything is there. None for a loop.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let steps = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let (mut real, mut pending, mut links) = (String::new(), steps(path), 0);
        while let Some(step) = pending.pop() {
            let parent = real.len();
            match step.as_str() {
                "" | "." => {}
                ".." => real.truncate(real.rfind('/').unwrap_or(0)),
                _ => {
                    real.extend(["/", &step]);
                    if let Some(Inode::Link(target)) = self.own_node(&real) {
                        links += 1;
                        real.truncate(if target.starts_with('/') { 0 } else { parent });
                        pending.extend(steps(&target));
                    }
                }
            }
            if links > MOST_LINKS || self.failure.get().is_some() {
                return None;
            }
        }
        Some(if real.is_empty() { "/".into() } else { real })
    }

    /// What `path` leads to, so never a link.
    pub fn node(&self, path: &str) -> Option<Inode> {
        match self.resolve(path)?.as_str() {
            // An image has no /dev yet.
            NULL => Some(Inode::Special),
            real => self.own_node(real),
        }
    }

    /// What `path` itself is, even if a link.
    pub fn entry(&self, path: &str) -> Option<Inode> {
        let (folder, name) = path.rsplit_once('/')?;
        let folder = self.resolve(folder)?;
        self.own_node(&format!("{}/{name}", folder.trim_end_matches('/')))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.node(path).is_some()
    }

    pub fn is_link(&self, path: &str) -> bool {
        matches!(self.entry(path), Some(Inode::Link(_)))
    }

    pub fn is_executable(&self, path: &str) -> bool {
        matches!(self.node(path), Some(Inode::File { is_executable: true, .. }))
    }

    /// Whether it is an empty file or a link to /dev/null.
    pub fn is_mask(&self, path: &str) -> bool {
        matches!(self.node(path), Some(Inode::Special | Inode::File { size: 0, .. }))
    }

    /// What a folder holds, sorted.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let real = self.resolve(folder).filter(|real| self.own_node(real) == Some(Inode::Folder));
        let names = real.and_then(|real| self.ask(&real, || self.source.names(&real)));
        let mut names = names.unwrap_or_default();
        names.retain(|name| self.spend(name.len()));
        names.sort();
        names
    }

    pub fn read(&self, path: &str) -> Option<Traced> {
        self.bytes(path, LARGEST_FILE).map(|bytes| Traced::of_file(path, &bytes))
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.bytes(path, LARGEST_TEXT).map(|bytes| text::decode_lossy(&bytes))
    }

    pub fn bytes(&self, path: &str, limit: u64) -> Option<Vec<u8>> {
        let real = self.resolve(path)?;
        let bytes = match self.own_node(&real) {
            _ if real == NULL => Vec::new(),
            Some(Inode::File { .. }) => self.ask(&real, || self.source.read(&real, limit))?,
            _ => return None,
        };
        self.spend(bytes.len()).then_some(bytes)
    }

    /// The file that systemd would run for a name with no folder.
    pub fn program_named(&self, name: &str) -> Option<String> {
        let mut paths = PROGRAM_FOLDERS.iter().map(|folder| format!("{folder}/{name}"));
        paths.find(|path| self.is_executable(path))
    }

    /// The paths that match, sorted.
    pub fn glob(&self, pattern: &str) -> Vec<String> {
        let mut paths = vec![String::new()];
        for step in pattern.split('/').filter(|step| !step.is_empty()) {
            let is_pattern = step.contains(['*', '?', '[']);
            let extend = |path: &String| {
                let mut names = if is_pattern { self.names(path) } else { vec![step.to_owned()] };
                names.retain(|name| !is_pattern || matches(step, name));
                let paths = names.into_iter().map(move |name| format!("{path}/{name}"));
                paths.filter(|path| self.entry(path).is_some()).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(extend).collect();
        }
        paths
    }

    /// The release of the installed systemd, which names its library after it.
    pub fn systemd_version(&self) -> Option<u32> {
        *self.systemd_version.get_or_init(|| {
            let folders = ["/usr/lib", "/usr/lib64", "/usr/lib/*-linux-*", "/lib"].into_iter();
            let library = |folder| self.glob(&format!("{folder}/systemd/libsystemd-shared-*.so"));
            let path = folders.flat_map(library).next()?;
            file_name(&path).split(['-', '.']).nth(2)?.parse().ok()
        })
    }
}

/// Matches one name against a shell's pattern.
pub fn matches(pattern: &str, name: &str) -> bool {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    // No name is longer, and the matcher recurses once for each star.
    let pattern = Some(pattern).filter(|pattern| pattern.len() <= 255);
    let pattern = pattern.and_then(|pattern| glob::Pattern::new(pattern).ok());
    pattern.is_some_and(|pattern| pattern.matches_with(name, options))
}
