use crate::common::elf::Elf;
use crate::publisher::{DEB, Publisher, RPM};

/// Most tests publish kubelet without the plugins that it needs.
pub const PUBLISH: &str = "repo --out repo --key key.asc --allow uninstallable";
pub const DEBS: &str = "repo/v1.34/debian12/deb";
pub const RPMS: &str = "repo/v1.34/el9/rpm";

pub fn published() -> Publisher {
    let publisher = Publisher::new();
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    publisher
}

#[test]
fn lays_out_upstreams_shape_with_the_key_and_the_signed_manifest() {
    let publisher = Publisher::new();
    publisher.kubesmith("sign dist --key key.asc").ok();
    let report = publisher.kubesmith(&format!("{PUBLISH} dist --json")).exits(0).json();
    assert_eq!(report["repositories"][0]["added"][0], DEB);
    assert_eq!(report["repositories"][1]["path"], "v1.34/el9/rpm");
    let script = format!(
        "cmp {DEBS}/Release.key {RPMS}/repodata/repomd.xml.key
         cp {DEBS}/Release.key published.pub
         gpg --list-packets published.pub | (! grep secret)
         signed_by published.pub {DEBS}/Release {DEBS}/Release.gpg
         gpg --decrypt {DEBS}/InRelease | cmp - {DEBS}/Release
         cmp dist/el9/{RPM} {RPMS}/{RPM}
         grep -q $(sha256sum <{RPMS}/{RPM} | cut -c-64) {RPMS}/manifests/*.json
         signed_by published.pub {DEBS}/manifests/*.json"
    );
    publisher.sh(&script).ok();
    assert_eq!(publisher.versions("published"), ["1.34.3"; 2]);

    let before = publisher.files("repo");
    publisher.kubesmith(&format!("{PUBLISH} dist")).says(0, &["1 already there"]);
    assert!(publisher.files("repo") == before);
}

#[test]
fn merges_folders_into_channels_and_keeps_old_versions() {
    let publisher = published();
    publisher.write(&format!("{DEBS}/index.html"), "someone else's");
    publisher.build("1.34.4", "--out next");
    publisher.build("1.35.0", "--out next");
    publisher.write("arm/kubelet", Elf::kubernetes("kubelet", "v1.35.0").arch("arm64").bytes());
    publisher.kubesmith("build --binaries arm --distro el9 --out arm-dist").ok();
    publisher.write("tool/tool", Elf::plain("tool").bytes());
    publisher.write(
        "tool.toml",
        "[package.tool]\nversion = '1.0.0'\nsummary = 'Tool'\nfiles = [{ binary = 'tool' }]",
    );
    publisher
        .kubesmith("build --config tool.toml --binaries tool --distro el9 --out tool-dist")
        .ok();

    publisher.kubesmith(&format!("{PUBLISH} next arm-dist tool-dist next")).ok();
    publisher.kubesmith(&format!("{PUBLISH} tool-dist --channel testing")).ok();
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
    assert_eq!(publisher.read(&format!("{DEBS}/index.html")), "someone else's");
    let others = "for channel in v1.35 main testing; do yum_versions repo/$channel/el9/rpm key.pub; done | xargs";
    assert_eq!(publisher.sh(others).ok(), "1.35.0 1.35.0 1.0.0 1.0.0\n");
    publisher.refuses("repo", &format!("{PUBLISH} dist --channel ../up"), &["not a channel name"]);
}

#[test]
fn adding_a_package_opens_no_old_one_and_moves_the_date_on() {
    let publisher = published();
    publisher.build("1.34.4", "--out next");
    let date = format!("date +%s -d \"$(sed -n 's/^Date://p' {DEBS}/Release)\"");
    let script = format!(
        "first=$({date}); cp -r repo old
         strace -f -e trace=/^open -o trace kubesmith {PUBLISH} next >/dev/null
         test $({date}) -gt $first
         test $({date}) -le $(date +%s)
         for index in old/*/*/deb/by-hash/*/* old/*/*/rpm/repodata/*.gz; do cmp $index repo/${{index#old/}}; done"
    );
    publisher.sh(&script).ok();
    let opened = publisher.read("trace");
    assert!(opened.contains("kubelet-1.34.4") && !opened.contains("1.34.3"), "{opened}");
}

#[test]
fn a_clock_that_went_back_still_gives_a_later_date() {
    let publisher = Publisher::new();
    publisher.build("1.34.4", "--out next");
    publisher.sh(&format!("faketime -f '2090-01-01 00:00:00' kubesmith {PUBLISH} dist")).ok();
    publisher.kubesmith(&format!("{PUBLISH} next")).says(0, &["ahead of this machine's clock"]);
    let dates = publisher.sh(&format!("date +%Y/%S -d \"$(sed -n 's/^Date://p' {DEBS}/Release)\""));
    assert_eq!(dates.ok(), "2090/01\n");
}

#[test]
fn a_published_name_keeps_its_file() {
    let publisher = published();
    publisher.build("1.34.3", "--out other --compression gzip");
    publisher.build("1.34.4", "--out other");
    publisher.refuses(
        "repo",
        &format!("{PUBLISH} other"),
        &[DEB, "never changes", "--skip-existing"],
    );
    publisher.refuses("new", "repo dist other --out new --key key.asc", &[DEB, "never changes"]);

    let before = publisher.files(RPMS);
    let report =
        publisher.kubesmith(&format!("{PUBLISH} other --skip-existing --json")).exits(0).json();
    assert_eq!(report["repositories"][1]["skipped"][0], RPM);
    assert_eq!(publisher.files(RPMS)[RPM], before[RPM]);
    assert_eq!(publisher.versions("key"), ["1.34.3 1.34.4"; 2]);
}

#[test]
fn withdraws_a_version_and_leaves_nothing_of_it() {
    let publisher = Publisher::new();
    publisher.build("1.34.4", "--out next");
    publisher.kubesmith(&format!("{PUBLISH} dist next")).ok();
    for (flags, fault) in [
        ("--remove kubelet=1.34.9", "there is kubelet 1.34.3, 1.34.4"),
        ("--remove kublet=1.34.3", "no package there is called kublet"),
        ("--remove kubelet=1.34.3 --channel v1.35", "no repository in the channel v1.35"),
        ("--remove kubelet=1.34.3 dist", "would publish what --remove"),
    ] {
        publisher.refuses("repo", &format!("{PUBLISH} {flags}"), &[fault]);
    }
    publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3")).says(0, &["1 removed"]);
    assert_eq!(publisher.versions("key"), ["1.34.4"; 2]);
    publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.4-1")).ok();
    assert_eq!(publisher.versions("key"), [""; 2]);
    let left: Vec<_> = publisher.files("repo").into_keys().collect();
    let count = |part| left.iter().filter(|name| name.contains(part)).count();
    assert_eq!(
        [count("kubelet"), count("manifests"), count("by-hash"), count(".xml.gz")],
        [0, 0, 6, 9],
        "{left:#?}"
    );
}

#[test]
fn puts_back_what_was_deleted_by_hand() {
    let publisher = published();
    publisher
        .sh(&format!(
            "rm {DEBS}/InRelease {RPMS}/{RPM}; kubesmith {PUBLISH} dist; test -f {DEBS}/InRelease"
        ))
        .ok();
    assert_eq!(publisher.versions("key"), ["1.34.3"; 2]);
}

#[test]
fn never_signs_an_edited_catalog_or_overwrites_a_strangers_repository() {
    let publisher = published();
    let (again, catalog) = (format!("{PUBLISH} dist"), format!("{DEBS}/kubesmith-catalog.json"));
    publisher.sh(&format!("sed -i 's/Depends: /Depends: evil, /' {catalog}")).ok();
    publisher.refuses("repo", &again, &["does not match its signature"]);
    publisher.refuses("repo", &format!("{PUBLISH} --resign"), &["does not match its signature"]);
    publisher.write(&catalog, r#"{"schema": 2}"#);
    publisher.refuses("repo", &again, &["newer kubesmith"]);
    publisher.write(&catalog, "{");
    publisher.refuses("repo", &again, &[&catalog, "damaged"]);
    publisher.sh(&format!("rm {catalog}")).ok();
    publisher.refuses("repo", &again, &["with no kubesmith-catalog.json"]);
}

#[test]
fn a_manifest_cannot_publish_a_package_under_another_name() {
    let publisher = Publisher::new();
    publisher
        .sh(&format!(
            "mv dist/debian12/{{{DEB},InRelease}}; sed -i s/{DEB}/InRelease/ dist/manifest.json"
        ))
        .ok();
    publisher.refuses("repo", &format!("{PUBLISH} dist"), &["it is really", DEB]);
}

#[test]
fn prints_what_a_node_needs_with_a_key_and_without() {
    let publisher = Publisher::new();
    let url = "https://example.org/k8s";
    publisher
        .kubesmith(&format!("repo dist --out open --base-url {url} --allow unsigned,uninstallable"))
        .says(0, &["warning: unsigned", "Trusted: yes", "gpgcheck=0"]);
    publisher.kubesmith(&format!("{PUBLISH} dist --base-url {url}/")).says(
        0,
        &[
            &format!("-o /etc/apt/keyrings/kubernetes.asc {url}/v1.34/debian12/deb/Release.key\n"),
            &format!("Types: deb\nURIs: {url}/v1.34/debian12/deb/\nSuites: /\nSigned-By: "),
            &format!(
                "gpgcheck=1\nrepo_gpgcheck=1\ngpgkey={url}/v1.34/el9/rpm/repodata/repomd.xml.key\n"
            ),
        ],
    );
}

#[test]
fn a_version_that_clients_would_misplace_is_refused() {
    let publisher = Publisher::new();
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    publisher.build("1.34.3", "--revision 1a --out lettered");
    let reason = ["apt sorts 1.34.3-1a.debian12 below 1.34.3-1.debian12", "a higher number"];
    publisher.refuses("repo", &format!("{PUBLISH} lettered"), &reason);

    publisher.build("1.34.3", "--revision 1+fix1 --out fixed");
    publisher.kubesmith(&format!("{PUBLISH} fixed")).says(0, &["1 added"]);
    let ran = publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3-1+fix1"));
    assert_eq!(ran.ok().matches("1 removed").count(), 2);
}

#[test]
fn one_fix_is_one_advisory_where_the_release_field_has_a_suffix() {
    let publisher = Publisher::new();
    let fix = "{ version = '1-1', date = 2026-11-02, changes = ['A.'], fixes = ['CVE-2026-0001'] }";
    let next = format!("{{ version = '1-2', date = 2026-11-03, changes = ['B.'] }}, {fix}");
    for (revision, history) in [(1, fix), (2, &next)] {
        publisher.write(
            "kubesmith.toml",
            format!(
                "[package.agent]\nversion = '1'\nper-minor = true\nchangelog = [{history}]
                 files = [{{ content = 'a', path = '/opt/a' }}]"
            ),
        );
        publisher.build(
            "1.34.3",
            &format!("--distro el9 --package kubelet,agent --revision {revision}"),
        );
    }
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    let advisories = publisher.sh(&format!("zcat {RPMS}/repodata/*updateinfo*")).ok();
    assert!(advisories.contains("agent-1-1.kube1.34.el9"), "{advisories}");
    assert_eq!(advisories.matches("<update ").count(), 1, "{advisories}");
}

/// Needs createrepo_c.
mod slow {
    use super::*;

    #[test]
    fn yum_indexes_say_what_createrepo_would() {
        let publisher = Publisher::new();
        let config = r#"
            maintainer = "A & B <ab@example.org>"
            [package.kubelet]
            summary = "</summary> & \"é\" ]]>"
            provides = ["node-agent = 1.2-3"]
            conflicts = ["old < 2", "new > 3"]
            replaces = ["older <= 1"]
        "#;
        publisher.write("kubesmith.toml", config);
        publisher.build("1.34.0-rc.1", "--out odd --distro el9");
        publisher.kubesmith(&format!("{PUBLISH} odd")).ok();
        publisher
            .sh(&format!(
                "mkdir theirs; createrepo_c --no-database --general-compress-type gz -o theirs {RPMS}"
            ))
            .ok();
        for index in ["primary", "filelists", "other"] {
            // One tag a line. The time of a file is the only thing that they take from the disk.
            let [ours, theirs] = [RPMS, "theirs"].map(|folder| {
                let tidy = r#"sed -E 's/^ +//; s/ file="[0-9]+"//; s/ xmlns:rpm="[^"]+"//; s/&quot;/"/g' | sort -u"#;
                publisher.sh(&format!("zcat {folder}/repodata/*-{index}.xml.gz | {tidy}")).ok()
            });
            assert_eq!(ours, theirs, "{index}");
        }
    }
}
