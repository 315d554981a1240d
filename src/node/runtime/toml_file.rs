//! A runtime's TOML file, as a tree with the line of each value.

use toml::de::{DeTable, DeValue};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::format::yaml::{Data, Item};
use crate::model::Origin;
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

const LARGEST: u64 = 256 << 10;
/// Brackets, and the parts of dotted keys. The parser recurses for each.
const DEEPEST: usize = 32;

pub struct TomlFile {
    /// The runtime that reads it.
    reader: &'static str,
    whole: Origin,
    pub text: String,
    /// The offset of the first byte that is not UTF-8.
    pub damage: Option<usize>,
    line_ends: Vec<usize>,
}

impl TomlFile {
    /// `None` where it is no file. If it is past a limit, the tree refuses to go on.
    pub fn read(tree: &Tree, reader: &'static str, path: &str) -> Option<Self> {
        let bytes = tree.bytes(path, LARGEST)?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if depth(&text) > DEEPEST {
            tree.refuse(format_args!("{path} is past the limit of {DEEPEST} levels of nesting"));
            return None;
        }
        Some(Self {
            reader,
            whole: Origin::whole(path),
            damage: str::from_utf8(&bytes).err().map(|error| error.valid_up_to()),
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            text,
        })
    }

    /// A date, which no setting takes, becomes null.
    pub fn parse(&self) -> Result<Item, Finding> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            self.refusal(error.span().unwrap_or_default().start, error.message())
        })?;
        Ok(Item { data: self.table(table.get_ref()), origin: self.whole.clone() })
    }

    pub fn refusal(&self, offset: usize, reason: &str) -> Finding {
        let message = format!("{} cannot load {}: {reason}", self.reader, self.whole.file);
        Ground::BadConfig.at(&self.origin(offset), message)
    }

    fn origin(&self, offset: usize) -> Origin {
        let line = self.line_ends.partition_point(|&end| end < offset) + 1;
        Origin { line: line.try_into().ok(), ..self.whole.clone() }
    }

    fn table(&self, table: &DeTable) -> Data {
        let entries = table.iter().map(|(key, value)| {
            (key.get_ref().to_string(), self.item(value.get_ref(), key.span().start))
        });
        Data::Map(entries.collect())
    }

    fn item(&self, value: &DeValue, offset: usize) -> Item {
        let data = match value {
            DeValue::String(text) => Data::Text(text.to_string()),
            DeValue::Boolean(switch) => Data::Bool(*switch),
            DeValue::Integer(number) => {
                let number = i64::from_str_radix(number.as_str(), number.radix());
                number.map_or(Data::Null, |number| Data::Int(number.into()))
            }
            DeValue::Float(number) => number.as_str().parse().map_or(Data::Null, Data::Float),
            DeValue::Datetime(_) => Data::Null,
            DeValue::Array(items) => {
                let items = items.iter().map(|item| self.item(item.get_ref(), item.span().start));
                Data::List(items.collect())
            }
            DeValue::Table(table) => self.table(table),
        };
        Item { data, origin: self.origin(offset) }
    }
}

/// The most brackets and dots that stand before any one value.
fn depth(text: &str) -> usize {
    let mut open_brackets = Vec::new();
    let mut depth = 0;
    let mut deepest = 0;
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                depth += 1;
                open_brackets.push(depth);
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                depth = open_brackets.pop().map_or(0, |inside| inside - 1);
            }
            TokenKind::Comma | TokenKind::Newline => {
                depth = open_brackets.last().copied().unwrap_or(0);
            }
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::depth;

    #[test]
    fn depth_counts_dots_and_brackets_on_the_way_to_one_value() {
        assert_eq!(depth("a.b = 1\nc.d = 'e.f.g'\n[h]"), 1);
        assert_eq!(depth("a.b = { c.d = [1.5, 2.5], e.f = 1 }"), 5);
    }
}
