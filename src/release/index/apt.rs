//! The indexes of a flat apt repository.

use std::collections::BTreeMap;

use super::files::{Indexes, Packer};
use crate::base::digest::sha256;
use crate::base::error::{Error, Result};
use crate::format::deb::upload::Sums;
use crate::manifest::catalog::Catalog;
use crate::release::sign::Checked;

pub const PACKAGES: &str = "Packages";
const SOURCES: &str = "Sources";

pub fn describe(control: &str, name: &str, file: &Checked) -> BTreeMap<String, String> {
    let (control, Checked { size, sha256, .. }) = (control.trim(), file);
    let stanza = format!("{control}\nFilename: {name}\nSize: {size}\nSHA256: {sha256}\n\n");
    BTreeMap::from([(PACKAGES.to_owned(), stanza)])
}

/// The `.dsc`'s own fields, with itself among its files.
pub fn describe_source(dsc: &str, location: &str, own: &Sums) -> BTreeMap<String, String> {
    let folder = location.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let fields = own.added_to(dsc).replacen("\nSource:", "\nPackage:", 1);
    BTreeMap::from([(SOURCES.to_owned(), format!("{fields}Directory: {folder}\n\n"))])
}

pub fn indexes(catalog: &Catalog, pack: Packer<'_>) -> Result<Indexes> {
    let mut indexes = Indexes::default();
    let mut release = release_fields(catalog)?;
    for index in [PACKAGES].into_iter().chain(catalog.parts_of(SOURCES).next().map(|_| SOURCES)) {
        let plain = catalog.parts_of(index).collect::<String>().into_bytes();
        for (name, bytes) in [(format!("{index}.gz"), pack(&plain)?), (index.to_owned(), plain)] {
            let digest = sha256(&bytes);
            release += &format!(" {digest} {} {name}\n", bytes.len());
            indexes.by_digest.push((format!("by-hash/SHA256/{digest}"), bytes.clone()));
            indexes.by_name.push((name, bytes));
        }
    }
    indexes.top = ("Release".to_owned(), release.into_bytes());
    Ok(indexes)
}

/// apt stops to ask when `Origin` changes, so it never may. With `Valid-Until`, a repository
/// that nobody adds to would stop working.
fn release_fields(catalog: &Catalog) -> Result<String> {
    let date = jiff::Timestamp::from_second(catalog.date.into()).map_err(Error::machine)?;
    let date = date.strftime("%a, %d %b %Y %T UTC");
    let origin = catalog.origin.clone().unwrap_or_default();
    let label = catalog.label.as_ref().map(|it| format!("Label: {it}\n")).unwrap_or_default();
    let codename =
        catalog.codename.as_ref().map(|it| format!("Codename: {it}\n")).unwrap_or_default();
    Ok(format!("Origin: {origin}\n{label}{codename}Date: {date}\nAcquire-By-Hash: yes\nSHA256:\n"))
}
