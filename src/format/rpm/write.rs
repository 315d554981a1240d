//! Writes an rpm: the lead, the signature header, the header, and a compressed cpio archive.
//!
//! The rpm crate's builder holds the whole payload in memory, so only its header types are used.

use std::io::{self, Write};

use md5::Md5;
use rpm::{
    Header, HeaderEntry, IndexData, IndexSignatureTag, Lead, PackageMetadata, RpmFormat,
    SignatureHeaderBuilder,
};

use super::{LEAD_TYPE, header};
use crate::base::digest::DigestWriter;
use crate::base::digest::Sha256Writer;
use crate::format::compress::{Archive, Store, Stream};
use crate::model::{Body, Package, SourcePackage};

pub fn write(package: &Package, store: &Store, out: &mut dyn Write) -> io::Result<()> {
    write_either(package, None, store, out)
}

pub fn write_source(source: &SourcePackage, store: &Store, out: &mut dyn Write) -> io::Result<()> {
    write_either(&source.package, Some(source), store, out)
}

fn write_either(
    package: &Package,
    source: Option<&SourcePackage>,
    store: &Store,
    out: &mut dyn Write,
) -> io::Result<()> {
    let archive = cpio(package, if source.is_some() { "" } else { "./" })?;
    let payload = store.compress(&archive)?;
    let mut hasher = Sha256Writer::new(io::sink());
    payload.write_to(&mut hasher)?;

    let mut metadata = PackageMetadata {
        lead: Lead::new(&format!("{}-{}", package.name, package.version)),
        signature: Header::new_empty(),
        header: header::header(package, source, store, hasher.finish().0)?,
    };
    let header = metadata.header_bytes().map_err(io::Error::other)?;
    metadata.signature = digests(&header, &payload, archive.length())?;
    let mut front = Vec::new();
    metadata.write(&mut front).map_err(io::Error::other)?;
    front[LEAD_TYPE] = source.is_some().into();
    out.write_all(&front)?;
    payload.write_to(out)
}

fn digests(
    header: &[u8],
    payload: &Stream,
    archive_length: u64,
) -> io::Result<Header<IndexSignatureTag>> {
    let standard = SignatureHeaderBuilder::new()
        .format(RpmFormat::V4)
        .reserved_space(None)
        .calculate_digests(header)
        .set_content_length(header.len() as u64 + payload.length())
        .build()
        .and_then(|header| header.get_all_entries())
        .map_err(io::Error::other)?;
    // Before 4.14, rpm has no other check on the payload.
    let mut md5 = DigestWriter::<Md5, _>::new(io::sink());
    md5.write_all(header)?;
    payload.write_to(&mut md5)?;
    let legacy = [
        (IndexSignatureTag::RPMSIGTAG_MD5 as u32, IndexData::Bin(md5.finish_raw())),
        (
            IndexSignatureTag::RPMSIGTAG_PAYLOADSIZE as u32,
            IndexData::Int32(vec![header::narrow(archive_length)?]),
        ),
    ];
    let region = IndexSignatureTag::HEADER_SIGNATURES;
    let entries = standard.into_iter().filter(|(tag, _)| *tag != region as u32).chain(legacy);
    Ok(Header::from_entries(entries.map(|(tag, data)| HeaderEntry::new(tag, data)), region))
}

/// The "new ASCII" format, with members in the header's order, and no ghosts.
fn cpio(package: &Package, prefix: &str) -> io::Result<Archive> {
    let mut archive = Archive::default();
    let rows = header::rows(package);
    for ((entry, _), inode) in rows.iter().zip(1..).filter(|((_, is_ghost), _)| !is_ghost) {
        let size = header::size(entry)?;
        let mode = header::mode(entry).into();
        push_cpio_header(
            &mut archive,
            &format!("{prefix}{}", &entry.path[1..]),
            [inode, mode, 0, 0, 1, package.timestamp, size],
        );
        match &entry.body {
            Body::Folder => {}
            Body::File(content) => archive.push_content(content),
            Body::Link(target) => archive.push(target.as_bytes()),
        }
        archive.pad(4);
    }
    push_cpio_header(&mut archive, "TRAILER!!!", [0, 0, 0, 0, 1, 0, 0]);
    Ok(archive)
}

/// `stat` is the inode, mode, owner, group, link count, time and size.
fn push_cpio_header(archive: &mut Archive, name: &str, stat: [u32; 7]) {
    let (devices, name_size, checksum) = ([0; 4], name.len() as u32 + 1, 0);
    let fields = stat.into_iter().chain(devices).chain([name_size, checksum]);
    let fields: String = fields.map(|field| format!("{field:08x}")).collect();
    archive.push(format!("070701{fields}{name}\0").as_bytes());
    archive.pad(4);
}
