//! containerd's config: we refuse just what keeps its CRI plugin from loading.

use std::fmt;
use std::process::Command;

use super::damage::Dice;
use super::judges::{HEADER, in_each_case};
use super::tally::{Opinion, Tally, seeds};
use crate::common::elf::Elf;
use crate::common::host::Host;
use crate::common::{Sandbox, project, run};

const VALUES: &[&str] = &[
    "\"5\"", "\"\"", "\"a\"", "\"1m\"", "\"true\"", "5", "0", "1.5", "true", "false", "[]",
    "[\"a\"]", "[5]", "{}",
];
const PIECES: &[&str] = &[
    "\t", " ", "\n", "\r", "#", "=", ".", ",", "[", "]", "{", "}", "\"", "'", "\\", "a", "0", "_",
    ":", "\0", "\u{a0}", "\u{feff}", "é",
];
/// `@RUNTIME`, `@IMAGES` and `@CRI` stand for the plugins' tables, and `@RUNC` for the default runtime's.
const SETTINGS: &[&str] = &[
    "[@IMAGES.registry]\nconfig_path = \"/etc/a\"",
    "[@IMAGES.registry.mirrors.\"a.invalid\"]\nendpoint = [\"https://b.invalid\"]",
    "[@IMAGES.registry]\nconfig_path = \"/etc/a\"\nmirrors.a.endpoint = [\"https://b.invalid\"]",
    "[@IMAGES.registry]\nconfig_path = \"/etc/a\"\n[@IMAGES.registry.mirrors]",
    "[@IMAGES.registry]\nconfig_path = \"/etc/a\"\nconfigs.a.tls.insecure_skip_verify = true",
    "[@IMAGES.registry.configs.a.auth]\nusername = \"a\"\npassword = \"b\"",
    "[@IMAGES]\nmax_concurrent_downloads = \"5\"",
    "[@IMAGES]\nMax_Concurrent_Downloads = \"5\"",
    "[@IMAGES]\nimage_pull_progress_timeout = \"5\"",
    "[@IMAGES]\nsnapshotter = \"native\"",
    "[@IMAGES]\nsnapshotter = \"absent\"",
    "[@RUNTIME.containerd]\nsnapshotter = \"absent\"",
    "[@RUNTIME.containerd]\ndefault_runtime_name = \"other\"",
    "[@RUNTIME.containerd]\nno_pivot = true",
    "[@RUNTIME.containerd.runtimes.other]\nruntime_type = \"io.containerd.runc.v2\"",
    "[@RUNTIME.containerd.default_runtime]\nruntime_type = \"io.containerd.runc.v2\"",
    "[@RUNTIME]\nsystemd_cgroup = true",
    "[@RUNTIME.cni]\nbin_dir = \"/a\"",
    "[@RUNTIME.cni]\nbin_dir = \"/a\"\nbin_dirs = [\"/b\"]",
    "[@RUNC]\nruntime_type = \"io.containerd.runc.v2\"\n[@RUNC.options]\nSystemdCgroup = true",
    "[@RUNC.options]\nSystemdCgroup = true",
    "[@RUNC]\nruntime_engine = \"/a\"",
    "[@RUNC]\nio_type = \"pipe\"",
    "[@RUNC]\nbase_runtime_spec = \"/etc/absent.json\"",
    "[@RUNC]\nprivileged_without_host_devices_all_devices_allowed = true",
    "[@RUNC]\noptions = { Root = \"/run/a\", }",
    "[@RUNC]\noptions = {\n  Root = \"/run/a\"\n}",
    "[@CRI]\nstream_idle_timeout = \"4 hours\"",
    "[@CRI.x509_key_pair_streaming]\ntls_cert_file = \"/a\"",
    "[debug]\nlevel = \"INFO\"",
    "[debug]\nlevel = \"loud\"",
    "[metrics]\naddress = \"127.0.0.1:1338\"",
    "[timeouts]\n\"io.containerd.timeout.shim.load\" = \"5\"",
    "[unknown]\ntext = \"\\e\"",
    "[unknown]\ntext = \"\\x41\"",
    "[unknown]\ntime = 07:32",
];
const TOP_LINES: &[&str] = &[
    "disabled_plugins = [\"cri\"]",
    "disabled_plugins = [\"io.containerd.grpc.v1.cri\"]",
    "disabled_plugins = [\"io.containerd.snapshotter.v1.overlayfs\"]",
    "disabled_plugins = [\"io.containerd.snapshotter.v1.btrfs\"]",
    "state = \"/var/lib/containerd\"",
    "oom_score = \"0\"",
];

