//! `strands-nodes`: what kube-repo has given a node must go on working.

use super::{PROMOTE, REPO};
use crate::publisher::Publisher;

const RULE: &str = "strands-nodes";

/// With the keys `first`, `second` and `third`, made in that order.
fn with_keys() -> Publisher {
    let publisher = Publisher::new();
    for (name, year) in [("first", 2020), ("second", 2021), ("third", 2022)] {
        let time = format!("--faked-system-time {year}0101T000000!");
        publisher.key_with(name, "ed25519 sign 50y", &time);
    }
    publisher
}

impl Publisher {
    /// Builds kube-repo alone in `own`. `more` goes at the end of `[repository]`.
    fn subscribe(&self, keys: &[&str], more: &str) {
        let keys = Vec::from_iter(keys.iter().map(|name| format!("'{name}.pub'"))).join(", ");
        let config = format!(
            "[repository]\nbase-url = 'https://example.org'\npublic-keys = [{keys}]\n{more}"
        );
        self.write("kubesmith.toml", config);
        let build = "build --package kube-repo --kubernetes-version 1.34 --distro debian12,el9";
        self.sh(&format!("rm -rf own; kubesmith {build} --out own")).ok();
    }
}

fn publish(key: &str) -> String {
    format!("repo own --out repo --key {key}.asc")
}

fn resign(key: &str) -> String {
    format!("repo --out repo --resign --key {key}.asc")
}

#[test]
fn a_new_key_signs_only_after_kube_repo_has_brought_it() {
    let publisher = with_keys();
    publisher.subscribe(&["first"], "");
    publisher.needs_allow(RULE, &publish("second"), &["add that key to `public-keys`"]);
    publisher.kubesmith(&publish("first")).ok();
    publisher.needs_allow(RULE, &resign("second"), &[&publisher.fingerprint("second")]);

    publisher.subscribe(&["first", "second"], "");
    publisher.gate_refuses(RULE, &format!("{} own", resign("second")), &["is what nodes have now"]);
    for args in [publish("first"), resign("second")] {
        assert_eq!(publisher.kubesmith(&args).exits(0).stderr, "");
    }
    let newest = publisher.listed("v1.34/el9/rpm")[0].replace(' ', "=");
    let withdraw = format!("repo --out repo --key second.asc --remove {newest}");
    publisher.needs_allow(RULE, &withdraw, &["would lock nodes out"]);
}

#[test]
fn nodes_that_are_locked_out_can_be_let_in_again_either_way() {
    let publisher = with_keys();
    publisher.subscribe(&["first"], "");
    publisher.kubesmith(&format!("{} --allow {RULE}", publish("second"))).ok();
    publisher.kubesmith(&publish("second")).says(0, &["warning", RULE]);
    publisher.sh("cp -a repo back").ok();
    publisher.kubesmith("repo --out back --resign --key first.asc --old-key second.pub").ok();
    publisher.subscribe(&["first", "second"], "");
    publisher.kubesmith(&publish("second")).ok();
    publisher.sh("kubesmith channel check repo; kubesmith channel check back").ok();
}

#[test]
fn an_extended_key_must_reach_nodes_too() {
    let publisher = with_keys();
    publisher.subscribe(&["first"], "");
    publisher.kubesmith(&publish("first")).ok();
    publisher.sh("gpg --quick-set-expire $(fingerprint first) 60y; export_key first").ok();
    for args in [resign("first"), publish("first")] {
        publisher.needs_allow(RULE, &args, &["would lock nodes out on 2069-12", "been extended"]);
    }
    publisher.kubesmith(&format!("{} --allow {RULE}", resign("first"))).ok();
    publisher.kubesmith(&publish("first")).says(0, &["warning", RULE]);
    publisher.subscribe(&["first"], "");
    assert_eq!(publisher.kubesmith(&publish("first")).exits(0).stderr, "");
    publisher.kubesmith("channel check repo").ok();
}

