//! What a program on a node says of itself, found without running it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::io::Read;

use super::disk::Disk;
use crate::base::error::Error;
use crate::base::text;
use crate::format::binary::elf;
use crate::model::Version;
use crate::node::systemd::{Inode, Tree, file_name};

/// It remembers, as each answer means reading a whole binary.
pub struct Programs<'a> {
    disk: &'a Disk,
    known: RefCell<BTreeMap<String, Result<Version, String>>>,
    searched: RefCell<BTreeMap<(String, String), bool>>,
    unread: OnceCell<Error>,
}

impl<'a> Programs<'a> {
    pub fn new(disk: &'a Disk) -> Self {
        Self {
            disk,
            known: RefCell::default(),
            searched: RefCell::default(),
            unread: OnceCell::new(),
        }
    }

    /// The first failure to read a program whose version nothing else gave.
    pub fn unread(&self) -> Option<&Error> {
        self.unread.get()
    }

    /// The error says why nobody can tell.
    pub fn version(&self, program: &str) -> Result<Version, String> {
        let find = || match self.stamped(program) {
            Ok(Some(version)) => Ok(version),
            Ok(None) => {
                self.packaged(program).ok_or(format!("{program} does not say which version it is"))
            }
            Err(failure) => self.packaged(program).ok_or_else(|| {
                self.unread.get_or_init(|| failure);
                format!("{program} cannot be read")
            }),
        };
        self.known.borrow_mut().entry(program.to_owned()).or_insert_with(find).clone()
    }

    pub fn holds(&self, program: &str, text: &str) -> bool {
        let question = (program.to_owned(), text.to_owned());
        *self.searched.borrow_mut().entry(question).or_insert_with(|| self.search(program, text))
    }

    fn search(&self, program: &str, text: &str) -> bool {
        const CHUNK: u64 = 1 << 20;
        let Ok(Some(mut file)) = self.open(program) else {
            return false;
        };
        let mut window = Vec::new();
        while file.by_ref().take(CHUNK).read_to_end(&mut window).is_ok_and(|read| read > 0) {
            if memchr::memmem::find(&window, text.as_bytes()).is_some() {
                return true;
            }
            window.drain(..window.len().saturating_sub(text.len()));
        }
        false
    }

    fn open(&self, program: &str) -> Result<Option<fs_err::File>, Error> {
        let tree = Tree::new(self.disk);
        let real = tree
            .resolve(program)
            .filter(|real| matches!(tree.node(real), Some(Inode::File { .. })));
        real.map(|real| text::open(&self.disk.locate(&real))).transpose()
    }

    fn stamped(&self, program: &str) -> Result<Option<Version>, Error> {
        let facts = self.open(program)?.and_then(|file| elf::facts(file).ok());
        Ok(match facts.as_ref().map(|facts| facts.versions()) {
            Some([version]) => Some(version.clone()),
            _ => None,
        })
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