/// containerd needs to mount, and its overlays cannot stand on the engine's.
pub fn host_for_containerd() -> Host {
    let flags = [
        "--cap-add=SYS_ADMIN",
        "--cgroupns=private",
        "--security-opt=apparmor=unconfined",
        "--tmpfs=/var/lib/containerd",
    ];
    Host::boot_with("forky+containerd", &flags)
}

#[derive(Default)]
struct Case {
    main: String,
    drop_in: Option<String>,
    /// What a report shows in place of a long `main`.
    summary: Option<String>,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:?}\n  drop-in: {:?}",
            self.summary.as_ref().unwrap_or(&self.main),
            self.drop_in
        )
    }
}

/// A small file. Now and then, its tables are those of another version than it states.
fn small(dice: &mut Dice, newest: usize, first_lines: &str) -> String {
    let version = dice.pick(&[0, 1, 2, 2, 2, newest, newest, newest, newest, newest + 1]);
    let tables = if dice.chance(0.15) { dice.pick(&[1, 2, 3]) } else { version };
    let [cri, runtime, images] = match tables {
        0 | 1 => ["cri"; 3],
        2 => ["\"io.containerd.grpc.v1.cri\""; 3],
        _ => [
            "\"io.containerd.grpc.v1.cri\"",
            "'io.containerd.cri.v1.runtime'",
            "'io.containerd.cri.v1.images'",
        ],
    };
    let mut lines = vec![first_lines.to_owned()];
    lines.extend((version > 0).then(|| format!("version = {version}")));
    lines.extend(dice.chance(0.1).then(|| dice.pick(TOP_LINES).to_owned()));
    lines.extend((0..dice.pick(&[0, 1, 1, 1, 2])).map(|_| dice.pick(SETTINGS).to_owned()));
    let text = lines.join("\n").replace("@RUNC", "@RUNTIME.containerd.runtimes.runc");
    let table = |name: &str| format!("plugins.{name}");
    text.replace("@CRI", &table(cri))
        .replace("@RUNTIME", &table(runtime))
        .replace("@IMAGES", &table(images))
        + "\n"
}

/// `defaults` are what this containerd, and the earlier one, print.
fn case(seed: u64, defaults: &[String], newest: usize) -> Case {
    let mut dice = Dice::new(seed);
    if dice.chance(0.5) {
        let imports = dice.pick(&[
            "",
            "imports = [\"conf.d/*.toml\"]",
            "imports = [\"/etc/containerd/conf.d/a.toml\"]",
        ]);
        let main = small(&mut dice, newest, imports);
        let drop_in = dice.chance(0.7).then(|| small(&mut dice, newest, ""));
        return Case { main, drop_in, summary: None };
    }
    let default = &defaults[dice.below(defaults.len())];
    let main = match dice.below(10) {
        0 => dice.cut(default),
        1 => dice.reordered(default),
        2..=4 => dice.inserted(default, PIECES),
        _ => dice.revalued(default, " = ", VALUES),
    };
    let changes =
        similar::TextDiff::from_lines(default, &main).unified_diff().context_radius(1).to_string();
    let summary = format!("a default, with {}", changes.chars().take(600).collect::<String>());
    Case { main, drop_in: None, summary: Some(summary) }
}

/// A node with this containerd. Its kubelet is of a minor that does not ask for the cgroup driver.
fn node_with(version: &str) -> Sandbox {
    let root = Sandbox::new();
    root.write("usr/bin/kubelet", Elf::kubernetes("kubelet", "v1.30.3").bytes());
    let settings =
        "authentication: {webhook: {enabled: false}}\nauthorization: {mode: AlwaysAllow}\n";
    root.write("config.yaml", format!("{HEADER}{settings}"));
    let script = format!(
        ". '{}'; chmod +x usr/bin/kubelet; mkdir -p $(dirname $LINK); runtime containerd {version}
         enabled kubelet.service [Service] 'ExecStart=/usr/bin/kubelet --config=/config.yaml'",
        project("tests/lint/fixture.sh").display()
    );
    root.sh(&script).ok();
    root
}

