//! `channel log`, `diff`, `snapshot`, `rollback` and `remove`, a soak, and a bundle from a channel.

use serde_json::Value;

use crate::common::{Ran, project};
use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS};

const SNAPSHOT: &str = "channel snapshot repo --key key.asc --channel v1.34 --name";
const ROLLBACK: &str = "channel rollback repo --key key.asc --channel v1.34 --to";
const REMOVE: &str = "channel remove repo --key key.asc --channel";
const PROMOTE: &str =
    "channel promote repo --key key.asc --from testing/{minor} --to stable/{minor}";
const CHECK: &str = "channel check repo --public-key key.pub --strict";
const FROZEN: &str = "repo/snapshots/tuesday/v1.34";
const CNI: &str = "kubernetes-cni 1.3.0-1";

/// Runs kubesmith at noon on a day of January 2040, which is long after the key was made.
fn on_day(publisher: &Publisher, day: u32, args: &str) -> Ran {
    publisher.sh(&format!("TZ=UTC faketime -f '@2040-01-{day:02} 12:00:00' kubesmith {args}"))
}

/// With a build folder for each version, named by its patch: `3` for 1.34.3.
fn with_builds(patches: &[u32]) -> Publisher {
    let publisher = Publisher::new();
    for patch in patches {
        publisher.build_whole(&format!("1.34.{patch}"), &format!("--out {patch}"));
    }
    publisher
}

/// 1.34.3 on day 1, the snapshot `tuesday` on day 3, and 1.34.4 on day 5.
fn with_a_past() -> Publisher {
    let publisher = with_builds(&[3, 4]);
    on_day(&publisher, 1, &format!("{PUBLISH} 3")).ok();
    on_day(&publisher, 3, &format!("{SNAPSHOT} tuesday")).ok();
    on_day(&publisher, 5, &format!("{PUBLISH} 4")).ok();
    publisher
}

#[track_caller]
fn kubelets(publisher: &Publisher, channel: &str) -> String {
    let [debs, rpms] =
        ["debian12/deb", "el9/rpm"].map(|it| publisher.listed(&format!("{channel}/{it}")));
    assert_eq!(debs, rpms);
    Vec::from_iter(debs.iter().filter_map(|it| it.strip_prefix("kubelet "))).join(" ")
}

#[track_caller]
fn entries(publisher: &Publisher, channel: &str) -> Vec<Value> {
    let log = publisher.kubesmith(&format!("channel log repo --channel {channel} --json"));
    log.exits(0).json()["entries"].as_array().unwrap().clone()
}

fn configure_kube_repo(publisher: &Publisher, channel: &str, out: &str) {
    let table = "[repository]\nbase-url = 'https://example.org'\npublic-keys = ['key.pub']";
    publisher.write("kubesmith.toml", format!("{table}\nchannel = '{channel}'"));
    let what = "--package kube-repo --kubernetes-version 1.34 --distro debian12,el9";
    publisher.kubesmith(&format!("build {what} --out {out}")).ok();
}

#[test]
fn the_log_tells_each_change_once_with_its_key_and_is_signed() {
    let publisher = with_a_past();
    let next_key = publisher.key("next", "ed25519 sign never");
    on_day(&publisher, 6, &format!("{PUBLISH} 4")).ok();
    on_day(&publisher, 7, "channel prune repo --key key.asc --keep 1").ok();
    on_day(&publisher, 9, "repo --out repo --key next.asc --old-key key.pub --resign").ok();

    let log = entries(&publisher, "v1.34");
    let brief = |entry: &Value| {
        let count = |list: &str| entry[list].as_array().unwrap().len();
        let day = &entry["time"].as_str().unwrap()[..10];
        format!(
            "{day} {} +{} -{}",
            entry["command"].as_str().unwrap(),
            count("added"),
            count("removed")
        )
    };
    assert_eq!(
        Vec::from_iter(log.iter().map(brief)),
        [
            "2040-01-09 repo +0 -0",
            "2040-01-07 prune +0 -2",
            "2040-01-05 repo +2 -0",
            "2040-01-01 repo +4 -0"
        ]
    );
    assert_eq!(log[0]["fingerprint"], next_key);
    assert_eq!(log[1]["fingerprint"], publisher.fingerprint("key"));
    let said = [
        "v1.34  repo --resign  key",
        "-  kubelet  1.34.3-1  debian12,el9  pruned",
        "snapshot of v1.34",
    ];
    publisher.kubesmith("channel log repo").says(0, &said);

    let then = on_day(&publisher, 10, "channel log repo --channel v1.34 --at 2040-01-03").ok();
    assert!(then.contains("1.34.3-1") && !then.contains("1.34.4"), "{then}");

    publisher.sh(&format!("sed -i s/2040-01-05T/2040-01-02T/ {DEBS}/kubesmith-catalog.json")).ok();
    publisher.kubesmith("channel log repo").says(2, &["does not match its signature"]);
}

