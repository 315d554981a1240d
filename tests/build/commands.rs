//! The small commands.

use crate::common::{Sandbox, conda_env, project};

#[test]
fn distros_lists_every_one() {
    let sandbox = Sandbox::new();
    let report = sandbox.kubesmith("distros --json").exits(0).json();
    let ids: Vec<_> =
        report["distros"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
    let expected = "debian11 debian12 debian13 ubuntu22.04 ubuntu24.04 ubuntu26.04 any-deb amzn2 amzn2023 azurelinux3 el7 el8 el9 el10 fedora suse15 any-rpm";
    assert_eq!(ids.join(" "), expected);
    sandbox.kubesmith("distros").says(0, &["/etc/sysconfig/kubelet", "rocky9"]);
}

#[test]
fn the_starter_builds_with_or_without_its_comments_and_is_never_overwritten() {
    let sandbox = Sandbox::with_binaries();
    sandbox
        .sh(r"kubesmith init; kubesmith build --binaries bin
                 sed -i -E 's/^# ([a-z-]+ =)/\1/; s/, .arm64.//' kubesmith.toml; kubesmith build")
        .says(0, &["kubelet_1.34.3-1.", "kubelet_1.34.3-2."]);
    let edited = sandbox.read("kubesmith.toml");
    sandbox.kubesmith("init").says(2, &["already exists"]);
    assert_eq!(sandbox.read("kubesmith.toml"), edited);
}

#[test]
fn every_command_has_an_example_a_manual_page_and_completions() {
    let sandbox = Sandbox::new();
    sandbox.kubesmith("man --out man").ok();
    let help = sandbox.kubesmith("--help").ok();
    let lines = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = lines
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|it| *it != "help")
        .collect();
    assert_eq!(commands.len(), 17);
    for command in commands {
        sandbox
            .kubesmith(&format!("{command} --help"))
            .says(0, &["Example", &format!("\n  kubesmith {command}")]);
        assert!(sandbox.read(&format!("man/kubesmith-{command}.1")).contains(".SH SYNOPSIS"));
    }
    let complete =
        "source <(kubesmith completions bash); COMP_WORDS=(kubesmith build --dry); COMP_CWORD=2
                    _kubesmith kubesmith --dry build; echo ${COMPREPLY[*]}";
    assert_eq!(sandbox.sh(complete).ok(), "--dry-run\n");
}

/// Needs conda.
mod slow {
    use super::*;

    #[test]
    fn the_schema_accepts_the_examples_and_refuses_a_typo() {
        let sandbox = Sandbox::new();
        let python = conda_env(&["cyclonedx-python-lib", "jsonschema"]).join("bin/python");
        let validate = |file: &str| {
            let script = "import json, jsonschema, sys, tomllib; jsonschema.validate(tomllib.load(open(sys.argv[1], \"rb\")), json.load(sys.stdin))";
            sandbox
                .sh(&format!("kubesmith init --schema | {} -c '{script}' {file}", python.display()))
        };
        for example in ["starlingx", "kubespray", "containerd"] {
            validate(project(&format!("examples/{example}/kubesmith.toml")).to_str().unwrap()).ok();
        }
        sandbox
            .write("args.toml", "kubelet.extra-args = { v = 2, a = true, b = 'c', d = ['e', 1] }");
        validate("args.toml").ok();
        sandbox.write("typo.toml", "[package.kubelet.service]\nstart-dealy = '5s'");
        validate("typo.toml").says(1, &["start-dealy"]);
    }
}
