//! A machine that fails is exit 3, and a run that is stopped leaves nothing.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use crate::common::{host, run};
use crate::support::{Bench, belongings, finish, on, podman, start};

#[test]
fn no_engine_is_the_machines_failure() {
    let bench = Bench::new("debian12");
    run(bench.offline("").env("PATH", bench.path("nowhere")))
        .says(3, &["podman is not installed", "docker is not installed"]);
    run(&mut bench.offline("--engine docker")).says(3, &["no container engine", "docker.sock"]);
}

#[test]
fn a_docker_that_is_podmans_shim_is_podman() {
    let bench = Bench::new("debian12");
    let mut command =
        bench.offline(&format!("{} --engine docker --scenario install", on("debian12")));
    bench.mock_podman(&mut command, "");
    bench.sh("ln -s podman mock/docker").ok();
    finish(start(&mut command)).says(0, &["1 passed, under podman"]);
}

/// As its manual describes containerd's image store, where an image is the machine's own kind unless a flag says otherwise.
#[test]
fn docker_is_told_a_foreign_architecture_on_each_command() {
    let bench = Bench::new("debian12");
    let docker = r#"case $1 in
        info) echo '{"Architecture": "s390x"}' ;;
        image) echo sha256:1 s390x ;;
        run) exit 125 ;;
        esac; exit"#;
    let mut command = bench.offline("--engine docker --image debian12=any --arch amd64");
    bench.mock_podman(&mut command, docker);
    bench.sh("mv mock/podman mock/docker").ok();
    run(&mut command).says(3, &["docker cannot run amd64 programs", "qemu-user-static"]);
    bench.sh("grep '^run .*--platform=linux/amd64' podman.log").ok();
}

#[test]
fn verbose_shows_each_outside_command_and_quiet_no_progress() {
    let (bench, args) =
        (Bench::new("debian12"), format!("{} --scenario not-started", on("debian12")));
    let shown =
        ["+ podman info", " run --detach ", "-not-started: systemctl show", "not-started: pass"];
    bench.verify(&format!("{args} -v")).says(0, &shown);
    let quiet = bench.verify(&format!("{args} -q")).exits(0);
    assert!(quiet.stderr.is_empty() && quiet.stdout.contains("1 passed"), "{quiet:#?}");
}

#[test]
fn a_named_distro_must_have_a_host() {
    let bench = Bench::new("debian12,el9");
    bench
        .verify("--image el9=localhost/absent --distro el9")
        .says(3, &["no host for el9", "--offline forbids a pull"]);
    let debian = host::image("debian12");
    bench.verify(&format!("--distro el9 --image el9={debian}")).says(3, &["has no dnf"]);
}

#[test]
fn a_host_that_will_not_boot_is_no_fault_of_the_packages() {
    let bench = Bench::new("debian12");
    let mut command = bench.offline(&format!("{} --scenario install --json", on("debian12")));
    bench.mock_podman(
        &mut command,
        r#"[[ $* != *--systemd=always* ]] || set -- "${@:1:$#-1}" 'echo no cgroups; exit 1'"#,
    );
    let ran = finish(start(&mut command)).exits(3);
    let verdict = &ran.json()["targets"][0]["scenarios"][0];
    assert_eq!(verdict["status"], "error");
    let note = verdict["note"].as_str().unwrap();
    assert!(note.contains("does not boot") && note.contains("no cgroups"), "{note}");
}

#[test]
fn ctrl_c_leaves_no_container_or_image() {
    let bench = Bench::new("debian12");
    bench.tamper("kubelet", "after postinst 'sleep 100000'");
    for flag in ["", "--keep"] {
        let args = format!("{} --scenario enabled,install {flag}", on("debian12"));
        let mut child = start(bench.offline(&args).process_group(0));
        while !belongings(child.id()).iter().any(|name| name.ends_with("-enabled")) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(200));
        }
        bench.sh(&format!("kill -INT -- -{}", child.id())).ok();
        let ran = finish(child);
        assert_eq!((ran.code, ran.stdout.as_str()), (None, ""), "{ran:#?}");
    }
}

#[test]
fn a_kept_host_can_be_entered_and_is_unprivileged() {
    let bench = Bench::new("debian12");
    let report =
        run(&mut bench.offline(&format!("{} --scenario enabled --keep --json", on("debian12"))))
            .exits(0)
            .json();
    let name = report["kept"][0]["name"].as_str().unwrap();
    let state = podman(&format!("exec {name} systemctl is-enabled kubelet"));
    let setup = podman(&format!(
        "inspect --format {{{{.HostConfig.Privileged}}}},{{{{.HostConfig.NetworkMode}}}},{{{{.Mounts}}}} {name}"
    ));
    podman(&format!("rm --force {name}"));
    assert_eq!(report["kept"][0]["enter"], format!("podman exec -it {name} sh"));
    assert_eq!((state.trim(), setup.trim()), ("enabled", "false,none,[]"));
}
