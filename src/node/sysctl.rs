//! The kernel settings that a boot applies.

use std::collections::BTreeMap;

use crate::model::Origin;
use crate::node::systemd::{Tree, file_name};

/// A file in a later one hides those of its name in the earlier.
const FOLDERS: [&str; 4] =
    ["/lib/sysctl.d", "/usr/lib/sysctl.d", "/usr/local/lib/sysctl.d", "/etc/sysctl.d"];

/// Each value that `key` is given, in order, so that the last counts.
pub fn assignments(tree: &Tree, key: &str) -> Vec<(Origin, String)> {
    let paths = FOLDERS.iter().flat_map(|folder| tree.glob(&format!("{folder}/*.conf")));
    let by_name: BTreeMap<_, _> = paths.map(|path| (file_name(&path).to_owned(), path)).collect();
    let mut found = Vec::new();
    for path in by_name.values() {
        for (line, text) in (1..).zip(tree.text(path).unwrap_or_default().lines()) {
            let (name, value) = text.split_once('=').unwrap_or_default();
            if name.trim().trim_start_matches('-').replace('/', ".") == key {
                found.push((
                    Origin { line: Some(line), ..Origin::whole(path) },
                    value.trim().to_owned(),
                ));
            }
        }
    }
    found
}
