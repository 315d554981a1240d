use crate::publisher::{DEB, Publisher, RPM};

const GPG: &str = "--public-key key.pub --sign-command 'gpg --local-user =key --detach-sign'";

fn check_signed(publisher: &Publisher, key: &str) {
    let script = format!(
        "signed_by {key}.pub dist/manifest.json
         signed_by {key}.pub dist/SHA256SUMS
         (cd dist; sha256sum --check --quiet SHA256SUMS)
         rpms_signed_by {key}.pub dist/el9/*.rpm"
    );
    let verdict = publisher.sh(&script).ok();
    assert_eq!(verdict.matches("Signature, key ID").count(), 2, "{verdict}");
}

fn rpm_in_manifest(publisher: &Publisher) -> serde_json::Value {
    let manifest = publisher.json("dist/manifest.json");
    let mut artifacts = manifest["builds"][0]["artifacts"].as_array().unwrap().iter();
    artifacts.find(|it| it["format"] == "rpm").unwrap().clone()
}

#[test]
fn rpm_and_gpg_accept_what_it_signs_and_nothing_else() {
    let publisher = Publisher::new();
    let (before, unsigned) = (publisher.files("dist"), rpm_in_manifest(&publisher));
    publisher.sh("rpms_signed_by key.pub dist/el9/*.rpm").says(1, &["NOTFOUND"]);

    let report = publisher.kubesmith("sign dist --key key.asc --json").exits(0).json();
    assert_eq!(report["fingerprint"], publisher.fingerprint("key"));
    assert_eq!(report["files"][0]["path"], format!("el9/{RPM}"));
    check_signed(&publisher, "key");
    let (after, signed) = (publisher.files("dist"), rpm_in_manifest(&publisher));
    assert_eq!(signed["unsigned-sha256"], unsigned["sha256"]);
    assert_eq!(signed["size"], after[&format!("el9/{RPM}")].len());
    assert_eq!(after[&format!("debian12/{DEB}")], before[&format!("debian12/{DEB}")]);

    publisher.corrupt(&format!("dist/el9/{RPM}"));
    publisher.sh("rpms_signed_by key.pub dist/el9/*.rpm").says(1, &["Signature, key ID", "BAD"]);
}

#[test]
fn a_second_signature_replaces_the_first() {
    let publisher = Publisher::new();
    publisher.key("rsa", "rsa2048 sign never");
    publisher.kubesmith("sign dist --key key.asc").ok();
    let once = publisher.files("dist");
    publisher.kubesmith("sign dist --key key.asc").says(0, &["already signed"]);
    assert!(publisher.files("dist") == once);

    publisher.kubesmith("sign dist --key rsa.asc").ok();
    check_signed(&publisher, "rsa");
    publisher.kubesmith("sign dist --key key.asc").ok();
    assert!(publisher.files("dist") == once, "the same key gave other bytes");
}

#[test]
fn a_signature_is_dated_by_the_build_or_else_by_the_key() {
    let publisher = Publisher::new();
    publisher.key_with("old", "ed25519 sign never", "--faked-system-time 1500000000!");
    for (built, signed) in [(1_600_000_000, 1_600_000_000), (1_400_000_000, 1_500_000_000)] {
        let dates = publisher.sh(&format!(
            "SOURCE_DATE_EPOCH={built} kubesmith build --binaries bin-1.34.3 --distro el9 --out {built}
             kubesmith sign {built} --key old.asc
             gpg --list-packets {built}/manifest.json.asc
             rpm -qp --nosignature --qf '%{{DSAHEADER:armor}}' {built}/el9/*.rpm | gpg --list-packets"
        ));
        assert_eq!(dates.ok().matches(&format!("created {signed}")).count(), 2);
    }
}

#[test]
fn a_command_signs_for_a_key_held_elsewhere() {
    let publisher = Publisher::new();
    publisher.sh(&format!("kubesmith sign dist {GPG}")).ok();
    check_signed(&publisher, "key");
    let once = publisher.files("dist");
    publisher.sh(&format!("kubesmith sign dist {}", GPG.replace("gpg ", "gpg --armor "))).ok();
    assert!(publisher.files("dist") == once);
}

#[test]
fn a_faulty_command_is_refused_and_never_quoted() {
    let publisher = Publisher::new();
    publisher.key("other", "ed25519 sign never");
    publisher.key("rsa", "rsa2048 sign never");
    for (key, command, fault) in [
        ("key", "exit 7", "failed (exit status: 7)"),
        ("key", "cat", "did not print one detached"),
        ("key", "yes", "--sign-command"),
        ("key", "gpg -u =key --clearsign", "did not print one detached"),
        ("key", "gpg -u =key -u =other -b", "did not print one detached"),
        ("key", "gpg -u =other -b", "not in key.pub"),
        ("key", "gpg -u =key -b --textmode", "--textmode"),
        ("key", "gpg -u =key -b --default-sig-expire 1y", "critical subpacket"),
        ("key", "echo other | gpg -u =key -b", "does not verify"),
        ("key", "head -c 100 | gpg -u =key -b", "does not verify"),
        ("rsa", "gpg -u =rsa -b --digest-algo SHA1", "weak hash"),
    ] {
        let args =
            format!("sign dist --public-key {key}.pub --sign-command 'PIN=hunter2; {command}'");
        let error = publisher.refuses("dist", &args, &[fault]);
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_file_that_left_its_manifest_is_never_signed_or_published() {
    let publisher = Publisher::new();
    let files = publisher.files("dist");
    let sbom = files.keys().find(|name| name.ends_with(".cdx.json")).unwrap();
    for name in [&format!("debian12/{DEB}"), &format!("el9/{RPM}"), sbom] {
        let path = format!("dist/{name}");
        publisher.corrupt(&path);
        publisher.refuses(
            "dist",
            "sign dist --key key.asc",
            &[&path, "no longer matches its manifest"],
        );
        if name != sbom {
            publisher.refuses(
                "repo",
                "repo dist --out repo --key key.asc",
                &[&path, "no longer matches"],
            );
            publisher.refuses(
                "repo",
                "repo dist --out repo --allow unsigned",
                &[&path, "no longer matches"],
            );
        }
        std::fs::remove_file(publisher.path(&path)).unwrap();
        publisher.refuses("dist", "sign dist --key key.asc", &[&path]);
        publisher.write(&path, &files[name]);
    }
}

#[test]
fn an_edited_manifest_is_not_signed_again() {
    let publisher = Publisher::new();
    publisher
        .sh("kubesmith sign dist --key key.asc; sed -i s/Unnamed/Mallory/ dist/manifest.json")
        .ok();
    for args in ["sign dist --key key.asc", "repo dist --out repo --key key.asc"] {
        publisher.refuses("dist", args, &["dist/manifest.json has changed since it was signed"]);
    }
}

#[test]
fn a_later_build_keeps_the_signed_rpms_and_can_be_signed_in_turn() {
    let publisher = Publisher::new();
    publisher.kubesmith("sign dist --key key.asc").ok();
    publisher.build("1.34.3", "--out dist");
    publisher.sh("rpms_signed_by key.pub dist/el9/*.rpm").ok();
    publisher.build("1.34.4", "--out dist --distro debian13");
    publisher.kubesmith("sign dist --key key.asc").ok();
    check_signed(&publisher, "key");
}

#[test]
fn names_what_is_missing() {
    let publisher = Publisher::new();
    publisher.refuses("dist", "sign dist", &["--key FILE"]);
    publisher.refuses(
        "dist",
        "sign dsit --key key.asc",
        &["dsit is not a folder with a manifest.json"],
    );
    assert!(!publisher.path("dsit").exists());
}
