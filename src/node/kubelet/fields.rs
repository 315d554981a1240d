//! A config file's fields against its minor's table.

use std::collections::BTreeMap;

use super::settings::is_zero;
use super::stranger::Stranger;
use super::table::Table;
use crate::format::go_value;
use crate::format::yaml::{Data, Item};
use crate::node::{Finding, Ground};

pub struct FieldCheck<'a> {
    pub table: &'a Table,
    /// In a drop-in, null deletes a field, and names may be in any letter case.
    pub is_patch: bool,
    pub findings: &'a mut Vec<Finding>,
}

impl FieldCheck<'_> {
    /// The fields that kubelet would take, under their proper names.
    pub fn keep_known(&mut self, root: Item) -> Item {
        self.value(root, "object", "")
    }

    /// A value that is not of `kind` becomes null.
    fn value(&mut self, item: Item, kind: &str, path: &str) -> Item {
        // A duration reads null as an empty string.
        let takes_null = self.is_patch || kind != "duration";
        let kind = kind.trim_start_matches('*');
        let Item { data, origin } = item;
        let data = match (data, kind.split_at_checked(2).unwrap_or_default()) {
            (Data::List(items), ("[]", inner)) => {
                Data::List(items.into_iter().map(|it| self.value(it, inner, path)).collect())
            }
            (Data::Map(entries), ("{}", inner)) => Data::Map(
                entries.into_iter().map(|(key, it)| (key, self.value(it, inner, path))).collect(),
            ),
            (Data::Map(entries), _) if kind == "object" => Data::Map(self.members(entries, path)),
            (Data::Null, _) if takes_null => Data::Null,
            (data, _) if fits(&data, kind) => data,
            (data, _) => {
                let message = format!("{path} takes {}, not {}", wanted(kind), found(&data));
                let mut finding = Ground::BadConfig.at(&origin, message);
                if kind == "string" && !matches!(data, Data::List(_) | Data::Map(_)) {
                    finding = finding.remedy("put the value in quotes");
                }
                self.findings.push(finding);
                Data::Null
            }
        };
        Item { data, origin }
    }

    fn members(&mut self, entries: BTreeMap<String, Item>, parent: &str) -> BTreeMap<String, Item> {
        let prefix = if parent.is_empty() { String::new() } else { format!("{parent}.") };
        let names = self.table.fields.keys().filter_map(|path| path.strip_prefix(&prefix));
        let known: Vec<&str> = names.filter(|name| !name.contains('.')).collect();
        let mut kept = BTreeMap::new();
        for (name, item) in entries {
            let is_it =
                |it: &&&str| **it == name || (self.is_patch && it.eq_ignore_ascii_case(&name));
            let proper = known.iter().find(is_it).copied();
            let path = format!("{prefix}{}", proper.unwrap_or(&name));
            if let Some((proper, field)) = proper.zip(self.table.fields.get(path.as_str())) {
                let item = self.value(item, field.kind, &path);
                if field.is_deprecated && !is_zero(&item, field.kind) {
                    let message = format!("{path} is deprecated, and has no effect");
                    self.findings
                        .push(Ground::Ignored.at(&item.origin, message).remedy("delete it"));
                }
                // kubelet decodes in the order of the names, so a default under the proper one would win.
                if name.as_str() < proper {
                    let message = format!("whether kubelet takes {name} for {path}; write it so");
                    self.findings.push(Ground::Unchecked.at(&item.origin, message));
                } else {
                    kept.insert(proper.to_owned(), item);
                }
            } else {
                let absence = self.table.absence(|table| table.fields.contains_key(path.as_str()));
                let is_early = self.findings.len() < Finding::MOST_WITH_GUESSES;
                let known = if is_early { known.clone() } else { Vec::new() };
                let stranger =
                    Stranger { kind: "field", prefix: &prefix, name: &name, absence, known };
                let mut finding = stranger.finding(Ground::Ignored, &item.origin, self.table);
                if name.contains('.') && self.table.fields.contains_key(path.as_str()) {
                    finding = finding.remedy("write each part of the name as a level of its own");
                    finding.message = format!("kubelet does not read {path} as one key");
                }
                self.findings.push(finding);
            }
        }
        kept
    }
}

fn fits(data: &Data, kind: &str) -> bool {
    match (data, kind) {
        (Data::Bool(_), "bool") | (Data::Text(_), "string" | "time") => true,
        (Data::Int(_) | Data::Float(_), "float" | "quantity") => true,
        (Data::Text(text), "quantity") => go_value::quantity(text.trim()).is_some(),
        (Data::Text(text), "duration" | "nanoseconds-or-duration") => {
            go_value::duration(text).is_some()
        }
        (Data::Int(number), "int32") => i32::try_from(*number).is_ok(),
        (Data::Int(number), "uint32") => u32::try_from(*number).is_ok(),
        (Data::Int(number), "int64" | "nanoseconds-or-duration") => i64::try_from(*number).is_ok(),
        _ => false,
    }
}

fn wanted(kind: &str) -> &'static str {
    match kind {
        "bool" => "true or false",
        "int32" | "int64" => "a whole number",
        "uint32" => "a whole number from 0",
        "float" => "a number",
        "string" | "time" => "text",
        "quantity" => "an amount such as 1Gi",
        "duration" | "nanoseconds-or-duration" => "a time with its unit, such as 30s",
        _ if kind.starts_with('[') => "a list",
        _ => "a map",
    }
}

/// Text is never quoted, as it may be a secret.
fn found(data: &Data) -> String {
    match data {
        Data::Null => "nothing".into(),
        Data::Bool(switch) => format!("the switch {switch}"),
        Data::Int(number) => format!("the number {number}"),
        Data::Float(number) => format!("the number {number:?}"),
        Data::Text(_) => "this text".into(),
        Data::List(_) => "a list".into(),
        Data::Map(_) => "a map".into(),
    }
}
