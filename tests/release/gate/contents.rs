//! `uninstallable` and `wrong-minor`, for each verb that can break them.

use super::{CHECK, PROMOTE, PRUNE, REPO, with_builds};
use crate::publisher::{DEB, Publisher, RPM};

const MISSING: &str = "cannot be installed: it needs kubernetes-cni >= 1.2.0, which is missing";

#[test]
fn a_refusal_in_one_channel_writes_no_other_and_is_told_in_json() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.write("kubesmith.toml", "package.kubelet.depends = ['kubernetes-cni >= 1.9']");
    publisher.build("1.35.0", "--out next --distro el9");
    let ran = publisher.kubesmith(&format!("{REPO} dist next --json -q")).exits(1);
    assert!(ran.stderr.contains("help: publish what it needs"), "{}", ran.stderr);
    assert!(!publisher.path("repo").exists());
    let report = ran.json();
    assert_eq!(report["repositories"], serde_json::json!([]));
    let [refusal] = &report["refusals"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(refusal["path"], "v1.35/el9/rpm");
    assert_eq!(refusal["rule"], "uninstallable");
    assert_eq!(refusal["files"][0], "kubelet-1.35.0-1.el9.x86_64.rpm");
    publisher.refuses("repo", &format!("{REPO} dist --allow uninstalable"), &["'uninstallable'"]);
}

#[test]
fn no_verb_leaves_a_package_that_cannot_be_installed() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.kubesmith(&format!("{REPO} dist")).ok();
    publisher.write("kubesmith.toml", "package.kubelet.depends = ['kubernetes-cni >= 1.9']");
    publisher.build("1.34.4", "--out next");
    publisher.sh("rm kubesmith.toml").ok();
    publisher.needs_allow("uninstallable", &format!("{REPO} next"), &["kubernetes-cni >= 1.9"]);
    let remove = format!("{REPO} --remove kubernetes-cni=1.3.0");
    publisher.needs_allow("uninstallable", &remove, &[DEB, RPM, MISSING]);
    let import = format!("{REPO} --import dist/el9/{RPM} --distro el9 --channel edge");
    publisher.needs_allow("uninstallable", &import, &[MISSING]);

    let script = format!(
        "kubesmith {PROMOTE} --from v1.34 --to stable
         kubesmith {remove},kubelet=1.34.3 --channel stable"
    );
    publisher.sh(&script).ok();
    let restore = format!("{REPO} --restore kubelet=1.34.3");
    publisher.needs_allow("uninstallable", &restore, &["stable/el9/rpm", MISSING]);
    publisher.build("1.34.5", "--out last");
    publisher.kubesmith(&format!("{REPO} last")).ok();
    let promote = format!("{PROMOTE} --from v1.34 --to stable");
    publisher.needs_allow("uninstallable", &promote, &["kubelet-1.34.5", MISSING]);
}

#[test]
fn a_package_of_the_config_is_never_left_to_the_distro() {
    let publisher = with_builds(&[]);
    let config =
        "package.kubelet.depends = ['agent']\npackage.agent = { version = '1', arch = 'all' }";
    publisher.write("kubesmith.toml", config);
    publisher.build("1.34.3", "--package kubelet");
    publisher.gate_refuses("uninstallable", &format!("{REPO} dist"), &["it needs agent"]);
}

#[test]
fn an_old_uninstallable_package_blocks_only_more_of_its_kind() {
    let publisher = Publisher::new();
    publisher.kubesmith(&format!("{REPO} dist --allow uninstallable")).ok();
    for args in [format!("{REPO} dist"), format!("{REPO} --resign"), PRUNE.to_owned()] {
        publisher.kubesmith(&args).says(0, &["warning", MISSING]);
    }
    publisher.build("1.34.4", "--out next");
    let error = publisher.gate_refuses("uninstallable", &format!("{REPO} next"), &["1.34.4"]);
    assert!(!error.contains("1.34.3"), "{error}");

    publisher.build_whole("1.34.4", "--out next");
    assert_eq!(publisher.kubesmith(&format!("{REPO} next")).exits(0).stderr, "");
    publisher.kubesmith(CHECK).ok();
}

#[test]
fn no_verb_puts_a_minor_in_the_channel_of_another() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.build_whole("1.35.0", "--out next");
    publisher.kubesmith(&format!("{REPO} dist next")).ok();
    let crossing = ["kubelet-1.35.0", "Kubernetes 1.35 to the nodes of"];
    for args in [
        format!("{REPO} next --channel v1.34"),
        format!("{PROMOTE} --from v1.35 --to stable-1.34"),
        format!(
            "{REPO} --import next/el9/kubelet-1.35.0-1.el9.x86_64.rpm --distro el9 --channel {{minor}}"
        ),
    ] {
        publisher.needs_allow("wrong-minor", &args, &crossing);
    }
    publisher.kubesmith(&format!("{REPO} dist next --channel all")).ok();

    publisher.write("kubesmith.toml", "package.kubelet.name = 'acme-node'");
    publisher.build_whole("1.35.0", "--out renamed");
    publisher.gate_refuses(
        "wrong-minor",
        &format!("{REPO} renamed --channel v1.34"),
        &["acme-node"],
    );
}

#[test]
fn a_channel_with_a_wrong_minor_can_be_used_and_repaired() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.build_whole("1.35.0", "--out next");
    publisher.kubesmith(&format!("{REPO} next --channel v1.34 --allow wrong-minor")).ok();
    publisher.kubesmith(&format!("{REPO} dist")).says(0, &["warning", "wrong-minor"]);
    publisher.kubesmith(&format!("{REPO} --remove kubelet=1.35.0 --channel v1.34")).ok();
    publisher.kubesmith(CHECK).ok();
    publisher.gate_refuses("wrong-minor", &format!("{REPO} next --restore kubelet=1.35.0"), &[]);
}
