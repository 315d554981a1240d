//! `build --source`, judged by Debian's and rpm's own tools. slow/rebuilding.rs builds from it.

use crate::common::elf::Elf;
use crate::publisher::Publisher;
use crate::repo::{DEBS, PUBLISH};

const DSC: &str = "dist/debian12/kubelet_1.34.3-1.debian12.dsc";
const CHANGES: &str = "dist/debian12/kubelet_1.34.3-1.debian12_amd64.changes";
const SRPM: &str = "dist/el9/kubelet-1.34.3-1.el9.src.rpm";

fn signed() -> Publisher {
    let publisher = Publisher::new();
    publisher.write("kubesmith.toml", "maintainer = 'A Packager <a@example.org>'");
    publisher.build_whole("1.34.3", "--source");
    publisher.kubesmith("sign dist --key key.asc").ok();
    publisher
}

#[test]
fn they_are_reproducible_signed_once_and_opened_like_any_package() {
    let publisher = signed();
    let before = publisher.files("dist");
    publisher.build_whole("1.34.3", "--source");
    publisher.kubesmith("sign dist --key key.asc").ok();
    assert!(publisher.files("dist") == before);
    publisher
        .sh(&format!(
            "rpms_signed_by key.pub {SRPM}; cd dist; sha256sum --check --strict SHA256SUMS"
        ))
        .ok();
    publisher
        .kubesmith("reproduce dist --binaries bin-1.34.3 --binaries cni --against dist")
        .says(0, &[".src.rpm", ".changes"]);

    publisher
        .kubesmith(&format!("inspect {DSC}"))
        .says(0, &["deb source", "/debian/rules", "/binaries/amd64/kubelet  (amd64, 1.34.3"]);
    publisher.kubesmith(&format!("inspect {SRPM}")).says(0, &["rpm source", "/kubelet.spec"]);
    publisher.build("1.34.3", "--source --revision 2");
    for old in [DSC, SRPM] {
        let new = old.replace("3-1", "3-2");
        publisher.kubesmith(&format!("diff {old} {new}")).says(1, &["1.34.3-2"]);
        publisher.kubesmith(&format!("diff {old} {old}")).ok();
    }
    publisher
        .kubesmith(&format!("diff {SRPM} dist/el9/kubelet-1.34.3-1.el9.x86_64.rpm"))
        .says(2, &["only one"]);
    publisher.kubesmith("lint dist").ok();

    // What was made from the replaced package would no longer build it.
    publisher.build("1.34.3", "--compression gzip");
    assert!([DSC, CHANGES, SRPM].iter().all(|it| !publisher.path(it).exists()));
}

