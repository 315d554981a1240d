//! `[repository]`, the ready files, and kube-repo.

use crate::publisher::Publisher;
use crate::repo::{DEBS, PUBLISH, published};

const TABLE: &str =
    "[repository]\nbase-url = 'https://example.org/k8s'\norigin = 'Example Org'\nlabel = 'Nodes'\n";

fn configure(publisher: &Publisher, keys: &str, channel: &str) {
    publisher
        .write("kubesmith.toml", format!("{TABLE}public-keys = [{keys}]\nchannel = '{channel}'\n"));
}

/// Returns the deb's name.
fn build_subscription(publisher: &Publisher, out: &str) -> String {
    let command = format!(
        "build --package kube-repo --kubernetes-version 1.34 --distro debian12,el9 --out {out} --json"
    );
    publisher.kubesmith(&command).exits(0).json()["artifacts"][0]["path"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn kube_repo_holds_the_ready_files_and_the_keys() {
    let publisher = Publisher::new();
    publisher.key("next", "ed25519 sign never");
    configure(&publisher, "'key.pub', 'next.pub'", "stable/{minor}");
    let deb = build_subscription(&publisher, "own");
    assert!(deb.ends_with("-1.stable.v1.34.debian12_all.deb"), "{deb}");
    assert!(!publisher.kubesmith(&format!("{PUBLISH} own")).exits(0).stderr.contains("warning"));
    let script = format!(
        "dpkg-deb -x own/{deb} root; served=repo/stable/v1.34
         cmp {{root/usr/share/kube-repo,$served/debian12/deb}}/kubernetes.sources
         cmp {{root/etc/apt/preferences.d,$served/debian12/deb}}/kubernetes.pref
         cat $served/debian12/deb/{{Release,kubernetes.pref}} $served/el9/rpm/kubernetes.repo
         gpg --show-keys root/usr/share/kube-repo/keys.asc | grep -c ^pub
         kubesmith build --package kube-repo --kubernetes-version 1.34 --distro any-deb,any-rpm --stage staged
         find staged -path '*/libexec/*' -type f | xargs shellcheck
         kubesmith channel check repo; kubesmith lint own --strict
         rm kubesmith.toml *.pub; kubesmith reproduce own"
    );
    let said = [
        "Origin: Example Org\nLabel: Nodes\n",
        "Pin: release o=Example Org\n",
        "name=Nodes\nbaseurl=https://example.org/k8s/stable/v1.34/el9/rpm/\n",
        "\npriority=5\n",
        "\n2\n",
    ];
    publisher.sh(&script).says(0, &said);
}

#[test]
fn each_step_of_changing_a_key_gives_an_upgrade_and_a_version_is_a_floor() {
    let publisher = Publisher::new();
    for (name, date) in [("first", "20240101"), ("second", "20250101"), ("third", "20260101")] {
        publisher.key_with(
            name,
            "ed25519 sign never",
            &format!("--faked-system-time {date}T000000!"),
        );
    }
    let version = |keys: &str, more: &str| {
        publisher.write("kubesmith.toml", format!("{more}\n{TABLE}public-keys = [{keys}]"));
        let plan =
            "build --package kube-repo --kubernetes-version 1.34 --distro debian12 --dry-run";
        publisher.kubesmith(plan).ok().split('_').nth(1).unwrap().to_owned()
    };
    let floor = "package.kube-repo = { version = '20250101.000000.k99', revision = '2' }";
    let versions = [
        version("'first.pub'", ""),
        version("'first.pub', 'second.pub'", ""),
        version("'second.pub'", ""),
        version("'first.pub'", floor),
        version("'first.pub', 'third.pub'", floor),
    ];
    for [older, newer] in versions.array_windows() {
        publisher.sh(&format!("dpkg --compare-versions {older} lt {newer}")).ok();
    }
}

#[test]
fn each_channels_kube_repo_has_its_own_name_and_stays_in_that_channel() {
    let publisher = Publisher::new();
    let names = ["testing/{minor}", "stable/{minor}", "stable-{minor}", "stable"].map(|channel| {
        configure(&publisher, "'key.pub'", channel);
        build_subscription(&publisher, if channel.contains('/') { "dist" } else { "others" })
    });
    assert_eq!(std::collections::BTreeSet::from(names).len(), 4);
    publisher.kubesmith(&format!("{PUBLISH} dist --channel testing/{{minor}}")).ok();
    let promote = "channel promote repo --key key.asc --from testing/{minor} --to stable/{minor}";
    publisher
        .kubesmith(&format!("{promote} --allow uninstallable"))
        .says(0, &["subscribes to testing/v1.34, so it stays out of stable/v1.34"]);
    let promoted = publisher.listed("stable/v1.34/el9/rpm");
    assert!(promoted.len() == 2 && promoted[0].ends_with("-1.stable.v1.34"), "{promoted:?}");
}

#[test]
fn the_advice_names_renamed_packages_and_those_that_are_tied_to_kubelet() {
    let publisher = Publisher::new();
    let config = "package.kubelet.name = 'acme-kubelet'
        package.tied = { version-from = 'kubernetes', arch = 'all', depends = ['kubelet = build'] }
        package.loose = { version = '1.0', arch = 'all', depends = ['kubelet >= 1.30'] }";
    publisher.write("kubesmith.toml", format!("{config}\n{TABLE}"));
    publisher.build_whole("1.34.3", "--out own");
    let report = publisher.kubesmith(&format!("{PUBLISH} own --json")).exits(0).json();
    for repository in report["repositories"].as_array().unwrap() {
        for command in ["hold", "rollback"] {
            let command = repository["subscription"][command].as_str().unwrap();
            assert!(
                command.contains(" acme-kubelet tied") && !command.contains("loose"),
                "{command}"
            );
        }
    }
}

#[test]
fn kube_repo_needs_a_url_and_public_keys() {
    let publisher = Publisher::new();
    let build = "build --package kube-repo --kubernetes-version 1.34";
    publisher.refuses(
        "dist",
        build,
        &["`public-keys` under [repository]", "gpg --quick-generate-key"],
    );
    for (keys, fault) in [
        ("'key.asc'", "a secret key"),
        ("'lost.pub'", "lost.pub"),
        ("'kubesmith.toml'", "not an OpenPGP key"),
    ] {
        configure(&publisher, keys, "main");
        publisher.refuses("dist", build, &[fault, "kubesmith.toml:5"]);
    }
    publisher.write("kubesmith.toml", "repository.origin = \"A\\nPin-Priority: 9999\"");
    publisher.refuses("dist", build, &["not an origin"]);
}

#[test]
fn a_repository_keeps_the_origin_that_its_nodes_know() {
    let publisher = published();
    publisher.write("kubesmith.toml", TABLE);
    publisher.kubesmith(&format!("{PUBLISH} dist")).says(0, &["its origin stays `kubesmith`"]);
    assert!(publisher.read(&format!("{DEBS}/Release")).starts_with("Origin: kubesmith\n"));
    assert!(publisher.read(&format!("{DEBS}/kubernetes.pref")).contains("o=kubesmith\n"));
}

#[test]
fn an_apt_repository_that_had_no_label_never_gets_one() {
    let publisher = published();
    publisher.write("kubesmith.toml", "repository.label = 'Nodes'");
    publisher.build("1.34.4", "");
    publisher.kubesmith(&format!("{PUBLISH} dist")).says(0, &["it stays without a label"]);
    assert!(!publisher.read(&format!("{DEBS}/Release")).contains("Label"));
}
