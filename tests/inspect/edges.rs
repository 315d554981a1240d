//! A package may reach each limit that docs/inspect.md states. hostile.rs goes far past them.

use tar::EntryType;

use crate::common::{Ran, Sandbox};
use crate::crafted::*;

const MIB: usize = 1 << 20;
/// A tar header, and the unit that tar pads to.
const BLOCK: usize = 512;

fn inspect(package: &[u8]) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("package", package);
    sandbox.sh("kubesmith inspect package >/dev/null")
}

/// `make` gives a package that has so many bytes of something.
#[track_caller]
fn assert_edge(limit: usize, refusal: &str, make: impl Fn(usize) -> Vec<u8>) {
    inspect(&make(limit)).ok();
    inspect(&make(limit + 1)).says(2, &[refusal]);
}

/// A header that says more of the entry after it.
fn extension(kind: EntryType, content: &str) -> Vec<u8> {
    let mut bytes = tar_header(b"extension", kind, content.len() as u64);
    bytes.extend(content.bytes());
    bytes.resize(bytes.len().next_multiple_of(BLOCK), 0);
    bytes
}

#[test]
fn a_debs_control_archive() {
    assert_edge(16 * MIB, "limit of 16.00 MiB", |size| {
        let control =
            [tar_file(b"./control", CONTROL), tar_file(b"./other", vec![0; size - 3 * BLOCK])];
        ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control.concat()), ("data.tar", b"")])
    });
}

#[test]
fn an_rpms_header() {
    const UNKNOWN_TAG: u32 = 9999;
    const BINARY: u32 = 7;
    assert_edge(16 * MIB, "limit of 16.00 MiB", |size| {
        // Five index records, and four times "demo".
        let filling = size - 5 * 16 - 4 * 5;
        rpm(
            &[(UNKNOWN_TAG, BINARY, filling as u32, vec![0; filling])],
            &cpio_header("TRAILER!!!", 0),
        )
    });
}

#[test]
fn the_headers_in_front_of_a_file() {
    assert_edge(64 << 10, "limit of 64.00 KiB", |size| {
        let length = size - 2 * BLOCK;
        let comment = format!("{:x<1$}\n", format!("{length} comment="), length - 1);
        deb(
            CONTROL,
            "data.tar",
            &[extension(EntryType::XHeader, &comment), tar_file(b"./a", "")].concat(),
        )
    });
}

mod slow {
    mod sweep {
        use super::super::*;

        #[test]
        fn the_padding_after_the_last_entry() {
            assert_edge(256 * MIB, "what follows its last entry is larger", |size| {
                // One block of zeros ends the archive.
                let data = [tar_file(b"./a", ""), vec![0; BLOCK + size]].concat();
                deb(CONTROL, "data.tar.zst", &zstd::encode_all(&data[..], 1).unwrap())
            });
        }

        #[test]
        fn the_names_of_all_entries() {
            assert_edge(32 * MIB / 1024, "its list of files is larger", |count| {
                let folder = format!("/{}", "d".repeat(199)).repeat(5);
                let mut data = Vec::new();
                for index in 0..count {
                    data.extend(extension(
                        EntryType::GNULongName,
                        &format!("{folder}/{index:023}"),
                    ));
                    let mut header = tar::Header::new_gnu();
                    header.set_size(0);
                    header.set_mode(0o644);
                    header.set_uid(0);
                    header.set_gid(0);
                    header.set_cksum();
                    data.extend(header.as_bytes());
                }
                deb(CONTROL, "data.tar", &data)
            });
        }
    }
}
