//! Whatever a released version wrote, this one must open.

use std::collections::BTreeSet;

use crate::common::project;
use crate::publisher::Publisher;
use crate::repo::{DEBS, PUBLISH};
use crate::secrets::{assert_provenance_matches, markers_in};

/// A fixture's secret key is gone, so its kube-repo cannot be given the new one first.
const NEW_KEY: &str = "--resign --old-key old.pub --allow strands-nodes";

/// A copy of one folder of tests/fixtures.
fn fixture(version: &str) -> Publisher {
    let publisher = Publisher::new();
    let folder = project("tests/fixtures").join(version);
    publisher
        .sh(&format!("rm -r dist; cp -r '{}'/. .; cp {DEBS}/Release.key old.pub", folder.display()))
        .ok();
    publisher
}

fn for_each_release(check: impl Fn(&Publisher)) {
    let entries = std::fs::read_dir(project("tests/fixtures")).unwrap().map(Result::unwrap);
    let folders: Vec<_> = entries.filter(|entry| entry.path().is_dir()).collect();
    assert!(folders.len() >= 2);
    for folder in folders {
        check(&fixture(folder.file_name().to_str().unwrap()));
    }
}

#[test]
fn an_old_config_builds_into_its_old_folder_which_can_be_signed() {
    for_each_release(|publisher| {
        publisher.kubesmith("build --revision 3 --package kubelet").ok();
        publisher.kubesmith("sign dist --key key.asc").ok();
        let script = "rpms_signed_by key.pub dist/el9/*.rpm >&2; cd dist; sha256sum -c SHA256SUMS";
        publisher.sh(script).says(
            0,
            &["kubelet-1.34.3-2.el9.x86_64.rpm: OK", "kubelet-1.34.3-3.el9.x86_64.rpm: OK"],
        );
        publisher.kubesmith("reproduce dist").ok();
    });
}

#[test]
fn an_old_manifest_rebuilds_its_packages_and_sboms_identically() {
    for_each_release(|publisher| {
        let ran = publisher.kubesmith("reproduce dist/manifest.json --against repo --json");
        assert!(!ran.stderr.contains("warning"), "{ran:#?}");
        let report = ran.exits(0).json();
        let files = report["files"].as_array().unwrap();
        assert_eq!(files.len(), publisher.read("dist/SHA256SUMS").lines().count());
        for file in files {
            assert_eq!(file["status"], "identical");
            assert_eq!(file["rebuilt-sha256"], file["expected-sha256"]);
            for copy in file["published"].as_array().unwrap() {
                assert_eq!(copy["unsigned-sha256"], file["expected-sha256"]);
            }
        }
    });
}

/// `sign` writes the manifest out again, so a field that came back changed would show here.
#[test]
fn an_old_manifest_keeps_its_settings_to_the_byte() {
    for_each_release(|publisher| {
        let settings = || {
            let manifest = publisher.read("dist/manifest.json");
            let builds = manifest.split("\n      \"settings\"").skip(1);
            Vec::from_iter(builds.map(|rest| rest.split("\n      }").next().unwrap().to_owned()))
        };
        let before = settings();
        assert!(before[0].contains("kubelet.service"));
        publisher.kubesmith("sign dist --key key.asc").ok();
        assert_eq!(settings(), before);
    });
}

#[test]
fn an_old_repository_takes_a_new_key_and_a_new_version() {
    let publisher = fixture("0.1.0");
    publisher.sh("rm kubesmith.toml").ok();
    assert_eq!(publisher.versions("old"), ["1.34.3"; 2]);
    publisher.build("1.34.4", "--out next");
    publisher.kubesmith(&format!("{PUBLISH} dist next {NEW_KEY}")).says(0, &["1 already there"]);
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
}

#[test]
fn an_old_repository_of_two_channels_is_extended_and_keeps_its_withdrawal() {
    let publisher = fixture("0.2.0");
    publisher.kubesmith("channel check repo --public-key fixture.pub").ok();
    let script = format!(
        "kubesmith {PUBLISH} {NEW_KEY}
         kubesmith build --revision 3 --package kubelet,kubernetes-cni --out next
         kubesmith {PUBLISH} next --channel 'testing/{{minor}}'
         kubesmith channel promote repo --key key.asc --from testing/v1.34 --to v1.34 kubelet=1.34.3-3"
    );
    publisher.sh(&script).ok();
    for repository in ["testing/v1.34/debian12/deb", "v1.34/el9/rpm"] {
        let listed = publisher.listed(repository);
        let kubelets =
            BTreeSet::from_iter(listed.iter().filter_map(|it| it.strip_prefix("kubelet ")));
        assert_eq!(kubelets, ["1.34.3-2", "1.34.3-3"].into());
    }
    let catalog = publisher.read("repo/testing/v1.34/debian12/deb/kubesmith-catalog.json");
    assert!(catalog.contains("kubelet_1.34.3-1.debian12_amd64.deb"));
}

