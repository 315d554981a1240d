//! Lays one definition over another: tables merge key by key, and any other value replaces.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

pub fn merged<T: DeserializeOwned>(base: &impl Serialize, over: &impl Serialize) -> Result<T> {
    let mut value = serde_json::to_value(base).map_err(Error::input)?;
    overlay(&mut value, serde_json::to_value(over).map_err(Error::input)?);
    serde_json::from_value(value).map_err(Error::input)
}

fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            // A key that was not written is null.
            for (key, value) in over.into_iter().filter(|(_, value)| !value.is_null()) {
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
