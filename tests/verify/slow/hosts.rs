//! Hosts that are built from a distro's image, left out, or watched from a terminal.

use std::process::Command;

use crate::common::elf::Elf;
use crate::common::{KUBESMITH, host, run};
use crate::support::{Bench, finish, host_for, on, podman, start};

const LIMITS: &str = "--ulimit nofile=1024:1024 --ulimit nproc=4096:4096";

/// Images to remove when the test ends.
pub struct Images(pub Vec<String>);

impl Drop for Images {
    fn drop(&mut self) {
        for image in self.0.iter().rev() {
            let _ = run(Command::new("podman").args(["rmi", image]));
        }
    }
}

/// Like Debian's own image: no systemd, no services started, no documentation.
fn bare_debian(name: &str) -> Images {
    let script = "rm -r /run/systemd/system
                  dpkg --purge --force-all systemd systemd-sysv conntrack >/dev/null 2>&1
                  printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d
                  echo 'path-exclude /usr/share/doc/*' >/etc/dpkg/dpkg.cfg.d/docker";
    let host = host::Host::boot("debian12");
    host.run(script);
    host.commit(&format!("localhost/{name}"));
    Images(vec![format!("localhost/{name}")])
}

#[test]
fn a_host_that_lacks_a_tool_or_suits_no_cgroup_passes_nothing() {
    let (host, bench) = (host::Host::boot("debian12"), Bench::new("debian12"));
    let is_v2 = podman("info --format {{.Host.CgroupsVersion}}").trim() == "v2";
    let systemd = format!("echo 'echo systemd {}' >/bin/systemctl", if is_v2 { 219 } else { 258 });
    let mut images = Images(Vec::new());
    for (number, (change, cause)) in [
        ("rm /usr/bin/find", "the host has no find"),
        (
            &format!("rm /bin/systemctl; {systemd}; chmod +x /bin/systemctl"),
            "boots only on cgroup v",
        ),
        ("rm /bin/grep", "has no grep"),
    ]
    .into_iter()
    .enumerate()
    {
        let image = format!("localhost/kubesmith-test-lacking-{}-{number}", std::process::id());
        host.run(change);
        host.commit(&image);
        images.0.push(image.clone());
        bench.verify(&format!("--image debian12={image} --scenario remove")).says(3, &[cause]);
    }
}

#[test]
fn debian_11s_image_is_pointed_at_the_snapshot_that_it_was_made_from() {
    let host = host::Host::boot("debian12");
    let snapshot = "http://snapshot.debian.org/archive/debian-security/20250908T000000Z";
    host.write(
        "/etc/apt/sources.list",
        &format!(
            "# deb {snapshot} bullseye-security main\ndeb http://deb.debian.org/debian-security bullseye-security main\n"
        ),
    );
    host.write("/prepare", include_str!("../../../templates/verify/prepare.sh"));
    // With no network, it gets as far as asking for the indexes.
    let said = host.try_run("sh -e /prepare apt-get 2>&1").stdout;
    assert!(
        said.contains(&format!("{snapshot}/dists/")) && !said.contains("deb.debian.org"),
        "{said}"
    );
}

