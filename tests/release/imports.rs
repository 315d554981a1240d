//! `repo --import`, with packages that dpkg-deb and rpmbuild made.

use crate::common::elf::Elf;
use crate::publisher::Publisher;
use crate::repo::{DEBS, PUBLISH, RPMS, published};

const IMPORT: &str = "repo --out repo --key key.asc --channel v1.34 --distro debian12,el9 --import";

/// Writes `theirs.deb`, with these fields after the usual ones.
fn deb(publisher: &Publisher, arch: &str, fields: &str, binary: Elf) {
    publisher.write("root/usr/bin/tool", binary.bytes());
    let control = format!(
        "Package: tool\nVersion: 2:1.0+ds-3\nArchitecture: {arch}\nMaintainer: A <a@example.org>\nDescription: <b> & $x\n{fields}"
    );
    publisher.write("root/DEBIAN/control", control);
    publisher.sh("dpkg-deb --root-owner-group --nocheck -Zzstd --build root theirs.deb").ok();
}

#[test]
fn others_packages_are_served_promoted_and_withdrawn_like_ours() {
    let publisher = published();
    deb(&publisher, "amd64", "Depends: libc6 (>= 2.34), libseccomp2\n", Elf::plain("tool"));
    let spec = "Name: Their_Tool\nEpoch: 2\nVersion: 1.0\nRelease: 3\nSummary: </summary> ]]> &\nLicense: MIT\nBuildArch: noarch\nRequires: (curl or wget)\n%description\n<x>\n%files\n";
    publisher.write("tool.spec", spec);
    publisher.sh("rpmbuild --quiet -bb --define \"_topdir $PWD/top\" tool.spec; mv top/RPMS/*/*.rpm theirs.rpm").ok();
    let import = format!("{IMPORT} theirs.deb --import theirs.rpm");
    publisher.kubesmith(&import).says(0, &["1 added"]);
    publisher.kubesmith(&import).says(0, &["1 already there"]);
    let script = format!(
        "cmp theirs.deb {DEBS}/tool_1.0+ds-3_amd64.deb; rpms_signed_by key.pub {RPMS}/Their_Tool-1.0-3.noarch.rpm
         apt_versions {DEBS} key.pub; yum_versions {RPMS} key.pub
         zcat {RPMS}/repodata/*primary* | grep -F '&lt;/summary&gt; ]]&gt; &amp;'"
    );
    publisher.sh(&script).ok();

    publisher.kubesmith("channel promote repo --key key.asc --from v1.34 --to tools tool=1.0+ds their_tool=2:1.0-3").ok();
    publisher.kubesmith("channel check repo --channel tools").ok();
    publisher.kubesmith(&format!("{PUBLISH} --remove tool=1.0+ds,Their_Tool=1.0")).ok();
    publisher.kubesmith(&import).says(0, &["1 kept out"]);
}

#[test]
fn a_package_must_suit_its_distro_and_architecture_and_keep_to_its_own_fields() {
    let publisher = published();
    let tool = || Elf::plain("tool");
    for (arch, fields, binary, fault) in [
        ("armhf", "", tool(), "Kubernetes has no such architecture"),
        ("amd64", "", tool().arch("arm64"), "/usr/bin/tool is built for arm64"),
        ("all", "", tool(), "is built for amd64"),
        ("amd64", "", tool().glibc("2.38"), "needs glibc 2.38"),
        ("amd64", "Depends: libc6 (>= 2.40)\n", tool(), "needs glibc 2.40"),
        ("amd64", "FileName: ../other.deb\n", tool(), "only an index may have"),
        ("amd64", "Note: a\rPackage: b\n", tool(), "control character"),
    ] {
        deb(&publisher, arch, fields, binary);
        publisher.refuses("repo", &format!("{IMPORT} theirs.deb"), &[fault]);
    }
    deb(&publisher, "amd64", "", tool());
    for (flags, fault) in [
        ("--channel main --distro el9", "--distro names none"),
        ("--channel main --distro debian11", "compressed with zstd"),
        ("--channel main --distro debain12", "did you mean"),
        ("--distro debian12", "needs --channel"),
        ("--channel main", "--distro"),
    ] {
        publisher.refuses("repo", &format!("{PUBLISH} --import theirs.deb {flags}"), &[fault]);
    }
    publisher.refuses("repo", &format!("{IMPORT} key.pub"), &["not a deb or an rpm"]);
}

#[test]
fn an_rpm_must_ask_for_no_more_than_the_distros_rpm_has() {
    let publisher = published();
    let build = |version: &str, flags: &str| {
        let spec = format!(
            "Name: tool\nVersion: {version}\nRelease: 1\nSummary: A tool\nLicense: MIT\nBuildArch: noarch\n%description\nIt.\n%files\n"
        );
        publisher.write("tool.spec", spec);
        let rpmbuild = "rpmbuild --quiet -bb --define \"_topdir $PWD/top\" --define '_binary_payload w1.gzdio'";
        publisher.sh(&format!("{rpmbuild} {flags} tool.spec; mv top/RPMS/*/*.rpm theirs.rpm")).ok();
    };
    let import = |distro| format!("{PUBLISH} --channel main --import theirs.rpm --distro {distro}");
    build("1.0^git1", "");
    let reason =
        "it needs rpmlib(CaretInVersions) from rpm 4.14 or later, and the distro has rpm 4.11";
    publisher.refuses("repo", &import("el9,el7"), &["el7 cannot install theirs.rpm", reason]);
    publisher.kubesmith(&import("el9")).says(0, &["1 added"]);

    // rpmbuild marks such a package so that no rpm installs it.
    build("2.0", "--short-circuit");
    publisher.refuses(
        "repo",
        &import("el9"),
        &["rpmlib(ShortCircuited), which rpm 4.16 does not have"],
    );
}
