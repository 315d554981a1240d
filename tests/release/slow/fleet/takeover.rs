//! kube-repo takes over from a subscription that was made by hand, and later from its own last minor.

use super::{APT, DNF, Kind, Site, URL};
use crate::common::manual::commands;

const HOLD: &str = "exclude=kubelet kubeadm kubectl cri-tools\n";

/// Has 1.33 and 1.34, and a repository of other things under the same key.
fn site(kind: &Kind) -> Site<'_> {
    let site = Site::new(kind);
    site.release("1.33.5", "2.1.0");
    site.release("1.34.3", "2.1.0");
    site.publisher
        .sh(&format!("cp -r repo/{} served/cri-o; cp ours.pub served", site.folder("v1.33")))
        .ok();
    site
}

#[test]
fn on_apt_in_every_form() {
    let site = site(&APT);
    let node = &site.node;
    let old = format!("{URL}/{}/", site.folder("v1.33"));
    let new = format!("{URL}/{}", site.folder("v1.34"));
    let other = "http://127.0.0.1:8080/cri-o/";
    let our_key = "/etc/apt/keyrings/kubernetes.asc";
    let other_key = "/etc/apt/keyrings/kubernetes-apt-keyring.asc";
    let inline_key = site.publisher.sh("sed 's/^$/./; s/^/ /' ours.pub").ok();
    let stanza =
        |uris: &str, key: &str| format!("Types: deb\nURIs: {uris}\nSuites: /\nSigned-By: {key}\n");
    let forms = [
        ("sources.list.d/kubernetes.sources", stanza(&old, our_key)),
        (
            "sources.list.d/kubernetes.sources",
            format!(
                "{}\n{}",
                stanza(other, our_key),
                stanza(&old, &format!("\n{}", inline_key.trim_end()))
            ),
        ),
        ("sources.list.d/kubernetes.list", format!("deb [signed-by={other_key}] {old} /\n")),
        (
            "sources.list.d/k8s.sources",
            stanza(&format!("{new} {other}"), other_key).replace('\n', "\r\n"),
        ),
        (
            "sources.list.d/mirror.list",
            "deb http://127.0.0.1:8080/gone/core:/stable:/v1.33/deb/ /".to_owned(),
        ),
        (
            "sources.list",
            format!(
                "deb [arch=amd64 trusted=yes] {new} ./ # ours\ndeb [signed-by={our_key}] {other} /\n"
            ),
        ),
    ];
    let package = site.build_kube_repo("1.34", "new");
    let ready = site.publisher.read(&format!("repo/{}/kubernetes.sources", site.folder("v1.34")));
    for (name, text) in forms {
        let file = format!("/etc/apt/{name}");
        node.write(&file, &text);
        node.run(&format!("cp /srv/ours.pub {our_key}; cp /srv/ours.pub {other_key}"));
        node.run(&format!("dpkg --install {package}"));

        let said = site.refresh();
        assert!(!["W:", "N:", "v1.33"].iter().any(|it| said.contains(it)), "{name}: {said}");
        assert!(
            said.contains("v1.34")
                && said.contains(other.trim_end_matches('/')) == text.contains(other),
            "{name}: {said}"
        );
        assert!(site.subscription().starts_with(&ready));
        assert_eq!(node.run(&format!("cat {file}.kube-repo.bak")), text);
        node.run("cmp /srv/ours.pub /etc/apt/keyrings/kubernetes.kube-repo.bak.asc");

        // A removal takes the key away, so it must not leave the source behind.
        node.run("dpkg --remove kube-repo");
        let said = site.refresh();
        assert!(!said.contains("v1.34"), "{name}: {said}");
        assert_eq!(said.contains("cri-o"), text.contains(other), "{name}: {said}");
        node.run("rm -f /etc/apt/sources.list* /etc/apt/sources.list.d/* /etc/apt/keyrings/* 2>/dev/null || true");
    }
}

