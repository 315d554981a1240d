//! A repository's key is added, extended or replaced.

use crate::publisher::{Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS, published};

#[test]
fn another_key_or_none_is_refused_until_all_is_signed_again() {
    let publisher = published();
    let (old, new) = (publisher.fingerprint("key"), publisher.key("new", "rsa2048 sign never"));
    publisher.refuses(
        "repo",
        "repo dist --out repo --allow unsigned",
        &[&old, "would refuse it unsigned"],
    );
    let with_new = "repo dist --out repo --key new.asc";
    publisher.gate_refuses("untrusted-key", with_new, &[&old, &new, "--resign"]);
    publisher.refuses("repo", &format!("{with_new} --allow untrusted-key"), &[&old, &new]);
    publisher.refuses("repo", "repo --out repo --resign", &["--resign needs a key"]);
    publisher.refuses(
        "none",
        "repo --out none --resign --key new.asc",
        &["none holds no repository"],
    );

    publisher
        .sh("rm -r dist; kubesmith repo --out repo --resign --key new.asc --old-key key.pub")
        .says(0, &["1 re-signed", "nothing tells whether its nodes have"]);
    publisher
        .sh(&format!(
            "cp {DEBS}/Release.key published.pub; signed_by new.pub {RPMS}/manifests/*.json"
        ))
        .ok();
    assert_eq!(publisher.versions("published"), ["1.34.3"; 2]);
    publisher.sh(&format!("apt_versions {DEBS} key.pub")).says(100, &["NO_PUBKEY"]);
    publisher.sh(&format!("rpms_signed_by key.pub {RPMS}/{RPM}")).says(1, &["NOKEY"]);
}

#[test]
fn an_extended_key_is_published_and_dates_the_signatures_anew() {
    let publisher = Publisher::new();
    publisher.key_with("key2", "ed25519 sign 30y", "--faked-system-time 20200101T000000!");
    publisher
        .sh("faketime -f -1h kubesmith repo dist --out repo --key key2.asc --allow uninstallable; cp -r repo old")
        .ok();
    publisher.sh("gpg --quick-set-expire $(fingerprint key2) 40y; export_key key2").ok();
    // Sequoia is what newer rpm checks with.
    let sequoia = format!(
        "rpm -qp --nosignature --qf '%{{DSAHEADER:armor}}' {RPMS}/{RPM} >header.asc
         range=$(zcat $(ls -t {RPMS}/repodata/*primary* | head -1) | grep header-range | tr -c 0-9 ' ')
         read -r start end <<<$range
         dd if={RPMS}/{RPM} of=header bs=1 skip=$start count=$((end - start))
         sqv --keyring {RPMS}/repodata/repomd.xml.key header.asc header"
    );
    publisher.sh(&sequoia).ok();
    for _ in 0..2 {
        publisher
            .kubesmith("repo dist --out repo --key key2.asc")
            .says(0, &["renew them with --resign"]);
    }
    publisher.sh(&sequoia).says(1, &["binding signature"]);
    publisher.kubesmith("repo --out repo --key key2.asc --resign").says(0, &["1 re-signed"]);
    publisher.sh(&sequoia).ok();
    assert!(
        !publisher
            .kubesmith("repo dist --out repo --key key2.asc")
            .exits(0)
            .stderr
            .contains("--resign")
    );
}

#[test]
fn an_unsigned_repository_takes_a_key_only_as_a_whole() {
    let publisher = Publisher::new();
    publisher.kubesmith("repo dist --out repo --allow unsigned,uninstallable").ok();
    publisher.refuses("repo", &format!("{PUBLISH} dist"), &["is not signed", "--resign"]);
    let resign = format!("{PUBLISH} dist --resign");
    publisher.gate_refuses("untrusted-key", &resign, &["whatever anyone has put there"]);
    publisher.kubesmith(&format!("{resign} --allow untrusted-key")).ok();
    assert_eq!(publisher.versions("key"), ["1.34.3"; 2]);
}

#[test]
fn a_tampered_rpm_or_an_unfit_key_stops_the_renewal() {
    let publisher = Publisher::new();
    publisher.key("rsa", "rsa2048 sign never");
    publisher.build("1.34.3", "--distro el8 --out old");
    publisher.kubesmith("repo old --out repo --key rsa.asc --allow uninstallable").ok();
    publisher.refuses(
        "repo",
        &format!("{PUBLISH} --resign --old-key rsa.pub"),
        &["el8 cannot check"],
    );
    publisher.corrupt("repo/v1.34/el8/rpm/kubelet-1.34.3-1.el8.x86_64.rpm");
    publisher.refuses(
        "repo",
        "repo --out repo --key rsa.asc --resign",
        &["no longer matches what was published"],
    );
}

#[test]
fn a_move_to_a_sign_command_leaves_no_stale_inrelease() {
    let publisher = published();
    publisher.build("1.34.4", "--out next");
    publisher
        .sh("kubesmith repo next --out repo --public-key key.pub --sign-command 'gpg -b' --allow uninstallable")
        .ok();
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
}
