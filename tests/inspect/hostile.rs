//! Whatever the file holds: exit 2 with the reason, in bounded memory, and nothing raw on the terminal.

use tar::EntryType;

use crate::common::{Ran, Sandbox};
use crate::crafted::*;
use crate::samples::{pack, sample};

const BASENAMES: u32 = 1117;
const DIRNAMES: u32 = 1118;
const DIRINDEXES: u32 = 1116;
const FILESIZES: u32 = 1028;

/// With 200 MiB to allocate, so that trusting a length in the file ends in an abort.
fn inspect(package: &[u8]) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("bad", package);
    sandbox.sh("ulimit -d 204800; kubesmith inspect bad")
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

/// A frame of `start` and then `mebibytes` of zeros, in a few kilobytes.
fn bomb(start: &[u8], mebibytes: usize) -> Vec<u8> {
    use std::io::Write;
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.write_all(start).unwrap();
    let zeros = vec![0; 1 << 20];
    (0..mebibytes).for_each(|_| encoder.write_all(&zeros).unwrap());
    encoder.finish().unwrap()
}

fn one_file(size: u32) -> [Tag; 3] {
    [strings(BASENAMES, &["a"]), strings(DIRNAMES, &["/"]), numbers(FILESIZES, &[size])]
}

#[test]
fn the_crafted_packages_are_sound_until_a_test_breaks_them() {
    inspect(&deb(CONTROL, "data.tar", &tar_file(b"./a", "text"))).says(0, &["4 B  /a"]);
    let payload = [cpio_header("./a", 4), b"text".to_vec(), cpio_header("TRAILER!!!", 0)].concat();
    inspect(&rpm(&one_file(4), &payload)).says(0, &["4 B  /a"]);
}

#[test]
fn what_is_not_a_package_is_refused() {
    inspect(b"").says(2, &["bad: it is empty"]);
    inspect(b"hello").says(2, &["not a deb or an rpm"]);
    inspect(b"<!DOCTYPE html>").says(2, &["web page"]);
    inspect(&ar(&[("main.o/", b"")])).says(2, &["an ar archive, but not a deb"]);
    inspect(&ar(&[("/99999", b"")])).says(2, &["an ar archive, but not a deb"]);
    inspect(&ar(&[("debian-binary", b"3.0\n")])).says(2, &["format 2"]);
    let sandbox = Sandbox::new();
    sandbox.sh("mkfifo pipe.deb; kubesmith inspect pipe.deb").says(2, &["not a regular file"]);
    sandbox.kubesmith("inspect .").says(2, &["not a regular file"]);
}

#[test]
fn a_package_cut_anywhere_is_refused() {
    let sandbox = sample();
    for name in ["demo.deb", "demo.rpm"] {
        pack(&sandbox, name, "gzip");
        let whole = std::fs::read(sandbox.path(name)).unwrap();
        // The last byte of a deb may be padding.
        let ends = [8, 68, 72, 96, 112, whole.len() - 2];
        for end in ends.into_iter().chain((100..whole.len() - 2).step_by(whole.len() / 12)) {
            inspect(&whole[..end]).says(2, &["truncated"]);
        }
    }
}

#[test]
fn a_flipped_bit_is_noticed_wherever_there_is_a_checksum() {
    let sandbox = sample();
    for (name, compressor) in
        [("a.deb", "gzip"), ("a.deb", "xz"), ("a.deb", "zstd"), ("a.rpm", "none")]
    {
        pack(&sandbox, name, compressor);
        let whole = std::fs::read(sandbox.path(name)).unwrap();
        for from_end in [3, 200] {
            let mut damaged = whole.clone();
            damaged[whole.len() - from_end] ^= 1;
            let _ = inspect(&damaged).exits(2);
        }
    }
    let renamed = sandbox.sh("sed -i s/Apache-2.0/Apache-3.0/ a.rpm; kubesmith inspect a.rpm");
    renamed.says(2, &["its header does not match its digest"]);
}

