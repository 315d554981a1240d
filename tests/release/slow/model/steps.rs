//! Build folders that suit or do not suit a channel, and random commands that use them.

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::publisher::Publisher;

const DISTROS: &str = "--distro debian13,el9";
const FOLDERS: [&str; 11] = [
    "whole",
    "whole",
    "alone",
    "next-minor",
    "needy",
    "new-plugins",
    "clashing",
    "first-key",
    "both-keys",
    "second-key",
    "for-testing",
];
const CHANNELS: [&str; 6] =
    ["{minor}", "{minor}", "testing/{minor}", "testing/{minor}", "v1.34", "edge"];
const VERSIONS: [&str; 8] = [
    "kubelet=1.34.3",
    "kubelet=1.34.4",
    "kubelet=1.34.5",
    "kubelet=1.35.0",
    "kubernetes-cni=1.3.0",
    "kubernetes-cni=1.9.1",
    "kubelet=1.34.3,kubernetes-cni=1.3.0",
    "kubelet=9",
];
const IMPORTS: [&str; 2] = [
    "alone/debian13/kubelet_1.34.4-1.debian13_amd64.deb --distro debian13",
    "next-minor/el9/kubelet-1.35.0-1.el9.x86_64.rpm --distro el9",
];
const SNAPSHOTS: [&str; 2] = ["monday", "tuesday"];
const KEYS: [&str; 2] = ["first", "second"];

/// Has the keys, and each of `FOLDERS`.
pub fn publisher() -> Publisher {
    let publisher = Publisher::new();
    for (key, year) in KEYS.into_iter().zip(2020..) {
        let time = format!("--faked-system-time {year}0101T000000!");
        publisher.key_with(key, "ed25519 sign never", &time);
    }
    let small = format!("{DISTROS} --compression gzip:1");
    publisher.build_whole("1.34.3", &format!("{small} --out whole"));
    publisher.build("1.34.4", &format!("{small} --out alone"));
    publisher.build_whole("1.35.0", &format!("{small} --out next-minor"));
    publisher.build_whole("1.34.6", &format!("{small} --cni-version 1.9.1 --out new-plugins"));
    publisher.build("1.34.3", &format!("{DISTROS} --compression gzip:9 --out clashing"));
    publisher.write("other.toml", "package.kubelet.depends = ['kubernetes-cni >= 1.9']");
    publisher.build("1.34.5", &format!("{small} --config other.toml --out needy"));
    for (folder, keys, channel) in [
        ("first-key", "'first.pub'", "{minor}"),
        ("both-keys", "'first.pub', 'second.pub'", "{minor}"),
        ("second-key", "'second.pub'", "{minor}"),
        ("for-testing", "'first.pub', 'second.pub'", "testing/{minor}"),
    ] {
        let table = format!(
            "[repository]\nbase-url = 'https://example.org'\npublic-keys = [{keys}]\nchannel = '{channel}'"
        );
        publisher.write("other.toml", table);
        let build = "build --config other.toml --package kube-repo --kubernetes-version 1.34";
        publisher.kubesmith(&format!("{build} {small} --out {folder}")).ok();
    }
    publisher
}

/// One command, with REPO for the store.
pub struct Step {
    pub verb: &'static str,
    pub args: String,
    pub key: Option<&'static str>,
    /// What it withdraws from every channel.
    pub withdraws: Option<&'static str>,
    pub restores: Option<&'static str>,
}

impl Step {
    /// Mostly with `present`, the key that has signed the store.
    pub fn random(random: &mut StdRng, present: &'static str) -> Self {
        let key = match random.gen_range(0..20) {
            0 => None,
            1 => Some(pick(random, &KEYS)),
            _ => Some(present),
        };
        let plain = |verb, args| Self { verb, args, key, withdraws: None, restores: None };
        let folder = pick(random, &FOLDERS);
        let channel = pick(random, &CHANNELS);
        let version = pick(random, &VERSIONS);
        let only = sometimes(random, &format!("--channel {channel}"));
        match random.gen_range(0..20) {
            0..6 => {
                let more = pick(random, &FOLDERS);
                let more = sometimes(random, more);
                let skip = sometimes(random, "--skip-existing");
                plain(
                    "publish",
                    format!("repo {folder} {more} --out REPO --channel {channel} {skip}"),
                )
            }
            6..8 => {
                let to = pick(random, &CHANNELS);
                let named = sometimes(random, version);
                plain("promote", format!("channel promote REPO --from {channel} --to {to} {named}"))
            }
            8 => {
                let keep = random.gen_range(1..3);
                plain("prune", format!("channel prune REPO --keep {keep} {only}"))
            }
            9..11 => Self {
                withdraws: only.is_empty().then_some(version),
                ..plain("withdraw", format!("repo --out REPO --remove {version} {only}"))
            },
            11..13 => {
                let folder = sometimes(random, folder);
                let args = format!("repo {folder} --out REPO --restore {version} {only}");
                Self { restores: Some(version), ..plain("restore", args) }
            }
            13 => {
                let import = pick(random, &IMPORTS);
                plain("import", format!("repo --out REPO --import {import} --channel {channel}"))
            }
            14 => {
                let name = pick(random, &SNAPSHOTS);
                plain(
                    "snapshot",
                    format!("channel snapshot REPO --channel {channel} --name {name}"),
                )
            }
            15..17 => {
                let to = pick(random, &["'1m ago'", "'2m ago'", "'1d ago'", SNAPSHOTS[0]]);
                plain("rollback", format!("channel rollback REPO --channel {channel} --to {to}"))
            }
            17 => {
                let channel = pick(random, &[channel, "edge", "snapshots/tuesday"]);
                plain("remove", format!("channel remove REPO --channel {channel}"))
            }
            _ => {
                let old = if random.gen_ratio(3, 4) { present } else { "key" };
                let folder = sometimes(random, folder);
                let args = format!("repo {folder} --out REPO --resign --old-key {old}.pub {only}");
                Self { key: Some(pick(random, &KEYS)), ..plain("resign", args) }
            }
        }
    }
}

fn pick(random: &mut StdRng, all: &[&'static str]) -> &'static str {
    all.choose(random).unwrap()
}

fn sometimes(random: &mut StdRng, text: &str) -> String {
    if random.gen_ratio(1, 3) { text.to_owned() } else { String::new() }
}
