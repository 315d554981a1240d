//! The files that follow from a catalog, in either format.

mod apt;
mod audit;
mod files;
mod updateinfo;
mod xml;
mod yum;

use std::collections::BTreeMap;
use std::path::Path;

pub use crate::release::store::Place;
pub use audit::{Damage, audit};
use files::IndexFile;

use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::format::bounded::Depth;
use crate::format::deb::upload::Sums;
use crate::format::{compress, deb, package_file};
use crate::manifest::catalog::Catalog;
use crate::model::{
    Address, Channel, DistroId, Format, HeldPackages, Priority, Subscription, key_file,
};
use crate::release::sign::{self, Checked, Rpm, Signer};
use files::{Indexes, Packer};

pub const IN_RELEASE: &str = "InRelease";

/// A package's true name, and its part of each index. It lies at `file` now, and at `location` once it is published.
pub fn describe(
    file: &Path,
    location: &RelativePath,
    checked: &Checked,
    format: Format,
) -> Result<(String, BTreeMap<String, String>)> {
    let package = match location.ends_with(".dsc") {
        true => deb::read::read_dsc(file, Depth::Metadata)?,
        false => package_file::open_any(file, Depth::Metadata)?,
    };
    let parts = match (format, package.format) {
        (Format::Deb, Format::Deb) if package.extras.is_source => apt::describe_source(
            &package.extras.control,
            location,
            &Sums::of(location.file_name(), fs_err::File::open(file)?)?,
        ),
        (Format::Deb, Format::Deb) => apt::describe(&package.extras.control, location, checked),
        (Format::Rpm, Format::Rpm) => yum::describe(&Rpm::open(file)?.metadata, location, checked)
            .map_err(sign::unreadable)?,
        (Format::Deb, Format::Rpm) | (Format::Rpm, Format::Deb) => {
            return Err(Error::input(format!(
                "it is really {}, so its manifest is wrong",
                package.usual_name()
            )));
        }
    };
    Ok((package.usual_name(), parts))
}

/// Those that a repository has only at times.
pub fn occasional_files(format: Format) -> &'static [&'static str] {
    match format {
        Format::Deb => &[IN_RELEASE, "Sources", "Sources.gz"],
        Format::Rpm => &[],
    }
}

/// The index that says what each package needs.
pub fn main_index(format: Format) -> &'static str {
    match format {
        Format::Deb => apt::PACKAGES,
        Format::Rpm => "primary",
    }
}

/// Returns those that are named by their digest, and the rest in the order in which to write them.
pub fn write(
    catalog: &mut Catalog,
    channel: &Channel,
    signer: Option<&Signer>,
) -> Result<[Vec<IndexFile>; 2]> {
    catalog.priority = Some(Priority::CURRENT);
    let Indexes { by_digest, mut by_name, top } =
        unsigned(catalog, channel, signer.is_some(), &gzip)?;
    let names = by_digest.iter().map(|(name, _)| name.parse()).collect::<Result<_>>()?;
    if names != catalog.indexes {
        catalog.previous_indexes = std::mem::replace(&mut catalog.indexes, names);
    }
    let format = catalog.distro.format;
    catalog.clearsigned = signer.is_some_and(|it| is_clearsigned(format, it));
    if let Some(signer) = signer {
        by_name.push((key_file(format).to_owned(), signer.public_key()?));
        if catalog.clearsigned {
            let signed = signer.clearsigned(&String::from_utf8_lossy(&top.1), catalog.date)?;
            by_name.extend(signed.map(|it| (IN_RELEASE.to_owned(), it)));
        }
        by_name.push((signature_file(format).to_owned(), signer.detached(&top.1, catalog.date)?));
    }
    by_name.push(top);
    Ok([by_digest, by_name])
}

pub fn is_clearsigned(format: Format, signer: &Signer) -> bool {
    match format {
        Format::Deb => signer.can_clearsign(),
        Format::Rpm => false,
    }
}

pub fn subscription(
    catalog: &Catalog,
    channel: &Channel,
    is_signed: bool,
    held: &HeldPackages,
) -> Option<Subscription> {
    let address = Address {
        base_url: catalog.base_url.as_ref()?,
        channel,
        distro: &catalog.distro,
        origin: &catalog.origin.clone().unwrap_or_default(),
        label: catalog.label.as_ref(),
        priority: catalog.priority.unwrap_or(Priority::UNRECORDED),
    };
    Some(address.subscription(is_signed.then(|| address.key_url()), held))
}

fn unsigned(
    catalog: &Catalog,
    channel: &Channel,
    is_signed: bool,
    pack: Packer<'_>,
) -> Result<Indexes> {
    let mut indexes = match catalog.distro.format {
        Format::Deb => apt::indexes(catalog, pack)?,
        Format::Rpm => yum::indexes(catalog, pack)?,
    };
    if catalog.distro.id == DistroId::any(catalog.distro.format) {
        let text = "The packages here are for every distro, so their path names none.\n";
        indexes.by_name.insert(0, (Place::ANY_DISTRO_MARKER.to_owned(), text.into()));
    }
    let subscription = subscription(catalog, channel, is_signed, &HeldPackages::default());
    if let Some(Subscription { steps, text, pin, .. }) = subscription {
        for (path, text) in [(steps.file, text)].into_iter().chain(pin.map(|it| (it.file, it.text)))
        {
            indexes
                .by_name
                .push((path.rsplit('/').next().unwrap_or(path).to_owned(), text.into_bytes()));
        }
    }
    Ok(indexes)
}

/// The one compressor that every apt and yum reads.
fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(compress::gzip(bytes, 6)?)
}

/// That of the top index.
fn signature_file(format: Format) -> &'static str {
    match format {
        Format::Deb => "Release.gpg",
        Format::Rpm => "repodata/repomd.xml.asc",
    }
}
