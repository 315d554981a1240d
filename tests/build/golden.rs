//! What the packages hold, pinned so that no change to it goes unseen.

use std::process::Command;

use crate::common::elf::Elf;
use crate::common::{Sandbox, project, run};

const UPDATE: &str = "KUBESMITH_UPDATE_GOLDEN=1 cargo test --test build golden";

#[track_caller]
fn assert_golden(sandbox: &Sandbox, name: &str, text: &str) {
    let golden = project("tests/build/golden").join(name);
    if std::env::var_os("KUBESMITH_UPDATE_GOLDEN").is_some() {
        std::fs::write(&golden, text).unwrap();
    }
    let diff = run(Command::new("diff").arg("-u").arg(golden).arg(sandbox.write(name, text)));
    assert_eq!(
        diff.code,
        Some(0),
        "\n{}{}If you meant that, run: {UPDATE}",
        diff.stdout,
        diff.stderr
    );
}

fn with_every_package() -> Sandbox {
    let sandbox = Sandbox::with_binaries();
    sandbox.write(
        "bin/kubelet",
        Elf::kubernetes("kubelet", "v1.34.3").glibc("2.17").size(200_000).bytes(),
    );
    sandbox.write(
        "bin/crictl",
        Elf { version: Some("v1.34.0".into()), ..Elf::plain("crictl") }.bytes(),
    );
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.add_runtime("2.3.4");
    sandbox
}

#[test]
fn the_digest_of_every_package() {
    let sandbox = with_every_package();
    let build = |flags: &str| sandbox.kubesmith(&format!("build --binaries bin {flags}")).ok();
    build("--distro all");
    build("--distro debian12,el8,el9 --package kube-node");
    for compressor in ["gzip", "zstd"] {
        build(&format!(
            "--distro debian12,el9 --package kubelet --compression {compressor} --revision 1{compressor}"
        ));
    }
    assert_golden(&sandbox, "SHA256SUMS", &sandbox.read("dist/SHA256SUMS"));
}

#[test]
fn the_text_of_every_unit_and_script() {
    let sandbox = with_every_package();
    sandbox
        .kubesmith("build --binaries bin --distro debian12,el9 --package kube-node --stage staged")
        .ok();
    for distro in ["debian12", "el9"] {
        let files = sandbox.files(&format!("staged/{distro}")).into_iter();
        let texts = files.filter(|(path, bytes)| {
            !path.contains("/usr/share/")
                && !path.ends_with(".kubesmith-files.json")
                && !bytes.is_empty()
                && !bytes.contains(&0)
        });
        let texts = texts
            .map(|(path, bytes)| format!("==> {path}\n{}\n", String::from_utf8(bytes).unwrap()));
        assert_golden(&sandbox, &format!("{distro}.txt"), &texts.collect::<String>());
    }
}
