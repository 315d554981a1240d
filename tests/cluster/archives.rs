//! A folder of images that cannot work is refused before any host is looked for.

use crate::common::Sandbox;

const NEEDED: [&str; 5] = [
    "kube-apiserver:v1.34.3",
    "kube-controller-manager:v1.34.3",
    "kube-scheduler:v1.34.3",
    "etcd:3.6.5-0",
    "pause:3.10.1",
];

fn with_packages() -> Sandbox {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith("build --binaries bin --distro debian13").ok();
    sandbox
}

/// Writes images/all.tar, which names these images and holds none.
fn write_archive(sandbox: &Sandbox, images: &[&str]) {
    let tags: Vec<_> = images.iter().map(|it| format!("registry.k8s.io/{it}")).collect();
    sandbox.write("manifest.json", serde_json::json!([{ "RepoTags": tags }]).to_string());
    sandbox.write("layer.tar", [0; 4096]);
    sandbox.sh("mkdir -p images; tar -cf images/all.tar manifest.json layer.tar").ok();
}

#[track_caller]
fn expect_refusal(sandbox: &Sandbox, phrase: &str) {
    sandbox
        .kubesmith("verify --offline --engine podman --scenario cluster --cluster-images images")
        .says(2, &[phrase]);
}

#[test]
fn a_missing_or_empty_folder_is_refused() {
    let sandbox = with_packages();
    expect_refusal(&sandbox, "`images`");
    sandbox.write("images/README", "");
    expect_refusal(&sandbox, "images holds no .tar archive");
}

#[test]
fn each_missing_image_is_named() {
    let sandbox = with_packages();
    for missing in NEEDED {
        write_archive(&sandbox, &Vec::from_iter(NEEDED.into_iter().filter(|it| *it != missing)));
        expect_refusal(
            &sandbox,
            &format!("images has no archive of {}", missing.split(':').next().unwrap()),
        );
    }
    write_archive(&sandbox, &["kube-apiserver:v1.34.2"]);
    expect_refusal(&sandbox, "no archive of kube-apiserver:v1.34.3");
}

#[test]
fn a_damaged_archive_is_named() {
    let sandbox = with_packages();
    for (damage, phrase) in [
        ("truncate -s 2048 all.tar", "all.tar is damaged"),
        ("gzip all.tar; mv all.tar.gz all.tar", "all.tar is damaged, compressed"),
        ("echo '<html>404' >all.tar", "all.tar is damaged"),
        ("tar -C .. -cf all.tar layer.tar", "all.tar names no image"),
        ("rm all.tar; mkfifo all.tar", "all.tar is not a regular file"),
    ] {
        write_archive(&sandbox, &NEEDED);
        sandbox.sh(&format!("cd images; {damage}")).ok();
        expect_refusal(&sandbox, phrase);
    }
}
