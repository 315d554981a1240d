//! What `ship` does without an engine. slow/month.rs has the rest.

use serde_json::Value;

use crate::common::Ran;
use crate::common::elf::Elf;
use crate::publisher::Publisher;

const SHIP: &str = "kubesmith ship --key key.asc --offline";
const RELEASES: &str = "
    distros = ['debian12', 'el9']
    cni-version = '1.3.0'
    release.old.binaries = ['1.33', 'cni']
    release.new.binaries = ['1.34', 'cni']";
const ROUTE: &str = "
    [ship]
    to = 'repo'
    channels = ['testing/{minor}', 'stable/{minor}']
    soak = '3d'";

fn with_two_minors(more: &str) -> Publisher {
    let publisher = Publisher::new();
    publisher.sh("rm -r dist").ok();
    patch(&publisher, "1.33.4");
    patch(&publisher, "1.34.3");
    for plugin in ["bridge", "loopback"] {
        publisher.write(&format!("cni/{plugin}"), Elf::plain(plugin).bytes());
    }
    publisher.write("kubesmith.toml", format!("{RELEASES}{ROUTE}\n{more}"));
    publisher
}

fn patch(publisher: &Publisher, version: &str) {
    for name in ["kubelet", "kubectl"] {
        let binary = Elf::kubernetes(name, &format!("v{version}")).bytes();
        publisher.write(&format!("{}/{name}", &version[..4]), binary);
    }
}

/// As the separate commands would, and on a machine that is then thrown away.
fn publish_by_hand(publisher: &Publisher) {
    let repo = "kubesmith repo dist --out repo --key key.asc --channel 'testing/{minor}'";
    publisher.sh(&format!("kubesmith build; {repo}; rm -r dist")).ok();
}

fn on_day(publisher: &Publisher, day: u32, flags: &str) -> Ran {
    publisher.sh(&format!("faketime -m --exclude-monotonic -f +{day}d {SHIP} {flags}"))
}

/// Each of a report's lists, as `CHANNEL FILE` for Debian.
fn debs(list: &Value) -> Vec<String> {
    let debs = list.as_array().unwrap().iter().filter(|it| it["distro"] == "debian12");
    let name =
        |it: &Value| it["file"].as_str().unwrap().split("-1.debian12").next().unwrap().to_owned();
    debs.map(|it| format!("{} {}", it["channel"].as_str().unwrap(), name(it))).collect()
}

#[test]
fn a_dry_run_needs_no_key_and_plans_only_what_is_not_published() {
    let publisher = with_two_minors("");
    let dry_run = || publisher.kubesmith("ship --dry-run --json").exits(0).json();
    assert_eq!(debs(&dry_run()["published"]).len(), 6);
    assert!(!publisher.path("repo").exists() && !publisher.path("dist").exists());

    publish_by_hand(&publisher);
    assert_eq!(dry_run()["built"], Value::Array(Vec::new()));
    patch(&publisher, "1.34.4");
    let report = dry_run();
    assert_eq!(
        debs(&report["published"]),
        ["testing/v1.34 kubectl_1.34.4", "testing/v1.34 kubelet_1.34.4"]
    );
    // The plugins too, which a node must install beside that kubelet.
    assert_eq!(report["built"].as_array().unwrap().len(), 6);
    publisher
        .kubesmith("ship --dry-run --distro el9 --release new --set release.new.package.kubectl.revision=2")
        .says(0, &["would build    3 packages", "to testing/v1.34: kubectl 1.34.4, kubelet 1.34.4", "dry run"]);
}

#[test]
fn it_promotes_after_the_soak_and_changes_no_byte_while_it_waits() {
    let publisher = with_two_minors("");
    publish_by_hand(&publisher);
    let before = publisher.files("repo");
    on_day(&publisher, 2, "")
        .says(0, &["waits", "for stable/v1.34: kubectl 1.34.3, kubelet 1.34.3", "Nothing to do."]);
    assert!(publisher.files("repo") == before && !publisher.path("dist").exists());

    assert_eq!(debs(&on_day(&publisher, 4, "--json").exits(0).json()["promoted"]).len(), 6);
    assert_eq!(publisher.listed("stable/v1.33/el9/rpm"), publisher.listed("testing/v1.33/el9/rpm"));
    let before = publisher.files("repo");
    assert_eq!(on_day(&publisher, 9, "").ok(), "Nothing to do.\n");
    assert!(publisher.files("repo") == before);
}

#[test]
fn a_fault_in_one_release_stops_that_one_alone() {
    let publisher = with_two_minors("");
    publish_by_hand(&publisher);
    publisher.write("1.33/kubelet", "<html>");
    let report = on_day(&publisher, 4, "--json").exits(2).json();
    let [stop] = &report["stopped"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!((&stop["subject"], &stop["step"]), (&"release old".into(), &"build".into()));
    assert_eq!(publisher.listed("stable/v1.34/el9/rpm").len(), 3);
}

#[test]
fn pruning_spares_what_is_still_soaking_and_nothing_that_left_is_built_again() {
    let publisher = with_two_minors("keep = 1");
    publish_by_hand(&publisher);
    patch(&publisher, "1.34.4");
    publish_by_hand(&publisher);
    assert!(debs(&on_day(&publisher, 1, "--json").exits(0).json()["pruned"]).is_empty());
    let report = on_day(&publisher, 4, "--json").exits(0).json();
    assert!(debs(&report["pruned"]).contains(&"testing/v1.34 kubelet_1.34.3".to_owned()));

    patch(&publisher, "1.34.3");
    on_day(&publisher, 4, "").says(0, &["kept out", "kubelet 1.34.3", "Nothing to do."]);
}

#[test]
fn a_missing_or_wrong_key_is_refused_before_anything_is_built() {
    let publisher = with_two_minors("");
    publisher.kubesmith("ship").says(1, &["unsigned", "--allow unsigned"]);
    publish_by_hand(&publisher);
    patch(&publisher, "1.34.4");
    publisher.key("other", "ed25519 sign never");
    publisher.kubesmith("ship --key other.asc").says(1, &["untrusted-key"]);
    publisher.sh(&format!("{SHIP} --scenario instal")).says(2, &["did you mean `install`"]);
    assert!(!publisher.path("dist").exists());
}

#[test]
fn a_route_that_cannot_work_is_refused() {
    let publisher = with_two_minors("");
    for (table, phrase) in [
        ("", "set `to`"),
        ("to = 'repo'\nchannels = ['a', 'a']", "has a twice"),
        ("to = 'repo'\nchannels = ['a/{minor}', 'b']", "only one of the channels"),
        ("to = 'repo'\nchannels = ['snapshots/a/b']", "snapshot"),
        ("to = 'repo'\nsoak = 'soon'", "soon"),
        ("to = 'repo'\nkeep = 0", "keep"),
    ] {
        publisher.write("kubesmith.toml", format!("{RELEASES}\n[ship]\n{table}"));
        publisher.kubesmith("ship --dry-run").says(2, &[phrase]);
    }
}
