//! containerd's config, on a node and in packages. tests/kubelet/ holds the same to real containerds.

use crate::cases::{Cases, assert_all};
use crate::common::Ran;
use crate::{diagnosed, prepared};

const HELPERS: &str = r#"
    containerd_is() { sed -i "s/1.7.28/$1/" var/lib/dpkg/status; }
    official() { printf 'dep\tgithub.com/pelletier/go-toml/v2\tv2.2.4' >usr/bin/containerd; }
    config() { put $RUNTIME_CONFIG "$@"; }
    drop() { put etc/containerd/conf.d/a.toml "$@"; }
    IMPORTS='imports = ["/etc/containerd/conf.d/*.toml"]'
    NRI='plugins."io.containerd.nri.v1.nri"'
"#;

pub const CASES: Cases = &[
    ("no-runtime", r#"config version=2 "[$CRI]" systemd_cgroup=true"#),
    ("", r#"containerd_is 2.1.4; config version=2 "[$CRI]" systemd_cgroup=true"#),
    ("no-runtime", r#"config version=2 "[$CRI.containerd]" 'default_runtime_name="nvidia"'"#),
    ("no-runtime", "config version=2 'debug = { level = \"info\", }'"),
    ("", "config version=2 'debug = {' 'level = \"info\"' '}'"),
    ("no-runtime~", "containerd_is 2.1.4; config version=2 'debug = {' 'level = \"info\"' '}'"),
    (
        "no-runtime",
        "containerd_is 2.1.4; official; config version=2 'debug = {' 'level = \"info\"' '}'",
    ),
    ("no-runtime", r#"config version=2 "$IMPORTS"; drop version=3"#),
    ("no-runtime", r#"containerd_is 2.3.4; config version=3 "$IMPORTS"; drop version=4"#),
    ("", r#"containerd_is 2.3.4; config version=4 "$IMPORTS"; drop version=3"#),
    ("no-runtime~", r#"containerd_is 2.9.0; config version=3 "$IMPORTS"; drop version=4"#),
    (
        "unread-runtime-config?",
        r#"containerd_is 2.1.4; config version=2 "$IMPORTS" "$(runc_options)"; drop version=3"#,
    ),
    ("unread-runtime-config?", "containerd_is 2.2.3; config version=3; drop 'not TOML'"),
    ("unread-runtime-config?", r#"config "$(runc_options SystemdCgroup=true)""#),
    ("no-runtime", r#"containerd_is 2.2.1; config version=2 "[$CRI.registry.mirrors.a]""#),
    ("", r#"containerd_is 2.2.2; config version=2 "[$CRI.registry.mirrors.a]""#),
    ("", r#"containerd_is 2.1.4; config version=2 "[$NRI]" plugin_request_timeout=0"#),
    ("no-runtime", r#"containerd_is 2.1.4; config version=2 "[$NRI]" plugin_request_timeout=1"#),
    // Where we cannot tell which containerd it is, only what they all refuse is an error.
    ("no-runtime~", "rm var/lib/dpkg/status; config version=3"),
    ("no-runtime", "rm var/lib/dpkg/status; config version=2 'oom_score = \"5\"'"),
    ("no-runc", "rm usr/sbin/runc"),
    ("no-runc", "rm usr/bin/containerd-shim-runc-v2"),
    (
        "",
        "mv usr/sbin/runc opt; put $ADMIN/containerd.service.d/a.conf [Service] Environment=PATH=/opt",
    ),
    ("no-runc", r#"config version=2 "[$CRI.containerd.runtimes.runc.options]" NoNewKeyring=true"#),
    ("no-runc", r#"config version=2 "$(runc_options 'SystemdCgroup = "true"')""#),
];

const SHIPPED: Cases = &[
    ("", "config version=2"),
    ("", "config 'disabled_plugins = [\"cri\"]'"),
    ("shipped-runtime", r#"config version=2 "[$CRI]" 'max_concurrent_downloads = "5"'"#),
    ("shipped-runtime?", "config version=2; drop version=2"),
    ("shipped-runtime?", "config version=2 'imports = [\"site.toml\"]'"),
    (
        "",
        r#"drop version=3 "[plugins.'io.containerd.cri.v1.runtime'.containerd]" 'default_runtime_name="a"'"#,
    ),
    ("shipped-runtime", r#"drop version=2 "[$CRI]" 'enable_selinux = "yes"'"#),
];

fn on_node(change: &str) -> Ran {
    diagnosed(&format!("{HELPERS} joined; {change}"))
}

#[test]
fn on_nodes() {
    assert_all(CASES, on_node);
}

#[test]
fn in_a_package_with_no_kubelet() {
    assert_all(SHIPPED, |change| {
        let script = format!("{HELPERS} umask 022; mkdir files; cd files; {change}; deb site");
        prepared(&script).kubesmith("lint site.deb --json")
    });
}

#[test]
fn a_finding_names_the_keys_and_their_lines() {
    let both =
        r#"config version=2 "[$CRI.registry]" 'config_path = "/a"' "[$CRI.registry.mirrors.a]""#;
    on_node(both)
        .says(1, &["registry.mirrors", "registry.config_path", "config.toml:3", "\"line\": 4"]);
    on_node(r#"config version=2 "[$CRI]" 'max_concurrent_downloads = "5"'"#)
        .says(1, &["`max_concurrent_downloads` takes a whole number", "\"line\": 3"]);
}

#[test]
fn a_config_that_nests_too_deep_is_not_judged() {
    let change =
        r#"key=$(printf 'a.%.0s' $(seq 69))a; config "$(printf "$key = {%.0s" $(seq 70))""#;
    on_node(change).says(1, &["\"unknown\"", "32 levels"]);
}
