//! What containerd asks of settings together, and of the things that they name.

use serde_json::{Map, Value as Json};

use super::config::{CRI, Config, IMAGES, RUNTIME, Value};
use super::handler::{self, LINUX_V1};
use crate::model::Series;
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

/// Whether these work depends on the node's disks and on how containerd was built.
const FUSSY_SNAPSHOTTERS: [&str; 6] = ["aufs", "blockfile", "btrfs", "devmapper", "erofs", "zfs"];
/// The kinds of plugin that CRI does without.
const SPARE_PLUGINS: [&str; 7] =
    ["cri", "image-verifier", "internal", "monitor", "nri", "snapshotter", "tracing"];

pub fn check(config: &Config, tree: &Tree) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(shared_folder(config));
    findings.extend(proxy_plugins(config));
    findings.extend(plugin_lists(config));
    findings.extend(unusual_names(config));
    if config.disabling(CRI).is_some() {
        return findings;
    }
    findings.extend(registry(config));
    findings.extend(snapshotter(config));
    findings.extend(default_handler(config));
    findings.extend(plugin_folders(config));
    findings.extend(streaming(config, tree));
    if config.edition.is_first() {
        findings.extend(retired(config));
    }
    for handler in handler::all(config) {
        findings.extend(devices(handler.table));
        findings.extend(base_spec(handler.table, tree));
        findings.extend(writable_cgroups(handler.table, tree));
    }
    findings
}

fn shared_folder(config: &Config) -> Option<Finding> {
    let (root, state) = (config.at("root"), config.at("state"));
    let is_shared = match (root.text(), state.text()) {
        ("", state) => state == "/var/lib/containerd",
        (root, "") => root == "/run/containerd",
        (root, state) => root == state,
    };
    let blamed = if state.text().is_empty() { root } else { state };
    blamed.refused("`root` and `state` are the same folder").filter(|_| is_shared)
}

fn proxy_plugins(config: &Config) -> Vec<Finding> {
    let proxies = config.at("proxy_plugins").entries();
    let untold = |(name, table): (&str, Value)| {
        let what = format!("the proxy plugin {name}, which is not a snapshotter");
        let is_snapshotter =
            matches!(table.at("type").text(), "snapshot" | "io.containerd.snapshotter.v1");
        table.found(Ground::Unchecked, what).filter(|_| !is_snapshotter)
    };
    proxies.filter_map(untold).collect()
}

fn plugin_lists(config: &Config) -> Vec<Finding> {
    let is_cri = |name: &str| [CRI, RUNTIME, IMAGES].iter().any(|id| config.name_of(id) == name);
    let mut findings = Vec::new();
    for required in config.at("required_plugins").items().filter(|it| !is_cri(it.text())) {
        let what = format!("whether the required plugin {} loads", required.text());
        findings.extend(required.found(Ground::Unchecked, what));
    }
    for disabled in config.at("disabled_plugins").items().filter(|it| !is_cri(it.text())) {
        let name = disabled.text();
        let is_spare = match name.strip_prefix("io.containerd.") {
            Some(rest) => SPARE_PLUGINS.iter().any(|kind| rest.split('.').next() == Some(kind)),
            None => FUSSY_SNAPSHOTTERS.contains(&name) || matches!(name, "opt" | "restart"),
        };
        if !is_spare {
            let what = format!("whether containerd's CRI plugin loads without {name}");
            findings.extend(disabled.found(Ground::Unchecked, what));
        }
    }
    findings
}

/// CRI needs these three services, and each fails on a name that it does not know.
fn unusual_names(config: &Config) -> Vec<Finding> {
    let differs = config.plugin("io.containerd.service.v1.diff-service").at("default").items();
    let platforms = config.plugin("io.containerd.runtime.v2.task").at("platforms").items();
    let unpackers = config.plugin("io.containerd.transfer.v1.local").at("unpack_config").items();
    let is_platform = |value: Value| {
        let machine = value.text().strip_prefix("linux/").unwrap_or_default();
        machine.split('/').all(|part| !part.is_empty() && part.chars().all(char::is_alphanumeric))
    };
    let is_usual = |unpacker: &Value| {
        is_platform(unpacker.at("platform"))
            && matches!(unpacker.at("snapshotter").text(), "overlayfs" | "native")
            && matches!(unpacker.at("differ").text(), "" | "walking")
    };
    differs
        .filter(|differ| differ.text() != "walking")
        .chain(platforms.filter(|platform| !is_platform(*platform)))
        .chain(unpackers.filter(|unpacker| !is_usual(unpacker)))
        .filter_map(|odd| {
            odd.found(
                Ground::Unchecked,
                "whether containerd has this differ, platform or snapshotter",
            )
        })
        .collect()
}

