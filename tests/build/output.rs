//! The output folder, the manifest and the reports.

use std::os::unix::fs::MetadataExt;

use crate::common::Sandbox;
use crate::common::elf::Elf;
use crate::{BUILD, DEB, configured};

#[test]
fn the_manifest_describes_every_file_and_no_local_path() {
    let sandbox = Sandbox::with_binaries();
    let root = sandbox.root().display();
    sandbox.write("note", "text");
    sandbox.write("kubesmith.toml", format!("binaries = ['{root}/bin']\n[[package.kubelet.files]]\nsource = '{root}/note'\npath = '/opt/note'"));
    let report = sandbox.kubesmith("build --json").exits(0).json();
    let manifest = sandbox.json("dist/manifest.json");
    let build = &manifest["builds"][0];
    assert_eq!((&report["schema"], &manifest["schema"]), (&1.into(), &1.into()));
    let mut artifacts = build["artifacts"].clone();
    for artifact in artifacts.as_array_mut().unwrap() {
        for key in ["plan-sha256", "record"] {
            artifact.as_object_mut().unwrap().remove(key).unwrap();
        }
    }
    assert_eq!(report["artifacts"], artifacts);
    assert_eq!(report["left-out"]["cri-tools"][0], "amd64");
    assert_eq!(build["artifacts"].as_array().unwrap().len(), 12);

    let artifact = &build["artifacts"][2];
    assert_eq!(format!("dist/{}", artifact["path"].as_str().unwrap()), DEB);
    assert_eq!(artifact["size"], sandbox.path(DEB).metadata().unwrap().len());
    assert_eq!(artifact["sha256"], sandbox.sh(&format!("sha256sum {DEB}")).ok()[..64]);
    assert_eq!(
        build["inputs"][2]["files"][0]["sha256"],
        sandbox.sh("sha256sum bin/kubelet").ok()[..64]
    );
    assert!(!sandbox.read("dist/manifest.json").contains(&root.to_string()));
    assert_eq!(
        sandbox.sh("cd dist; sha256sum -c SHA256SUMS").ok().lines().count(),
        sandbox.files("dist").len() - 2
    );
}

#[test]
fn the_summary_names_what_was_left_out_and_the_next_step() {
    let sandbox = Sandbox::with_binaries();
    let phrases = [
        DEB,
        "Built 6 packages",
        "cri-tools, kubernetes-cni",
        "kubelet depends on kubernetes-cni",
        "Next: kubesmith verify dist",
    ];
    sandbox.kubesmith(BUILD).says(0, &phrases);
}

#[test]
fn a_dry_run_lists_what_a_real_one_writes_and_writes_nothing() {
    let sandbox = Sandbox::with_binaries();
    let paths = |flag| {
        let report = sandbox.kubesmith(&format!("{BUILD} --json {flag}")).exits(0).json();
        report["artifacts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["path"].clone())
            .collect::<Vec<_>>()
    };
    let listed = paths("--dry-run");
    assert!(!sandbox.path("dist").exists());
    assert_eq!(listed, paths(""));
}

#[test]
fn a_second_build_adds_keeps_and_replaces() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).ok();
    let inode = || sandbox.path(DEB).metadata().unwrap().ino();
    let first = inode();
    sandbox.write("dist/manifest.json.asc", "signature");
    let before = sandbox.files("dist");
    sandbox.kubesmith(BUILD).ok();
    assert_eq!((inode(), sandbox.files("dist")), (first, before));

    sandbox.kubesmith("build --binaries bin --distro debian12,debian13").ok();
    assert_eq!(inode(), first);
    assert!(!sandbox.path("dist/manifest.json.asc").exists());

    sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(5000).bytes());
    sandbox.kubesmith("build --binaries bin --distro debian12").ok();
    assert_ne!(inode(), first);
    assert_eq!(
        sandbox
            .read("dist/manifest.json")
            .matches("\"format\": \"deb\",\n          \"arch\"")
            .count(),
        6
    );
    assert_eq!(
        sandbox.sh("cd dist; sha256sum -c SHA256SUMS | grep -cE '(deb|rpm): OK'").ok(),
        "9\n"
    );
}

