//! Whether kubelet will understand the command line that it gets.

use std::collections::BTreeMap;

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::format::go_value;
use crate::model::KUBEADM_FLAGS;
use crate::node::kubelet::arguments::{Flag, LIST_FLAGS, settings};
use crate::node::systemd::Argument;
use crate::node::{Finding, Ground};

/// What the reader of kubelet's settings found on one ground.
pub fn of_settings(case: &Case, ground: Ground) -> Vec<Hit> {
    let references = case.service.environment.references.iter();
    let mut patterns = references.map(|it| it.pattern.as_str());
    let unwritten = patterns.find(|it| case.comes_at_boot(it) && case.tree.glob(it).is_empty());
    let hit = |finding: &Finding| {
        let hit = Hit::from(finding);
        match (unwritten, &finding.flag) {
            (Some(file), Some(flag)) if matches!(ground, Ground::BadValue | Ground::Ignored) => {
                Hit::unchecked(format!("--{flag}, whose value may come from {file} at boot"))
            }
            _ if &*finding.origin.file == KUBEADM_FLAGS && ground == Ground::UnknownFlag => {
                hit.remedy("delete it from this file, which an earlier kubeadm wrote")
            }
            _ => hit,
        }
    };
    case.startup.findings.iter().filter(|it| it.ground == ground).map(hit).collect()
}

pub fn bad_argument(case: &Case) -> Vec<Hit> {
    let (flags, strays) = case.startup.words();
    let is_run_together = |flag: &&Flag| {
        let text = &flag.argument.text;
        let has_odd_space = text
            .split(|c: char| c.is_whitespace() && !c.is_ascii())
            .skip(1)
            .any(|rest| rest.starts_with('-'));
        has_odd_space
            || flag.name.contains(char::is_whitespace)
            || (flag.argument.is_braced && text.contains(" -"))
    };
    // The words after the first stray one, such as the rest of a comment, have the same cause.
    let stray = strays.first().map(|&argument| (argument, "is not a flag"));
    let joined = flags
        .iter()
        .filter(is_run_together)
        .map(|flag| (flag.argument, "reaches kubelet as one word"));
    let hit = |(argument, fault): (&Argument, &str)| {
        Hit::at(&argument.origin, format!("{:?} {fault}{}", argument.text, cause(argument)))
    };
    stray.into_iter().chain(joined).map(hit).collect()
}

fn cause(argument: &Argument) -> String {
    let text = argument.text.as_str();
    let cause = match argument.variable.as_deref() {
        Some(name) if argument.is_braced => {
            &format!("${{{name}}} always makes exactly one word, so write ${name}")
        }
        _ if go_value::boolean(text).is_some() => "a switch takes its value only after `=`",
        _ if text.starts_with('#') => "a comment cannot follow a value on its line",
        _ if text.contains('\r') => "a backslash does not continue a line that ends in CRLF",
        _ if text.contains(['“', '”', '‘', '’']) => "systemd knows only straight quotes",
        _ if text.contains('\u{a0}') => "a no-break space does not separate words",
        _ if text.contains(['$', '`']) || text.ends_with(')') => {
            "no shell reads the value, so nothing in it is expanded"
        }
        _ if text.starts_with(['-', '–', '—']) && !text.starts_with("--") => {
            "a flag starts with two plain hyphens"
        }
        _ => return String::new(),
    };
    format!(": {cause}")
}

pub fn shell_syntax(case: &Case) -> Vec<Hit> {
    let is_from_file =
        |name: &str| case.service.environment.get(name).is_some_and(|it| it.is_from_file);
    let looks_like_shell = |argument: &&Argument| {
        let mut after_dollars = argument.text.split('$').skip(1);
        let expands = after_dollars
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "({".contains(c)));
        (expands || argument.text.contains('`'))
            && argument.variable.as_deref().is_some_and(is_from_file)
    };
    let hit = |argument: &Argument| {
        Hit::at(
            &argument.origin,
            format!("{} reaches kubelet as written, as no shell reads the file", argument.text),
        )
    };
    case.service.argv.iter().filter(looks_like_shell).map(hit).collect()
}

pub fn conflicting_flag(case: &Case) -> Vec<Hit> {
    let flags = case.flags();
    let (mut last, mut hits) = (BTreeMap::new(), Vec::new());
    for flag in flags.iter().rev().filter(|flag| !LIST_FLAGS.contains(&flag.name.as_str())) {
        for (key, value) in settings(flag) {
            let &mut (winning, winner) =
                last.entry((&flag.name, key)).or_insert((value, flag.argument));
            if winning != value {
                let name = &flag.name;
                let message = format!(
                    "--{name} is given twice: {value} loses to {winning} at {}",
                    winner.origin
                );
                hits.push(Hit::at(&flag.argument.origin, message));
            }
        }
    }
    hits
}
