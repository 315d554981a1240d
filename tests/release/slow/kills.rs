//! SIGKILL at each rename, and at points before, between and after.

use crate::publisher::Publisher;
use crate::repo::{DEBS, PUBLISH, RPMS, published};

/// Kills `args` at every `stride`th call of each kind.
/// Each run starts from the same `folder`, and `check` follows it.
fn kill_throughout(publisher: &Publisher, folder: &str, args: &str, check: impl Fn()) {
    publisher.sh(&format!("cp -a {folder} pristine; sleep 1")).ok();
    let reset = || publisher.sh(&format!("rm -r {folder}; cp -a pristine {folder}")).ok();
    for (syscall, stride) in
        [("rename", 1), ("unlink", 12), ("link", 10), ("fdatasync", 8), ("write", 15)]
    {
        for nth in (1..).step_by(stride) {
            reset();
            if !publisher.kill_at(args, syscall, nth) {
                assert!(nth > 1 || syscall == "link", "`{args}` never called {syscall}");
                break;
            }
            check();
        }
    }
}

#[test]
fn the_next_sign_finishes_a_killed_one() {
    let (publisher, args) = (Publisher::new(), "sign dist --key key.asc");
    publisher.sh("cp -a dist whole; kubesmith sign whole --key key.asc").ok();
    kill_throughout(&publisher, "dist", args, || {
        let whole_files = "rpmkeys --nosignature --checksig dist/el9/*.rpm
            for signature in $(find dist -name '*.asc'); do signed_by key.pub ${signature%.asc}; done";
        publisher.sh(whole_files).ok();
        publisher.kubesmith(args).ok();
        assert!(publisher.files("dist") == publisher.files("whole"));
    });
}

#[test]
fn repo_finishes_a_killed_sign_before_it_reads() {
    let publisher = Publisher::new();
    assert!(publisher.kill_at("sign dist --key key.asc", "rename", 3));
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    assert_eq!(publisher.versions("key"), ["1.34.3"; 2]);
}

/// Adds a version and replaces the key in one run, so that every file of both repositories changes.
#[test]
fn clients_see_a_killed_repo_run_whole_or_not_at_all() {
    let publisher = published();
    publisher.key("new", "ed25519 sign never");
    publisher.build("1.34.4", "--out next");
    let args =
        "repo next --out repo --key new.asc --resign --old-key key.pub --allow uninstallable";
    kill_throughout(&publisher, "repo", args, || {
        for (judge, folder, key) in
            [("apt", DEBS, "Release.key"), ("yum", RPMS, "repodata/repomd.xml.key")]
        {
            let versions = publisher
                .sh(&format!("{judge}_versions {folder} {folder}/{key} | sort | xargs"))
                .ok();
            assert!(["1.34.3\n", "1.34.3 1.34.4\n"].contains(&&*versions), "{versions}");
        }
        publisher.kubesmith(args).ok();
        assert_eq!(publisher.versions("new"), ["1.34.3 1.34.4"; 2]);
        assert!(!publisher.path("repo/.kubesmith-work").exists());
    });
}
