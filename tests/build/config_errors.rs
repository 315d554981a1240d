//! A mistake in kubesmith.toml or a template gets its line and its remedy.

use crate::{BUILD, configured};

/// The mistake is on the last line of `config`.
#[track_caller]
fn refused(config: &str, phrases: &[&str]) {
    let sandbox = configured(&format!("# a comment\n{config}"));
    sandbox.write("note", "text");
    let place = format!("kubesmith.toml:{}:", config.lines().count() + 1);
    sandbox.kubesmith("build --binaries bin").says(2, &[phrases, &[&place]].concat());
    assert!(!sandbox.path("dist").exists());
}

#[test]
fn keys_and_types() {
    refused(
        "kubernetes_version = '1.34'",
        &["unknown key `kubernetes_version`", "did you mean `kubernetes-version`"],
    );
    refused("[package.kubelet.service]\nstart-dealy = '5s'", &["did you mean `start-delay`"]);
    refused("kubernetes-version = 1.30", &["write \"1.30\""]);
    refused("revision = 2", &["write \"2\""]);
    refused("distros = 'el9'", &["write [\"el9\"]"]);
    refused("xz-filter = 'no'", &["true or false"]);
    refused("package.kubelet.service.preset = 'enabled'", &["did you mean `enable`"]);
    refused("package.kubelet.service.start-delay = 'soon'", &["like \"5s\""]);
    refused("package.kubelet.service.after = ['docker']", &["docker.service"]);
    refused("distros = [", &["array"]);
    refused("revision\u{a0}= '2'", &["non-breaking"]);
    refused("revision = “2”", &["curly quotes"]);
    refused("```toml", &["Markdown fence"]);
    refused(&format!("vars.deep = {}", "[".repeat(5000)), &["limit of 128 levels"]);
}

#[test]
fn names_and_files() {
    refused("distros = [\n'el9',\n'debain12']", &["did you mean `debian12`"]);
    refused("packages = ['kubeadmin']", &["did you mean `kubeadm`"]);
    refused("[package.kublet]", &["did you mean `kubelet`"]);
    refused("[package.mine]", &["needs a `version`"]);
    refused(
        "[package.kubelet.templates]\n'kubelet.servce' = 'note'",
        &["did you mean `kubelet.service`"],
    );
    refused(
        "[package.kubelet.templates]\n'kubelet.service' = 'gone.j2'",
        &["gone.j2", "No such file"],
    );
    refused(
        "[[package.kubelet.files]]\npath = '/opt/a'\nsource = 'gone'",
        &["gone", "No such file"],
    );
    refused("[[package.kubelet.files]]\nsource = 'note'", &["needs a `path`"]);
    refused("[[package.kubelet.files]]\npath = '/opt/a'", &["matches no built-in file"]);
    refused(
        "[package.mine]\nversion = '1.0.0'\nservice.unit = 'mine.service'",
        &["ships no mine.service"],
    );
    refused("distro.a1.inherits = 'a1x'", &["unknown distro"]);
    refused("distro = { a1.inherits = 'a2', a2.inherits = 'a1' }", &["in a circle"]);
    refused("distro.a1.format = 'deb'", &["missing field", "inherits"]);
    refused("lint.allow = ['no-such-rule']", &["no-such-rule"]);
}

#[test]
fn the_same_text_on_an_earlier_line_is_not_blamed() {
    for (text, mistake, phrase) in [
        ("acme", "packages = ['acme']", "unknown package"),
        ("acme", "download = ['acme']", "unknown package"),
        ("acme", "distros = ['acme']", "unknown distro"),
        ("acme", "distro.a1.inherits = 'acme'", "unknown distro"),
        ("acme", "lint.allow = ['acme']", "unknown rule"),
        ("acme", "[package.acme]", "needs a `version`"),
        ("acme", "package.kubelet.templates.acme = 'note'", "no built-in template"),
        ("acme", "package.kubelet.files = [{ source = 'acme', path = '/a' }]", "No such file"),
        ("acme", "package.kubelet.files = [{ binary = 'acme' }]", "also needs the binary"),
        ("kubectl", "package.kubeadm.name = 'kubectl'", "two packages are named"),
        ("cri-tools", "packages = ['kubelet', 'cri-tools']", "has no input"),
        ("1.33.0", "kubernetes-version = '1.33.0'", "but --kubernetes-version is"),
        ("1.8", "cni-version = '1.8'", "is not a version"),
        ("rocky9", "distro.a1 = { inherits = 'el9', aliases = ['rocky9'] }", "already taken"),
        ("arch", "vars.arch = 1", "kubesmith defines"),
        ("/a*", "bin-dir = '/a*'", "cannot be used in a unit"),
        ("zstd", "distros = ['el7']\ncompression = 'zstd'", "cannot read packages"),
    ] {
        refused(&format!("vendor = '{text}'\n{mistake}"), &[phrase]);
    }
}

