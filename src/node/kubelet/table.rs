//! What each minor of kubelet knows, from the tables in pkg/kubelet/.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::model::{Series, Version};

macro_rules! minors {
    ($($minor:literal),*) => {
        [$((Series(1, $minor), include_str!(concat!("../../../pkg/kubelet/1.", $minor, ".tsv")))),*]
    };
}

const MINORS: &[(Series, &str)] = &minors![28, 29, 30, 31, 32, 33, 34, 35, 36, 37];
const SETTINGS: &str = include_str!("../../../pkg/kubelet/settings.tsv");
const GONE: &str = include_str!("../../../pkg/kubelet/gone.tsv");

pub const OLDEST: Series = MINORS[0].0;
pub const NEWEST: Series = MINORS[MINORS.len() - 1].0;

type Text = &'static str;

/// A flag, or a field of KubeletConfiguration.
#[derive(Clone, Copy)]
pub struct Typed {
    pub kind: Text,
    pub is_deprecated: bool,
}

#[derive(Clone, Copy)]
pub struct Gate {
    pub stage: Text,
    /// kubelet does not tell it of a gate that is on its way out and not locked.
    pub default: Option<bool>,
    pub is_locked: bool,
}

#[derive(Default)]
pub struct Table {
    pub minor: Series,
    pub flags: BTreeMap<Text, Typed>,
    pub gates: BTreeMap<Text, Gate>,
    /// Each gate with one that it cannot be on without.
    pub needs: Vec<(Text, Text)>,
    /// By their paths, such as `authentication.webhook.enabled`.
    pub fields: BTreeMap<Text, Typed>,
    pub labels: Vec<Text>,
    pub label_domains: Vec<Text>,
    /// The oldest release of each line that containerd's authors name for this minor.
    containerd: Vec<Version>,
    /// The image that this minor's kubeadm wants for a pod's sandbox.
    pub pause_image: Text,
    /// The field that a flag sets.
    pub sets: BTreeMap<Text, Text>,
    pub defaults: BTreeMap<Text, Text>,
    pub ranges: Vec<(Text, Text, Text)>,
    pub choices: Vec<(Text, Vec<Text>)>,
    /// Each field with the gate that any value but its default needs.
    pub gated: Vec<(Text, Text)>,
}

/// Why a minor lacks a name that another has.
pub enum Absence {
    RemovedIn(Series),
    AddedIn(Series),
}

