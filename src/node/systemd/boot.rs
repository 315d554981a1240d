//! Whether anything asks for a unit at boot.

use super::search::{self, UNIT_FOLDERS, is_runtime};
use super::{Tree, file_name};

/// The targets that an ordinary boot reaches.
pub const BOOT_TARGETS: [&str; 14] = [
    "default.target",
    "graphical.target",
    "multi-user.target",
    "basic.target",
    "sysinit.target",
    "local-fs.target",
    "paths.target",
    "sockets.target",
    "swap.target",
    "timers.target",
    "remote-fs.target",
    "network.target",
    "network-online.target",
    "cloud-init.target",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Enablement {
    /// By this link.
    Enabled(String),
    /// By this link under /run, which a reboot removes.
    UntilReboot(String),
    Disabled,
}

/// Follows the links that `systemctl enable` makes, from `unit` up to a target of the boot.
pub fn enablement(tree: &Tree, unit: &str) -> Enablement {
    let folders = search::existing(tree, UNIT_FOLDERS);
    let mut lists = search::by_name(tree, &folders);
    lists.retain(|name, _| wanting_unit(name).is_some());
    let mut answer = Enablement::Disabled;
    // Each unit that would bring ours up, with the link to ours.
    let mut pending = vec![(unit.to_owned(), None::<String>)];
    let mut seen = vec![unit.to_owned()];
    while let Some((wanted, first_link)) = pending.pop() {
        for link in lists.values().flat_map(|list| links_to(tree, list, &wanted)) {
            let folder = file_name(link.rsplit_once('/').unwrap_or_default().0);
            let wanting = wanting_unit(folder).unwrap_or_default().to_owned();
            if is_runtime(&link) {
                answer = Enablement::UntilReboot(link);
            } else if BOOT_TARGETS.contains(&wanting.as_str()) {
                return Enablement::Enabled(first_link.unwrap_or(link));
            } else if !seen.contains(&wanting) {
                seen.push(wanting.clone());
                pending.push((wanting, first_link.clone().or(Some(link))));
            }
        }
    }
    answer
}

fn wanting_unit(folder: &str) -> Option<&str> {
    let (unit, kind) = folder.rsplit_once('.')?;
    matches!(kind, "wants" | "requires" | "upholds").then_some(unit)
}

/// systemd goes by the name of a link, wherever it leads; one to /dev/null cancels the weaker ones.
fn links_to(tree: &Tree, folders: &[String], unit: &str) -> Vec<String> {
    let paths = folders.iter().map(|folder| format!("{folder}/{unit}"));
    let links = paths.filter(|path| tree.is_link(path));
    let cancels = |link: &String| matches!(tree.entry(link), Some(super::Inode::Link(target)) if target == "/dev/null");
    links.take_while(|link| !cancels(link)).collect()
}
