//! The variables that a template sees. They note each time that they are read, for the manifest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, Serde};

use crate::manifest::UsedKeys;

/// A clone shares its variables, and so what is known of their use.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    variables: BTreeMap<String, Arc<Variable>>,
    was_tested: Arc<AtomicBool>,
}

#[derive(Debug)]
struct Variable {
    value: Value,
    was_read: AtomicBool,
}

impl Scope {
    /// The keys of a table from the config, which lies `depth` tables deep.
    pub fn of_table<'a>(
        table: impl Iterator<Item = (&'a String, &'a serde_json::Value)>,
        depth: usize,
    ) -> Self {
        let mut scope = Self::default();
        for (key, value) in table {
            let value = match value.as_object() {
                Some(inner) if depth + 1 < UsedKeys::DEPTH => {
                    Value::from_object(Self::of_table(inner.iter(), depth + 1))
                }
                _ => Value::from(Serde(value)),
            };
            scope.insert(key.clone(), value);
        }
        scope
    }

    pub fn insert(&mut self, name: String, value: Value) {
        self.variables.insert(name, Arc::new(Variable { value, was_read: AtomicBool::new(false) }));
    }

    pub fn contains(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    pub fn was_read(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.was_read.load(Ordering::Relaxed))
    }

    /// Its values, none of which this counts as read.
    pub fn to_json(&self) -> serde_json::Value {
        let json_of = |value: &Value| match value.downcast_object_ref::<Self>() {
            Some(table) => table.to_json(),
            None => serde_json::to_value(value).unwrap_or_default(),
        };
        self.variables
            .iter()
            .map(|(name, variable)| (name.clone(), json_of(&variable.value)))
            .collect()
    }

    pub fn used_keys(&self) -> UsedKeys {
        let mut used = UsedKeys::default();
        for (name, variable) in self.variables.iter().filter(|(name, _)| self.was_read(name)) {
            let table = variable.value.downcast_object_ref::<Self>();
            used.0.insert(name.clone(), table.map(Self::used_keys).unwrap_or_default());
        }
        if used.0.is_empty() && self.was_tested.load(Ordering::Relaxed) {
            used.0.extend(self.names().next().map(|name| (name.to_owned(), UsedKeys::default())));
        }
        used
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let variable = self.variables.get(key.as_str()?)?;
        variable.was_read.store(true, Ordering::Relaxed);
        Some(variable.value.clone())
    }

    /// Whoever lists or counts the keys depends on them all.
    fn enumerate(self: &Arc<Self>) -> Enumerator {
        for variable in self.variables.values() {
            variable.was_read.store(true, Ordering::Relaxed);
        }
        Enumerator::Values(self.names().map(Value::from).collect())
    }

    /// `{% if table %}` depends on the table having a key, but not on which.
    fn is_true(self: &Arc<Self>) -> bool {
        self.was_tested.store(true, Ordering::Relaxed);
        !self.variables.is_empty()
    }
}
