//! The user's `[vars]`, as templates see them.

use super::scope::Scope;
use crate::base::error::{Error, Result};
use crate::config::Settings;

/// The variables that kubesmith defines. `[vars]` may not hide them.
const RESERVED: [&str; 12] = [
    "name",
    "version",
    "release",
    "arch",
    "distro",
    "format",
    "bin_dir",
    "unit_dir",
    "preset_dir",
    "env_file",
    "kubelet_args",
    "service",
];

/// A variable that kubesmith defines unless `[vars]` does.
pub const OVERRIDABLE: &str = "pause_image";

/// Also reserved, except in the manifests of versions where `[vars]` hid them.
pub const ONCE_FREE: [&str; 4] =
    ["kubernetes_minor", "systemd_version", "license_text", "changelog_entries"];

/// serde_json reads 127 levels, and a manifest has five around `[vars]`.
const DEPTH_LIMIT: usize = 122;

fn depth(value: &serde_json::Value) -> usize {
    match value {
        serde_json::Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        serde_json::Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub fn checked(settings: &Settings) -> Result<Scope> {
    fn has_control(value: &serde_json::Value) -> bool {
        match value {
            serde_json::Value::String(text) => text.contains(|c: char| c.is_control() && c != '\t'),
            serde_json::Value::Array(items) => items.iter().any(has_control),
            serde_json::Value::Object(map) => {
                map.iter().any(|(key, it)| key.contains(char::is_control) || has_control(it))
            }
            _ => false,
        }
    }
    for (name, value) in &settings.vars {
        let refuse = |problem: &str, help| {
            Err(Error::input(format!("the variable `{name}` {problem}"))
                .help(help)
                .about(name.span))
        };
        let is_reserved = RESERVED.contains(&name.as_str())
            || (ONCE_FREE.contains(&name.as_str())
                && settings.conventions.reserves_all_variables());
        if is_reserved {
            return refuse(
                "is one that kubesmith defines",
                "use it as it is, or choose another name",
            );
        } else if depth(value) > DEPTH_LIMIT {
            return refuse(
                &format!("is nested deeper than the limit of {DEPTH_LIMIT} levels"),
                "flatten it",
            );
        } else if has_control(value) {
            return refuse(
                "holds a newline or another control character",
                "make it a list, and loop over it in the template",
            );
        }
    }
    Ok(Scope::of_table(settings.vars.iter().map(|(name, value)| (&name.value, value)), 0))
}
