//! `-v` and `-q`.

use crate::common::Sandbox;
use crate::{BUILD, DEB, configured};

#[test]
fn every_command_takes_both_and_prints_the_same_result() {
    let sandbox = configured("");
    sandbox.kubesmith(BUILD).ok();
    let (inspect, diff) = (format!("inspect {DEB}"), format!("diff {DEB} {DEB}"));
    let with_steps = [
        BUILD,
        "lint dist",
        "doctor --root bin",
        &inspect,
        &diff,
        "distros",
        "repo dist --out repo --allow unsigned,uninstallable",
        "reproduce dist --binaries bin",
    ];
    for command in with_steps.into_iter().chain(["completions bash", "man", "init --schema"]) {
        let [_, plain, verbose, quiet] =
            ["", "", "-v", "-q"].map(|flag| sandbox.kubesmith(&format!("{command} {flag}")));
        // With -q, `doctor` leaves its evidence out.
        let quiet_stdout =
            if command.starts_with("doctor") { &plain.stdout } else { &quiet.stdout };
        assert_eq!(
            [(&verbose.stdout, verbose.code), (quiet_stdout, quiet.code)],
            [(&plain.stdout, plain.code); 2],
            "{command}"
        );
        assert_eq!(quiet.stderr, "", "{command}");
        let usual: Vec<_> = verbose.stderr.lines().filter(|line| !line.starts_with("+ ")).collect();
        assert_eq!(usual, Vec::from_iter(plain.stderr.lines()), "{command}");
        assert_eq!(verbose.stderr.contains("+ "), with_steps.contains(&command), "{command}");
    }
}

#[test]
fn quiet_drops_warnings_but_not_errors_or_their_findings() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith(BUILD).says(0, &["warning: kubelet depends on"]);
    assert_eq!(sandbox.kubesmith(&format!("-q {BUILD}")).exits(0).stderr, "");
    sandbox.write(
        "kubesmith.toml",
        "package.kubelet.files = [{ path = '/usr/bin/kubelet', mode = '0777' }]",
    );
    sandbox
        .kubesmith(&format!("-q {BUILD}"))
        .says(2, &["error[world-writable]", "break lint rules"]);
    sandbox.kubesmith("-q distros -v").says(2, &["contradict"]);
}