#[test]
fn only_what_has_changed_is_compressed_and_the_result_is_a_fresh_builds() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).ok();
    let kubelet = |size| Elf::kubernetes("kubelet", "v1.34.3").size(size).bytes();
    sandbox.write("other", [&kubelet(5000)[..4999], b"!"].concat());
    sandbox.write("longer", kubelet(5000));
    for (change, wanted) in [
        (":", ""),
        ("touch bin/*; rm -r dist/sbom dist/provenance", ""),
        ("cp longer bin/kubelet", "kubelet"),
        ("touch -r bin/kubelet other; cp -p other bin/kubelet", "kubelet"),
        ("printf x | dd of=$(echo dist/el9/kubeadm*) bs=1 seek=2000 conv=notrunc", "kubeadm"),
        ("rm dist/debian12/kubectl*", "kubectl"),
        ("echo 'package.kubectl.summary = \"Other\"' >kubesmith.toml", "kubectl"),
        ("echo 'package.kubelet.service.restart-delay = \"3s\"' >>kubesmith.toml", "kubelet"),
        ("echo 'xz-filter = false' >>kubesmith.toml", "kubeadm kubectl kubelet"),
        ("echo 'compression = \"xz:0\"' >>kubesmith.toml", "kubeadm kubectl kubelet"),
    ] {
        let script = format!(
            "{change}; kubesmith -v {BUILD} >/dev/null 2>log; rm -rf fresh; kubesmith -q {BUILD} --out fresh >&2
             for folder in debian12 el9 sbom SHA256SUMS; do diff -r -I provenance {{dist,fresh}}/$folder >&2; done
             (cd dist; sha256sum --check --quiet SHA256SUMS; test $(find provenance -type f | wc -l) = 6)
             sed -n 's|.*compressing bin/\\([a-z]*\\) .*|\\1|p' log | xargs"
        );
        assert_eq!(sandbox.sh(&script).ok().trim(), wanted, "{change}");
    }
}

#[test]
fn a_damaged_package_is_written_again_and_a_foreign_manifest_is_kept() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).ok();
    sandbox.sh(&format!("echo >>{DEB}; kubesmith {BUILD}; cd dist; sha256sum -c SHA256SUMS")).ok();
    sandbox.write("dist/manifest.json", "{\"name\": \"something else\"}");
    let before = sandbox.files("dist");
    sandbox
        .kubesmith(&format!("{BUILD} --revision 2"))
        .says(2, &["dist/manifest.json is not a kubesmith manifest"]);
    assert_eq!(sandbox.files("dist"), before);
}

#[test]
fn a_staged_tree_is_what_the_package_holds() {
    let sandbox =
        configured("[[package.kubelet.files]]\nsource = 'kubesmith.toml'\npath = '/opt/note'");
    sandbox.kubesmith(&format!("{BUILD} --stage stage")).ok();
    sandbox.write("kubesmith.toml", "");
    sandbox.kubesmith(&format!("{BUILD} --stage stage")).says(0, &["stage/el9/amd64/kubelet"]);
    assert!(!sandbox.path("dist").exists());
    sandbox.kubesmith(BUILD).ok();
    sandbox.sh(&format!("
        dpkg-deb -x {DEB} root; dpkg-deb -e {DEB} control; staged=stage/debian12/amd64/kubelet
        diff -r root $staged/root; diff <(cd root; find * -printf '%p %m\\n' | sort) <(cd $staged/root; find * -printf '%p %m\\n' | sort)
        cmp control/postinst $staged/scripts/postinst; cmp control/conffiles $staged/config-files")).ok();
}

#[test]
fn progress_and_colour_show_only_on_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(1 << 20).bytes());
    let on_terminal = |environment| {
        sandbox
            .sh(&format!(
                "env -u NO_COLOR TERM=xterm {environment} script -qec 'kubesmith {BUILD}' /dev/null"
            ))
            .ok()
    };
    assert!(on_terminal("").contains("compressing"));
    assert!(on_terminal("").contains("\x1b[33m"));
    assert!(!on_terminal("NO_COLOR=1").contains("\x1b[33m"));
    let piped = sandbox.kubesmith(BUILD).exits(0);
    assert!(
        !piped.stderr.contains("compressing") && !(piped.stdout + &piped.stderr).contains('\x1b')
    );
}

#[test]
fn other_contents_under_one_name_replace_the_file_with_a_warning() {
    let sandbox = Sandbox::with_binaries();
    let warnings =
        || sandbox.kubesmith(&format!("{BUILD} --json")).exits(0).json()["warnings"].to_string();
    assert_eq!(warnings(), warnings());
    sandbox.write("kubesmith.toml", "package.kubectl.summary = 'Another'");
    let said = warnings();
    assert!(
        said.contains("replaced kubectl with other contents") && said.contains("raise --revision"),
        "{said}"
    );
    assert_eq!(
        sandbox.deb_field("dist/debian12/kubectl_*", "Description").lines().next(),
        Some("Another")
    );
    assert!(!warnings().contains("replaced"));
}
