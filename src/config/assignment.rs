//! One `--set KEY=VALUE`.

use std::ops::Range;

use super::table::{Table, Value};
use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};

#[derive(Clone)]
pub struct Assignment {
    /// The parts of the dotted key. There is at least one.
    keys: Vec<Spanned<String>>,
    value: Spanned<Value>,
}

impl Assignment {
    /// The spans of its parts are counted from `offset`.
    pub fn parse(text: &str, offset: usize) -> Result<Self> {
        let place = |range: Range<usize>| Span::from(offset + range.start..offset + range.end);
        let Some((key, value)) = text.split_once('=') else {
            let error = Error::input("--set takes KEY=VALUE");
            let help = "write it like --set package.agent.version=2.5.0";
            return Err(error.help(help).about(place(0..text.len().max(1))));
        };
        let keys = dotted_key(key, &place).ok_or_else(|| {
            Error::input(format!("`{key}` is not a key"))
                .help("join its parts with dots, and quote a part that has a dot or a slash itself")
                .about(place(0..key.len().max(1)))
        })?;
        // An empty value is shown by its `=`.
        let start = if value.is_empty() { key.len() } else { key.len() + 1 };
        let span = place(start..text.len());
        Ok(Self { keys, value: span.around(read_value(value, span)) })
    }

    /// The NAME of a key that starts with `GROUP.NAME`.
    pub fn name_under(&self, group: &str) -> Option<&Spanned<String>> {
        match self.keys.as_slice() {
            [first, name, ..] if first.value == group => Some(name),
            _ => None,
        }
    }

    /// What it sets in that release's settings: nothing if it is for another release.
    pub fn within(&self, release: Option<&str>) -> Option<Self> {
        match self.name_under("release") {
            None => Some(self.clone()),
            Some(name) if self.keys.len() > 2 && Some(name.as_str()) == release => {
                Some(Self { keys: self.keys[2..].to_vec(), value: self.value.clone() })
            }
            Some(_) => None,
        }
    }

    /// Refuses `release.NAME={ ... }`, which [`Self::within`] would pass over.
    pub fn check_names_one_key(&self) -> Result<()> {
        if self.keys[0].value == "release" && self.keys.len() < 3 {
            let error = Error::input("--set changes one key of a release at a time");
            return Err(error.help("write release.NAME.KEY=VALUE").about(self.keys[0].span));
        }
        Ok(())
    }

    pub fn apply_to(&self, table: &mut Table) -> Result<()> {
        let mut value = self.typed_value(table).map_err(|error| error.about(self.value.span))?;
        let mut span = self.value.span;
        for key in self.keys.iter().rev() {
            value = Value::Table(Table([(key.clone(), span.around(value))].into()));
            span = key.span;
        }
        if let Value::Table(top) = value {
            table.overlay(top);
        }
        Ok(())
    }

    /// A variable may have any type, so the value that the file gives it decides.
    fn typed_value(&self, table: &Table) -> Result<Value> {
        let keys: Vec<&str> = self.keys.iter().map(|key| key.as_str()).collect();
        let (Value::Untyped(text), "vars") = (&self.value.value, keys[0]) else {
            return Ok(self.value.value.clone());
        };
        match table.get(&keys) {
            Some(Value::Text(_)) => Ok(Value::Text(text.clone())),
            Some(Value::Boolean(_)) => Value::boolean_from(text),
            Some(Value::Integer { .. }) => Value::integer_from(text),
            Some(Value::Float { .. }) => {
                let value = text.trim().parse().map_err(|_| Error::input("expected a number"))?;
                Ok(Value::Float { value, written: text.clone() })
            }
            Some(Value::List(_)) => Value::list_from(text, self.value.span),
            Some(Value::Table(_)) => Err(Error::input("expected a table, such as { a = 1 }")),
            Some(Value::Untyped(_)) | None => Ok(self.value.value.clone()),
        }
    }
}

fn dotted_key(text: &str, place: &dyn Fn(Range<usize>) -> Span) -> Option<Vec<Spanned<String>>> {
    if text.contains('\n') {
        return None;
    }
    let mut value = Value::Table(Table::parse_placed(&format!("{text}=0"), place).ok()?);
    let mut keys = Vec::new();
    while let Value::Table(mut table) = value {
        let (key, inner) = table.0.pop_first()?;
        keys.push(key);
        value = inner.value;
    }
    Some(keys)
}

/// Quotes, brackets and braces are TOML's. The type of anything else is left to the key.
fn read_value(text: &str, span: Span) -> Value {
    let document = Table::parse_placed(&format!("value={text}"), &|_| span).unwrap_or_default();
    let is_delimited = text.trim().ends_with(['"', '\'', ']', '}']);
    match document.get(&["value"]) {
        Some(value @ (Value::Text(_) | Value::List(_) | Value::Table(_)))
            if is_delimited && document.0.len() == 1 =>
        {
            value.clone()
        }
        _ => Value::Untyped(text.to_owned()),
    }
}
