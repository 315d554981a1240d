//! Where a withdrawal holds, what `--restore` brings back, and how long old indexes stay.

use super::{CHECK, PROMOTE, PRUNE, REPO, with_builds};
use crate::publisher::{DEB, RPM};
use crate::repo::{DEBS, RPMS};

#[test]
fn a_pruned_file_comes_back_whole_for_as_long_as_the_store_has_it() {
    let publisher = with_builds(&["1.34.3", "1.34.4"]);
    publisher.kubesmith(&format!("{REPO} dist")).ok();
    let published = publisher.files("repo");
    let restore = format!("{REPO} --restore kubelet=1.34.3");
    // No run came between, so it is still there after its day.
    publisher
        .sh(&format!("kubesmith {PRUNE}; faketime -f +2d kubesmith {restore}"))
        .says(0, &["1 added, 1 restored"]);
    let restored = publisher.files("repo");
    for (name, bytes) in published.iter().filter(|(name, _)| name.contains("1.34.3")) {
        assert!(restored[name] == *bytes, "{name}");
    }
    publisher.kubesmith(CHECK).ok();

    publisher
        .sh(&format!("for day in 3 5; do faketime -f +${{day}}d kubesmith {PRUNE}; done"))
        .ok();
    assert!(publisher.files("repo").keys().all(|name| !name.contains("1.34.3")));
    publisher.refuses("repo", &restore, &[DEB, "is no longer in repo", "give the build folder"]);
    publisher.sh(&format!("faketime -f +6d kubesmith {restore} dist")).says(0, &["1 restored"]);
    publisher.kubesmith(CHECK).ok();
}

#[test]
fn a_withdrawal_holds_in_channels_that_never_had_the_file() {
    let publisher = with_builds(&["1.34.3", "1.34.4"]);
    let script = format!(
        "kubesmith {REPO} dist --channel testing; kubesmith {REPO} --remove kubelet=1.34.3"
    );
    publisher.sh(&script).ok();
    publisher.kubesmith(&format!("{REPO} dist --channel stable")).says(0, &["1 kept out"]);
    let import = format!("{REPO} --import dist/el9/{RPM} --distro el9 --channel edge");
    publisher.kubesmith(&import).says(0, &["1 kept out"]);
    assert!(
        publisher.files("repo").keys().all(|it| !it.contains("1.34.3") && !it.contains("edge"))
    );

    // Restored in one channel, it stays withdrawn from the others.
    publisher.kubesmith(&format!("{REPO} dist --channel testing --restore kubelet=1.34.3")).ok();
    let promote = format!("{PROMOTE} --from testing --to stable");
    publisher.kubesmith(&promote).says(0, &["1 kept out"]);
    publisher.refuses("repo", &format!("{promote} kubelet=1.34.3"), &["was withdrawn"]);
    publisher.kubesmith(&format!("{REPO} --restore kubelet=1.34.3")).ok();
    publisher.kubesmith(&promote).says(0, &["1 added"]);
}

#[test]
fn a_withdrawn_revision_stays_out_of_a_distro_that_comes_later_unless_one_was_named() {
    let publisher = with_builds(&["1.34.3", "1.34.4"]);
    for version in ["1.34.3", "1.34.4"] {
        publisher.build_whole(version, "--distro debian13 --out later");
    }
    publisher.build_whole("1.34.3", "--distro debian13 --revision 2 --out later");
    let script = format!(
        "kubesmith {REPO} dist; kubesmith {REPO} --remove kubelet=1.34.3,kubelet=1.34.4-1.el9
         kubesmith {REPO} later"
    );
    publisher.sh(&script).says(0, &["1 kept out"]);
    let mut kubelets = publisher.listed("v1.34/debian13/deb");
    kubelets.retain(|package| package.starts_with("kubelet"));
    assert_eq!(kubelets, ["kubelet 1.34.4-1", "kubelet 1.34.3-2"]);

    // One distro's build is let in again, and may then be promoted.
    let script = format!(
        "kubesmith {REPO} dist --restore kubelet=1.34.3-1.el9
         kubesmith {PROMOTE} --from v1.34 --to stable"
    );
    publisher.sh(&script).ok();
    assert_eq!(publisher.listed("stable/el9/rpm")[0], "kubelet 1.34.3-1");
}

#[test]
fn a_withdrawal_from_one_channel_holds_there_alone_and_is_restored_from_another() {
    let publisher = with_builds(&["1.34.3"]);
    let script = format!(
        "kubesmith {REPO} dist; kubesmith {REPO} --remove kubelet=1.34.3 --channel v1.34
         kubesmith {REPO} dist --channel edge"
    );
    publisher.sh(&script).ok();
    assert_eq!(publisher.listed("edge/el9/rpm")[0], "kubelet 1.34.3-1");
    publisher.kubesmith(&format!("{REPO} --restore kubelet=1.34.3")).says(0, &["1 restored"]);
    assert_eq!(publisher.versions("key"), ["1.34.3"; 2]);
    publisher.kubesmith(CHECK).ok();
    let both = format!("{REPO} --restore kubelet=1.34.3 --remove kubelet=1.34.3-1");
    publisher.refuses("repo", &both, &["both match"]);
}

#[test]
fn replaced_indexes_stay_a_day_and_never_cause_a_write() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.kubesmith(&format!("{REPO} dist")).ok();
    let first = publisher.sh(&format!("ls {DEBS}/by-hash/*/* {RPMS}/repodata/*.gz")).ok();
    let publish_later = |version: &str, later: &str| {
        publisher.build(version, "");
        publisher.sh(&format!("faketime -f +{later} kubesmith {REPO} dist")).ok();
        first.lines().filter(|name| publisher.path(name).exists()).count()
    };
    for (version, later) in [("1.34.4", "10"), ("1.34.5", "20"), ("1.34.6", "23h")] {
        assert_eq!(publish_later(version, later), 5);
    }
    let before = publisher.files("repo");
    publish_later("1.34.6", "25h");
    assert!(publisher.files("repo") == before);
    assert_eq!(publish_later("1.34.7", "25h"), 0);
}
