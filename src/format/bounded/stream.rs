//! Decompresses a payload, and says why one cannot be read.

use std::fmt::Display;
use std::io::{self, BufRead, Read};

use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};
use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge;

use super::limits;
use crate::base::error::{Error, Result};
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
    Ok(match compressor {
        None => Box::new(input),
        Some(Compressor::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Some(Compressor::Xz) => Box::new(xz_decoder(input, frames)?),
        Some(Compressor::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(limits::WINDOW_LOG)?;
            Box::new(if frames == Frames::First { decoder.single_frame() } else { decoder })
        }
    })
}

pub(super) fn xz_decoder<R: BufRead>(input: R, frames: Frames) -> Result<XzDecoder<R>> {
    let flags = if frames == Frames::First { 0 } else { CONCATENATED };
    // liblzma counts its own state beside the window.
    let memory = (1 << limits::WINDOW_LOG) + (1 << 20);
    let stream = Stream::new_stream_decoder(memory, flags);
    Ok(XzDecoder::new_stream(input, stream.map_err(Error::machine)?))
}

pub fn unknown_compressor(name: &str) -> Error {
    Error::input(format!("it is compressed with {name:?}"))
        .help("kubesmith reads gzip, xz, zstd and uncompressed packages")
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
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Error::machine(error),
        Err(error) if is_window_too_large(&error) => {
            Error::too_large("its compression window", 1 << limits::WINDOW_LOG)
        }
        Err(error) => damaged(error),
    }
}

fn is_window_too_large(error: &io::Error) -> bool {
    let Some(cause) = error.get_ref() else {
        return false;
    };
    matches!(cause.downcast_ref(), Some(liblzma::stream::Error::MemLimit))
        || cause
            .downcast_ref()
            .is_some_and(|it: &zstd::Error| it.is(ZSTD_error_frameParameter_windowTooLarge))
}

pub fn truncated() -> Error {
    Error::input("it is truncated").help("download or build it again")
}

pub fn damaged(reason: impl Display) -> Error {
    Error::input(format!("it is damaged: {reason}"))
}
