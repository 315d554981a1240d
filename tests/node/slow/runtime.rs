//! kube-node and its runtime, from real binaries, on hosts that run no cluster.

use std::path::PathBuf;

use crate::common::elf::Elf;
use crate::common::host::Host;
use crate::common::{Sandbox, real_binaries, runtime_flags};

const CONFIG: &str = "/etc/containerd/config.toml";

fn build(sandbox: &Sandbox, out: &str, flags: &str) -> Vec<PathBuf> {
    let (node, runtime) = (real_binaries("1.34.3"), runtime_flags());
    let flags = format!(
        "--binaries {} {runtime} --cni-version 1.3.0 --compression zstd:1 {flags}",
        node.display()
    );
    sandbox.kubesmith(&format!("build --distro debian13 --out {out} {flags}")).ok();
    Vec::from_iter(
        std::fs::read_dir(sandbox.path(out).join("debian13")).unwrap().map(|it| it.unwrap().path()),
    )
}

#[test]
fn a_host_moves_from_debians_containerd_and_keeps_its_runc_its_edits_and_its_state() {
    let (sandbox, host) = (Sandbox::new(), Host::boot("debian13+containerd"));
    host.install(build(&sandbox, "1", "--package kube-node"));
    let state = "systemctl is-enabled containerd; systemctl is-active containerd; ls /usr/bin/runc; dpkg -S /usr/bin/ctr";
    assert_eq!(host.run(state), "enabled\nactive\n/usr/bin/runc\nkube-containerd: /usr/bin/ctr\n");
    host.run("containerd config dump | grep 'SystemdCgroup = true'");
    let find_runc = "export $(systemctl show -p Environment --value containerd); command -v runc";
    assert_eq!(host.run(find_runc), "/usr/libexec/kube-runc/runc\n");

    let reply = host.run("bash -c 'for name in kubectl kubeadm; do . /usr/share/bash-completion/completions/$name; complete -p $name; done'");
    assert!(reply.contains("__start_kubectl") && reply.contains("__start_kubeadm"), "{reply}");
    applies_kernel_settings_only_to_a_machine(&host);

    let before =
        host.run(&format!("echo '# mine' >>{CONFIG}; ctr namespace create kept; pidof containerd"));
    host.install(build(&sandbox, "2", "--package kube-containerd --revision 2"));
    assert_ne!(host.run(&format!("grep -q mine {CONFIG}; pidof containerd")), before);

    host.run("touch /var/lib/kubelet/volume /etc/kubernetes/admin.conf; dpkg --purge kube-node; systemctl is-active containerd");
    host.run("dpkg --purge kube-containerd kube-runc kubeadm kubelet; ! pidof containerd");
    host.run(
        "ls /var/lib/kubelet/volume /etc/kubernetes/admin.conf; grep -rq kept /var/lib/containerd",
    );
}

/// The two programs are stand-ins, since the real ones would reach for the machine's kernel.
fn applies_kernel_settings_only_to_a_machine(host: &Host) {
    let configure = |programs: &str| {
        host.run(&format!(
            r#"for name in {programs}; do
                   printf '#!/bin/sh\necho "${{0##*/}} $*" >>/calls; [ "$1" != --quiet ]' >/usr/local/bin/$name
                   chmod +x /usr/local/bin/$name
               done
               : >/calls; /var/lib/dpkg/info/kube-node.postinst configure; grep -v detect /calls || true"#
        ))
    };
    assert_eq!(configure("systemd-modules-load systemd-sysctl"), "");
    assert_eq!(
        configure("systemd-detect-virt"),
        "systemd-modules-load kube-node.conf\nsystemd-sysctl 90-kube-node.conf\n"
    );
    warns_of_a_missing_module(host);
    host.run("rm /usr/local/bin/systemd-*");
}

/// The script looks at /bridge here, since the machine's own kernel may or may not have the module.
fn warns_of_a_missing_module(host: &Host) {
    let said = || {
        host.run(
            "sed s,/proc/sys/net/bridge,/bridge, /var/lib/dpkg/info/kube-node.postinst >/postinst
             sh /postinst configure 2>&1",
        )
    };
    let command = host.run("echo dnf install kernel-modules-extra-$(uname -r)");
    assert!(said().contains("has not loaded br_netfilter") && said().contains(&command));

    host.write("/etc/modules-load.d/kube-node.conf", "overlay\n# br_netfilter\n");
    assert_eq!(said(), "");
    host.run("rm /etc/modules-load.d/kube-node.conf");
    host.write("/bridge/bridge-nf-call-iptables", "1\n");
    assert_eq!(said(), "");
}

/// Gives the host's own containerd the config that kube-containerd has for that version.
fn put_our_config(host: &Host) {
    let version = host.run(r"containerd --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1");
    let sandbox = Sandbox::new();
    for name in ["containerd", "containerd-shim-runc-v2", "ctr"] {
        sandbox.write(&format!("bin/{name}"), Elf::plain(name).bytes());
    }
    let build = format!(
        "build --binaries bin --distro debian13 --package kube-containerd --stage s \
         --kubernetes-version 1.34 --containerd-version {version}"
    );
    sandbox.kubesmith(&build).ok();
    host.write(CONFIG, &sandbox.read(&format!("s/debian13/amd64/kube-containerd/root{CONFIG}")));
}

/// Restarts containerd, whose CRI plugin must load, and returns the settings that it reads.
#[track_caller]
fn loaded_config(host: &Host) -> String {
    let plugins = host.run("systemctl restart containerd; ctr plugins ls | grep -w cri");
    assert!(plugins.lines().all(|line| line.trim_end().ends_with(" ok")), "{plugins}");
    let dump = host.run("containerd config dump 2>&1");
    assert!(!dump.contains("level=warn"), "{dump}");
    for ours in ["SystemdCgroup = true", "/usr/libexec/kube-runc/runc", "/opt/cni/bin"] {
        assert!(dump.contains(ours), "{dump}");
    }
    dump
}

fn loads_our_config_and_a_drop_in(host_name: &str, drop_in: &str) {
    let host = Host::boot(host_name);
    put_our_config(&host);
    assert!(loaded_config(&host).contains("registry.k8s.io/pause:3.10.1"));
    // NVIDIA's toolkit writes the version that the dump has.
    let newest = host.run("containerd config dump | grep ^version");
    assert_eq!(host.run(&format!("grep ^version {CONFIG}")), newest);

    host.run(&format!(
        "mkdir -p /etc/containerd/conf.d; cd /etc/containerd; {drop_in} >conf.d/mine.toml"
    ));
    let dump = loaded_config(&host);
    assert!(dump.contains("example.org/pause") && !dump.contains("k8s.io/pause"), "{dump}");
}

#[test]
fn containerd_1_loads_our_config_and_a_changed_copy() {
    let copy = "sed s,registry.k8s.io,example.org, config.toml";
    loads_our_config_and_a_drop_in("debian13+containerd", copy);
}

#[test]
fn containerd_2_loads_our_config_and_a_drop_in_of_one_setting() {
    let one_setting = r#"{
        grep ^version config.toml
        echo 'plugins."io.containerd.cri.v1.images".pinned_images.sandbox = "example.org/pause:1"'
    }"#;
    loads_our_config_and_a_drop_in("forky+containerd", one_setting);
}
