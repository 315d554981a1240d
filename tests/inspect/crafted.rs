//! Packages that no packaging tool would agree to write.

use tar::{EntryType, Header};

pub const CONTROL: &str = "Package: demo\nVersion: 1\nArchitecture: all\n";

/// A tar header that may claim any name and size.
pub fn tar_header(name: &[u8], kind: EntryType, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name);
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_cksum();
    header.as_bytes().to_vec()
}

pub fn tar_file(name: &[u8], content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = tar_header(name, EntryType::Regular, content.as_ref().len() as u64);
    bytes.extend(content.as_ref());
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

pub fn ar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, content) in members {
        bytes.extend(
            format!("{name:16}{0:<12}{0:<6}{0:<6}100644  {1:<10}`\n", 0, content.len()).bytes(),
        );
        bytes.extend(*content);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

pub fn deb(control: &str, data_name: &str, data: &[u8]) -> Vec<u8> {
    let control = tar_file(b"./control", control);
    ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control), (data_name, data)])
}

/// A tag, its type, its count and its bytes.
pub type Tag = (u32, u32, u32, Vec<u8>);

pub fn strings(tag: u32, values: &[&str]) -> Tag {
    let bytes = values.iter().flat_map(|value| value.bytes().chain([0]));
    (tag, 8, values.len() as u32, bytes.collect())
}

pub fn numbers(tag: u32, values: &[u32]) -> Tag {
    let bytes = values.iter().flat_map(|value| value.to_be_bytes());
    (tag, 4, values.len() as u32, bytes.collect())
}

/// Where the header of an [`rpm`] begins.
pub const RPM_HEADER: usize = 96 + 16;

/// With no digests, a name, a version, a release and an architecture, and then `tags`.
pub fn rpm(tags: &[Tag], payload: &[u8]) -> Vec<u8> {
    let mut lead = b"\xed\xab\xee\xdb\x03".to_vec();
    lead.resize(96, 0);
    let required = [1000, 1001, 1002, 1022].map(|tag| strings(tag, &["demo"]));
    [lead, rpm_header(&[]), rpm_header(&[&required, tags].concat()), payload.to_vec()].concat()
}

fn rpm_header(tags: &[Tag]) -> Vec<u8> {
    let (mut index, mut store) = (Vec::new(), Vec::<u8>::new());
    for (tag, kind, count, bytes) in tags {
        index.extend([*tag, *kind, store.len() as u32, *count]);
        store.extend(bytes);
    }
    let intro = [0x8ead_e801, 0, tags.len() as u32, store.len() as u32];
    intro.into_iter().chain(index).flat_map(u32::to_be_bytes).chain(store).collect()
}

/// A cpio record that may claim any size.
pub fn cpio_header(name: &str, size: u32) -> Vec<u8> {
    let zeros = |fields: usize| "0".repeat(8 * fields);
    let (before, between, length) = (zeros(6), zeros(4), name.len() + 1);
    let mut bytes =
        format!("070701{before}{size:08x}{between}{length:08x}00000000{name}\0").into_bytes();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}
