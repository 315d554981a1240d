//! Splits a command line into kubelet's flags.

use super::table::Table;
use crate::node::systemd::Argument;

/// Repeating one of these adds entries, so only two values for one key conflict.
const MAP_FLAGS: [&str; 11] = [
    "cpu-manager-policy-options",
    "eviction-hard",
    "eviction-minimum-reclaim",
    "eviction-soft",
    "eviction-soft-grace-period",
    "feature-gates",
    "kube-reserved",
    "node-labels",
    "qos-reserved",
    "system-reserved",
    "topology-manager-policy-options",
];
/// Repeating one of these lengthens a list.
pub const LIST_FLAGS: [&str; 7] = [
    "allowed-unsafe-sysctls",
    "cluster-dns",
    "enforce-node-allocatable",
    "manifest-url-header",
    "reserved-memory",
    "tls-cipher-suites",
    "vmodule",
];

pub struct Flag<'a> {
    /// Without its dashes, and with `-` for `_`, which kubelet takes for the same.
    pub name: String,
    pub value: &'a str,
    pub argument: &'a Argument,
    /// It needs a value, and is the last word.
    pub is_cut_short: bool,
}

/// The flags, and the words that are neither a flag nor the value of the one before.
/// Without a table, or for a flag that it lacks, it guesses whether the next word is a value.
pub fn parse<'a>(
    argv: &'a [Argument],
    table: Option<&Table>,
) -> (Vec<Flag<'a>>, Vec<&'a Argument>) {
    let (mut flags, mut strays) = (Vec::new(), Vec::new());
    let mut arguments = argv.iter().skip(1).peekable();
    while let Some(argument) = arguments.next().filter(|it| it.text != "--") {
        let Some((name, attached)) = split(&argument.text) else {
            strays.push(argument);
            continue;
        };
        let name = name.replace('_', "-");
        let kind = table.and_then(|table| table.flags.get(name.as_str())).map(|it| it.kind);
        let next = |next: &'a Argument| next.text.as_str();
        let value = attached.or_else(|| match kind {
            Some("bool" | "version[=true]") => Some("true"),
            Some(_) => arguments.next().map(next),
            None => Some(arguments.next_if(|it| !it.text.starts_with("--")).map_or("true", next)),
        });
        let is_cut_short = value.is_none();
        flags.push(Flag { name, value: value.unwrap_or_default(), argument, is_cut_short });
    }
    strays.extend(arguments);
    (flags, strays)
}

/// A flag's name, and the value in the same word.
fn split(word: &str) -> Option<(&str, Option<&str>)> {
    if let Some(flag) = word.strip_prefix("--") {
        return Some(
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))),
        );
    }
    // These are the only short flags.
    match word.strip_prefix("-v") {
        Some("") => Some(("v", None)),
        Some(value) => Some(("v", Some(value.strip_prefix('=').unwrap_or(value)))),
        None => (word == "-h").then_some(("help", None)),
    }
}

/// What a flag sets: one thing, or one for each key of a map.
pub fn settings<'a>(flag: &Flag<'a>) -> Vec<(&'a str, &'a str)> {
    if !MAP_FLAGS.contains(&flag.name.as_str()) {
        return vec![("", flag.value)];
    }
    let keyed = |entry: &'a str| (entry.split(['=', '<']).next().unwrap_or(entry), entry);
    flag.value.split(',').map(keyed).collect()
}
