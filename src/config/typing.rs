//! Gives a table's values their types, with errors that say what to write.
//!
//! The `toml` crate's own deserializer turns each error into a sentence. This one keeps the known
//! keys for a suggestion, and lets a key's type decide how a value from `--set` is read.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};

use super::table::Value;
use crate::base::error::{Error, Result};
use crate::base::span::{SPANNED, Spanned};

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::input(message)
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        unknown_key(key, known)
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Self::input(format!("unknown value `{value}`")).suggest(value, known)
    }
}

pub fn unknown_key(key: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Error {
    Error::input(format!("unknown key `{key}`")).suggest(key, known)
}

impl Spanned<Value> {
    /// Hands over `typed` in place of this value.
    fn visit_as<'de, V: Visitor<'de>>(&self, typed: Result<Value>, visitor: V) -> Result<V::Value> {
        let value = typed.map_err(|error| error.about(self.span))?;
        self.span.around(value).deserialize_any(visitor)
    }
}

impl<'de> Deserializer<'de> for Spanned<Value> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let visited = match self.value {
            Value::Text(text) => visitor.visit_string(text),
            Value::Integer { value, .. } => visitor.visit_i64(value),
            Value::Float { value, .. } => visitor.visit_f64(value),
            Value::Boolean(value) => visitor.visit_bool(value),
            Value::List(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Value::Table(table) => {
                let pairs = table.0.into_iter();
                let pairs =
                    pairs.map(|(key, value)| (key.span.around(Value::Text(key.value)), value));
                visitor.visit_map(MapDeserializer::new(pairs))
            }
            Value::Untyped(text) => self.span.around(guess(text)).deserialize_any(visitor),
        };
        visited.map_err(|error: Error| error.about(self.span))
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let unquoted = match &self.value {
            Value::Untyped(text) => return self.visit_as(Ok(Value::Text(text.clone())), visitor),
            Value::Integer { written, .. } | Value::Float { written, .. } => written.clone(),
            Value::Boolean(value) => value.to_string(),
            _ => return self.deserialize_any(visitor),
        };
        self.deserialize_any(visitor).map_err(|error| error.help(format!("write \"{unquoted}\"")))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.value {
            Value::Untyped(text) => self.visit_as(Value::boolean_from(text), visitor),
            Value::Text(_) => Err(Error::input("expected a boolean")
                .help("write true or false, with no quotes")
                .about(self.span)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.value {
            Value::Untyped(text) => self.visit_as(Value::list_from(text, self.span), visitor),
            Value::Text(text) => Err(Error::input("expected a list")
                .help(format!("write [{text:?}]"))
                .about(self.span)),
            _ => self.deserialize_any(visitor),
        }
    }

    /// TOML has no null: a key that is there has a value.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let span = self.span;
        visitor.visit_some(self).map_err(|error| error.about(span))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        let span = self.span;
        let visited = if name == SPANNED {
            let range = span.range().unwrap_or_default();
            let [start, end] = [range.start, range.end].map(|offset| {
                Spanned::from(Value::Integer { value: offset as i64, written: String::new() })
            });
            visitor.visit_seq(SeqDeserializer::new([start, end, self].into_iter()))
        } else {
            visitor.visit_newtype_struct(self)
        };
        visited.map_err(|error| error.about(span))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let visited = match self.value {
            Value::Text(text) | Value::Untyped(text) => {
                visitor.visit_enum(text.into_deserializer())
            }
            _ => Err(Error::input("expected a word in quotes")
                .help(format!("choose from: {}", variants.join(", ")))),
        };
        visited.map_err(|error| error.about(self.span))
    }

    serde::forward_to_deserialize_any! {
        u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 char bytes byte_buf
        map struct unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Spanned<Value> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// For a key that takes any type. Only what prints the same again is a number, so 1.10 and 007 stay text.
fn guess(text: String) -> Value {
    match text.parse::<i64>() {
        Ok(value) if value.to_string() == text => Value::Integer { value, written: text },
        _ => Value::boolean_from(&text).unwrap_or(Value::Text(text)),
    }
}