#[test]
fn a_mistake_in_a_flag_or_a_built_in_recipe_points_at_no_line() {
    let padding = "# padding\n".repeat(200);
    let sandbox = configured(&format!(
        "vendor = 'acme'\n{padding}distro.a1 = {{ inherits = 'debian12', dependency-names.mount = 'A' }}"
    ));
    for flag in ["--package acme", "--distro acme", "--distro a1"] {
        let said = sandbox.kubesmith(&format!("build --binaries bin {flag}")).exits(2).stderr;
        assert!(!said.contains("kubesmith.toml"), "{said}");
    }
}

#[test]
fn install_paths_are_absolute_normal_and_distinct() {
    let file = |path: &str| format!("[[package.kubectl.files]]\nsource = 'note'\npath = '{path}'");
    for path in ["opt/a", "/opt/../a", "/opt//a", "/opt/a/", "/"] {
        refused(&file(path), &["is not an install path"]);
    }
    refused(&file("/usr/bin/kubelet"), &["collide", "kubectl and kubelet"]);
    refused(&file("/usr/bin/kubectl/a"), &["collides with the file /usr/bin/kubectl"]);
    refused(
        "package.kubectl.files = [{ source = 'note', path = '/a' }, { source = 'note', path = '/a' }]",
        &["collide"],
    );
    configured(&file("/bin/kubectl").replace("note", "kubesmith.toml"))
        .kubesmith(BUILD)
        .says(2, &["collide"]);
}

