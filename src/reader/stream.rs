//! Decompresses a payload, and counts what comes out of it.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, BufRead, Read};

use liblzma::stream::{CONCATENATED, Stream};

use super::limits;
use crate::error::{Error, Result};
use crate::model::Compressor;

/// How many of several concatenated xz streams or zstd frames to read.
#[derive(PartialEq)]
pub enum Frames {
    First,
    All,
}

/// The compressor whose magic number `start` begins with.
pub fn sniff(start: &[u8]) -> Option<Compressor> {
    match start {
        [0x1f, 0x8b, ..] => Some(Compressor::Gzip),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Compressor::Xz),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Compressor::Zstd),
        _ => None,
    }
}

pub fn decompress<'a>(
    input: impl BufRead + 'a,
    compressor: Option<Compressor>,
    frames: Frames,
) -> Result<Box<dyn Read + 'a>> {
    let first_only = frames == Frames::First;
    Ok(match compressor {
        None => Box::new(input),
        Some(Compressor::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Some(Compressor::Xz) => {
            let flags = if first_only { 0 } else { CONCATENATED };
            let stream = Stream::new_stream_decoder(1 << limits::WINDOW_LOG, flags);
            let stream = stream.map_err(Error::machine)?;
            Box::new(liblzma::bufread::XzDecoder::new_stream(input, stream))
        }
        Some(Compressor::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(limits::WINDOW_LOG)?;
            Box::new(if first_only { decoder.single_frame() } else { decoder })
        }
    })
}

pub fn unknown_compressor(name: &str) -> Error {
    Error::input(format!("it is compressed with {name:?}"))
        .help("kubesmith reads gzip, xz, zstd and uncompressed packages")
}

/// Bounds an unpacked archive as a whole, and the headers between two of its files.
/// The second matters because `tar` buffers a long name of any size.
pub struct Meter {
    what: &'static str,
    limit: u64,
    position: Cell<u64>,
    /// Where the file that is being read ends.
    file_end: Cell<u64>,
}

impl Meter {
    pub fn new(what: &'static str, limit: u64) -> Self {
        Self { what, limit, position: Cell::new(0), file_end: Cell::new(0) }
    }

    pub fn watch<R: Read>(&self, inner: R) -> Metered<'_, R> {
        Metered { inner, meter: self }
    }

    /// Announces the next file, so that one past the limit is refused before it is unpacked.
    pub fn expect(&self, size: u64) -> Result<()> {
        self.file_end.set(self.position.get().saturating_add(size));
        if self.file_end.get() > self.limit {
            return Err(Error::too_large(self.what, self.limit));
        }
        Ok(())
    }

    fn advance(&self, count: usize) -> Result<()> {
        self.position.update(|position| position + count as u64);
        if self.position.get() > self.limit {
            return Err(Error::too_large(self.what, self.limit));
        }
        if self.position.get().saturating_sub(self.file_end.get()) > limits::ENTRY_HEADER {
            let what = "the header of one of its entries";
            return Err(Error::too_large(what, limits::ENTRY_HEADER));
        }
        Ok(())
    }
}

pub struct Metered<'a, R> {
    inner: R,
    meter: &'a Meter,
}

impl<R: Read> Metered<'_, R> {
    /// Reads the padding after the last entry, since a decompressor checks its sum only at the end.
    pub fn finish(mut self) -> Result<()> {
        self.meter.file_end.set(self.meter.limit);
        io::copy(&mut self, &mut io::sink()).map_err(unreadable)?;
        Ok(())
    }
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.meter.advance(count).map_err(io::Error::other)?;
        Ok(count)
    }
}

pub fn read_array<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Grows with what arrives, so that a header cannot reserve memory by lying about a length.
pub fn read_vec(input: impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let count = input.take(length).read_to_end(&mut bytes);
    if count.map_err(unreadable)? as u64 != length {
        return Err(truncated());
    }
    Ok(bytes)
}

/// Only the operating system's errors are the machine's. A decoder's are the package's.
pub fn unreadable(error: io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(ours) => ours,
        Err(error) if error.raw_os_error().is_some() => Error::machine(error),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => truncated(),
        // Both liblzma and zstd say so in words alone.
        Err(error) if error.to_string().contains("memory") => {
            Error::too_large("its compression window", 1 << limits::WINDOW_LOG)
        }
        Err(error) => damaged(error),
    }
}

pub fn truncated() -> Error {
    Error::input("it is truncated").help("download or build it again")
}

pub fn damaged(reason: impl Display) -> Error {
    Error::input(format!("it is damaged: {reason}"))
}
