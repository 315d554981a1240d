//! The folders of a package: which it shares, which hold the node's state, and which an image may lack.

use std::collections::BTreeSet;

use minijinja::context;

use super::files::text_file;
use super::templates::Templates;
use crate::base::error::Result;
use crate::model::{Conventions, Distro, Entry, Format, InstallPath, Package, Series};

const TMPFILES: &str = "/usr/lib/tmpfiles.d/";
/// The mode of a folder whose recipe gives none.
const USUAL_MODE: u32 = 0o755;
/// An older rpm makes only the folders that a package does not list. It then cannot unpack a file
/// into a folder that is listed as a ghost.
const FIRST_RPM_TO_MAKE_GHOSTS: Series = Series(4, 18);

/// The folders above its entries that no base package owns. A deb lists them all in any case.
pub fn shared(package: &Package, distro: &Distro, conventions: Conventions) -> Vec<InstallPath> {
    let is_too_old = distro.rpm_version.is_some_and(|rpm| rpm < FIRST_RPM_TO_MAKE_GHOSTS);
    if is_too_old && conventions.spares_old_rpm_ghosts() {
        return Vec::new();
    }
    let mut folders: BTreeSet<_> = match package.format {
        Format::Deb => BTreeSet::new(),
        Format::Rpm => package.entries.iter().flat_map(|entry| entry.path.parents()).collect(),
    };
    let of_distro = [&distro.unit_dir, &distro.preset_dir, &distro.env_dir];
    for path in of_distro.into_iter().flat_map(|it| it.parents().chain([it.clone()])) {
        folders.remove(&path);
    }
    for entry in &package.entries {
        folders.remove(&entry.path);
    }
    folders.into_iter().filter(|folder| !folder.is_system_folder()).collect()
}

/// Whether an admin has reason to replace it with a link, or to change its mode.
pub fn is_local(path: &InstallPath) -> bool {
    let in_system = ["/usr/", "/lib/", "/etc/systemd/"].iter().any(|it| path.starts_with(it));
    !in_system || path.starts_with("/usr/local/")
}

/// A mode or an owner that the recipe gives is the packager's to keep, and any other the admin's.
pub fn holds_state(entry: &Entry) -> bool {
    entry.is_folder() && entry.is_roots() && entry.mode == USUAL_MODE && is_local(&entry.path)
}

/// Makes its folders in /var at boot, unless the recipe ships tmpfiles lines of its own.
pub fn tmpfiles(package: &Package, templates: &mut Templates<'_>) -> Result<Option<Entry>> {
    let is_in_var = |entry: &&Entry| {
        entry.is_folder() && entry.path.starts_with("/var/") && !entry.path.is_system_folder()
    };
    let line = |entry: &Entry| {
        let mode = if holds_state(entry) { "-".to_owned() } else { format!("{:04o}", entry.mode) };
        let owner = if entry.is_roots() { "- -".to_owned() } else { entry.owner().join(" ") };
        vec![entry.path.to_string(), mode, owner]
    };
    let var_folders: Vec<_> = package.entries.iter().filter(is_in_var).map(line).collect();
    let has_own = package.entries.iter().any(|entry| entry.path.folder().ends_with("/tmpfiles.d/"));
    if var_folders.is_empty() || has_own {
        return Ok(None);
    }
    templates.define(context! { var_folders });
    let text = templates.render("service/tmpfiles")?;
    let path = format!("{TMPFILES}{}.conf", package.name);
    (!text.trim().is_empty()).then(|| text_file(&path, text)).transpose()
}
