//! The type of each field of a kubeconfig. client-go refuses a wrong one even in a context that is not in use.

use std::collections::BTreeSet;

use super::pem::base64;
use crate::format::yaml::{Data, Item};
use crate::model::Origin;

type Fields = &'static [(&'static str, Shape)];

enum Shape {
    Text,
    Switch,
    Base64,
    Texts,
    /// A map whose keys the user chooses.
    MapOf(&'static Shape),
    Object(Fields),
    Objects(Fields),
    /// Objects, each with a `name` of its own.
    Named(Fields),
}

use Shape::{Base64, MapOf, Named, Object, Objects, Switch, Text, Texts};

const EXTENSIONS: (&str, Shape) = ("extensions", Named(&[("name", Text)]));
const CLUSTER: Fields = &[
    ("server", Text),
    ("tls-server-name", Text),
    ("insecure-skip-tls-verify", Switch),
    ("certificate-authority", Text),
    ("certificate-authority-data", Base64),
    ("proxy-url", Text),
    ("disable-compression", Switch),
    EXTENSIONS,
];
const EXEC: Fields = &[
    ("command", Text),
    ("args", Texts),
    ("env", Objects(&[("name", Text), ("value", Text)])),
    ("apiVersion", Text),
    ("installHint", Text),
    ("provideClusterInfo", Switch),
    ("interactiveMode", Text),
];
const USER: Fields = &[
    ("client-certificate", Text),
    ("client-certificate-data", Base64),
    ("client-key", Text),
    ("client-key-data", Base64),
    ("token", Text),
    ("tokenFile", Text),
    ("as", Text),
    ("as-uid", Text),
    ("as-groups", Texts),
    ("as-user-extra", MapOf(&Texts)),
    ("username", Text),
    ("password", Text),
    ("auth-provider", Object(&[("name", Text), ("config", MapOf(&Text))])),
    ("exec", Object(EXEC)),
    EXTENSIONS,
];
const CONTEXT: Fields = &[("cluster", Text), ("user", Text), ("namespace", Text), EXTENSIONS];
const KUBECONFIG: Shape = Object(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("current-context", Text),
    ("preferences", Object(&[("colors", Switch), EXTENSIONS])),
    ("clusters", Named(&[("name", Text), ("cluster", Object(CLUSTER))])),
    ("users", Named(&[("name", Text), ("user", Object(USER))])),
    ("contexts", Named(&[("name", Text), ("context", Object(CONTEXT))])),
    EXTENSIONS,
]);

pub struct Misfit {
    pub origin: Origin,
    pub reason: String,
}

pub fn check(root: &Item) -> Result<(), Misfit> {
    fit(root, "the file", &KUBECONFIG)
}

fn fit(item: &Item, key: &str, shape: &Shape) -> Result<(), Misfit> {
    let wanted = match (shape, &item.data) {
        (_, Data::Null) | (Text, Data::Text(_)) | (Switch, Data::Bool(_)) => return Ok(()),
        (Base64, Data::Text(text)) if base64(text).is_some() => return Ok(()),
        (Base64, Data::List(bytes)) if bytes.is_empty() => return Ok(()),
        (Texts, Data::List(items)) => {
            return items.iter().try_for_each(|text| fit(text, key, &Text));
        }
        (MapOf(inner), Data::Map(entries)) => {
            return entries.values().try_for_each(|value| fit(value, key, inner));
        }
        (Object(fields), Data::Map(entries)) => {
            return fields.iter().try_for_each(|(key, shape)| {
                entries.get(*key).map_or(Ok(()), |value| fit(value, key, shape))
            });
        }
        (Objects(fields) | Named(fields), Data::List(items)) => {
            items.iter().try_for_each(|object| fit(object, key, &Object(fields)))?;
            return if matches!(shape, Named(_)) { distinct(items, key) } else { Ok(()) };
        }
        (Text, _) => "text",
        (Switch, _) => "true or false",
        (Base64, _) => "whole base64",
        (Texts | Objects(_) | Named(_), _) => "a list",
        (MapOf(_) | Object(_), _) => "a map",
    };
    Err(Misfit { origin: item.origin.clone(), reason: format!("{key} must hold {wanted}") })
}

fn distinct(items: &[Item], key: &str) -> Result<(), Misfit> {
    let mut names = BTreeSet::new();
    for item in items {
        if !names.insert(item.get("name").and_then(Item::text).unwrap_or_default()) {
            let reason = format!("two of its {key} have the same name");
            return Err(Misfit { origin: item.origin.clone(), reason });
        }
    }
    Ok(())
}