#[test]
fn what_an_old_version_recorded_of_the_config_goes_no_further() {
    let publisher = fixture("0.2.0");
    let published = markers_in(&publisher, "repo");
    assert!(published.is_superset(&["unused", "unused-key"].map(String::from).into()));
    assert!(published.contains("vault-password"));
    let agents = BTreeSet::from(["agent-region".to_owned()]);

    let script = "
        kubesmith repo dist --out fresh --key key.asc --allow strands-nodes
        kubesmith bundle dist --key key.asc --distro el9 --out bundle.tar
        mkdir bundle; tar -C bundle -xf bundle.tar";
    publisher.sh(script).ok();
    assert_eq!(markers_in(&publisher, "fresh"), agents);
    assert_eq!(markers_in(&publisher, "bundle"), BTreeSet::new());

    // The fixture's secret key is gone, so its repository passes to ours unsigned.
    let script = "
        cp -r repo promoted; find promoted -regextype egrep -regex '.*(asc|gpg|key|InRelease)' -delete
        kubesmith channel promote promoted --from v1.34 --to stable agent=1.1.0 --allow unsigned";
    publisher.sh(script).ok();
    assert_eq!(markers_in(&publisher, "promoted/stable"), agents);
    assert!(!publisher.sh("cat promoted/stable/*/*/manifests/*").ok().contains("example.org/pool"));

    publisher.kubesmith(&format!("{PUBLISH} {NEW_KEY}")).ok();
    assert_eq!(markers_in(&publisher, "repo"), agents);
    for repository in ["fresh/v1.34/el9/rpm", "promoted/stable/el9/rpm", DEBS] {
        assert_provenance_matches(&publisher, repository);
        let each = format!(
            "for it in {repository}/manifests/*.json; do kubesmith reproduce $it --against repo; done"
        );
        publisher.sh(&each).ok();
    }
    publisher.kubesmith("reproduce dist --against repo").ok();
}

#[test]
fn an_old_repository_is_checked_as_it_stands_and_keeps_its_origin() {
    let publisher = fixture("0.1.0");
    let report = publisher.kubesmith("channel check repo --json").json();
    for repository in report["repositories"].as_array().unwrap() {
        let faults = repository["faults"].as_array().unwrap();
        assert!(
            faults.len() == 1 && faults[0].to_string().contains("kubernetes-cni"),
            "{report:#}"
        );
    }
    publisher.write("kubesmith.toml", "repository.origin = 'Example'");
    publisher.kubesmith(&format!("{PUBLISH} {NEW_KEY}")).ok();
    assert!(publisher.read(&format!("{DEBS}/Release")).starts_with("Origin: kubesmith\nDate"));
}

#[test]
fn a_pipeline_that_only_upgrades_kubesmith_keeps_publishing() {
    for_each_release(|publisher| {
        publisher.kubesmith(&format!("{PUBLISH} {NEW_KEY}")).ok();
        let mut before = publisher.files("repo");
        // A setting of another package changes nothing in this one.
        publisher.sh("printf '[package.other]\\nversion = \"1\"\\non-request = true\\n' >>kubesmith.toml").ok();
        publisher.kubesmith("build --out again").ok();
        let said =
            publisher.kubesmith(&format!("{PUBLISH} again --allow strands-nodes")).exits(0).stderr;
        let published = &publisher.json(&format!("{DEBS}/kubesmith-catalog.json"))["packages"];
        let manifest = publisher.json("again/manifest.json");
        for artifact in manifest["builds"][0]["artifacts"].as_array().unwrap() {
            let name = artifact["path"].as_str().unwrap().strip_prefix("debian12/");
            let Some((name, old)) = name.and_then(|name| Some((name, published.get(name)?))) else {
                continue;
            };
            assert_eq!(old["asked-sha256"], artifact["record"]["asked-sha256"], "{name}");
            let is_explained =
                |line: &str| line.contains(name) && line.contains("only because kubesmith");
            assert_eq!(
                said.lines().any(is_explained),
                old["sha256"] != artifact["sha256"],
                "{said}"
            );
        }
        assert!(said.contains("a higher --revision"), "{said}");
        let mut after = publisher.files("repo");
        // A kube-repo of another version may have come in, and with it new indexes.
        if after.keys().any(|path| path.contains("kube-repo")) {
            let is_package = |path: &String| path.ends_with(".deb") || path.ends_with(".rpm");
            before.retain(|path, _| is_package(path));
            after.retain(|path, _| {
                is_package(path) && (before.contains_key(path) || !path.contains("kube-repo"))
            });
        }
        assert!(after == before);

        let changes = [
            "echo >>bin/kubelet",
            "echo exit >>prepare",
            "sed -i s/edge/core/ kubesmith.toml",
            "sed -i 's/\"xz\"/\"xz:2\"/' kubesmith.toml",
            "printf '[package.kubelet]\\nconflicts = []\\n' >>kubesmith.toml",
            "export SOURCE_DATE_EPOCH=1700000000",
        ];
        for change in changes {
            let script = format!(
                "rm -rf copy; mkdir copy; cp -r $(ls -d bin prepare kubesmith.toml fixture.pub agent.service.j2 password) copy; cd copy; {change}; kubesmith build"
            );
            publisher.sh(&script).ok();
            publisher.refuses(
                "repo",
                &format!("{PUBLISH} copy/dist"),
                &["a published package never changes"],
            );
        }
    });
}
