//! The one way in to deb and rpm files: reads anyone's as a stream, and writes ours.

use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;

use rayon::prelude::*;

use super::bounded::Depth;
use super::bounded::unpacker::KnownFiles;
use super::compress::Store;
use super::{deb, rpm};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::model::{Format, Package, ReadPackage};

pub fn write(package: &Package, store: &Store, out: &mut dyn Write) -> io::Result<()> {
    match package.format {
        Format::Deb => deb::write(package, store, out),
        Format::Rpm => rpm::write(package, store, out),
    }
}

/// Copies a package that has been read whole, with `stub` in the place of each large program.
pub fn write_light(path: &Path, format: Format, stub: &[u8], out: &mut dyn Write) -> Result<()> {
    let file = fs_err::File::open(path)?;
    let length = file.metadata()?.len();
    let input = BufReader::with_capacity(1 << 16, file.into_file());
    match format {
        Format::Deb => deb::write_light(input, length, stub, out),
        Format::Rpm => rpm::write_light(input, stub, out),
    }
}

/// The whole package. Executables and large files come as summaries, the rest as bytes.
pub fn open(path: &Path) -> Result<ReadPackage> {
    installable(path, Depth::Files, &KnownFiles::default())
}

/// The same for many, on every core. A binary that several of them hold is unpacked once.
pub fn open_all(paths: &[&Path], ui: &Ui) -> Result<Vec<ReadPackage>> {
    let known = KnownFiles::default();
    // Bridged, so that threads take neighbours, which are different packages and need not wait for each other.
    let mut opened =
        Vec::from_par_iter(paths.iter().enumerate().par_bridge().map(|(index, path)| {
            ui.detail(format_args!("reading {}", path.display()));
            (index, installable(path, Depth::Files, &known))
        }));
    opened.sort_by_key(|(index, _)| *index);
    opened.into_iter().map(|(_, package)| package).collect()
}

/// One that may be a source package too.
pub fn open_any(path: &Path, depth: Depth) -> Result<ReadPackage> {
    read_file(path, depth, &KnownFiles::default())
}

fn installable(path: &Path, depth: Depth, known: &KnownFiles) -> Result<ReadPackage> {
    let package = read_file(path, depth, known)?;
    let kind = match package.format {
        _ if !package.extras.is_source => return Ok(package),
        Format::Deb => "source package",
        Format::Rpm => "source rpm",
    };
    Err(Error::input(format!("{}: it is a {kind}, which installs nothing", path.display())))
}

/// All but the entries, without unpacking anything. It still notices a file that was cut short.
pub fn metadata(path: &Path) -> Result<ReadPackage> {
    installable(path, Depth::Metadata, &KnownFiles::default())
}

fn read_file(path: &Path, depth: Depth, known: &KnownFiles) -> Result<ReadPackage> {
    if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("dsc")) {
        return deb::read::read_dsc(path, depth).map_err(|error| error.context(path.display()));
    }
    // Checked before opening, since opening a FIFO blocks.
    let about = fs_err::metadata(path).map_err(Error::reading)?;
    if !about.is_file() {
        let message = format!("{} is not a regular file", path.display());
        return Err(Error::input(message).help("name one .deb or .rpm file"));
    }
    let file = fs_err::File::open(path).map_err(Error::reading)?;
    let input = BufReader::with_capacity(1 << 16, file.into_file());
    read(input, about.len(), depth, known).map_err(|error| error.context(path.display()))
}

/// Tells the format from the first bytes, whatever the file is called.
pub fn read(
    mut input: impl BufRead + Seek,
    length: u64,
    depth: Depth,
    known: &KnownFiles,
) -> Result<ReadPackage> {
    match input.fill_buf()? {
        start if start.starts_with(deb::MAGIC) => deb::read::read(input, length, depth, known),
        start if start.starts_with(rpm::read::MAGIC) => {
            rpm::read::read(input, length, depth, known)
        }
        [] => Err(Error::input("it is empty, not a deb or an rpm")),
        [b'<', ..] => Err(Error::input("it is a web page, not a deb or an rpm")
            .help("the download probably failed; fetch it again")),
        _ => Err(Error::input("it is not a deb or an rpm")),
    }
}
