//! What a recipe's `source`, `content` and `symlink` put in a package.

use crate::common::Sandbox;
use crate::common::elf::Elf;
use crate::{BUILD, configured};

const DEB: &str = "dist/debian12/agent_2024.1-1.debian12_all.deb";
const RPM: &str = "dist/el9/agent-2024.1-1.el9.noarch.rpm";

fn agent(files: &str) -> Sandbox {
    configured(&format!(
        "packages = ['agent']\n[package.agent]\nversion = '2024.1'\narch = 'all'\nfiles = [{files}]"
    ))
}

/// What dpkg and rpm unpack under /opt/a, which must be the same.
fn unpacked(sandbox: &Sandbox) -> String {
    let list = |command: &str| {
        let find = r"find opt/a -mindepth 1 -printf '%P %y %m%l\n' | sort; find opt/a -type f -size -9 | sort | xargs -d '\n' cat";
        sandbox
            .sh(&format!("export LC_ALL=C; umask 022; cd $(mktemp -d -p .); {command}; {find}"))
            .ok()
    };
    let listed = list(&format!("dpkg-deb -x ../{DEB} ."));
    assert_eq!(list(&format!("rpm -K ../{RPM} >&2; rpm2cpio ../{RPM} | cpio --quiet -id")), listed);
    listed
}

#[test]
fn a_folder_gives_its_tree_with_none_of_this_machines_modes() {
    let sandbox =
        agent("{ source = 'tree/', path = '/opt/a' }, { path = '/opt/a/d/run', mode = '0755' }");
    sandbox.sh(r"mkdir -p tree/{d,empty}; printf 'a\r\n' >tree/d/run; echo b >'tree/{{ b }} $c'; echo c >tree/.h; ln -s d/run tree/link").ok();
    sandbox.kubesmith(BUILD).ok();
    let tree =
        ".h f 644\nd d 755\nd/run f 755\nempty d 755\nlink l 777d/run\n{{ b }} $c f 644\nc\na\nb\n";
    assert_eq!(unpacked(&sandbox), tree);

    let sums = sandbox.read("dist/SHA256SUMS");
    sandbox
        .sh(&format!(
            "rm -r dist; chmod -R 700 tree; touch -d 2001-01-01 tree/*; kubesmith {BUILD}"
        ))
        .ok();
    assert_eq!(sandbox.read("dist/SHA256SUMS"), sums);
    sandbox.sh("rm -r tree kubesmith.toml; kubesmith reproduce dist").says(0, &["5 of 5"]);
}

#[test]
fn a_link_may_not_lead_out_of_its_folder() {
    let sandbox = agent("{ source = 'tree', path = '/opt/a' }");
    for target in ["../../bin", "/etc/passwd"] {
        sandbox
            .sh(&format!("mkdir -p tree/d; ln -sfn {target} tree/d/link; kubesmith {BUILD}"))
            .says(2, &["leads out", "kubesmith.toml:5"]);
    }
}

#[test]
fn a_glob_keeps_the_folders_after_its_first_wildcard() {
    let sandbox = agent(
        "{ source = 'tree/**/*.yaml', path = '/opt/a', mode = '0600' }, { source = 'x[1]', path = '/opt/a/x' }",
    );
    sandbox.sh("mkdir -p tree/d; touch tree/{a.yaml,.b.yaml,c.txt,d/e.yaml} 'x[1]'").ok();
    sandbox.kubesmith(BUILD).ok();
    assert_eq!(unpacked(&sandbox), "a.yaml f 600\nd d 755\nd/e.yaml f 600\nx f 644\n");
}

#[test]
fn a_glob_opens_nothing_below_a_folder_that_it_cannot_match() {
    let sandbox = agent("{ source = '*.conf', path = '/opt/a' }");
    sandbox.sh("mkdir -p other/below; touch a.conf other/b.conf").ok();
    let opened =
        sandbox.sh(&format!("strace -e trace=%file -o trace kubesmith {BUILD}; cat trace")).ok();
    assert!(opened.contains("a.conf") && !opened.contains("other/below"), "{opened}");
    assert_eq!(unpacked(&sandbox), "a.conf f 644\n");
}

