//! Each folder of examples/, built as it is and run on a booted host.

use super::hosts::kubelet_command;
use crate::common::host::Host;
use crate::common::{Sandbox, conda_env, project};

fn copy_of(example: &str) -> Sandbox {
    let sandbox = Sandbox::with_binaries();
    sandbox.use_waiting_kubelet();
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox
        .sh(&format!(
            "cp -r {}/. .; rm -rf dist",
            project(&format!("examples/{example}")).display()
        ))
        .ok();
    sandbox
}

#[test]
fn starlingx() {
    let sandbox = copy_of("starlingx");
    sandbox.sh("kubesmith build --binaries bin; kubesmith lint --strict dist").ok();
    let host = Host::boot("dnf");
    host.install(sandbox.packages_for("el9"));
    let state_after = |script: &str| {
        host.run(&format!("{script}; systemctl start kubelet; systemctl is-active kubelet || true"))
    };
    assert_eq!(state_after("test -e /etc/sysconfig/kubelet"), "inactive\n");
    assert_eq!(
        state_after("mv /etc/sysconfig/kubelet /root; touch /var/lib/kubelet/config.yaml"),
        "inactive\n"
    );
    assert_eq!(
        state_after("mv /root/kubelet /etc/sysconfig; touch /var/lib/kubelet/cpu_manager_state"),
        "active\n"
    );

    // The first script was given the file and failed; the second still ran.
    host.eventually("journalctl | grep -q '/etc/sysconfig/kubelet reserves no CPUs'");
    host.run("test ! -e /var/lib/kubelet/cpu_manager_state");
    assert_eq!(
        host.run("cat /run/kubelet.pid"),
        host.run("systemctl show -p MainPID --value kubelet")
    );
    host.run("systemctl stop kubelet; test ! -e /run/kubelet.pid");
    assert_eq!(
        state_after("mkdir /var/lib/kubelet/cpu_manager_state"),
        "active\n",
        "the second script may fail too"
    );
}

#[test]
fn kubespray() {
    let sandbox = copy_of("kubespray");
    sandbox.sh("kubesmith build --binaries bin; kubesmith lint --strict dist").ok();
    let host = Host::boot("debian12");
    host.install(sandbox.packages_for("debian12"));
    let show = |property: &str| {
        host.run(&format!("systemctl show -p {property} --value kubelet")).trim().to_owned()
    };
    assert!(
        show("After").contains("calico-node.service") && show("After").contains("docker.service")
    );

    host.run(
        "sed -i 's/^KUBELET_ADDRESS=/&--node-ip=192.0.2.7/' /etc/kubernetes/kubelet.env
              touch /etc/kubernetes/kubelet-config.yaml; systemctl start kubelet",
    );
    let expected = "/usr/local/bin/kubelet --v=2 --node-ip=192.0.2.7 --config=/etc/kubernetes/kubelet-config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf";
    assert_eq!(kubelet_command(&host).join(" "), expected);
    let wait = show("ExecStartPre");
    assert!(wait.contains("/sleep 5 ;") && wait.contains("code=exited ; status=0"), "{wait}");

    // The stand-in dies of the reload's SIGHUP.
    host.run("systemctl reload kubelet || true");
    host.eventually("test $(systemctl show -p ExecMainStatus --value kubelet) = 1");

    sandbox.sh("sed -i s/calico/flannel/ kubesmith.toml; rm -r dist; kubesmith build --binaries bin --revision 2").ok();
    host.install(sandbox.packages_for("debian12"));
    assert!(!show("After").contains("calico") && show("After").contains("docker.service"));
}

#[test]
fn containerd() {
    let sandbox = copy_of("containerd");
    sandbox
        .sh("kubesmith build --distro debian13 --compression gzip:1; kubesmith lint --strict dist")
        .ok();
    let host = Host::boot("debian13");
    host.install(sandbox.packages_for("debian13"));
    assert_eq!(
        host.run("systemctl is-enabled containerd; systemctl is-active containerd || true"),
        "enabled\ninactive\n"
    );
    host.reboot();
    assert!(host.eventually("ctr version").contains("Server:"));
    assert!(host.run("containerd config dump").contains("SystemdCgroup = true"));
    assert!(
        host.run("dpkg-query -W -f '${Conffiles}' containerd")
            .contains("/etc/containerd/config.toml")
    );
}

#[test]
fn etcd() {
    let sandbox = copy_of("etcd");
    let binaries = conda_env(&["etcd=3.4.16"]);
    let build = format!("kubesmith build --compression zstd:1 --binaries {}", binaries.display());
    sandbox.sh(&format!("{build}; kubesmith lint --strict dist")).ok();
    for (distro, image) in [("debian12", "debian12"), ("el9", "dnf")] {
        let host = Host::boot(image);
        host.install(sandbox.packages_for(distro));
        assert_eq!(
            host.run("ps -o user= -C etcd; stat -c %U:%G:%a /var/lib/etcd"),
            "etcd\netcd:etcd:750\n"
        );
        host.run("etcdctl member list | grep -F $(uname -n)");
    }
}
