//! Parses TOML into a tree that is shallow enough to walk.

use std::ops::Range;

use toml::de::DeTable;
use toml_parser::Source;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

/// Keys and lists, one inside another. The `toml` crate limits a key's parts and a value's
/// brackets to 80 each, but not their product, which is enough to overflow the stack.
const DEPTH_LIMIT: usize = 128;

pub struct SyntaxError {
    pub message: String,
    /// Bytes of the text.
    pub range: Range<usize>,
}

pub fn parse(text: &str) -> Result<DeTable<'_>, SyntaxError> {
    if let Some(range) = first_too_deep(text) {
        let message = format!("this is nested deeper than the limit of {DEPTH_LIMIT} levels");
        return Err(SyntaxError { message, range });
    }
    match DeTable::parse(text) {
        Ok(table) => Ok(table.into_inner()),
        Err(error) => Err(SyntaxError {
            message: error.message().to_owned(),
            range: error.span().unwrap_or_default(),
        }),
    }
}

fn first_too_deep(text: &str) -> Option<Range<usize>> {
    let tokens = Source::new(text).lex().into_vec();
    let mut events: Vec<Event> = Vec::new();
    parse_document(&tokens, &mut RecursionGuard::new(&mut events, DEPTH_LIMIT as u32), &mut ());

    let mut depth = 0;
    let mut header_depth = 0;
    // The depth just inside each bracket that is open.
    let mut brackets = Vec::new();
    for event in events {
        match event.kind() {
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => depth = 0,
            EventKind::StdTableClose | EventKind::ArrayTableClose => header_depth = depth,
            EventKind::SimpleKey => depth += 1,
            EventKind::InlineTableOpen => brackets.push(depth),
            EventKind::ArrayOpen => {
                depth += 1;
                brackets.push(depth);
            }
            EventKind::InlineTableClose | EventKind::ArrayClose => drop(brackets.pop()),
            EventKind::ValueSep => depth = brackets.last().copied().unwrap_or(depth),
            EventKind::Newline if brackets.is_empty() => depth = header_depth,
            _ => {}
        }
        if depth > DEPTH_LIMIT {
            return Some(event.span().start()..event.span().end());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::parse;

    fn key(parts: usize) -> String {
        vec!["a"; parts].join(".")
    }

    #[test]
    fn headers_keys_and_lists_count_together() {
        let nested =
            |last: usize| format!("[{}]\n{} = [{{ {} = 1 }}]", key(50), key(50), key(last));
        assert!(parse(&nested(27)).is_ok());
        assert!(parse(&nested(28)).err().unwrap().message.contains("limit of 128 levels"));
    }

    #[test]
    fn neighbours_do_not_add_up() {
        let items = format!("{{ {0} = [1], b.{0} = 2 }},\n", key(70)).repeat(9);
        let text = format!("x = [{items}]\ny.{0} = 1\n[z.{0}]\nq = 1\n[w.{0}]\nq = 1", key(70));
        assert!(parse(&text).is_ok());
    }
}
