//! Each flag against its minor's table.

use super::arguments::Flag;
use super::flag_value;
use super::settings::Configuration;
use super::stranger::Stranger;
use super::table::{self, Absence, Table};
use crate::format::go_value;
use crate::model::{KUBEADM_FLAGS, Series};
use crate::node::{Finding, Ground};

/// Lays the flags over `configuration`, and returns what is wrong with them.
pub fn apply(flags: &[Flag], configuration: &mut Configuration) -> Vec<Finding> {
    let table = configuration.table;
    let mut findings = Vec::new();
    for flag in flags {
        let finding = match table.flags.get(flag.name.as_str()) {
            // `bad-argument` explains words that have run together.
            None if flag.name.contains(char::is_whitespace) => None,
            None => Some(unknown(flag, table)),
            Some(_) if exits_at_once(flag, flags) => {
                let message = format!("--{} makes kubelet exit at once", flag.name);
                Some(Ground::BadValue.at(&flag.argument.origin, message).remedy("delete it"))
            }
            Some(known) => match set(flag, table.minor, known.kind, configuration) {
                Err(finding) => Some(finding),
                // kubeadm writes its file again at each upgrade, so an admin can do nothing about it.
                Ok(()) if &*flag.argument.origin.file == KUBEADM_FLAGS => None,
                // It differs from node to node, and kubeadm gives all nodes one config.yaml.
                Ok(()) if flag.name == "register-with-taints" => None,
                Ok(()) => known.is_deprecated.then(|| deprecated(flag, table)),
            },
        };
        findings.extend(finding.map(|it| it.of_flag(Some(&flag.name))));
    }
    findings
}

fn exits_at_once(flag: &Flag, all: &[Flag]) -> bool {
    let is_on = go_value::boolean(flag.value) != Some(false);
    match flag.name.as_str() {
        // After a config file, kubelet parses its flags again, and then any `--help` counts.
        "help" => is_on || all.iter().any(|it| it.name.starts_with("config")),
        // A version as its value only changes the one that kubelet reports.
        "version" => is_on && !flag.value.starts_with('v'),
        _ => false,
    }
}

fn set(
    flag: &Flag,
    minor: Series,
    kind: &str,
    configuration: &mut Configuration,
) -> Result<(), Finding> {
    let Flag { name, value, argument, .. } = flag;
    let refusal = |message: String| Ground::BadValue.at(&argument.origin, message);
    if flag.is_cut_short {
        return Err(refusal(format!("--{name} has no value")).remedy("give it one, or delete it"));
    }
    let item = flag_value::parse(flag, kind, minor)
        .map_err(|form| refusal(format!("kubelet cannot read --{name}={value}: {form}")))?;
    configuration.set_by_flag(name, item);
    Ok(())
}

fn unknown(flag: &Flag, table: &Table) -> Finding {
    let (name, origin) = (flag.name.as_str(), &flag.argument.origin);
    let absence = table.absence_of_flag(name);
    let is_removed = matches!(absence, Some(Absence::RemovedIn(_)));
    let known = table.flags.keys().copied().collect();
    let stranger = Stranger { kind: "flag", prefix: "--", name, absence, known };
    let finding = stranger.finding(Ground::UnknownFlag, origin, table);
    match table::instead_of(name).filter(|_| is_removed) {
        Some(instead) => finding.remedy(format!("delete it; {instead}")),
        None => finding,
    }
}

fn deprecated(flag: &Flag, table: &Table) -> Finding {
    let name = flag.name.as_str();
    let later = Table::all().find(|it| it.minor > table.minor && !it.flags.contains_key(name));
    let end = later.map(|it| format!(", and kubelet {} refuses it", it.minor)).unwrap_or_default();
    let finding =
        Ground::DeprecatedFlag.at(&flag.argument.origin, format!("--{name} is deprecated{end}"));
    let field =
        table.sets.get(name).filter(|it| table.fields.get(*it).is_some_and(|it| !it.is_deprecated));
    match (field, table::instead_of(name)) {
        (Some(field), _) => finding.remedy(format!("set `{field}` in config.yaml instead")),
        (None, Some(instead)) => finding.remedy(format!("plan to do without it; {instead}")),
        (None, None) => finding,
    }
}
