//! TOML that is parsed but not yet typed. Every layer of the settings is merged in this form.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};
use crate::format::toml_tree;

#[derive(Clone, Debug, Default)]
pub struct Table(pub(super) BTreeMap<Spanned<String>, Spanned<Value>>);

#[derive(Clone, Debug)]
pub enum Value {
    /// A string, or a date.
    Text(String),
    Integer {
        value: i64,
        written: String,
    },
    Float {
        value: f64,
        written: String,
    },
    Boolean(bool),
    List(Vec<Spanned<Value>>),
    Table(Table),
    /// From the command line, where nothing is quoted. It is read as whatever type its key has.
    Untyped(String),
}

/// Gives the span that a value gets, from its bytes in the text that was parsed.
pub(super) type Placing<'a> = &'a dyn Fn(Range<usize>) -> Span;

impl Table {
    /// Each value, and any error, has its place in `text` for a span.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_placed(text, &Span::from)
    }

    /// For a file of pkg/. Its values get no spans, as those would point into the user's file.
    pub(super) fn built_in(text: &str) -> Result<Self> {
        Self::parse_placed(text, &|_| Span::default())
    }

    pub(super) fn parse_placed(text: &str, place: Placing<'_>) -> Result<Self> {
        let tree = toml_tree::parse(text).map_err(|error| {
            // An empty span would mean that the error has no place.
            let range = error.range.start..error.range.end.max(error.range.start + 1);
            Error::input(error.message).about(place(range))
        })?;
        Self::from_tree(&tree, place)
    }

    fn from_tree(tree: &DeTable<'_>, place: Placing<'_>) -> Result<Self> {
        let mut table = Self::default();
        for (key, value) in tree {
            let key = place(key.span()).around(key.get_ref().to_string());
            table.0.insert(key, Value::from_tree(value, place)?);
        }
        Ok(table)
    }

    /// Lays `top` over this table: tables merge key by key, and any other value replaces.
    pub(super) fn overlay(&mut self, top: Self) {
        for (key, value) in top.0 {
            let below = self.0.get_mut(&key).map(|below| &mut below.value);
            match (below, value.value) {
                (Some(Value::Table(below)), Value::Table(above)) => below.overlay(above),
                (_, above) => {
                    // `insert` would keep the old key, and an error would point at that.
                    self.0.remove(&key);
                    self.0.insert(key, value.span.around(above));
                }
            }
        }
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(Spanned::from(Value::Table(self)))
    }

    /// Takes a key out, and reads its value.
    pub(super) fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        self.0.remove(key).map(T::deserialize).transpose()
    }

    /// The value that these keys lead to, one inside another.
    pub(super) fn get(&self, keys: &[&str]) -> Option<&Value> {
        let (first, rest) = keys.split_first()?;
        match &self.0.get(*first)?.value {
            value if rest.is_empty() => Some(value),
            Value::Table(inner) => inner.get(rest),
            _ => None,
        }
    }

    pub(super) fn remove(&mut self, keys: &[&str]) {
        match keys {
            [] => {}
            [last] => drop(self.0.remove(*last)),
            [first, rest @ ..] => {
                if let Some(Value::Table(inner)) = self.0.get_mut(*first).map(|it| &mut it.value) {
                    inner.remove(rest);
                }
            }
        }
    }

    /// The tables that are written as `[KEY.NAME]`, by name.
    pub(super) fn tables_under<N>(&self, key: &str) -> Result<BTreeMap<Spanned<N>, Self>>
    where
        N: FromStr<Err = Error> + Ord,
    {
        let no_table = || Error::input(format!("expected a table, such as [{key}.NAME]"));
        match self.0.get(key) {
            None => Ok(BTreeMap::new()),
            Some(Spanned { value: Value::Table(group), .. }) => group.tables(no_table),
            Some(other) => Err(no_table().about(other.span)),
        }
    }

    /// Its values by name. `no_table` is the error for one that is not a table.
    pub(super) fn tables<N>(
        &self,
        no_table: impl Fn() -> Error,
    ) -> Result<BTreeMap<Spanned<N>, Self>>
    where
        N: FromStr<Err = Error> + Ord,
    {
        let mut tables = BTreeMap::new();
        for (key, value) in &self.0 {
            let Value::Table(table) = &value.value else {
                return Err(no_table().about(key.span));
            };
            let name: N = key.parse().map_err(|error: Error| error.about(key.span))?;
            tables.insert(key.span.around(name), table.clone());
        }
        Ok(tables)
    }
}

impl Value {
    fn from_tree(tree: &toml::Spanned<DeValue<'_>>, place: Placing<'_>) -> Result<Spanned<Self>> {
        let span = place(tree.span());
        let too_large = || Error::input("this number is too large").about(span);
        let value = match tree.get_ref() {
            DeValue::String(text) => Self::Text(text.to_string()),
            DeValue::Datetime(date) => Self::Text(date.to_string()),
            DeValue::Boolean(value) => Self::Boolean(*value),
            DeValue::Integer(number) => {
                let value = i64::from_str_radix(number.as_str(), number.radix());
                Self::Integer {
                    value: value.map_err(|_| too_large())?,
                    written: number.to_string(),
                }
            }
            DeValue::Float(number) => Self::Float {
                value: number.as_str().parse().map_err(|_| too_large())?,
                written: number.to_string(),
            },
            DeValue::Array(items) => {
                let items = items.iter().map(|item| Self::from_tree(item, place));
                Self::List(items.collect::<Result<_>>()?)
            }
            DeValue::Table(table) => Self::Table(Table::from_tree(table, place)?),
        };
        Ok(span.around(value))
    }

    /// Untyped text, for a key that takes true or false.
    pub(super) fn boolean_from(text: &str) -> Result<Self> {
        let value = text.trim().to_lowercase().parse();
        value.map(Self::Boolean).map_err(|_| Error::input("expected true or false"))
    }

    /// Untyped text, for a key that takes a whole number.
    pub(super) fn integer_from(text: &str) -> Result<Self> {
        let value = text.trim().parse().map_err(|_| Error::input("expected a whole number"))?;
        Ok(Self::Integer { value, written: text.to_owned() })
    }

    /// Untyped text, for a key that takes a list.
    pub(super) fn list_from(text: &str, span: Span) -> Result<Self> {
        if text.trim_start().starts_with('[') {
            return Err(Error::input("this is not a TOML list")
                .help("put each text in quotes, or leave out the brackets, as in a,b"));
        }
        let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
        Ok(Self::List(items.map(|item| span.around(Self::Untyped(item.to_owned()))).collect()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tables_merge_and_other_values_replace() {
        let mut table = Table::parse("t = { a = 1, l = [1, 2] }\nx = { a = 1 }\ny = 1").unwrap();
        table.overlay(Table::parse("t = { b = 2, l = [3] }\nx = 2\ny.a = 1").unwrap());
        let merged: serde_json::Value = table.read().unwrap();
        assert_eq!(merged, json!({ "t": { "a": 1, "b": 2, "l": [3] }, "x": 2, "y": { "a": 1 } }));
    }
}
