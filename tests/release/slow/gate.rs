//! What the gate does only in a bucket: `no-inrelease`, and a `--resign` that was cut off.

use super::s3::{Fate, Server};
use crate::repo::{DEBS, RPMS};

const BUCKET: &str = "s3://packages/k8s";
const BY_COMMAND: &str = "--public-key key.pub --sign-command 'gpg -u =key -b'";
const TEXT_COMMAND: &str = "--sign-text-command 'gpg -u =key -bt'";

#[test]
fn apt_is_never_left_without_an_inrelease() {
    let server = Server::start();
    server.publisher.build_whole("1.34.3", "");
    server.publisher.build("1.34.4", "--out next");
    let publish = format!("kubesmith repo --out {BUCKET} {BY_COMMAND}");
    let check = format!("kubesmith channel check {BUCKET}");
    let refusal = ["debian12/deb: no-inrelease", "--sign-text-command"];
    server.sh(&format!("{publish} dist")).says(1, &refusal);
    assert_eq!(server.sh("rclone lsf -R s3:packages").ok(), "");

    server.sh(&format!("{publish} dist --allow no-inrelease")).ok();
    server.sh(&check).says(1, &refusal);
    server.sh(&format!("{publish} next")).says(0, &["warning", "no-inrelease"]);
    server.sh(&format!("{publish} next {TEXT_COMMAND}; {check}")).says(0, &["1 repaired"]);

    // A run that writes nothing leaves it in place.
    server.sh(&format!("{publish} next; {check}")).ok();
    for args in [
        format!("repo --out {BUCKET} --resign"),
        format!("repo --out {BUCKET} --remove kubelet=1.34.3"),
        format!("channel promote {BUCKET} --from v1.34 --to stable"),
        format!("channel prune {BUCKET} --keep 1"),
    ] {
        server.sh(&format!("kubesmith {args} {BY_COMMAND}")).says(1, &refusal);
        server.sh(&format!("kubesmith {args} --dry-run")).ok();
    }
    assert_eq!(server.versions("k8s", "key"), ["1.34.3 1.34.4"; 2]);
}

#[test]
fn a_resign_that_was_cut_off_is_no_tampering_and_the_next_one_finishes() {
    let server = Server::start();
    server.publisher.build_whole("1.34.3", "");
    server.publisher.key("new", "ed25519 sign never");
    server.publisher.sh("kubesmith repo dist --out before --key key.asc").ok();
    let last_writes =
        ["catalog.json?", "release.key?", "xml.key?", "xml.asc?", "catalog.json.asc?"];
    for (number, name) in last_writes.into_iter().enumerate() {
        let bucket = format!("s3://packages/{number}");
        let resign =
            format!("kubesmith repo --out {bucket} --resign --key new.asc --old-key key.pub");
        server.relay_by(move |head| {
            let is_cut = head.starts_with("put") && head.lines().next().unwrap().contains(name);
            if is_cut { Fate::Answer(403) } else { Fate::Pass }
        });
        server.sh(&format!("rclone copy before s3:packages/{number}; {resign}")).says(2, &["403"]);
        server.relay_by(|_| Fate::Pass);

        for other in [
            format!("kubesmith channel check {bucket}"),
            format!("kubesmith channel prune {bucket} --keep 1 --key key.asc --dry-run"),
        ] {
            let ran = server.sh(&other);
            assert!(!format!("{ran:?}").contains("by hand"), "{name}: {ran:#?}");
        }
        server.sh(&format!("{resign}; kubesmith channel check {bucket} --public-key new.pub")).ok();
        let left = server.sh(&format!("rclone lsf -R --files-only s3:packages/{number}")).ok();
        assert!(!left.contains("pending"), "{name}: {left}");
    }
    // The rpms with the old signatures stay for a day, and the new ones lie in the pool.
    let judges = format!(
        "rclone copy s3:packages/2 repo; apt_versions {DEBS} new.pub
         signed_by new.pub {RPMS}/repodata/repomd.xml; rpms_signed_by new.pub {RPMS}/pool/*/*.rpm >&2"
    );
    assert_eq!(server.sh(&judges).ok(), "1.34.3\n");
}
