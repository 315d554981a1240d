//! Which of the `kube-` packages are built, and what they hold.

use crate::common::elf::Elf;
use crate::common::{Sandbox, project};
use crate::{BUILD, configured};

const CONFIG: &str = "/etc/containerd/config.toml";
const RUNTIME: &str = "dist/debian12/kube-containerd*";

fn with_runtime(config: &str, version: &str) -> Sandbox {
    let sandbox = configured(config);
    sandbox.add_plugins("bin/lib/cni", "amd64");
    sandbox.add_runtime(version);
    sandbox
}

fn built(sandbox: &Sandbox) -> String {
    sandbox.sh("ls dist/debian12 | cut -d_ -f1 | LC_ALL=C sort | xargs").ok()
}

#[test]
fn they_are_built_only_when_named_and_kube_node_brings_the_rest() {
    let sandbox = with_runtime("", "2.3.4");
    let said = sandbox.kubesmith(BUILD).ok();
    assert_eq!(built(&sandbox), "kubeadm kubectl kubelet kubernetes-cni\n");
    assert!(!said.contains("kube-"), "{said}");

    sandbox
        .sh(&format!("rm -r dist; kubesmith {BUILD} --package kube-node"))
        .says(0, &["were not given: cri-tools"]);
    assert_eq!(
        built(&sandbox),
        "kube-containerd kube-node kube-runc kubeadm kubectl kubelet kubernetes-cni\n"
    );
    assert_eq!(
        sandbox.deb_field("dist/debian12/kube-node_1.34.3-1.debian12_all.deb", "Recommends"),
        "cri-tools, kmod"
    );
    sandbox.sh("kubesmith lint --strict dist; kubesmith reproduce dist --binaries bin").ok();
    sandbox.sh("test -z \"$(rpm -qp --obsoletes dist/el9/*)\"; rpm -qp --conflicts dist/el9/kube-containerd*").says(0, &["containerd.io"]);
    assert!(
        sandbox
            .read("dist/sbom/kube-containerd_2.3.4-1.kube1.34_amd64.cdx.json")
            .contains("containerd-shim-runc-v2")
    );

    sandbox
        .sh(&format!("rm bin/runc; kubesmith {BUILD} --package kube-node"))
        .says(2, &["no runc", "--download kube-runc"]);
}

#[test]
fn the_config_and_the_file_name_follow_the_minor() {
    let sandbox = with_runtime("packages = ['kube-containerd']", "1.7.28");
    sandbox.kubesmith(BUILD).says(0, &["depends on kube-runc, which is not built"]);
    let config = sandbox.deb_file(RUNTIME, CONFIG);
    assert!(
        config.contains("version = 2")
            && config.contains("sandbox_image = \"registry.k8s.io/pause:3.10.1\""),
        "{config}"
    );

    sandbox
        .sh(&format!("rm bin/kube*; kubesmith {BUILD}"))
        .says(2, &["is built for one Kubernetes minor"]);
    sandbox
        .kubesmith(&format!("{BUILD} --kubernetes-version 1.36"))
        .says(0, &["1.7.28 is too old for Kubernetes 1.36", "2.2.0"]);
    let [old, new] = ["1.34", "1.36"]
        .map(|it| format!("dist/el9/kube-containerd-1.7.28-1.kube{it}.el9.x86_64.rpm"));
    sandbox
        .kubesmith(&format!("diff {old} {new}"))
        .says(1, &["+sandbox_image = \"registry.k8s.io/pause:3.10.2\""]);
    sandbox.sh("kubesmith repo dist --out repo --allow unsigned,uninstallable; ls repo/v1.3{4,6}/el9/rpm/*.rpm").ok();
    sandbox
        .kubesmith(&format!("{BUILD} --kubernetes-version 1.27"))
        .says(0, &["cannot tell whether"]);
}

#[test]
fn the_config_has_the_newest_version_that_its_containerd_knows() {
    for (containerd, version, plugins) in [
        ("1.7.28", 2, "bin_dir ="),
        ("2.0.7", 3, "bin_dir ="),
        ("2.2.7", 3, "bin_dirs ="),
        ("2.3.0-rc.1", 4, "bin_dirs ="),
        ("2.10.0", 4, "bin_dirs ="),
    ] {
        let sandbox = with_runtime("packages = ['kube-containerd']", containerd);
        sandbox.kubesmith("build --binaries bin --distro debian12").ok();
        let config = sandbox.deb_file(RUNTIME, CONFIG);
        assert!(config.contains(&format!("\nversion = {version}\n")), "{containerd}: {config}");
        assert!(config.contains(plugins), "{containerd}: {config}");
    }
}

#[test]
fn only_el10_is_asked_for_more_kernel_modules() {
    let sandbox = with_runtime("packages = ['kube-node']", "2.3.4");
    sandbox.kubesmith("build --binaries bin --distro el9,el10,fedora").ok();
    let recommended = |distro: &str| {
        sandbox.sh(&format!("rpm -qp --recommends dist/{distro}/kube-node* | xargs")).ok()
    };
    assert_eq!(recommended("el10"), "cri-tools kernel-modules-extra\n");
    assert_eq!(recommended("el9"), "cri-tools kmod\n");
    assert_eq!(recommended("fedora"), "cri-tools kmod\n");
}

