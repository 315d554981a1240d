//! A month of nightly `ship` runs, each on a fresh machine, as a real apt node and a real dnf node live it.

use serde_json::Value;

use super::s3::{Fate, Server};
use crate::common::host::{self, Host};
use crate::common::{Ran, manual, project};
use crate::mirror::Mirror;
use crate::server::Reply;

const BUCKET: &str = "s3://packages/kubernetes";
/// The month ends before today, since apt refuses an index from the future.
const DAYS: u32 = 31;

struct Site {
    s3: Server,
    mirror: Mirror,
    hosts: String,
}

impl Site {
    fn new() -> Self {
        let s3 = Server::start();
        let mirror = Mirror::new();
        s3.publisher.key_with(
            "nightly",
            "ed25519 sign never",
            "--faked-system-time 20250101T000000!",
        );
        s3.sh("mv nightly.asc key.asc; mkdir served").ok();
        let url = mirror.server.url();
        let config = format!(
            "mirror = '{url}'
             cni-mirror = '{url}/cni'
             cni-version = '1.9.1'
             distros = ['debian12', 'el9']
             arches = ['amd64']
             packages = ['kubelet', 'kubernetes-cni', 'kube-repo']
             compression = 'gzip:1'
             release.old.kubernetes-version = '1.33'
             release.new.kubernetes-version = '1.34'
             [repository]
             base-url = 'http://127.0.0.1:8080'
             public-keys = ['nightly.pub']
             require-verified = ['stable/{{minor}}']
             [ship]
             to = '{BUCKET}'
             channels = ['testing/{{minor}}', 'stable/{{minor}}']
             soak = '3d'
             keep = 3"
        );
        s3.publisher.write("kubesmith.toml", config);
        let images = format!(
            "--image debian12={} --image el9={}",
            host::image("debian12"),
            host::image("dnf")
        );
        Self { s3, mirror, hosts: format!("--engine podman {images} --scenario install") }
    }

