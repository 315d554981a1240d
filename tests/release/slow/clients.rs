//! Real package managers, subscribed with the very lines that `repo` prints.

use crate::common::host::Host;
use crate::common::{project, real_binaries};
use crate::publisher::Publisher;

const URL: &str = "http://127.0.0.1:8080/repo";

struct Client {
    /// Forgets every index, package and key.
    forget: &'static str,
    refresh: &'static str,
    install: &'static str,
    pins: &'static str,
    upgrade: &'static str,
    /// What it says to a changed package, a changed index, and a signature that does not hold.
    complaints: [&'static str; 3],
}

const APT: Client = Client {
    forget: "apt-get clean; rm -rf /var/lib/apt/lists/*",
    refresh: "apt-get --error-on=any update",
    install: "apt-get install -y",
    pins: "'kubelet=1.33.4-*' 'kubeadm=1.33.4-*'",
    upgrade: "apt-get upgrade -y",
    complaints: ["Hash Sum mismatch", "Hash Sum mismatch", "is not signed"],
};

const DNF: Client = Client {
    forget: "rm -rf /var/cache/dnf; rpm -e --allmatches gpg-pubkey || true",
    refresh: "dnf -y --setopt=skip_if_unavailable=0 --refresh makecache",
    install: "dnf -y install",
    pins: "kubelet-1.33.4 kubeadm-1.33.4",
    upgrade: "dnf -y upgrade",
    complaints: [
        "checksum doesn't match",
        "checksum doesn't match",
        "GPG signature verification error",
    ],
};

const ZYPPER: Client = Client {
    forget: "rm -rf /var/cache/zypp; rpm -e --allmatches gpg-pubkey || true; rpm --import /srv/repo/*/*/rpm/repodata/repomd.xml.key",
    refresh: "zypper --non-interactive refresh --force",
    install: "zypper --non-interactive install",
    pins: "kubelet=1.33.4 kubeadm=1.33.4",
    upgrade: "zypper --non-interactive update",
    complaints: [
        "Digest verification failed",
        "Digest verification failed",
        "ignature",
    ],
};

struct Node<'a> {
    host: Host,
    client: &'a Client,
    publisher: &'a Publisher,
}

impl Node<'_> {
    /// Serves `repo` in place of what was there.
    fn upload(&self) {
        self.host.run("rm -rf /srv/repo");
        self.host.copy_in(self.publisher.path("repo"), "/srv/repo");
    }

    fn subscribe(&self, subscription: &serde_json::Value) {
        let field = |name: &str| subscription[name].as_str();
        self.host
            .copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
        self.host
            .run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
        self.host.eventually("socat /dev/null TCP:127.0.0.1:8080");
        self.host
            .run("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*");
        self.host
            .write(field("file").unwrap(), field("text").unwrap());
        if let Some(key_file) = field("key-file") {
            let served = field("key-url").unwrap().replace(URL, "/srv/repo");
            self.host.run(&format!(
                "mkdir -p $(dirname {key_file}); ln -s {served} {key_file}"
            ));
        }
    }

    fn install_afresh(&self) -> String {
        let Client {
            forget,
            refresh,
            install,
            pins,
            ..
        } = self.client;
        format!("exec 2>&1; {forget}; {refresh}; {install} {pins}")
    }

    /// With the served files changed by `tampering`, nothing installs.
    #[track_caller]
    fn refuses(&self, tampering: &str, complaint: &str) {
        self.host.run(&format!(
            "cp -a /srv/repo /intact; cd /srv/repo/*/*/*; {tampering}"
        ));
        let attempt = self.host.try_run(&self.install_afresh());
        let said = String::from_utf8_lossy(&attempt.stdout);
        assert!(
            !attempt.status.success() && said.contains(complaint),
            "after {tampering}:\n{said}"
        );
        self.host
            .run("test ! -e /usr/bin/kubelet; rm -r /srv/repo; mv /intact /srv/repo");
    }

    #[track_caller]
    fn has(&self, version: &str) {
        let versions = self.host.run("kubelet --version; kubeadm version -o short");
        assert_eq!(versions.matches(version).count(), 2, "{versions}");
    }
}

/// Real binaries come in one patch release a minor, so one channel takes several minors.
fn serves(host: &str, distro: &str, client: &Client, key: &str, signing: &str) {
    let publisher = Publisher::new();
    publisher.key("ours", &format!("{key} sign never"));
    let build = |version: &str, flags: &str| {
        let binaries = real_binaries(version);
        let flags = format!("--distro {distro} --cni-version 1.3.0 --compression gzip:1 {flags}");
        publisher
            .kubesmith(&format!("build --binaries {} {flags}", binaries.display()))
            .ok();
    };
    let publish = |folders: &str| {
        let args =
            format!("{folders} --out repo --channel stable --base-url {URL} --json {signing}");
        publisher
            .sh(&format!("kubesmith repo {args}"))
            .exits(0)
            .json()["repositories"][0]
            .take()
    };
    build(
        "1.33.4",
        "--package kubelet,kubeadm,kubernetes-cni --out old",
    );
    build("1.34.3", "--package kubelet,kubeadm --out new");
    publisher.sh(&format!("kubesmith sign old {signing}")).ok();
    let summary = publish("old new");
    let node = Node {
        host: Host::boot(host),
        client,
        publisher: &publisher,
    };
    node.upload();
    node.subscribe(&summary["subscription"]);

    let [package, index, signature] = client.complaints;
    let overwrite =
        "-exec dd if=/dev/urandom of={} bs=8 seek=20 count=1 conv=notrunc status=none ';'";
    node.refuses(&format!("find . -name 'kubelet*' {overwrite}"), package);
    node.refuses(&format!("find . -type f '(' -path '*by-hash*' -o -name 'Packages*' -o -name '*.gz' ')' {overwrite}"), index);
    node.refuses("sed -i 's/^Origin: ./Origin: x/; s/<revision>/&1/' $(find . -name '*Release' -o -name repomd.xml)", signature);
    node.host.copy_in(publisher.path("key.pub"), "/wrong.pub");
    node.refuses("cp /wrong.pub $(find . -name '*.key')", signature);

    node.host.run(&node.install_afresh());
    node.has("v1.33.4");
    publisher.kubesmith(&format!("build --binaries {} --distro {distro} --package kubelet --revision 2 --compression gzip:1 --out newer", real_binaries("1.34.3").display())).ok();
    publish("newer");
    node.upload();
    node.host
        .run(&format!("{}; {}", client.refresh, client.upgrade));
    node.has("v1.34.3");
    let installed = node.host.run("rpm -q kubelet || dpkg-query -W kubelet");
    assert!(installed.contains("1.34.3-2."), "{installed}");
}

const BY_FILE: &str = "--key ours.asc";
const BY_COMMAND: &str = "--public-key ours.pub --sign-command 'gpg -u =ours --detach-sign'";

#[test]
fn apt_on_debian_11() {
    serves("debian11", "debian11", &APT, "rsa2048", BY_FILE);
}

#[test]
fn apt_on_debian_12() {
    serves("debian12", "debian12", &APT, "ed25519", BY_COMMAND);
}

#[test]
fn apt_on_debian_13() {
    serves("debian13", "debian13", &APT, "ed25519", BY_FILE);
}

#[test]
fn dnf() {
    serves("dnf", "el9", &DNF, "ed25519", BY_FILE);
}

#[test]
fn zypper() {
    serves("zypper", "suse15", &ZYPPER, "rsa2048", BY_FILE);
}
