//! Whatever happens to a build, nothing is lost.

use std::collections::BTreeMap;

use crate::common::elf::Elf;
use crate::common::{Sandbox, distro_count};
use crate::{BUILD, DEB};

/// Earlier output, and a new kubelet that would replace part of it.
fn built_once() -> (Sandbox, BTreeMap<String, Vec<u8>>) {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).ok();
    sandbox.write("bin/kubelet", Elf::kubernetes("kubelet", "v1.34.3").size(400_000).bytes());
    let before = sandbox.files("dist");
    (sandbox, before)
}

#[track_caller]
fn assert_valid(sandbox: &Sandbox) {
    sandbox
        .sh(&format!("dpkg-deb -c {DEB}; rpm -K dist/el9/*; cd dist; sha256sum -c SHA256SUMS"))
        .ok();
    for build in sandbox.json("dist/manifest.json")["builds"].as_array().unwrap() {
        let line = |it: &serde_json::Value| {
            format!("{}  {}\n", it["sha256"].as_str().unwrap(), it["path"].as_str().unwrap())
        };
        sandbox.write(
            "listed",
            build["artifacts"].as_array().unwrap().iter().map(line).collect::<String>(),
        );
        sandbox.sh("cd dist; test ! -s ../listed || sha256sum -c ../listed").ok();
    }
}

#[test]
fn a_kill_at_any_step_leaves_valid_output_that_the_next_run_completes() {
    let (reference, _) = built_once();
    reference.kubesmith(BUILD).ok();
    for syscall in ["rename", "fdatasync"] {
        let mut kills = 0;
        loop {
            let (sandbox, _) = built_once();
            if !sandbox.kill_at(&format!("{BUILD} --jobs 1"), syscall, kills + 1) {
                break;
            }
            kills += 1;
            assert_valid(&sandbox);
            sandbox.kubesmith(BUILD).ok();
            assert!(
                sandbox.files("dist") == reference.files("dist"),
                "killed at {syscall} {kills}"
            );
        }
        assert!(kills >= 5, "{syscall} was called {kills} times");
    }
}

#[test]
fn a_kill_at_a_random_call_leaves_valid_output() {
    use rand::{Rng, SeedableRng};
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let (sandbox, _) = built_once();
    for (round, syscall) in ["openat", "write", "close"].repeat(4).into_iter().enumerate() {
        sandbox.write(
            "bin/kubelet",
            Elf::kubernetes("kubelet", "v1.34.3").size(300_000 + round).bytes(),
        );
        let nth = random.gen_range(1..=12);
        assert!(sandbox.kill_at(&format!("{BUILD} --jobs 1"), syscall, nth), "no {syscall} {nth}");
        assert_valid(&sandbox);
    }
}

#[test]
fn a_full_disk_is_exit_3_and_changes_nothing() {
    for spare_kib in [8, 100, 200] {
        let (sandbox, before) = built_once();
        sandbox.on_full_disk("dist", spare_kib, BUILD).says(3, &["No space left", "dist"]);
        assert!(sandbox.files("dist") == before);
    }
}

#[test]
fn a_limit_on_file_size_is_like_a_full_disk() {
    let (sandbox, before) = built_once();
    sandbox.sh(&format!("ulimit -f 20; kubesmith {BUILD}")).says(3, &["File too large"]);
    assert!(sandbox.files("dist") == before);
}

#[test]
fn a_read_only_folder_is_exit_3_and_changes_nothing() {
    for folder in ["dist", "dist/el9"] {
        let (sandbox, before) = built_once();
        sandbox.on_read_only(folder, BUILD).says(3, &["Read-only", folder]);
        assert!(sandbox.files("dist") == before);
    }
}

