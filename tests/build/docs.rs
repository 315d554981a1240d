//! The manual's commands run, its config files build, and its links lead somewhere.

use std::path::PathBuf;

use crate::common::{Sandbox, project};
use crate::configured;

fn pages() -> Vec<(PathBuf, String)> {
    let manual = std::fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = manual
        .filter(|path| path.extension().unwrap() == "md")
        .chain(["README.md", "CONTRIBUTING.md"].map(project));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn sh_blocks_run_in_order() {
    let prepared = Sandbox::with_binaries();
    prepared.add_plugins("bin/lib/cni", "amd64");
    prepared
        .sh("export GNUPGHOME=$(mktemp -d); trap 'gpgconf --kill gpg-agent; rm -rf $GNUPGHOME' EXIT
                 gpg --batch --passphrase '' --quick-generate-key packager rsa2048 sign never
                 gpg --armor --export-secret-keys >key.asc; kubesmith build --binaries bin")
        .ok();
    let scripts: Vec<String> = pages()
        .iter()
        .map(|(_, page)| blocks(page, "sh").concat())
        .filter(|it| !it.is_empty())
        .collect();
    assert!(scripts.len() >= 8);
    for script in scripts {
        Sandbox::new().sh(&format!("cp -r {}/. .\n{script}", prepared.root().display())).ok();
    }
}

/// These need a node, an image registry or the network. clap reads every flag before it comes to `--help`.
#[test]
fn commands_in_console_blocks_are_well_formed() {
    let sandbox = Sandbox::new();
    let run = |command: &str| {
        sandbox.sh(&format!("kubesmith() {{ command kubesmith \"$@\" --help; }}\n{command}"))
    };
    run("kubesmith build --distor el9").says(2, &["--distor"]);
    for (path, page) in pages() {
        let text = blocks(&page, "console").concat().replace("\\\n", "");
        for line in text.lines().map(|line| line.trim_start_matches("$ ")) {
            if line.starts_with("kubesmith ") {
                run(line).says(0, &["Usage:"]);
            } else if line.starts_with("make ") {
                let dry = sandbox.sh(&format!(
                    "cd {}; make() {{ command make -n \"$@\"; }}\n{line}",
                    project("").display()
                ));
                assert_eq!(dry.code, Some(0), "{}: {line}", path.display());
            }
        }
    }
}

#[test]
fn each_config_in_the_reference_builds() {
    let page = std::fs::read_to_string(project("docs/configuration.md")).unwrap();
    let configs = blocks(&page, "toml");
    assert!(configs.len() >= 5);
    for config in configs {
        configured(config).kubesmith("build --binaries bin --dry-run").ok();
    }
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.parent().unwrap().join(target).exists(), "{}: {target}", path.display());
        }
    }
}