#[test]
fn a_repository_from_0_2_0_starts_its_log_at_the_next_write() {
    let publisher = Publisher::new();
    let fixture = project("tests/fixtures/0.2.0");
    publisher.sh(&format!("cp -r '{}'/{{repo,fixture.pub}} .", fixture.display())).ok();
    let [start] = &entries(&publisher, "v1.34")[..1] else { unreachable!() };
    assert_eq!(start["command"], "start");

    let resign = "--resign --old-key fixture.pub --allow strands-nodes";
    on_day(&publisher, 1, &format!("{PUBLISH} {resign}")).ok();
    let log = entries(&publisher, "v1.34");
    assert_eq!((&log[0]["resigned"], &log[1]), (&Value::Bool(true), start));
    on_day(&publisher, 2, &format!("{ROLLBACK} 2001-01-01"))
        .says(2, &["nothing says what v1.34 held"]);
    on_day(&publisher, 2, &format!("{SNAPSHOT} old")).ok();
    publisher.kubesmith("channel diff repo snapshots/old/v1.34 v1.34").ok();
}

#[test]
fn diff_tells_what_only_one_side_has_and_what_has_other_bytes() {
    let publisher = with_a_past();
    let diff = "channel diff repo snapshots/tuesday/v1.34 v1.34";
    assert_eq!(
        publisher.kubesmith(diff).exits(1).stdout,
        "+ v1.34  kubelet  1.34.4-1  debian12,el9\n"
    );
    let back = publisher.kubesmith("channel diff repo {minor} snapshots/tuesday/{minor} --json");
    assert_eq!(back.exits(1).json()["removed"][1]["file"], RPM.replace("1.34.3", "1.34.4"));

    publisher.build_whole("1.34.3", "--out other --compression gzip");
    on_day(&publisher, 6, &format!("{PUBLISH} other --channel other")).ok();
    publisher
        .kubesmith("channel diff repo v1.34 other")
        .says(1, &["! other  kubelet", "other bytes"]);
    publisher.kubesmith("channel diff repo other other").says(0, &["the same"]);
    publisher.kubesmith("channel diff repo other v1.43").says(2, &["did you mean `v1.34`"]);
    publisher.kubesmith("channel diff repo other {minor}").says(2, &["in both names"]);
}

#[test]
fn a_snapshot_shares_the_files_and_holds_no_kube_repo() {
    let publisher = with_builds(&[3]);
    configure_kube_repo(&publisher, "{minor}", "3");
    on_day(&publisher, 1, &format!("{PUBLISH} 3")).ok();
    let taken = on_day(&publisher, 3, &format!("{SNAPSHOT} tuesday")).exits(0);
    assert_eq!(taken.stderr, "");
    assert!(taken.stdout.contains("https://example.org/snapshots/tuesday/v1.34/el9/rpm/"));
    assert_eq!(publisher.listed("snapshots/tuesday/v1.34/el9/rpm"), ["kubelet 1.34.3-1", CNI]);
    let script = format!(
        "test {FROZEN}/debian12/deb/{DEB} -ef {DEBS}/{DEB}; test {FROZEN}/el9/rpm/{RPM} -ef {RPMS}/{RPM}
         kubesmith channel diff repo snapshots/tuesday/v1.34 v1.34"
    );
    publisher.sh(&script).ok();

    let before = publisher.files("repo");
    on_day(&publisher, 4, &format!("{SNAPSHOT} tuesday")).ok();
    assert!(publisher.files("repo") == before);
    on_day(&publisher, 4, CHECK).ok();
}