#[test]
fn a_catalog_that_records_no_expiry_is_judged_by_its_package() {
    let publisher = with_keys();
    publisher.subscribe(&["first"], "");
    publisher.kubesmith(&publish("first")).ok();
    for folder in ["debian12/deb", "el9/rpm"] {
        let path = format!("repo/v1.34/{folder}/kubesmith-catalog.json");
        let mut catalog = publisher.json(&path);
        for package in catalog["packages"].as_object_mut().unwrap().values_mut() {
            package.as_object_mut().unwrap().remove("key-expiry").unwrap();
        }
        publisher.write(&path, catalog.to_string());
        publisher.sh(&format!("gpg --yes -u =first --armor --detach-sign {path}")).ok();
    }
    publisher.sh("gpg --quick-set-expire $(fingerprint first) never; export_key first").ok();
    publisher.gate_refuses(RULE, &resign("first"), &["debian12/deb", "el9/rpm", "2069-12"]);
}

#[test]
fn every_change_of_keys_is_an_upgrade_or_says_what_makes_it_one() {
    let publisher = with_keys();
    let mut settings = String::new();
    let mut refusals = 0;
    let mut newest = None;
    for keys in
        [&["second"][..], &["second", "first"], &["second"], &["second", "third"], &["second"]]
    {
        publisher.subscribe(keys, &format!("[package.kube-repo]\n{settings}"));
        let ran = publisher.kubesmith(&format!("{} --skip-existing", publish("second")));
        if ran.code != Some(0) {
            refusals += 1;
            let error = ran.exits(1).stderr;
            let advice = error.lines().find(|line| line.starts_with("help: set")).unwrap();
            settings.retain(|_| !advice.contains("`version"));
            settings = settings.lines().filter(|it| !it.starts_with("revision")).collect();
            settings.extend(advice.split('`').skip(1).step_by(2).map(|it| format!("\n{it}")));
            publisher.subscribe(keys, &format!("[package.kube-repo]\n{settings}"));
            publisher.kubesmith(&publish("second")).ok();
        }
        let version = publisher.sh("dpkg-deb -f own/debian12/*.deb Version").ok().trim().to_owned();
        if let Some(older) = newest.replace(version.clone()) {
            publisher.sh(&format!("dpkg --compare-versions {version} gt {older}")).ok();
        }
        let served = publisher.listed("v1.34/debian12/deb");
        assert_eq!(format!("{}.debian12", served[0]), format!("kube-repo {version}"));
    }
    assert!(refusals > 0);
}

#[test]
fn another_channels_kube_repo_may_wait_unless_it_would_move_nodes() {
    let publisher = with_keys();
    let to_testing = format!("{} --channel testing/{{minor}}", publish("first"));
    publisher.subscribe(&["first"], "channel = 'stable/{minor}'");
    assert_eq!(publisher.kubesmith(&to_testing).exits(0).stderr, "");
    let elsewhere = format!("{} --channel stable/v1.33", publish("first"));
    publisher.gate_refuses("wrong-minor", &elsewhere, &["kube-repo"]);

    publisher.subscribe(&["first"], "channel = 'testing/{minor}'");
    publisher.kubesmith(&to_testing).ok();
    publisher.subscribe(&["first", "second"], "channel = 'stable/{minor}'");
    publisher.needs_allow(RULE, &to_testing, &["move the nodes of testing/v1.34 to stable/v1.34"]);

    // What waited in testing is older than what stable has by now.
    publisher.kubesmith(&publish("first")).ok();
    let promote = PROMOTE.replace("key.asc", "first.asc");
    publisher.kubesmith(&format!("{promote} --from testing/v1.34 --to stable/v1.34")).ok();
    assert_eq!(publisher.listed("stable/v1.34/el9/rpm").len(), 1);
}

#[test]
fn kube_repo_keeps_the_origin_that_the_repository_has() {
    let publisher = Publisher::new();
    publisher.subscribe(&["key"], "origin = 'Old'");
    publisher.kubesmith(&format!("{REPO} own")).ok();
    publisher.subscribe(&["key"], "origin = 'New'\n[package.kube-repo]\nrevision = '2'");
    publisher.needs_allow(RULE, &format!("{REPO} own"), &["set `origin = \"Old\"`"]);
}