#[test]
fn a_host_is_pulled_and_built_once_with_the_distros_dependencies() {
    let name = format!("kubesmith-test-{}", std::process::id());
    let mut images = bare_debian(&name);
    let remote = format!("localhost/{name}-remote");
    let config = format!(
        "[distro.own]\ninherits = 'debian12'\nimage = '{remote}'\n[package.kubelet]\ndepends = ['conntrack', 'no-such-package']"
    );
    let bench = Bench::configured("own", &config);
    let verify = |args: &str| {
        let mut command =
            bench.online(&format!("--engine podman --scenario install --json {args}"));
        bench.mock_podman(
            &mut command,
            &format!(r#"[ "$1" != pull ] || exec $real tag localhost/{name} {remote}"#),
        );
        finish(start(&mut command))
    };
    let calls = |verb: &str| {
        bench
            .read("podman.log")
            .lines()
            .filter(|line| line.trim_start_matches("--runtime runc ").starts_with(verb))
            .count()
    };

    verify("--offline").says(3, &["--offline forbids a pull"]);
    verify(&format!("--offline --image own=localhost/{name}"))
        .says(3, &["--offline forbids a download"]);
    assert_eq!((calls("pull "), calls("commit ")), (0, 0));

    images.0.push(remote.clone());
    let report = verify("").exits(1).json();
    let built = report["targets"][0]["hosts"][0]["image"].as_str().unwrap();
    images.0.push(built.to_owned());
    let seen = report["targets"][0]["scenarios"][0]["failure"]["seen"].as_str().unwrap();
    assert!(seen.contains("no-such-package") && !seen.contains("conntrack"), "{seen}");

    assert_eq!(verify("--offline").exits(1).json()["targets"][0]["hosts"][0]["image"], built);
    assert_eq!((calls("pull "), calls("commit ")), (1, 1));

    let stock = Bench::new("debian12");
    stock
        .verify(&format!("--image debian12={built} --scenario install,env-file"))
        .says(0, &["2 passed"]);
}

#[test]
fn rpm_hosts_fetch_the_dependencies_that_their_repositories_have() {
    for (distro, repo_file) in [("el9", "/etc/yum.repos.d"), ("suse15", "/etc/zypp/repos.d")] {
        let image = format!("localhost/kubesmith-test-{}-{distro}", std::process::id());
        let depends = "depends = ['kubernetes-cni >= 1.2.0', 'no-such-package']";
        let bench = Bench::configured(
            "own",
            &format!(
                "[distro.own]\ninherits = '{distro}'\nimage = '{image}'\n[package.kubelet]\n{depends}"
            ),
        );
        bench.upstream("rpm", "1.33.4", "repo");
        bench.sh("rm dist/own/kubernetes-cni-*; createrepo_c repo").ok();
        let base = host::Host::boot(host_for(distro));
        base.copy_in(bench.path("repo"), "/repo");
        base.write(
            &format!("{repo_file}/local.repo"),
            "[local]\nname=local\nbaseurl=file:///repo\nenabled=1\ngpgcheck=0\n",
        );
        base.commit(&image);
        let mut images = Images(vec![image]);

        let mut command = bench.online("--engine podman --scenario install --json");
        bench.mock_podman(&mut command, r#"[ "$1" != pull ] || exit 125"#);
        let target = finish(start(&mut command)).exits(1).json()["targets"][0].take();
        let built = target["hosts"][0]["image"].as_str().unwrap();
        images.0.push(built.to_owned());
        assert!(
            target["scenarios"][0]["failure"]["seen"].as_str().unwrap().contains("no-such-package"),
            "{target:#}"
        );
        let query = format!(
            "run --rm --pull=never --network none {LIMITS} --entrypoint rpm {built} --query kubernetes-cni"
        );
        assert!(podman(&query).starts_with("kubernetes-cni-1.2.0"));
    }
}

#[test]
fn what_is_left_out_is_listed_and_fails_only_when_strict_or_named() {
    let bench = Bench::new("debian12");
    bench.write("foreign/kubectl", Elf::kubernetes("kubectl", "v1.34.3").arch("s390x").bytes());
    bench.kubesmith("build --binaries foreign --distro debian12").ok();
    let args = format!("{} --scenario enabled", on("debian12"));
    bench.verify(&args).says(0, &["debian12/s390x: no host", "1 passed, 1 left out"]);
    bench.verify(&format!("{args} --strict")).says(3, &["--strict"]);
    bench
        .verify(&format!("{args} --arch s390x"))
        .says(3, &["no host for debian12", "not an image for s390x"]);
}

#[test]
fn the_grid_fills_in_on_a_terminal() {
    let bench = Bench::new("debian12");
    let verify = format!(
        "{KUBESMITH} verify --offline --engine podman {} --scenario install,enabled --jobs 1",
        on("debian12")
    );
    let screen = bench
        .sh(&format!(
            "TERM=xterm NO_COLOR=1 script --quiet --return --command '{verify}' /dev/null"
        ))
        .ok();
    let position =
        |text: &str| screen.find(text).unwrap_or_else(|| panic!("no {text:?} in {screen:?}"));
    assert!(position("install  running") < position("install  pass"));
    assert!(position("install  pass") < position("enabled  running"));
    assert!(!screen.contains("\x1b[32m"));
}

/// With a child, about one stop in eight that followed a daemon-reload waited out systemd's limit.
#[test]
fn the_dummy_kubelet_is_one_process_that_outlives_a_reload_and_stops_cleanly() {
    let host = host::Host::boot("debian12");
    host.write("/dummy", include_str!("../../../templates/verify/dummy-kubelet.sh"));
    host.run("systemd-run --unit kubelet sh /dummy");
    let pid = host.eventually("grep . /run/kubesmith-dummy.pid");
    host.run("systemctl kill --signal HUP kubelet; systemctl daemon-reload");
    assert_eq!(
        host.run("find /sys/fs/cgroup -path '*/kubelet.service/cgroup.procs' | xargs sort -u"),
        pid
    );
    host.run("systemctl stop kubelet; ! systemctl is-failed kubelet");
}
