//! When the keys expire that a package such as kube-repo gives a node.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::Result;
use crate::format::openpgp::Certificate;
use crate::format::package_file;
use crate::manifest::catalog::Catalog;
use crate::model::ReadContent;
use crate::release::store::{Place, RepoStore};

const ARMOUR: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

/// By fingerprint, in seconds since 1970. A key that never expires is left out.
pub fn in_package(path: &Path) -> Result<BTreeMap<String, u64>> {
    let mut expiry = BTreeMap::new();
    for entry in &package_file::open(path)?.entries {
        let Some(ReadContent::Bytes(bytes)) = entry.content() else {
            continue;
        };
        let text = String::from_utf8_lossy(bytes);
        // A script may name the armour, and hold no key.
        let certificates = text.split(ARMOUR).skip(1).filter_map(|block| {
            Certificate::parse(&entry.path, format!("{ARMOUR}{block}").as_bytes()).ok()
        });
        for certificate in certificates {
            for key in certificate.keys() {
                expiry.extend(key.expires.map(|time| (format!("{:X}", key.fingerprint), time)));
            }
        }
    }
    Ok(expiry)
}

/// Reads it from the packages themselves where a catalog does not record it.
pub fn fill_in(store: &RepoStore, place: &Place, catalog: &mut Catalog) -> Result<()> {
    for (name, published) in &mut catalog.packages {
        if published.subscribes.is_some()
            && published.key_expiry.is_none()
            && let Some(file) = store.local(place, published.path(name))?
            && file.sha256()? == published.sha256
        {
            published.key_expiry = Some(in_package(&file.path)?);
        }
    }
    Ok(())
}
