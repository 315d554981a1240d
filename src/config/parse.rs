//! Reads TOML, with errors that point at the line and say what to write.

use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Location, Result};

pub fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let written = text.get(span.clone()).unwrap_or_default();
        let location = Location::new(path.display(), text, span);
        let error = explain(error.message(), written);
        match look_alike(&location.text).filter(|_| error.help.is_none()) {
            Some(help) => error.help(help).at(location),
            None => error.at(location),
        }
    })
}

/// What a line picks up when it is pasted from a web page or a word processor.
fn look_alike(line: &str) -> Option<&'static str> {
    line.chars().find_map(|c| match c {
        '\u{a0}' | '\u{200b}' | '\u{202f}' | '\u{3000}' => {
            Some("this line has a non-breaking or invisible space; retype it")
        }
        '‘' | '’' | '“' | '”' => Some("this line has curly quotes; use straight ones"),
        '`' if line.starts_with("```") => Some("remove the Markdown fence"),
        _ => None,
    })
}

/// Rewords serde's messages, which are the only form in which it tells us the known keys.
fn explain(message: &str, written: &str) -> Error {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let is_bare_word = !written.is_empty() && !written.contains(['"', '\'', '[', '{', '\n']);
    let wants_string = message.ends_with("in quotes") || message.ends_with("expected a string");
    match quoted.as_slice() {
        [key, known @ ..] if message.starts_with("unknown field") => {
            Error::input(format!("unknown key `{key}`")).suggest(key, known)
        }
        [value, known @ ..] if message.starts_with("unknown variant") => {
            Error::input(format!("unknown value `{value}`")).suggest(value, known)
        }
        _ if wants_string && is_bare_word => {
            Error::input(message).help(format!("write \"{written}\""))
        }
        _ if message.starts_with("invalid type: string")
            && message.ends_with("expected a sequence") =>
        {
            Error::input("expected a list").help(format!("write [{written}]"))
        }
        _ if message.starts_with("invalid type: string")
            && message.ends_with("expected a boolean") =>
        {
            Error::input("expected a boolean").help("write true or false, with no quotes")
        }
        _ => Error::input(message),
    }
}

/// The first string in the file that equals `subject`, else the first such key.
pub fn find(path: &Path, text: &str, subject: &str) -> Option<Location> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut values, mut keys) = (Vec::new(), Vec::new());
    collect(&root, 0..0, subject.trim(), &mut values, &mut keys);
    let first = |spans: Vec<Range<usize>>| spans.into_iter().min_by_key(|span| span.start);
    first(values).or(first(keys)).map(|span| Location::new(path.display(), text, span))
}

fn collect(
    value: &DeValue<'_>,
    span: Range<usize>,
    subject: &str,
    values: &mut Vec<Range<usize>>,
    keys: &mut Vec<Range<usize>>,
) {
    match value {
        DeValue::String(text) if text.trim() == subject => values.push(span),
        DeValue::Array(items) => {
            for item in items.iter() {
                collect(item.get_ref(), item.span(), subject, values, keys);
            }
        }
        DeValue::Table(table) => {
            for (key, item) in table {
                if key.get_ref().trim() == subject {
                    keys.push(key.span());
                }
                collect(item.get_ref(), item.span(), subject, values, keys);
            }
        }
        _ => {}
    }
}
