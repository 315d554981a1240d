//! `node-ready` passes for kube-node, and fails for one that is broken.

use serde_json::Value;

use super::{VERSION, images, kernel_settings};
use crate::common::manual::{commands, page};
use crate::common::{Ran, Sandbox, host, real_binaries, run, runtime_flags};

fn verdicts(report: &Value) -> Vec<&Value> {
    report["targets"].as_array().unwrap().iter().map(|it| &it["scenarios"][0]).collect()
}

#[test]
fn one_install_makes_a_node_of_a_deb_and_of_an_rpm_host() {
    let (before, [make]) = (kernel_settings(), commands("docs/kube-node.md"));
    let ran = run(Sandbox::new().shell_in_checkout(&make).env("VERIFY_FLAGS", "--strict --json"));
    assert_eq!(kernel_settings(), before);
    let report = ran.exits(0).json();
    assert_eq!(Vec::from_iter(verdicts(&report).iter().map(|it| &it["status"])), ["passed"; 2]);
}

fn build(sandbox: &Sandbox, out: &str, settings: &str) {
    sandbox.write("kubesmith.toml", settings);
    let inputs = format!(
        "--binaries {} {} --cni-version 1.3.0",
        real_binaries(VERSION).display(),
        runtime_flags()
    );
    sandbox
        .kubesmith(&format!(
            "build {inputs} --package kube-node --distro debian13 --compression zstd:1 --out {out}"
        ))
        .ok();
}

fn verified(sandbox: &Sandbox, flags: &str) -> Ran {
    let places = format!(
        "--image debian13={} --cluster-images {}",
        host::image("debian13"),
        images().display()
    );
    sandbox.sh(&format!("TMPDIR=$PWD kubesmith verify --scenario node-ready --engine podman --offline {places} {flags}"))
}

/// With one of kube-containerd's templates changed.
fn with_edit(sandbox: &Sandbox, template: &str, from: &str, to: &str) {
    sandbox.write("own", page(&format!("templates/package/{template}.j2")).replace(from, to));
    build(
        sandbox,
        "dist",
        &format!("revision = '2'\npackage.kube-containerd.templates.'{template}' = 'own'"),
    );
}

#[test]
fn settings_with_no_forwarding_fail() {
    let sandbox = Sandbox::new();
    build(
        &sandbox,
        "dist",
        "package.kube-node.files = [{ path = '/usr/lib/sysctl.d/90-kube-node.conf', content = '' }]",
    );
    verified(&sandbox, "").says(1, &["turn forwarding on"]);
}

/// kubeadm gives up as it does on a busy machine, after `start` has dealt with kubelet.
fn with_a_kubeadm_that_times_out(start: &str) -> Ran {
    let sandbox = Sandbox::new();
    let kubeadm = format!(
        "#!/bin/sh
         [ $1 = init ] || exec /usr/bin/kubeadm \"$@\"
         {start}
         echo 'error: wait-control-plane: timed out waiting for the condition' >&2; exit 1"
    );
    let file =
        format!("{{ path = '/usr/local/bin/kubeadm', mode = '0755', content = {kubeadm:?} }}");
    let settings = format!("package.kube-node.files = [{file}]");
    build(&sandbox, "dist", &settings);
    verified(&sandbox, "")
}

#[test]
fn a_timeout_with_kubelet_and_the_runtime_up_is_no_fault_of_the_packages() {
    let idle_kubelet = r"printf '[Service]\nExecStart=/bin/sleep 1d\n' >/run/systemd/system/kubelet.service
        rm -r /usr/lib/systemd/system/kubelet.service.d; systemctl daemon-reload; systemctl restart kubelet";
    with_a_kubeadm_that_times_out(idle_kubelet)
        .says(3, &["could not tell, as `kubeadm init` timed out"]);
}

mod sweep {
    use super::*;

    /// tests/verify shows that a virtual machine fails the same file.
    #[test]
    fn a_container_cannot_see_that_a_module_is_misspelt() {
        let sandbox = Sandbox::new();
        let file = r#"{ path = "/usr/lib/modules-load.d/kube-node.conf", content = "overlay\nbr_netfiltr\n" }"#;
        build(&sandbox, "dist", &format!("package.kube-node.files = [{file}]"));
        verified(&sandbox, "").says(0, &["1 passed"]);
    }

    /// Debian's build of it needs the C library of its own suite.
    #[test]
    fn it_passes_on_containerd_2() {
        let (sandbox, donor) = (Sandbox::new(), host::Host::boot("forky+containerd"));
        donor.run(
            "mkdir /runtime; cp $(which containerd containerd-shim-runc-v2 ctr runc) /runtime",
        );
        donor.copy_out("/runtime", sandbox.root());
        let version = |program: &str| {
            donor.run(&format!(
                r"{program} --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1"
            ))
        };
        let (containerd, runc) = (version("containerd"), version("runc"));
        assert!(containerd.starts_with("2."), "{containerd}");
        let build = format!(
            "build --binaries {} --binaries runtime --cni-version 1.3.0 --containerd-version {containerd} \
             --runc-version {runc} --package kube-node --distro ubuntu26.04 --compression zstd:1",
            real_binaries(VERSION).display()
        );
        sandbox.kubesmith(&build).ok();
        let verify = format!(
            "verify --scenario node-ready --engine podman --offline --image ubuntu26.04={} --cluster-images {}",
            host::image("uutils"),
            images().display()
        );
        sandbox.kubesmith(&verify).says(0, &["1 passed"]);
    }

    #[test]
    fn a_timeout_with_kubelet_down_is_a_fault() {
        with_a_kubeadm_that_times_out("").says(1, &["FAIL node-ready", "timed out waiting"]);
    }

    #[test]
    fn an_upgrade_from_an_earlier_runtime_passes() {
        let sandbox = Sandbox::new();
        build(&sandbox, "previous", "");
        with_edit(&sandbox, "containerd.toml", "As kubelet does", "Changed");
        verified(&sandbox, "--upgrade-from previous").says(0, &["upgraded kube-containerd from"]);
    }

    #[test]
    fn the_wrong_cgroup_driver_fails() {
        let sandbox = Sandbox::new();
        with_edit(&sandbox, "containerd.toml", "SystemdCgroup = true", "SystemdCgroup = false");
        verified(&sandbox, "").says(1, &["FAIL node-ready", "systemd cgroup driver"]);
    }
}