#[test]
fn no_verb_changes_a_snapshots_packages_and_resign_signs_it_anew() {
    let publisher = with_a_past();
    let frozen = "snapshots/tuesday/v1.34";
    for (command, reason) in [
        (format!("{PUBLISH} 4 --channel {frozen}"), "never change"),
        (format!("{PUBLISH} 4 --channel snapshots/new/v1.34"), "the place of a snapshot"),
        (format!("{PUBLISH} --remove kubelet=1.34.3 --channel {frozen}"), "never change"),
        (format!("channel promote repo --key key.asc --from v1.34 --to {frozen}"), "never change"),
        (
            format!("channel rollback repo --key key.asc --channel {frozen} --to now"),
            "never change",
        ),
        (format!("{SNAPSHOT} tuesday"), "has changed since"),
        (format!("{SNAPSHOT} 'a b'"), "part of a URL"),
        (format!("{SNAPSHOT} a+b"), "part of a URL"),
        (format!("{SNAPSHOT} ../v1.34"), "part of a URL"),
    ] {
        publisher.refuses("repo", &command, &[reason]);
    }

    on_day(&publisher, 6, &format!("{SNAPSHOT} before-1.35:both")).ok();
    let before = publisher.files("repo/snapshots");
    on_day(
        &publisher,
        7,
        "channel prune repo --key key.asc --keep 1 --channel snapshots/before-1.35:both/v1.34",
    )
    .says(2, &["never change"]);
    on_day(&publisher, 7, "channel prune repo --key key.asc --keep 1").ok();
    on_day(&publisher, 9, &format!("{PUBLISH} --remove kubelet=1.34.3")).says(
        0,
        &["snapshots/tuesday/v1.34 still holds kubelet", "snapshots/before-1.35:both/v1.34 still"],
    );
    assert!(publisher.files("repo/snapshots") == before);

    publisher.key("next", "ed25519 sign never");
    on_day(&publisher, 10, "repo --out repo --key next.asc --old-key key.pub --resign").ok();
    on_day(&publisher, 10, "channel check repo --public-key next.pub").ok();
    assert_eq!(kubelets(&publisher, frozen), "1.34.3-1");
    publisher
        .sh(&format!("test {FROZEN}/el9/rpm/{RPM} -ef repo/snapshots/before*/v1.34/el9/rpm/{RPM}"))
        .ok();
}

#[test]
fn a_rollback_holds_until_someone_undoes_it_on_purpose() {
    let publisher = with_a_past();
    configure_kube_repo(&publisher, "{minor}", "own");
    on_day(&publisher, 6, &format!("{PUBLISH} own")).ok();
    on_day(&publisher, 6, &format!("{PUBLISH} 4 --channel testing/v1.34")).ok();
    let before = publisher.files("repo");
    on_day(&publisher, 7, "channel rollback repo --channel v1.34 --to tuesday --dry-run")
        .says(0, &["would be rolled back: v1.34/el9/rpm/kubelet-1.34.4"]);
    assert!(publisher.files("repo") == before);

    let advice = ["--allow-downgrades", "=1.34.3-1.debian12", "-1.34.3-1.el9"];
    on_day(&publisher, 7, &format!("{ROLLBACK} tuesday")).says(0, &advice);
    assert_eq!(kubelets(&publisher, "v1.34"), "1.34.3-1");
    assert!(publisher.listed("v1.34/el9/rpm")[0].starts_with("kube-repo "));
    assert_eq!(entries(&publisher, "v1.34")[0]["to"], "snapshot tuesday");
    on_day(&publisher, 7, &format!("{ROLLBACK} snapshots/tuesday")).says(0, &advice);

    let promote = "channel promote repo --key key.asc --from testing/v1.34 --to v1.34";
    on_day(&publisher, 9, &format!("{PUBLISH} 4")).says(0, &["kept out"]);
    on_day(&publisher, 10, &format!("{promote} --older-than 1d")).ok();
    on_day(&publisher, 10, &format!("{promote} kubelet=1.34.4")).says(2, &["--restore"]);
    assert_eq!(kubelets(&publisher, "v1.34"), "1.34.3-1");

    on_day(&publisher, 11, &format!("{PUBLISH} --restore kubelet=1.34.4 --channel v1.34")).ok();
    assert_eq!(kubelets(&publisher, "v1.34"), "1.34.4-1 1.34.3-1");
    on_day(&publisher, 12, CHECK).ok();
}

#[test]
fn a_rollback_takes_a_time_in_any_usual_spelling_and_can_go_forward_again() {
    let publisher = with_a_past();
    for time in ["2040-01-04", "'2040-01-05 11:59'", "2040-01-05T12:30+01:00", "'4d ago'"] {
        on_day(&publisher, 7, &format!("{ROLLBACK} {time} --dry-run")).says(0, &["1 rolled back"]);
    }
    for (time, reason) in [
        ("2040-01-05", "changed during that day, at 2040-01-05T12:00"),
        ("2039-01-01", "did not exist"),
        ("2041-01-01", "still to come"),
        ("monday", "the snapshots are tuesday"),
        ("01/04/2040", "write a time like"),
    ] {
        on_day(&publisher, 7, &format!("{ROLLBACK} {time}")).says(2, &[reason]);
    }
    on_day(&publisher, 7, &format!("{ROLLBACK} 2040-01-04")).ok();
    let forward = on_day(&publisher, 8, &format!("{ROLLBACK} 2040-01-06 --json")).exits(0).json();
    assert_eq!(forward["repositories"][0]["downgrade"], serde_json::json!([]));
    assert_eq!(kubelets(&publisher, "v1.34"), "1.34.4-1 1.34.3-1");
    on_day(&publisher, 9, CHECK).ok();
}

