//! Asks a node's package databases whether they know a file.

use std::process::{Command, Stdio};

use super::disk::Disk;
use crate::base::escape::command_line;
use crate::base::ui::Ui;
use crate::check::lint::Ownership;
use crate::node::systemd::{Inode, Storage, Tree, file_name};

const DPKG_LISTS: &str = "/var/lib/dpkg/info";
const RPM_DATABASES: [&str; 2] = ["/usr/lib/sysimage/rpm", "/var/lib/rpm"];
/// Those of SQLite, of Berkeley DB and of rpm's own format. rpm does without the indexes.
const RPM_FILES: [&str; 4] = ["rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"];
const LARGEST_LIST: u64 = 64 << 20;
const LARGEST_DATABASE: u64 = 1 << 30;

/// None when there is no database, or one that cannot be read.
pub fn ownership(disk: &Disk, tree: &Tree, program: &str, ui: &Ui) -> Option<Ownership> {
    let real = tree.resolve(program)?;
    let name = format!("/{}", file_name(&real));
    let judge = |list: &[u8]| {
        let paths = || list.split(|&byte| byte == b'\n');
        // A package may know it by another path, such as /bin for /usr/bin.
        let mut namesakes =
            paths().filter(|path| path.ends_with(name.as_bytes())).map(String::from_utf8_lossy);
        if namesakes.any(|path| tree.resolve(&path).as_ref() == Some(&real) && !tree.is_link(&path))
        {
            Ownership::Owned
        } else if paths().any(|path| path.ends_with(b"bin/kubelet")) {
            Ownership::Bypassed
        } else {
            Ownership::Unpackaged
        }
    };
    let by_dpkg = known_to_dpkg(disk, tree, judge);
    let rpm_files = rpm_files(tree);
    if by_dpkg == Some(Ownership::Owned) || rpm_files.is_empty() {
        return by_dpkg;
    }
    rpm_paths(disk, &rpm_files, ui).map(|list| judge(&list))
}

fn known_to_dpkg(
    disk: &Disk,
    tree: &Tree,
    judge: impl Fn(&[u8]) -> Ownership,
) -> Option<Ownership> {
    let folder =
        tree.resolve(DPKG_LISTS).filter(|_| tree.node(DPKG_LISTS) == Some(Inode::Folder))?;
    let mut names = disk.names(&folder).ok()?;
    names.retain(|name| name.ends_with(".list"));
    // The likeliest first, since a node has hundreds.
    names.sort_by_key(|name| !name.contains("kube"));
    let mut answer = (!names.is_empty()).then_some(Ownership::Unpackaged);
    for name in &names {
        let path = format!("{folder}/{name}");
        if matches!(disk.node(&path).ok()?, Some(Inode::File { .. })) {
            match judge(&disk.read(&path, LARGEST_LIST).ok()?) {
                Ownership::Owned => return Some(Ownership::Owned),
                Ownership::Bypassed => answer = Some(Ownership::Bypassed),
                Ownership::Unpackaged => {}
            }
        }
    }
    answer
}

/// The name and the real path of each file of the database.
fn rpm_files(tree: &Tree) -> Vec<(&'static str, String)> {
    let files_in = |folder: &str| {
        let file = |name| {
            let real = tree.resolve(&format!("{folder}/{name}"))?;
            matches!(tree.node(&real)?, Inode::File { size: 1..=LARGEST_DATABASE, .. })
                .then_some((name, real))
        };
        RPM_FILES.into_iter().filter_map(file).collect::<Vec<_>>()
    };
    RPM_DATABASES.into_iter().map(files_in).find(|files| !files.is_empty()).unwrap_or_default()
}

/// Every packaged path, one a line. rpm writes locks and indexes even to answer a query,
/// and would follow links out of the root, so it gets a copy of the database.
fn rpm_paths(disk: &Disk, files: &[(&str, String)], ui: &Ui) -> Option<Vec<u8>> {
    let copy = tempfile::tempdir().ok()?;
    for (name, path) in files {
        std::fs::copy(disk.locate(path), copy.path().join(name)).ok()?;
    }
    let mut rpm = Command::new("rpm");
    rpm.arg("--dbpath").arg(copy.path()).stdin(Stdio::null());
    rpm.args([
        "--query",
        "--all",
        "--nodigest",
        "--nosignature",
        "--queryformat",
        "[%{FILENAMES}\n]",
    ]);
    ui.detail(command_line(&rpm));
    let output = rpm.output().ok()?;
    (output.status.success() && !output.stdout.is_empty()).then_some(output.stdout)
}
