//! The settings in force: flags over config files over defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::table::Table;
use crate::format::go_value;
use crate::format::yaml::{self, Data, Item};
use crate::model::Origin;
use crate::node::{Finding, Ground};

/// A flag that sets a field goes by the field's path, and any other by its name with the dashes.
/// A question gets `None` when its answer lies in a config file that we have not seen.
pub struct Configuration {
    pub table: &'static Table,
    /// Whether every config file that the flags name was read.
    pub is_complete: bool,
    /// The config files that gave an entry to any map.
    pub(super) files: BTreeSet<Arc<str>>,
    given: BTreeMap<String, Item>,
    flags: BTreeMap<String, String>,
    defaults: BTreeMap<&'static str, Item>,
}

impl Configuration {
    /// `origin` gets the blame for defaults.
    pub(super) fn new(table: &'static Table, origin: &Origin) -> Self {
        let (files, given, flags, defaults) = Default::default();
        let mut configuration = Self { table, is_complete: true, files, given, flags, defaults };
        for (path, value) in &table.defaults {
            configuration.set_default(path, value, origin);
        }
        configuration
    }

    pub(super) fn set_default(&mut self, path: &'static str, value: &str, origin: &Origin) {
        if let Ok(parsed) = yaml::parse("", value) {
            self.defaults.insert(path, Item { origin: origin.clone(), ..parsed.root });
        }
    }

    /// Takes a map whose fields are known and of the right types.
    pub(super) fn set_by_file(&mut self, prefix: &str, fields: &Item) {
        // kubelet resets `splitStream` when it lays the flags over the file.
        for (name, item) in fields.entries().filter(|(name, _)| *name != "splitStream") {
            let path = format!("{prefix}{name}");
            self.files.extend(item.entries().map(|(_, it)| it.origin.file.clone()));
            let kind = self.table.fields.get(path.as_str()).map_or("", |it| it.kind);
            if matches!(kind, "object" | "*object") {
                self.set_by_file(&format!("{path}."), item);
            }
            // Go cannot tell a plain field that is zero from one that is absent.
            let keeps_zero = kind.starts_with(['*', '[', '{']);
            if !matches!(item.data, Data::Null) && (keeps_zero || !is_zero(item, kind)) {
                self.given.insert(path, item.clone());
            }
        }
    }

    pub(super) fn set_by_flag(&mut self, flag: &str, mut item: Item) {
        let path = self.table.sets.get(flag).map_or_else(|| format!("--{flag}"), |it| (*it).into());
        // A flag adds to the same flag before it, and replaces the file's value; but gates are merged.
        let is_repeated = self.flags.insert(path.clone(), flag.to_owned()).is_some();
        let adds = flag == "feature-gates" || (is_repeated && flag != "register-with-taints");
        match (self.given.get_mut(&path).map(|it| &mut it.data), &mut item.data) {
            (Some(Data::Map(earlier)), Data::Map(more)) if adds => earlier.append(more),
            (Some(Data::List(earlier)), Data::List(more)) if adds => earlier.append(more),
            _ => drop(self.given.insert(path, item)),
        }
    }

    /// What a flag or a file says.
    pub fn given(&self, path: &str) -> Option<&Item> {
        self.given.get(path)
    }

    pub(super) fn default(&self, path: &str) -> Option<&Item> {
        self.defaults.get(path)
    }

    /// The inner `None` is for Go's zero value.
    fn in_force(&self, path: &str) -> Option<Option<&Item>> {
        let is_known = self.is_complete || path.starts_with("--");
        self.given(path).map(Some).or_else(|| is_known.then(|| self.default(path)))
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        Some(self.in_force(path)?.and_then(Item::text).unwrap_or_default())
    }

    pub fn is_on(&self, path: &str) -> Option<bool> {
        Some(matches!(self.in_force(path)?, Some(Item { data: Data::Bool(true), .. })))
    }

    /// A duration is in seconds.
    pub(super) fn number(&self, path: &str) -> Option<f64> {
        Some(self.in_force(path)?.and_then(number).unwrap_or_default())
    }

    pub(super) fn list(&self, path: &str) -> Option<&[Item]> {
        Some(self.in_force(path)?.map_or(&[], Item::items))
    }

    pub fn origin(&self, path: &str) -> Option<&Origin> {
        Some(&self.in_force(path)??.origin)
    }

    pub(super) fn flag(&self, path: &str) -> Option<&str> {
        self.flags.get(path).map(String::as_str)
    }

    /// As it was written: the flag, or the field.
    pub fn name(&self, path: &str) -> String {
        self.flag(path).map_or_else(|| path.to_owned(), |flag| format!("--{flag}"))
    }

    /// The words that would give a setting this value, where a change would take effect.
    pub fn advice(&self, path: &str, value: &str) -> String {
        match self.flag(path) {
            Some(flag) => format!("change the flag to `--{flag}={value}`"),
            None => format!("set `{path}: {value}` in kubelet's config file"),
        }
    }

    /// Blames a value of `path`, in a sentence that goes on from its name.
    pub(super) fn refuse(&self, path: &str, item: &Item, fault: impl std::fmt::Display) -> Finding {
        let message = format!("{} {fault}", self.name(path));
        Ground::BadValue.at(&item.origin, message).of_flag(self.flag(path))
    }

    /// The same for the whole value, if it was given.
    pub(super) fn refuse_given(
        &self,
        path: &str,
        fault: impl std::fmt::Display,
    ) -> Option<Finding> {
        Some(self.refuse(path, self.given(path)?, fault))
    }
}

pub(super) fn number(item: &Item) -> Option<f64> {
    match &item.data {
        Data::Int(number) => Some(*number as f64),
        Data::Float(number) => Some(*number),
        Data::Text(text) => go_value::duration(text),
        _ => None,
    }
}

pub(super) fn is_zero(item: &Item, kind: &str) -> bool {
    match &item.data {
        Data::Null => true,
        Data::Bool(switch) => !switch,
        Data::Text(text) if kind == "quantity" => go_value::quantity(text) == Some(0.0),
        Data::Text(text) if !kind.ends_with("duration") => text.is_empty(),
        Data::List(items) => items.is_empty(),
        Data::Map(entries) => entries.is_empty(),
        _ => number(item) == Some(0.0),
    }
}
