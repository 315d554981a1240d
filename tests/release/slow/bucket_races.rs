//! Runs that meet in a bucket, that stall, and that are cut off.

use std::process::Command;

use super::bucket::{CHECK, PUBLISH, published};
use super::s3::{Fate, Server, is_write, target};
use crate::repo::{DEBS, RPMS};

/// Holds the first request that `is_wanted`. Without `conditions`, the store accepts any and checks none.
fn hold(server: &Server, conditions: bool, is_wanted: fn(&str) -> bool) {
    let mut folder = Some(server.publisher.root().to_owned());
    server.sh("rm -f held go delivered").ok();
    server.relay_by(move |head| {
        if !conditions && head.contains("\nif-") {
            return Fate::Answer(200);
        }
        folder.take_if(|_| is_wanted(head)).map_or(Fate::Pass, Fate::Hold)
    });
}

/// `first` is frozen with a request on its way, which arrives only after `second` has succeeded.
fn overtake(server: &Server, first: &str, second: &str, check: &str) {
    let script = format!(
        "{first} >first.log 2>&1 & first=$!; trap 'kill -KILL $first 2>/dev/null || cat first.log' EXIT
         await held; kill -STOP $first
         {second}
         touch go; await delivered HTTP
         {check}
         kill -CONT $first; wait $first; {CHECK}"
    );
    server.sh(&script).says(0, &["another run has changed the bucket"]);
}

fn is_catalog_write(head: &str) -> bool {
    head.starts_with("put") && target(head).ends_with("catalog.json")
}

#[test]
fn a_late_deletion_spares_a_package_that_another_run_has_published_again() {
    let server = published();
    hold(&server, true, |head| head.starts_with("post"));
    overtake(
        &server,
        &format!("{PUBLISH} --remove kubelet=1.34.3"),
        &format!("{PUBLISH} dist --restore kubelet=1.34.3"),
        &format!("{CHECK}; rclone copy s3:packages/k8s repo"),
    );
    assert_eq!(server.publisher.versions("key"), ["1.34.3"; 2]);
}

#[test]
fn two_runs_lose_nothing_on_a_store_that_ignores_conditions() {
    let server = published();
    for patch in 4..8 {
        server.publisher.build(&format!("1.34.{patch}"), &format!("--out {patch}"));
    }
    hold(&server, false, is_catalog_write);
    let script = format!(
        "{PUBLISH} 4 & first=$!; await held
         {PUBLISH} 5 2>second.log & second=$!; trap 'touch go' EXIT; await second.log 'waiting for another'
         touch go; wait $first; wait $second; {CHECK}"
    );
    server.sh(&script).says(0, &["lacks conditional writes"]);

    hold(&server, false, is_catalog_write);
    let listed = "kubesmith channel list s3://packages/k8s | grep -c 1.34.7 | grep -x 2";
    overtake(&server, &format!("{PUBLISH} 6"), &format!("{PUBLISH} 7"), listed);
    assert_eq!(server.versions("k8s", "key"), ["1.34.3 1.34.4 1.34.5 1.34.6 1.34.7"; 2]);
}

#[test]
fn a_late_upload_does_not_replace_another_runs_package_on_a_store_that_ignores_conditions() {
    let server = published();
    server.publisher.build("1.34.4", "--distro debian12 --out ours --compression gzip:1");
    server.publisher.build("1.34.4", "--distro debian12 --out theirs --compression xz:1");
    hold(&server, false, |head| head.starts_with("put") && target(head).ends_with(".deb"));
    overtake(
        &server,
        &format!("{PUBLISH} ours --skip-existing"),
        &format!("{PUBLISH} theirs"),
        CHECK,
    );
    assert_eq!(server.sh(&leftovers("k8s")).ok(), "");
}

#[test]
fn publishers_at_once_lose_nothing() {
    let server = published();
    for patch in 4..7 {
        server.publisher.build(&format!("1.34.{patch}"), &format!("--out {patch}"));
    }
    let script = format!(
        "for it in 4 5 6; do {PUBLISH} $it & runs+=($!); done; for run in ${{runs[@]}}; do wait $run; done; {CHECK}"
    );
    server.sh(&script).ok();
    assert_eq!(server.versions("k8s", "key"), ["1.34.3 1.34.4 1.34.5 1.34.6"; 2]);
}

