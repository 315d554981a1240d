//! One function for each target in fuzz/. Each panics when a parser breaks a promise.

use std::io::Cursor;

use crate::base::error::Blame;
use crate::base::escape::printable;
use crate::check::lint;
use crate::format::binary::elf;
use crate::format::bounded::Depth;
use crate::format::listing::Listing;
use crate::format::package_file;
use crate::model::{Version, VersionRequest};
use crate::node::fuzzing::parts;
pub use crate::node::fuzzing::{kubeconfig, kubelet_config, runtime_config};

const CONTROL: &[u8] = b"Package: kubelet\nVersion: 1.34.3-1\nArchitecture: amd64\n";
const UNIT: &str = "lib/systemd/system/kubelet.service";
const ENV_FILE: &str = "etc/default/kubelet";

/// A whole deb or rpm, through all that `inspect`, `lint` and `repo` do with one.
pub fn package(bytes: &[u8]) {
    let read = |depth| {
        package_file::read(Cursor::new(bytes), bytes.len() as u64, depth, &Default::default())
    };
    let metadata = read(Depth::Metadata);
    if metadata.is_ok() && bytes.starts_with(crate::format::rpm::read::MAGIC) {
        // `sign` and `repo` give the crate any header that our reader has passed.
        let _ = rpm::PackageMetadata::parse(&mut Cursor::new(bytes));
    }
    let package = match read(Depth::Files) {
        Ok(package) => package,
        Err(error) => return assert_eq!(error.blame, Blame::Input, "{error}"),
    };
    assert!(metadata.is_ok());
    assert!(package.entries.is_sorted_by(|a, b| a.path < b.path));
    if let Ok(report) = lint::package(&package) {
        let text = console::strip_ansi_codes(&report.to_string()).into_owned();
        assert_eq!(printable(&text), text);
    }
    let listing = Listing::from(package);
    let paths = listing.files.iter().map(|file| &file.path);
    for line in paths.chain([&listing.name, &listing.version, &listing.arch]) {
        assert!(!line.contains(char::is_control), "{line:?}");
    }
}

/// A control file and a list of conffiles.
pub fn control(bytes: &[u8]) {
    let [control, conffiles] = parts(bytes);
    deb(&[("control", control), ("conffiles", conffiles)], &[(ENV_FILE, b"")]);
}

/// A unit, a drop-in, an environment file, a preset and a maintainer script.
pub fn service(bytes: &[u8]) {
    let [unit, drop_in, env_file, preset, script] = parts(bytes);
    let files = [
        (UNIT, unit),
        ("lib/systemd/system/kubelet.service.d/10-kubeadm.conf", drop_in),
        (ENV_FILE, env_file),
        ("lib/systemd/system-preset/80-kubelet.preset", preset),
    ];
    deb(&[("control", CONTROL), ("postinst", script)], &files);
}

/// An environment file, read by a unit that expands its variables in both ways.
pub fn env_file(bytes: &[u8]) {
    let unit = include_bytes!("../../templates/fuzz/env_file.service");
    deb(&[("control", CONTROL)], &[(UNIT, unit), (ENV_FILE, bytes)]);
}

pub fn elf(bytes: &[u8]) {
    if let Err(error) = elf::facts(Cursor::new(bytes)) {
        assert_eq!(error.blame, Blame::Input, "{error}");
    }
}

pub fn version(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(request) = text.parse::<VersionRequest>() {
        assert_eq!(request.to_string().parse().ok(), Some(request));
    }
    if let Ok(version) = text.parse::<Version>() {
        let field = version.in_package();
        assert!(field.chars().all(|c| c.is_ascii_alphanumeric() || ".~".contains(c)));
        assert_eq!(field.parse().ok(), Some(version.release()));
        // It goes into the path of a URL.
        assert!(!version.to_string().contains(['/', '?', '#', '%', ' ']));
    }
}

/// Wraps files in a sound deb, as a fuzzer rarely gets past tar's checksums by itself.
fn deb(control: &[(&str, &[u8])], data: &[(&str, &[u8])]) {
    let members = [
        ("debian-binary", b"2.0\n".to_vec()),
        ("control.tar", tarball(control)),
        ("data.tar", tarball(data)),
    ];
    let mut bytes = crate::format::deb::MAGIC.to_vec();
    for (name, content) in members {
        bytes.extend(format!("{name:48}{:<10}`\n", content.len()).bytes());
        bytes.extend(content);
    }
    package(&bytes);
}

fn tarball(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tarball = tar::Builder::new(Vec::new());
    for &(path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        tarball.append_data(&mut header, path, content).expect("the names are plain");
    }
    tarball.into_inner().expect("it writes to memory")
}
