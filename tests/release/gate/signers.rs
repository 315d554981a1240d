//! `unsigned` and `untrusted-key`, dry runs with no key, and `--sign-text-command`.

use super::{CHECK, REPO, with_builds};
use crate::publisher::DEB;
use crate::repo::DEBS;

#[test]
fn no_verb_writes_without_a_key_and_none_needs_one_for_a_dry_run() {
    let publisher = with_builds(&["1.34.3", "1.34.4"]);
    publisher.gate_refuses("unsigned", "repo dist --out repo", &["give --key FILE"]);
    publisher.kubesmith("repo dist --out repo --dry-run").says(0, &["would be added"]);
    assert!(!publisher.path("repo").exists());

    publisher.kubesmith(&format!("{REPO} dist --base-url https://example.org")).ok();
    let before = publisher.files("repo");
    let import = format!("--import dist/debian12/{DEB} --distro debian12 --channel edge");
    for (args, planned) in [
        ("repo dist --out repo", "already there"),
        ("repo dist --out repo --channel edge", "would be added"),
        (&format!("repo --out repo {import} --allow uninstallable"), "would be added"),
        ("repo --out repo --remove kubelet=1.34.3", "would be removed"),
        ("channel promote repo --from v1.34 --to stable", "would be added"),
        ("channel prune repo --keep 1", "would be pruned"),
    ] {
        publisher.gate_refuses("unsigned", args, &[]);
        let said = publisher.kubesmith(&format!("{args} --dry-run")).ok();
        assert!(said.contains(planned) && !said.contains("repaired"), "{args}: {said}");
    }
    publisher.kubesmith("repo --out repo --resign --dry-run").ok();
    publisher.gate_refuses("wrong-minor", "repo dist --out repo --channel v1.33 --dry-run", &[]);
    assert!(publisher.files("repo") == before);
}

#[test]
fn an_unsigned_repository_needs_allow_each_time_until_it_is_signed() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.kubesmith("repo dist --out repo --allow unsigned").says(0, &["warning: unsigned"]);
    publisher.gate_refuses("unsigned", "channel prune repo --keep 1", &[]);
    publisher.kubesmith("channel check repo").says(1, &[": unsigned: ", "--resign"]);
    publisher.kubesmith("channel check repo --allow unsigned").says(0, &["warning"]);
    publisher.kubesmith(&format!("{REPO} --resign --allow untrusted-key")).ok();
    publisher.kubesmith(CHECK).ok();
}

#[test]
fn a_repository_that_someone_replaced_with_its_key_file_is_never_signed() {
    let publisher = with_builds(&["1.34.3"]);
    let theirs = publisher.key("theirs", "ed25519 sign never");
    publisher.kubesmith("repo dist --out repo --key theirs.asc").ok();

    publisher.kubesmith("channel check repo").says(0, &["unchecked: untrusted-key", &theirs]);
    publisher.kubesmith("channel check repo --strict").says(1, &["unchecked"]);
    publisher.kubesmith(CHECK).says(1, &[": untrusted-key: ", &theirs]);
    publisher.write("kubesmith.toml", "repository.public-keys = ['key.pub']");
    let report = publisher.kubesmith("channel check repo --json").exits(1).json();
    assert_eq!(report["repositories"][0]["faults"][0]["rule"], "untrusted-key");

    for args in [
        format!("{REPO} --resign"),
        format!("{REPO} dist --channel edge"),
        format!("{REPO} --remove kubelet=1.34.3"),
        "channel promote repo --key key.asc --from v1.34 --to stable".to_owned(),
        "channel prune repo --key key.asc --keep 1".to_owned(),
    ] {
        publisher.gate_refuses("untrusted-key", &args, &[&theirs]);
    }
    // The one signature is the trial's.
    let counted = "--public-key key.pub --sign-command 'echo >>calls; gpg -u =key -b'";
    publisher.gate_refuses("untrusted-key", &format!("repo --out repo --resign {counted}"), &[]);
    assert_eq!(publisher.read("calls"), "\n");

    publisher.sh("cp -a repo allowed; cp -a repo listed").ok();
    publisher.kubesmith("repo --out allowed --key key.asc --resign --allow untrusted-key").ok();
    publisher.kubesmith(&format!("{REPO} --resign --old-key theirs.pub")).ok();
    publisher.kubesmith(CHECK).ok();
    publisher.write("kubesmith.toml", "repository.public-keys = ['key.pub', 'theirs.pub']");
    publisher.kubesmith("repo --out listed --key key.asc --resign").ok();
}

#[test]
fn a_revoked_key_is_trusted_only_where_it_is_named() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.key("sub", "ed25519 cert never");
    let revoke = r"printf 'key 1\nrevkey\ny\n0\n\ny\nsave\n' | gpg --command-fd 0 --edit-key =sub";
    let script = format!(
        "add_subkey sub ed25519 sign never; kubesmith repo dist --out repo --key sub.asc
         {revoke}; add_subkey sub ed25519 sign never"
    );
    publisher.sh(&script).ok();
    let resign = "repo --out repo --key sub.asc --resign";
    publisher.gate_refuses("untrusted-key", resign, &["subkey", "--old-key"]);
    publisher.kubesmith(&format!("{resign} --old-key sub.pub")).ok();
}

#[test]
fn a_store_has_one_signer() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.key("new", "ed25519 sign never");
    publisher.sh(&format!("kubesmith {REPO} dist; kubesmith {REPO} dist --channel edge")).ok();
    let resign = "repo --out repo --key new.asc --old-key key.pub --resign";
    publisher.needs_allow("untrusted-key", &format!("{resign} --channel edge"), &["one signer"]);

    publisher.kubesmith(&format!("{resign} --channel edge --allow untrusted-key")).ok();
    publisher.gate_refuses("untrusted-key", &format!("{REPO} dist"), &["edge/el9/rpm"]);
    publisher.kubesmith(resign).ok();
    publisher.kubesmith("channel check repo --public-key new.pub").ok();
}

#[test]
fn a_text_command_gives_apt_an_inrelease() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.key("other", "ed25519 sign never");
    let publish = "repo dist --out repo --public-key key.pub --sign-command 'gpg -u =key -b'";
    for (command, problem) in [
        ("gpg -u =key -b", "is not of text; add --textmode"),
        ("gpg -u =other -bt", "a key that is not in key.pub"),
        ("echo other | gpg -u =key -bt", "does not verify"),
        ("false", "--sign-text-command failed"),
    ] {
        publisher.refuses(
            "repo",
            &format!("{publish} --sign-text-command '{command}'"),
            &[problem],
        );
    }
    publisher.refuses("repo", &format!("{REPO} dist --sign-text-command true"), &["--sign-text"]);

    publisher.sh(&format!("kubesmith {publish}; test ! -e {DEBS}/InRelease")).ok();
    let script = format!(
        "kubesmith {publish} --sign-text-command 'gpg -u =key -bt' >&2; kubesmith {CHECK} >&2
         gpg --decrypt {DEBS}/InRelease | cmp - {DEBS}/Release
         rm {DEBS}/Release {DEBS}/Release.gpg; apt_versions {DEBS} key.pub"
    );
    assert_eq!(publisher.sh(&script).ok(), "1.34.3\n");
}
