//! What apt's indexes and yum's have in common.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::error::Result;
use crate::model::Format;
use crate::sign::Signer;

/// A name within the repository, and the bytes.
pub type IndexFile = (String, Vec<u8>);

#[derive(Default)]
pub struct Indexes {
    /// Named by their digests, so that they never change.
    pub by_digest: Vec<IndexFile>,
    /// Under the names that clients ask for, each after the files that it refers to.
    pub by_name: Vec<IndexFile>,
    /// Names that an earlier run may have written, and which would now be stale.
    pub dropped: Vec<&'static str>,
}

/// Where upstream's repositories keep their public key.
pub fn key_file(format: Format) -> &'static str {
    match format {
        Format::Deb => "Release.key",
        Format::Rpm => "repodata/repomd.xml.key",
    }
}

/// Any repository of the format has these, whoever made it.
pub fn usual_files(format: Format) -> &'static [&'static str] {
    match format {
        Format::Deb => &["Release", "Packages", "Packages.gz"],
        Format::Rpm => &["repodata/repomd.xml"],
    }
}

/// The signature that clients look for first.
pub fn signature_file(format: Format, signer: &Signer) -> &'static str {
    match format {
        Format::Deb if signer.can_clearsign() => "InRelease",
        Format::Deb => "Release.gpg",
        Format::Rpm => "repodata/repomd.xml.asc",
    }
}

/// gzip is the one compressor that every apt and yum reads.
pub fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}