pub fn on_rpm(kind: &Kind) {
    let site = site(kind);
    let node = &site.node;
    node.run("rpm --import /srv/ours.pub");
    let folder = kind.file.rsplit_once('/').unwrap().0;
    let section = |id: &str, url: &str| {
        format!(
            "[{id}]\nname={id}\nbaseurl={url}/\nenabled=1\ngpgcheck=1\ngpgkey=file:///srv/ours.pub\n"
        )
    };
    let old = format!("{URL}/{}", site.folder("v1.33"));
    let other = section("tools", "http://127.0.0.1:8080/cri-o");
    // zypper itself stops at a file with CRLF, and at a value that goes on in the next line.
    let (line_end, gap) = if kind.manager == "zypper" { ("\n", " ") } else { ("\r\n", "\n  ") };
    let forms = [
        ("kubernetes.repo", section("kubernetes", &old) + HOLD),
        ("site.repo", (section("kubernetes", &old) + HOLD + "\n" + &other).replace('\n', line_end)),
        (
            "k8s.repo",
            section("k8s", &old)
                + &format!("exclude = kubelet kubeadm{gap}kubectl cri-tools\npassword=hunter2"),
        ),
    ];
    let package = site.build_kube_repo("1.34", "new");
    for (name, text) in forms {
        let file = format!("{folder}/{name}");
        node.write(&file, &text);
        site.install(&package);

        let said = site.refresh();
        assert!(!said.contains("more than once") && !said.contains("k8s"), "{name}: {said}");
        assert_eq!(said.contains("tools"), text.contains("[tools]"), "{name}: {said}");
        let subscription = site.subscription();
        assert!(subscription.contains("/v1.34/") && subscription.contains(HOLD), "{subscription}");
        node.run(&format!("if grep -l v1.33 {folder}/*.repo; then exit 1; fi"));
        assert_eq!(node.run(&format!("cat {file}.kube-repo.bak")), text);
        let mode = if text.contains("hunter2") { "600\n" } else { "644\n" };
        assert_eq!(node.run(&format!("stat -c %a {}", kind.file)), mode);
        assert_eq!(subscription.contains("hunter2"), text.contains("hunter2"));

        node.run(&format!("rpm --erase kube-repo; test ! -e {}; rm {folder}/*", kind.file));
    }
}

#[test]
fn on_dnf_in_every_form() {
    on_rpm(&DNF);
}

/// The steps of the guide, on a node that has a hold and an edited subscription.
pub fn next_minor(kind: &Kind) {
    let site = Site::new(kind);
    let node = &site.node;
    let subscription = site.release("1.33.5", "2.1.0");
    site.release("1.34.3", "2.1.0");
    site.install(&site.build_kube_repo("1.33", "old"));
    site.refresh();
    site.install("kube-node");
    let edit = if kind.manager == "apt" { "Architectures: amd64" } else { "metadata_expire=1h" };
    node.run(&format!("echo '{edit}' >>{}", kind.file));
    node.run(subscription["hold"].as_str().unwrap());
    let before = site.subscription();

    let package = site.build_kube_repo("1.34", "new");
    let shown: [String; 9] = commands("docs/next-minor.md");
    let block = ["apt", "dnf", "zypper"].iter().position(|it| *it == kind.manager).unwrap();
    let [subscribe, kubeadm, rest] = &shown.as_chunks().0[block];
    node.run(&format!("cp {package} /root; cd /root; {subscribe}"));
    assert_eq!(site.subscription(), before.replace("v1.33", "v1.34"));
    site.upgrade();
    site.has("kubelet kubeadm kube-node", "1.33.5");
    node.run(kubeadm);
    site.upgrade();
    site.has("kubeadm", "1.34.3");
    site.has("kubelet", "1.33.5");
    node.run(rest);
    site.has("kubelet kubeadm kubectl kube-node", "1.34.3");
    assert!(node.run(&format!("{} kube-containerd", kind.version)).contains("kube1.34"));
    node.run(&format!("{} kube-repo; test ! -e {}", kind.remove, kind.file));
}

#[test]
fn the_next_minor_on_apt() {
    next_minor(&APT);
}
