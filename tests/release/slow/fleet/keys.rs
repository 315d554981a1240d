//! A key is extended, added and dropped, and kube-repo alone tells the node.

use super::{DNF, Kind, Site};

/// No test can wait for a date, so the node starts with a copy that has expired already. That leaves its
/// keyrings as they would be on the old date.
pub fn extended_then_replaced(kind: &Kind) {
    let site = Site::new(kind);
    let (node, publisher) = (&site.node, &site.publisher);
    let set_expiry = |now: &str, expiry: &str| {
        let gpg = format!("gpg --faked-system-time {now}T000000! --quick-set-expire");
        publisher.sh(&format!("{gpg} $(fingerprint ours) {expiry}; export_key ours")).ok();
    };
    // tdnf is not to be had, but gpg can tell whether its keyring is right.
    node.run("ln -s /bin/true /usr/bin/tdnf");
    let in_gpg_keyring = |key: &str| {
        let listing =
            node.try_run(&format!("gpg --with-colons --list-keys {}", publisher.fingerprint(key)));
        listing.stdout.lines().any(|line| line.starts_with("pub:") && !line.starts_with("pub:e"))
    };
    let is_rpm = kind.manager != "apt";

    set_expiry("20260102", "1d");
    site.install(&site.build_kube_repo("1.34", "expired"));
    set_expiry("20260201", "50y");
    site.release("1.34.3", "2.1.0");
    let attempt = format!("{}; {} kubectl", kind.refresh, kind.install);
    // zypper alone takes an extended key from the repository.
    assert_eq!(node.try_run(&attempt).code == Some(0), kind.manager == "zypper");
    site.install(&site.build_kube_repo("1.34", "extended"));
    node.run(&attempt);
    assert_eq!(in_gpg_keyring("ours"), is_rpm);

    // The steps of docs/changing-keys.md. Each kube-repo must be an upgrade with no new revision.
    publisher.key("next", "rsa2048 sign never");
    site.configure("'ours.pub', 'next.pub'", "");
    site.build_kube_repo("1.34", "both");
    site.publish("served/both", "ours");
    site.upgrade();
    publisher.sh("cp -r served/repo signed-with-old").ok();
    site.publish("--resign", "next");
    site.configure("'next.pub'", "");
    site.build_kube_repo("1.34", "one");
    site.publish("served/one", "next");
    site.upgrade();
    assert_eq!(node.run("grep -c BEGIN /usr/share/kube-repo/keys.asc"), "1\n");
    site.install("kubeadm");
    assert!(in_gpg_keyring("next") == is_rpm && !in_gpg_keyring("ours"));

    // Whoever has the dropped key can no longer serve this node.
    publisher.sh("rm -r served/repo; mv signed-with-old served/repo").ok();
    node.run("rm -rf /var/lib/apt/lists/*");
    assert_ne!(node.try_run(kind.refresh).code, Some(0));
    if is_rpm {
        let check = format!("rpm --checksig /srv/repo/{}/kubectl*.rpm", site.folder("v1.34"));
        node.try_run(&check).says(1, &["NOT OK"]);
    }
}

#[test]
fn dnf() {
    extended_then_replaced(&DNF);
}
