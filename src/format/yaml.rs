//! YAML as Kubernetes reads it: the first document, typed by YAML 1.1's rules, with the line of each value.
//!
//! Kubernetes' parser and ours are both ports of libyaml, so they refuse the same texts, but for the few
//! forms that this file names.

use std::collections::BTreeMap;
use std::sync::Arc;

use libyaml_safer::{EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};
use serde::de::IgnoredAny;

use super::go_value;
use crate::model::Origin;

pub const DEEPEST: usize = 32;
/// With each alias counted as all that it stands for, and each 64 bytes of text as one more.
pub const MOST_VALUES: usize = 100_000;

const CORE_TAGS: &str = "tag:yaml.org,2002:";
/// Go reads these as numbers, which it then cannot write as JSON.
const NO_NUMBERS: [&str; 12] = [
    ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN",
    ".NAN",
];
/// Our parser stops at these: a colon that ends a word inside brackets, and an escape. Go's may go on.
const LENIENT_IN_GO: [&str; 5] = [":,", ":?", ":]", ":}", "\\'"];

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
    pub fn empty_map(origin: Origin) -> Self {
        Self { data: Data::Map(BTreeMap::new()), origin }
    }

    /// Maps are merged key by key, and anything else is replaced.
    pub fn merge(&mut self, patch: Self) {
        match (&mut self.data, patch.data) {
            (Data::Map(entries), Data::Map(changes)) => {
                for (key, change) in changes {
                    match entries.get_mut(&key) {
                        Some(entry) => entry.merge(change),
                        None => drop(entries.insert(key, change)),
                    }
                }
            }
            (_, data) => *self = Self { data, origin: patch.origin },
        }
    }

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
        Unparsed::Malformed(origin, format!("it starts like JSON, but is not valid JSON: {error}"))
    })?;
    // A tab is plain space to JSON, and cannot be inside its strings.
    compose(file, &text.replace('\t', " "), true).map_err(|unparsed| match unparsed {
        Unparsed::Malformed(origin, reason) => Unparsed::Doubtful(origin, reason),
        other => other,
    })
}

fn compose(file: &str, text: &str, is_json: bool) -> Result<Parsed, Unparsed> {
    screen(file, text)?;
    // The parser panics at the end of a block of text that has no final newline.
    let text = if text.ends_with('\n') { text } else { &format!("{text}\n") };
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let mut composer = Composer {
        is_json,
        text,
        parser,
        file: file.into(),
        anchors: BTreeMap::new(),
        replaced: Vec::new(),
        values: 0,
        open_brackets: 0,
    };
    let root = composer.first_document()?;
    Ok(Parsed { root, replaced: composer.replaced })
}

/// Stops at what the parser cannot place on a line, or cannot be given at all.
fn screen(file: &str, text: &str) -> Result<(), Unparsed> {
    let mut may_have_ended = text.trim_start().starts_with(['{', '[']);
    for (number, line) in (1..).zip(text.split('\n')) {
        let origin = || Origin { line: Some(number), ..Origin::whole(file) };
        may_have_ended |= number > 1 && (line.starts_with("---") || line.starts_with("..."));
        if line.contains(is_forbidden) {
            let reason = "the line holds a control character".to_owned();
            // Go reads little more than the first document.
            if may_have_ended {
                return Err(Unparsed::Doubtful(origin(), reason));
            }
            return Err(Unparsed::Malformed(origin(), reason));
        }
        if line.contains('\u{feff}') {
            return Err(Unparsed::Doubtful(origin(), "a byte-order mark inside the text".into()));
        }
        if line.split([' ', '\t', '\r']).any(has_tag_before_punctuation) {
            return Err(Unparsed::Doubtful(origin(), "a tag with no space after it".into()));
        }
    }
    Ok(())
}

fn is_forbidden(character: char) -> bool {
    let is_allowed = matches!(character, '\t' | '\r' | '\u{85}');
    (character.is_control() && !is_allowed) || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// As in `[!a, b]`. Go takes the comma for a part of the tag, and our parser panics.
fn has_tag_before_punctuation(word: &str) -> bool {
    let Some(last) = word.rfind([',', '[', ']']) else {
        return false;
    };
    word[..last].match_indices('!').any(|(at, _)| {
        !word[..at].ends_with(|before: char| before.is_ascii_alphanumeric() || before == '!')
    })
}

struct Event {
    data: EventData,
    origin: Origin,
}

struct Composer<'a> {
    is_json: bool,
    text: &'a str,
    parser: Parser<&'a [u8]>,
    file: Arc<str>,
    anchors: BTreeMap<String, Item>,
    replaced: Vec<(String, Origin)>,
    values: usize,
    open_brackets: usize,
}

