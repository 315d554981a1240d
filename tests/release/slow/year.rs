//! A repository's year, as a real node lives it, with every signature checked.

use crate::common::elf::Elf;
use crate::common::host::Host;
use crate::common::project;
use crate::publisher::Publisher;

const TESTING: &str = "--out repo --channel testing/{minor}";
const PROMOTE: &str = "channel promote repo --from testing/{minor} --to stable/{minor}";

struct Manager {
    refresh: &'static str,
    install: &'static str,
    upgrade: &'static str,
    unhold: &'static str,
    /// Subscribes to another repository, whose kubectl has an epoch.
    add_rival: &'static str,
    version: &'static str,
    reinstall_old: &'static str,
    take_keys: &'static str,
}

const APT: Manager = Manager {
    refresh: "apt-get --error-on=any update",
    install: "apt-get install -y",
    upgrade: "apt-get upgrade -y",
    unhold: "apt-mark unhold kubelet kubeadm kubectl",
    add_rival: "echo 'deb [trusted=yes] http://127.0.0.1:8080/rival/ /' >/etc/apt/sources.list.d/rival.list",
    version: "dpkg-query -W -f '${Version}'",
    reinstall_old: "apt-get remove -y kubeadm; apt-get install -y 'kubeadm=1.34.3-*'",
    take_keys: "apt-get install -y kube-repo",
};

const DNF: Manager = Manager {
    refresh: "dnf -y --setopt=skip_if_unavailable=0 --refresh makecache",
    install: "dnf -y install",
    upgrade: "dnf -y upgrade",
    unhold: "sed -i /^exclude=/d /etc/yum.repos.d/kubernetes.repo",
    add_rival: r"printf '[rival]\nbaseurl=http://127.0.0.1:8080/rival/\ngpgcheck=0\n' >/etc/yum.repos.d/rival.repo",
    version: "rpm -q --qf '%{EVR}'",
    reinstall_old: "dnf -y remove kubeadm; dnf -y install kubeadm-1.34.3",
    take_keys: "dnf -y upgrade kube-repo",
};

