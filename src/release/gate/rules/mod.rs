//! The rules about a repository's state. Each is one function, and one row here.

mod no_inrelease;
mod strands_nodes;
mod uninstallable;
mod verified;
mod wrong_minor;

use super::finding::Breach;
use super::state::Case;
use crate::base::error::Result;

type Check = fn(&Case<'_>) -> Result<Vec<Breach>>;

const RULES: &[Check] = &[
    uninstallable::check,
    wrong_minor::check,
    strands_nodes::check,
    no_inrelease::check,
    verified::check,
];

pub fn apply(case: &Case<'_>) -> Result<Vec<Breach>> {
    let mut breaches = Vec::new();
    for check in RULES {
        breaches.extend(check(case)?);
    }
    Ok(breaches)
}