impl Composer<'_> {
    fn first_document(&mut self) -> Result<Item, Unparsed> {
        self.event()?;
        let start = self.event()?;
        let EventData::DocumentStart { version_directive, .. } = start.data else {
            return Ok(Item { data: Data::Null, origin: start.origin });
        };
        if version_directive.is_some_and(|version| version.minor != 1) {
            return Err(Unparsed::Malformed(start.origin, "it is not YAML 1.1".into()));
        }
        let first = self.event()?;
        let root = self.item(first, 0)?;
        // Go reads on to the document's end, and no further.
        self.event()?;
        Ok(root)
    }

    fn event(&mut self) -> Result<Event, Unparsed> {
        let event = self.parser.parse().map_err(|error| self.refusal(&error))?;
        let origin = self.at(event.start_mark.line);
        if let EventData::Scalar { style, .. } = event.data {
            let span = event.start_mark.index as usize..event.end_mark.index as usize;
            let written = self.text.get(span).unwrap_or_default();
            if let Some(reason) = self.refused_only_by_go(written, style) {
                return Err(Unparsed::Malformed(origin, reason.into()));
            }
        }
        Ok(Event { data: event.data, origin })
    }

    fn refused_only_by_go(&self, written: &str, style: ScalarStyle) -> Option<&'static str> {
        match style {
            ScalarStyle::Plain if self.open_brackets > 0 && written.contains('?') => {
                Some("inside brackets, a value with `?` needs quotes")
            }
            ScalarStyle::DoubleQuoted if !self.is_json => {
                let has_escaped_slash = written.replace(r"\\", "").contains(r"\/");
                has_escaped_slash.then_some(r"`\/` is no escape")
            }
            _ => None,
        }
    }

    /// The parser counts lines from 0.
    fn at(&self, line: u64) -> Origin {
        Origin { file: self.file.clone(), line: (line + 1).try_into().ok() }
    }

    fn refusal(&self, error: &libyaml_safer::Error) -> Unparsed {
        let mark = error.problem_mark().unwrap_or_default();
        let rest = self.text.get(mark.index as usize..).unwrap_or_default();
        // What is still open at the end of the file is best looked for where it began.
        let blamed = if rest.is_empty() { error.context_mark().unwrap_or(mark) } else { mark };
        let origin = self.at(blamed.line);
        if rest.starts_with('\t') {
            Unparsed::Malformed(origin, "a tab stands where only spaces may".into())
        } else if LENIENT_IN_GO.iter().any(|form| rest.starts_with(form)) {
            Unparsed::Doubtful(origin, error.problem().into())
        } else {
            Unparsed::Malformed(origin, error.problem().into())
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

    fn item(&mut self, event: Event, depth: usize) -> Result<Item, Unparsed> {
        self.count(&Data::Null, depth)?;
        let Event { data, origin } = event;
        let brackets_before = self.open_brackets;
        let (data, anchor) = match data {
            EventData::Scalar { value, style, anchor, tag, .. } => {
                (self.scalar(value, style, tag.as_deref(), &origin)?, anchor)
            }
            EventData::SequenceStart { anchor, style, .. } => {
                self.open_brackets += usize::from(style == SequenceStyle::Flow);
                (self.list(depth + 1)?, anchor)
            }
            EventData::MappingStart { anchor, style, .. } => {
                self.open_brackets += usize::from(style == MappingStyle::Flow);
                (self.map(depth + 1)?, anchor)
            }
            EventData::Alias { anchor } => {
                let Some(item) = self.anchors.get(&anchor).cloned() else {
                    let reason =
                        "an alias names no anchor before it; quote a value that starts with `*`";
                    return Err(Unparsed::Malformed(origin, reason.into()));
                };
                self.count_all(&item, depth)?;
                (item.data, None)
            }
            _ => (Data::Null, None),
        };
        self.open_brackets = brackets_before;
        let item = Item { data, origin };
        if let Some(anchor) = anchor {
            self.count_all(&item, depth)?;
            self.anchors.insert(anchor, item.clone());
        }
        Ok(item)
    }

    fn scalar(
        &self,
        text: String,
        style: ScalarStyle,
        tag: Option<&str>,
        origin: &Origin,
    ) -> Result<Data, Unparsed> {
        let malformed = |reason: &str| Err(Unparsed::Malformed(origin.clone(), reason.into()));
        let kind = match tag.map(|tag| tag.strip_prefix(CORE_TAGS)) {
            None if style == ScalarStyle::Plain => None,
            Some(Some(kind @ ("bool" | "int" | "float" | "null"))) => Some(kind),
            None | Some(None | Some("str")) => return Ok(Data::Text(text)),
            Some(Some(kind)) => {
                return Err(Unparsed::Doubtful(origin.clone(), format!("the tag !!{kind}")));
            }
        };
        if NO_NUMBERS.contains(&text.as_str()) {
            return malformed("a number is not finite");
        }
        let data = plain_value(&text);
        let fits_tag = matches!(
            (kind, &data),
            (None, _)
                | (Some("bool"), Data::Bool(_))
                | (Some("null"), Data::Null)
                | (Some("int" | "float"), Data::Int(_))
                | (Some("float"), Data::Float(_))
        );
        match data {
            _ if !fits_tag => malformed("a value is not of the type that its tag names"),
            // On its way from YAML to JSON, 110.0 becomes 110.
            Data::Float(number) if number.fract() == 0.0 && !self.is_json => {
                Ok(Data::Int(number as i128))
            }
            data => Ok(data),
        }
    }

    fn list(&mut self, depth: usize) -> Result<Data, Unparsed> {
        let mut items = Vec::new();
        loop {
            let event = self.event()?;
            if event.data == EventData::SequenceEnd {
                return Ok(Data::List(items));
            }
            items.push(self.item(event, depth)?);
        }
    }

    fn map(&mut self, depth: usize) -> Result<Data, Unparsed> {
        let mut entries = BTreeMap::new();
        loop {
            let event = self.event()?;
            let is_merge = match &event.data {
                EventData::MappingEnd => return Ok(Data::Map(entries)),
                EventData::Scalar { value, plain_implicit, .. } => *plain_implicit && value == "<<",
                _ => false,
            };
            let key = self.item(event, depth)?;
            // People look for a value on the line of its key.
            let event = Event { origin: key.origin.clone(), ..self.event()? };
            let value = self.item(event, depth)?;
            if is_merge {
                merge_into(&mut entries, value)?;
                continue;
            }
            let name = name_of(key)?;
            if let Some(earlier) = entries.insert(name.clone(), value) {
                self.replaced.push((name, earlier.origin));
            }
        }
    }
}

fn name_of(key: Item) -> Result<String, Unparsed> {
    match key.data {
        Data::Text(name) => Ok(name),
        Data::Bool(switch) => Ok(switch.to_string()),
        Data::Int(number) => Ok(number.to_string()),
        Data::Float(number) => Ok(number.to_string()),
        _ => Err(Unparsed::Malformed(key.origin, "a key is not a plain name".into())),
    }
}

/// Applies the value of a `<<` key. In a list of maps, the earlier wins.
fn merge_into(entries: &mut BTreeMap<String, Item>, value: Item) -> Result<(), Unparsed> {
    let maps = match value.data {
        Data::List(items) => items,
        _ => vec![value],
    };
    for map in maps.into_iter().rev() {
        let Data::Map(more) = map.data else {
            return Err(Unparsed::Malformed(map.origin, "`<<` takes a map".into()));
        };
        entries.extend(more);
    }
    Ok(())
}

fn too_deep() -> Unparsed {
    Unparsed::PastLimit(format!("{DEEPEST} levels of nesting"))
}

fn plain_value(text: &str) -> Data {
    match text {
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

    #[test]
    fn refuses_what_go_refuses() {
        for text in [
            "a: 1\n\t\n",
            "a: [1]\n\t",
            "a: 1\nb: \"\\/\"",
            "a: 1\nb: [c?d]",
            "a: 1\nb: \u{1b}",
            "a: 1\nb: *c",
            "a: 1\nb: .inf",
            "a: 1\nb: !!int c",
            "a: 1\n<<: 5",
        ] {
            let line = match parse("a", text) {
                Err(Unparsed::Malformed(origin, _)) => origin.line,
                _ => None,
            };
            assert_eq!(line, Some(2), "{text:?}");
        }
    }

    #[test]
    fn takes_what_only_yaml_1_2_refuses() {
        for text in ["a: [1,\n2]", "a: 'b'#c", "a: [-]", "a: |\n b", "a: 1\n---\n[", "é: \"\\\\/\""]
        {
            assert!(parse("a", text).is_ok(), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_gives_a_value_or_a_line(
            text in r#"([-?:,&*!|>'"%#{}\[\]<a0.é\\\t\r\x{85}\x{2028}]|: |\n| |---|0x|%c3|\\u|%TAG ){0,30}"#,
        ) {
            for parsed in [parse("a", &text), parse_json("a", &text)] {
                if let Err(Unparsed::Malformed(origin, _) | Unparsed::Doubtful(origin, _)) = parsed {
                    prop_assert!(origin.line.is_some());
                }
            }
        }
    }
}
