//! Puts the same command lines and config files to `doctor` and to a real kubelet.

use std::fmt;

use super::tally::{Opinion, Tally};
use crate::common::elf::Elf;
use crate::common::host::Host;
use crate::common::{Sandbox, project};

pub const HEADER: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const UNIT: &str = "usr/lib/systemd/system/kubelet.service";
const WANTS: &str = "etc/systemd/system/multi-user.target.wants";
/// With no runtime, a kubelet that says this has taken its flags, its config and its kubeconfig.
const DIALS_RUNTIME: &str = "validate service connection";

/// kubelet runs in a folder of its own, which holds these files and a sound `kubeconfig`.
#[derive(Default)]
pub struct Case {
    pub words: Vec<String>,
    pub files: Vec<(String, Vec<u8>)>,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kubelet {:?}", self.words)?;
        let text = |bytes| String::from_utf8_lossy(bytes).replace(HEADER, "<header>");
        self.files.iter().try_for_each(|(name, bytes)| writeln!(f, "  {name}: {:?}", text(bytes)))
    }
}

pub struct Judges {
    root: Sandbox,
    version: &'static str,
    cases: usize,
}

impl Judges {
    pub fn new(version: &'static str, cases: &[Case]) -> Self {
        let root = Sandbox::new();
        root.write("usr/bin/kubelet", Elf::kubernetes("kubelet", &format!("v{version}")).bytes());
        root.sh(&format!("chmod +x usr/bin/kubelet; mkdir -p {WANTS}; ln -s /{UNIT} {WANTS}")).ok();
        // kubelet looks at these only once it has a runtime.
        let settings = "vm.overcommit_memory=1\nkernel.panic=10\nkernel.panic_on_oops=1\n";
        root.write("etc/sysctl.d/kubelet.conf", settings);
        let kubeconfig = std::fs::read(project("templates/verify/kubeconfig.yaml")).unwrap();
        for (number, case) in cases.iter().enumerate() {
            let write =
                |name: &str, bytes: &[u8]| root.write(&format!("cases/{number}/{name}"), bytes);
            write("kubeconfig", &kubeconfig);
            write(
                "words",
                String::from_iter(case.words.iter().map(|it| format!("{it}\0"))).as_bytes(),
            );
            for (name, bytes) in &case.files {
                write(name, bytes);
            }
        }
        Self { root, version, cases: cases.len() }
    }

    pub fn doctor(&self, number: usize, case: &Case) -> Opinion {
        let quoted = |word: &String| {
            let word = word.replace('\\', r"\\").replace('"', "\\\"");
            format!(" \"{}\"", word.replace('$', "$$").replace('%', "%%"))
        };
        let words = String::from_iter(case.words.iter().map(quoted));
        let unit = format!(
            "[Service]\nWorkingDirectory=/cases/{number}\nExecStart=/usr/bin/kubelet{words}\n"
        );
        self.root.write(UNIT, unit);
        // These are about the node around kubelet.
        let command = "doctor --root . --json --allow no-runtime,cgroup-v1";
        Opinion::of(&self.root.kubesmith(command).json())
    }

    /// For what `doctor` must know of the host.
    pub fn write(&self, path: &str, text: &str) {
        self.root.write(path, text);
    }

    /// What kubelet logged for each case, until it exited or `seconds` were up.
    pub fn kubelet(&self, host: &Host, seconds: u32) -> Vec<String> {
        // A flag of an earlier case may have had kubelet make that file.
        let script = format!(
            "rm -rf /x; xargs -0 timeout -s KILL {seconds} kubelet <words 2>&1 | tr -d '\\001'"
        );
        self.logs(host, &script)
    }

    /// What a script prints in the folder of each case.
    pub fn logs(&self, host: &Host, script: &str) -> Vec<String> {
        host.copy_in(super::kubelet(self.version), "/usr/bin/");
        host.run("rm -rf /cases");
        host.copy_in(self.root.path("cases"), "/");
        in_each_case(host, self.cases, script)
    }
}

/// What a script prints in each of the folders /cases/0, /cases/1 and so on.
pub fn in_each_case(host: &Host, cases: usize, script: &str) -> Vec<String> {
    const BATCH: usize = 20;
    let run = |first: usize| {
        let last = cases.min(first + BATCH) - 1;
        let logs = host.run(&format!(
            "for case in $(seq {first} {last}); do cd /cases/$case\n{script}\nprintf '\\001'; done"
        ));
        Vec::from_iter(logs.split_terminator('\u{1}').map(String::from))
    };
    let logs = Vec::from_iter((0..cases).step_by(BATCH).flat_map(run));
    assert_eq!(logs.len(), cases);
    logs
}

/// Holds `doctor` to what a kubelet does before it dials its runtime.
pub fn tally_until_runtime(host: &Host, version: &'static str, cases: &[Case]) -> Tally {
    let judges = Judges::new(version, cases);
    let mut tally = Tally::default();
    for (number, (case, log)) in cases.iter().zip(judges.kubelet(host, 30)).enumerate() {
        let refusal = (!log.contains(DIALS_RUNTIME)).then(|| last_words(&log));
        tally.add(case, judges.doctor(number, case), refusal);
    }
    tally
}

/// The line in which kubelet says why it exits.
pub fn last_words(log: &str) -> String {
    let line = log
        .lines()
        .rfind(|it| it.contains("err=") || it.contains("rror") || it.starts_with("panic"));
    line.unwrap_or(log).chars().take(500).collect()
}
