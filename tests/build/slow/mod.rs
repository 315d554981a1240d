//! What only `make test-all` runs.

mod install;

use crate::common::host::Host;
use crate::common::{Sandbox, project, real_binaries};
use crate::hosts::arguments_arrive_unchanged_and_in_order;

#[test]
fn lintian_and_rpmlint_find_no_error_in_real_packages() {
    let sandbox = Sandbox::new();
    let binaries = real_binaries("1.34.3");
    sandbox
        .kubesmith(&format!(
            "build --binaries {} --cni-version 1.3.0 --distro debian12,el9",
            binaries.display()
        ))
        .ok();
    sandbox
        .sh("lintian --allow-root --fail-on error dist/debian12/*")
        .ok();
    sandbox
        .sh(&format!(
            "rpmlint --config {} dist/el9/*",
            project("pkg/rpmlint.toml").display()
        ))
        .says(0, &[" 0 errors"]);
    // Without the overrides, both do object.
    sandbox.sh("lintian --allow-root --fail-on error --no-override -C files/hierarchy/standard dist/debian12/kubernetes-cni*").says(2, &["dir-or-file-in-opt"]);
    assert!(
        sandbox
            .sh("rpmlint dist/el9/kubernetes-cni*")
            .stdout
            .contains("E: dir-or-file-in-opt")
    );
}

#[test]
fn arguments_arrive_unchanged_on_systemd_247_and_257() {
    arguments_arrive_unchanged_and_in_order("debian11", "debian11", "/etc/default/kubelet");
    arguments_arrive_unchanged_and_in_order("suse15", "zypper", "/etc/sysconfig/kubelet");
}

#[test]
fn real_kubelet_refuses_just_the_labels_and_taints_that_we_do() {
    let host = Host::boot("debian12");
    host.copy_in(real_binaries("1.34.3").join("bin/kubelet"), "/usr/bin/");
    let long = "a".repeat(64);
    let labels = [
        "a=b",
        "a=",
        "kubernetes.io/os=b",
        "kubernetes.io/role=b",
        "a.k8s.io/b=c",
        "a.node.kubernetes.io/b=c",
        "kubelet.kubernetes.io/a=b",
        "beta.kubernetes.io/arch=a",
        "A.org/b=c",
        "a/b/c=d",
        "a=b-",
        "_a=b",
        &format!("{long}=b"),
        &format!("a={long}"),
    ];
    let taints = [
        "a=b:NoSchedule",
        "a:NoExecute",
        "a=:PreferNoSchedule",
        "a=b:Never",
        "a=b=c:NoSchedule",
        "a b=c:NoSchedule",
        "kubernetes.io/a=b:NoSchedule",
    ];
    let cases = labels
        .map(|it| ("node-labels", it))
        .into_iter()
        .chain(taints.map(|it| ("register-with-taints", it)));
    for (flag, value) in cases {
        let ours = crate::configured(&format!("kubelet.extra-args.{flag} = '{value}'"))
            .kubesmith("build --binaries bin --dry-run");
        // The missing file is the first complaint after the flags have passed.
        let theirs = host.run(&format!(
            "kubelet --config=/missing '--{flag}={value}' 2>&1 || true"
        ));
        assert_eq!(
            ours.code == Some(0),
            theirs.contains("/missing"),
            "{value}: {}{theirs}",
            ours.stderr
        );
    }
}
