//! Presets, which say what `systemctl preset` does with a unit.

use super::{Tree, search, tree, unit_file};
use crate::model::Origin;

pub struct PresetRule {
    pub enables: bool,
    pub origin: Origin,
}

/// The first line that matches, with the files taken in the order of their names.
pub fn preset_for(tree: &Tree, unit: &str) -> Option<PresetRule> {
    let paths = search::configuration(tree, "systemd/system-preset", ".preset");
    paths.iter().filter_map(|path| tree.read(path)).find_map(|file| {
        unit_file::lines(&file).find_map(|line| {
            let text = line.trimmed().to_string();
            let (verb, pattern) = text.split_once([' ', '\t'])?;
            let applies = matches!(verb, "enable" | "disable" | "ignore")
                && tree::matches(pattern.trim_start(), unit);
            applies.then(|| PresetRule { enables: verb == "enable", origin: line.origin() })
        })
    })
}