fn registry(config: &Config) -> Option<Finding> {
    let registry = config.plugin(IMAGES).at("registry");
    let folder = registry.at("config_path");
    let mirror = registry.at("mirrors").entries().next().map(|(_, mirror)| mirror);
    // These two releases give `config_path` a default, whatever else is set.
    let has_default =
        config.edition.series == Series(2, 2) && matches!(config.edition.patch, Some(0 | 1));
    if has_default && folder.item.is_none() {
        let refusal = mirror?
            .refused("`registry.mirrors` does not go with the default `registry.config_path`");
        return Some(refusal?.remedy("upgrade containerd to 2.2.2 or later"));
    }
    if folder.text().is_empty() {
        return None;
    }
    let mut hosts = registry.at("configs").entries().map(|(_, host)| host.at("tls"));
    let tls = hosts.find(|tls| tls.item.is_some() && config.edition.is_first());
    let (old, key) = match mirror {
        Some(mirror) => (mirror, "registry.mirrors"),
        None => (tls?, "registry.configs.tls"),
    };
    let reason =
        format!("`{key}` does not go with `registry.config_path`, at {}", folder.origin()?);
    let remedy = format!(
        "delete `config_path`, or move `{key}` to hosts.toml files in that folder; then run \
         `systemctl restart containerd`"
    );
    Some(old.refused(reason)?.remedy(remedy))
}

fn snapshotter(config: &Config) -> Option<Finding> {
    let key = if config.edition.is_first() { "containerd/snapshotter" } else { "snapshotter" };
    let chosen = config.plugin(IMAGES).at(key);
    let name = if chosen.item.is_some() { chosen.item?.text()? } else { "overlayfs" };
    if let Some(origin) = config.disabling(&format!("io.containerd.snapshotter.v1.{name}")) {
        let message =
            format!("containerd refuses its config: its snapshotter, {name}, is disabled");
        return Some(Ground::BadConfig.at(origin, message));
    }
    match name {
        "overlayfs" | "native" => None,
        _ if config.at("proxy_plugins").entry(name).item.is_some() => None,
        _ if FUSSY_SNAPSHOTTERS.contains(&name) || !config.edition.is_known => chosen
            .found(Ground::Unchecked, format!("whether the {name} snapshotter works on this node")),
        _ => chosen.refused(format_args!("it has no snapshotter {name:?}")),
    }
}

fn default_handler(config: &Config) -> Option<Finding> {
    let default = handler::default_of(config);
    let settings = config.plugin(RUNTIME).at("containerd");
    // containerd 1 forgets the built-in handler once any is written.
    let is_forgotten = config.edition.is_first() && settings.at("runtimes").item.is_some();
    let is_built_in = default.name == "runc" && !is_forgotten;
    let is_written = handler::all(config).iter().any(|handler| handler.name == default.name);
    if is_built_in || is_written {
        return None;
    }
    let chosen = settings.at("default_runtime_name");
    let blamed = if chosen.item.is_some() { chosen } else { settings.at("runtimes") };
    let reason = format!(
        "`default_runtime_name` is {:?}, and `runtimes` has none of that name",
        default.name
    );
    let remedy = "name a runtime that has a table under `runtimes`, or add its table; then run \
        `systemctl restart containerd`";
    Some(blamed.refused(reason)?.remedy(remedy))
}

fn plugin_folders(config: &Config) -> Option<Finding> {
    let cni = config.plugin(RUNTIME).at("cni");
    let folders: Vec<&str> = cni.at("bin_dirs").items().map(Value::text).collect();
    if config.edition.series < Series(2, 1) || cni.at("bin_dir").text().is_empty() {
        return None;
    }
    // It lets `bin_dir` beat the list that is its build's default, and distros change that.
    match folders[..] {
        [] => None,
        ["/opt/cni/bin"] | ["/usr/lib/cni", "/opt/cni/bin"] => cni.at("bin_dir").found(
            Ground::Unchecked,
            "whether this build of containerd takes both `bin_dir` and `bin_dirs`; keep one",
        ),
        _ => cni.at("bin_dir").refused("`cni.bin_dir` does not go with `cni.bin_dirs`"),
    }
}

