//! The hold and the rollback that `repo` prints, run as printed on a node that has kube-node and other holds.

use serde_json::Value;

use super::{APT, DNF, Kind, Site, ZYPPER};
use crate::common::manual::commands;

const TOGETHER: &str = "kubelet kubeadm kubectl kube-node";

/// Two packages that have nothing to do with Kubernetes. The admin holds `kernel` back.
fn publish_others(site: &Site<'_>, version: &str) {
    let table = |name| {
        format!(
            "package.{name} = {{ version = '{version}', arch = 'all', files = [{{ path = '/opt/{name}', content = 'x' }}] }}\n"
        )
    };
    site.configure("'ours.pub'", &(table("kernel") + &table("editor")));
    site.publisher.kubesmith(&format!("build --package kernel,editor --out other-{version}")).ok();
    site.publish(
        &format!("other-{version} --channel {}", site.channel().replace("{minor}", "v1.34")),
        "ours",
    );
    site.configure("'ours.pub'", "");
}

fn steps_for<'a>(subscription: &'a Value, manager: &str) -> &'a Value {
    let others = subscription["other-managers"].as_array().unwrap();
    others.iter().chain([subscription]).find(|steps| steps["manager"] == manager).unwrap()
}

pub fn holds_and_rolls_back(kind: &Kind) {
    let site = Site::new(kind);
    let node = &site.node;
    let subscription = site.release("1.34.3", "2.1.0");
    let printed = |name: &str| steps_for(&subscription, kind.manager)[name].as_str().unwrap();
    publish_others(&site, "1.0");
    site.install(&site.build_kube_repo("1.34", "first"));
    site.refresh();
    site.install("kube-node kernel editor");
    // The admin's own holds, and a standing answer to the one question that a terminal would get.
    node.run(match kind.manager {
        "apt" => "apt-mark hold kernel; echo 'APT::Get::Assume-Yes true;' >/etc/apt/apt.conf.d/yes",
        "dnf" => "printf 'exclude=kernel*\\nassumeyes=1\\n' >>/etc/dnf/dnf.conf
                  echo 'exclude=kube-runc' >>/etc/yum.repos.d/kubernetes.repo",
        _ => "zypper addlock kernel; printf '#!/bin/sh\\nexec /usr/bin/zypper -n \"$@\"\\n' >/usr/local/bin/zypper
              chmod +x /usr/local/bin/zypper",
    });

    node.run(printed("hold"));
    let held_once = site.subscription();
    node.run(printed("hold"));
    assert_eq!(site.subscription(), held_once);
    assert!(
        kind.manager != "dnf" || held_once.contains("kube-containerd kube-runc\n"),
        "{held_once}"
    );

    // A patch, a new runtime and a new kube-repo arrive. All that is not held is upgraded.
    site.release("1.34.4", "2.1.1");
    publish_others(&site, "2.0");
    site.publisher.key("next", "rsa2048 sign never");
    site.configure("'ours.pub', 'next.pub'", "");
    site.build_kube_repo("1.34", "second");
    site.publish("served/second", "ours");
    site.upgrade();
    assert_eq!(node.run("grep -c BEGIN /usr/share/kube-repo/keys.asc"), "2\n");
    assert_eq!(site.subscription(), held_once);
    site.has(TOGETHER, "1.34.3");
    site.has("kube-containerd", "2.1.0");
    site.has("editor", "2.0");

    let [apt, dnf, zypper] = commands("docs/subscribing.md");
    node.run(match kind.manager {
        "apt" => &apt,
        "dnf" => &dnf,
        _ => &zypper,
    });
    site.has(TOGETHER, "1.34.4");

    let old = match kind.distro {
        "any-deb" => "1.34.3-1.1",
        "any-rpm" => "1.34.3-150500.1.1",
        _ => "1.34.3-1",
    };
    let rollback =
        |version| node.try_run(&printed("rollback").replace("VERSION-REVISION", version));
    rollback(old).ok();
    assert_ne!(rollback("1.34.2-1").code, Some(0));
    if kind.manager == "apt" {
        node.run("apt-get autoremove");
    }
    site.upgrade();
    site.has(TOGETHER, "1.34.3");
    site.has("kube-containerd", "2.1.0");
    site.has("kube-runc", "1.4.0");
    site.has("kernel", "1.0");
}

#[test]
fn apt() {
    holds_and_rolls_back(&APT);
}

#[test]
fn dnf() {
    holds_and_rolls_back(&DNF);
}

#[test]
fn zypper_with_any_rpm() {
    holds_and_rolls_back(&Kind { distro: "any-rpm", ..ZYPPER });
}
