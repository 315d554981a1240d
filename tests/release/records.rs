//! What `repo`, `promote` and `bundle` do with `verify`'s records. tests/verify/slow/records.rs has it write them.

use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::common::{Ran, project, run};
use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS};

const TO_TESTING: &str = "repo dist --out repo --key key.asc --channel testing/{minor}";
const PROMOTE: &str =
    "channel promote repo --key key.asc --from testing/{minor} --to stable/{minor}";
const REQUIRED: &str = "repository.require-verified = ['stable/{minor}']";

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Writes what `verify` would, with no engine, for an unsigned package. Returns the record's path.
fn record(
    publisher: &Publisher,
    package: &str,
    second: u32,
    passed: &[&str],
    failed: &[&str],
) -> String {
    let built = sha256(std::fs::read(publisher.path(package)).unwrap());
    let is_deb = package.ends_with(".deb");
    let distro = if is_deb { "debian12" } else { "el9" };
    // Its digest depends on the order of these keys.
    let run = format!(
        r#"{{"time":"2026-01-01T00:00:{second:02}Z","distro":"{distro}","arch":"amd64","os":"Debian 12","image":"host","stand-in":{},"engine":"podman","kubesmith":"0.3.0","set-sha256":"0","leads":true,"passed":{},"failed":{}}}"#,
        !is_deb,
        json!(passed),
        json!(failed)
    );
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{ "name": package, "digest": { "sha256": built } }],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": if failed.is_empty() { "PASSED" } else { "FAILED" },
            "configuration": [{
                "name": format!("{distro}/amd64"),
                "digest": { "sha256": sha256(format!("[\"{built}\",{run}]")) },
                "annotations": serde_json::from_str::<Value>(&run).unwrap(),
            }],
            "passedTests": passed,
            "failedTests": failed,
        },
    });
    let path = format!("{}/verified/{built}.intoto.json", package.split('/').next().unwrap());
    publisher.write(&path, statement.to_string());
    path
}

fn pass_all(publisher: &Publisher) {
    for package in publisher.sh("ls dist/*/*.deb dist/*/*.rpm").ok().lines() {
        record(publisher, package, 0, &["install", "remove"], &[]);
    }
}

fn whole() -> Publisher {
    let publisher = Publisher::new();
    publisher.build_whole("1.34.3", "");
    publisher.write("kubesmith.toml", REQUIRED);
    publisher
}

#[track_caller]
fn is_refused(publisher: &Publisher, args: &str, phrases: &[&str]) {
    let before = publisher.files("repo");
    publisher.kubesmith(args).says(1, phrases);
    assert!(publisher.files("repo") == before, "`{args}` changed the repository");
}

#[test]
fn failed_bytes_are_refused_whatever_the_config_says() {
    let publisher = whole();
    publisher.write("kubesmith.toml", "");
    record(&publisher, &format!("dist/el9/{RPM}"), 0, &["install"], &["remove"]);
    let complaint = ["failed-verify", RPM, "failed remove"];
    is_refused(&publisher, TO_TESTING, &complaint);
    publisher.kubesmith("sign dist --key key.asc").ok();
    is_refused(&publisher, TO_TESTING, &complaint);
    is_refused(
        &publisher,
        "bundle dist --distro el9 --key key.asc --out repo/node.tar",
        &complaint,
    );

    publisher.kubesmith(&format!("{TO_TESTING} --allow failed-verify")).ok();
    publisher.kubesmith("channel list repo").says(0, &["FAILED remove"]);
    publisher.kubesmith("channel check repo").says(1, &complaint);
    publisher.sh("rm -r dist/verified").ok();
    publisher.kubesmith(TO_TESTING).says(0, &["warning", "failed remove"]);
    is_refused(&publisher, PROMOTE, &complaint);
    is_refused(&publisher, &format!("{PUBLISH} dist --channel other"), &complaint);
    publisher.write("kubesmith.toml", REQUIRED);
    is_refused(&publisher, &format!("{PROMOTE} --allow failed-verify"), &["unverified"]);
}

#[test]
fn a_record_that_comes_after_its_package_joins_the_published_one() {
    let publisher = whole();
    publisher.kubesmith(TO_TESTING).ok();
    is_refused(
        &publisher,
        PROMOTE,
        &["unverified", "must have passed `verify` to be in stable/v1.34"],
    );
    pass_all(&publisher);
    let deb = format!("dist/debian12/{DEB}");
    record(&publisher, &deb, 0, &["remove"], &[]);
    publisher.kubesmith(TO_TESTING).says(0, &["2 newly recorded"]);
    is_refused(&publisher, PROMOTE, &["unverified", DEB]);

    record(&publisher, &deb, 1, &["install"], &["upgrade"]);
    is_refused(&publisher, TO_TESTING, &["failed-verify", "withdraw that version"]);
    publisher.kubesmith(&format!("{TO_TESTING} --allow failed-verify")).ok();
    record(&publisher, &deb, 2, &["upgrade"], &[]);
    publisher.kubesmith(TO_TESTING).ok();
    publisher.kubesmith(PROMOTE).ok();
    let statement =
        publisher.json(&format!("repo/stable/v1.34/debian12/deb/verified/{DEB}.test-result.json"));
    assert_eq!(statement["predicate"]["passedTests"], json!(["install", "remove", "upgrade"]));

    let before = publisher.files("repo");
    publisher.sh(&format!("kubesmith {TO_TESTING}; kubesmith {PROMOTE}")).ok();
    assert!(publisher.files("repo") == before);
}

