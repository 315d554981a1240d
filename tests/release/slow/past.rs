//! A snapshot and a rollback, with real nodes and in a real bucket.

use std::sync::{Arc, Mutex};

use super::s3::{Fate, Server};
use crate::common::host::Host;
use crate::common::project;
use crate::publisher::Publisher;
use crate::repo::PUBLISH;

/// `installed` prints kubelet's version.
fn a_node_follows_a_rollback(host: &str, distro: &str, upgrade: &str, installed: &str) {
    let publisher = Publisher::new();
    publisher.key("key2", "rsa2048 sign never");
    let publish = |version: &str| {
        publisher.build_whole(version, &format!("--out {version} --distro {distro}"));
        let command = format!("{PUBLISH} {version} --base-url http://127.0.0.1:8080/repo --json");
        publisher.kubesmith(&command.replace("key.asc", "key2.asc")).exits(0).json()
    };
    let subscription = publish("1.34.3")["repositories"][0]["subscription"].clone();
    publisher.kubesmith("channel snapshot repo --channel v1.34 --name good --key key2.asc").ok();
    publish("1.34.4");

    let host = Host::boot(host);
    let field = |name: &str| subscription[name].as_str();
    host.copy_in(publisher.path("repo"), "/srv/repo");
    host.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
    host.run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
    host.eventually("socat /dev/null TCP:127.0.0.1:8080");
    host.run("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*");
    host.write(field("file").unwrap(), field("text").unwrap());
    if let Some(key_file) = field("key-file") {
        host.write(key_file, &publisher.read("key2.pub"));
    }
    host.run(upgrade);
    assert!(host.run(installed).starts_with("1.34.4"));
    // The node's lists then lack the version that it must go back to.
    publisher.kubesmith("channel prune repo --keep 1 --key key2.asc").ok();
    let upload = || {
        host.run("rm -r /srv/repo");
        host.copy_in(publisher.path("repo"), "/srv/repo");
    };
    upload();
    host.run(upgrade);

    let rollback = "channel rollback repo --channel v1.34 --to good --key key2.asc --json";
    let report = publisher.kubesmith(rollback).exits(0).json();
    upload();
    host.run(&format!(
        "yes | {{ {}; }}",
        report["repositories"][0]["downgrade"][0].as_str().unwrap()
    ));
    assert!(host.run(installed).starts_with("1.34.3"));
}

#[test]
fn apt() {
    let upgrade = "apt-get --error-on=any update; apt-get install -y kubelet";
    a_node_follows_a_rollback(
        "debian12",
        "debian12",
        upgrade,
        "dpkg-query -Wf '${Version}' kubelet",
    );
}

#[test]
fn dnf() {
    let upgrade = "dnf -y --refresh install kubelet";
    a_node_follows_a_rollback("dnf", "el9", upgrade, "rpm -q --qf '%{VERSION}' kubelet");
}

#[test]
fn in_a_bucket_no_package_passes_through_this_machine() {
    let server = Server::start();
    server.publisher.build_whole("1.34.3", "");
    server.publisher.build_whole("1.34.4", "--out next");
    let repo = "s3://packages/k8s --key key.asc";
    let run = |script: String| server.sh(&script).ok();
    run(format!("kubesmith repo dist --out {repo}"));

    let moved = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&moved);
    server.relay_by(move |head| {
        let request = head.lines().next().unwrap();
        let is_package = request.contains(".deb?") || request.contains(".rpm?");
        if is_package && !request.starts_with("head") && !head.contains("\nx-amz-copy-source") {
            seen.lock().unwrap().push(request.to_owned());
        }
        Fate::Pass
    });
    run(format!("kubesmith channel snapshot {repo} --channel v1.34 --name 12:00"));
    assert_eq!(*moved.lock().unwrap(), Vec::<String>::new());
    run(format!("kubesmith repo next --out {repo}"));
    assert_eq!(moved.lock().unwrap().len(), 2);

    run(format!(
        "kubesmith channel prune {repo} --keep 1
         kubesmith channel rollback {repo} --channel v1.34 --to 12:00
         kubesmith bundle {repo} --channel snapshots/12:00/v1.34 --distro el9 --out node.tar
         kubesmith channel remove {repo} --channel snapshots/12:00
         kubesmith channel check s3://packages/k8s --public-key key.pub"
    ));
    assert_eq!(run("rclone lsf s3:packages/k8s".into()), "v1.34/\n");
    assert_eq!(server.versions("k8s", "key"), ["1.34.3"; 2]);
}