/// An older kubesmith takes no turn, so only the store's conditions keep the two apart.
#[test]
fn a_writer_that_takes_no_turn_loses_nothing_either() {
    let server = published();
    server.publisher.build("1.34.4", "--out 4 --distro debian12");
    server.publisher.build("1.34.5", "--out 5 --distro debian12");
    server.sh("rclone copy s3:packages/k8s other; kubesmith repo 5 --key key.asc --out other").ok();
    hold(&server, true, is_catalog_write);
    let script = format!(
        "{PUBLISH} 4 & first=$!; trap 'touch go' EXIT; await held
         rclone copy --checksum other s3:packages/k8s; touch go; wait $first; {CHECK}"
    );
    server.sh(&script).says(0, &["another run has changed the bucket"]);
    assert_eq!(server.versions("k8s", "key")[0], "1.34.3 1.34.4 1.34.5");
}

/// Runs `command` in a copy of `before` under `prefix`, until its first write that ends in `last`.
fn cut_off(server: &Server, prefix: &str, command: &str, last: &'static str, is_killed: bool) {
    let pid_file = server.publisher.path("pid");
    let mut is_cut = false;
    server.relay_by(move |head| {
        if is_cut || !is_write(head) || !head.contains(last) {
            return Fate::Pass;
        }
        is_cut = true;
        if is_killed {
            let pid = std::fs::read_to_string(&pid_file).unwrap();
            Command::new("kill").args(["-KILL", pid.trim()]).status().unwrap();
        }
        Fate::Answer(403)
    });
    let script = format!(
        "rclone copy before s3:packages/{prefix}; echo $$ >pid; exec {command} --out s3://packages/{prefix}"
    );
    assert_eq!(server.sh(&script).code, if is_killed { None } else { Some(2) }, "at {last}");
    server.relay_by(|_| Fate::Pass);
}

/// Prints nothing if the prefix is sound and has no marker.
fn leftovers(prefix: &str) -> String {
    format!(
        "kubesmith channel check s3://packages/{prefix} >&2
         rclone lsf -R --files-only s3:packages/{prefix} | awk '/pending|kubesmith-(turns|uploads)/'"
    )
}

#[test]
fn a_first_run_for_any_distro_that_was_cut_off_is_found_at_its_own_place() {
    let server = Server::start();
    server.publisher.build_whole("1.34.3", "--distro any-deb --out any");
    server.sh("mkdir before").ok();
    let command = "kubesmith repo any --key key.asc --channel stable/v1.34";
    cut_off(&server, "k8s", command, "kubesmith-any-distro?", false);
    server.sh(CHECK).says(2, &["holds no repository"]);
    let finish = format!("{command} --out s3://packages/k8s >&2; {}", leftovers("k8s"));
    assert_eq!(server.sh(&finish).ok(), "");
}

mod sweep {
    use super::*;

    #[test]
    fn clients_can_use_a_bucket_whose_run_was_cut_off_and_the_next_run_finishes() {
        let server = published();
        server.publisher.build("1.34.4", "--out next");
        server.sh("rclone copy s3:packages/k8s before").ok();
        let command = "kubesmith repo next --remove kubelet=1.34.3 --key key.asc";
        // One write of each step. Between a signature and its index, only a run that lives can put things right.
        let cuts = [
            ("\nif-match", true),
            ("/pending/", true),
            (".deb?", false),
            (".rpm?", true),
            ("deb/kubesmith-catalog.json?", true),
            ("rpm/kubesmith-catalog.json?", false),
            ("catalog.json.asc?", true),
            ("/packages.gz?", false),
            ("/inrelease?", false),
            ("/release?", false),
            ("/repomd.xml.asc?", true),
            ("/repomd.xml?", false),
            ("post /", true),
            ("post /", false),
            ("delete /", true),
        ];
        for (nth, (last, is_killed)) in cuts.into_iter().enumerate() {
            cut_off(&server, &nth.to_string(), command, last, is_killed);
            let judge = format!(
                "rm -rf repo; rclone copy s3:packages/{nth} repo; apt_versions {DEBS} key.pub; yum_versions {RPMS} key.pub | grep 1.34"
            );
            let versions = server.sh(&judge).ok();
            assert_eq!(versions.lines().count(), 2, "at {last}: {versions}");
        }
        // Afterwards, so that the killed runs' turns have ended meanwhile.
        for (nth, (last, _)) in cuts.into_iter().enumerate() {
            let finish = format!(
                "{command} --out s3://packages/{nth} >&2; {}; rclone lsf -R s3:packages/{nth} | awk /kubelet.1.34.3/",
                leftovers(&nth.to_string())
            );
            assert_eq!(server.sh(&finish).ok(), "", "at {last}");
        }
    }
}
