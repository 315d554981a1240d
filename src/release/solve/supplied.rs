//! Which dependencies a node gets from its own distro.

use crate::model::{Comparison, Distro, Line, Relation, Series};

const KNOWN: &str = include_str!("../../../pkg/supplied.txt");

/// Of versions, it knows only glibc's. `more` is the user's own list.
pub fn distro_supplies(distro: &Distro, more: &[Line], wanted: &Relation) -> bool {
    let (format, stem) =
        (distro.format.to_string(), wanted.name.split('(').next().unwrap_or_default());
    let lists = KNOWN.lines().filter_map(|line| line.split_once(' '));
    let mut known = lists
        .filter(|(label, _)| ["both", &format].contains(label))
        .flat_map(|(_, names)| names.split(' '));
    let is_named = known.any(|it| it == stem)
        || distro.dependency_names.values().any(|it| **it == wanted.name)
        || more.iter().any(|it| **it == wanted.name || **it == *stem);
    is_named && glibc_needed(wanted).is_none_or(|needed| distro.may_have_glibc(needed))
}

pub fn glibc_needed(wanted: &Relation) -> Option<Series> {
    let version = match (&*wanted.name, &wanted.bound) {
        (
            "libc6" | "glibc",
            Some((Comparison::AtLeast | Comparison::Greater | Comparison::Equal, version)),
        ) => version,
        (name, _) => name.split_once("(GLIBC_")?.1,
    };
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|it| it.parse().ok());
    Some(Series(numbers.next()??, numbers.next()??))
}
