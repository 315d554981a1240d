//! Which keys are taken, in which forms, and what is said about the rest.

use crate::publisher::Publisher;

const IN_2020: &str = "--faked-system-time 20200101T000000!";

/// Both commands refuse `flags` and write nothing. Returns what `sign` said.
#[track_caller]
fn both_refuse(publisher: &Publisher, flags: &str, phrases: &[&str]) -> String {
    publisher.refuses("repo", &format!("repo dist --out repo {flags}"), phrases);
    assert!(!publisher.path("repo").exists());
    publisher.refuses("dist", &format!("sign dist {flags}"), phrases)
}

#[test]
fn takes_a_key_however_it_was_saved() {
    let publisher = Publisher::new();
    publisher.kubesmith("sign dist --key key.asc").ok();
    for save in [
        "gpg --dearmor",
        r"sed 's/$/\r/'",
        r"sed '1s/^/\xef\xbb\xbf/'",
        "iconv -t UTF-16",
        "sed 's/^/    /; s/$/ /'",
        "sed '1i My key:'",
        "head -c -1",
    ] {
        let ran = publisher.sh(&format!("kubesmith sign dist --key <({save} <key.asc) --json"));
        assert_eq!(ran.exits(0).json()["files"][0]["changed"], false, "{save}");
    }
}

#[test]
fn takes_the_right_passphrase_alone_and_shows_neither() {
    let publisher = Publisher::new();
    publisher.key_with("locked", "ed25519 sign never", "--passphrase 'hunter2 é'");
    both_refuse(
        &publisher,
        "--key locked.asc",
        &["protected by a passphrase", "--passphrase-file"],
    );
    publisher.write("wrong", "hunter2 é \n");
    for (file, fault) in [
        ("wrong", "wrong passphrase"),
        ("hunter2", "cannot read the file that --passphrase-file names"),
    ] {
        let error = both_refuse(
            &publisher,
            &format!("--key locked.asc --passphrase-file {file}"),
            &[fault],
        );
        assert!(!error.contains("hunter2"), "{error}");
    }
    for saved in ["hunter2 é", "hunter2 é\n", "\u{feff}hunter2 é\r\n"] {
        publisher.write("right", saved);
        publisher.kubesmith("sign dist --key locked.asc --passphrase-file right").ok();
    }
    publisher.sh("signed_by locked.pub dist/manifest.json").ok();
}

#[test]
fn a_passphrase_is_bytes_unless_a_byte_order_mark_says_otherwise() {
    let publisher = Publisher::new();
    publisher.key_with("latin", "ed25519 sign never", r"--passphrase $'caf\xe9'");
    publisher.key_with("wide", "ed25519 sign never", "--passphrase café");
    publisher.sh(r"printf 'caf\xe9\r\n' >latin; echo café | iconv -f UTF-8 -t UTF-16 >wide").ok();
    for name in ["latin", "wide"] {
        publisher.kubesmith(&format!("sign dist --key {name}.asc --passphrase-file {name}")).ok();
    }
}

#[test]
fn verbose_tells_of_a_sign_command_without_quoting_it() {
    let command = "--public-key key.pub --sign-command 'PIN=hunter2 gpg -u =key --detach-sign'";
    let said = Publisher::new().sh(&format!("kubesmith sign dist -v {command}")).exits(0).stderr;
    assert!(said.contains("+ running --sign-command") && !said.contains("hunter2"), "{said}");
}

#[test]
fn says_what_a_file_is_instead_of_a_secret_key() {
    let publisher = Publisher::new();
    publisher.key("other", "ed25519 sign never");
    let secret = publisher.read("key.asc").lines().nth(3).unwrap().to_owned();
    for (key, fault) in [
        ("key.pub", "key.pub is a public key"),
        ("<(cat key.asc other.asc)", "it holds 2 keys"),
        ("<(gpg --export-secret-keys)", "it holds 2 keys"),
        ("<(head -n 4 key.asc)", "damaged"),
        ("<(tr -d '\n' <key.asc)", "keep its line breaks"),
        ("/dev/null", "not an OpenPGP key"),
        ("/dev/zero", "limit of 1.00 MiB"),
        ("dist/SHA256SUMS", "not an OpenPGP key"),
        ("\"$(cat key.asc)\"", "not its contents"),
    ] {
        let error = both_refuse(&publisher, &format!("--key {key}"), &[fault]);
        assert!(!error.contains(&secret), "{error}");
    }
}

#[test]
fn refuses_a_key_that_nobody_would_trust() {
    let publisher = Publisher::new();
    for (name, kind, flags, fault) in [
        ("expired", "ed25519 sign 10d", IN_2020, "expired on 2020-01-11"),
        ("future", "ed25519 sign never", "--faked-system-time 20990101T000000!", "in the future"),
        ("short", "rsa1024 sign never", "", "fewer than 2048 bits"),
        ("nist", "nistp256 sign never", "", "neither RSA nor Ed25519"),
    ] {
        let fingerprint = publisher.key_with(name, kind, flags);
        both_refuse(&publisher, &format!("--key {name}.asc"), &[&fingerprint, fault]);
    }
    publisher.key("certifier", "ed25519 cert never");
    both_refuse(&publisher, "--key certifier.asc", &["no secret key that may sign"]);

    let revoke =
        "sed s/^:-/-/ gnupg/openpgp-revocs.d/$(fingerprint key).rev | gpg --import; export_key key";
    publisher.sh(revoke).ok();
    both_refuse(&publisher, "--key key.asc", &["is revoked"]);
    both_refuse(&publisher, "--public-key key.pub --sign-command 'gpg -b'", &["is revoked"]);
}

