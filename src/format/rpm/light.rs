//! Writes a light copy of an rpm.

use std::io::{self, BufRead, Read, Write};

use flate2::write::GzEncoder;
use rpm::IndexData::{Int32, StringArray, StringTag};
use rpm::IndexTag::{self, *};
use rpm::{
    DigestAlgorithm, Header, HeaderEntry, PackageMetadata, RpmFormat, SignatureHeaderBuilder,
};

use crate::base::digest::sha256;
use crate::base::error::{Error, Result};
use crate::format::bounded::stream::{Frames, damaged, decompress, read_array, read_vec, sniff};
use crate::format::entries::is_large_program;

/// A cpio record begins with this, and then has thirteen numbers of eight hex digits.
const CPIO_MAGIC: &[u8] = b"070701";
const CPIO_HEADER: usize = 110;
const MODE_FIELD: usize = 1;
const SIZE_FIELD: usize = 6;
const NAME_LENGTH_FIELD: usize = 11;

/// The copy has no signature. The rpm crate trusts a header, so our own reader must have passed this one.
pub fn write_light(mut input: impl BufRead, stub: &[u8], out: &mut dyn Write) -> Result<()> {
    let mut metadata = PackageMetadata::parse(&mut input).map_err(Error::input)?;
    let compressor = sniff(input.fill_buf()?);
    let payload = with_stubs(decompress(input, compressor, Frames::All)?, stub)?;

    metadata.header = light_header(&metadata.header, stub, &payload)?;
    let header = metadata.header_bytes().map_err(Error::input)?;
    metadata.signature = SignatureHeaderBuilder::new()
        .format(RpmFormat::V4)
        .calculate_digests(&header)
        .set_content_length((header.len() + payload.len()) as u64)
        .build()
        .map_err(Error::input)?;
    let mut front = Vec::new();
    metadata.write(&mut front).map_err(Error::input)?;
    out.write_all(&front)?;
    Ok(out.write_all(&payload)?)
}

fn light_header(
    header: &Header<IndexTag>,
    stub: &[u8],
    payload: &[u8],
) -> Result<Header<IndexTag>> {
    let algorithm = header.get_entry_data_as_u32(RPMTAG_FILEDIGESTALGO);
    if algorithm.ok() != Some(DigestAlgorithm::Sha2_256 as u32) {
        return Err(Error::input("its files' digests are not SHA-256"));
    }
    let modes = header.get_entry_data_as_u16_array(RPMTAG_FILEMODES).map_err(Error::input)?;
    let mut sizes = header.get_entry_data_as_u32_array(RPMTAG_FILESIZES).map_err(Error::input)?;
    let digests =
        header.get_entry_data_as_string_array(RPMTAG_FILEDIGESTS).map_err(Error::input)?;
    let mut digests = Vec::from_iter(digests.into_iter().map(str::to_owned));
    for ((mode, size), digest) in modes.into_iter().zip(&mut sizes).zip(&mut digests) {
        if is_large_program(mode.into(), (*size).into()) {
            *size = stub.len() as u32;
            *digest = sha256(stub);
        }
    }

    let replaced = [
        (RPMTAG_FILESIZES, Int32(sizes)),
        (RPMTAG_FILEDIGESTS, StringArray(digests)),
        (RPMTAG_PAYLOADCOMPRESSOR, StringTag("gzip".to_owned())),
        (RPMTAG_PAYLOADSHA256, StringArray(vec![sha256(payload)])),
    ];
    let mut tags = header.get_all_entries().map_err(Error::input)?;
    let dropped = [RPMTAG_HEADERIMMUTABLE, RPMTAG_PAYLOADSHA256ALT];
    tags.retain(|(tag, _)| !dropped.iter().any(|it| *it as u32 == *tag));
    for (tag, data) in replaced {
        if let Some((_, old)) = tags.iter_mut().find(|(it, _)| *it == tag as u32) {
            *old = data;
        }
    }
    let entries = tags.into_iter().map(|(tag, data)| HeaderEntry::new(tag, data));
    Ok(Header::from_entries(entries, RPMTAG_HEADERIMMUTABLE))
}

/// Returns the new archive, compressed with gzip.
fn with_stubs(mut cpio: impl Read, stub: &[u8]) -> Result<Vec<u8>> {
    let mut copy = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    loop {
        let mut header: [u8; CPIO_HEADER] = read_array(&mut cpio)?;
        if !header.starts_with(CPIO_MAGIC) {
            return Err(Error::input("its payload is not in cpio's usual form"));
        }
        let size = number(&header, SIZE_FIELD)?;
        let name_end = CPIO_HEADER as u64 + number(&header, NAME_LENGTH_FIELD)?;
        let name = read_vec(&mut cpio, name_end.next_multiple_of(4) - CPIO_HEADER as u64)?;
        let mut padded_content = cpio.by_ref().take(size.next_multiple_of(4));

        let content = if is_large_program(number(&header, MODE_FIELD)? as u32, size) {
            io::copy(&mut padded_content, &mut io::sink())?;
            header[field(SIZE_FIELD)].copy_from_slice(format!("{:08x}", stub.len()).as_bytes());
            let mut padded_stub = stub.to_vec();
            padded_stub.resize(stub.len().next_multiple_of(4), 0);
            padded_stub
        } else {
            read_vec(padded_content, size.next_multiple_of(4))?
        };
        copy.write_all(&[&header[..], &name, &content].concat())?;
        if name.starts_with(b"TRAILER!!!\0") {
            return Ok(copy.finish()?);
        }
    }
}

fn field(position: usize) -> std::ops::Range<usize> {
    let start = CPIO_MAGIC.len() + position * 8;
    start..start + 8
}

fn number(header: &[u8; CPIO_HEADER], position: usize) -> Result<u64> {
    let digits = String::from_utf8_lossy(&header[field(position)]);
    u64::from_str_radix(&digits, 16).map_err(|_| damaged("a cpio header is malformed"))
}
