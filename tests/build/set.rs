//! `--set KEY=VALUE`.

use crate::common::Sandbox;
use crate::{BUILD, configured};

const AGENT: &str = "packages = ['agent']\n[package.agent]\narch = 'all'\n";

fn built(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.sh(&format!("rm -rf dist; kubesmith -q build {flags} >&2; cd dist; ls */*.{{deb,rpm}} | xargs || true")).ok()
}

#[test]
fn it_gives_the_bytes_of_a_config_with_those_values() {
    let written = configured(&format!(
        "revision = '2'\nxz-filter = false\ndistros = ['debian12', 'el9']\nvendor = 'A, B = \"C\"'
         distro.el9.systemd-version = 239
         {AGENT}version = '2.10'\ndepends = ['curl', 'jq >= 1.6']\nfiles = [{{ content = 'a', path = '/opt/a' }}]"
    ));
    written.kubesmith("build").ok();
    let set = configured(&format!("vendor = 'Other'\n{AGENT}"));
    set.sh(r#"kubesmith build --set revision=1 --set revision=2 --set xz-filter=False --set distros=debian12,el9 \
        --set 'vendor=A, B = "C"' --set distro.el9.systemd-version=239 --set package.agent.version=2.10 \
        --set 'package.agent.depends=curl, jq >= 1.6' \
        --set 'package.agent.files=[{ content = "a", path = "/opt/a" }]'"#)
        .ok();
    assert!(set.files("dist") == written.files("dist"));
    assert_eq!(set.deb_field("dist/debian12/agent*", "Version"), "2.10-2.debian12");
}

#[test]
fn it_needs_no_config_file() {
    let sandbox = Sandbox::with_binaries();
    sandbox.sh(&format!(r#"kubesmith {BUILD} --set 'kubelet.labels."example.org/pool"=7'"#)).ok();
    let unit = sandbox.deb_file(crate::DEB, "/lib/systemd/system/kubelet.service");
    assert!(unit.contains("example.org/pool=7"), "{unit}");
}

#[test]
fn a_variable_keeps_the_type_that_the_file_gives_it() {
    let sandbox = configured(&format!(
        "vars = {{ text = 'x', switch = true, count = 1, list = ['x'], table = {{ a = 1 }} }}
         {AGENT}version = '1'\nfiles = [{{ template = 't', path = '/opt/t' }}]"
    ));
    sandbox.write("t", "{{ [text, switch, count, list, table, a, b, c, d] | tojson }}");
    sandbox
        .sh(&format!(
            r#"kubesmith {BUILD} --set vars.text=7 --set vars.switch=false --set vars.count=8 --set vars.list=p,q \
               --set 'vars.table={{ b = 2 }}' --set vars.a=1.10 --set vars.b=5 --set vars.c=false --set 'vars.d="5"'"#
        ))
        .ok();
    let printed: serde_json::Value =
        serde_json::from_str(&sandbox.deb_file("dist/debian12/agent*", "/opt/t")).unwrap();
    let expected =
        serde_json::json!(["7", false, 8, ["p", "q"], { "a": 1, "b": 2 }, "1.10", 5, false, "5"]);
    assert_eq!(printed, expected);
    sandbox.kubesmith("build --set vars.switch=no").says(2, &["expected true or false"]);
}

#[test]
fn it_beats_a_releases_table_and_may_name_one_release() {
    let sandbox = configured(&format!(
        "distros = ['debian12']\n{AGENT}[release.a]\nrevision = '3'\npackage.agent.version = '1'
         [release.b]\npackage.agent.version = '2'\npackages = ['agent', 'only-b']
         package.only-b = {{ version = '1', arch = 'all' }}"
    ));
    assert_eq!(
        built(
            &sandbox,
            "--set release.b.revision=5 --set revision=4 --set package.only-b.version=9"
        ),
        "debian12/agent_1-4.debian12_all.deb debian12/agent_2-5.debian12_all.deb debian12/only-b_9-5.debian12_all.deb\n"
    );
    sandbox.kubesmith("build --set release.c.revision=5").says(2, &["no [release.c]"]);
}

#[test]
fn a_mistake_is_shown_in_the_flag_and_nothing_is_built() {
    let sandbox = configured(&format!("{AGENT}version = '1'"));
    for (assignment, phrase) in [
        ("revision", "takes KEY=VALUE"),
        ("a..b=1", "is not a key"),
        ("kubernetes_version=1.34", "did you mean `kubernetes-version`"),
        ("package.agent.verison=2", "did you mean `version`"),
        ("package.agnet.version=2", "did you mean `agent`"),
        ("package.agent.version=", "is not a version"),
        ("xz-filter=maybe", "true or false"),
        ("distros=[el9]", "not a TOML list"),
        ("distros=el9,debain12", "did you mean `debian12`"),
        ("release.a={}", "one key of a release"),
    ] {
        let ran = sandbox.kubesmith(&format!("build --set vendor=Acme --set {assignment}"));
        ran.says(2, &[phrase, "--> --set:2:", assignment]);
    }
    assert!(!sandbox.path("dist").exists());
}