#[test]
fn a_source_package_follows_its_packages_through_a_repository() {
    let publisher = signed();
    publisher.write("patched/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(9000).bytes());
    publisher
        .build("1.34.3", "--source --revision 2 --binaries patched/kubelet --compression zstd");
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    let script = format!(
        "apt_sources {DEBS} key.pub kubelet=1.34.3-1.debian12 first; cmp first/*/binaries-1/amd64/kubelet bin-1.34.3/kubelet
         kubesmith channel promote repo --key key.asc --from v1.34 --to stable kubelet=1.34.3-2
         apt_sources repo/stable/debian12/deb key.pub kubelet second; cmp second/*/binaries-2/amd64/kubelet patched/kubelet
         kubesmith channel prune repo --key key.asc --keep 1; kubesmith channel check repo
         kubesmith reproduce dist --binaries bin-1.34.3 --binaries cni --binaries patched --against repo"
    );
    publisher.sh(&script).ok();
    let sources = || {
        publisher.kubesmith("channel list repo --channel v1.34 --json").json()["repositories"][1]["source-packages"].to_string()
    };
    assert_eq!(
        sources(),
        r#"["kubelet-1.34.3-2.el9.src.rpm","kubernetes-cni-1.3.0-1.el9.src.rpm"]"#
    );
    publisher.kubesmith(&format!("{PUBLISH} --remove kubelet=1.34.3,kubernetes-cni=1.3.0")).ok();
    assert_eq!(sources(), "[]");
    assert!(!publisher.path(&format!("{DEBS}/Sources")).exists());
}

#[test]
fn what_a_source_package_cannot_express_is_refused_by_name() {
    let publisher = Publisher::new();
    publisher.write("arm/kubelet", Elf::kubernetes("kubelet", "v1.34.3").arch("arm64").bytes());
    publisher.write("arch.j2", "{{ arch }}");
    for (distro, config, reason) in [
        ("debian12", "maintainer = 'Nobody'", "Name <address>"),
        (
            "debian12",
            "package.kubelet.users = [{ name = 'kube', home = '/var/lib/kube' }]",
            "/var/lib/kube belongs to kube:kube",
        ),
        ("el9", "package.kubelet.description = \"a\\n%post\\nrm -r /\"", "the line \"%post\""),
        ("el9", "package.kubelet.description = \"a\\n  %if 0\"", "the line \"  %if 0\""),
        ("el9", "package.kubelet.description = \"a\\n# b\"", "the line \"# b\""),
        ("el9", "package.kubelet.files = [{ path = '/opt/%name', content = '' }]", "/opt/%name"),
        (
            "el9",
            "package.kubelet.files = [{ path = '/opt/arch', template = 'arch.j2' }]",
            "/opt/arch differs between amd64 and arm64",
        ),
    ] {
        publisher.write("kubesmith.toml", config);
        let build =
            format!("build --binaries bin-1.34.3 --binaries arm --distro {distro} --dry-run");
        publisher.kubesmith(&build).ok();
        publisher
            .kubesmith(&format!("{build} --source"))
            .says(2, &["a source package cannot express", "kubelet", reason]);
    }
}

#[test]
fn a_tarball_is_compared_with_its_own_distros_copy() {
    let publisher = Publisher::new();
    let arm = crate::common::elf::Elf::kubernetes("kubelet", "v1.34.3").arch("arm64");
    publisher.write("arm/kubelet", arm.bytes());
    let script = "kubesmith build --source --out two --binaries bin-1.34.3 --distro debian12
        kubesmith build --source --out two --binaries arm --distro debian13
        kubesmith reproduce two --binaries bin-1.34.3 --binaries arm --against two";
    publisher.sh(script).ok();
}

/// Needs devscripts, dput and reprepro.
mod slow {
    use super::*;

    #[test]
    fn debians_archive_tools_accept_an_upload_and_refuse_a_tampered_one() {
        let publisher = signed();
        publisher.write(
            "dput.cf",
            format!(
                "[here]\nmethod = local\nincoming = {}\n",
                publisher.path("incoming").display()
            ),
        );
        let fingerprint = publisher.fingerprint("key");
        publisher.write(
            "archive/conf/distributions",
            "Codename: stable\nArchitectures: source amd64\nComponents: main\nUploaders: uploaders\n",
        );
        publisher
            .write("archive/conf/uploaders", format!("allow * by key {}\n", &fingerprint[24..]));
        publisher.sh("mkdir incoming; gpg --export key >keyring.gpg").ok();
        let judges = [
            format!("dscverify --no-default-keyrings --keyring $PWD/keyring.gpg {CHANGES}"),
            format!("dput --force --config dput.cf here {CHANGES}"),
            format!(
                "rm -rf archive/db archive/pool; reprepro -b archive include stable {CHANGES}; reprepro -b archive list stable"
            ),
            format!("rm -rf unpacked; dpkg-source --require-strong-checksums -x {DSC} unpacked"),
        ];
        publisher
            .sh(&judges.join("\n"))
            .says(0, &["source: kubelet 1.34.3-1.debian12", "amd64: kubelet"]);
        publisher
            .sh("cmp unpacked/binaries-1/amd64/kubelet bin-1.34.3/kubelet; ls incoming/*.buildinfo")
            .ok();
        publisher.corrupt("dist/debian12/kubelet_1.34.3.orig-binaries-1.tar.xz");
        for judge in judges {
            assert_ne!(publisher.sh(&judge).code, Some(0), "{judge}");
        }
        publisher.kubesmith(&format!("inspect {DSC}")).says(2, &["does not match its checksum"]);
    }
}