fn streaming(config: &Config, tree: &Tree) -> Option<Finding> {
    let server = config.plugin(CRI);
    let pair =
        ["tls_cert_file", "tls_key_file"].map(|key| server.at("x509_key_pair_streaming").at(key));
    let named: Vec<Value> = pair.into_iter().filter(|file| !file.text().is_empty()).collect();
    let first = *named.first()?;
    if !server.at("enable_tls_streaming").is_on() {
        return first.refused("`x509_key_pair_streaming` needs `enable_tls_streaming = true`");
    }
    if named.len() == 1 {
        return first.refused("`tls_cert_file` and `tls_key_file` need each other");
    }
    let absent = named.into_iter().find_map(|file| missing(file, tree));
    absent
        .or_else(|| first.found(Ground::Unchecked, "the key pair of containerd's streaming server"))
}

/// Settings of the first shim, which containerd 1 refuses for any other.
fn retired(config: &Config) -> Vec<Finding> {
    let cri = config.plugin(RUNTIME);
    let mut settings = Vec::new();
    if handler::default_of(config).runtime_type() != LINUX_V1 {
        settings.push((cri.at("systemd_cgroup"), "systemd_cgroup", "SystemdCgroup"));
        settings.push((cri.at("containerd/no_pivot"), "no_pivot", "NoPivotRoot"));
    }
    for handler in handler::all(config).iter().filter(|it| it.runtime_type() != LINUX_V1) {
        settings.push((handler.table.at("runtime_engine"), "runtime_engine", "BinaryName"));
        settings.push((handler.table.at("runtime_root"), "runtime_root", "Root"));
    }
    let mut findings = Vec::new();
    for (value, key, option) in settings {
        if value.is_on() || !value.text().is_empty() {
            let remedy = format!(
                "delete it, set `{option}` among the runtime's options instead, and run \
                 `systemctl restart containerd`"
            );
            let refusal = value.refused(format_args!("`{key}` is only for the runtime {LINUX_V1}"));
            findings.extend(refusal.map(|refusal| refusal.remedy(remedy)));
        }
    }
    if handler::old_style(config, "untrusted", "untrusted_workload_runtime").is_some() {
        let twin = cri.at("containerd/runtimes").entry("untrusted");
        findings.extend(
            twin.refused("`runtimes.untrusted` does not go with `untrusted_workload_runtime`"),
        );
    }
    findings
}

fn devices(handler: Value) -> Option<Finding> {
    const ALL: &str = "privileged_without_host_devices_all_devices_allowed";
    const NEEDED: &str = "privileged_without_host_devices";
    let is_wrong = handler.at(ALL).is_on() && !handler.at(NEEDED).is_on();
    let refusal = handler.at(ALL).refused(format_args!("`{ALL}` needs `{NEEDED} = true`"));
    refusal.filter(|_| is_wrong && handler.edition.series >= Series(1, 7))
}

fn base_spec(handler: Value, tree: &Tree) -> Option<Finding> {
    let spec = handler.at("base_runtime_spec");
    if spec.text().is_empty() {
        return None;
    }
    let Some(text) = tree.text(spec.text()) else {
        return missing(spec, tree);
    };
    // Go reads the first value, and no further.
    let mut values =
        serde_json::Deserializer::from_str(&text).into_iter::<Option<Map<String, Json>>>();
    match values.next() {
        Some(Ok(_)) => None,
        _ => spec.refused(format_args!("its `base_runtime_spec`, {}, is not JSON", spec.text())),
    }
}

fn writable_cgroups(handler: Value, tree: &Tree) -> Option<Finding> {
    let writable = handler.at("cgroup_writable");
    let is_asked = writable.is_on() && handler.edition.series >= Series(2, 1);
    if !is_asked || tree.exists("/sys/fs/cgroup/cgroup.controllers") {
        return None;
    }
    writable
        .found(Ground::Unchecked, "whether the node has cgroup v2, which `cgroup_writable` needs")
}

fn missing(file: Value, tree: &Tree) -> Option<Finding> {
    if tree.text(file.text()).is_some() {
        return None;
    }
    let message = format!("containerd cannot load {}: there is no such file", file.text());
    Some(file.found(Ground::MissingFile, message)?.remedy("restore the file, or stop naming it"))
}
