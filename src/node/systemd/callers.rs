//! What brings a unit up at boot besides its own link: another unit that wants, triggers or starts it.

use std::collections::{BTreeMap, BTreeSet};

use super::boot::{BOOT_TARGETS, Enablement, enablement};
use super::search::{self, UNIT_FOLDERS, is_runtime};
use super::unit_file::{self, Directive};
use super::{Service, Tree};
use crate::model::Origin;

const TRIGGERS: [&str; 3] = ["path", "socket", "timer"];

/// The lines of every unit that outlasts a reboot, its drop-ins included.
struct UnitIndex(BTreeMap<String, Vec<Directive>>);

/// When a command runs, as seen from a service.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// Before each start of it.
    EachStart,
    /// It has ended before the boot starts the service.
    Before,
    /// The boot starts both at about the same time.
    Alongside,
    /// Towards the end of the boot.
    Late,
    /// Only once the service has been started.
    After,
}

pub struct BootUnit {
    pub origin: Origin,
    pub timing: Timing,
    /// Those that start it, one a line.
    pub commands: String,
}

/// The unit that names `unit` and that the boot reaches.
pub fn boot_caller(tree: &Tree, unit: &str) -> Option<String> {
    let index = UnitIndex::read(tree);
    let mut seen = BTreeSet::from([unit]);
    index.callers(unit).find(|caller| index.is_reached(tree, caller, &mut seen)).map(str::to_owned)
}

/// The other units that every boot starts, of those whose commands are wanted.
pub fn boot_units(
    tree: &Tree,
    service: &Service,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<BootUnit> {
    let mut index = UnitIndex::read(tree);
    // What a timer, a path or a socket starts may run at any time, or never.
    index.0.retain(|name, _| !name.rsplit('.').next().is_some_and(|kind| TRIGGERS.contains(&kind)));
    let mut units = Vec::new();
    for (name, lines) in index.0.iter().filter(|(name, _)| **name != service.name) {
        let starts: Vec<&Directive> =
            lines.iter().filter(|it| it.key.starts_with("ExecStart")).collect();
        let commands = Vec::from_iter(starts.iter().map(|line| line.value.to_string())).join("\n");
        if let Some(first) = starts.first()
            && is_wanted(&commands)
            && index.is_reached(tree, name, &mut BTreeSet::new())
        {
            let timing = timing(name, lines, service);
            units.push(BootUnit { origin: first.origin.clone(), timing, commands });
        }
    }
    units
}

fn timing(name: &str, lines: &[Directive], service: &Service) -> Timing {
    let says = |key: &str, word: &str| {
        let mut values =
            lines.iter().filter(|line| line.key == key).map(|line| line.value.to_string());
        values.any(|value| value.split_whitespace().any(|it| it == word))
    };
    let is_named_by = |key: &str| service.units_named_by(key).iter().any(|(unit, _)| unit == name);
    if says("After", &service.name) || is_named_by("Before") {
        Timing::After
    } else if (says("Before", &service.name) || is_named_by("After")) && says("Type", "oneshot") {
        Timing::Before
    } else if says("After", "multi-user.target") {
        Timing::Late
    } else {
        Timing::Alongside
    }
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