#[test]
fn a_service_that_upgrades_restart_is_left_to_needrestart() {
    let sandbox = with_runtime("packages = ['kube-node']", "2.3.4");
    let rules = || {
        let stage = "kubesmith build --binaries bin --distro debian12 --stage s >&2";
        sandbox.sh(&format!("{stage}; find s -path '*/needrestart/*.conf' -printf '%f '")).ok()
    };
    assert_eq!(rules(), "kubelet.conf ");
    sandbox.write(
        "kubesmith.toml",
        "packages = ['kube-node']
         package.kubelet.service.restart-on-upgrade = true
         package.kube-containerd.service.restart-on-upgrade = false",
    );
    assert_eq!(rules(), "kube-containerd.conf ");
}

#[test]
fn a_sed_for_upstreams_line_finds_ours() {
    let sandbox = Sandbox::with_binaries();
    sandbox.kubesmith("build --binaries bin --distro debian12 --stage s").ok();
    let upstream = project("tests/lint/upstream/10-kubeadm.conf");
    let line = sandbox.sh(&format!("grep '^Environment=.KUBELET_CONFIG_ARGS' {upstream:?}")).ok();
    assert!(sandbox.sh("cat $(find s -name 10-kubeadm.conf)").ok().contains(&line));
}

#[test]
fn the_license_names_libseccomp_where_it_is_linked_in() {
    let sandbox = configured("packages = ['kube-runc']\nrunc-version = '1.4.3'");
    let go_build_info = "path\trunc\ndep\tgithub.com/seccomp/libseccomp-golang\tv0.11.1\t\n".into();
    let runc = Elf { go_build_info, ..Elf::plain("runc") };
    let described = |runc: Elf| {
        sandbox.write("bin/runc", runc.bytes());
        sandbox.sh(&format!("rm -rf dist; kubesmith {BUILD} --source")).ok();
        let licenses = "rpm -qp --qf '%{LICENSE}\n' dist/el9/*; rpm -qpL dist/el9/*x86_64.rpm";
        let copyright =
            sandbox.deb_file("dist/debian12/*.deb", "/usr/share/doc/kube-runc/copyright");
        sandbox.sh(licenses).ok() + &copyright + &sandbox.sh("cat dist/sbom/*").ok()
    };

    let linked_in = described(runc.clone());
    assert_eq!(linked_in.matches("Apache-2.0 AND LGPL-2.1-only").count(), 3, "{linked_in}");
    for file in ["LICENSE\n", "LICENSE.libseccomp", "licenses/Apache-2.0", "licenses/LGPL-2.1"] {
        assert!(linked_in.contains(file), "{linked_in}");
    }
    assert!(!described(runc.glibc("2.17")).contains("LGPL"));
    assert!(!described(Elf::plain("runc")).contains("LGPL"));
}

#[test]
fn a_list_for_both_formats_replaces_the_built_in_one_for_rpm() {
    let config = "packages = ['kube-node']\npackage.kube-node.depends = ['kubelet']";
    let sandbox = with_runtime(config, "2.3.4");
    sandbox.kubesmith(BUILD).ok();
    let requires = sandbox.sh("rpm -qp --requires dist/el9/kube-node*").ok();
    assert!(requires.contains("kubelet") && !requires.contains("loopback"), "{requires}");
}

#[test]
fn only_an_old_systemd_gets_a_limit_on_open_files() {
    let sandbox = with_runtime("packages = ['kube-containerd']", "2.3.4");
    sandbox.kubesmith("build --binaries bin --distro el7,el8,el9,debian11 --stage s").ok();
    assert_eq!(
        sandbox.sh("cd s; grep -rl ^LimitNOFILE=524288 | cut -d/ -f1 | sort | xargs").ok(),
        "el7 el8\n"
    );
}

#[test]
fn lint_judges_a_config_of_ones_own() {
    let own = |text: &str| {
        let config = format!(
            "packages = ['kube-node']\npackage.kube-containerd.files = [{{ path = '{CONFIG}', content = '{text}' }}]"
        );
        with_runtime(&config, "1.7.28").kubesmith(BUILD)
    };
    own("disabled_plugins = [\"cri\"]").says(2, &["error[shipped-runtime]", "CRI plugin"]);
    own("version = 3").says(2, &["reads no version above 2"]);
    own("version = 2").says(0, &["warning[shipped-runtime]", "cgroupfs"]);
}

#[test]
fn a_table_with_a_built_in_name_changes_the_built_in_package() {
    for (table, key) in [
        ("kube-containerd = { version = '2.3.4' }", "`containerd-version`"),
        ("kube-runc = { version-from = 'kubernetes' }", "`runc-version`"),
        ("kube-node = { version = '1.0.0' }", "`kubernetes-version`"),
        ("kubernetes-cni = { version = '1.8.0' }", "`cni-version`"),
    ] {
        let ran = with_runtime(&format!("package.{table}"), "2.3.4").kubesmith(BUILD);
        ran.says(2, &["is a built-in package", key, "kubesmith.toml:1:"]);
    }

    let sandbox = with_runtime(
        "packages = ['kube-containerd']\npackage.kube-containerd = { version-from = 'containerd', summary = 'Ours' }",
        "2.3.4",
    );
    sandbox.kubesmith(BUILD).ok();
    assert!(sandbox.deb_field(RUNTIME, "Description").starts_with("Ours\n"));
    assert!(sandbox.deb_file(RUNTIME, CONFIG).contains("SystemdCgroup"));
}

#[test]
fn a_built_in_completion_gives_way_to_one_in_a_package_of_the_users() {
    let completion = "/usr/share/bash-completion/completions/kubectl";
    let sandbox = configured(&format!(
        "[package.extras]\nversion = '1.0.0'\nfiles = [{{ content = 'ours', path = '{completion}' }}]"
    ));
    sandbox.kubesmith(BUILD).ok();
    assert_eq!(sandbox.deb_file("dist/debian12/extras*", completion), "ours");
}