#[test]
fn a_header_past_the_limit_is_refused() {
    let mut package = rpm(&[], b"");
    package[RPM_HEADER + 8..][..8].fill(0xff);
    inspect(&package).says(2, &["its header is larger than the limit of 16.00 MiB"]);

    let control = bomb(&tar_header(b"./control", EntryType::Regular, 1 << 30), 20);
    let package =
        ar(&[("debian-binary", b"2.0\n"), ("control.tar.zst", &control), ("data.tar", b"")]);
    inspect(&package).says(2, &["its control archive is larger than the limit of 16.00 MiB"]);
}

#[test]
fn an_endless_name_is_refused() {
    for kind in [EntryType::GNULongName, EntryType::XHeader] {
        let data = bomb(&tar_header(b"name", kind, 250 << 20), 250);
        inspect(&deb(CONTROL, "data.tar.zst", &data)).says(2, &["limit of 64.00 KiB"]);
    }
    let mut record = cpio_header("./a", 0);
    record[94..102].fill(b'f');
    inspect(&rpm(&one_file(0), &bomb(&record, 250))).says(2, &["limit of 64.00 KiB"]);
}

#[test]
fn too_many_entries_are_refused() {
    let data = zstd(&tar_header(b"./", EntryType::Directory, 0).repeat(110_001));
    inspect(&deb(CONTROL, "data.tar.zst", &data))
        .says(2, &["more entries than the limit of 110000"]);
    let names = strings(BASENAMES, &vec![""; 110_001]);
    inspect(&rpm(&[names], b"070701")).says(2, &["more entries than the limit of 110000"]);
    let control = format!("{CONTROL}Depends: {}", "a,".repeat(110_001));
    inspect(&deb(&control, "data.tar", b"")).says(2, &["more dependencies than the limit"]);
}

#[test]
fn one_folder_name_cannot_be_multiplied_past_the_limit() {
    let folder = format!("{}/", "/folder".repeat(140));
    let tags = [strings(BASENAMES, &vec!["a"; 40_000]), strings(DIRNAMES, &[&folder])];
    inspect(&rpm(&tags, b"070701"))
        .says(2, &["its list of files is larger than the limit of 32.00 MiB"]);
}

#[test]
fn a_bomb_is_refused() {
    let too_much = ["its unpacked payload is larger than the limit"];
    let declared = bomb(&tar_header(b"./a", EntryType::Regular, 1 << 40), 1);
    inspect(&deb(CONTROL, "data.tar.zst", &declared)).says(2, &too_much);
    let after_the_end = bomb(&tar_file(b"./a", ""), 300);
    inspect(&deb(CONTROL, "data.tar.zst", &after_the_end))
        .says(2, &["what follows its last entry is larger than the limit"]);
    inspect(&rpm(&one_file(u32::MAX), &bomb(&cpio_header("./a", u32::MAX), 1)))
        .says(2, &["truncated"]);
}

#[test]
fn a_large_file_within_the_limit_is_streamed() {
    let data = bomb(&tar_header(b"./a", EntryType::Regular, 240 << 20), 241);
    inspect(&deb(CONTROL, "data.tar.zst", &data)).says(0, &["251.66 MB  /a"]);
}

#[test]
fn a_huge_compression_window_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("data.tar", tar_file(b"./a", "text"));
    sandbox.sh("zstd --long=28 <data.tar >data.tar.zst; xz --lzma2=dict=256MiB,mf=hc3 <data.tar >data.tar.xz").ok();
    for name in ["data.tar.zst", "data.tar.xz"] {
        let data = std::fs::read(sandbox.path(name)).unwrap();
        inspect(&deb(CONTROL, name, &data))
            .says(2, &["window is larger than the limit of 128.00 MiB"]);
    }
}

#[test]
fn the_largest_compression_window_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("data.tar", tar_file(b"./a", "text"));
    sandbox.sh("cat data.tar | zstd --long=27 >data.tar.zst; xz --lzma2=dict=128MiB,mf=hc3 <data.tar >data.tar.xz").ok();
    for name in ["data.tar.zst", "data.tar.xz"] {
        let data = std::fs::read(sandbox.path(name)).unwrap();
        inspect(&deb(CONTROL, name, &data)).says(0, &["4 B  /a"]);
    }
}

#[test]
fn the_most_entries_and_dependencies_are_read() {
    let data = zstd(&tar_header(b"./", EntryType::Directory, 0).repeat(110_000));
    let control = format!("{CONTROL}Depends: {}a", "a,".repeat(109_999));
    inspect(&deb(&control, "data.tar.zst", &data)).ok();
}

