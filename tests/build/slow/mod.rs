//! What only `make test-all` runs.

mod abuse;
mod docs;
mod examples;
mod hosts;
mod sweep;

use crate::common::host::Host;
use crate::common::{Sandbox, project, real_binaries};
use hosts::arguments_arrive_unchanged_and_in_order;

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
    sandbox.sh("lintian --allow-root --fail-on error dist/debian12/*").ok();
    sandbox
        .sh(&format!("rpmlint --config {} dist/el9/*", project("pkg/rpmlint.toml").display()))
        .says(0, &[" 0 errors"]);
    // Without the overrides, both do object.
    sandbox.sh("lintian --allow-root --fail-on error --no-override -C files/hierarchy/standard dist/debian12/kubernetes-cni*").says(2, &["dir-or-file-in-opt"]);
    assert!(
        sandbox.sh("rpmlint dist/el9/kubernetes-cni*").stdout.contains("E: dir-or-file-in-opt")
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
        let theirs =
            host.run(&format!("kubelet --config=/missing '--{flag}={value}' 2>&1 || true"));
        assert_eq!(
            ours.code == Some(0),
            theirs.contains("/missing"),
            "{value}: {}{theirs}",
            ours.stderr
        );
    }
}

#[test]
fn symlinks_in_place_of_our_folders_survive_even_when_their_disk_is_missing() {
    let sandbox = Sandbox::with_binaries();
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.kubesmith(crate::BUILD).ok();
    for (distro, image, remove) in
        [("debian12", "debian12", "dpkg --purge"), ("el9", "dnf", "rpm -e")]
    {
        let host = Host::boot(image);
        host.run(
            "mkdir -p /disk/etc/manifests /disk/cni /opt/cni; touch /disk/etc/manifests/pod /disk/cni/calico
             ln -s /disk/etc /etc/kubernetes; ln -s /disk/cni /opt/cni/bin; ln -s /missing /var/lib/kubelet",
        );
        let check =
            "ls /etc/kubernetes/manifests/pod /opt/cni/bin/calico >&2; test ! -e /var/lib/kubesmith
                     readlink /etc/kubernetes /opt/cni/bin /var/lib/kubelet";
        host.install(sandbox.packages_for(distro));
        assert_eq!(host.run(check), "/disk/etc\n/disk/cni\n/missing\n");
        host.run(&format!("{remove} kubelet kubeadm kubernetes-cni"));
        assert_eq!(host.run(check), "/disk/etc\n/disk/cni\n/missing\n");
    }
}

#[test]
fn an_install_that_aborts_puts_the_admins_file_back() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(crate::BUILD).ok();
    let host = Host::boot("debian12");
    host.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--v=3\n");
    host.copy_in(sandbox.path(crate::DEB), "/whole.deb");
    // dpkg runs preinst before it finds that the data is cut short.
    let output = host.run("head -c -200 /whole.deb >/cut.deb; ! dpkg -D2 -i /cut.deb 2>&1");
    assert!(output.contains("abort-install"), "{output}");
    let left = host.run("cat /etc/default/kubelet*; test ! -e /var/lib/kubesmith");
    assert_eq!(left, "KUBELET_EXTRA_ARGS=--v=3\n");
}
