//! Each value of a config against its row in pkg/containerd/settings.tsv.

use std::net::IpAddr;

use super::config::{CRI, Config, IMAGES, RUNTIME, Value};
use crate::format::go_value;
use crate::format::yaml::Data;
use crate::model::Series;
use crate::node::{Finding, Ground};

const TABLE: &str = include_str!("../../../../pkg/containerd/settings.tsv");
const HANDLERS: &str = "containerd/runtimes/*";
const OLD_HANDLERS: [&str; 2] =
    ["containerd/default_runtime", "containerd/untrusted_workload_runtime"];

struct Row {
    /// Keys joined with `/`, where `*` is any key and `[]` any item of a list.
    table: &'static str,
    kind: &'static str,
    keys: &'static str,
}

fn rows(series: Series) -> impl Iterator<Item = Row> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(move |line| {
        let [since, until, table, kind, keys] = Vec::from_iter(line.split('\t'))[..] else {
            return None;
        };
        let has_come = since.parse().map_or(true, |since: Series| since <= series);
        let has_gone = until.parse().is_ok_and(|until: Series| until < series);
        (has_come && !has_gone).then_some(Row { table, kind, keys })
    })
}

/// The values of the wrong type outside the plugins' tables, which containerd refuses file by file.
pub fn of_file(file: Value) -> Vec<Finding> {
    let mut check = Check { findings: Vec::new(), judges_values: false };
    for row in rows(file.edition.series).filter(|row| plugin_of(row).is_none()) {
        check.descend(file, "", row.table, &row);
    }
    check.findings
}

/// The rest, which it judges once the files are laid over each other.
pub fn of_plugins(config: &Config) -> Vec<Finding> {
    let mut check = Check { findings: Vec::new(), judges_values: true };
    for row in rows(config.edition.series) {
        match plugin_of(&row) {
            None => check.descend(config.top(), "", row.table, &row),
            Some((RUNTIME, HANDLERS)) if config.edition.is_first() => {
                for path in [HANDLERS].into_iter().chain(OLD_HANDLERS) {
                    check.descend(config.plugin(RUNTIME), RUNTIME, path, &row);
                }
            }
            Some((id, path)) => check.descend(config.plugin(id), id, path, &row),
        }
    }
    check.findings
}

/// The plugin that a row is about, and the way from its table to the row's.
fn plugin_of(row: &Row) -> Option<(&'static str, &'static str)> {
    let (first, rest) = row.table.split_once('/').unwrap_or((row.table, ""));
    match first {
        "SERVER" => Some((CRI, rest)),
        "IMAGES" => Some((IMAGES, rest)),
        "RUNTIME" => Some((RUNTIME, rest)),
        "HANDLER" => Some((RUNTIME, HANDLERS)),
        "plugins" if !rest.is_empty() => Some(rest.split_once('/').unwrap_or((rest, ""))),
        _ => None,
    }
}

struct Check {
    findings: Vec<Finding>,
    /// Whether a value of the right type is looked at too.
    judges_values: bool,
}

impl Check {
    /// Follows `path` from the table called `name`, and judges the row's keys where it ends.
    fn descend(&mut self, table: Value, name: &str, path: &str, row: &Row) {
        let (step, rest) = path.split_once('/').unwrap_or((path, ""));
        let kind = if step == "[]" { "tables" } else { "table" };
        if table.item.is_none() || !self.has_type(table, name, kind) {
            return;
        }
        match step {
            "" | "." if row.keys == "*" => {
                table.entries().for_each(|(key, value)| self.judge(value, key, row.kind));
            }
            "" | "." => {
                row.keys.split(' ').for_each(|key| self.judge(table.at(key), key, row.kind))
            }
            "*" => table.entries().for_each(|(key, inner)| self.descend(inner, key, rest, row)),
            "[]" => table.items().for_each(|inner| self.descend(inner, name, rest, row)),
            key => self.descend(table.at(key), key, rest, row),
        }
    }

    fn has_type(&mut self, value: Value, key: &str, kind: &str) -> bool {
        let wanted = wanted_instead(value, kind);
        let refusal =
            wanted.and_then(|wanted| value.refused(format_args!("`{key}` takes {wanted}")));
        self.findings.extend(refusal);
        wanted.is_none()
    }

    fn judge(&mut self, value: Value, key: &str, kind: &str) {
        if value.item.is_some() && self.has_type(value, key, kind) && self.judges_values {
            self.findings.extend(bad_text(value, key, kind));
        }
    }
}

/// What a value of this kind must be, if it is not that.
pub fn wanted_instead(value: Value, kind: &str) -> Option<&'static str> {
    let data = &value.item?.data;
    let is_text = matches!(data, Data::Text(_));
    let is_whole = matches!(data, Data::Int(_));
    let is_list = matches!(data, Data::List(_));
    let is_first = value.edition.is_first();
    let (fits, wanted) = match kind {
        "switch" => (matches!(data, Data::Bool(_)), "true or false, with no quotes"),
        "whole" => (is_whole, "a whole number, with no quotes"),
        "fraction" => {
            (matches!(data, Data::Float(_)) || (is_whole && !is_first), "a number such as 0.5")
        }
        "nanoseconds" => (is_text || is_whole, "a time in quotes, such as \"5s\""),
        // Its parser reads a number as it would the same digits in quotes, and only 0 needs no unit.
        "interval-or-0" => {
            (is_text || matches!(data, Data::Int(0)), "a time in quotes, such as \"5s\"")
        }
        "table" => (matches!(data, Data::Map(_)), "a table"),
        "tables" => (is_list, "a list of tables"),
        "texts" => {
            let has_only_texts = value.items().all(|item| wanted_instead(item, "text").is_none());
            (is_list && has_only_texts, "a list of texts in quotes")
        }
        _ => (is_text, "text in quotes"),
    };
    (!fits).then_some(wanted)
}

/// No message quotes the text, which may be a secret.
fn bad_text(value: Value, key: &str, kind: &str) -> Option<Finding> {
    let text = value.item?.text()?;
    let (kind, choices) = kind.split_once(':').unwrap_or((kind, ""));
    let is_choice = |text: &str| choices.split(',').any(|choice| choice == text);
    let no_time =
        || value.refused(format_args!("`{key}` takes a time with its unit, such as \"30s\""));
    let no_choice =
        || value.refused(format_args!("`{key}` takes one of {}", choices.replace(',', ", ")));
    let untold =
        || value.found(Ground::Unchecked, format!("whether containerd can use its `{key}`"));
    match kind {
        "interval" | "interval-or-0" | "nanoseconds" if go_value::duration(text).is_none() => {
            no_time()
        }
        // With none, containerd needs a default route to choose an address by.
        "host" if text.is_empty() || !is_on_every_node(text) => untold(),
        _ if text.is_empty() => None,
        "duration" if go_value::duration(text).is_none() => no_time(),
        "one-of" if !is_choice(text) => no_choice(),
        "any-case" if !is_choice(&text.to_lowercase()) => no_choice(),
        "port" if text.parse::<u16>().is_err() => untold(),
        "endpoint" if text.starts_with('/') => None,
        "listener" | "endpoint" => match text.rsplit_once(':') {
            None => value.refused(format_args!("`{key}` takes an address and a port")),
            Some((host, port)) if is_on_every_node(host) && port.parse::<u16>().is_ok() => None,
            Some(_) => untold(),
        },
        "unjudged" => untold(),
        _ => None,
    }
}

fn is_on_every_node(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    matches!(host, "" | "localhost")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_five_columns() {
        for line in TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            assert_eq!(line.split('\t').count(), 5, "{line}");
        }
    }
}
