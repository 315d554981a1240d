//! Reads a deb: an ar archive of `debian-binary`, a control tarball and a data tarball.

mod control;
mod dsc;
pub(super) mod members;

use std::collections::BTreeMap;
use std::io::{BufRead, Read, Seek};

use tar::EntryType;

use crate::base::error::{Error, Result};
use crate::base::escape::escaped;
use crate::format::bounded::meter::{Meter, Metered};
use crate::format::bounded::stream::{Frames, damaged, read_vec, unreadable};
use crate::format::bounded::unpacker::{KnownFiles, Unpacker};
use crate::format::bounded::{Depth, limits};
use crate::format::entries::{Entries, install_path, owner};
use crate::model::{EntryKind, ReadEntry, ReadPackage, Role};
pub use control::{alternatives, from_control};
pub use dsc::read_dsc;
use members::{ArMember, ArMembers};

type TarEntry<'a, 'b> = tar::Entry<'a, Metered<'b, Box<dyn Read + 'b>>>;

pub fn read(
    mut input: impl BufRead + Seek,
    length: u64,
    depth: Depth,
    known: &KnownFiles,
) -> Result<ReadPackage> {
    let members = ArMembers::list(&mut input, length)?;
    let mut files = control_files(&unpack(&mut input, &members.control, known)?)?;
    let conffiles = files.remove("conffiles").unwrap_or_default();
    let mut package = control::describe(files)?;
    package.timestamp = members.control.time;
    package.extras.compressor = members.data.compressor()?;
    package.extras.signed = members.signed;
    if depth == Depth::Files {
        let mut entries = entries_of(&unpack(&mut input, &members.data, known)?, length)?;
        mark_conffiles(&conffiles, &mut entries, &mut package);
        package.entries = entries.into_sorted();
    }
    Ok(package)
}

fn unpack<'a>(
    input: &'a mut (impl BufRead + Seek),
    member: &ArMember,
    known: &'a KnownFiles,
) -> Result<Unpacker<'a>> {
    // dpkg stops there, so reading on would show files that it never installs.
    Unpacker::new(input, member.range(), member.compressor()?, Frames::First, known)
}

fn for_each_entry<'a>(
    unpacked: Box<dyn Read + 'a>,
    meter: &'a Meter,
    mut visit: impl FnMut(&mut TarEntry<'_, '_>) -> Result<()>,
) -> Result<()> {
    let mut tarball = tar::Archive::new(meter.watch(unpacked));
    for (index, entry) in tarball.entries().map_err(unreadable)?.enumerate() {
        let mut entry = entry.map_err(unreadable)?;
        limits::check_count(index + 1, "entries")?;
        meter.expect(entry.size())?;
        visit(&mut entry)?;
    }
    tarball.into_inner().finish()
}

fn control_files(unpacker: &Unpacker<'_>) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    let meter = Meter::new("its control archive", limits::HEADER);
    for_each_entry(Box::new(unpacker), &meter, |entry| {
        let path = install_path(&entry.path_bytes())?;
        if let (Some(path), true) = (path, entry.header().entry_type().is_file()) {
            let size = entry.size();
            files.insert(path[1..].to_owned(), read_vec(entry, size)?);
        }
        Ok(())
    })?;
    Ok(files)
}

/// `length` is that of the file that they come from.
fn entries_of(unpacker: &Unpacker<'_>, length: u64) -> Result<Entries> {
    let mut entries = Entries::default();
    let meter = Meter::new("its unpacked payload", limits::unpacked(length));
    for_each_entry(Box::new(unpacker), &meter, |entry| {
        let is_file_like = !entry.header().entry_type().is_pax_global_extensions();
        let Some(path) = install_path(&entry.path_bytes())?.filter(|_| is_file_like) else {
            return Ok(());
        };
        let kind = kind_of(entry, &mut entries, unpacker).map_err(|error| error.context(&path))?;
        let mode = entry.header().mode().map_err(unreadable)? & 0o7777;
        entries.add(ReadEntry {
            path,
            kind,
            mode,
            role: Role::Plain,
            owner: owner_of(entry.header()),
        })
    })?;
    Ok(entries)
}

fn kind_of(
    entry: &mut TarEntry<'_, '_>,
    entries: &mut Entries,
    unpacker: &Unpacker<'_>,
) -> Result<EntryKind> {
    let target = entry.link_name_bytes().unwrap_or_default().into_owned();
    let size = entry.size();
    Ok(match entry.header().entry_type() {
        // Tar's oldest form has no type for folders.
        EntryType::Regular if entry.path_bytes().ends_with(b"/") => EntryKind::Directory,
        EntryType::Regular => EntryKind::File(entries.read_content(entry, size, unpacker)?),
        EntryType::Directory => EntryKind::Directory,
        EntryType::Symlink => EntryKind::Symlink(escaped(&target)),
        EntryType::Link => {
            let original = install_path(&target)?.and_then(|path| entries.get_mut(&path));
            let original = original.ok_or_else(|| damaged("a hard link leads nowhere"))?;
            original.kind.clone()
        }
        EntryType::Char => EntryKind::Other("character device"),
        EntryType::Block => EntryKind::Other("block device"),
        EntryType::Fifo => EntryKind::Other("fifo"),
        _ => return Err(Error::input("dpkg cannot unpack this kind of tar entry")),
    })
}

/// dpkg goes by the name, and by the number where there is none.
fn owner_of(header: &tar::Header) -> Option<String> {
    let spell = |name: Option<&[u8]>, id: u64| match (name.unwrap_or_default(), id) {
        ([], 0) => "root".to_owned(),
        ([], id) => id.to_string(),
        (name, _) => escaped(name),
    };
    owner(
        &spell(header.username_bytes(), header.uid().unwrap_or(0)),
        &spell(header.groupname_bytes(), header.gid().unwrap_or(0)),
    )
}

/// Lines that name no entry, such as `remove-on-upgrade PATH`, are kept as a field.
fn mark_conffiles(conffiles: &[u8], entries: &mut Entries, package: &mut ReadPackage) {
    let mut others = String::new();
    let lines = conffiles.split(|&byte| byte == b'\n');
    for line in lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
        let path = install_path(line).ok().flatten();
        match path.and_then(|path| entries.get_mut(&path)) {
            Some(entry) => entry.role = Role::Config,
            None => others += &(escaped(line) + "\n"),
        }
    }
    if others.pop().is_some() {
        package.extras.fields.insert("conffiles".into(), others);
    }
}
