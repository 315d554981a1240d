//! Several minors in one repository, and `channel list`, `promote` and `prune`.

use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS, published};

const TO_TESTING: &str = "repo dist --out repo --key key.asc --channel testing/{minor}";
const PROMOTE: &str =
    "channel promote repo --key key.asc --from testing/{minor} --to stable/{minor}";
const PRUNE: &str = "channel prune repo --key key.asc --keep";
const CHECK: &str = "channel check repo";
const CNI: &str = "kubernetes-cni 1.3.0-1";

fn with_builds(versions: &[&str]) -> Publisher {
    let publisher = Publisher::new();
    publisher.sh("rm -r dist").ok();
    versions.iter().for_each(|version| publisher.build_whole(version, ""));
    publisher
}

#[test]
fn each_minor_of_one_folder_gets_all_that_it_needs() {
    let publisher = with_builds(&["1.33.4", "1.34.3"]);
    // This one is built alone, and takes the plugins that the others brought.
    publisher.build("1.35.0", "");
    let ran = publisher.kubesmith(&format!("{PUBLISH} dist")).exits(0);
    assert_eq!(ran.stderr, "");
    for (minor, patch) in [("1.33", 4), ("1.34", 3), ("1.35", 0)] {
        assert_eq!(
            publisher.listed(&format!("v{minor}/el9/rpm")),
            [&format!("kubelet {minor}.{patch}-1"), CNI]
        );
    }
    publisher.kubesmith(CHECK).says(0, &["sound"]);
}

#[test]
fn a_name_that_the_distro_may_lack_fails_the_check_until_it_is_listed() {
    let publisher = with_builds(&[]);
    let recipe = "package.kubelet.depends = ['curl', 'acme-agent']\n";
    publisher.write("kubesmith.toml", recipe);
    publisher.build("1.34.3", "");
    publisher.kubesmith("repo dist --out repo --key key.asc").says(0, &["warning", "acme-agent"]);
    publisher
        .kubesmith(CHECK)
        .says(1, &["acme-agent", "unless el9 supplies it", "distro-supplies"]);
    publisher
        .write("kubesmith.toml", format!("{recipe}repository.distro-supplies = ['acme-agent']"));
    publisher.kubesmith(CHECK).ok();
}

#[test]
fn a_withdrawn_file_stays_out_until_it_is_restored() {
    let publisher = published();
    for _ in 0..2 {
        publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3")).ok();
    }
    publisher.kubesmith(&format!("{PUBLISH} dist")).says(0, &["1 kept out", "--restore"]);
    assert_eq!(publisher.versions("key"), [""; 2]);
    publisher.refuses(
        "repo",
        &format!("{PUBLISH} --restore kubelet=1.34.9"),
        &["there is kubelet 1.34.3"],
    );
    publisher
        .kubesmith(&format!("{PUBLISH} dist --restore kubelet=1.34.3"))
        .says(0, &["1 added, 1 restored"]);
    assert_eq!(publisher.versions("key"), ["1.34.3"; 2]);

    publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3")).ok();
    publisher.build("1.34.3", "--out other --compression gzip");
    publisher.kubesmith(&format!("{PUBLISH} other")).says(0, &["1 added", "was once here"]);
}

#[test]
fn a_revision_is_withdrawn_whatever_its_distros_tag_was() {
    let publisher = published();
    publisher.write("kubesmith.toml", "distro.el9.dist-tag = 'acme9'");
    publisher.build("1.34.3", "--out next --revision 2 --distro el9");
    publisher.kubesmith("repo next --out open --allow unsigned,uninstallable").ok();
    publisher.kubesmith(&format!("{PUBLISH} next")).ok();
    publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3-2")).says(0, &["1 removed"]);

    // As in a catalog of 0.1.0, which recorded only its first tag.
    let catalog = "open/v1.34/el9/rpm/kubesmith-catalog.json";
    let mut old = publisher.json(catalog);
    old["distro"]["dist-tag"] = "el9".into();
    old["packages"]["kubelet-1.34.3-2.acme9.x86_64.rpm"]
        .as_object_mut()
        .unwrap()
        .remove("dist-tag")
        .unwrap();
    publisher.write(catalog, old.to_string());
    publisher.refuses(
        "open",
        "repo --out open --allow unsigned --remove kubelet=1.34.3-2",
        &["dist-tag has changed", "write kubelet=1.34.3-2.acme9"],
    );
    publisher
        .kubesmith("repo --out open --allow unsigned --remove kubelet=1.34.3-2.acme9")
        .says(0, &["1 removed"]);
}

