//! A file as an index describes it.

use std::fs::File;
use std::io;

use sha2::{Sha224, Sha256, Sha384, Sha512};

use super::limits;
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::escape::one_line;
use crate::base::path::RelativePath;

pub struct Listed {
    /// As the index spells it, from the repository's address.
    pub path: String,
    /// A yum index need not give one.
    pub size: Option<u64>,
    pub algorithm: Algorithm,
    /// In lower-case hex.
    pub digest: String,
    /// At an address that the index names, which we do not follow.
    pub is_elsewhere: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    /// By its name in a yum index.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "md5" => Self::Md5,
            "sha" | "sha1" => Self::Sha1,
            "sha224" => Self::Sha224,
            "sha256" => Self::Sha256,
            "sha384" => Self::Sha384,
            "sha512" => Self::Sha512,
            _ => return None,
        })
    }

    fn digest_of(self, file: &File) -> io::Result<String> {
        let (digest, _) = match self {
            Self::Md5 => digest::of::<md5::Md5>(file),
            Self::Sha1 => digest::of::<sha1::Sha1>(file),
            Self::Sha224 => digest::of::<Sha224>(file),
            Self::Sha256 => digest::of::<Sha256>(file),
            Self::Sha384 => digest::of::<Sha384>(file),
            Self::Sha512 => digest::of::<Sha512>(file),
        }?;
        Ok(digest)
    }
}

impl Listed {
    pub fn new(path: &str, size: Option<&str>, algorithm: Algorithm, digest: &str) -> Result<Self> {
        let bad_size = |_| Error::input(format!("the size of {} is not a number", one_line(path)));
        let size = size.map(|size| size.trim().parse()).transpose().map_err(bad_size)?;
        let digest = digest.trim().to_lowercase();
        let listed = Self { path: path.to_owned(), size, algorithm, digest, is_elsewhere: false };
        listed.name()?;
        Ok(listed)
    }

    /// Its path for a report, without the `./` that apt-ftparchive writes.
    pub fn name(&self) -> Result<RelativePath> {
        let steps = self.path.split('/').filter(|step| !matches!(*step, "" | "." | ".."));
        Vec::from_iter(steps).join("/").parse()
    }

    pub fn most_bytes(&self) -> u64 {
        self.size.unwrap_or(limits::INDEX)
    }

    /// Reads `file` from where it stands.
    pub fn matches(&self, file: &File) -> Result<bool> {
        let size = file.metadata()?.len();
        let has_size = self.size.is_none_or(|listed| listed == size);
        Ok(has_size && self.algorithm.digest_of(file)? == self.digest)
    }
}
