//! The manual's commands run, its config files build, and its links lead somewhere.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::manual::{blocks, commands, page};
use crate::common::{Sandbox, project, run};
use crate::{BUILD, configured};

const MAKE_KEY: &str = "gpg --quick-generate-key packager rsa2048 sign never; gpg --armor --export-secret-keys >key.asc";

fn pages() -> Vec<(PathBuf, String)> {
    let manual = std::fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = manual
        .filter(|path| path.extension().unwrap() == "md")
        .chain(["README.md", "CONTRIBUTING.md"].map(project));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn sh_blocks_run_in_order() {
    let prepared = Sandbox::with_binaries();
    prepared.add_plugins("bin/lib/cni", "amd64");
    with_gpg(&prepared, &format!("{MAKE_KEY}; kubesmith build --binaries bin"));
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

/// Those need a node, a mirror or an engine, so each page has a test where such things are at hand.
#[test]
fn every_page_with_console_blocks_has_a_test_that_runs_them() {
    for (path, page) in pages() {
        let name = path.strip_prefix(project("")).unwrap();
        for block in blocks(&page, "console") {
            assert!(block.starts_with("$ "), "{name:?}: start each command with `$ `");
            let mut grep = Command::new("grep");
            run(grep.args(["-rqF", &format!("commands({name:?})")]).arg(project("tests"))).ok();
        }
    }
}

/// Runs a script with a keyring of its own, in which gpg asks for nothing.
fn with_gpg(sandbox: &Sandbox, script: &str) -> String {
    let keyring = r"export GNUPGHOME=$(mktemp -d); trap 'gpgconf --kill gpg-agent; rm -rf $GNUPGHOME' EXIT
                    printf '%s\n' batch 'pinentry-mode loopback' 'passphrase-file /dev/null' >$GNUPGHOME/gpg.conf";
    sandbox.sh(&format!("{keyring}\n{script}")).ok()
}

#[test]
fn signing() {
    let sandbox = Sandbox::with_binaries();
    let commands: [_; 7] = commands("docs/signing.md");
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.kubesmith(BUILD).ok();
    let said = with_gpg(&sandbox, &commands.join("\n"));
    assert!(said.contains("x86_64.rpm: OK") && said.contains("already signed"), "{said}");
    assert!(sandbox.path("repo/v1.34/debian12/deb/InRelease").exists());
}

#[test]
fn reproducing() {
    let sandbox = Sandbox::with_binaries();
    let commands: [_; 2] = commands("docs/reproducing.md");
    let script = format!(
        "{MAKE_KEY}; kubesmith {BUILD}; kubesmith repo dist --out repo --key key.asc --allow uninstallable
         digest=$(grep -m1 manifest-sha256 repo/v1.34/el9/rpm/kubesmith-catalog.json | cut -d'\"' -f4)\n{}",
        commands.join("\n").replace("DIGEST", "$digest")
    );
    assert!(with_gpg(&sandbox, &script).ends_with("reproduced 3 of 3 files\n"));
}

#[test]
fn diff() {
    let (sandbox, [diff]) = (Sandbox::with_binaries(), commands("docs/inspect.md"));
    sandbox.kubesmith(BUILD).ok();
    sandbox.write("env", "KUBELET_EXTRA_ARGS=--v=2\n");
    let file =
        "package.kubelet.files = [{ source = 'env', path = '{{ env_file }}', mode = '0600' }]";
    sandbox.write("kubesmith.toml", file);
    sandbox.kubesmith(&format!("{BUILD} --revision 2")).ok();
    let said = sandbox.sh(&diff).exits(1).stdout;
    assert!(blocks(&page("docs/inspect.md"), "text").contains(&&*said), "{said}");
}

#[test]
fn each_config_in_the_reference_builds() {
    let page = page("docs/configuration.md");
    let configs = blocks(&page, "toml");
    assert!(configs.len() >= 5);
    for config in configs {
        configured(config).kubesmith("build --binaries bin --dry-run").ok();
    }
}

/// A page's lines, less those of its code blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

/// The anchor that GitHub gives to a line, if that is a heading.
fn anchor_of(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?;
    let mut anchor = title.trim().to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || letter == '-' || letter == '_');
    Some(anchor)
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.to_owned() } else { from.parent().unwrap().join(file) };
    if anchor.is_empty() {
        return target.exists();
    }
    let page = std::fs::read_to_string(target).unwrap_or_default();
    prose(&page).filter_map(anchor_of).any(|heading| heading == anchor)
}

fn dead_links(path: &Path) -> Vec<String> {
    let page = std::fs::read_to_string(path).unwrap();
    let mut dead = Vec::new();
    for rest in prose(&page).flat_map(|line| line.split("](").skip(1)) {
        let link = rest.split(')').next().unwrap();
        if !link.contains("://") && !leads_somewhere(path, link) {
            dead.push(link.to_owned());
        }
    }
    dead
}

#[test]
fn links_lead_to_files_and_headings() {
    let manual = pages().into_iter().map(|(path, _)| path);
    let mut dead = Vec::new();
    for path in manual.chain(["CHANGELOG.md", "tests/fixtures/README.md"].map(project)) {
        dead.extend(dead_links(&path).iter().map(|link| format!("{}: {link}", path.display())));
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn a_dead_link_or_anchor_is_found() {
    let sandbox = Sandbox::new();
    sandbox.write("other.md", "## A `--set` key's value\n```toml\n# comment\n```\n");
    let links = "# Top\n[a](#top) [b](other.md) [c](other.md#a---set-keys-value)
                 [d](#bottom) [e](gone.md) [f](other.md#top) [g](other.md#comment)";
    let path = sandbox.write("page.md", links);
    assert_eq!(dead_links(&path), ["#bottom", "gone.md", "other.md#top", "other.md#comment"]);
}