#[test]
fn a_published_manifest_holds_its_own_build_alone() {
    let publisher = with_builds(&[]);
    for patch in 0..4 {
        publisher.build(&format!("1.34.{patch}"), "");
        publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    }
    let script = format!(
        "for it in {DEBS}/manifests/*.json; do
             signed_by key.pub $it; grep -c '\"kubesmith\":' $it
             kubesmith reproduce $it --against repo $(printf -- '--binaries %s ' bin-*) >&2
         done"
    );
    assert_eq!(publisher.sh(&script).ok(), "1\n".repeat(4));
}

#[test]
fn promotion_moves_the_same_bytes_with_what_they_need() {
    let publisher = with_builds(&["1.33.4", "1.34.3", "1.34.4"]);
    publisher.kubesmith(TO_TESTING).ok();
    publisher
        .kubesmith(&format!("{PROMOTE} kubelet=1.34.3"))
        .says(0, &["stable/v1.34 is a new channel", "2 added"]);
    assert_eq!(publisher.listed("stable/v1.34/debian12/deb"), ["kubelet 1.34.3-1", CNI]);
    assert!(!publisher.path("repo/stable/v1.33").exists());
    publisher.sh(&format!("cmp repo/{{testing,stable}}/v1.34/el9/rpm/{RPM}; cmp dist/debian12/{DEB} repo/stable/v1.34/debian12/deb/{DEB}")).ok();

    publisher
        .kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3 --channel stable/{{minor}}"))
        .ok();
    publisher.refuses(
        "repo",
        &format!("{PROMOTE} kubelet=1.34.3"),
        &["was withdrawn", "--restore"],
    );
    publisher.kubesmith(PROMOTE).says(0, &["1 added, 1 kept out, 1 already there"]);
    let versions = "for minor in 33 34; do apt_versions repo/stable/v1.$minor/debian12/deb key.pub; done | xargs";
    assert_eq!(publisher.sh(versions).ok(), "1.33.4 1.34.4\n");
    publisher.kubesmith(&format!("{CHECK} --public-key key.pub")).ok();

    publisher.sh("sed s/^:-/-/ gnupg/openpgp-revocs.d/*.rev | gpg --import; export_key key").ok();
    publisher.kubesmith(&format!("{CHECK} --public-key key.pub")).says(1, &["is revoked"]);
}

#[test]
fn a_repository_that_lost_its_catalogs_is_not_taken_for_one_with_nothing_to_change() {
    let publisher = with_builds(&["1.34.3"]);
    publisher
        .sh(&format!("kubesmith {TO_TESTING}; find repo -name 'kubesmith*.json' -delete"))
        .ok();
    publisher.refuses("repo", &format!("{PUBLISH} --resign"), &["holds no repository with a"]);
}

