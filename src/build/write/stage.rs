//! Writes each package's files and scripts, for a maintainer who must finish with their own tools.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::tree::TreeUpdate;
use crate::base::error::Result;
use crate::base::output::OutputDir;
use crate::base::ui::{self, Ui};
use crate::build::input;
use crate::build::plan::Plan;
use crate::model::{Body, Content, Package, Role};

/// Returns each package's folder under `out`: DISTRO/ARCH/NAME.
pub fn stage(plan: &Plan, out: &OutputDir, ui: &Ui) -> Result<Vec<PathBuf>> {
    let new = out.scratch().join("new");
    let mut folders = Vec::new();
    for (set, package) in plan.packages() {
        let folder: PathBuf =
            [&*set.distro.id, &package.arch.to_string(), &**package.name].iter().collect();
        write_tree(package, &new.join(&folder))?;
        folders.push(folder);
    }
    super::blobs(plan).try_for_each(input::check_unchanged)?;
    let plan_update = |folder| TreeUpdate::plan(new.join(folder), out.root().join(folder));
    for update in folders.iter().map(plan_update).collect::<Result<Vec<_>>>()? {
        update.apply()?;
        if let Some(first) = update.foreign.first() {
            let files = ui::count(update.foreign.len(), "file");
            ui.warn(format_args!(
                "kept {files} that kubesmith did not write, such as {}",
                first.display()
            ));
        }
    }
    Ok(folders)
}

fn write_tree(package: &Package, folder: &Path) -> Result<()> {
    let root = folder.join("root");
    let on_disk = |path: &str| root.join(&path[1..]);
    for parent in package.entries.iter().flat_map(|entry| entry.path.parents()) {
        write(&on_disk(&parent), &Body::Folder, 0o755)?;
    }
    for entry in &package.entries {
        write(&on_disk(&entry.path), &entry.body, entry.mode)?;
    }
    let text = |text: &str| Body::File(Content::Bytes(text.as_bytes().into()));
    for (hook, script) in &package.scripts {
        write(&folder.join("scripts").join(hook.name_in(package.format)), &text(script), 0o755)?;
    }
    let config_files = package.entries.iter().filter(|entry| entry.role == Role::Config);
    let config_files: String = config_files.map(|entry| format!("{}\n", entry.path)).collect();
    let owned = package.entries.iter().filter(|entry| !entry.is_roots());
    let owners: String =
        owned.map(|entry| format!("{} {}\n", entry.owner().join(":"), entry.path)).collect();
    if !owners.is_empty() {
        write(&folder.join("owners"), &text(&owners), 0o644)?;
    }
    write(&folder.join("config-files"), &text(&config_files), 0o644)
}

fn write(path: &Path, body: &Body, mode: u32) -> Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    match body {
        Body::File(Content::Bytes(bytes)) => fs_err::write(path, bytes)?,
        Body::File(Content::Blob(blob)) => drop(fs_err::copy(&blob.path, path)?),
        Body::Folder => fs_err::create_dir_all(path)?,
        // A change of mode would follow it.
        Body::Link(target) => return Ok(fs_err::os::unix::fs::symlink(target, path)?),
    }
    Ok(fs_err::set_permissions(path, Permissions::from_mode(mode))?)
}
