//! The version of a program on a node, found without running it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::disk::Disk;
use crate::base::text;
use crate::format::binary::elf;
use crate::model::Version;
use crate::node::systemd::{Tree, file_name};

/// It remembers, as each answer means reading a whole binary.
pub struct ProgramVersions<'a> {
    disk: &'a Disk,
    known: RefCell<BTreeMap<String, Result<Version, String>>>,
}

impl<'a> ProgramVersions<'a> {
    pub fn new(disk: &'a Disk) -> Self {
        Self { disk, known: RefCell::default() }
    }

    /// The error says why nobody can tell.
    pub fn of(&self, program: &str) -> Result<Version, String> {
        let find = || self.stamped(program).or_else(|reason| self.packaged(program).ok_or(reason));
        self.known.borrow_mut().entry(program.to_owned()).or_insert_with(find).clone()
    }

    fn stamped(&self, program: &str) -> Result<Version, String> {
        let unknown = || format!("{program} does not say which version it is");
        let real = Tree::new(self.disk).resolve(program).ok_or_else(unknown)?;
        let file = text::open(&self.disk.locate(&real))
            .map_err(|_| format!("{program} cannot be read"))?;
        match elf::facts(file).map_err(|_| unknown())?.versions() {
            [version] => Ok(version.clone()),
            _ => Err(unknown()),
        }
    }

    /// Debian's builds carry no stamp that we can read.
    fn packaged(&self, program: &str) -> Option<Version> {
        let (tree, name) = (Tree::new(self.disk), file_name(program));
        let list = tree.text(&format!("/var/lib/dpkg/info/{name}.list"))?;
        list.lines()
            .find(|it| file_name(it) == name && tree.resolve(it) == tree.resolve(program))?;
        let status = tree.text("/var/lib/dpkg/status")?;
        let record =
            status.split("\n\n").find(|it| it.starts_with(&format!("Package: {name}\n")))?;
        let version = record.lines().find_map(|it| it.strip_prefix("Version: "))?;
        Version::leading(version.rsplit(':').next()?)
    }
}
