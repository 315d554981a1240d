use crate::common::elf::Elf;
use crate::mirror::{self, Mirror};
use crate::publisher::{DEB, Publisher, RPM};
use crate::repo::{DEBS, PUBLISH, RPMS};

const REPRODUCE: &str = "reproduce dist/manifest.json --binaries bin-1.34.3";

#[test]
fn needs_the_manifest_and_the_binaries_alone() {
    let publisher = Publisher::new();
    let config = r#"
        revision = "7"
        compression = "zstd:5"
        vars = { site = "edge", ratio = 0.1 }
        kubelet = { extra-args = { v = 2, address = "::" } }
        [package.kubelet]
        name = "site-kubelet"
        files = [{ source = "blob", path = "/opt/blob" }, { template = "note.j2", path = "/etc/note" }]
    "#;
    publisher.write("site/kubesmith.toml", config);
    publisher.write("site/blob", b"\xff\0\r\n");
    publisher.write("site/note.j2", "{{ site }} {{ ratio }}\n");
    publisher.write("arm/kubelet", Elf::kubernetes("kubelet", "v1.34.3").arch("arm64").bytes());
    let script = "binaries='--binaries bin-1.34.3 --binaries arm'
        SOURCE_DATE_EPOCH=1700000000 kubesmith build $binaries --config site/kubesmith.toml --distro el9
        kubesmith sign dist --key key.asc
        mv dist/manifest.json alone.json; rm -r dist site
        echo 'revision = \"9\"' >kubesmith.toml
        mkdir tmp; TMPDIR=tmp SOURCE_DATE_EPOCH=1800000000 kubesmith reproduce alone.json $binaries; rmdir tmp";
    publisher
        .sh(script)
        .says(0, &["site-kubelet-1.34.3-7.el9.aarch64.rpm", "reproduced 11 of 11 files"]);
    publisher
        .kubesmith("reproduce alone.json --binaries bin-1.34.3")
        .says(2, &["kubelet 1.34.3 for arm64", "--binaries"]);
}

#[test]
fn names_an_input_with_one_byte_changed() {
    let publisher = Publisher::new();
    let intact = std::fs::read(publisher.path("bin-1.34.3/kubelet")).unwrap();
    // The first byte leaves it no ELF file at all.
    for index in [0, intact.len() / 2, intact.len() - 1] {
        let mut bytes = intact.clone();
        bytes[index] ^= 1;
        publisher.write("bin-1.34.3/kubelet", bytes);
        publisher
            .kubesmith(REPRODUCE)
            .says(1, &["bin-1.34.3/kubelet is not the kubelet", "reproduced 0 of 5"]);
    }
    let report = publisher.kubesmith(&format!("{REPRODUCE} --json")).exits(1).json();
    assert_eq!(report["reproduced"], false);
    assert_eq!(report["files"][0]["status"], "input-differs");
    assert_eq!(
        report["inputs"][0]["found-sha256"],
        publisher.sh("sha256sum bin-*/kubelet").ok()[..64]
    );
}

#[test]
fn needs_no_input_of_a_package_that_was_replaced() {
    let publisher = Publisher::new();
    publisher.write("bin-1.34.3/kubectl", Elf::kubernetes("kubectl", "v1.34.3").bytes());
    let build = "build --binaries bin-1.34.3 --distro debian12,el9";
    publisher.kubesmith(build).ok();
    publisher.write("bin-1.34.3/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(9000).bytes());
    publisher.kubesmith(&format!("{build} --package kubelet")).ok();
    publisher.kubesmith(REPRODUCE).says(0, &["reproduced 10 of 10"]);
}

#[test]
fn shows_the_diff_when_the_manifest_does_not_tell_the_whole_truth() {
    let publisher = Publisher::new();
    publisher.sh(r#"sed -i 's/Unnamed packager/Someone else/; s/"kubesmith": ".*"/"kubesmith": "0.0.1"/' dist/manifest.json"#).ok();
    let phrases =
        ["came from kubesmith 0.0.1", "Unnamed packager", "Someone else", "reproduced 1 of 5"];
    publisher.kubesmith(REPRODUCE).says(1, &phrases);
    publisher.sh("rm -r dist/*/").ok();
    publisher.kubesmith(REPRODUCE).says(1, &["in the manifest", "rebuilt"]);
}

#[test]
fn compares_published_rpms_without_their_signatures() {
    let publisher = Publisher::new();
    publisher.key("rsa", "rsa2048 sign never");
    publisher.kubesmith(&format!("{PUBLISH} dist")).ok();
    let against =
        format!("kubesmith reproduce {RPMS}/manifests/*.json --binaries bin-1.34.3 --against repo");
    publisher.sh(&against).says(0, &["reproduced 3 of 3"]);
    let rpmsign = "rpmsign --define '_gpg_name =rsa' --define \"__gpg $(command -v gpg)\" --resign";
    publisher
        .sh(&format!("{rpmsign} {RPMS}/{RPM}; rpms_signed_by rsa.pub {RPMS}/{RPM}; {against}"))
        .ok();

    publisher.write("kubesmith.toml", "[kubelet.extra-args]\nanonymous-auth = true");
    publisher.build("1.34.3", "--out evil");
    publisher.sh(&format!("kubesmith sign evil --key key.asc; cp evil/el9/{RPM} {RPMS}")).ok();
    publisher
        .sh(&against)
        .says(1, &["published copy differs", "anonymous-auth", "reproduced 2 of 3"]);
    publisher.write(&format!("{DEBS}/{DEB}"), "cut short");
    publisher.sh(&against).says(1, &["reproduced 2 of 3"]);
}

#[test]
fn never_passes_for_want_of_anything_to_compare() {
    let publisher = Publisher::new();
    publisher.build("1.34.4", "--out other");
    publisher
        .kubesmith(&format!("{REPRODUCE} --against other"))
        .says(2, &["none of the manifest's packages"]);
    publisher.write("empty.json", r#"{"schema": 1, "builds": []}"#);
    publisher.kubesmith("reproduce empty.json").says(2, &["lists no package"]);
    publisher.kubesmith("reproduce dist").says(2, &["not among the inputs"]);
    publisher.kubesmith("reproduce key.pub").says(2, &["not a kubesmith manifest"]);
}

#[test]
fn downloads_again_what_the_build_downloaded_and_nothing_else() {
    let mirror = Mirror::new();
    mirror.sandbox.write("bin/kubeadm", Elf::kubernetes("kubeadm", "v1.34.3-acme").bytes());
    mirror
        .kubesmith(
            "build --binaries bin --download kubelet,cri-tools,kubernetes-cni --cni-version 1.9.1",
        )
        .ok();
    let (reproduce, requests) = ("reproduce dist --binaries bin", mirror.server.requests());
    mirror.kubesmith(reproduce).says(0, &["reproduced 12 of 12"]);
    mirror.kubesmith("reproduce dist").says(2, &["kubeadm 1.34.3-acme"]);
    assert_eq!(mirror.server.requests(), requests, "the cache had it all");

    mirror.remove(".cache");
    mirror.publish(mirror::KUBELET, &mirror::other_kubelet(), "");
    mirror.kubesmith(reproduce).says(1, &["the download of kubelet", "reproduced 9 of 12"]);
}