#[test]
fn a_promotion_that_cannot_be_meant_is_refused() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.kubesmith(TO_TESTING).ok();
    publisher.kubesmith(&format!("{PUBLISH} dist --channel edge")).ok();
    for (flags, fault) in [
        ("--from tesitng/v1.34 --to stable", "did you mean `testing/v1.34`"),
        ("--from edge --to edge", "are both edge"),
        ("--from edge --to stable/{minor}", "which minor"),
        ("--from edge --to stable kubelet=1.34.9", "there is kubelet 1.34.3"),
        ("--from edge --to stable --channel other", "matches none"),
        ("--from edge --to a/../c", "not a channel name"),
    ] {
        publisher.refuses("repo", &format!("channel promote repo --key key.asc {flags}"), &[fault]);
    }
    publisher.refuses(
        "repo",
        "channel promote repo --from edge --to stable --allow unsigned",
        &["give that key"],
    );
    publisher.corrupt(&format!("repo/testing/v1.34/debian12/deb/{DEB}"));
    publisher.refuses("repo", PROMOTE, &[DEB, "no longer matches"]);
}

#[test]
fn pruning_keeps_what_the_newest_need_and_deletes_a_day_later() {
    let publisher = with_builds(&["1.34.3", "1.34.4"]);
    publisher.write("kubesmith.toml", "package.kubelet.depends = ['kubernetes-cni < 1.4']");
    publisher.build_whole("1.34.5", "--cni-version 1.9.1");
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    publisher.kubesmith(&format!("{PRUNE} 1")).says(0, &["2 pruned"]);
    assert_eq!(
        publisher.listed("v1.34/el9/rpm"),
        ["kubelet 1.34.5-1", "kubernetes-cni 1.9.1-1", CNI]
    );
    publisher.kubesmith(&format!("{PUBLISH} dist")).says(0, &["2 kept out"]);
    publisher.kubesmith(CHECK).ok();

    let files = [format!("{DEBS}/{DEB}"), format!("{RPMS}/{RPM}")];
    for (later, is_there) in [("+23h", true), ("+25h", false)] {
        publisher.sh(&format!("faketime -f {later} kubesmith {PRUNE} 1")).ok();
        assert_eq!(files.each_ref().map(|it| publisher.path(it).exists()), [is_there; 2]);
    }
    publisher.refuses("repo", &format!("{PRUNE} 0"), &["--keep"]);
}

#[test]
fn a_dry_run_says_what_would_change_and_changes_nothing() {
    let publisher = with_builds(&["1.34.3", "1.34.4"]);
    publisher
        .kubesmith(&format!("{TO_TESTING} --dry-run"))
        .says(0, &[&format!("would be added: testing/v1.34/el9/rpm/{RPM}")]);
    assert!(!publisher.path("repo").exists());
    publisher.kubesmith(TO_TESTING).ok();
    let before = publisher.files("repo");
    for (command, verb) in [
        (PROMOTE, "added"),
        (&format!("{PRUNE} 1"), "pruned"),
        (&format!("{PUBLISH} --remove kubelet=1.34.3"), "removed"),
    ] {
        publisher
            .on_read_only("repo", &format!("{command} --dry-run"))
            .says(0, &[&format!("would be {verb}"), DEB]);
    }
    assert!(publisher.files("repo") == before);
}

#[test]
fn the_config_names_the_channel_and_a_new_one_is_announced() {
    let publisher = with_builds(&["1.34.3"]);
    publisher.write("kubesmith.toml", "repository.channel = 'stable/{minor}'");
    assert_eq!(publisher.kubesmith(&format!("{PUBLISH} dist")).exits(0).stderr, "");
    let announcement = "stabel/v1.34 is a new channel in repo; the nearest there is stable/v1.34";
    publisher
        .kubesmith(&format!("{PUBLISH} dist --channel stabel/{{minor}}"))
        .says(0, &[announcement]);
    let listing = publisher.kubesmith("channel list repo --channel stable/{minor}").ok();
    assert!(
        listing.starts_with("stable/v1.34  debian12  kubelet         amd64   1.34.3-1.debian12\n"),
        "{listing}"
    );
    assert_eq!(listing.lines().count(), 4);
    publisher.kubesmith("channel check nowhere").says(2, &["holds no repository"]);
    publisher.kubesmith("channel list gs://bucket").says(2, &["s3://BUCKET"]);
}
