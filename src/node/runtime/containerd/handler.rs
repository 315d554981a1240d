//! The runtime handlers of a config, and whether the default one can start a pod.

use super::config::{Config, RUNTIME, Value};
use super::settings::wanted_instead;
use crate::model::Origin;
use crate::node::systemd::{PROGRAM_FOLDERS, Service, Tree, file_name};
use crate::node::{Finding, Ground};

pub const RUNC_V2: &str = "io.containerd.runc.v2";
pub const LINUX_V1: &str = "io.containerd.runtime.v1.linux";
/// containerd reads a handler's options only when it starts a pod.
const OPTIONS: [(&str, &str); 4] = [
    ("BinaryName", "text"),
    ("NoNewKeyring", "switch"),
    ("Root", "text"),
    ("SystemdCgroup", "switch"),
];

pub struct Handler<'a> {
    pub name: &'a str,
    pub table: Value<'a>,
}

impl Handler<'_> {
    pub fn runtime_type(&self) -> &str {
        let written = self.table.at("runtime_type");
        // containerd 1 forgets the built-in handler once its table is written.
        let is_replaced = self.table.edition.is_first() && self.table.item.is_some();
        if self.name == "runc" && written.item.is_none() && !is_replaced {
            return RUNC_V2;
        }
        written.text()
    }
}

/// Those that the config writes out.
pub fn all(config: &Config) -> Vec<Handler<'_>> {
    let tables = config.plugin(RUNTIME).at("containerd/runtimes").entries();
    let mut handlers: Vec<_> = tables.map(|(name, table)| Handler { name, table }).collect();
    handlers.extend(old_style(config, "default", "default_runtime"));
    handlers.extend(old_style(config, "untrusted", "untrusted_workload_runtime"));
    handlers
}

/// containerd 1 also takes two handlers from tables of their own.
pub fn old_style<'a>(config: &'a Config, name: &'a str, key: &str) -> Option<Handler<'a>> {
    let table = config.plugin(RUNTIME).at("containerd").at(key);
    let is_in_use = config.edition.is_first() && !table.at("runtime_type").text().is_empty();
    is_in_use.then_some(Handler { name, table })
}

pub fn default_of(config: &Config) -> Handler<'_> {
    let settings = config.plugin(RUNTIME).at("containerd");
    let chosen = settings.at("default_runtime_name");
    let name = if chosen.item.is_some() { chosen.text() } else { "runc" };
    let named = Handler { name, table: settings.at("runtimes").entry(name) };
    old_style(config, "default", "default_runtime").unwrap_or(named)
}

/// What keeps this handler from starting any pod.
pub fn check(handler: &Handler, config: &Config, tree: &Tree, service: &Service) -> Vec<Finding> {
    let Handler { name, table } = *handler;
    let whole = Origin::whole(&config.path);
    let no_pod = |value: Value, reason: String| {
        let origin = value.origin().or(table.origin()).unwrap_or(&whole);
        Ground::BadValue.at(origin, format!("containerd can start no pod: {reason}"))
    };
    let missing = |value: Value, reason: String| Finding {
        ground: Ground::MissingFile,
        ..no_pod(value, reason)
    };
    let runtime_type = handler.runtime_type();
    if runtime_type.is_empty() {
        let finding = no_pod(table, format!("the runtime \"{name}\" has no `runtime_type`"));
        let remedy = format!(
            "set `runtime_type = \"{RUNC_V2}\"` in that runtime's own table, and run \
             `systemctl restart containerd`"
        );
        return Vec::from_iter(table.item.map(|_| finding.remedy(remedy)));
    }

    let mut findings = Vec::new();
    let folders = program_folders(config, tree, service);
    let lacks = |program: &str| match &folders {
        _ if program.starts_with('/') => !tree.is_executable(program),
        Some(folders) => !folders.iter().any(|it| tree.is_executable(&format!("{it}/{program}"))),
        None => false,
    };
    if let Some(shim) = shim_of(handler).filter(|shim| lacks(shim)) {
        let finding = missing(table.at("runtime_type"), format!("its shim, {shim}, is missing"));
        findings.push(
            finding.remedy("install the shim, which comes with containerd or with the runtime"),
        );
    }
    if runtime_type == RUNC_V2 {
        let options = table.at("options");
        let binary = options.at("BinaryName");
        let runc = if binary.text().is_empty() { "runc" } else { binary.text() };
        if lacks(runc) {
            let place = if runc.starts_with('/') { "" } else { " from its PATH" };
            findings.push(missing(binary, format!("{runc} is missing{place}")));
        }
        for (key, kind) in OPTIONS {
            if let Some(wanted) = wanted_instead(options.at(key), kind) {
                let finding = no_pod(options.at(key), format!("`{key}` takes {wanted}"));
                findings.push(finding.remedy("correct it, and run `systemctl restart containerd`"));
            }
        }
    }
    findings
}

fn shim_of(handler: &Handler) -> Option<String> {
    let path = handler.table.at("runtime_path").text();
    let named = if path.is_empty() { handler.runtime_type() } else { path };
    if named.starts_with('/') {
        return Some(named.to_owned());
    }
    if named == LINUX_V1 && handler.table.edition.is_first() {
        return Some("containerd-shim".into());
    }
    let mut parts = named.rsplit('.');
    let version = parts.next()?;
    Some(format!("containerd-shim-{}-{version}", parts.next()?))
}

/// Where containerd looks for a program. `None` behind a wrapper, which may set any PATH.
fn program_folders(config: &Config, tree: &Tree, service: &Service) -> Option<Vec<String>> {
    let program = service.start()?.executable(tree)?;
    if file_name(&program) != "containerd" {
        return None;
    }
    let mut folders: Vec<String> = match service.environment.get("PATH") {
        Some(path) => path.value.to_string().split(':').map(String::from).collect(),
        None => PROGRAM_FOLDERS.map(String::from).into(),
    };
    let extras = config.plugin("io.containerd.internal.v1.opt").at("path").text();
    folders.push(format!("{}/bin", if extras.is_empty() { "/opt/containerd" } else { extras }));
    folders.push(tree.resolve(&program)?.rsplit_once('/')?.0.to_owned());
    Some(folders)
}
