//! What a bundle holds. slow/air_gap.rs installs one.

use crate::common::elf::Elf;
use crate::publisher::Publisher;

const BUNDLE: &str = "bundle dist --key key.asc";

#[test]
fn a_bundle_is_signed_whole_and_the_same_each_time() {
    let publisher = Publisher::new();
    publisher.build_whole("1.34.4", "--distro debian12,el9,suse15,el7,azurelinux3");
    publisher.key("key2", "rsa2048 sign never");
    publisher.sh(r#"mkdir images; echo '[{"RepoTags": ["r/pause:3"]}]' >manifest.json; tar -cf 'images/a $b.tar' manifest.json"#).ok();
    for distro in ["debian12", "el9", "suse15", "el7", "azurelinux3"] {
        let bundle =
            format!("kubesmith bundle dist --key key2.asc --distro {distro} --images images --out");
        let script = format!(
            "{bundle} {distro}.tar; (umask 077; faketime -f +1y {bundle} again/later.tar); cmp {distro}.tar again/later.tar
             mkdir {distro}; tar -C {distro} -xf {distro}.tar; signed_by key2.pub {distro}/SHA256SUMS
             cd {distro}; shellcheck install.sh; sha256sum --check --strict SHA256SUMS; cat NEEDS
             test $(find . -type f | wc -l) = $(($(wc -l <SHA256SUMS) + 2))"
        );
        publisher
            .sh(&script)
            .says(0, &["r/pause:3", "images/1.tar: OK", "must already have", "util-linux >= 2.23"]);
    }
    assert_eq!(publisher.sh("apt_versions debian12/repo/debian12/deb key2.pub").ok(), "1.34.4\n");
}

#[test]
fn a_bundle_takes_one_version_and_all_that_it_needs() {
    let publisher = Publisher::new();
    let bundle = format!("{BUNDLE} --distro el9 --out out/node.tar");
    publisher.gate_refuses("uninstallable", &bundle, &["needs kubernetes-cni >= 1.2.0"]);
    assert!(!publisher.path("out").exists());
    publisher
        .kubesmith(&format!("{BUNDLE} --distro el9 --out alone.tar --allow uninstallable"))
        .says(0, &["warning: uninstallable", "kubelet-1.34.3", "kubernetes-cni >= 1.2.0"]);
    for version in ["1.33.4", "1.34.4"] {
        publisher.write(
            &format!("bin-{version}/kubeadm"),
            Elf::kubernetes("kubeadm", &format!("v{version}")).bytes(),
        );
        publisher.build_whole(version, "");
    }
    for (flags, fault) in [
        ("", "choose with --kubernetes-version: 1.33, 1.34"),
        ("--kubernetes-version 1.34.9", "no kubelet 1.34.9"),
        ("--kubernetes-version 1.34.3", "no kubeadm 1.34.3"),
        ("--kubernetes-version 1.34 --arch arm64", "--arch may be: amd64"),
        ("--kubernetes-version 1.34 --with kube-node", "no package \"kube-node\""),
        ("--kubernetes-version 1.34 --images cni", "no .tar archive"),
    ] {
        publisher.refuses("out", &format!("{bundle} {flags}"), &[fault]);
    }
    publisher.refuses(
        "out",
        &format!("{BUNDLE} --distro el8 --out out/node.tar"),
        &["no packages for \"el8\""],
    );
    publisher.refuses("out", "bundle dist --distro el9 --out out/node.tar", &["needs a key"]);
    let report =
        publisher.kubesmith(&format!("{bundle} --kubernetes-version 1.33 --json")).exits(0).json();
    let mut packages = report["packages"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    assert!(
        packages.len() == 3 && packages.all(|it| it.contains("-1.33.4-") || it.contains("cni")),
        "{report}"
    );
}
