//! Small packages, and runs of `verify` that can reach no registry and no one else's daemon.

use std::ops::Deref;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::common::{KUBESMITH, Ran, Sandbox, host, project, run};

/// All but the last need no real kubelet.
pub const SCENARIOS: &[&str] = &[
    "install",
    "enabled",
    "not-started",
    "quiet-until-configured",
    "starts-after-reboot",
    "env-file",
    "env-file-first",
    "upgrade",
    "admin-preset",
    "own-drop-in",
    "image-build",
    "remove",
    "data-safe",
    "interrupted-install",
    "other-root",
    "accepts-arguments",
];

/// The size from which a light copy has a stub for a program.
const LARGE: u64 = 1 << 20;

pub struct Bench(Sandbox);

impl Deref for Bench {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

/// The bootstrapped host that serves for a distro.
pub fn host_for(distro: &str) -> &str {
    match distro {
        "el9" => "dnf",
        "el8" => "rpm416",
        "fedora" => "dnf5",
        "suse15" => "zypper",
        "ubuntu26.04" => "uutils",
        debian => debian,
    }
}

/// The flags that run a distro's packages on its bootstrapped host.
pub fn on(distro: &str) -> String {
    format!("--distro {distro} --image {distro}={}", host::image(host_for(distro)))
}

impl Bench {
    pub fn empty() -> Self {
        Self(Sandbox::new())
    }

    /// With small packages of 1.34.3 in dist/.
    pub fn new(distros: &str) -> Self {
        Self::configured(distros, "")
    }

    pub fn configured(distros: &str, config: &str) -> Self {
        let bench = Self::empty();
        bench.write("kubesmith.toml", config);
        bench.build("1.34.3", &format!("--distro {distros}"));
        bench
    }

    /// With programs that are large enough for `verify` to make light copies of their packages.
    pub fn heavy(distros: &str, config: &str) -> Self {
        let bench = Self::empty();
        bench.programs_of_size("1.34.3", LARGE);
        bench.write("kubesmith.toml", config);
        bench.build("1.34.3", &format!("--distro {distros}"));
        bench
    }

    /// Compiles the small programs that stand for a version, and returns their folder.
    pub fn programs(&self, version: &str) -> String {
        let wants_large = std::env::var_os("KUBESMITH_LARGE_PROGRAMS").is_some();
        self.programs_of_size(version, if wants_large { LARGE } else { 0 })
    }

    fn programs_of_size(&self, version: &str, least: u64) -> String {
        let source = project("tests/verify/fixtures/program.c");
        self.sh(&format!(
            r#"mkdir -p {version}/bin {version}/lib/cni; cd {version}
               [ ! -e bin/kubelet ] || exit 0
               cc -static -s -DVERSION='"{version}"' -o bin/kubelet {source:?}
               truncate --size '>{least}' bin/kubelet
               for copy in bin/kubeadm bin/kubectl lib/cni/loopback; do cp bin/kubelet $copy; done"#
        ))
        .ok();
        version.to_owned()
    }

    pub fn build(&self, version: &str, flags: &str) {
        let programs = self.programs(version);
        let versions = format!("--kubernetes-version {version} --cni-version 1.3.0");
        self.kubesmith(&format!(
            "build --binaries {programs} {versions} --compression gzip:1 {flags}"
        ))
        .ok();
    }

    /// Writes packages laid out as upstream's into `out`: `deb`, `old-deb` or `rpm`.
    pub fn upstream(&self, kind: &str, version: &str, out: &str) {
        self.upstream_with_post(kind, version, out, "");
    }

    pub fn upstream_with_post(&self, kind: &str, version: &str, out: &str, post: &str) {
        let program = format!("{}/bin/kubelet", self.programs(version));
        let mut script = self.command(project("tests/verify/fixtures/upstream.sh"));
        run(script.args([kind, version, &program, out]).env("POST", post)).ok();
    }

    /// Rebuilds a deb in dist/ after running `edit` in its unpacked tree, where `after HOOK LINE` adds to a script.
    pub fn tamper(&self, package: &str, edit: &str) {
        self.sh(&format!(
            r#"after() {{ [ -e DEBIAN/$1 ] || echo '#!/bin/sh' >DEBIAN/$1; echo "$2" >>DEBIAN/$1; chmod 755 DEBIAN/$1; }}
               deb=$(echo dist/*/{package}_*.deb)
               dpkg-deb --raw-extract "$deb" tree
               (cd tree; rm DEBIAN/md5sums; {edit})
               dpkg-deb --root-owner-group -Zgzip -z1 --build tree "$deb"
               rm -r tree"#
        ))
        .ok();
    }

    /// May pull, so give it only images that exist or an engine that is a mock.
    pub fn online(&self, args: &str) -> Command {
        let mut command = self.command(KUBESMITH);
        command.arg("verify").args(args.split_whitespace());
        command.env("DOCKER_HOST", format!("unix://{}", self.path("docker.sock").display()));
        command.env_remove("DOCKER_CONTEXT");
        command
    }

    pub fn offline(&self, args: &str) -> Command {
        self.online(&format!("--offline {args}"))
    }

    pub fn verify(&self, args: &str) -> Ran {
        finish(start(&mut self.offline(args)))
    }
}

pub fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits for a run, which must leave nothing in Podman.
#[track_caller]
pub fn finish(child: Child) -> Ran {
    let pid = child.id();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let ran = Ran {
        command: "verify".into(),
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    };
    assert_eq!(belongings(pid), Vec::<String>::new(), "{ran:#?}");
    ran
}

/// The containers and images of the run with this pid.
pub fn belongings(pid: u32) -> Vec<String> {
    let containers = podman("ps --all --format {{.Names}}");
    // Listing fails when another test removes an image at that moment.
    let listings =
        (0..5).map(|_| run(Command::new("podman").args(["images", "--format", "{{.Repository}}"])));
    let images = listings.into_iter().find(|ran| ran.code == Some(0)).unwrap().stdout;
    let names = containers.lines().chain(images.lines());
    names.filter(|name| name.contains(&format!("kubesmith-{pid}-"))).map(Into::into).collect()
}

#[track_caller]
pub fn podman(args: &str) -> String {
    run(host::podman().args(args.split_whitespace())).ok()
}

/// The first target's scenarios that have this status.
pub fn with_status(report: &Value, status: &str) -> Vec<String> {
    let scenarios = report["targets"][0]["scenarios"].as_array().unwrap();
    scenarios
        .iter()
        .filter(|it| it["status"] == status)
        .map(|it| it["name"].as_str().unwrap().into())
        .collect()
}

/// For the small programs, of which `accepts-arguments` cannot tell.
#[track_caller]
pub fn assert_all_pass(ran: Ran) -> Value {
    let report = ran.exits(0).json();
    let (passed, untold) = SCENARIOS.split_at(SCENARIOS.len() - 1);
    assert_eq!(with_status(&report, "passed"), passed, "{report:#}");
    assert_eq!(with_status(&report, "not-run"), untold, "{report:#}");
    report
}

/// The first target's scenarios that installed the very bytes that they were given.
pub fn without_shortcut(report: &Value) -> Vec<&str> {
    let scenarios = report["targets"][0]["scenarios"].as_array().unwrap().iter();
    scenarios.filter(|it| it["shortcut"].is_null()).map(|it| it["name"].as_str().unwrap()).collect()
}

pub const NEED_REAL_BYTES: [&str; 3] = ["install", "upgrade", "accepts-arguments"];
