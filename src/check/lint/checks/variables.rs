//! Whether the flags that someone put in a variable reach the command line.

use std::collections::BTreeSet;

use super::env_files::kubeadm_hint;
use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::model::{KUBEADM_FLAGS, KUBELET_UNIT};
use crate::node::kubelet::arguments;
use crate::node::systemd::{self, Service, Variable};

const EXTRA_ARGS: &str = "KUBELET_EXTRA_ARGS";
const PACKAGE_ARGS: &str = "KUBELET_PACKAGE_ARGS";

fn assignments<'a>(service: &'a Service, name: &str) -> impl Iterator<Item = &'a Variable> {
    service.environment.history.iter().filter(move |it| it.name == name)
}

/// The first of its words that the process does not get.
fn first_lost(variable: &Variable, passed: &BTreeSet<&str>) -> Option<String> {
    variable.words().map(|word| word.to_string()).find(|word| !passed.contains(word.as_str()))
}

pub fn extra_args_missing(case: &Case) -> Option<Hit> {
    let start = case.start().filter(|_| !case.expands(EXTRA_ARGS))?;
    let environment = &case.service.environment;
    let assigned: Vec<_> = assignments(case.service, EXTRA_ARGS).collect();
    let is_from_file = |name: &str| {
        environment.get(name).is_some_and(|it| it.is_from_file && &*it.origin.file != KUBEADM_FLAGS)
    };
    let has_own_variables = start.variables().iter().any(|(_, name)| is_from_file(name));
    if assigned.is_empty() && has_own_variables {
        return None;
    }
    let passed = case.passed();
    let unread = assigned.iter().find(|it| first_lost(it, &passed).is_some());
    let result = unread.map_or(kubeadm_hint(case).to_owned(), |it| {
        format!(", so the flags at {} are never read", it.origin)
    });
    let is_grave = case.runs_kubelet_itself() && (unread.is_some() || !case.is_node());
    Some(
        Hit::at(&start.origin, format!("ExecStart= does not pass ${EXTRA_ARGS}{result}"))
            .grave_if(is_grave),
    )
}

pub fn extra_args_not_last(case: &Case) -> Option<Hit> {
    let start = case.start()?;
    let (position, _) = start.variables().into_iter().rfind(|(_, name)| name == EXTRA_ARGS)?;
    let next = start.words.get(position + 1)?;
    // On a node we can see whether one of the admin's flags is in fact beaten.
    let flags = case.flags();
    let is_extra = |flag: &&arguments::Flag| flag.argument.variable.as_deref() == Some(EXTRA_ARGS);
    let extra: BTreeSet<&str> =
        flags.iter().filter(is_extra).map(|flag| flag.name.as_str()).collect();
    let beats_one = flags
        .iter()
        .rev()
        .take_while(|flag| !is_extra(flag))
        .any(|flag| extra.contains(flag.name.as_str()));
    let message = format!("{next} comes after ${EXTRA_ARGS}, and so beats the admin's flags");
    Some(Hit::at(&next.origin(), message).grave_if(beats_one || !case.is_node()))
}

pub fn extra_args_overridden(case: &Case) -> Vec<Hit> {
    if !case.expands(EXTRA_ARGS) {
        return Vec::new();
    }
    let (winner, passed) = (case.service.environment.get(EXTRA_ARGS), case.passed());
    let hit = |set: &Variable| {
        let lost = first_lost(set, &passed)?;
        let cause = match winner {
            Some(winner) if winner.value.bytes() == set.value.bytes() => return None,
            Some(winner) if winner.is_from_file && !set.is_from_file => {
                format!("{} sets it too, and an environment file beats Environment=", winner.origin)
            }
            Some(winner) => {
                format!("{} sets it again, and only the last value counts", winner.origin)
            }
            None => "a later line unsets it".into(),
        };
        Some(Hit::at(&set.origin, format!("{lost} in {EXTRA_ARGS} is lost: {cause}")))
    };
    assignments(case.service, EXTRA_ARGS).filter_map(hit).collect()
}

