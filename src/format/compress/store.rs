//! The compressed blocks and the digests of every binary in a build.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indicatif::ProgressBar;
use md5::Md5;
use rayon::iter::{ParallelBridge, ParallelIterator};
use sha2::{Digest, Sha256};

use super::archive::{Archive, Segment};
use super::spool::{Piece, Spool, SpoolWriter, Stream};
use super::{Block, gzip, xz};
use crate::base::digest;
use crate::model::{Arch, Blob, Compression, Compressor, Content};

#[derive(Clone)]
pub struct Store {
    pub compression: Compression,
    xz_filter: bool,
    scratch: PathBuf,
    binaries: Arc<HashMap<PathBuf, Prepared>>,
    is_outline: bool,
}

#[derive(Default)]
struct Prepared {
    blocks: Vec<OnceLock<Block>>,
    md5: OnceLock<String>,
    sha256: OnceLock<String>,
}

enum Job<'a> {
    Block(&'a Blob, usize),
    Md5(&'a Blob),
    Sha256(&'a Blob),
}

impl Store {
    /// It has done nothing with `blobs` yet. All its work runs on rayon's current pool.
    pub fn new<'a>(
        blobs: impl Iterator<Item = &'a Blob>,
        compression: Compression,
        xz_filter: bool,
        scratch: &Path,
    ) -> Self {
        let empty = |blob: &Blob| {
            let count = block_size(compression).map_or(0, |size| blob.size.div_ceil(size) as usize);
            (
                blob.path.clone(),
                Prepared { blocks: vec![OnceLock::new(); count], ..Prepared::default() },
            )
        };
        let binaries = Arc::new(blobs.map(empty).collect());
        Self { compression, xz_filter, scratch: scratch.to_owned(), binaries, is_outline: false }
    }

    /// Takes the SHA-256 of each of `blobs` that has none yet.
    pub fn hash<'a>(&self, blobs: impl Iterator<Item = &'a Blob> + Send) -> io::Result<()> {
        blobs.par_bridge().try_for_each(|blob| self.hash_once(blob))
    }

    /// Compresses and hashes each of `blobs` once.
    pub fn prepare<'a>(
        &self,
        blobs: impl Iterator<Item = &'a Blob>,
        progress: &ProgressBar,
    ) -> io::Result<()> {
        let blobs: BTreeMap<&Path, &Blob> = blobs.map(|blob| (blob.path.as_path(), blob)).collect();
        let mut jobs = Vec::new();
        for blob in blobs.values() {
            jobs.extend(
                (0..self.prepared(blob)?.blocks.len()).map(|index| Job::Block(blob, index)),
            );
        }
        // Hashing fills the gap that a thread has while another finishes its last long xz block.
        // gzip's blocks are the shorter jobs, so there they do the filling.
        let hashes = blobs.values().flat_map(|blob| [Job::Md5(blob), Job::Sha256(blob)]);
        let place = if self.compression.compressor == Compressor::Xz { jobs.len() } else { 0 };
        jobs.splice(place..place, hashes);

        progress.set_length(blobs.values().map(|blob| blob.size).sum());
        let spool = Spool::new(&self.scratch)?;
        jobs.into_iter().par_bridge().try_for_each(|job| self.run(job, &spool, progress))
    }

    /// One that compresses nothing, and puts each binary's SHA-256 in its place. What is written
    /// with it is no package, but changes whenever the package would, and needs only [`Self::hash`].
    pub fn outline(&self) -> Self {
        Self { is_outline: true, ..self.clone() }
    }

    pub fn md5(&self, content: &Content) -> io::Result<String> {
        match self.is_outline {
            true => self.sha256(content),
            false => self.digest::<Md5>(content, |prepared| &prepared.md5),
        }
    }

    pub fn sha256(&self, content: &Content) -> io::Result<String> {
        self.digest::<Sha256>(content, |prepared| &prepared.sha256)
    }

    pub fn blob_sha256(&self, blob: &Blob) -> io::Result<String> {
        self.prepared(blob)?.sha256.get().cloned().ok_or_else(|| unprepared(blob))
    }

    pub fn compress(&self, archive: &Archive) -> io::Result<Stream> {
        let join = match self.compression.compressor {
            _ if self.is_outline => return self.outline_of(archive),
            Compressor::Gzip => gzip::join,
            Compressor::Xz => xz::join,
            Compressor::Zstd => return self.zstd(archive),
        };
        let mut blocks = Vec::new();
        for segment in &archive.segments {
            match segment {
                Segment::Bytes(bytes) => {
                    blocks.push(self.block(&[], &bytes[..], bytes.len() as u64, false)?)
                }
                Segment::Blob(blob) => {
                    for block in &self.prepared(blob)?.blocks {
                        blocks.push(block.get().cloned().ok_or_else(|| unprepared(blob))?);
                    }
                }
            }
        }
        Ok(join(blocks))
    }

    fn outline_of(&self, archive: &Archive) -> io::Result<Stream> {
        let method = format!("{} {}", self.compression, self.xz_filter);
        let digests = archive.segments.iter().map(|segment| match segment {
            Segment::Bytes(bytes) => Ok(digest::sha256(bytes)),
            Segment::Blob(blob) => self.blob_sha256(blob),
        });
        let pieces = [Ok(method)].into_iter().chain(digests).map(|it| Ok(Piece::Bytes(it?.into())));
        pieces.collect::<io::Result<_>>().map(Stream)
    }

    /// dpkg reads only the first zstd frame, and a frame cannot be spliced; but zstd is fast.
    fn zstd(&self, archive: &Archive) -> io::Result<Stream> {
        let spool = SpoolWriter(Spool::new(&self.scratch)?, Vec::new());
        let mut encoder = zstd::Encoder::new(spool, self.compression.level as i32)?;
        encoder.include_checksum(true)?;
        encoder.set_pledged_src_size(Some(archive.length()))?;
        for segment in &archive.segments {
            match segment {
                Segment::Bytes(bytes) => encoder.write_all(bytes)?,
                Segment::Blob(blob) => copy(blob, &mut encoder)?,
            }
        }
        Ok(Stream(encoder.finish()?.1))
    }

    fn hash_once(&self, blob: &Blob) -> io::Result<()> {
        let sha256 = &self.prepared(blob)?.sha256;
        if sha256.get().is_none() {
            drop(sha256.set(hash::<Sha256>(blob)?));
        }
        Ok(())
    }

    fn run(&self, job: Job<'_>, spool: &Arc<Spool>, progress: &ProgressBar) -> io::Result<()> {
        match job {
            Job::Md5(blob) => drop(self.prepared(blob)?.md5.set(hash::<Md5>(blob)?)),
            Job::Sha256(blob) => self.hash_once(blob)?,
            Job::Block(blob, index) => {
                let mut block = self.block_of(blob, index)?;
                if let Piece::Bytes(bytes) = &block.piece {
                    block.piece = spool.append(bytes)?;
                }
                progress.inc(block.plain_length);
                drop(self.prepared(blob)?.blocks[index].set(block));
            }
        }
        Ok(())
    }

    fn block_of(&self, blob: &Blob, index: usize) -> io::Result<Block> {
        let size = block_size(self.compression).unwrap_or(blob.size);
        let start = index as u64 * size;
        let length = size.min(blob.size - start);
        let mut before = vec![0; start.min(gzip::WINDOW) as usize];
        let mut file = fs_err::File::open(&blob.path)?;
        file.seek(SeekFrom::Start(start - before.len() as u64))?;
        file.read_exact(&mut before)?;
        self.block(
            &before,
            file.take(length),
            length,
            self.xz_filter && blob.facts.as_ref().is_some_and(|it| it.arch == Arch::Amd64),
        )
    }

    fn block(
        &self,
        before: &[u8],
        mut plain: impl Read,
        length: u64,
        is_x86: bool,
    ) -> io::Result<Block> {
        let Compression { compressor, level } = self.compression;
        let (bytes, summary) = if compressor == Compressor::Xz {
            xz::block(plain, length, level, is_x86)?
        } else {
            let mut bytes = vec![0; length as usize];
            plain.read_exact(&mut bytes)?;
            gzip::block(before, &bytes, level)?
        };
        Ok(Block { piece: Piece::Bytes(bytes), plain_length: length, summary })
    }

    fn digest<D: Digest>(
        &self,
        content: &Content,
        field: fn(&Prepared) -> &OnceLock<String>,
    ) -> io::Result<String> {
        match content {
            Content::Bytes(bytes) => Ok(hex::encode(D::digest(bytes))),
            Content::Blob(blob) => {
                field(self.prepared(blob)?).get().cloned().ok_or_else(|| unprepared(blob))
            }
        }
    }

    fn prepared(&self, blob: &Blob) -> io::Result<&Prepared> {
        self.binaries.get(&blob.path).ok_or_else(|| unprepared(blob))
    }
}

fn block_size(compression: Compression) -> Option<u64> {
    match compression.compressor {
        Compressor::Gzip => Some(gzip::BLOCK_SIZE),
        Compressor::Xz => Some(xz::block_size(compression.level)),
        Compressor::Zstd => None,
    }
}

fn unprepared(blob: &Blob) -> io::Error {
    io::Error::other(format!("{} was not compressed", blob.label))
}

fn hash<D: Digest>(blob: &Blob) -> io::Result<String> {
    let (digest, _) = digest::of::<D>(fs_err::File::open(&blob.path)?.take(blob.size))?;
    Ok(digest)
}

fn copy(blob: &Blob, out: &mut impl Write) -> io::Result<()> {
    let file = fs_err::File::open(&blob.path)?.take(blob.size);
    io::copy(&mut BufReader::with_capacity(1 << 17, file), out).map(drop)
}