#[test]
fn an_input_that_changes_during_the_build_is_refused() {
    let (sandbox, before) = built_once();
    // strace holds the build at its first sync until the binary has changed.
    let script = format!(
        "strace -f -o trace --trace=fdatasync --inject=fdatasync:signal=STOP:when=1 kubesmith {BUILD} --jobs 1 &
         until grep -qs 'stopped by SIGSTOP' trace; do sleep 0.02; done
         printf x | dd of=bin/kubelet bs=1 seek=9000 conv=notrunc status=none
         kill -CONT $(head -1 trace | cut -d' ' -f1); wait $!"
    );
    sandbox.sh(&script).says(2, &["bin/kubelet changed during the build"]);
    assert!(sandbox.files("dist") == before);
}

#[test]
fn runs_on_one_folder_take_turns() {
    let sandbox = Sandbox::with_binaries();
    let commands = ["debian12", "debian13", "el8", "el9", "unknown"]
        .map(|distro| format!("build --binaries bin --distro {distro}"));
    let codes: Vec<_> = sandbox
        .at_once(&commands.each_ref().map(String::as_str))
        .iter()
        .map(|ran| ran.code.unwrap())
        .collect();
    assert_eq!(codes, [0, 0, 0, 0, 2]);
    assert_eq!(sandbox.json("dist/manifest.json")["builds"].as_array().unwrap().len(), 4);
    assert_valid(&sandbox);
}

#[test]
fn a_closed_stdout_is_no_failure_but_a_full_one_is() {
    let sandbox = Sandbox::with_binaries();
    for command in [BUILD, "distros", "completions zsh", "man", "init --schema", "--help"] {
        assert!(!sandbox.with_closed_stdout(command).exits(0).stderr.contains("panic"));
    }
    assert_valid(&sandbox);
    sandbox.sh("kubesmith distros >/dev/full").says(3, &["cannot write to stdout"]);
}

#[test]
fn the_whole_matrix_builds_with_no_home_no_path_and_few_open_files() {
    let sandbox = Sandbox::new();
    for arch in ["amd64", "arm64", "ppc64le", "s390x"] {
        for name in ["kubelet", "kubeadm", "kubectl"] {
            sandbox.write(
                &format!("in/{arch}/{name}"),
                Elf::kubernetes(name, "v1.34.3").arch(arch).bytes(),
            );
        }
        sandbox.write(&format!("in/{arch}/crictl"), Elf::plain("crictl").arch(arch).bytes());
        sandbox.add_plugins(&format!("in/{arch}/lib/cni"), arch);
    }
    let build = "env -i $(command -v kubesmith) build --binaries in --crictl-version 1.34.0 --distro all --jobs 4";
    sandbox.sh(&format!("ulimit -n 5; {build}")).says(3, &["Too many open files"]);
    sandbox
        .sh(&format!("ulimit -n 16; {build}"))
        .says(0, &[&format!("Built {} packages", 20 * distro_count(None))]);
    let [debs, rpms] = ["deb", "rpm"].map(|format| distro_count(Some(format)));
    assert_eq!(
        sandbox.sh("rpm -K dist/*/*.rpm | grep -c 'digests OK'").ok(),
        format!("{}\n", 20 * rpms)
    );
    let deb_arches = sandbox.sh("for deb in dist/*/kubelet*.deb; do dpkg-deb -f $deb Architecture; done | sort | uniq -c | xargs");
    assert_eq!(deb_arches.ok(), format!("{debs} amd64 {debs} arm64 {debs} ppc64el {debs} s390x\n"));
    let rpm_arches =
        sandbox.sh("rpm -qp --qf '%{ARCH}\\n' dist/*/kubelet*.rpm | sort | uniq -c | xargs");
    assert_eq!(
        rpm_arches.ok(),
        format!("{rpms} aarch64 {rpms} ppc64le {rpms} s390x {rpms} x86_64\n")
    );
}

#[test]
fn a_file_too_large_for_the_formats_is_refused() {
    let sandbox = Sandbox::with_binaries();
    sandbox.sh("truncate -s 4G bin/kubelet").ok();
    sandbox.kubesmith(BUILD).says(2, &["bin/kubelet is too large"]);
    assert!(!sandbox.path("dist").exists());
}
