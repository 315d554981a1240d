//! What a maintainer script does to a unit. It reads the commands, and does not follow the branches.

use std::collections::BTreeMap;

use crate::node::systemd::file_name;

/// A word that would grow past this through its variables is no unit's name or verb.
const LONGEST_WORD: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Enables it or not, as the presets say.
    Preset,
    Enable,
    Start,
}

/// Each action on `unit`, with the line of the script.
pub fn actions(script: &str, unit: &str) -> Vec<(Action, usize)> {
    actions_within(script, unit, 1)
}

/// It looks `depth` levels into the scripts that `sh -c` is given.
fn actions_within(script: &str, unit: &str, depth: usize) -> Vec<(Action, usize)> {
    let mut variables = BTreeMap::new();
    let mut found = Vec::new();
    for (line, words) in commands(script) {
        let after_shell = words.iter().skip_while(|it| !["sh", "bash"].contains(&file_name(it)));
        let inner = after_shell.skip_while(|it| *it != "-c").find(|it| !it.starts_with('-'));
        if let Some(inner) = inner.filter(|_| depth > 0) {
            found.extend(
                actions_within(inner, unit, depth - 1)
                    .into_iter()
                    .map(|(action, _)| (action, line)),
            );
        }
        let words: Vec<String> = words.iter().map(|word| substituted(word, &variables)).collect();
        let assignments = words.iter().filter_map(|word| word.split_once('='));
        variables.extend(assignments.map(|(name, value)| (name.to_owned(), value.to_owned())));
        found.extend(actions_of(&words, unit).into_iter().map(|action| (action, line)));
    }
    found
}

fn actions_of(words: &[String], unit: &str) -> Vec<Action> {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let runs = |tools: &[&str]| words.iter().any(|word| tools.contains(&file_name(word)));
    let names_unit = has(&[unit, unit.trim_end_matches(".service")]);
    if runs(&["echo", "printf", "logger"]) {
        return Vec::new();
    }
    let is_link =
        runs(&["ln"]) && runs(&[unit]) && words.iter().any(|word| word.contains(".wants"));
    // Debian's helper applies the presets the first time that it sees a unit.
    let presets = has(&["preset", "install-system-units"])
        || (runs(&["deb-systemd-helper"]) && has(&["enable"]));
    let enables = !presets && has(&["enable", "reenable", "add-wants"]);
    let starts = has(&[
        "start",
        "restart",
        "try-restart",
        "condrestart",
        "force-reload",
        "reload-or-restart",
        "try-reload-or-restart",
        "mark-restart-system-units",
    ]) || (enables && has(&["--now"]));
    let actions = [
        (Action::Preset, (names_unit && presets) || has(&["preset-all"])),
        (Action::Enable, (names_unit && enables) || is_link),
        (Action::Start, names_unit && starts),
    ];
    actions.into_iter().filter_map(|(action, happens)| happens.then_some(action)).collect()
}

/// Fills in `$NAME` and `${NAME}` from the last assignment above.
fn substituted(word: &str, variables: &BTreeMap<String, String>) -> String {
    let mut parts = word.split('$');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let inner = part.trim_start_matches('{');
        let rest = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let value = variables.get(&inner[..inner.len() - rest.len()]);
        let value = value.filter(|value| result.len() + value.len() <= LONGEST_WORD);
        result.extend([value.map_or("$", String::as_str), rest.trim_start_matches('}')]);
    }
    result
}

/// Each simple command as its words without quotes, with the line on which it ends.
fn commands(script: &str) -> Vec<(usize, Vec<String>)> {
    let mut splitter = Splitter::default();
    let mut lines = (1..).zip(script.lines());
    while let Some((number, line)) = lines.next() {
        splitter.line(number, line);
        if let Some(end) = splitter.here_document_end.take() {
            lines.find(|(_, line)| line.trim() == end);
        }
    }
    splitter.commands
}

#[derive(Default)]
struct Splitter {
    commands: Vec<(usize, Vec<String>)>,
    words: Vec<String>,
    word: String,
    quote: Option<char>,
    here_document_end: Option<String>,
}

impl Splitter {
    fn line(&mut self, number: usize, line: &str) {
        let mut chars = line.chars();
        while let Some(c) = chars.next() {
            match (c, self.quote) {
                ('\\', None | Some('"')) => match chars.next() {
                    Some(next) => self.word.push(next),
                    None => return,
                },
                ('"' | '\'', None) => self.quote = Some(c),
                _ if self.quote == Some(c) => self.quote = None,
                ('#', None) if self.word.is_empty() => break,
                (';' | '&' | '|' | '(' | ')' | '`', None) => self.end_command(number),
                (' ' | '\t' | '>', None) => self.end_word(),
                _ => self.word.push(c),
            }
        }
        match self.quote {
            None => self.end_command(number),
            Some(_) => self.word.push('\n'),
        }
    }

    fn end_word(&mut self) {
        // The word that ends a here-document may follow a space.
        if !matches!(self.word.as_str(), "" | "<<" | "<<-") {
            if let Some(end) = self.word.strip_prefix("<<").filter(|end| !end.starts_with('<')) {
                self.here_document_end = Some(end.trim_start_matches('-').to_owned());
            }
            self.words.push(std::mem::take(&mut self.word));
        }
    }

    fn end_command(&mut self, number: usize) {
        self.end_word();
        if !self.words.is_empty() {
            self.commands.push((number, std::mem::take(&mut self.words)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Action::{Enable, Preset, Start};
    use super::*;

    #[test]
    fn finds_what_the_usual_scripts_do() {
        let cases: &[(&str, &[Action])] = &[
            ("systemctl --no-reload preset kubelet.service >/dev/null 2>&1 || :", &[Preset]),
            (
                "/usr/lib/systemd/systemd-update-helper install-system-units kubelet.service",
                &[Preset],
            ),
            ("deb-systemd-helper enable 'kubelet.service' >/dev/null || true", &[Preset]),
            ("if true; then systemctl enable --now kubelet; fi", &[Enable, Start]),
            (
                "ln -s /lib/systemd/system/kubelet.service /etc/systemd/system/a.target.wants/",
                &[Enable],
            ),
            ("_dh_action=restart\ndeb-systemd-invoke $_dh_action 'kubelet.service'", &[Start]),
            ("name=kubelet\nsystemctl try-restart \\\n  \"${name}.service\"", &[Start]),
            ("/bin/sh -e -c -- '#!/bin/sh\nsystemctl restart kubelet\n' hook", &[Start]),
            ("service kubelet restart>/dev/null", &[Start]),
            ("cat << 'END'\nsystemctl start kubelet\nEND\nsystemctl enable kubelet", &[Enable]),
            ("# systemctl start kubelet\ntrue # systemctl start kubelet", &[]),
            ("echo run systemctl start kubelet; warn 'systemctl\nstart kubelet'", &[]),
            ("systemctl restart containerd; systemctl stop kubelet", &[]),
            ("systemctl disable --now kubelet.service", &[]),
        ];
        for (script, expected) in cases {
            let found: Vec<_> = actions(script, "kubelet.service").iter().map(|it| it.0).collect();
            assert_eq!(found, *expected, "{script}");
        }
    }
}
