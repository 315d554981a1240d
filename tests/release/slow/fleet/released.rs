//! Nodes that have the kube-repo of kubesmith 0.2.0, whose subscription was a config file.

use super::{APT, DNF, Kind, Site};
use crate::common::project;

fn upgrades(kind: &Kind, edit: &str) {
    let site = Site::new(kind);
    let (node, publisher) = (&site.node, &site.publisher);
    let fixture = project("tests/fixtures/0.2.0");
    let copy = format!("cp {0}/fixture.pub .; cp -r {0}/dist served/released", fixture.display());
    publisher.sh(&copy).ok();
    let config = format!(
        "distros = ['{}']\nrepository = {{ base-url = 'https://packages.example.org', public-keys = ['fixture.pub'] }}",
        kind.distro
    );
    publisher.write("kubesmith.toml", config);
    let (install, purge) = match kind.manager {
        "apt" => ("dpkg --install", "dpkg --purge"),
        _ => ("rpm --upgrade", "rpm --erase"),
    };
    let released = format!("/srv/released/{}/kube-repo*", kind.distro);
    for minor in ["1.34", "1.35"] {
        let package = site.build_kube_repo(minor, minor);
        for edit in ["", edit] {
            node.run(&format!("{install} {released}; sed -i '{edit}' {}", kind.file));
            let before = site.subscription();
            node.run(&format!("{install} {package}"));
            let expected =
                before.replace("priority=40", "priority=5").replace("v1.34", &format!("v{minor}"));
            assert_eq!(site.subscription(), expected);
            if kind.manager == "apt" {
                node.run("grep -q BEGIN /etc/apt/keyrings/kubernetes.asc; grep -q 600 /etc/apt/preferences.d/kubernetes.pref");
            }
            node.run(&format!(
                "{purge} kube-repo; test ! -e {}; test ! -e /var/lib/kube-repo",
                kind.file
            ));
        }
    }
}

#[test]
fn on_dpkg() {
    upgrades(&Kind { distro: "debian12", ..APT }, "$a Enabled: no");
}

#[test]
fn on_rpm() {
    upgrades(&DNF, "s/enabled=1/enabled=0/; $a exclude=kubelet");
}
