//! Finds the files of a unit, and which of them hide which.

use std::collections::BTreeMap;

use super::{Inode, Tree, file_name};

/// Strongest first. `systemd-analyze unit-paths` prints the same.
pub const UNIT_FOLDERS: [&str; 13] = [
    "/etc/systemd/system.control",
    "/run/systemd/system.control",
    "/run/systemd/transient",
    "/run/systemd/generator.early",
    "/etc/systemd/system",
    "/etc/systemd/system.attached",
    "/run/systemd/system",
    "/run/systemd/system.attached",
    "/run/systemd/generator",
    "/usr/local/lib/systemd/system",
    "/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/run/systemd/generator.late",
];

/// Whether a path is where packages put their units, as opposed to admins.
pub fn is_vendor(path: &str) -> bool {
    path.starts_with("/usr/lib/") || path.starts_with("/lib/")
}

/// Whether a path is gone after a reboot. Generators write theirs again.
pub fn is_runtime(path: &str) -> bool {
    path.starts_with("/run/") && !path.starts_with("/run/systemd/generator")
}

/// The service that a file at this path defines or amends.
pub fn service_of(path: &str) -> Option<&str> {
    let inside =
        UNIT_FOLDERS.iter().find_map(|folder| path.strip_prefix(folder)?.strip_prefix('/'))?;
    let name = match inside.split_once('/') {
        Some((folder, _)) => folder.strip_suffix(".d")?,
        None => inside,
    };
    name.ends_with(".service").then_some(name)
}

#[derive(Default)]
pub struct UnitFiles {
    /// The strongest file with the unit's name. It may be a mask.
    pub unit: Option<String>,
    pub is_masked: bool,
    /// In the order in which they apply.
    pub drop_ins: Vec<String>,
    /// Each file that is not read, after the one of the same name that is.
    pub hidden: Vec<(String, String)>,
    /// What else lies among the drop-ins, without `.conf` at the end of its name.
    pub strays: Vec<String>,
}

impl UnitFiles {
    pub fn find(tree: &Tree, name: &str) -> Self {
        Self::find_in(tree, name, &existing(tree, UNIT_FOLDERS))
    }

    /// As if no admin had added anything.
    pub fn find_packaged(tree: &Tree, name: &str) -> Self {
        let folders = UNIT_FOLDERS.into_iter().filter(|folder| is_vendor(folder));
        Self::find_in(tree, name, &existing(tree, folders))
    }

    fn find_in(tree: &Tree, name: &str, folders: &[String]) -> Self {
        let candidates: Vec<String> =
            folders.iter().map(|folder| format!("{folder}/{name}")).collect();
        let is_unit = |path: &&String| match tree.entry(path) {
            // A link to the same name elsewhere on the search path changes nothing.
            Some(Inode::Link(_)) => {
                tree.resolve(path).is_none_or(|real| !candidates.contains(&real))
            }
            entry => matches!(entry, Some(Inode::File { .. })),
        };
        let mut units = candidates.iter().filter(is_unit).cloned();
        let mut files = Self::default();
        if let Some(unit) = units.next() {
            files.hidden.extend(units.map(|path| (unit.clone(), path)));
            files.is_masked = tree.is_mask(&unit);
            files.unit = tree.exists(&unit).then_some(unit);
        }
        let real = files.unit.as_ref().and_then(|unit| tree.resolve(unit));
        let alias_of = real.as_deref().and_then(service_of);
        let names = alias_of.into_iter().chain([name]);
        let folders = existing(tree, drop_in_folders(names, folders));
        files.add_drop_ins(tree, &folders);
        files
    }

    fn add_drop_ins(&mut self, tree: &Tree, folders: &[String]) {
        for paths in by_name(tree, folders).into_values() {
            if !paths[0].ends_with(".conf") {
                self.strays.extend(paths);
                continue;
            }
            self.drop_ins.push(paths[0].clone());
            let hidden = paths[1..].iter().map(|path| (paths[0].clone(), path.clone()));
            self.hidden.extend(hidden);
        }
    }
}

/// For `a-b.service`: `a-b.service.d` and `a-.service.d` in each folder, then `service.d` in each.
fn drop_in_folders<'a>(names: impl Iterator<Item = &'a str>, folders: &[String]) -> Vec<String> {
    let mut paths = Vec::new();
    for name in names {
        for folder in folders {
            paths.push(format!("{folder}/{name}.d"));
            let prefixes = name.rmatch_indices('-').map(|(dash, _)| &name[..=dash]);
            paths.extend(prefixes.map(|prefix| format!("{folder}/{prefix}.service.d")));
        }
    }
    paths.extend(folders.iter().map(|folder| format!("{folder}/service.d")));
    paths
}

/// The real paths of those folders that exist, each once: /lib is often /usr/lib.
pub fn existing(tree: &Tree, folders: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut found = Vec::new();
    for real in folders.into_iter().filter_map(|folder| tree.resolve(folder.as_ref())) {
        if !found.contains(&real) && tree.node(&real) == Some(Inode::Folder) {
            found.push(real);
        }
    }
    found
}

/// Each name in the folders, with its paths, strongest first.
pub fn by_name(tree: &Tree, folders: &[String]) -> BTreeMap<String, Vec<String>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for folder in folders {
        for name in tree.names(folder).into_iter().filter(|name| !name.starts_with('.')) {
            let path = format!("{folder}/{name}");
            found.entry(name).or_default().push(path);
        }
    }
    found
}

/// The files of one of systemd's own configuration folders, in the order in which they are read.
pub fn configuration(tree: &Tree, folder: &str, suffix: &str) -> Vec<String> {
    let roots = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"];
    let folders = existing(tree, roots.map(|root| format!("{root}/{folder}")));
    let strongest = by_name(tree, &folders).into_values().map(|mut paths| paths.swap_remove(0));
    strongest.filter(|path| file_name(path).ends_with(suffix)).collect()
}

/// The same for a folder of `.conf` files, such as sysctl.d.
pub fn drop_in_files(tree: &Tree, folder: &str) -> Vec<String> {
    configuration(tree, folder, ".conf")
}