#[test]
fn no_value_can_add_a_line() {
    for key in [
        "maintainer",
        "vendor",
        "package.kubelet.summary",
        "package.kubelet.license",
        "package.kubelet.homepage",
        "bin-dir",
        "vars.a",
        "kubelet.extra-args.v",
    ] {
        refused(&format!("{key} = \"/a\\nEssential: yes\""), &["control character"]);
    }
    let service = |line: &str| format!("[package.kubelet.service]\n{line}");
    refused(&service(r#"exec-start-pre = ["/bin/true\nUser=nobody"]"#), &["newline"]);
    refused(&service(r#"exec-start-pre = ['/bin/true{{ "\n" }}User=nobody']"#), &["newline"]);
    refused(&service(r"exec-start-pre = ['/bin/true \']"), &["backslash"]);
    refused(&service(r"pid-file = '/run/a\'"), &["cannot be used in a unit"]);
    refused("package.kubelet.depends = ['a1, b1']", &["is not a dependency"]);
    refused("package.kubelet.depends = ['libfoo(x86-64)']", &["a deb cannot name"]);
    refused("revision = '../1'", &["is not a revision"]);
}

#[test]
fn labels_and_taints_are_checked_as_kubelet_checks_them() {
    refused("kubelet.labels = { 'node-role.kubernetes.io/worker' = '' }", &["refuses to start"]);
    refused("kubelet.labels = { 'a.k8s.io/b' = 'c' }", &["refuses to start"]);
    refused("kubelet.labels = { 'Example.org/a' = 'b' }", &["lower-case domain"]);
    refused("kubelet.labels = { a = 'b,c=d' }", &["is not a label value"]);
    refused("kubelet.extra-args.node-labels = 'a=b,kubernetes.io/role=c'", &["refuses to start"]);
    refused("kubelet.extra-args = { '--v' = 2 }", &["leading dashes"]);
    refused("kubelet.extra-args.v = 1.10", &["in quotes"]);
    refused("kubelet.taints = ['a=b:NoSchedul']", &["NoSchedule, PreferNoSchedule or NoExecute"]);
    refused("kubelet.taints = ['a=b']", &["key=value:Effect"]);
    refused("kubelet.taints = ['a=b:NoExecute', 'a:NoExecute']", &["repeats"]);
    let allowed = "kubelet.labels = { 'topology.kubernetes.io/zone' = 'a', 'x.node.kubernetes.io/y' = '', 'notkubernetes.io/a' = 'b' }";
    configured(allowed).kubesmith(BUILD).ok();
}

#[test]
fn a_template_error_points_into_the_template() {
    let cases = [
        (
            "one\n{{ env_fiel | quote }}",
            &["a.j2:2:", "undefined template variable `env_fiel`", "did you mean `env_file`"][..],
        ),
        ("{% if plugin == 'calico' %}{% endif %}", &["a.j2:1:", "`plugin`", "[vars]"]),
        ("\n\n{% if %}", &["a.j2:3:", "syntax error"]),
        ("{% include './a.j2' %}", &["recursion limit"]),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", &["recursion limit"]),
        (
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            &["limit of 1000000 steps"],
        ),
        ("{% for a in range(9999) %}{{ 'x' * 9999 }}{% endfor %}", &["a.j2", "limit of 4 MiB"]),
    ];
    for (template, phrases) in cases {
        let sandbox =
            configured("package.kubelet.files = [{ template = 'a.j2', path = '/opt/a' }]");
        sandbox.write("a.j2", template);
        sandbox.kubesmith(BUILD).says(2, phrases);
    }
    refused("[package.kubelet.service]\nexec-reload = ['/bin/{{ nothing }}']", &["`nothing`"]);
    refused("vars.bin_dir = '/opt'", &["kubesmith defines"]);
}

#[test]
fn a_file_that_is_too_large_or_in_an_unclear_encoding_is_named() {
    let cases = [
        (vec![b'#'; (1 << 20) + 1], "limit of 1.00 MiB"),
        ("revision = '2'".encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16"),
        (b"\nvendor = 'Soci\xe9t\xe9'".to_vec(), "line 2 is not UTF-8"),
    ];
    for (bytes, cause) in cases {
        let sandbox = configured("");
        sandbox.write("kubesmith.toml", bytes);
        sandbox.kubesmith(BUILD).says(2, &["kubesmith.toml", cause]);
    }
}

#[test]
fn a_quoted_line_shows_no_password() {
    let ran = configured("miror = 'https://me:hunter2@mirror.invalid'").kubesmith(BUILD).exits(2);
    assert!(
        ran.stderr.contains("@mirror.invalid") && !ran.stderr.contains("hunter2"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_recipes_files_users_and_relations() {
    for (line, phrase) in [
        ("files = [{ source = '*.yaml', path = '/a' }]", "matches no file"),
        ("files = [{ source = 'no[', path = '/a' }]", "is not a glob"),
        ("files = [{ content = 'a', path = '/a' }, { source = 'n*', path = '/a' }]", "collides"),
        (
            "files = [{ content = 'a', path = '/a' }, { symlink = 'b', path = '/a' }]",
            "two files collide",
        ),
        (
            "files = [{ symlink = '/etc', path = '/a' }, { content = '', path = '/a/passwd' }]",
            "collides",
        ),
        ("files = [{ content = 'a', path = '/a/../b' }]", "not an install path"),
        ("files = [{ symlink = '../../b', path = '/a/b' }]", "above the root"),
        ("files = [{ symlink = 'b', path = '/a', config = true }]", "cannot be `config`"),
        ("files = [{ content = 'a', path = '/a', verbatim = true }]", "only for a `source`"),
        ("files = [{ content = 'a', path = '/a', owner = 'nobody' }]", "unknown owner `nobody`"),
        ("files = [{ content = 'a', path = '/a', group = 'adm' }]", "unknown group `adm`"),
        ("users = [{ name = 'a; reboot' }]", "not the name of a user"),
        ("users = [{ name = 'a', home = '/a:b' }]", "cannot hold `:`"),
        ("scripts.after-instal = 'note'", "after-install"),
        ("arch = 'arm64'", "can only be \"all\""),
        ("depends = ['cri-tools = build']", "not built"),
        ("conflicts = ['curl | wget']", "only `depends` and `recommends`"),
    ] {
        refused(&format!("[package.agent]\nversion = '7'\n{line}"), &[phrase]);
    }
    refused("package.agent.version = '2024-01-15'", &["2024.1"]);
    refused("package.kubelet.version = '2024.1'", &["like 1.34.3"]);
    refused("package.kubelet.arch = 'all'", &["with binaries"]);
    refused(
        "distros = ['el7']\npackage.kubelet.depends = ['curl | wget']",
        &["el7 has rpm 4.11", "curl | wget"],
    );
}

#[test]
fn a_hook_must_be_shell_and_must_not_be_dropped() {
    let sandbox = configured("[package.kubelet]\nscripts.after-install = 'hook'");
    let refused = |hook: &str, phrase| {
        sandbox.write("hook", hook);
        sandbox.kubesmith(BUILD).says(2, &["kubesmith.toml:", phrase]);
    };
    refused("touch ran\nif true; then\nfi\n", "hook: 3:");
    refused("#!/bin/bash\n[[ a", "not valid bash");
    refused("#!/usr/bin/python3\npass", "cannot start with");
    refused(&"#".repeat(70_000), "64.00 KiB");
    assert!(!sandbox.path("ran").exists());

    sandbox.write("own", "#!/bin/sh\n");
    sandbox.write(
        "kubesmith.toml",
        "[package.kubectl]\nscripts.after-install = 'hook'\ntemplates.'rpm/post' = 'own'",
    );
    refused("true", "rpm/post leaves out the `scripts`");
}
