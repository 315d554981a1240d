//! Which directives a service may have, and what an unknown one was probably meant to be.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::unit_file::Directive;
use crate::node::{Finding, Ground};

const SERVICE_SECTIONS: [&str; 3] = ["Unit", "Service", "Install"];

/// Each directive, with the sections that take it.
static KNOWN: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut known = BTreeMap::<_, Vec<_>>::new();
    let mut section = "";
    let lines = include_str!("directives.txt").lines();
    let words = lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    for word in words {
        match word.strip_prefix('[') {
            Some(header) => section = header.trim_end_matches(']'),
            None => known.entry(word).or_default().push(section),
        }
    }
    known
});

/// Why systemd ignores this directive in a service, if it does.
pub fn check(line: &Directive, may_guess: bool) -> Result<(), Finding> {
    let Directive { section, key, origin, .. } = line;
    let ignored = |reason: String| {
        // Anything else before `=` may be a part of a password.
        let is_name = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        let name = if is_name { format!("{key}=") } else { "a line".into() };
        let message = format!("{name} under [{section}] is ignored: {reason}");
        Ground::UnknownDirective.at(origin, message)
    };
    if !SERVICE_SECTIONS.contains(&section.as_str()) {
        return Err(ignored("a service has only [Unit], [Service] and [Install]".into()));
    }
    let homes = KNOWN.get(key.as_str()).map_or(&[][..], Vec::as_slice);
    match homes.first() {
        _ if key.starts_with("X-") || homes.contains(&section.as_str()) => Ok(()),
        Some(home) if SERVICE_SECTIONS.contains(home) => {
            Err(ignored(format!("it belongs under [{home}]")))
        }
        Some(home) => Err(ignored(format!("it belongs in a .{} unit", home.to_lowercase()))),
        None => Err(match may_guess.then(|| misspelling_of(key)).flatten() {
            Some(name) => ignored(format!("did you mean {name}=?")),
            // A later systemd may know it.
            None => ignored("systemd 257 has no such directive".into()).grave_if(false),
        }),
    }
}

fn misspelling_of(key: &str) -> Option<&'static str> {
    const MOST_TYPOS: usize = 2;
    let key = key.to_lowercase();
    let alike = KNOWN.keys().filter(|name| name.len().abs_diff(key.len()) <= MOST_TYPOS);
    let distances = alike.map(|&name| (strsim::levenshtein(&key, &name.to_lowercase()), name));
    let (typos, name) = distances.min()?;
    (typos <= MOST_TYPOS).then_some(name)
}
