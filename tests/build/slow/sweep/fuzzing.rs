//! The commands of docs/fuzzing.md.

use crate::common::manual::commands;
use crate::common::{Sandbox, cache, run};

/// Seeded and cut short, so this shows that the targets build and run, and no more.
#[test]
fn every_target_builds_and_runs() {
    let (sandbox, [install, all, one]) = (Sandbox::new(), commands("docs/fuzzing.md"));
    let (tools, target) = (cache("cargo"), concat!(env!("CARGO_TARGET_TMPDIR"), "/fuzzing"));
    let runs = |command: &str| {
        let mut shell = sandbox.shell_in_checkout(&format!("PATH={tools:?}/bin:$PATH; {command}"));
        shell
            .env("CARGO_INSTALL_ROOT", &tools)
            .env("FUZZ_FLAGS", "-seed=1 -runs=1000 -timeout=600");
        // Optimising would take ten minutes, to speed up a few seconds.
        shell.env("CARGO_TARGET_DIR", target).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        run(&mut shell).exits(0).stderr.lines().filter(|line| line.starts_with("Done ")).count()
    };
    assert_eq!([install, all, one].map(|command| runs(&command)), [0, 9, 1]);
}
