//! Which packages the printed hold and rollback name.

use crate::base::error::Result;
use crate::manifest::catalog::Catalog;
use crate::model::{HeldPackages, PackageVersion, RelationKind};
use crate::release::solve::Installable;

/// The usual ones under whatever names they are published, and those that need one of them at their own
/// version. Left out of a hold, such a package would fail every upgrade, and it would block a rollback.
pub fn held_packages(catalog: &Catalog) -> Result<HeldPackages> {
    let listings = Installable::all_in(catalog)?;
    let mut held = HeldPackages::default();
    for names in [&mut held.kubernetes, &mut held.others] {
        add_each(names, &listings, |listing, names| {
            listing.of_kind(RelationKind::Provides).any(|usual| names.contains(&usual.name))
        });
    }
    add_each(&mut held.kubernetes, &listings, |listing, names| {
        listing.of_kind(RelationKind::Depends).any(|need| {
            let needed = need.bound.as_ref().map(|(_, version)| PackageVersion::new(version));
            names.contains(&need.name)
                && needed.is_some_and(|needed| needed.upstream == listing.version.upstream)
        })
    });
    Ok(held)
}

fn add_each(
    names: &mut Vec<String>,
    listings: &[Installable],
    belongs: impl Fn(&Installable, &[String]) -> bool,
) {
    for listing in listings {
        if !names.contains(&listing.name) && belongs(listing, names) {
            names.push(listing.name.clone());
        }
    }
}
