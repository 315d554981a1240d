//! The effective service: a unit, with its drop-ins and environment files applied.

use std::collections::{BTreeMap, BTreeSet};

use super::command::{self, Argument, Command};
use super::condition::{self, Condition};
use super::environment::Environment;
use super::specifier::Specifiers;
use super::unit_file::{self, Directive};
use super::{Tree, UnitFiles, directive};
use crate::model::Origin;
use crate::node::{Finding, Ground};

const START: &str = "ExecStart";
const COMMAND_KEYS: [&str; 7] = [
    "ExecCondition",
    "ExecStartPre",
    START,
    "ExecStartPost",
    "ExecReload",
    "ExecStop",
    "ExecStopPost",
];

#[derive(Default)]
pub struct Service {
    pub name: String,
    pub files: UnitFiles,
    pub environment: Environment,
    pub conditions: Vec<Condition>,
    /// What the process gets, the program first. Empty when there is nothing to run.
    pub argv: Vec<Argument>,
    /// The unit's own `ExecStart=`, whatever the drop-ins did with it.
    pub unit_start: Option<Command>,
    pub findings: Vec<Finding>,
    /// The variables that any command mentions, even one that a drop-in has since reset.
    pub mentioned: BTreeSet<String>,
    commands: BTreeMap<String, Vec<Command>>,
    directives: Vec<Directive>,
}

impl Service {
    /// With no unit, the drop-ins are still read, so that a package of them can be judged.
    pub fn load(tree: &Tree, name: &str) -> Self {
        Self::from_files(tree, name, UnitFiles::find(tree, name))
    }

    /// What the service would be without the admin's units, drop-ins and masks.
    pub fn load_packaged(tree: &Tree, name: &str) -> Self {
        Self::from_files(tree, name, UnitFiles::find_packaged(tree, name))
    }

    fn from_files(tree: &Tree, name: &str, files: UnitFiles) -> Self {
        let mut service = Self { name: name.to_owned(), ..Self::default() };
        if !files.is_masked {
            service.read_all(tree, &files);
        }
        Self { files, ..service }
    }

    fn read_all(&mut self, tree: &Tree, files: &UnitFiles) {
        let name = self.name.clone();
        let real_unit = files.unit.as_ref().and_then(|unit| tree.resolve(unit)).unwrap_or_default();
        let specifiers = Specifiers::new(tree, &name, &real_unit);
        if let Some(Err(fatal)) = files.unit.as_ref().map(|unit| self.read(unit, tree, &specifiers))
        {
            return self.findings.push(fatal);
        }
        self.unit_start = self.start().cloned();
        for drop_in in &files.drop_ins {
            // What is fatal in a unit only ends a drop-in.
            if let Err(Finding { origin, message, .. }) = self.read(drop_in, tree, &specifiers) {
                let message = format!("the rest of the file is skipped: {message}");
                self.findings.push(Ground::IgnoredLine.at(&origin, message));
            }
        }
        self.findings.extend(self.environment.complete(tree, &specifiers));
        self.findings.extend(self.refusal(files.unit.as_deref()));
        if let Some(start) = self.start().filter(|_| self.finding(Ground::Refused).is_none()) {
            self.argv = start.arguments(&self.environment, tree);
        }
    }