    /// Makes `version` its minor's newest patch. Its kubelet says that it is `reported`.
    fn release(&self, version: &str, reported: &str) {
        let source = project("tests/verify/fixtures/program.c");
        self.s3
            .sh(&format!(r#"cc -static -s -DVERSION='"{reported}"' -o kubelet {source:?}"#))
            .ok();
        let kubelet = std::fs::read(self.s3.publisher.path("kubelet")).unwrap();
        self.mirror.publish(&format!("/release/v{version}/bin/linux/amd64/kubelet"), &kubelet, "");
        let newest = format!("/release/stable-{}.txt", &version[..4]);
        self.mirror.server.script(&newest, [Reply::ok(format!("v{version}"))]);
    }

    /// Runs a script in which `kubesmith` believes that it is that day of the month.
    fn on_day(&self, day: u32, script: &str) -> Ran {
        // An hour later each day, so that no run falls on the very second that a soak ends.
        let hours = (DAYS - day) * 24 + DAYS - day;
        let clock = format!(
            "$(faketime -m --exclude-monotonic -f -{hours}h env | grep -E '^(FAKETIME(_DONT_FAKE_MONOTONIC)?|DONT_FAKE_MONOTONIC|LD_PRELOAD)=')"
        );
        self.s3
            .sh(&format!("clock={clock}; kubesmith() {{ env $clock kubesmith \"$@\"; }}\n{script}"))
    }

    /// The line of the manual.
    fn job(&self) -> String {
        let [_, nightly] = manual::commands("docs/ship.md");
        format!("{nightly} {} --json", self.hosts)
    }

    fn night(&self, day: u32) -> Ran {
        self.on_day(day, &format!("rm -rf dist; {}", self.job()))
    }

    /// Nights on which nothing is built, and the bucket stays as it is.
    fn quiet_nights(&self, days: std::ops::RangeInclusive<u32>) {
        let listing = || self.s3.sh("rclone lsf -R --files-only --format pst s3:packages").ok();
        let before = listing();
        for day in days {
            let report = self.night(day).exits(0).json();
            assert!(
                report["verify"].is_null() && !self.s3.publisher.path("dist").exists(),
                "{report:#}"
            );
        }
        assert_eq!(listing(), before);
    }

    fn serve(&self) {
        self.s3.sh("rclone sync s3:packages/kubernetes served").ok();
    }
}

struct Node {
    host: Host,
    upgrade: &'static str,
    version: &'static str,
}

impl Node {
    /// Subscribes through the channel's own kube-repo.
    fn subscribe(site: &Site, name: &str, channel: &str) -> Self {
        let volume = format!("{}:/srv:ro", site.s3.publisher.path("served").display());
        let host = Host::boot_with(name, &["--volume", &volume]);
        host.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
        host.run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
        host.eventually("socat /dev/null TCP:127.0.0.1:8080");
        if name == "dnf" {
            host.run(&format!("dnf -y install /srv/{channel}/el9/rpm/kube-repo*.rpm"));
            let upgrade =
                "dnf -y --setopt=skip_if_unavailable=0 --refresh install kubelet; dnf -y upgrade";
            return Self { host, upgrade, version: "rpm -q --qf '%{VERSION}' kubelet" };
        }
        host.run(&format!(
            "rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*; dpkg -i /srv/{channel}/debian12/deb/kube-repo*.deb"
        ));
        let upgrade = "apt-get --error-on=any update; apt-get install -y kubelet";
        Self { host, upgrade, version: "dpkg-query -W -f '${source:Upstream-Version}' kubelet" }
    }
}

#[track_caller]
fn assert_upgrade_gives(site: &Site, nodes: &[Node], version: &str) {
    site.serve();
    for node in nodes {
        node.host.run(node.upgrade);
        assert_eq!(node.host.run(node.version), version);
    }
}

/// The kubelet debs in one of a report's lists, as `CHANNEL VERSION`.
fn kubelets(list: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let version = it["file"].as_str()?.strip_prefix("kubelet_")?.split('-').next()?;
        Some(format!("{} {version}", it["channel"].as_str()?))
    };
    list.as_array().unwrap().iter().filter_map(describe).collect()
}

#[test]
fn a_month_of_nights() {
    let site = Site::new();
    site.release("1.33.4", "1.33.4");
    site.release("1.34.3", "1.34.3");
    let [dry_run, _] = manual::commands("docs/ship.md");
    site.on_day(1, &format!("{dry_run}; test ! -e kubesmith.lock"))
        .says(0, &["would pin", "kubelet 1.34.3"]);

    let report = site.night(1).exits(0).json();
    let both =
        |channel: &str| [format!("{channel}/v1.33 1.33.4"), format!("{channel}/v1.34 1.34.3")];
    assert_eq!(sorted(kubelets(&report["published"])), both("testing"));
    assert_eq!(kubelets(&report["waiting"]), both("stable"));
    site.quiet_nights(2..=3);
    assert_eq!(kubelets(&site.night(4).exits(0).json()["promoted"]), both("stable"));
    site.serve();
    let nodes = ["debian12", "dnf"].map(|name| Node::subscribe(&site, name, "stable/v1.34"));
    assert_upgrade_gives(&site, &nodes, "1.34.3");
    site.quiet_nights(5..=9);
    let snapshot = format!(
        "kubesmith channel snapshot {BUCKET} --channel stable/v1.34 --name good --key key.asc"
    );
    site.on_day(9, &snapshot).ok();

    // One minor's new patch fails, and the other's goes on.
    site.release("1.33.5", "1.33.5");
    site.release("1.34.4", "1.30.0");
    let report = site.night(10).exits(1).json();
    assert_eq!(kubelets(&report["published"]), ["testing/v1.33 1.33.5"]);
    assert_eq!(report["stopped"][0]["subject"], "release new");
    assert_eq!(report["stopped"][0]["step"], "verify");

    // The run that publishes the next patch is killed as it writes an index.
    site.release("1.34.5", "1.34.5");
    let folder = site.s3.publisher.root().to_owned();
    let mut is_first = true;
    site.s3.relay_by(move |head| {
        let is_index = head.starts_with("put") && head.contains("/inrelease");
        if is_index && std::mem::take(&mut is_first) {
            Fate::Hold(folder.clone())
        } else {
            Fate::Pass
        }
    });
    let killed = format!(
        "rm -rf dist; env $clock {} >/dev/null & await held; kill -9 $!; touch go",
        site.job()
    );
    site.on_day(11, &killed).ok();
    let report = site.on_day(11, &site.job()).exits(0).json();
    assert!(report["verify"].is_null(), "{report:#}");
    assert!(kubelets(&report["waiting"]).contains(&"stable/v1.34 1.34.5".to_owned()));
    site.quiet_nights(12..=12);
    assert_eq!(kubelets(&site.night(13).exits(0).json()["promoted"]), ["stable/v1.33 1.33.5"]);
    assert_upgrade_gives(&site, &nodes, "1.34.3");
    assert_eq!(kubelets(&site.night(14).exits(0).json()["promoted"]), ["stable/v1.34 1.34.5"]);
    assert_upgrade_gives(&site, &nodes, "1.34.5");
    site.quiet_nights(15..=20);

    // No later night undoes a rollback.
    let rollback = format!(
        "kubesmith channel rollback {BUCKET} --channel stable/v1.34 --to good --key key.asc --json"
    );
    let report = site.on_day(20, &rollback).exits(0).json();
    // This night deletes the files that stayed a day for old indexes.
    site.night(21).ok();
    site.quiet_nights(22..=30);
    site.serve();
    for (node, repository) in nodes.iter().zip(report["repositories"].as_array().unwrap()) {
        let downgrade = repository["downgrade"][0].as_str().unwrap();
        node.host.run(&format!("yes | {{ {downgrade}; }}"));
        assert_eq!(node.host.run(node.version), "1.34.3");
    }
    let everything = site.s3.sh("rclone lsf -R s3:packages").ok();
    assert!(everything.contains("kubelet_1.34.5") && !everything.contains("1.34.4"));
    site.s3.sh(&format!("kubesmith channel check {BUCKET} --strict")).ok();
}

#[test]
fn two_runs_at_once_publish_each_package_once() {
    let site = Site::new();
    site.release("1.34.3", "1.34.3");
    let job =
        format!("{} --release new --distro debian12 --package kubelet,kubernetes-cni", site.job());
    let script = format!(
        "{job} --set ship.to=repo >first.json & {job} --set ship.to=repo >second.json; wait $!
         kubesmith channel check repo --strict"
    );
    site.s3.sh(&script).ok();
    let published = |name| kubelets(&site.s3.publisher.json(name)["published"]);
    assert_eq!(
        [published("first.json"), published("second.json")].concat(),
        ["testing/v1.34 1.34.3"]
    );
}

fn sorted(mut list: Vec<String>) -> Vec<String> {
    list.sort();
    list
}
