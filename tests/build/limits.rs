//! Whatever `build` writes, every other command opens. What they could not open, it refuses first.

use crate::common::Sandbox;
use crate::common::elf::Elf;
use crate::{BUILD, DEB, configured};

#[test]
fn a_package_of_little_but_zeros_is_opened() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/kubectl", Elf::kubernetes("kubectl", "v1.34.3").bytes());
    sandbox.sh("truncate -s 300M bin/kubectl").ok();
    sandbox.kubesmith("build --binaries bin --distro el9 --compression zstd:1").ok();
    sandbox.kubesmith("lint dist").ok();
}

#[test]
fn a_size_just_past_the_limit_reads_as_larger() {
    let sandbox = Sandbox::with_binaries();
    sandbox.sh("truncate -s 4194304001 bin/kubelet").ok();
    sandbox.kubesmith(BUILD).says(2, &["it has 4194304001 bytes", "at most 4194304000"]);
}

#[test]
fn variables_may_nest_as_deep_as_a_manifest_can_be_read() {
    let nested = |depth: usize| {
        let (header, lists) = (["a"; 60].join("."), depth - 60);
        configured(&format!("[vars.{header}]\nb = {}{}", "[".repeat(lists), "]".repeat(lists)))
    };
    nested(122).sh(&format!("kubesmith {BUILD}; kubesmith reproduce dist --binaries bin")).ok();
    let sandbox = nested(123);
    sandbox.kubesmith(BUILD).says(2, &["`a` is nested deeper than the limit of 122 levels"]);
    assert!(sandbox.files("dist").is_empty());
}

#[test]
fn a_header_may_come_near_its_limit_and_one_that_could_not_be_read_is_not_written() {
    let scripts = ["pre", "post", "preun", "postun"].map(|it| format!("'rpm/{it}' = 'long'\n"));
    let sandbox = configured(&format!("[package.kubectl.templates]\n{}", scripts.concat()));
    sandbox.write("long", "{{ '#' * 3930000 }}");
    sandbox.sh(&format!("kubesmith {BUILD}; rpm -qp dist/el9/kubectl*; kubesmith lint dist")).ok();
    sandbox.write("long", "{{ '#' * 3932160 }}");
    sandbox.kubesmith(BUILD).says(2, &["kubectl is too large: its header", "15.00 MiB"]);
}

#[test]
fn a_templates_memory_is_bounded() {
    let greedy = [
        "{% set a = 'x' * 99999999 %}{% set b = a ~ a %}{% set c = b ~ b %}",
        "{% set ns = namespace(a='xx') %}{% for _ in range(40) %}{% set ns.a = ns.a ~ ns.a %}{% endfor %}",
        "{% set ns = namespace(a=[1]) %}{% for _ in range(40) %}{% set ns.a = (ns.a + ns.a) | list %}{% endfor %}",
        "{% set ns = namespace(a=\"'\") %}{% for _ in range(40) %}{% set ns.a = ns.a | quote %}{% endfor %}",
        "{{ (['x' * 1000000] * 10000) | unit_arguments('A') }}",
        "{{ (['x' * 1000000] * 10000) | quote }}",
        "{{ 'x' | indent(4000000000, true) }}",
    ];
    for text in greedy {
        let sandbox = configured("[package.kubelet.templates]\n'kubelet.env' = 'greedy'");
        sandbox.write("greedy", text);
        sandbox.sh(&format!("ulimit -d 409600; kubesmith {BUILD}")).says(2, &["greedy"]);
    }
}

#[test]
fn a_template_that_would_overflow_the_stack_is_refused_by_name() {
    let circle = "{% set ns = namespace() %}{% set ns.me = ns %}";
    let tower = "{% set ns = namespace(a=0) %}{% for _ in range(9999) %}{% set ns.a = [[[[[[[[ns.a]]]]]]]] %}{% endfor %}";
    let deep = [
        format!("{circle}{{{{ ns }}}}"),
        format!("{circle}{{{{ ns | tojson }}}}"),
        format!("{circle}{{{{ ns ~ '' }}}}"),
        format!("{tower}{{{{ ns.a }}}}"),
        format!("{{{{ {}1 }}}}", "not ".repeat(200_000)),
        format!("{{{{ name{} }}}}", "~name".repeat(200_000)),
        format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(80_000)),
    ];
    let sandbox = configured("package.kubectl.files = [{ template = 'deep.j2', path = '/opt/a' }]");
    for text in &deep {
        sandbox.write("deep.j2", text);
        let ran = sandbox.kubesmith(BUILD).exits(2);
        assert!(
            ran.stderr.contains("deep.j2") && !ran.stderr.contains("overflow"),
            "{}",
            ran.stderr
        );
    }

    // As a part that a built-in template includes, and as a recipe's value.
    sandbox.write("deep.j2", &deep[0]);
    sandbox.write("kubesmith.toml", "package.kubelet.templates.'kubelet/command' = 'deep.j2'");
    sandbox.kubesmith(BUILD).says(2, &["deep.j2: the template nests too deeply"]);
    sandbox.write("kubesmith.toml", format!("package.kubelet.service.pid-file = '{}'", deep[0]));
    sandbox.kubesmith(BUILD).says(2, &["kubesmith.toml:1:", "nests too deeply"]);
}

#[test]
fn toml_that_would_overflow_the_stack_is_refused_by_name() {
    let deep =
        format!("{}1{}", format!("{{ {} = ", ["a"; 70].join(".")).repeat(70), "}".repeat(70));
    let phrase = "limit of 128 levels";
    configured(&format!("vars.deep = {deep}"))
        .kubesmith(BUILD)
        .says(2, &["kubesmith.toml:1:", phrase]);

    let sandbox = Sandbox::new();
    sandbox.write("kubesmith.lock", format!("deep = {deep}"));
    sandbox
        .kubesmith("lock --offline --kubernetes-version 1.34.3")
        .says(2, &["kubesmith.lock:1:", phrase]);
}

#[test]
fn a_debs_vendor_comes_back() {
    let sandbox = configured("vendor = 'Acme'");
    sandbox.kubesmith(BUILD).ok();
    assert_eq!(sandbox.kubesmith(&format!("inspect {DEB} --json")).json()["vendor"], "Acme");
}
