//! A container runtime's TOML files, laid over each other, with the line of each value.

use std::collections::{BTreeMap, BTreeSet};

use toml::de::{DeTable, DeValue};

use crate::format::toml_tree;
use crate::model::Origin;
use crate::node::systemd::Tree;

const LARGEST: u64 = 256 << 10;

/// A file that the runtime cannot load, and why.
pub type Unloadable = (Origin, String);

/// A value's words: one, or those of a list.
pub struct Written {
    pub words: Vec<String>,
    pub origin: Origin,
}

/// Each value by its keys, joined with `/`.
#[derive(Default)]
pub struct RuntimeConfig(BTreeMap<String, Written>);

impl RuntimeConfig {
    pub fn read(tree: &Tree, path: &str) -> Result<Self, Unloadable> {
        let bytes = tree.bytes(path, LARGEST);
        let bytes = bytes.ok_or_else(|| (Origin::whole(path), "it does not exist".to_owned()))?;
        let text = String::from_utf8_lossy(&bytes);
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let at = |offset: usize| {
            let line = ends.partition_point(|&end| end < offset) + 1;
            Origin { line: line.try_into().ok(), ..Origin::whole(path) }
        };
        let table =
            toml_tree::parse(&text).map_err(|error| (at(error.range.start), error.message))?;
        let mut config = Self::default();
        config.add(tree, "", &table, &at);
        Ok(config)
    }

    fn add(&mut self, tree: &Tree, prefix: &str, table: &DeTable, at: &dyn Fn(usize) -> Origin) {
        for (key, value) in table.iter().take_while(|_| tree.spend(prefix.len())) {
            let path = format!("{prefix}{}", key.get_ref());
            let words = match value.get_ref() {
                DeValue::Table(inner) => {
                    self.add(tree, &format!("{path}/"), inner, at);
                    continue;
                }
                DeValue::Array(items) => items.iter().filter_map(|it| word(it.get_ref())).collect(),
                other => Vec::from_iter(word(other)),
            };
            self.0.insert(path, Written { words, origin: at(key.span().start) });
        }
    }

    pub fn overlay(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    /// As containerd takes an import. Version 1 replaces the whole table of each plugin that it names.
    pub fn import(&mut self, mut later: Self, replaces_plugins: bool) {
        if replaces_plugins {
            let named = BTreeSet::from_iter(later.0.keys().filter_map(|path| plugin_of(path)));
            self.0.retain(|path, _| plugin_of(path).is_none_or(|it| !named.contains(it)));
        }
        // These lists add up, so each keeps a key of its own.
        if let Some(list) = later.0.remove("disabled_plugins") {
            later.0.insert(format!("disabled_plugins/{}", list.origin.file), list);
        }
        self.overlay(later);
    }

    pub fn get(&self, path: &str) -> Option<&Written> {
        self.0.get(path)
    }

    /// `None` also for an empty string, which means the default.
    pub fn word(&self, path: &str) -> Option<&str> {
        self.get(path)?.words.first().map(String::as_str).filter(|it| !it.is_empty())
    }

    pub fn under(&self, prefix: &str) -> impl Iterator<Item = (&str, &Written)> {
        self.0.iter().filter_map(move |(path, it)| Some((path.strip_prefix(prefix)?, it)))
    }
}

fn plugin_of(path: &str) -> Option<&str> {
    path.strip_prefix("plugins/")?.split('/').next()
}

fn word(value: &DeValue) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => Some(number.as_str().to_owned()),
        DeValue::Boolean(switch) => Some(switch.to_string()),
        _ => None,
    }
}