pub fn package_args_lost(case: &Case) -> Option<Hit> {
    let start = case.start()?;
    // A copy of the unit under /etc would keep the packager's line from being read at all.
    let packaged = Service::load_packaged(case.tree, KUBELET_UNIT);
    let intended = assignments(&packaged, PACKAGE_ARGS).find(|it| !it.value.is_empty())?;
    let lost = first_lost(intended, &case.passed())?;
    let (origin, cause) = match case.service.environment.get(PACKAGE_ARGS) {
        _ if !case.expands(PACKAGE_ARGS) => (&start.origin, "this ExecStart= does not pass"),
        Some(other) if other.value.bytes() == intended.value.bytes() => return None,
        Some(other) => (&other.origin, "this line replaces"),
        None => (&intended.origin, "a drop-in or a copy of the unit clears"),
    };
    Some(Hit::at(origin, format!("the packager's {lost} is lost: {cause} ${PACKAGE_ARGS}")))
}

pub fn unused_variable(case: &Case) -> Vec<Hit> {
    let commands = case.service.all_commands();
    let in_force: BTreeSet<String> =
        commands.flat_map(|it| it.variables()).map(|(_, name)| name).collect();
    // Whoever reset a command meant to drop its variables, but hardly what kubeadm writes later.
    let is_used = |it: &Variable| match &*it.origin.file {
        KUBEADM_FLAGS => in_force.contains(&it.name),
        _ => case.service.mentioned.contains(&it.name),
    };
    let passed = case.passed();
    // The package's own defaults go unused, rightly, when an admin writes a whole command line.
    let is_admins = |it: &&Variable| it.is_from_file || !systemd::is_vendor(&it.origin.file);
    let hit =
        |it: &Variable| {
            let has_own_rule = [EXTRA_ARGS, PACKAGE_ARGS].contains(&it.name.as_str());
            let holds_flags = it.value.to_string().trim_start().starts_with("--");
            let lost =
                first_lost(it, &passed).filter(|_| holds_flags && !has_own_rule && !is_used(it))?;
            let message = format!("{lost} is never read, as ExecStart= does not pass ${}", it.name);
            let hit = Hit::at(&it.origin, message);
            if has_foreign_flag(case, it) {
                // Such a file is often shared with the cluster's other services.
                let advice = "delete it, and do not pass it on: this kubelet would refuse it";
                return it.name.contains("KUBELET").then(|| hit.grave_if(false).remedy(advice));
            }
            // In packages with no drop-in, one from another package may yet use it.
            let is_final = case.is_node() || !case.service.files.drop_ins.is_empty();
            Some(hit.grave_if(
                is_final && case.runs_kubelet_itself() && &*it.origin.file != KUBEADM_FLAGS,
            ))
        };
    let variables = case.service.environment.variables().filter(|_| case.start().is_some());
    variables.filter(is_admins).filter_map(hit).collect()
}

fn has_foreign_flag(case: &Case, variable: &Variable) -> bool {
    let is_foreign = |word: String| {
        let name = word.strip_prefix("--")?.split('=').next()?.replace('_', "-");
        Some(!case.startup.configuration.as_ref()?.table.flags.contains_key(name.as_str()))
    };
    variable.words().any(|word| is_foreign(word.to_string()) == Some(true))
}

pub fn exec_start_discarded(case: &Case) -> Option<Hit> {
    let (own, effective) = (case.service.unit_start.as_ref()?, case.start()?);
    let written: BTreeSet<String> = effective.words.iter().map(ToString::to_string).collect();
    let passed = case.passed();
    // Another rule speaks up if that variable holds anything.
    let package_args = format!("${PACKAGE_ARGS}");
    let is_lost = |word: &String| {
        !written.contains(word) && !passed.contains(word.as_str()) && *word != package_args
    };
    let lost: Vec<String> = own.words.iter().map(ToString::to_string).filter(is_lost).collect();
    let (drop_in, lost) = (systemd::file_name(&effective.origin.file), lost.join(" "));
    let message = format!(
        "the drop-in {drop_in} resets ExecStart=, and so discards this from the unit's own: {lost}"
    );
    (!lost.is_empty()).then(|| Hit::at(&own.origin, message))
}