#[test]
fn an_rpm_header_that_lies_is_refused() {
    let mut outside = rpm(&[], b"070701");
    outside[RPM_HEADER + 16 + 8..][..4].fill(0x7f);
    inspect(&outside).says(2, &["tag 1000 does not fit"]);
    inspect(&rpm(&[(FILESIZES, 4, u32::MAX, vec![0; 4])], b"070701"))
        .says(2, &["tag 1028 does not fit"]);
    inspect(&rpm(&[(BASENAMES, 8, 2, b"a\0b".to_vec())], b"070701"))
        .says(2, &["tag 1117 does not fit"]);
    let with = |tag| rpm(&[&one_file(0)[..], &[tag]].concat(), b"070701");
    inspect(&with(numbers(DIRINDEXES, &[7]))).says(2, &["has no folder"]);
    inspect(&with(numbers(DIRINDEXES, &[0, 0]))).says(2, &["differ in length"]);
}

#[test]
fn an_rpm_payload_must_agree_with_its_header() {
    let trailer = cpio_header("TRAILER!!!", 0);
    inspect(&rpm(&one_file(4), &trailer)).says(2, &["lacks a file"]);
    inspect(&rpm(&one_file(4), &cpio_header("./b", 0))).says(2, &["does not list"]);
    inspect(&rpm(&one_file(4), &cpio_header("./a", 8))).says(2, &["disagree on a file's size"]);
}

#[test]
fn a_deb_that_could_be_read_two_ways_is_refused() {
    let twice = [tar_file(b"./a", "shown"), tar_file(b"a", "installed")].concat();
    inspect(&deb(CONTROL, "data.tar", &twice)).says(2, &["it holds /a twice"]);
    inspect(&deb(CONTROL, "data.tar", &tar_file(b"./../a", ""))).says(2, &["`..`"]);
    inspect(&deb(&format!("{CONTROL}\nPackage: b\n"), "data.tar", b""))
        .says(2, &["line 4", "blank"]);
    inspect(&deb(&format!("{CONTROL}PACKAGE: b\n"), "data.tar", b"")).says(2, &["repeats a field"]);
    let file = tar_file(b"./a", [b'x'; 2000]);
    let two_frames = [zstd(&file[..1024]), zstd(&file[1024..])].concat();
    inspect(&deb(CONTROL, "data.tar.zst", &two_frames)).says(2, &["truncated"]);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let evil = "\x1b[2J\x07\r\u{9b}\x7f\u{202e}x";
    let control = format!(
        "Package: a{evil}\nVersion: 1{evil}\nArchitecture: all\nX{evil}: b{evil}\nDepends: c{evil}\nDescription: d{evil}\n"
    );
    let data =
        [tar_file(format!("./a{evil}\nforged").as_bytes(), evil), tar_file(b"./latin-\xe9 ", "")];
    let sandbox = Sandbox::new();
    sandbox.write("plain.deb", deb(CONTROL, "data.tar", b""));
    sandbox.write("evil.deb", deb(&control, "data.tar", &data.concat()));
    sandbox.write(
        "broken.deb",
        deb(CONTROL, "data.tar", &tar_file(format!("../{evil}").as_bytes(), "")),
    );
    sandbox.write(
        "evil.rpm",
        rpm(&[1004, 1024, 1049].map(|tag| strings(tag, &[evil])), &cpio_header("TRAILER!!!", 0)),
    );
    let commands =
        ["inspect evil.deb", "inspect evil.rpm", "inspect broken.deb", "diff plain.deb evil.deb"];
    for command in commands.into_iter().flat_map(|it| [it.to_owned(), format!("{it} --json")]) {
        let ran = sandbox.kubesmith(&command);
        let output = ran.stdout + &ran.stderr;
        let is_raw = |c: char| c == '\u{202e}' || (c.is_control() && c != '\n');
        assert!(output.contains("[2J") && !output.contains(is_raw), "{command}: {output:?}");
        assert!(!output.contains("\nforged"), "{command}: {output:?}");
    }
    sandbox.kubesmith("inspect evil.deb").says(0, &["/latin-\\xe9\\u{20}\n"]);
}
