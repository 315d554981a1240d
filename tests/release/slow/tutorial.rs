//! The tutorial, from an empty folder to a node, with a mirror for the official sites.

use crate::common::host::Host;
use crate::common::manual::{blocks, commands, page};
use crate::common::{Ran, project, run};
use crate::mirror::{KUBELET, Mirror};

const SHOWN_URL: &str = "https://packages.example.org";
const URL: &str = "http://127.0.0.1:8080/repo";
const KEYRING: &str =
    "export GNUPGHOME=$PWD/gnupg; mkdir -m 700 gnupg; trap 'gpgconf --kill gpg-agent' EXIT";

fn shown() -> [String; 16] {
    commands("docs/tutorial.md")
}

/// Its kubelet, kubeadm and kubectl are a small program that tells its version.
fn mirror() -> Mirror {
    let (mirror, source) = (Mirror::new(), project("tests/verify/fixtures/program.c"));
    mirror.sandbox.sh(&format!(r#"cc -static -s -DVERSION='"1.34.3"' -o program {source:?}"#)).ok();
    let program = std::fs::read(mirror.sandbox.path("program")).unwrap();
    for name in ["kubelet", "kubeadm", "kubectl"] {
        mirror.publish(&KUBELET.replace("kubelet", name), &program, "");
    }
    mirror
}

/// Runs a script that goes through no proxy, and whose pulls get the bootstrapped Debian 12.
fn follow(mirror: &Mirror, script: &str) -> Ran {
    let mut command = mirror.sandbox.shell(script);
    mirror.sandbox.mock_registry(&mut command, "debian12", "debian12");
    run(command.env("no_proxy", "127.0.0.1").env("NO_PROXY", "127.0.0.1"))
}

#[test]
fn leads_from_nothing_to_a_node() {
    let (mirror, page) = (mirror(), page("docs/tutorial.md"));
    let sandbox = &mirror.sandbox;
    // The first command compiles kubesmith, which the sweep of tests/build does.
    let [_, build, verify, publish @ .., subscribe, update, install, version, enabled] = shown();

    follow(&mirror, &build).says(0, &["Built 5 packages"]);
    follow(&mirror, &verify).says(0, &["\n1 passed"]);
    let config = blocks(&page, "toml").concat().replace(SHOWN_URL, URL);
    sandbox.write("kubesmith.toml", sandbox.read("kubesmith.toml") + &config);
    follow(&mirror, &format!("{KEYRING}\n{}", publish.join("\n")))
        .says(0, &["6 packages  sound", "Nothing to do."]);

    let node = Host::boot("debian12");
    node.copy_in(sandbox.path("repo"), "/srv/repo");
    node.copy_in(project("tests/release/slow/serve.sh"), "/serve.sh");
    node.run("systemd-run socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork EXEC:/serve.sh");
    node.eventually("socat /dev/null TCP:127.0.0.1:8080");
    node.run("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*");
    node.copy_in(sandbox.sh("ls $PWD/dist/debian12/kube-repo_*.deb").ok().trim(), "/root/");

    node.run(&format!("cd /root\n{subscribe}\n{update}\n{install}"));
    for command in [version, enabled] {
        let said = node.run(&command);
        assert!(page.contains(&format!("$ {command}\n{said}")) && !said.is_empty(), "{said}");
    }
}

#[test]
fn has_each_command_that_the_readme_opens_with() {
    let (readme, shown) = (blocks(&page("README.md"), "bash").concat(), shown());
    assert!(!readme.is_empty());
    for line in readme.lines() {
        let command = line.split('#').next().unwrap().trim_end();
        assert!(shown.iter().any(|it| it.starts_with(command)), "{command}");
    }
}