fn compare(host: &Host, program: &str, defaults: &[String], count: u64) {
    let version = host.run(&format!("{program} --version | grep -o ' [0-9][0-9.]*' | head -n 1"));
    let version = version.trim();
    let newest = host.run(&format!("{program} config default | sed -n 's/^version = //p'"));
    let newest = newest.trim().parse().unwrap();
    let unchanged =
        defaults.iter().map(|default| Case { main: default.clone(), ..Case::default() });
    let generated = seeds(version, count).map(|seed| case(seed, defaults, newest));
    let cases: Vec<Case> = unchanged.chain(generated).collect();
    let root = node_with(version);
    for (number, case) in cases.iter().enumerate() {
        root.write(&format!("cases/{number}/config.toml"), &case.main);
        if let Some(drop_in) = &case.drop_in {
            root.write(&format!("cases/{number}/conf.d/a.toml"), drop_in);
        }
    }
    host.run("rm -rf /cases");
    host.copy_in(root.path("cases"), "/");
    let script = format!(
        r#"rm -rf /etc/containerd /run/containerd /var/lib/containerd/*; cp -r . /etc/containerd
           mkdir /var/lib/containerd/work; cd /var/lib/containerd/work
           timeout -s KILL 60 {program} --address $PWD/socket >log 2>&1 &
           while kill -0 $! 2>/dev/null && [ ! -e socket ]; do sleep 0.02; done
           [ ! -e socket ] || ctr --connect-timeout 2s --address $PWD/socket plugins ls id==cri 2>&1 || true
           kill $! 2>/dev/null || true
           wait
           tr -d '\001' <log"#
    );

    let mut tally = Tally::default();
    for (number, (case, log)) in
        cases.iter().zip(in_each_case(host, cases.len(), &script)).enumerate()
    {
        root.sh(&format!("mkdir -p etc; ln -sfn ../cases/{number} etc/containerd")).ok();
        let report =
            root.kubesmith("doctor --root . --json --allow extra-args-missing,no-restart").json();
        let has_loaded = log.lines().any(|line| {
            line.starts_with("io.containerd.grpc.v1") && line.trim_end().ends_with(" ok")
        });
        if number < defaults.len() {
            assert_eq!([&report["errors"], &report["warnings"]], [0, 0], "{report:#}");
            assert!(
                matches!(Opinion::of(&report), Opinion::Accepts) && has_loaded,
                "{report:#}\n{log}"
            );
        }
        if has_loaded && report["verdict"] == "starts" && disagrees_on_driver(case, &report, &log) {
            tally.wrong.push(format!("{case}  wrong cgroup driver"));
        }
        let complaint =
            log.lines().rfind(|line| line.starts_with("containerd: ") || line.contains("cri\""));
        let refusal = (!has_loaded).then(|| complaint.unwrap_or(&log).chars().take(500).collect());
        tally.add(case, Opinion::of(&report), refusal);
    }
    tally.assert_agreement(&format!("containerd {version}"), 6);
}

/// This shows that we migrate and merge the files as containerd does, which logs the result.
fn disagrees_on_driver(case: &Case, report: &serde_json::Value, log: &str) -> bool {
    let has_other_default = format!("{case}").contains("default_runtime");
    let uses_systemd =
        log.contains("SystemdCgroup:true") || log.contains(r#"SystemdCgroup\":true"#);
    let findings = report["findings"].as_array().unwrap();
    let we_say_so = findings.iter().any(|finding| finding["rule"] == "cgroup-driver");
    case.summary.is_none() && !has_other_default && uses_systemd != we_say_so
}

fn agrees(count: u64) {
    let host = host_for_containerd();
    let folder = run(&mut Command::new(project("scripts/runtime-binaries"))).ok();
    host.copy_in(format!("{}/bin/containerd", folder.trim()), "/opt/containerd-1");
    host.run("systemctl stop containerd");
    let programs = ["/opt/containerd-1", "containerd"];
    let defaults = programs.map(|program| host.run(&format!("{program} config default")));
    compare(&host, programs[0], &defaults[..1], count);
    compare(&host, programs[1], &defaults, count);
}

#[test]
fn a_slice() {
    agrees(20);
}

mod sweep {
    #[test]
    fn both_majors() {
        super::agrees(500);
    }
}
