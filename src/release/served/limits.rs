//! How much a stranger's repository may ask of us. docs/checking-a-url.md states each figure.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::{Error, Result};
use crate::model::Format;
use crate::release::solve::{Installable, alternatives};

/// The list of packages, packed or not.
pub const INDEX: u64 = 128 << 20;
/// What the list says of one package.
pub const ENTRY: u64 = 1 << 20;
pub const FILE: u64 = 5 << 30;
/// The packages together, and the indexes together.
pub const ALL_FILES: u64 = 200 << 30;
/// Packages, or other files that one index lists.
pub const FILES: usize = 10_000;
/// XML elements around an entry.
pub const NESTING: usize = 100;
pub const RELATIONS: usize = 1_000_000;
/// Pairs of a relation and a package that has its name, which the solver must compare.
const PAIRS: usize = 10_000_000;

pub fn check_count(count: usize, limit: usize, things: &str) -> Result<()> {
    if count > limit {
        return Err(Error::input(format!(
            "the repository has more {things} than the limit of {limit}"
        )));
    }
    Ok(())
}

pub fn check_size(what: &str, size: u64, limit: u64) -> Result<()> {
    if size > limit {
        return Err(Error::too_large(what, limit));
    }
    Ok(())
}

pub fn check_pairs(listings: &[Installable], format: Format) -> Result<()> {
    let mut providers = BTreeMap::<&str, usize>::new();
    for name in listings.iter().flat_map(Installable::names) {
        *providers.entry(name).or_default() += 1;
    }
    let relations = BTreeSet::from_iter(listings.iter().flat_map(|listing| &listing.relations));
    let sides = relations.into_iter().flat_map(|relation| alternatives(relation, format));
    let pairs = sides.map(|side| providers.get(&*side.name).unwrap_or(&1)).sum();
    check_count(pairs, PAIRS, "pairs of a dependency and a package of its name")
}
