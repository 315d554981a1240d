//! `doctor` must predict what real systemd does: whether the process runs, and each of its arguments.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::common::Sandbox;
use crate::common::host::Host;
use crate::generate::{self, File, Files, RECORDER};
use crate::{argv, env_forms};

/// Leaves its arguments in a file that is named after its unit.
const RECORDER_SCRIPT: &str = r#"#!/bin/sh
while read -r group; do case $group in *.service) unit=${group##*/} ;; esac; done </proc/self/cgroup
for word in "$@"; do printf '%s\0' "$word"; done >"/recorded/${unit%.service}"
"#;

fn text(path: &str, text: impl Into<Vec<u8>>) -> (String, File) {
    (path.into(), File::Text(text.into()))
}

/// What every case has.
fn shared_files() -> Files {
    vec![
        text(RECORDER, RECORDER_SCRIPT),
        text(
            "/etc/systemd/system/service.d/top.conf",
            "[Service]\nEnvironment=\"TOP=every service\"\n",
        ),
        text(
            "/etc/systemd/system.conf.d/site.conf",
            "[Manager]\nDefaultEnvironment=\"SITE=by default\"\n",
        ),
    ]
}

/// What doctor needs to know of the host that the cases run in.
fn facts_of(host: &Host) -> Files {
    let library = host.run("find /usr/lib /lib/ -name 'libsystemd-shared-*.so' | head -n 1");
    vec![
        text("/etc/hostname", host.run("uname -n")),
        text("/etc/os-release", host.run("cat /etc/os-release")),
        text(library.trim(), ""),
        (
            "/etc/systemd/system/multi-user.target.wants/kubelet.service".into(),
            File::Link("../kubelet.service"),
        ),
    ]
}

fn saved_by_people() -> impl Iterator<Item = Files> {
    let unit = format!(
        "[Service]\nEnvironmentFile=-/etc/cases/kubelet\nExecStart={RECORDER} $KUBELET_EXTRA_ARGS\n"
    );
    let case = move |form: env_forms::Form| {
        vec![
            text("/etc/systemd/system/kubelet.service", &*unit),
            text("/etc/cases/kubelet", form.bytes),
        ]
    };
    env_forms::forms().into_iter().map(case)
}

/// So that one host can run all the cases at once, each has a unit name of its own there.
fn write(sandbox: &Sandbox, root: &str, files: &Files, name: &str) {
    for (path, file) in files {
        let path = sandbox.path(&format!("{root}{}", path.replace("kubelet", name)));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match file {
            File::Link(target) => symlink(target, &path).unwrap(),
            File::Text(bytes) => {
                let renamed =
                    str::from_utf8(bytes).map(|text| text.replace("/kubelet", &format!("/{name}")));
                fs::write(&path, renamed.as_ref().map_or(&bytes[..], String::as_bytes)).unwrap();
                let mode = if path.ends_with("record") { 0o755 } else { 0o644 };
                fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
            }
        }
    }
}

/// For each case, the arguments after the program, or `None` where nothing ran.
fn observed(host: &Host, cases: &[Files]) -> Vec<Option<Vec<String>>> {
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..cases.len()).map(|index| format!("case{index:05}")).collect();
    write(&sandbox, "host", &shared_files(), "");
    for (files, name) in cases.iter().zip(&names) {
        write(&sandbox, "host", files, name);
    }
    host.copy_in(sandbox.path("host"), "/cases");
    let recorded = host.run(&format!(
        "mkdir /recorded; cp -R /cases/. /; systemctl daemon-reexec
         systemctl start {} 2>/dev/null || true
         while systemctl list-units --no-legend --state=active,activating 'case*' | grep -q .; do sleep 0.1; done
         cd /recorded; for name in *; do printf '%s\\0' \"$name\"; cat \"$name\"; printf '\\1'; done",
        names.join(" ")
    ));
    let arguments_of = |name: &String| {
        let record =
            recorded.split('\u{1}').find_map(|record| record.strip_prefix(&format!("{name}\0")))?;
        Some(record.split_terminator('\0').map(|word| word.replace(name, "kubelet")).collect())
    };
    names.iter().map(arguments_of).collect()
}

fn predicted(facts: &Files, case: &Files) -> Option<Vec<String>> {
    let sandbox = Sandbox::new();
    for files in [facts, &shared_files(), case] {
        write(&sandbox, "root", files, "kubelet");
    }
    let report = sandbox.kubesmith("doctor --root root --json").json();
    (report["verdict"] == "starts").then(|| argv(&report).split_off(1))
}

fn listing(files: &Files) -> String {
    let show = |(path, file): &(String, File)| match file {
        File::Text(bytes) => format!("  {path}: {:?}\n", String::from_utf8_lossy(bytes)),
        File::Link(target) => format!("  {path} -> {target}\n"),
    };
    files.iter().map(show).collect()
}

fn agrees_with(image: &str, seeds: std::ops::Range<u64>) {
    let cases: Vec<Files> = seeds.map(generate::case).chain(saved_by_people()).collect();
    let host = Host::boot(image);
    let (facts, observed) = (facts_of(&host), observed(&host, &cases));
    let ran = observed.iter().flatten().count();
    assert!(ran > cases.len() / 2 && ran < cases.len(), "{ran} of {} cases ran", cases.len());
    let disagreement = |(case, real): (&Files, &Option<Vec<String>>)| {
        let ours = predicted(&facts, case);
        (ours != *real).then(|| format!("systemd: {real:?}\ndoctor:  {ours:?}\n{}", listing(case)))
    };
    let mut wrong: Vec<String> = cases.iter().zip(&observed).filter_map(disagreement).collect();
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} of {} differ; the shortest:\n{}",
        wrong.len(),
        cases.len(),
        wrong[..wrong.len().min(5)].join("\n")
    );
}

mod slow {
    use super::agrees_with;

    #[test]
    fn with_systemd_257() {
        agrees_with("debian13", 0..800);
    }

    mod sweep {
        use super::agrees_with;

        #[test]
        fn with_systemd_252() {
            agrees_with("debian12", 0..300);
        }

        #[test]
        fn with_systemd_247() {
            agrees_with("debian11", 0..300);
        }
    }
}
