//! What brings a unit up at boot besides its own link: another unit that wants, triggers or starts it.

use std::collections::{BTreeMap, BTreeSet};

use super::Tree;
use super::boot::{BOOT_TARGETS, Enablement, enablement};
use super::search::{self, UNIT_FOLDERS, is_runtime};
use super::unit_file::{self, Directive};
use crate::model::Origin;

const TRIGGERS: [&str; 3] = ["path", "socket", "timer"];

/// The lines of every unit that outlasts a reboot, its drop-ins included.
struct UnitIndex(BTreeMap<String, Vec<Directive>>);

/// The unit that names `unit` and that the boot reaches.
pub fn boot_caller(tree: &Tree, unit: &str) -> Option<String> {
    let index = UnitIndex::read(tree);
    let mut seen = BTreeSet::from([unit]);
    index.callers(unit).find(|caller| index.is_reached(tree, caller, &mut seen)).map(str::to_owned)
}

/// The commands with this word, in units that the boot reaches.
pub fn boot_units_mentioning(tree: &Tree, word: &str) -> Vec<Origin> {
    let index = UnitIndex::read(tree);
    let mention = |(name, lines): (&String, &Vec<Directive>)| {
        let line = lines
            .iter()
            .find(|it| it.key.starts_with("ExecStart") && it.value.to_string().contains(word))?;
        index.is_reached(tree, name, &mut BTreeSet::new()).then(|| line.origin.clone())
    };
    index.0.iter().filter_map(mention).collect()
}

impl UnitIndex {
    fn read(tree: &Tree) -> Self {
        let lasting = UNIT_FOLDERS.into_iter().filter(|folder| !is_runtime(&format!("{folder}/")));
        let names = search::by_name(tree, &search::existing(tree, lasting));
        let mut units = BTreeMap::new();
        for (name, paths) in &names {
            let is_unit = name.rsplit_once('.').is_some_and(|(_, kind)| {
                ["service", "target"].contains(&kind) || TRIGGERS.contains(&kind)
            });
            if !is_unit || tree.is_mask(&paths[0]) {
                continue;
            }
            let folders = names.get(&format!("{name}.d")).map_or(&[][..], Vec::as_slice);
            let drop_ins =
                search::by_name(tree, folders).into_values().map(|mut it| it.swap_remove(0));
            let files =
                [paths[0].clone()].into_iter().chain(drop_ins.filter(|it| it.ends_with(".conf")));
            let lines = files
                .filter_map(|path| tree.read(&path))
                .flat_map(|file| Vec::from_iter(unit_file::parse(&file).flatten()));
            units.insert(name.clone(), lines.collect());
        }
        Self(units)
    }

    fn callers(&self, unit: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(name, lines)| calls(name, lines, unit))
            .map(|(name, _)| name.as_str())
    }

    fn is_reached<'a>(&'a self, tree: &Tree, unit: &'a str, seen: &mut BTreeSet<&'a str>) -> bool {
        let mut pending = vec![unit];
        while let Some(unit) = pending.pop().filter(|_| tree.spend(self.0.len())) {
            if !seen.insert(unit) {
                continue;
            }
            if BOOT_TARGETS.contains(&unit)
                || matches!(enablement(tree, unit), Enablement::Enabled(_))
            {
                return true;
            }
            pending.extend(self.callers(unit));
        }
        false
    }
}

fn calls(name: &str, lines: &[Directive], unit: &str) -> bool {
    let stem = unit.strip_suffix(".service").unwrap_or(unit);
    let names_it = |line: &Directive| {
        let value = line.value.to_string();
        let mut words = value.split([' ', '\t', '"', '\'', ';']);
        match line.key.as_str() {
            "Wants" | "Requires" | "BindsTo" | "Upholds" | "Unit" | "Service" => {
                words.any(|it| it == unit)
            }
            "ExecStartPre" | "ExecStart" | "ExecStartPost" => {
                words.any(|it| it.ends_with("systemctl"))
                    && words.any(|it| matches!(it, "start" | "restart" | "--now"))
                    && words.any(|it| it == unit || it == stem)
            }
            _ => false,
        }
    };
    // A trigger starts the service of its own name, unless it names another.
    let is_namesake =
        name.rsplit_once('.').is_some_and(|(own, kind)| own == stem && TRIGGERS.contains(&kind));
    let names_another = || lines.iter().any(|it| ["Unit", "Service"].contains(&it.key.as_str()));
    lines.iter().any(names_it) || (is_namesake && !names_another())
}
