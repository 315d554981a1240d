//! Which of the `kube-` packages are built, and what they hold.

use crate::common::Sandbox;
use crate::{BUILD, configured};

const CONFIG: &str = "/etc/containerd/config.toml";
const RUNTIME: &str = "dist/debian12/kube-containerd*";

fn with_runtime(config: &str, version: &str) -> Sandbox {
    let sandbox = configured(config);
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.add_runtime(version);
    sandbox
}

fn built(sandbox: &Sandbox) -> String {
    sandbox.sh("ls dist/debian12 | cut -d_ -f1 | LC_ALL=C sort | xargs").ok()
}

#[test]
fn they_are_built_only_when_named_and_kube_node_brings_the_rest() {
    let sandbox = with_runtime("", "2.3.4");
    let said = sandbox.kubesmith(BUILD).ok();
    assert_eq!(built(&sandbox), "kubeadm kubectl kubelet kubernetes-cni\n");
    assert!(!said.contains("kube-"), "{said}");

    sandbox
        .sh(&format!("rm -r dist; kubesmith {BUILD} --package kube-node"))
        .says(0, &["for want of binaries: cri-tools"]);
    assert_eq!(
        built(&sandbox),
        "kube-containerd kube-node kube-runc kubeadm kubectl kubelet kubernetes-cni\n"
    );
    assert_eq!(
        sandbox.deb_field("dist/debian12/kube-node_1.34.3-1.debian12_all.deb", "Recommends"),
        "cri-tools"
    );
    sandbox.sh("kubesmith lint --strict dist; kubesmith reproduce dist --binaries bin").ok();
    sandbox.sh("test -z \"$(rpm -qp --obsoletes dist/el9/*)\"; rpm -qp --conflicts dist/el9/kube-containerd*").says(0, &["containerd.io"]);
    assert!(
        sandbox
            .read("dist/sbom/kube-containerd_2.3.4-1.kube1.34_amd64.cdx.json")
            .contains("containerd-shim-runc-v2")
    );

    sandbox
        .sh(&format!("rm bin/runc; kubesmith {BUILD} --package kube-node"))
        .says(2, &["no runc", "--download kube-runc"]);
}

#[test]
fn the_config_and_the_file_name_follow_the_minor() {
    let sandbox = with_runtime("packages = ['kube-containerd']", "1.7.28");
    sandbox.kubesmith(BUILD).says(0, &["depends on kube-runc, which is not built"]);
    let config = sandbox.deb_file(RUNTIME, CONFIG);
    assert!(
        config.contains("version = 2")
            && config.contains("sandbox_image = \"registry.k8s.io/pause:3.10.1\""),
        "{config}"
    );

    sandbox
        .sh(&format!("rm bin/kube*; kubesmith {BUILD}"))
        .says(2, &["differs for each Kubernetes minor"]);
    sandbox
        .kubesmith(&format!("{BUILD} --kubernetes-version 1.36"))
        .says(0, &["1.7.28 is too old for Kubernetes 1.36", "2.2.0"]);
    let [old, new] = ["1.34", "1.36"]
        .map(|it| format!("dist/el9/kube-containerd-1.7.28-1.kube{it}.el9.x86_64.rpm"));
    sandbox
        .kubesmith(&format!("diff {old} {new}"))
        .says(1, &["+sandbox_image = \"registry.k8s.io/pause:3.10.2\""]);
    sandbox.sh("kubesmith repo dist --out repo --allow unsigned,uninstallable; ls repo/v1.3{4,6}/el9/rpm/*.rpm").ok();
    sandbox
        .kubesmith(&format!("{BUILD} --kubernetes-version 1.27"))
        .says(0, &["cannot tell whether"]);
}

#[test]
fn only_an_old_systemd_gets_a_limit_on_open_files() {
    let sandbox = with_runtime("packages = ['kube-containerd']", "2.3.4");
    sandbox.kubesmith("build --binaries bin --distro el7,el8,el9,debian11 --stage s").ok();
    assert_eq!(
        sandbox.sh("cd s; grep -rl ^LimitNOFILE=524288 | cut -d/ -f1 | sort | xargs").ok(),
        "el7 el8\n"
    );
}

#[test]
fn lint_judges_a_config_of_ones_own() {
    let own = |text: &str| {
        let config = format!(
            "packages = ['kube-node']\npackage.kube-containerd.files = [{{ path = '{CONFIG}', content = '{text}' }}]"
        );
        with_runtime(&config, "1.7.28").kubesmith(BUILD)
    };
    own("disabled_plugins = [\"cri\"]").says(2, &["error[shipped-runtime]", "CRI plugin"]);
    own("version = 3").says(2, &["needs containerd 2"]);
    own("version = 2").says(0, &["warning[shipped-runtime]", "cgroupfs"]);
}

#[test]
fn a_table_with_a_built_in_name_changes_the_built_in_package() {
    for (table, key) in [
        ("kube-containerd = { version = '2.3.4' }", "`containerd-version`"),
        ("kube-runc = { version-from = 'kubernetes' }", "`runc-version`"),
        ("kube-node = { version = '1.0.0' }", "`kubernetes-version`"),
        ("kubernetes-cni = { version = '1.8.0' }", "`cni-version`"),
    ] {
        let ran = with_runtime(&format!("package.{table}"), "2.3.4").kubesmith(BUILD);
        ran.says(2, &["is a built-in package", key, "kubesmith.toml:1:"]);
    }

    let sandbox = with_runtime(
        "packages = ['kube-containerd']\npackage.kube-containerd = { version-from = 'containerd', summary = 'Ours' }",
        "2.3.4",
    );
    sandbox.kubesmith(BUILD).ok();
    assert!(sandbox.deb_field(RUNTIME, "Description").starts_with("Ours\n"));
    assert!(sandbox.deb_file(RUNTIME, CONFIG).contains("SystemdCgroup"));
}

#[test]
fn a_built_in_completion_gives_way_to_one_in_a_package_of_the_users() {
    let completion = "/usr/share/bash-completion/completions/kubectl";
    let sandbox = configured(&format!(
        "[package.extras]\nversion = '1.0.0'\nfiles = [{{ content = 'ours', path = '{completion}' }}]"
    ));
    sandbox.kubesmith(BUILD).ok();
    assert_eq!(sandbox.deb_file("dist/debian12/extras*", completion), "ours");
}
