//! Real package managers, subscribed with the very lines that `repo` prints.

use crate::common::elf::Elf;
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
    pins: "'kubelet=1.34.3-*' 'kubeadm=1.34.3-*'",
    upgrade: "apt-get upgrade -y",
    complaints: ["Hash Sum mismatch", "Hash Sum mismatch", "is not signed"],
};

const DNF: Client = Client {
    forget: "rm -rf /var/cache/dnf; rpm -e --allmatches gpg-pubkey || true",
    refresh: "dnf -y --setopt=skip_if_unavailable=0 --refresh makecache",
    install: "dnf -y install",
    pins: "kubelet-1.34.3 kubeadm-1.34.3",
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
    pins: "kubelet=1.34.3 kubeadm=1.34.3",
    upgrade: "zypper --non-interactive update",
    complaints: ["verification failed", "Digest verification failed", "ignature"],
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
        self.host.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
        self.host
            .run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
        self.host.eventually("socat /dev/null TCP:127.0.0.1:8080");
        self.host.run("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*");
        self.host.write(field("file").unwrap(), field("text").unwrap());
        if let Some(key_file) = field("key-file") {
            let served = field("key-url").unwrap().replace(URL, "/srv/repo");
            self.host.run(&format!("mkdir -p $(dirname {key_file}); ln -s {served} {key_file}"));
        }
    }

    fn install_afresh(&self) -> String {
        let Client { forget, refresh, install, pins, .. } = self.client;
        format!("exec 2>&1; {forget}; {refresh}; {install} {pins}")
    }

    /// With the served files changed by `tampering`, nothing installs.
    #[track_caller]
    fn refuses(&self, tampering: &str, complaint: &str) {
        self.host.run(&format!("cp -a /srv/repo /intact; cd /srv/repo/*/*/*; {tampering}"));
        let attempt = self.host.try_run(&self.install_afresh());
        let is_refused = attempt.code != Some(0) && attempt.stdout.contains(complaint);
        assert!(is_refused, "after {tampering}:\n{}", attempt.stdout);
        self.host.run("test ! -e /usr/bin/kubelet; rm -r /srv/repo; mv /intact /srv/repo");
    }

    fn refuses_all_tampering(&self) {
        let [package, index, signature] = self.client.complaints;
        let overwrite = |files: &str, offset: u32| {
            let dd = format!(
                "dd if=/dev/urandom of={{}} bs=1 seek={offset} count=8 conv=notrunc status=none"
            );
            format!("find . -type f '(' {files} ')' -exec {dd} ';'")
        };
        self.refuses(&overwrite("-name 'kubelet?1.34.3*'", 1_000_000), package);
        self.refuses(
            &overwrite("-path '*by-hash*' -o -name 'Packages*' -o -name '*.gz'", 100),
            index,
        );
        let top_indexes = "$(find . -name '*Release' -o -name repomd.xml)";
        self.refuses(
            &format!("sed -i 's/^Origin: /&x/; s/<revision>/&1/' {top_indexes}"),
            signature,
        );
        self.host.copy_in(self.publisher.path("key.pub"), "/wrong.pub");
        self.refuses("cp /wrong.pub $(find . -name '*.key')", signature);
    }
}

/// 1.34.3 is real. Stand-ins for later versions give the pin something to pass over, and the upgrade a goal.
fn serves(host: &str, distro: &str, client: &Client, key: &str, signing: &str) {
    let publisher = Publisher::new();
    publisher.key("ours", &format!("{key} sign never"));
    for plugin in ["bridge", "loopback"] {
        publisher.write(&format!("cni/{plugin}"), Elf::plain(plugin).bytes());
    }
    let real = real_binaries("1.34.3").join("bin");
    let inputs = format!("--binaries {} --binaries cni --cni-version 1.3.0", real.display());
    let packages = "--package kubelet,kubeadm,kubernetes-cni --compression gzip:1";
    publisher.kubesmith(&format!("build {inputs} {packages} --distro {distro} --out 1.34.3")).ok();
    publisher.sh(&format!("kubesmith sign 1.34.3 {signing}")).ok();
    for version in ["1.34.4", "1.34.5"] {
        publisher.build(version, &format!("--distro {distro} --out {version}"));
    }
    let publish = |folders: &str| {
        let command =
            format!("kubesmith repo {folders} --out repo --base-url {URL} --json {signing}");
        publisher.sh(&command).exits(0).json()["repositories"][0]["subscription"].take()
    };

    let subscription = publish("1.34.3 1.34.4");
    let node = Node { host: Host::boot(host), client, publisher: &publisher };
    node.upload();
    node.subscribe(&subscription);
    node.refuses_all_tampering();
    node.host.run(&node.install_afresh());
    let versions = node.host.run("kubelet --version; kubeadm version -o short");
    assert_eq!(versions.matches("v1.34.3").count(), 2, "{versions}");

    publish("1.34.5");
    node.upload();
    node.host.run(&format!("{}; {}", client.refresh, client.upgrade));
    node.host.run("grep -q v1.34.5 /usr/bin/kubelet");
    // Indexes are fetched by their digests, so an upload in progress cannot mix them.
    let requests = node.host.run("cat /var/log/requests");
    assert!(requests.contains("/by-hash/") || requests.contains("-primary.xml.gz"), "{requests}");
}

const BY_FILE: &str = "--key ours.asc";
const BY_COMMAND: &str = "--public-key ours.pub --sign-command 'gpg -u =ours --detach-sign'";
const BY_COMMANDS: &str = "--public-key ours.pub --sign-command 'gpg -u =ours --detach-sign' \
    --sign-text-command 'gpg -u =ours --textmode --detach-sign'";

#[test]
fn apt_on_debian_12() {
    serves("debian12", "debian12", &APT, "ed25519", BY_COMMAND);
}

#[test]
fn apt_on_debian_13() {
    serves("debian13", "debian13", &APT, "ed25519", BY_COMMANDS);
}

#[test]
fn dnf() {
    serves("dnf", "el9", &DNF, "ed25519", BY_FILE);
}

#[test]
fn zypper() {
    serves("zypper", "suse15", &ZYPPER, "rsa2048", BY_FILE);
}

mod sweep {
    use super::*;

    #[test]
    fn dnf_5_with_rpm_6() {
        serves("dnf5", "fedora", &DNF, "ed25519", BY_FILE);
    }

    #[test]
    fn dnf_with_rpm_4_16() {
        serves("rpm416", "el9", &DNF, "rsa2048", BY_FILE);
    }

    #[test]
    fn apt_with_uutils() {
        serves("uutils", "ubuntu26.04", &APT, "ed25519", BY_FILE);
    }

    #[test]
    fn apt_on_debian_11() {
        serves("debian11", "debian11", &APT, "rsa2048", BY_FILE);
    }
}
