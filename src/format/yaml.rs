//! YAML as Kubernetes reads it: the first document, typed by YAML 1.1's rules, with the line of each value.

use std::collections::BTreeMap;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use serde::de::IgnoredAny;

use super::go_value;
use crate::model::Origin;

pub const DEEPEST: usize = 32;
/// With each alias counted as all that it stands for, and each 64 bytes of text as one more.
pub const MOST_VALUES: usize = 100_000;

/// What our parser, which follows YAML 1.2, refuses, and Go's may well take.
const STRICTER_THAN_GO: [&str; 9] = [
    "invalid indentation",
    "comments must be separated",
    "comment intercepting",
    "invalid trailing content",
    "must be followed by a valid YAML whitespace",
    "plain scalar cannot start with '-'",
    "illegal placement of ':'",
    "duplicated anchor",
    "byte order mark",
];

#[derive(Clone, Debug)]
pub struct Item {
    pub data: Data,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
    List(Vec<Item>),
    Map(BTreeMap<String, Item>),
}

pub enum Unparsed {
    Malformed(Origin, String),
    /// Go's parser may take it.
    Doubtful(Origin, String),
    PastLimit(String),
}

pub struct Parsed {
    pub root: Item,
    /// Each value that a later one of the same key replaced, with that key.
    pub replaced: Vec<(String, Origin)>,
}

impl Item {
    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.data {
            Data::Map(entries) => entries.get(key),
            _ => None,
        }
    }

    /// Empty for anything but a list.
    pub fn items(&self) -> &[Self] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    /// Empty for anything but a map.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let entries = match &self.data {
            Data::Map(entries) => Some(entries),
            _ => None,
        };
        entries.into_iter().flatten().map(|(key, item)| (key.as_str(), item))
    }
}

pub fn parse(file: &str, text: &str) -> Result<Parsed, Unparsed> {
    compose(file, text, false)
}

/// JSON is YAML too, but Kubernetes holds it to JSON's own rules.
pub fn parse_json(file: &str, text: &str) -> Result<Parsed, Unparsed> {
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| {
        let origin = Origin { line: error.line().try_into().ok(), ..Origin::whole(file) };
        Unparsed::Malformed(origin, format!("it starts as JSON does, but is none: {error}"))
    })?;
    // A tab is plain space to JSON, and cannot be inside its strings.
    compose(file, &text.replace('\t', " "), true)
}

fn compose(file: &str, text: &str, is_json: bool) -> Result<Parsed, Unparsed> {
    let mut reader = Composer {
        is_json,
        parser: Parser::new_from_str(text),
        file: file.into(),
        anchors: BTreeMap::new(),
        replaced: Vec::new(),
        values: 0,
    };
    let root = loop {
        match reader.event()? {
            (Event::StreamStart | Event::DocumentStart(_), _) => {}
            (Event::StreamEnd, origin) => break Item { data: Data::Null, origin },
            (event, origin) => break reader.item(event, origin, 0)?,
        }
    };
    Ok(Parsed { root, replaced: reader.replaced })
}

struct Composer<'a> {
    is_json: bool,
    parser: Parser<'a, StrInput<'a>>,
    file: Arc<str>,
    anchors: BTreeMap<usize, Item>,
    replaced: Vec<(String, Origin)>,
    values: usize,
}