#[test]
fn a_rollback_brings_back_what_was_pruned_and_nothing_that_was_withdrawn() {
    let publisher = with_builds(&[1, 2, 3, 4]);
    on_day(&publisher, 1, &format!("{PUBLISH} 1 2 3")).ok();
    on_day(&publisher, 3, &format!("{SNAPSHOT} tuesday")).ok();
    on_day(&publisher, 5, &format!("{PUBLISH} 4")).ok();
    on_day(&publisher, 6, "channel prune repo --key key.asc --keep 1").ok();
    on_day(&publisher, 8, &format!("{PUBLISH} 4 --remove kubelet=1.34.2")).ok();
    assert!(!publisher.path(&format!("{DEBS}/{DEB}")).exists());

    publisher.sh("cp -r repo saved").ok();
    on_day(&publisher, 9, &format!("{REMOVE} snapshots/tuesday")).ok();
    on_day(&publisher, 9, &format!("{ROLLBACK} 2040-01-03"))
        .says(2, &["was the newest kubelet", "--restore kubelet=1.34.3-1.debian12"]);
    on_day(&publisher, 9, &format!("{PUBLISH} 3 --channel v1.34 --restore kubelet=1.34.3")).ok();
    on_day(&publisher, 10, &format!("{ROLLBACK} 2040-01-03")).says(0, &["no longer in the store"]);
    assert_eq!(kubelets(&publisher, "v1.34"), "1.34.3-1");

    publisher.sh("rm -r repo; mv saved repo").ok();
    on_day(&publisher, 9, &format!("{ROLLBACK} tuesday"))
        .says(0, &["kubelet-1.34.2-1.el9.x86_64.rpm is left out, as it was withdrawn"]);
    assert_eq!(kubelets(&publisher, "v1.34"), "1.34.3-1 1.34.1-1");
    on_day(&publisher, 10, CHECK).ok();
}

#[test]
fn a_rollback_goes_through_the_gate() {
    let publisher = with_a_past();
    publisher.build_whole("1.34.5", "--out 5 --cni-version 1.4.0");
    on_day(&publisher, 6, &format!("{PUBLISH} 5 --remove kubernetes-cni=1.3.0")).ok();
    let before = publisher.files("repo");
    on_day(&publisher, 7, &format!("{ROLLBACK} tuesday")).says(1, &["uninstallable"]);
    on_day(&publisher, 7, "channel rollback repo --channel v1.34 --to tuesday")
        .says(1, &["unsigned"]);
    assert!(publisher.files("repo") == before);
}

#[test]
fn a_rollback_leaves_a_minor_that_came_later() {
    let publisher = with_a_past();
    publisher.build_whole("1.35.0", "--out next");
    on_day(&publisher, 6, &format!("{PUBLISH} next")).ok();
    for (day, to) in [(7, "tuesday"), (8, "2040-01-04")] {
        on_day(
            &publisher,
            day,
            &format!("channel rollback repo --key key.asc --channel {{minor}} --to {to}"),
        )
        .says(0, &["v1.35", "stays as it is"]);
    }
    assert_eq!(
        [kubelets(&publisher, "v1.34"), kubelets(&publisher, "v1.35")],
        ["1.34.3-1", "1.35.0-1"]
    );
}

#[test]
fn remove_retires_a_channel_and_keeps_its_withdrawals() {
    let publisher = with_builds(&[3, 4]);
    configure_kube_repo(&publisher, "{minor}", "own");
    on_day(&publisher, 1, &format!("{PUBLISH} 3 own")).ok();
    on_day(&publisher, 2, &format!("{PUBLISH} 3 4 --channel testing/v1.34")).ok();
    on_day(&publisher, 3, &format!("{PUBLISH} --remove kubelet=1.34.4")).ok();

    let before = publisher.files("repo");
    on_day(&publisher, 4, &format!("{REMOVE} v1.34")).says(1, &["strands-nodes"]);
    on_day(&publisher, 4, "channel remove repo --channel testing/v1.34").says(1, &["unsigned"]);
    on_day(&publisher, 4, &format!("{REMOVE} testing")).says(2, &["testing/v1.34"]);
    on_day(&publisher, 4, &format!("{REMOVE} testing/v1.34 --dry-run"))
        .says(0, &["would be removed"]);
    assert!(publisher.files("repo") == before);

    publisher.write("repo/testing/v1.34/el9/rpm/stray", "");
    on_day(&publisher, 4, &format!("{REMOVE} testing/v1.34")).ok();
    assert!(!publisher.path("repo/testing").exists());
    on_day(&publisher, 5, &format!("{PUBLISH} 4")).says(0, &["kept out"]);
    on_day(&publisher, 5, CHECK).ok();

    publisher.write(&format!("{DEBS}/kubesmith-catalog.json"), "damaged");
    on_day(&publisher, 6, &format!("{REMOVE} v1.34 --allow strands-nodes")).ok();
    assert!(publisher.files("repo").is_empty());
}