    fn read(&mut self, path: &str, tree: &Tree, specifiers: &Specifiers) -> Result<(), Finding> {
        let Some(file) = tree.read(path) else {
            return Ok(());
        };
        for line in unit_file::parse(&file) {
            if !tree.spend(0) {
                break;
            }
            match line.and_then(|line| self.apply(line, tree, specifiers)) {
                Err(fatal) if fatal.ground == Ground::Refused => return Err(fatal),
                Err(finding) => self.findings.push(finding),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        line: Directive,
        tree: &Tree,
        specifiers: &Specifiers,
    ) -> Result<(), Finding> {
        directive::check(&line, self.findings.len() < Finding::MOST_WITH_GUESSES)?;
        let skipped = |reason: String| {
            let message = format!("{}= is skipped, as {reason}", line.key);
            Ground::IgnoredLine.at(&line.origin, message)
        };
        match line.key.as_str() {
            "Environment" => self.findings.extend(self.environment.assign(&line, specifiers)),
            "EnvironmentFile" => self.environment.refer(&line, specifiers).map_err(skipped)?,
            "UnsetEnvironment" => self.environment.unassign(&line, specifiers),
            key if COMMAND_KEYS.contains(&key) => {
                let commands = self.commands.entry(key.into()).or_default();
                let earlier = commands.len();
                command::parse(&line, specifiers, commands)?;
                let variables = commands.iter().skip(earlier).flat_map(Command::variables);
                self.mentioned.extend(variables.map(|(_, name)| name));
            }
            key if key.starts_with("Condition") || key.starts_with("Assert") => {
                condition::parse(&line, tree, specifiers, &mut self.conditions).map_err(skipped)?;
            }
            _ => self.directives.push(line),
        }
        Ok(())
    }

    /// What systemd finds wrong with the service as a whole.
    fn refusal(&self, unit: Option<&str>) -> Option<Finding> {
        let word = |key| self.last(&[key], |value| Some(value.to_owned()));
        let is_oneshot = word("Type").is_some_and(|(kind, _)| kind == "oneshot");
        let always_restarts =
            word("Restart").filter(|(mode, _)| mode == "always" || mode == "on-success");
        let (origin, message) = match (self.commands(START), always_restarts) {
            ([], _) if self.commands("ExecStop").is_empty() && word("SuccessAction").is_none() => {
                (Origin::whole(unit?), "the service is left with no ExecStart=".into())
            }
            ([first, second, ..], _) if !is_oneshot => (
                second.origin.clone(),
                format!(
                    "this ExecStart= adds to the one at {}; an empty ExecStart= must come first",
                    first.origin
                ),
            ),
            (_, Some((mode, origin))) if is_oneshot => {
                (origin.clone(), format!("Restart={mode} does not go with Type=oneshot"))
            }
            _ => return None,
        };
        Some(Ground::Refused.at(&origin, message))
    }

    pub fn commands(&self, key: &str) -> &[Command] {
        self.commands.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn all_commands(&self) -> impl Iterator<Item = &Command> {
        self.commands.values().flatten()
    }

    pub fn start(&self) -> Option<&Command> {
        self.commands(START).first()
    }

    /// Where a path in an argument leads.
    pub fn absolute(&self, path: &str) -> String {
        if path.starts_with('/') {
            return path.to_owned();
        }
        let folder =
            self.last(&["WorkingDirectory"], |it| Some(it.trim_start_matches('-').to_owned()));
        format!(
            "{}/{path}",
            folder.map(|(folder, _)| folder).unwrap_or_default().trim_end_matches('/')
        )
    }

    pub fn finding(&self, ground: Ground) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.ground == ground)
    }

    pub fn unmet_conditions(&self) -> Vec<&Condition> {
        condition::unmet(&self.conditions)
    }

    /// The last value under one of `keys` that can be parsed; systemd skips the others too.
    pub(super) fn last<T>(
        &self,
        keys: &[&str],
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<(T, &Origin)> {
        let mut lines =
            self.directives.iter().rev().filter(|line| keys.contains(&line.key.as_str()));
        lines.find_map(|line| Some((parse(&line.value.to_string())?, &line.origin)))
    }

    /// The units that lines such as `Requires=` name. Only under [Install] does an empty line reset.
    pub fn units_named_by(&self, key: &str) -> Vec<(String, &Origin)> {
        let mut units = Vec::new();
        for line in self.directives.iter().filter(|line| line.key == key) {
            if line.value.is_empty() && line.section == "Install" {
                units.clear();
            }
            let names = line.value.to_string();
            units.extend(names.split_whitespace().map(|name| (name.to_owned(), &line.origin)));
        }
        units
    }
}