#[test]
fn content_links_and_verbatim_files_are_as_written() {
    let long = "n".repeat(200);
    let sandbox = agent(&format!(
        "{{ content = '{{{{ a }}}}', path = '/opt/a/1' }}, {{ source = 'dos', path = '/opt/a/2', verbatim = true }},
         {{ source = 'dos', path = '/opt/a/3' }}, {{ symlink = '{{{{ bin_dir }}}}/{long}', path = '/opt/a/{long}' }},
         {{ content = '', path = '/opt/rpm-only', formats = ['rpm'] }}"
    ));
    sandbox.write("dos", "\u{feff}b\r\n");
    sandbox.kubesmith(BUILD).ok();
    assert_eq!(
        unpacked(&sandbox),
        format!(
            "1 f 644\n2 f 644\n3 f 644\n{long} l 777/usr/bin/{long}\n{{{{ a }}}}\u{feff}b\r\nb\n"
        )
    );
    assert!(sandbox.sh(&format!("rpm -qpl {RPM}")).ok().contains("rpm-only"));
    assert!(!sandbox.sh(&format!("dpkg-deb -c {DEB}")).ok().contains("rpm-only"));
    sandbox
        .sh(&format!("kubesmith {BUILD} --stage s; test -L s/el9/all/agent/root/opt/a/{long}"))
        .ok();
}

#[test]
fn a_large_file_is_known_by_its_digest_and_asked_for() {
    let sandbox = agent("{ source = 'data/model', path = '/opt/a/model' }");
    sandbox
        .sh(&format!("mkdir data; seq 1500000 >data/model; kubesmith {BUILD} --compression gzip:1"))
        .ok();
    sandbox.sh(&format!("dpkg-deb -x {DEB} x; cmp x/opt/a/model data/model; rpm -K {RPM}")).ok();
    let (manifest, digest) =
        (sandbox.read("dist/manifest.json"), sandbox.sh("sha256sum data/model").ok());
    assert!(manifest.len() < 1 << 20 && manifest.contains(&digest[..64]));

    sandbox.kubesmith("reproduce dist").says(2, &["model", &digest[..64], "--binaries"]);
    sandbox
        .sh("cp data/model renamed; kubesmith reproduce dist --binaries renamed")
        .says(0, &["5 of 5"]);
    sandbox
        .sh("echo >>data/model; kubesmith reproduce dist --binaries data")
        .says(1, &["data/model"]);
}

#[test]
fn one_file_serves_every_architecture_and_follows_the_binaries_version() {
    let sandbox = configured("[package.agent]\nversion-from = 'kubernetes'\narch = 'all'");
    sandbox.write("bin/arm64/kubelet", Elf::kubernetes("kubelet", "v1.34.3").arch("arm64").bytes());
    let report = sandbox.kubesmith(&format!("{BUILD} --package agent --json")).exits(0).json();
    let rows = report["artifacts"].as_array().unwrap().iter();
    let rows =
        Vec::from_iter(rows.map(|it| [&it["path"], &it["arch"]].map(|it| it.as_str().unwrap())));
    assert_eq!(
        rows,
        [
            ["debian12/agent_1.34.3-1.debian12_all.deb", "all"],
            ["el9/agent-1.34.3-1.el9.noarch.rpm", "all"]
        ]
    );
    sandbox.sh("kubesmith reproduce dist; kubesmith repo dist --out repo --allow unsigned; ls repo/v1.34/el9/rpm/*.noarch.rpm").ok();
}

#[test]
fn a_package_with_no_binaries_builds_whatever_binaries_names() {
    let sandbox = agent("");
    sandbox.sh(&format!("rm bin/*; kubesmith {BUILD}; test -e {DEB}")).ok();
}
