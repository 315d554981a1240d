//! `ExecStart=` and its relatives: from the line as written to the arguments of the process.

use super::Tree;
use super::environment::Environment;
use super::specifier::Specifiers;
use super::traced::Traced;
use super::unit_file::{Directive, is_plain};
use super::words::{Quoting, Words};
use crate::model::Origin;
use crate::node::{Finding, Ground};

#[derive(Clone, Debug)]
pub struct Command {
    pub program: String,
    /// With specifiers expanded, and variables not yet. The first names the process.
    pub words: Vec<Traced>,
    pub may_fail: bool,
    pub origin: Origin,
    expands_variables: bool,
}

/// One word as the process gets it.
#[derive(Clone, Debug)]
pub struct Argument {
    pub text: String,
    pub origin: Origin,
    /// The variable that supplied all of it.
    pub variable: Option<String>,
    /// Whether that was written `${NAME}`, which is never split.
    pub is_braced: bool,
}

/// Adds the commands of one line to `list`; a lone `;` separates them.
pub fn parse(
    line: &Directive,
    specifiers: &Specifiers,
    list: &mut Vec<Command>,
) -> Result<(), Finding> {
    let finding = |is_fatal: bool, reason: &str| {
        let kind = if is_fatal { Ground::Refused } else { Ground::IgnoredLine };
        kind.at(&line.origin, format!("{}= is unusable, as {reason}", line.key))
    };
    if line.value.is_empty() {
        list.clear();
    }
    let mut words = Words::new(&line.value, Quoting::Command);
    while let Some(first) = words.next() {
        let first = first.map_err(|reason| finding(false, reason))?;
        if first.bytes() != b";" {
            let (prefixes, program) = split_prefixes(&first);
            let command = Command::new(&prefixes, &program, &mut words, specifiers);
            list.push(command.map_err(|reason| finding(!prefixes.contains('-'), &reason))?);
        }
    }
    Ok(())
}

fn split_prefixes(first: &Traced) -> (String, Traced) {
    let mut prefixes = String::new();
    for c in first.bytes().iter().copied().map(char::from) {
        let is_prefix = match c {
            '-' | '@' | ':' => !prefixes.contains(c),
            '+' => !prefixes.contains(['+', '!']),
            '!' => !prefixes.contains('+') && prefixes.matches('!').count() < 2,
            _ => false,
        };
        if !is_prefix {
            break;
        }
        prefixes.push(c);
    }
    let program = first.after(prefixes.len());
    (prefixes, program)
}

impl Command {
    fn new(
        prefixes: &str,
        first: &Traced,
        rest: &mut Words,
        specifiers: &Specifiers,
    ) -> Result<Self, String> {
        let first = specifiers.expand(first)?;
        let (program, origin) = (first.to_string(), first.origin());
        let names_file = !matches!(super::file_name(&program), "" | "." | "..");
        if !names_file
            || !is_plain(&program)
            || (program.contains('/') && !program.starts_with('/'))
        {
            return Err(format!("`{program}` is neither a program's name nor its absolute path"));
        }
        let mut words = Vec::from_iter((!prefixes.contains('@')).then_some(first));
        while !rest.take_token(b";") {
            let is_semicolon = rest.clone().take_token(br"\;");
            let Some(word) = rest.next().transpose()? else {
                break;
            };
            words.push(specifiers.expand(&word.after(is_semicolon.into()))?);
        }
        if words.is_empty() {
            return Err("`@` needs a name for the process after the program".into());
        }
        Ok(Self {
            program,
            words,
            may_fail: prefixes.contains('-'),
            origin,
            expands_variables: !prefixes.contains(':'),
        })
    }

    /// The path of the file that would be executed, if there is one.
    pub fn executable(&self, tree: &Tree) -> Option<String> {
        if self.program.starts_with('/') {
            return tree.is_executable(&self.program).then(|| self.program.clone());
        }
        tree.program_named(&self.program)
    }

    /// Each variable that it mentions, with the position of the word. That includes a bare `$NAME`
    /// inside a word, which systemd leaves alone, where the command is a shell that expands it.
    pub fn variables(&self) -> Vec<(usize, String)> {
        let is_shell = matches!(super::file_name(&self.program), "sh" | "bash" | "dash");
        let mut found = Vec::new();
        for (position, word) in
            self.words.iter().enumerate().filter(|_| self.expands_variables || is_shell)
        {
            let text = word.to_string();
            for rest in text.split('$').skip(1) {
                let name = rest
                    .trim_start_matches('{')
                    .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .next();
                let name = name.unwrap_or_default();
                if is_shell
                    || text.len() == name.len() + 1
                    || rest.starts_with(&format!("{{{name}}}"))
                {
                    found.push((position, name.to_owned()));
                }
            }
        }
        found
    }

    pub(super) fn arguments(&self, environment: &Environment, tree: &Tree) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for word in &self.words {
            let (text, origin) = (word.to_string(), word.origin());
            match text.strip_prefix('$') {
                _ if !self.expands_variables => arguments.push(Argument::literal(text, origin)),
                Some(name) if !name.starts_with(['{', '$']) => {
                    let variable = environment.get(name).filter(|it| tree.spend(it.value.len()));
                    let words = variable
                        .into_iter()
                        .flat_map(|variable| variable.words())
                        .take_while(|_| tree.spend(0));
                    arguments.extend(words.map(|word| Argument {
                        variable: Some(name.to_owned()),
                        ..Argument::literal(word.to_string(), word.origin())
                    }));
                }
                _ => arguments.push(substitute(&text, origin, environment, tree)),
            }
        }
        arguments
    }
}

impl Argument {
    fn literal(text: String, origin: Origin) -> Self {
        Self { text, origin, variable: None, is_braced: false }
    }
}

/// Replaces each `${NAME}` and `$$` in one word, which stays one word.
fn substitute(word: &str, origin: Origin, environment: &Environment, tree: &Tree) -> Argument {
    let mut argument = Argument::literal(String::new(), origin);
    let mut rest = word;
    while let Some((before, after)) = rest.split_once('$') {
        argument.text += before;
        let end = after.strip_prefix('{').map(|_| after.find(['}', ':']).unwrap_or(after.len()));
        rest = match end.map(|end| after.split_at(end)) {
            Some((opening, tail)) if tail.starts_with('}') => {
                let name = &opening[1..];
                let variable = environment.get(name).filter(|it| tree.spend(it.value.len()));
                argument.text.extend(variable.map(|it| it.value.to_string()));
                if word.len() == name.len() + "${}".len() {
                    (argument.variable, argument.is_braced) = (Some(name.to_owned()), true);
                    argument.origin = variable.map_or(argument.origin, |it| it.origin.clone());
                }
                &tail[1..]
            }
            // A shell's `${NAME:-default}`, or a brace that is never closed, stays as written.
            Some((opening, tail)) => {
                argument.text.extend(["$", opening]);
                tail
            }
            None => {
                argument.text.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    argument.text += rest;
    argument
}
