//! `channel check` finds damage to any file, `repo` mends what it can, and none is ever signed.

use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS};

fn sound() -> Publisher {
    let publisher = Publisher::new();
    publisher.build_whole("1.34.3", "");
    publisher.kubesmith(&format!("{PUBLISH} dist --base-url https://example.org")).ok();
    publisher.kubesmith("channel check repo").ok();
    publisher
}

#[test]
fn publishing_again_mends_indexes_packages_and_manifests() {
    let publisher = sound();
    for damage in [
        format!(": >{DEBS}/Packages; : >{RPMS}/repodata/repomd.xml"),
        format!(
            "sed -i s/Origin/origin/ {DEBS}/InRelease; truncate -s -1 {RPMS}/repodata/*primary*"
        ),
        format!("echo >>{DEBS}/kubernetes.sources; : >{RPMS}/repodata/repomd.xml.key"),
        format!(
            "for it in {DEBS}/{DEB} {RPMS}/{RPM}; do printf XXXX | dd of=$it bs=1 seek=2000 conv=notrunc; done"
        ),
        "rm repo/*/*/*/manifests/*".to_owned(),
    ] {
        publisher.sh(&damage).ok();
        assert_eq!(
            publisher.kubesmith("channel check repo").exits(1).stdout.matches(" fault").count(),
            2,
            "{damage}"
        );
        publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
        publisher.kubesmith("channel check repo").ok();
    }
    assert_eq!(publisher.sh(&format!("apt_versions {DEBS} key.pub")).ok(), "1.34.3\n");
}

#[test]
fn a_damaged_package_is_never_signed() {
    for path in [format!("{DEBS}/{DEB}"), format!("{RPMS}/{RPM}")] {
        let publisher = sound();
        publisher.corrupt(&path);
        publisher.refuses("repo", &format!("{PUBLISH} --resign"), &[&path, "no longer matches"]);
        publisher.kubesmith(&format!("{PUBLISH} dist --resign")).ok();
        publisher.kubesmith("channel check repo").ok();
    }
}

#[test]
fn a_checkout_with_crlf_is_named_as_the_cause() {
    let publisher = sound();
    publisher.sh(r"grep -rlI . repo | xargs sed -i 's/$/\r/'").ok();
    publisher.refuses("repo", &format!("{PUBLISH} dist"), &["CRLF", ".gitattributes"]);
    publisher.kubesmith("channel check repo").says(1, &["CRLF"]);
}

#[test]
fn the_check_wants_the_right_key_and_a_live_one() {
    let publisher = sound();
    publisher.key("brief", "ed25519 sign 1d");
    publisher
        .kubesmith("channel check repo --public-key brief.pub")
        .says(1, &["untrusted-key", "in neither --public-key"]);
    publisher.kubesmith("repo --out repo --key brief.asc --resign --old-key key.pub").ok();
    publisher.sh("faketime -f +2d kubesmith channel check repo").says(1, &["expired on"]);
    publisher.sh("find repo -name '*.asc' -delete -o -name '*.key' -delete -o -name '*.gpg' -delete -o -name InRelease -delete").ok();
    publisher.kubesmith("channel check repo --allow unsigned").says(1, &["lost its signatures"]);
}

/// Runs the check three times for each file.
mod slow {
    use super::*;

    #[test]
    fn the_check_finds_any_file_deleted_emptied_or_changed() {
        let publisher = sound();
        let files = publisher.files("repo");
        assert!(files.len() > 30);
        for (name, bytes) in files {
            let path = publisher.path("repo").join(&name);
            let mut changed = bytes.clone();
            changed[bytes.len() * 2 / 3] ^= 1;
            for damaged in [None, Some(Vec::new()), Some(changed)] {
                match &damaged {
                    Some(damaged) => std::fs::write(&path, damaged).unwrap(),
                    None => std::fs::remove_file(&path).unwrap(),
                }
                let ran = publisher.kubesmith("channel check repo");
                assert_eq!(
                    ran.code,
                    Some(1),
                    "{name} with {:?} bytes: {ran:#?}",
                    damaged.map(|it| it.len())
                );
            }
            std::fs::write(path, bytes).unwrap();
        }
    }
}