impl<'a> Composer<'a> {
    fn event(&mut self) -> Result<(Event<'a>, Origin), Unparsed> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.at(span.start.line()))),
            Some(Err(error)) => Err(self.refusal(&error)),
            None => Ok((Event::StreamEnd, self.at(1))),
        }
    }

    fn at(&self, line: usize) -> Origin {
        Origin { file: self.file.clone(), line: line.try_into().ok() }
    }

    fn refusal(&self, error: &ScanError) -> Unparsed {
        let (origin, reason) = (self.at(error.marker().line()), error.info().to_owned());
        if reason.contains("recursion limit") {
            too_deep()
        } else if STRICTER_THAN_GO.iter().any(|it| reason.contains(it)) {
            Unparsed::Doubtful(origin, reason)
        } else {
            Unparsed::Malformed(origin, reason)
        }
    }

    fn count(&mut self, data: &Data, depth: usize) -> Result<(), Unparsed> {
        self.values += 1 + if let Data::Text(text) = data { text.len() / 64 } else { 0 };
        if self.values > MOST_VALUES {
            return Err(Unparsed::PastLimit(format!("{MOST_VALUES} values, aliases expanded")));
        }
        if depth > DEEPEST { Err(too_deep()) } else { Ok(()) }
    }

    /// For what an anchor or an alias copies.
    fn count_all(&mut self, item: &Item, depth: usize) -> Result<(), Unparsed> {
        self.count(&item.data, depth)?;
        self.values += item.entries().map(|(key, _)| key.len() / 64).sum::<usize>();
        let mut inside = item.items().iter().chain(item.entries().map(|(_, item)| item));
        inside.try_for_each(|item| self.count_all(item, depth + 1))
    }

    fn item(&mut self, event: Event, origin: Origin, depth: usize) -> Result<Item, Unparsed> {
        self.count(&Data::Null, depth)?;
        let (data, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                match scalar(&text, style, tag.as_deref()) {
                    // On its way from YAML to JSON, 110.0 becomes 110.
                    Data::Float(it) if it.fract() == 0.0 && !self.is_json => {
                        (Data::Int(it as i128), anchor)
                    }
                    data => (data, anchor),
                }
            }
            Event::SequenceStart(anchor, _) => (self.list(depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth + 1)?, anchor),
            Event::Alias(anchor) => {
                let Some(item) = self.anchors.get(&anchor).cloned() else {
                    return Err(Unparsed::Malformed(origin, "an anchor contains itself".into()));
                };
                self.count_all(&item, depth)?;
                (item.data, 0)
            }
            _ => (Data::Null, 0),
        };
        let item = Item { data, origin };
        if anchor != 0 {
            self.count_all(&item, depth)?;
            self.anchors.insert(anchor, item.clone());
        }
        Ok(item)
    }

    fn list(&mut self, depth: usize) -> Result<Data, Unparsed> {
        let mut items = Vec::new();
        loop {
            match self.event()? {
                (Event::SequenceEnd, _) => return Ok(Data::List(items)),
                (event, origin) => items.push(self.item(event, origin, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Data, Unparsed> {
        let mut entries = BTreeMap::new();
        loop {
            let key = match self.event()? {
                (Event::MappingEnd, _) => return Ok(Data::Map(entries)),
                (event, origin) => self.item(event, origin, depth)?,
            };
            let (event, _) = self.event()?;
            // People look for a value on the line of its key.
            let value = self.item(event, key.origin.clone(), depth)?;
            let name = match key.data {
                Data::Text(name) => name,
                Data::Bool(switch) => switch.to_string(),
                Data::Int(number) => number.to_string(),
                Data::Float(number) => number.to_string(),
                _ => {
                    return Err(Unparsed::Malformed(
                        key.origin,
                        "a key is not a plain name".into(),
                    ));
                }
            };
            if name == "<<" {
                // In a list of maps to merge, the earlier wins.
                for merged in value.items().iter().rev().chain([&value]) {
                    entries.extend(merged.entries().map(|(key, it)| (key.to_owned(), it.clone())));
                }
            } else if let Some(earlier) = entries.insert(name.clone(), value) {
                self.replaced.push((name, earlier.origin));
            }
        }
    }
}

fn too_deep() -> Unparsed {
    Unparsed::PastLimit(format!("{DEEPEST} levels of nesting"))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Data {
    let is_text = match tag.filter(|tag| tag.is_yaml_core_schema()) {
        Some(tag) => !matches!(tag.suffix.as_str(), "bool" | "int" | "float" | "null"),
        None => style != ScalarStyle::Plain || tag.is_some(),
    };
    match text {
        _ if is_text => Data::Text(text.to_owned()),
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Data::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Data::Bool(false)
        }
        _ => number(text).unwrap_or_else(|| Data::Text(text.to_owned())),
    }
}

fn number(text: &str) -> Option<Data> {
    text.strip_prefix(|c: char| c.is_ascii_digit() || "+-.".contains(c))?;
    let plain = text.replace('_', "");
    let float = || Some(Data::Float(plain.parse().ok().filter(|it: &f64| it.is_finite())?));
    go_value::integer(&plain).map(Data::Int).or_else(float)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_gives_a_value_or_a_line(
            text in r#"([-?:,&*!|>'"%#{}\[\]<a0.é\\\t\r\x00\x{feff}]|: |\n| |---|0x){0,30}"#,
        ) {
            for parsed in [parse("a", &text), parse_json("a", &text)] {
                if let Err(Unparsed::Malformed(origin, _) | Unparsed::Doubtful(origin, _)) = parsed {
                    prop_assert!(origin.line.is_some());
                }
            }
        }
    }
}