#[test]
fn warns_ninety_days_before_a_key_expires() {
    let publisher = Publisher::new();
    for (days, warns) in [(89, true), (91, false)] {
        publisher.key(&format!("d{days}"), &format!("ed25519 sign {days}d"));
        let ran = publisher.kubesmith(&format!("sign dist --key d{days}.asc")).exits(0);
        assert_eq!(ran.stderr.contains("expires on"), warns, "{ran:?}");
    }
}

#[test]
fn signs_with_a_live_subkey_when_the_primary_is_offline() {
    let publisher = Publisher::new();
    publisher.key_with("sub", "ed25519 sign never", IN_2020);
    let export = "gpg --export-secret-subkeys =sub >subkeys.gpg";
    publisher.sh(&format!("add_subkey sub ed25519 sign 10d {IN_2020}; {export}")).ok();
    both_refuse(&publisher, "--key subkeys.gpg", &["subkey", "expired on 2020-01-11"]);

    publisher
        .sh(&format!(
            "add_subkey sub cv25519 encr never; add_subkey sub ed25519 sign never; {export}"
        ))
        .ok();
    publisher.kubesmith("sign dist --key subkeys.gpg").says(0, &["with subkey"]);
    publisher.kubesmith("repo dist --out repo --key subkeys.gpg --allow uninstallable").ok();
    let published =
        "cp repo/v1.34/debian12/deb/Release.key published.pub; gpg --list-packets published.pub";
    assert_eq!(publisher.sh(published).ok().matches("sub key packet").count(), 1);
    assert_eq!(publisher.versions("published"), ["1.34.3"; 2]);

    let revoke = r"printf 'key 3\nrevkey\ny\n0\n\ny\nsave\n' | gpg --command-fd 0 --edit-key =sub";
    publisher.sh(&format!("{revoke}; {export}")).ok();
    publisher.refuses("dist", "sign dist --key subkeys.gpg", &["subkey", "is revoked"]);
}

#[test]
fn refuses_a_key_that_a_target_cannot_check() {
    let publisher = Publisher::new();
    publisher.key_with("sha1", "rsa2048 sign never", &format!("--cert-digest-algo SHA1 {IN_2020}"));
    publisher.key("sub", "rsa2048 cert never");
    publisher.sh("add_subkey sub rsa2048 sign never").ok();
    for (key, accepts, refuses, reason) in [
        ("key", "el9", "el8", "Ed25519 needs rpm 4.16, and it has 4.14"),
        ("sub", "el8", "el7", "only signatures by a primary key"),
        ("sha1", "el8", "el9", "SHA-1"),
        ("sha1", "debian12", "debian13", "SHA-1"),
    ] {
        publisher.sh("rm -r dist").ok();
        publisher.build("1.34.3", &format!("--distro {accepts}"));
        publisher.kubesmith(&format!("sign dist --key {key}.asc")).ok();
        publisher.build("1.34.3", &format!("--distro {refuses}"));
        both_refuse(
            &publisher,
            &format!("--key {key}.asc"),
            &[&format!("{refuses} cannot check"), reason],
        );
    }
    let as_the_help_says =
        "gpg --cert-digest-algo SHA256 --quick-set-expire $(fingerprint sha1) 2y; export_key sha1";
    publisher.sh(&format!("{as_the_help_says}; kubesmith sign dist --key sha1.asc")).ok();
}

#[test]
fn the_advice_for_a_subkey_bound_with_sha1_ends_the_error() {
    let publisher = Publisher::new();
    publisher.key_with("mixed", "rsa2048 cert never", IN_2020);
    publisher
        .sh(&format!("add_subkey mixed rsa2048 sign never --cert-digest-algo SHA1 --allow-weak-key-signatures --allow-weak-digest-algos {IN_2020}"))
        .ok();
    let error = publisher.refuses("dist", "sign dist --key mixed.asc", &["subkey", "SHA-1"]);
    let advice = error.split('`').nth(1).unwrap().replacen("gpg", "gpg --passphrase ''", 1);
    publisher
        .sh(&format!("{advice}; export_key mixed; kubesmith repo dist --out repo --key mixed.asc --allow uninstallable"))
        .ok();
    publisher.sh("cp repo/v1.34/debian12/deb/Release.key published.pub; gpg --list-packets published.pub | (! grep 'digest algo 2,')").ok();
    assert_eq!(publisher.versions("published"), ["1.34.3"; 2]);
}

#[test]
fn with_no_key_the_error_shows_how_to_make_one() {
    let publisher = Publisher::new();
    let error = publisher.refuses("dist", "sign dist", &["needs a key"]);
    let commands = Vec::from_iter(error.split('`').skip(1).step_by(2))
        .join("\n")
        .replace("gpg", "gpg --passphrase ''");
    publisher
        .sh(&format!(
            "{commands}\nkubesmith sign dist --key key.asc; signed_by public.asc dist/SHA256SUMS"
        ))
        .ok();
}
