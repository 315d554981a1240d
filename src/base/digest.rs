//! Digests, as manifests and indexes spell them: lower-case hex.

use std::io::{self, BufReader, Read, Write};

use sha2::{Digest, Sha256};

pub type Sha256Writer<W> = DigestWriter<Sha256, W>;

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn sha256_of(reader: impl Read) -> io::Result<(String, u64)> {
    of::<Sha256>(reader)
}

/// The digest and length of all that `reader` holds.
pub fn of<D: Digest>(reader: impl Read) -> io::Result<(String, u64)> {
    let mut writer = DigestWriter::<D, _>::new(io::sink());
    io::copy(&mut BufReader::with_capacity(1 << 17, reader), &mut writer)?;
    Ok(writer.finish())
}

/// Hashes and counts what passes through it.
pub struct DigestWriter<D, W> {
    inner: W,
    hasher: D,
    length: u64,
}

impl<D: Digest, W: Write> DigestWriter<D, W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hasher: D::new(), length: 0 }
    }

    pub fn finish(self) -> (String, u64) {
        (hex::encode(self.hasher.finalize()), self.length)
    }

    /// For a format that stores the bytes themselves.
    pub fn finish_raw(self) -> Vec<u8> {
        self.hasher.finalize().to_vec()
    }
}

impl<D: Digest, W: Write> Write for DigestWriter<D, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.length += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
