//! `Condition...=` and `Assert...=`: the tests that systemd makes once, before it starts a service.

use std::fmt;

use super::specifier::Specifiers;
use super::unit_file::Directive;
use super::{Inode, Tree};
use crate::model::Origin;

#[derive(Clone, Debug)]
pub struct Condition {
    key: String,
    pub subject: String,
    /// Written with `|`: one of the triggering conditions is enough.
    pub is_triggering: bool,
    pub is_negated: bool,
    pub origin: Origin,
    /// Unknown for a test of anything but files, such as the kernel's command line.
    pub holds: Option<bool>,
}

/// Applies one line to the conditions so far.
pub fn parse(
    line: &Directive,
    tree: &Tree,
    specifiers: &Specifiers,
    list: &mut Vec<Condition>,
) -> Result<(), String> {
    if line.value.is_empty() {
        list.retain(|earlier| is_assertion(&earlier.key) != is_assertion(&line.key));
        return Ok(());
    }
    let bytes = line.value.bytes();
    let is_triggering = bytes.starts_with(b"|");
    let is_negated = bytes[is_triggering.into()..].starts_with(b"!");
    let subject = line.value.after(usize::from(is_triggering) + usize::from(is_negated));
    let test = file_test(line.key.trim_start_matches("Condition").trim_start_matches("Assert"));
    let subject = match test {
        Some(_) => specifiers.path(&subject)?,
        None => specifiers.expand(&subject)?.to_string(),
    };
    list.push(Condition {
        key: line.key.clone(),
        holds: test.map(|test| test(tree, &subject) != is_negated),
        subject,
        is_triggering,
        is_negated,
        origin: line.origin.clone(),
    });
    Ok(())
}

fn is_assertion(key: &str) -> bool {
    key.starts_with("Assert")
}

fn file_test(name: &str) -> Option<fn(&Tree, &str) -> bool> {
    Some(match name {
        "PathExists" => |tree, path| tree.exists(path),
        "PathExistsGlob" => |tree, pattern| !tree.glob(pattern).is_empty(),
        "PathIsDirectory" => |tree, path| tree.node(path) == Some(Inode::Folder),
        "PathIsSymbolicLink" => |tree, path| tree.is_link(path),
        "DirectoryNotEmpty" => {
            |tree, path| tree.names(path).iter().any(|name| !name.starts_with('.'))
        }
        "FileNotEmpty" => {
            |tree, path| matches!(tree.node(path), Some(Inode::File { size: 1.., .. }))
        }
        "FileIsExecutable" => |tree, path| tree.is_executable(path),
        _ => return None,
    })
}

/// The conditions that stop the service. One that we cannot test is taken to hold.
pub fn unmet(conditions: &[Condition]) -> Vec<&Condition> {
    let has_trigger = |assertions: bool| {
        let mut list = conditions.iter().filter(|it| is_assertion(&it.key) == assertions);
        list.any(|it| it.is_triggering && it.holds != Some(false))
    };
    let triggered = [has_trigger(false), has_trigger(true)];
    let is_excused =
        |it: &Condition| it.is_triggering && triggered[usize::from(is_assertion(&it.key))];
    conditions.iter().filter(|it| it.holds == Some(false) && !is_excused(it)).collect()
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let trigger = if self.is_triggering { "|" } else { "" };
        let not = if self.is_negated { "!" } else { "" };
        write!(f, "{}={trigger}{not}{}", self.key, self.subject)
    }
}
