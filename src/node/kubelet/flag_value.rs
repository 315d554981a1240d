//! A flag's value, in the form that config.yaml would give it.

use std::collections::{BTreeMap, BTreeSet};

use super::arguments::Flag;
use super::labels;
use crate::base::spelling::require;
use crate::format::go_value;
use crate::format::yaml::{Data, Item};
use crate::model::{Origin, Series};

/// The error says how the value is written.
type Parse<T> = Result<T, &'static str>;

/// `kind` is the type as `kubelet --help` names it.
pub fn parse(flag: &Flag, kind: &str, minor: Series) -> Parse<Item> {
    let (text, at) = (flag.value, At(&flag.argument.origin));
    let data = match kind {
        "bool" => Data::Bool(switch(text)?),
        "int32" => integer::<i32>(text)?,
        "int" => integer::<i64>(text)?,
        "Level" => level(text)?,
        "duration" => {
            checked(text, go_value::duration(text), "it takes a time with its unit, such as 30s")?
        }
        "quantity" => checked(text, go_value::quantity(text), "it takes a size such as 64Ki")?,
        "ip" if !text.is_empty() => {
            checked(text, go_value::address(text), "it takes an IP address")?
        }
        "strings" => {
            let items = go_value::list(text).ok_or("a quote may stand only around a whole item")?;
            Data::List(items.iter().map(|it| at.text(it)).collect())
        }
        "mapStringBool" => {
            let gate =
                |(key, value): (&str, &str)| Ok((key.into(), at.item(Data::Bool(switch(value)?))));
            let pairs = pairs(text, '=').ok_or("it takes Name=true or Name=false, with commas")?;
            Data::Map(pairs.into_iter().map(gate).collect::<Parse<_>>()?)
        }
        "mapStringString" => {
            let pairs = map(&flag.name, text, minor)?.into_iter();
            Data::Map(pairs.map(|(key, value)| (key.into(), at.text(value))).collect())
        }
        "colonSeparatedMultimapStringString" => {
            checked("", pairs(text, ':'), "it takes name:value, with commas")?
        }
        "[]v1.Taint" => Data::List(at.taints(text)?),
        "reserved-memory" => Data::List(at.reservations(text)?),
        "pattern=N,..." => {
            let pairs = pairs(text, '=').filter(|all| all.iter().all(|it| !it.0.is_empty()));
            let pairs = pairs.ok_or("it takes pattern=N, with commas")?.into_iter();
            let module = |(pattern, verbosity)| {
                level(verbosity).map(|_| at.record([("filePattern", at.text(pattern))]))
            };
            Data::List(pairs.map(module).collect::<Parse<_>>()?)
        }
        _ => Data::Text(text.to_owned()),
    };
    Ok(at.item(data))
}

fn checked<T>(text: &str, parsed: Option<T>, form: &'static str) -> Parse<Data> {
    parsed.map(|_| Data::Text(text.to_owned())).ok_or(form)
}

fn switch(text: &str) -> Parse<bool> {
    go_value::boolean(text).ok_or("a switch is true or false")
}

fn integer<T: TryFrom<i128>>(text: &str) -> Parse<Data> {
    let number = go_value::integer(text).ok_or("it takes a whole number")?;
    T::try_from(number).map(|_| Data::Int(number)).or(Err("the number is too large"))
}

fn level(text: &str) -> Parse<Data> {
    let level = text.parse::<i32>().ok().filter(|_| !text.starts_with(['+', '-']));
    level.map(|it| Data::Int(it.into())).ok_or("a level is a whole number, from 0")
}

fn pair(text: &str, separator: char) -> Option<(&str, &str)> {
    text.split_once(separator).map(|(key, value)| (key.trim(), value.trim()))
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(|part| !part.is_empty())
}

fn pairs(text: &str, separator: char) -> Option<Vec<(&str, &str)>> {
    parts(text).map(|part| pair(part, separator)).collect()
}

/// `--help` gives one name to the types of all these.
fn map<'a>(flag: &str, text: &'a str, minor: Series) -> Parse<Vec<(&'a str, &'a str)>> {
    match flag {
        "node-labels" => {
            Ok(parts(text).map(|it| pair(it, '=').unwrap_or((it.trim(), ""))).collect())
        }
        "eviction-hard" | "eviction-soft" => {
            pairs(text, '<').ok_or("it takes signal<amount, such as memory.available<100Mi")
        }
        "topology-manager-policy-options" if minor >= Series(1, 31) => {
            pairs(text, '=').ok_or("it takes key=value, with commas")
        }
        "cpu-manager-policy-options" | "topology-manager-policy-options" => {
            pair(text, '=').map(|it| vec![it]).ok_or("it takes key=value")
        }
        _ => pairs(text, '=').ok_or("it takes key=value, with commas"),
    }
}

struct At<'a>(&'a Origin);

impl At<'_> {
    fn item(&self, data: Data) -> Item {
        Item { data, origin: self.0.clone() }
    }

    fn text(&self, text: &str) -> Item {
        self.item(Data::Text(text.to_owned()))
    }

    fn record<'a>(&self, fields: impl IntoIterator<Item = (&'a str, Item)>) -> Item {
        let fields = fields.into_iter().map(|(name, item)| (name.to_owned(), item));
        self.item(Data::Map(BTreeMap::from_iter(fields)))
    }

    fn taints(&self, text: &str) -> Parse<Vec<Item>> {
        let (mut taints, mut seen) = (Vec::new(), BTreeSet::new());
        for spec in text.split(',').filter(|_| !text.is_empty()) {
            // kubelet parses kubectl's `key:Effect-`, which removes a taint, and then drops it.
            let removal = spec.strip_suffix('-');
            let (pair, effect) = match (removal.unwrap_or(spec).split_once(':'), removal) {
                (Some((pair, effect)), _) => {
                    labels::check_effect(effect).map(|()| (pair, effect))?
                }
                (None, Some(key)) if !key.contains('=') => (key, ""),
                (None, _) => return Err("a taint is key=value:Effect or key:Effect"),
            };
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            labels::check_key(key).and(labels::check_value(value))?;
            if removal.is_none() {
                require(seen.insert((key, effect)), "two taints have the same key and effect")?;
                let fields = [("key", key), ("value", value), ("effect", effect)];
                taints.push(self.record(fields.map(|(name, text)| (name, self.text(text)))));
            }
        }
        Ok(taints)
    }

    fn reservations(&self, text: &str) -> Parse<Vec<Item>> {
        let limit = |text| {
            let (kind, amount) = str::split_once(text, '=')?;
            go_value::quantity(amount).map(|_| (kind, self.text(amount)))
        };
        let reservation = |text| {
            let (node, limits) = str::split_once(text, ':')?;
            let limits: Vec<_> = limits.split(',').map(limit).collect::<Option<_>>()?;
            let node = self.item(Data::Int(node.parse().ok()?));
            Some(self.record([("numaNode", node), ("limits", self.record(limits))]))
        };
        let all = text.split(';').filter(|_| !text.is_empty()).map(reservation);
        all.collect::<Option<_>>().ok_or("it takes NODE:memory=AMOUNT, with semicolons")
    }
}
