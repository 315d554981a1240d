//! Reads an rpm: a lead, a signature header, the header, and a compressed cpio payload.

mod describe;
mod files;
mod header;
mod payload;

use std::io::{BufRead, Seek, SeekFrom};

use rpm::IndexSignatureTag as Signature;
use rpm::IndexTag::{RPMTAG_PAYLOADCOMPRESSOR, RPMTAG_PAYLOADSHA256, RPMTAG_PAYLOADSHA256ALGO};

use super::LEAD_TYPE;
use crate::base::digest;
use crate::base::error::Result;
use crate::format::bounded::meter::Meter;
use crate::format::bounded::stream::{self, Frames, damaged, read_array, truncated};
use crate::format::bounded::unpacker::{KnownFiles, Unpacker};
use crate::format::bounded::{Depth, limits};
use crate::model::{Compressor, ReadPackage};
use header::Header;

pub const MAGIC: &[u8] = b"\xed\xab\xee\xdb";

pub fn read(
    mut input: impl BufRead + Seek,
    length: u64,
    depth: Depth,
    known: &KnownFiles,
) -> Result<ReadPackage> {
    let lead: [u8; 96] = read_array(&mut input)?;
    let signature = Header::read(&mut input)?;
    let header_start = input.stream_position()?.next_multiple_of(8);
    input.seek(SeekFrom::Start(header_start))?;
    let header = Header::read(&mut input)?;
    check_against_signature(&header, &signature, length.saturating_sub(header_start))?;

    let mut package = describe::describe(&header)?;
    package.extras.is_source = lead[LEAD_TYPE] == 1;
    package.extras.signed = is_signed(&signature);
    package.extras.compressor = compressor(&header, &mut input)?;
    let files = files::list(&header)?;
    package.extras.provided_paths = files.iter().filter_map(|file| file.path.clone()).collect();
    if depth == Depth::Files {
        check_payload_digest(&header, &mut input)?;
        let meter = Meter::new("its unpacked payload", limits::unpacked(length));
        let (range, compressor) = (input.stream_position()?..length, package.extras.compressor);
        let unpacker = Unpacker::new(&mut input, range, compressor, Frames::All, known)?;
        package.extras.fields.extend(files::capabilities(&header, &files));
        package.entries = payload::read(&unpacker, &meter, files)?;
    }
    Ok(package)
}

/// The signature header records the header's digest, and the length of all that follows.
fn check_against_signature(header: &Header, signature: &Header, remaining: u64) -> Result<()> {
    let size = signature.number(Signature::RPMSIGTAG_LONGSIZE);
    let size = size.or(signature.number(Signature::RPMSIGTAG_SIZE));
    if size.is_some_and(|size| size > remaining) {
        return Err(truncated());
    }
    let sha256 = signature.line(Signature::RPMSIGTAG_SHA256);
    if !sha256.is_empty() && sha256 != digest::sha256(header.bytes()) {
        return Err(damaged("its header does not match its digest"));
    }
    Ok(())
}

fn is_signed(signature: &Header) -> bool {
    use Signature::*;
    [RPMSIGTAG_RSA, RPMSIGTAG_DSA, RPMSIGTAG_PGP, RPMSIGTAG_GPG, RPMSIGTAG_OPENPGP]
        .into_iter()
        .any(|tag| signature.has(tag))
}

/// Goes by the payload's first bytes, since a header with no compressor may mean gzip or none.
fn compressor(header: &Header, payload: &mut (impl BufRead + Seek)) -> Result<Option<Compressor>> {
    let start: [u8; 6] = read_array(payload)?;
    payload.seek_relative(-(start.len() as i64))?;
    let found = stream::sniff(&start);
    if found.is_some() || start.starts_with(b"0707") {
        return Ok(found);
    }
    Err(match header.line(RPMTAG_PAYLOADCOMPRESSOR).as_str() {
        "" | "gzip" | "xz" | "zstd" => damaged("its payload is in no known format"),
        other => stream::unknown_compressor(other),
    })
}

/// rpm's zstd frames and uncompressed payloads have no checksum of their own.
fn check_payload_digest(header: &Header, input: &mut (impl BufRead + Seek)) -> Result<()> {
    let expected = header.line(RPMTAG_PAYLOADSHA256);
    let sha256 = rpm::DigestAlgorithm::Sha2_256 as u64;
    if expected.is_empty() || header.number(RPMTAG_PAYLOADSHA256ALGO).unwrap_or(sha256) != sha256 {
        return Ok(());
    }
    let start = input.stream_position()?;
    if digest::sha256_of(&mut *input)?.0 != expected {
        return Err(damaged("its payload does not match its digest"));
    }
    input.seek(SeekFrom::Start(start))?;
    Ok(())
}
