//! Refuses a package that a format cannot hold, or that our own reader would not open.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::format::bounded::limits;
use crate::format::entries;
use crate::model::{
    Body, Entry, Format, InstallPath, PAYLOAD_LIMIT, Package, Role, over_payload_limit,
};

/// What is left of the reader's limit is for the short fields, which come from a config of 1 MiB at most.
const HEADER_LIMIT: u64 = limits::HEADER - (1 << 20);
/// What an rpm's header spends on a file beside its name, owner and link target: a digest, and a dozen numbers.
const RPM_FILE_ROW: usize = 102;
/// A line of a deb's md5sums, beside the path.
const DEB_FILE_ROW: usize = 35;
/// More than either format spends on a dependency beside its text.
const RELATION_ROW: usize = 16;
/// More than the lines of a control file, or the dependencies of an rpm, that we add ourselves.
const OUR_ITEMS: usize = 20;

pub fn check(package: &Package) -> Result<()> {
    let name = &package.name;
    if package.installed_size() > PAYLOAD_LIMIT {
        return Err(Error::input(format!(
            "{name} {}",
            over_payload_limit(package.installed_size())
        )));
    }
    check_readable(package).map_err(|error| error.context(format_args!("{name} is too large")))
}

fn check_readable(package: &Package) -> Result<()> {
    let folders = folders_above(package)?;
    let entries = package.entries.iter().filter(|entry| !folders.contains(&entry.path));
    // A deb also lists the root.
    limits::check_count(1 + folders.len() + entries.count(), "files and folders")?;
    if listing_size(package, &folders) as u64 > limits::LISTING {
        return Err(Error::too_large("its list of files", limits::LISTING));
    }
    if header_size(package, &folders) as u64 > HEADER_LIMIT {
        return Err(Error::too_large(
            "its header, with the scripts and the files' names,",
            HEADER_LIMIT,
        ));
    }
    limits::check_count(
        package.about.description.lines().count() + OUR_ITEMS,
        "lines in its description",
    )?;
    limits::check_count(package.relations.len() + OUR_ITEMS, "dependencies")
}

fn folders_above(package: &Package) -> Result<BTreeSet<InstallPath>> {
    let mut folders = BTreeSet::new();
    for entry in &package.entries {
        folders.extend(entry.path.parents());
        // Checked as it grows, since each path may bring hundreds.
        limits::check_count(folders.len(), "files and folders")?;
    }
    Ok(folders)
}

fn link_target(entry: &Entry) -> &str {
    match &entry.body {
        Body::Link(target) => target,
        Body::Folder | Body::File(_) => "",
    }
}

/// As the reader counts towards [`limits::LISTING`].
fn listing_size(package: &Package, folders: &BTreeSet<InstallPath>) -> usize {
    let mut size: usize = folders.iter().map(|folder| folder.len()).sum();
    for entry in &package.entries {
        size += entry.path.len() + link_target(entry).len();
        if !entry.is_roots() {
            size += entry.owner().join(":").len();
        }
    }
    // It counts a binary's facts twice.
    let facts = package.blobs().filter_map(|blob| blob.facts.as_ref());
    size + 2 * facts.map(entries::weight).sum::<usize>()
}

/// An rpm's header, or a deb's control archive.
fn header_size(package: &Package, folders: &BTreeSet<InstallPath>) -> usize {
    let about = &package.about;
    let texts =
        package.scripts.values().chain([&about.description, &about.changelog, &about.summary]);
    // Each line of a description or changelog gains a prefix.
    let mut size: usize = texts.map(|text| text.len() + 2 * text.lines().count()).sum();
    size += package.relations.iter().map(|it| it.to_string().len() + RELATION_ROW).sum::<usize>();
    match package.format {
        Format::Deb => {
            for entry in package.entries.iter().filter(|entry| entry.content().is_some()) {
                size += DEB_FILE_ROW + entry.path.len();
                if entry.role == Role::Config {
                    size += entry.path.len() + 1;
                }
            }
        }
        Format::Rpm => {
            for entry in &package.entries {
                let names =
                    [entry.path.name(), link_target(entry)].into_iter().chain(entry.owner());
                size += RPM_FILE_ROW + names.map(str::len).sum::<usize>();
            }
            // The package may own each folder, and names it once more for the files in it.
            for folder in folders {
                size += RPM_FILE_ROW + "rootroot".len() + folder.name().len() + folder.len() + 2;
            }
        }
    }
    size
}