impl Table {
    pub fn of(minor: Series) -> Option<&'static Self> {
        static TABLES: [OnceLock<Table>; MINORS.len()] = [const { OnceLock::new() }; MINORS.len()];
        let index = MINORS.iter().position(|(it, _)| *it == minor)?;
        Some(TABLES[index].get_or_init(|| Self::parse(minor, MINORS[index].1)))
    }

    pub fn all() -> impl DoubleEndedIterator<Item = &'static Self> {
        MINORS.iter().filter_map(|(minor, _)| Self::of(*minor))
    }

    fn parse(minor: Series, text: Text) -> Self {
        let mut table = Self { minor, ..Self::default() };
        let typed = |kind, note| Typed { kind, is_deprecated: note == "deprecated" };
        let holds = |minors: Text| {
            let (first, last) = minors.split_once('-').unwrap_or_default();
            first.parse().ok().is_none_or(|it: Series| it <= minor)
                && last.parse().ok().is_none_or(|it: Series| minor <= it)
        };
        for row in rows(text).chain(rows(SETTINGS)) {
            match row {
                ["flag", name, kind, note, _] => {
                    table.flags.insert(name, typed(kind, note));
                }
                ["field", path, kind, note, _] => {
                    table.fields.insert(path, typed(kind, note));
                }
                ["gate", name, stage, default, lock] => {
                    let (default, is_locked) = (default.parse().ok(), lock == "locked");
                    table.gates.insert(name, Gate { stage, default, is_locked });
                }
                ["needs", gate, others, ..] => {
                    table.needs.extend(others.split(',').map(|other| (gate, other)));
                }
                ["label", key, ..] => table.labels.push(key),
                ["label-domain", domain, ..] => table.label_domains.push(domain),
                ["containerd", versions, ..] => {
                    table.containerd.extend(versions.split(',').flat_map(str::parse::<Version>));
                }
                ["pause", image, ..] => table.pause_image = image,
                ["sets", flag, field, ..] => {
                    table.sets.insert(flag, field);
                }
                ["default", field, value, minors, _] if holds(minors) => {
                    table.defaults.insert(field, value);
                }
                ["range", field, least, most, minors] if holds(minors) => {
                    table.ranges.push((field, least, most));
                }
                ["one-of", field, values, minors, _] if holds(minors) => {
                    table.choices.push((field, values.split(',').collect()));
                }
                ["gated", field, gate, minors, _] if holds(minors) => {
                    table.gated.push((field, gate));
                }
                _ => {}
            }
        }
        table
    }

    /// For a containerd that its authors do not name for this minor, the first later one that they do.
    pub fn containerd_in_place_of(&self, version: &Version) -> Option<&Version> {
        // Each line of releases has its own first that fits, and a later line always does.
        let first = self.containerd.iter().find(|it| it.series >= version.series)?;
        (version.release() < *first).then_some(first)
    }

    pub fn absence_of_flag(&self, name: &str) -> Option<Absence> {
        self.absence(|table| table.flags.contains_key(name)).or_else(|| gone("gone-flag", name))
    }

    pub fn absence_of_gate(&self, name: &str) -> Option<Absence> {
        self.absence(|table| table.gates.contains_key(name)).or_else(|| gone("gone-gate", name))
    }

    pub fn absence(&self, has: impl Fn(&Self) -> bool) -> Option<Absence> {
        let earlier = Self::all().rfind(|it| it.minor < self.minor && has(it));
        let removal = earlier.map(|it| Absence::RemovedIn(Series(it.minor.0, it.minor.1 + 1)));
        removal.or_else(|| Self::all().find(|it| has(it)).map(|it| Absence::AddedIn(it.minor)))
    }
}

/// What took the place of a flag.
pub fn instead_of(flag: &str) -> Option<Text> {
    let mut rows = rows(GONE).filter(|row| row[0] == "instead");
    rows.find(|row| row[1].split(',').any(|it| it == flag)).map(|row| row[2])
}

fn gone(kind: &str, name: &str) -> Option<Absence> {
    let row = rows(GONE).find(|row| row[..2] == [kind, name])?;
    row[2].parse().ok().map(Absence::RemovedIn)
}

/// The columns that a row lacks are empty.
fn rows(text: Text) -> impl Iterator<Item = [Text; 5]> {
    text.lines().map(|line| {
        let mut columns = line.split('\t');
        std::array::from_fn(|_| columns.next().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_a_table_and_no_minor_is_skipped() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/pkg/kubelet");
        let files = glob::glob(&format!("{folder}/1.*.tsv")).unwrap().count();
        assert_eq!((files, files as u32), (MINORS.len(), NEWEST.1 - OLDEST.1 + 1));
    }

    #[test]
    fn every_name_that_a_row_refers_to_exists() {
        let is_field = |path| Table::all().any(|it| it.fields.contains_key(path));
        for table in Table::all() {
            assert!(table.flags.len() > 100 && table.gates.len() > 100 && table.fields.len() > 100);
            for (gate, needed) in &table.needs {
                assert!(
                    table.gates.contains_key(gate) && table.gates.contains_key(needed),
                    "{gate}"
                );
            }
            for (flag, field) in table.sets.iter().filter(|it| table.flags.contains_key(it.0)) {
                assert!(table.fields.contains_key(field), "{flag} in {}", table.minor);
            }
        }
        for [kind, name, other, ..] in rows(SETTINGS).filter(|row| !row[1].is_empty()) {
            assert!(is_field(if kind == "sets" { other } else { name }), "{kind} {name}");
            assert!(
                kind != "gated" || Table::all().any(|it| it.gates.contains_key(other)),
                "{other}"
            );
        }
    }
}
