//! The kernel settings that a boot applies.

use crate::model::Origin;
use crate::node::systemd::{self, Tree};

/// Each value that `key` is given, in order, so that the last counts.
pub fn assignments(tree: &Tree, key: &str) -> Vec<(Origin, String)> {
    let mut found = Vec::new();
    for path in systemd::drop_in_files(tree, "sysctl.d") {
        for (line, text) in (1..).zip(tree.text(&path).unwrap_or_default().lines()) {
            let Some((name, value)) = text.split_once('=') else {
                continue;
            };
            if name.trim().trim_start_matches('-').replace('/', ".") == key {
                let origin = Origin { line: Some(line), ..Origin::whole(&path) };
                found.push((origin, value.trim().to_owned()));
            }
        }
    }
    found
}

pub fn live_path(key: &str) -> String {
    format!("/proc/sys/{}", key.replace('.', "/"))
}

/// Its value on a running system.
pub fn live_value(tree: &Tree, key: &str) -> Option<String> {
    Some(tree.text(&live_path(key))?.trim().to_owned())
}