#[test]
fn a_package_soaks_and_waits_for_what_it_needs() {
    let publisher = with_builds(&[3, 4]);
    let to_testing = format!("{PUBLISH} --channel testing/{{minor}}");
    let soak = format!("{PROMOTE} --older-than 3d");
    on_day(&publisher, 1, &format!("{to_testing} 3")).ok();
    on_day(&publisher, 3, &format!("{to_testing} 4")).ok();
    on_day(&publisher, 3, &soak).says(0, &["kubelet 1.34.3-1.el9", "until 2040-01-04T12:00"]);
    assert!(!publisher.path("repo/stable").exists());

    let report = on_day(&publisher, 5, &format!("{soak} --json")).exits(0).json();
    let waiting = report["repositories"][0]["waiting"].as_array().unwrap();
    assert!(
        waiting.len() == 1 && waiting[0]["until"].as_str().unwrap().starts_with("2040-01-06T12")
    );
    assert_eq!(kubelets(&publisher, "stable/v1.34"), "1.34.3-1");
    assert_eq!(entries(&publisher, "stable/v1.34")[0]["from"], "testing/v1.34");

    // 1.34.4 has soaked, but the only plugins that are left have not.
    publisher.build_whole("1.34.5", "--out 5 --cni-version 1.4.0");
    on_day(&publisher, 6, &format!("{REMOVE} stable/v1.34")).ok();
    on_day(&publisher, 7, &format!("{to_testing} 5 --remove kubernetes-cni=1.3.0")).ok();
    on_day(&publisher, 8, &format!("{soak} kubelet=1.34.4")).says(0, &["until 2040-01-10T12:00"]);
    assert!(!publisher.path("repo/stable").exists());
    on_day(&publisher, 11, &soak).ok();
    assert_eq!(kubelets(&publisher, "stable/v1.34"), "1.34.5-1 1.34.4-1 1.34.3-1");
    publisher.refuses("repo", &format!("{PROMOTE} --older-than 3"), &["like 90m, 36h, 3d"]);
}

#[test]
fn a_bundle_of_a_channel_has_the_published_bytes() {
    let publisher = with_a_past();
    let bundle = "bundle repo --out node.tar --distro el9";
    let script = format!(
        "kubesmith {bundle} --key key.asc --channel snapshots/tuesday/v1.34; mv node.tar first.tar
         faketime -f +1y kubesmith {bundle} --key key.asc --channel v1.34 --kubernetes-version 1.34.3
         cmp first.tar node.tar
         mkdir node; tar -C node -xf node.tar; (cd node; sha256sum --check --quiet SHA256SUMS; ls)
         cmp node/repo/el9/rpm/{RPM} {RPMS}/{RPM}
         diff node/repo/el9/rpm/provenance {FROZEN}/el9/rpm/provenance
         yum_versions node/repo/el9/rpm key.pub"
    );
    publisher.sh(&script).says(0, &["install.sh\nkey.asc\nrepo\n1.34.3\n"]);
    publisher
        .kubesmith(&format!("{bundle} --key key.asc --channel {{minor}}"))
        .says(0, &["kubelet-1.34.4"]);

    publisher.key("other", "ed25519 sign never");
    let with_other = format!("{bundle} --key other.asc --channel v1.34");
    publisher.kubesmith(&with_other).says(1, &["untrusted-key"]);
    publisher.kubesmith(&format!("{with_other} --old-key key.pub")).ok();
    publisher.kubesmith(&format!("{bundle} --key key.asc")).says(2, &["--channel"]);
    publisher.corrupt(&format!("{FROZEN}/el9/rpm/{RPM}"));
    publisher
        .kubesmith(&format!("{bundle} --key key.asc --channel snapshots/tuesday/v1.34"))
        .says(2, &[FROZEN, "no longer matches"]);
}
