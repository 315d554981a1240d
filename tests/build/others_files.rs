//! A build replaces or deletes only files that kubesmith wrote, and leaves none that no longer holds.

use crate::common::Sandbox;
use crate::common::elf::Elf;
use crate::{BUILD, configured};

const DEB: &str = "debian12/kubelet_1.34.3-1.debian12_amd64.deb";
const STAGED: &str = "stage/debian12/amd64/kubelet";

#[track_caller]
fn assert_refused(sandbox: &Sandbox, flags: &str, folder: &str, file: &str) {
    let before = sandbox.files(folder);
    sandbox.kubesmith(&format!("{BUILD} {flags}")).says(2, &[file, "did not write"]);
    assert!(sandbox.files(folder) == before);
}

#[test]
fn a_file_of_someone_elses_under_one_of_our_names_stops_the_build() {
    for name in ["SHA256SUMS", "SHA256SUMS.asc", DEB, "sbom/kubelet_1.34.3-1_amd64.cdx.json"] {
        let sandbox = Sandbox::with_binaries();
        sandbox.write(&format!("dist/{name}"), "0123  theirs.tar.gz\n");
        assert_refused(&sandbox, "", "dist", name);
    }
    let sandbox = Sandbox::with_binaries();
    sandbox.sh(&format!("kubesmith {BUILD}; sha256sum bin/kubelet >>dist/SHA256SUMS")).ok();
    assert_refused(&sandbox, "--revision 2", "dist", "SHA256SUMS");
}

#[test]
fn staging_again_keeps_what_the_user_added_and_refuses_to_undo_an_edit() {
    let sandbox = configured("[[package.kubelet.files]]\ncontent = 'ours'\npath = '/opt/old/note'");
    let stage = format!("{BUILD} --stage stage");
    sandbox.kubesmith(&stage).ok();
    let added = ["NOTES", "root/opt/old/mine", "root/srv/mine", "scripts/triggers"];
    for path in added {
        sandbox.write(&format!("{STAGED}/{path}"), "mine");
    }
    sandbox.write("kubesmith.toml", "");
    sandbox.kubesmith(&stage).says(0, &["kept 4 files that kubesmith did not write"]);
    for path in added {
        assert_eq!(sandbox.read(&format!("{STAGED}/{path}")), "mine");
    }
    assert!(!sandbox.path(&format!("{STAGED}/root/opt/old/note")).exists());

    sandbox.write("kubesmith.toml", "[[package.kubelet.files]]\ncontent = 'ours'\npath = '/srv'");
    assert_refused(&sandbox, "--stage stage", "stage", "root/srv");
    sandbox.write("kubesmith.toml", "");
    sandbox.sh(&format!("echo '# mine' >>{STAGED}/scripts/postinst")).ok();
    assert_refused(&sandbox, "--stage stage", "stage", "scripts/postinst");
}

#[test]
fn a_changed_binary_takes_its_old_source_package_along() {
    for (first, second) in [("", ""), ("", "--source"), ("--revision 2", "")] {
        let sandbox = Sandbox::with_binaries();
        let build = format!("kubesmith {BUILD} --package kubelet");
        sandbox.sh(&format!("{build} --source; {build} --source {first}")).ok();
        if !first.is_empty() {
            sandbox.sh("mkdir old; cp bin/kubelet old").ok();
        }
        sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(9000).bytes());
        let script = format!(
            "{build} {second}; kubesmith reproduce dist --binaries bin $(test -d old && echo --binaries old)
             cd dist; sha256sum --check --quiet SHA256SUMS
             diff <(find */ -type f | sort) <(cut -c67- SHA256SUMS | sort)
             for dsc in $(find . -name '*.dsc'); do dpkg-source --no-check -x $dsc $(mktemp -u -p ..); done"
        );
        sandbox.sh(&script).ok();
        let has_tarballs = sandbox.files("dist").keys().any(|path| path.contains(".tar."));
        assert_eq!(has_tarballs, (first, second) != ("", ""));
    }
}
