//! Feature gates: which exist, which are locked, and what needs them.

use super::settings::{Configuration, is_zero, number};
use super::stranger::Stranger;
use super::table::{Gate, Table};
use crate::format::yaml::{Data, Item};
use crate::node::{Finding, Ground};

const GATES: &str = "featureGates";

impl Configuration {
    /// Also `None` for a gate that this minor lacks.
    pub fn is_enabled(&self, name: &str) -> Option<bool> {
        let gate = self.table.gates.get(name)?;
        if gate.is_locked {
            return gate.default;
        }
        let wholesale = match gate.stage {
            "alpha" => self.switch("AllAlpha"),
            "beta" => self.switch("AllBeta"),
            _ => None,
        };
        self.switch(name).or(wholesale.or(gate.default).filter(|_| self.is_complete))
    }

    fn switch(&self, name: &str) -> Option<bool> {
        switch(self.given(GATES)?.get(name)?)
    }

    /// The flag that set this gate, as a file may have set others.
    fn flag_of(&self, item: &Item) -> Option<&str> {
        self.flag(GATES).filter(|_| !self.files.iter().any(|it| **it == *item.origin.file))
    }
}

fn switch(item: &Item) -> Option<bool> {
    match item.data {
        Data::Bool(switch) => Some(switch),
        _ => None,
    }
}

pub fn check(configuration: &Configuration) -> Vec<Finding> {
    let table = configuration.table;
    let given = configuration.given(GATES).into_iter().flat_map(Item::entries);
    let own = given.filter_map(|(name, item)| {
        let finding = match table.gates.get(name) {
            Some(gate) => known(name, item, gate, table)?,
            None => unknown(name, item, table),
        };
        Some(finding.of_flag(configuration.flag_of(item)))
    });
    let needs =
        table.needs.iter().filter_map(|(gate, needed)| dependency(configuration, gate, needed));
    let gated = table.gated.iter().filter_map(|(field, gate)| closed(configuration, field, gate));
    own.chain(needs).chain(gated).collect()
}

fn unknown(name: &str, item: &Item, table: &Table) -> Finding {
    let (absence, known) = (table.absence_of_gate(name), table.gates.keys().copied().collect());
    let stranger = Stranger { kind: "feature gate", prefix: "", name, absence, known };
    stranger.finding(Ground::UnknownGate, &item.origin, table)
}

fn known(name: &str, item: &Item, gate: &Gate, table: &Table) -> Option<Finding> {
    let (minor, value) = (table.minor, switch(item)?);
    let is_default = gate.default == Some(value);
    if gate.is_locked && !is_default {
        let message = format!("the feature gate {name} is locked to {} in kubelet {minor}", !value);
        return Some(Ground::LockedGate.at(&item.origin, message));
    }
    let state = match gate.stage {
        "ga" => "has become standard",
        "deprecated" => "is deprecated",
        _ => return None,
    };
    let later = Table::all().find(|it| it.minor > minor && !it.gates.contains_key(name));
    let end = later
        .map_or("a later kubelet will refuse".into(), |it| format!("kubelet {} refuses", it.minor));
    let finding = Ground::DeprecatedGate
        .at(&item.origin, format!("the feature gate {name} {state}, and {end} it"));
    Some(if is_default { finding.remedy("delete it, which changes nothing") } else { finding })
}

fn dependency(configuration: &Configuration, gate: &str, needed: &str) -> Option<Finding> {
    (configuration.is_enabled(gate)? && !configuration.is_enabled(needed)?).then_some(())?;
    let given = configuration.given(GATES)?;
    let item = given.get(needed).or(given.get(gate)).unwrap_or(given);
    let message = format!("the feature gate {gate} is on, and needs {needed}, which is off");
    let finding = Ground::BadValue.at(&item.origin, message).of_flag(configuration.flag_of(item));
    Some(finding.remedy(format!("turn {needed} on, or {gate} off")))
}

fn closed(configuration: &Configuration, field: &str, gate: &str) -> Option<Finding> {
    let item = configuration.given(field)?;
    let kind = configuration.table.fields.get(field)?.kind;
    let is_default = match configuration.default(field) {
        Some(default) => {
            number(default).map_or(item.text() == default.text(), |it| number(item) == Some(it))
        }
        None => (kind == "*bool" || !kind.starts_with('*')) && is_zero(item, kind),
    };
    (!is_default && !configuration.is_enabled(gate)?).then(|| {
        configuration
            .refuse(field, item, format_args!("needs the feature gate {gate}, which is off"))
            .remedy(format!("turn {gate} on, or delete the setting"))
    })
}
