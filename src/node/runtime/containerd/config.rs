//! containerd's files once they are laid over each other, and the ways to look into them.

use crate::format::yaml::{Data, Item};
use crate::model::{Origin, Series};
use crate::node::{Finding, Ground};

/// containerd 1 has all of CRI in this plugin. containerd 2 keeps only the server there.
pub const CRI: &str = "io.containerd.grpc.v1.cri";
pub const RUNTIME: &str = "io.containerd.cri.v1.runtime";
pub const IMAGES: &str = "io.containerd.cri.v1.images";

/// The containerd that reads the files.
#[derive(Clone, Copy)]
pub struct Edition {
    pub series: Series,
    pub patch: Option<u32>,
    /// False for one that is newer than we are.
    pub is_known: bool,
    pub has_other_libraries: bool,
}

impl Edition {
    pub fn any_of(series: Series) -> Self {
        Self { series, patch: None, is_known: true, has_other_libraries: false }
    }

    /// Whether it is containerd 1, which has another TOML parser and other plugins.
    pub fn is_first(self) -> bool {
        self.series.0 < 2
    }

    /// The highest `version` of a config that it reads.
    pub fn newest_format(self) -> i128 {
        match self.series {
            _ if self.is_first() => 2,
            Series(2, 0..=2) => 3,
            _ => 4,
        }
    }

    /// For a refusal that a later containerd may well have dropped.
    pub fn if_known(self, refusal: Finding) -> Finding {
        if self.is_known {
            return refusal;
        }
        let series = self.series;
        let what =
            format!("whether containerd {series} is as the earlier ones: {}", refusal.message);
        Ground::Unchecked.at(&refusal.origin, what)
    }
}

pub struct Config {
    pub edition: Edition,
    /// The main file.
    pub path: String,
    /// The `version` that the settings are read as. For containerd 2, it is that before migration.
    pub format: i128,
    /// The plugins are under the names and in the shape that this containerd uses.
    pub root: Item,
    pub loaded: Vec<String>,
}

impl Config {
    pub fn top(&self) -> Value<'_> {
        Value { item: Some(&self.root), edition: self.edition }
    }

    pub fn at(&self, path: &str) -> Value<'_> {
        self.top().at(path)
    }

    /// What a config calls the plugin with this full name.
    pub fn name_of<'a>(&self, id: &'a str) -> &'a str {
        if !self.edition.is_first() {
            return id;
        }
        let id = if id == RUNTIME || id == IMAGES { CRI } else { id };
        if self.format < 2 { id.splitn(5, '.').last().unwrap_or(id) } else { id }
    }

    /// Nothing for a disabled plugin, whose settings containerd never looks at.
    pub fn plugin(&self, id: &str) -> Value<'_> {
        let table = self.at("plugins").entry(self.name_of(id));
        if self.disabling(id).is_some() { Value { item: None, ..table } } else { table }
    }

    /// The line that disables a plugin.
    pub fn disabling(&self, id: &str) -> Option<&Origin> {
        let mut disabled = self.at("disabled_plugins").items();
        disabled.find(|name| name.text() == self.name_of(id))?.origin()
    }

    /// Where the runtime's settings go in these files, as keys joined with `/`.
    pub fn table_for_admins(&self) -> String {
        let id = if self.format < 3 { CRI } else { RUNTIME };
        format!("plugins/{}", self.name_of(id))
    }
}

/// A place in a config, which may hold nothing. Nothing reads as Go's zero value.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub item: Option<&'a Item>,
    pub edition: Edition,
}

impl<'a> Value<'a> {
    /// Follows the names of settings, joined with `/`.
    pub fn at(self, path: &str) -> Self {
        path.split('/').fold(self, Self::field)
    }

    fn field(self, name: &str) -> Self {
        let exact = self.entry(name);
        if exact.item.is_some() {
            return exact;
        }
        let found = self.entries().find(|(key, _)| self.is_spelling(key, name));
        found.map_or(exact, |(_, value)| value)
    }

    /// containerd 2 takes a setting's name in any letter case, and containerd 1 in three.
    fn is_spelling(self, key: &str, name: &str) -> bool {
        if !key.eq_ignore_ascii_case(name) {
            return false;
        }
        let has_small_start = key.starts_with(char::is_lowercase) && key[1..] == name[1..];
        !self.edition.is_first()
            || has_small_start
            || key == name.to_lowercase()
            || key == name.to_uppercase()
    }

    /// Follows a name that the admin chose, such as a runtime's.
    pub fn entry(self, key: &str) -> Self {
        Self { item: self.item.and_then(|table| table.get(key)), ..self }
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.item.into_iter().flat_map(Item::entries);
        entries.map(move |(key, item)| (key, Self { item: Some(item), ..self }))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = self.item.into_iter().flat_map(Item::items);
        items.map(move |item| Self { item: Some(item), ..self })
    }

    pub fn text(self) -> &'a str {
        self.item.and_then(Item::text).unwrap_or_default()
    }

    pub fn is_on(self) -> bool {
        matches!(self.item, Some(Item { data: Data::Bool(true), .. }))
    }

    pub fn origin(self) -> Option<&'a Origin> {
        self.item.map(|item| &item.origin)
    }

    /// A finding on this value's line, if it is written.
    pub fn found(self, ground: Ground, message: impl Into<String>) -> Option<Finding> {
        Some(ground.at(self.origin()?, message))
    }

    pub fn refused(self, reason: impl std::fmt::Display) -> Option<Finding> {
        self.found(Ground::BadConfig, format!("containerd refuses its config: {reason}"))
    }
}
