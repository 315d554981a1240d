//! The variables of a service. Files beat `Environment=`, whatever the order of the lines.

use std::collections::BTreeMap;

use super::specifier::Specifiers;
use super::traced::Traced;
use super::unit_file::{self, Directive};
use super::variable::{Variable, is_variable_name};
use super::words::{Quoting, Words};
use super::{Tree, env_file, search};
use crate::model::Origin;
use crate::node::{Finding, Ground};

/// One `EnvironmentFile=` line.
pub struct FileReference {
    pub pattern: String,
    pub is_optional: bool,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Environment {
    pub references: Vec<FileReference>,
    /// The files that the references lead to, in the order in which they are last read.
    pub files: Vec<String>,
    /// Every assignment, the overridden ones too.
    pub history: Vec<Variable>,
    current: BTreeMap<String, Variable>,
    unset: Vec<String>,
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.current.get(name)
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.current.values()
    }

    fn set(&mut self, variable: Variable) {
        self.history.push(variable.clone());
        self.current.insert(variable.name.clone(), variable);
    }

    /// Applies an `Environment=` line, and returns what it had to drop.
    pub(super) fn assign(&mut self, line: &Directive, specifiers: &Specifiers) -> Vec<Finding> {
        if line.value.is_empty() {
            self.current.clear();
        }
        let mut findings = Vec::new();
        for (number, word) in (1..).zip(Words::new(&line.value, Quoting::Strict)) {
            let word =
                word.map_err(|reason| format!("the rest of the line is skipped, as {reason}"));
            match word.and_then(|word| assignment(&word, number, specifiers)) {
                Ok(variable) => self.set(variable),
                Err(message) => findings.push(Ground::IgnoredLine.at(&line.origin, message)),
            }
        }
        findings
    }

    /// Applies an `EnvironmentFile=` line.
    pub(super) fn refer(
        &mut self,
        line: &Directive,
        specifiers: &Specifiers,
    ) -> Result<(), String> {
        if line.value.is_empty() {
            self.references.clear();
            return Ok(());
        }
        let is_optional = line.value.bytes().starts_with(b"-");
        self.references.push(FileReference {
            pattern: specifiers.path(&line.value.after(is_optional.into()))?,
            is_optional,
            origin: line.origin.clone(),
        });
        Ok(())
    }

    /// Applies an `UnsetEnvironment=` line.
    pub(super) fn unassign(&mut self, line: &Directive, specifiers: &Specifiers) {
        if line.value.is_empty() {
            self.unset.clear();
        }
        let words = Words::new(&line.value, Quoting::Strict).flatten();
        let words = words.filter_map(|word| specifiers.expand(&word).ok());
        self.unset.extend(words.map(|word| word.to_string()));
    }

    /// Does what systemd leaves until it starts the service.
    pub(super) fn complete(&mut self, tree: &Tree, specifiers: &Specifiers) -> Vec<Finding> {
        let mut findings = Vec::new();
        for reference in std::mem::take(&mut self.references) {
            self.read_files(&reference, tree, &mut findings);
            self.references.push(reference);
        }
        for (name, variable) in Self::manager_defaults(tree, specifiers).current {
            self.current.entry(name).or_insert(variable);
        }
        for unset in &self.unset {
            let (name, value) =
                unset.split_once('=').map_or((&**unset, None), |(name, value)| (name, Some(value)));
            let matches =
                |set: &Variable| value.is_none_or(|it| it.as_bytes() == set.value.bytes());
            if self.get(name).is_some_and(matches) {
                self.current.remove(name);
            }
        }
        findings
    }

    fn read_files(&mut self, reference: &FileReference, tree: &Tree, findings: &mut Vec<Finding>) {
        let FileReference { pattern, is_optional, origin } = reference;
        let mut failure = None;
        let paths = tree.glob(pattern);
        if paths.is_empty() {
            failure = Some(format!("{pattern} does not exist"));
        }
        for path in paths {
            match tree.read(&path).map(|text| env_file::parse(&text, tree)) {
                Some(Ok(file)) => {
                    file.variables.into_iter().for_each(|variable| self.set(variable));
                    findings.extend(file.findings);
                }
                Some(Err(finding)) => {
                    findings.push(finding);
                    failure = Some(format!("{path} is not text"));
                }
                None => failure = Some(format!("{path} is not a file")),
            }
            self.files.retain(|earlier| *earlier != path);
            self.files.push(path);
        }
        if let Some(failure) = failure.filter(|_| !is_optional) {
            let message = format!("the service needs its environment file, but {failure}");
            findings.push(Ground::MissingEnvFile.at(origin, message));
        }
    }

    /// `DefaultEnvironment=`, which every service inherits.
    fn manager_defaults(tree: &Tree, specifiers: &Specifiers) -> Self {
        let mut defaults = Self::default();
        let drop_ins = search::drop_in_files(tree, "systemd/system.conf.d");
        let paths = ["/etc/systemd/system.conf".to_owned()].into_iter().chain(drop_ins);
        for file in paths.filter_map(|path| tree.read(&path)) {
            for line in unit_file::parse(&file).flatten() {
                if line.section == "Manager" && line.key == "DefaultEnvironment" {
                    defaults.assign(&line, specifiers);
                }
            }
        }
        defaults
    }
}

/// An error does not quote the word, which may be a part of a password.
fn assignment(word: &Traced, number: usize, specifiers: &Specifiers) -> Result<Variable, String> {
    let skipped = |reason: &str| format!("word {number} of Environment= is skipped, as {reason}");
    let expanded = specifiers.expand(word).map_err(|reason| skipped(&reason))?;
    let parts = expanded.split_once(b'=').map(|(name, value)| (name.to_string(), value));
    match parts {
        _ if !expanded.is_utf8() => Err(skipped("it is not UTF-8")),
        Some((name, value)) if is_variable_name(&name) => {
            Ok(Variable { name, value, origin: word.origin(), is_from_file: false })
        }
        _ => {
            Err(skipped("it is not of the form NAME=value; quote an assignment that holds spaces"))
        }
    }
}