#[test]
fn a_record_that_is_edited_or_about_other_bytes_counts_for_nothing() {
    let publisher = whole();
    pass_all(&publisher);
    let to_stable = format!("{PUBLISH} dist --channel stable/{{minor}}");
    let deb = format!("dist/debian12/{DEB}");
    let other = record(
        &publisher,
        "dist/debian12/kubernetes-cni_1.3.0-1.debian12_amd64.deb",
        0,
        &["install"],
        &[],
    );
    let path = record(&publisher, &deb, 0, &[], &["install"]);
    let digest_in = |path: &str| path["dist/verified/".len()..][..64].to_owned();
    let failed = publisher.read(&path);
    for forged in [
        failed
            .replace("FAILED", "PASSED")
            .replace("failed", "@")
            .replace("passed", "failed")
            .replace('@', "passed"),
        publisher.read(&other),
        publisher.read(&other).replace(&digest_in(&other), &digest_in(&path)),
        String::new(),
    ] {
        publisher.write(&path, forged);
        is_refused(&publisher, &to_stable, &["counts for nothing", "unverified", DEB]);
    }
}

#[test]
fn a_record_that_is_put_into_a_repository_by_hand_counts_for_nothing() {
    let publisher = whole();
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    pass_all(&publisher);
    publisher.kubesmith("repo dist --out honest --key key.asc").ok();
    publisher.sh(&format!("cp -r honest/v1.34/debian12/deb/verified {DEBS}")).ok();
    let promote = "channel promote repo --key key.asc --from v1.34 --to stable/v1.34";
    is_refused(&publisher, promote, &["unverified", DEB]);

    publisher.sh(&format!("cp honest/v1.34/el9/rpm/kubesmith-catalog.json {RPMS}")).ok();
    publisher.kubesmith(promote).says(2, &["does not match its signature"]);
    let list = publisher.kubesmith("channel list repo").exits(0);
    assert!(!list.stdout.contains("verified on") && list.stderr.contains("signature"), "{list:#?}");

    let statement = format!("honest/v1.34/debian12/deb/verified/{DEB}.test-result.json");
    publisher.sh(&format!("sed -i s/Debian/Ubuntu/ {statement}")).ok();
    publisher.kubesmith("channel check honest").says(1, &["test-result.json does not match"]);
    publisher
        .sh("kubesmith repo dist --out honest --key key.asc; kubesmith channel check honest")
        .ok();
}

#[test]
fn an_import_brings_the_record_beside_it() {
    let publisher = whole();
    publisher.sh("mkdir theirs; cp dist/debian12/kubernetes-cni*.deb theirs/cni.deb").ok();
    let import =
        format!("{PUBLISH} --import theirs/cni.deb --distro debian12 --channel stable/v1.34");
    is_refused(&publisher, &import, &["unverified"]);
    record(&publisher, "theirs/cni.deb", 0, &[], &["install"]);
    is_refused(&publisher, &import, &["failed-verify"]);
    record(&publisher, "theirs/cni.deb", 1, &["install"], &[]);
    publisher.kubesmith(&import).ok();
    publisher.kubesmith("channel list repo").says(0, &["verified on Debian 12"]);
}

/// Needs in-toto's libraries, from PyPI.
mod slow {
    use super::*;

    fn read_with_in_toto(publisher: &Publisher, folder: &str, name: &str, key: &str) -> Ran {
        let libraries = ["securesystemslib==1.3.1", "in-toto-attestation==0.9.3"];
        let python = run(Command::new(project("scripts/python-env")).args(libraries)).ok();
        let record = format!("{folder}/verified/{name}.test-result");
        publisher.sh(&format!(
            "{} {} {record}-dsse.json {folder}/{name}; signed_by {key}.pub signed signed.sig
             tail -c $(wc -c <{record}.json) signed | cmp - {record}.json",
            python.trim(),
            project("tests/release/read_envelope.py").display()
        ))
    }

    #[test]
    fn a_record_is_signed_and_travels_with_its_package() {
        let publisher = whole();
        pass_all(&publisher);
        publisher.key("next", "ed25519 sign never");
        let script = format!(
            "kubesmith sign dist --key key.asc; kubesmith {TO_TESTING}; kubesmith {PROMOTE}
             kubesmith bundle dist --distro el9 --key key.asc --out built.tar
             kubesmith bundle repo --channel stable/v1.34 --distro el9 --key key.asc --out published.tar
             for it in built published; do mkdir $it; tar -C $it -xf $it.tar; done
             kubesmith reproduce dist --binaries bin-1.34.3 --binaries cni --against repo
             signed_by key.pub dist/SHA256SUMS; (cd dist; sha256sum --check --quiet SHA256SUMS)
             kubesmith repo --out repo --key next.asc --old-key key.pub --resign
             kubesmith channel check repo --public-key next.pub"
        );
        publisher.sh(&script).ok();
        for (folder, name, key) in [
            ("repo/stable/v1.34/debian12/deb", DEB, "next"),
            ("repo/stable/v1.34/el9/rpm", RPM, "next"),
            ("built/repo/el9/rpm", RPM, "key"),
            ("published/repo/el9/rpm", RPM, "key"),
        ] {
            read_with_in_toto(&publisher, folder, name, key).ok();
        }
        let list = "channel list repo --channel stable/v1.34";
        publisher
            .kubesmith(list)
            .says(0, &["verified on Debian 12\n", "verified on a stand-in, Debian 12\n"]);
        let report = publisher.kubesmith(&format!("{list} --json")).exits(0).json();
        let kubelet = &report["repositories"][1]["packages"][0];
        assert_eq!(
            (&kubelet["verified"], &kubelet["runs"][0]["stand-in"]),
            (&json!("passed"), &json!(true))
        );
    }
}
