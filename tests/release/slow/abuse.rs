//! A full disk, a read-only folder, a closed stdout and a second run. Kills are in `slow::kills`.

use crate::publisher::Publisher;
use crate::repo::{PUBLISH, published};

const SIGN: &str = "sign dist --key key.asc";

#[test]
fn a_full_disk_at_any_point_changes_nothing() {
    let publisher = published();
    publisher.build("1.34.4", "--out next");
    for (folder, args, step) in [("dist", SIGN, 12), ("repo", &format!("{PUBLISH} next"), 40)] {
        let before = publisher.files(folder);
        let enough = (0..).step_by(step).position(|spare| {
            let ran = publisher.on_full_disk(folder, spare, args);
            if ran.code == Some(0) {
                return true;
            }
            ran.says(3, &["No space left on device"]);
            assert!(publisher.files(folder) == before, "`{args}` with {spare} KiB");
            false
        });
        assert!(enough > Some(2), "`{args}` was hardly tried");
    }
    publisher.sh("signed_by key.pub dist/manifest.json").ok();
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
}

#[test]
fn a_read_only_folder_is_named_and_may_be_published_from() {
    let publisher = Publisher::new();
    publisher.on_read_only("dist", SIGN).says(3, &["dist", "Read-only"]);
    publisher.on_read_only("dist", &format!("{PUBLISH} dist")).ok();
    publisher.build("1.34.4", "--out next");
    let before = publisher.files("repo");
    for folder in ["repo", "repo/v1.34/el9"] {
        publisher.on_read_only(folder, &format!("{PUBLISH} next")).says(3, &[folder, "Read-only"]);
        assert!(publisher.files("repo") == before);
    }
}

#[test]
fn a_closed_stdout_stops_nothing() {
    let publisher = Publisher::new();
    publisher.build_whole("1.34.3", "");
    for args in [SIGN, &format!("{PUBLISH} dist --base-url file:///repo")] {
        assert_eq!(publisher.with_closed_stdout(args).exits(0).stderr, "");
    }
    assert_eq!(publisher.versions("key"), ["1.34.3"; 2]);
}

#[test]
fn runs_at_once_take_turns() {
    let publisher = Publisher::new();
    publisher.key("other", "ed25519 sign never");
    publisher.build("1.34.4", "--out next");
    for commands in [
        [SIGN, "sign dist --key other.asc"],
        [&format!("{PUBLISH} dist"), &format!("{PUBLISH} next")],
    ] {
        for ran in publisher.at_once(&commands) {
            ran.ok();
        }
    }
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
    let winner = "key=other.pub; if rpms_signed_by key.pub dist/el9/*.rpm; then key=key.pub; fi";
    let check = "rpms_signed_by $key dist/el9/*.rpm; signed_by $key dist/SHA256SUMS; cd dist; sha256sum -c SHA256SUMS";
    publisher.sh(&format!("{winner}; {check}")).ok();
}

#[test]
fn works_where_folders_cannot_be_exchanged_or_files_linked() {
    let publisher = Publisher::new();
    publisher.build("1.34.4", "--out next");
    for (folder, call, error) in [("dist", "renameat2", "EINVAL"), ("next", "linkat", "EPERM")] {
        let strace = format!("strace -f -o trace -e trace={call} -e inject={call}:error={error}");
        publisher.sh(&format!("{strace} kubesmith {PUBLISH} {folder}; grep INJECTED trace")).ok();
    }
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
}

#[test]
fn needs_no_home_and_few_open_files() {
    let publisher = Publisher::new();
    publisher.key("rsa", "rsa2048 sign never");
    publisher.build("1.34.3", "--distro all --compression gzip --out all");
    publisher.sh("unset HOME; ulimit -n 16; kubesmith sign all --key rsa.asc; kubesmith repo all --out repo --key rsa.asc --allow uninstallable").ok();
    assert_eq!(publisher.versions("rsa"), ["1.34.3"; 2]);
}