const RIVAL: &str = r#"mkdir -p served/rival root/DEBIAN
    printf 'Package: kubectl\nVersion: 1:500.0-0\nArchitecture: all\nMaintainer: A <a@example.org>\nDescription: x\n' >root/DEBIAN/control
    dpkg-deb --build root served/rival/kubectl.deb
    printf 'Name: kubectl\nEpoch: 1\nVersion: 500.0\nRelease: 0\nSummary: x\nLicense: MIT\n%%description\nx\n%%files\n' >rival.spec
    rpmbuild --quiet -bb --define "_topdir $PWD/top" rival.spec; mv top/RPMS/*/*.rpm served/rival
    cd served/rival; dpkg-scanpackages . >Packages; createrepo_c --quiet ."#;

fn lives_a_year(host: &str, distro: &str, manager: &Manager) {
    let publisher = Publisher::new();
    publisher
        .sh(&format!("rm -r dist; mkdir -p served/repo; ln -s served/repo repo; {RIVAL}"))
        .ok();
    publisher.key_with("first", "ed25519 sign never", "--faked-system-time 20260101T000000!");
    publisher.key("second", "ed25519 sign never");
    for (folder, version) in [("1.33", "v1.33.4"), ("1.34", "v1.34.3"), ("1.34.4", "v1.34.4")] {
        for name in ["kubelet", "kubeadm", "kubectl"] {
            publisher
                .write(&format!("vendor/{folder}/{name}"), Elf::kubernetes(name, version).bytes());
        }
    }
    for name in ["bridge", "loopback"] {
        publisher.write(&format!("cni/{name}"), Elf::plain(name).bytes());
    }
    publisher.write("patched/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(9000).bytes());
    let release = |keys: &str, new: &str, key: &str| {
        let config = format!(
            "distros = ['{distro}']\ncni-version = '1.3.0'\npackages = ['kubelet', 'kubeadm', 'kubectl', 'kubernetes-cni', 'kube-repo']
             repository = {{ base-url = 'http://127.0.0.1:8080/repo', public-keys = [{keys}], channel = 'stable/{{minor}}', origin = 'Example' }}
             release.old.binaries = ['vendor/1.33', 'cni']\n[release.new]\n{new}"
        );
        publisher.write("kubesmith.toml", config);
        publisher
            .sh(&format!("kubesmith build; kubesmith repo dist {TESTING} --key {key}.asc"))
            .ok();
    };
    let promote = |key: &str| {
        publisher.kubesmith(&format!("{PROMOTE} --key {key}.asc --json")).exits(0).json()
    };

    release("'first.pub'", "binaries = ['vendor/1.34', 'cni']", "first");
    let subscription = promote("first")["repositories"][1]["subscription"].take();
    let command = |name: &str| subscription[name].as_str().unwrap();
    let node = Host::boot_with(
        host,
        &["--volume", &format!("{}:/srv:ro", publisher.path("served").display())],
    );
    node.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
    node.run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
    node.eventually("socat /dev/null TCP:127.0.0.1:8080");
    let Manager { refresh, install, upgrade, unhold, add_rival, version, .. } = manager;
    let has = |package: &str, expected: &str| {
        assert_eq!(node.run(&format!("{version} {package}")), format!("{expected}.{distro}"))
    };
    let upgrade = || node.run(&format!("{refresh}; {upgrade}"));

    // One file, fetched by hand, subscribes the node.
    node.run(&format!("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*; cp /srv/repo/stable/v1.34/*/*/kube-repo* /tmp; {install} /tmp/kube-repo*"));
    node.run(&format!("{add_rival}; {refresh}; {install} kubelet kubeadm kubectl"));
    has("kubelet", "1.34.3-1");
    has("kubectl", "1.34.3-1");

    let patched = "binaries = ['vendor/1.34', 'cni', 'patched/kubelet']
        package.kubelet = { revision = '2', changelog = 'Backport a fix.' }";
    release("'first.pub'", patched, "first");
    upgrade();
    has("kubelet", "1.34.3-1");
    promote("first");
    // dnf's hold hides our kubectl, and so no longer the rival's.
    node.run("rm -f /etc/yum.repos.d/rival.repo");
    node.run(command("hold"));
    upgrade();
    has("kubelet", "1.34.3-1");
    node.run(unhold);
    upgrade();
    has("kubelet", "1.34.3-2");

    publisher.kubesmith("repo --out repo --key first.asc --remove kubelet=1.34.3-2").ok();
    let rollback =
        command("rollback").replace("VERSION-REVISION", "1.34.3-1").replacen(' ', " -y ", 1);
    node.run(&format!("{}; {refresh}; {rollback}; {unhold}", command("hold")));
    has("kubelet", "1.34.3-1");

    node.run(add_rival);

    let both = "'first.pub', 'second.pub'";
    release(both, "binaries = ['vendor/1.34.4', 'cni']", "first");
    promote("first");
    node.run(refresh);
    publisher.kubesmith("channel prune repo --keep 1 --key first.asc").says(0, &["pruned"]);
    // The node still has the index from before the prune.
    node.run(manager.reinstall_old);
    has("kubeadm", "1.34.3-1");
    node.run(manager.take_keys);

    publisher.kubesmith("repo --out repo --key second.asc --resign").ok();
    upgrade();
    has("kubelet", "1.34.4-1");
    has("kubectl", "1.34.4-1");
    publisher.kubesmith("channel check repo --public-key second.pub").ok();
    publisher.kubesmith("channel list repo --channel stable/v1.33").says(0, &["1.33.4-1"]);

    // The gate refuses a key that no kube-repo brought, and so would the node.
    let resign = "repo --out repo --key key.asc --resign";
    publisher.gate_refuses("strands-nodes", resign, &["add that key to `public-keys`"]);
    node.run(refresh);
    publisher.kubesmith(&format!("{resign} --allow strands-nodes")).ok();
    assert_ne!(node.try_run(refresh).code, Some(0));
}

#[test]
fn apt() {
    lives_a_year("debian13", "debian13", &APT);
}

#[test]
fn dnf() {
    lives_a_year("dnf", "el9", &DNF);
}
