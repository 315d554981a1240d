//! The templates that one package can load, and the engine that runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::sync::locked;
use crate::build::render::filters;
use crate::config::{Definition, Settings, is_built_in_template};
use crate::model::Format;

/// Twice what a file may hold, since UTF-16 can grow as it is decoded.
const TEXT_LIMIT: u64 = 2 << 20;
/// Not counting the built-in ones.
const ALL_TEXTS_LIMIT: u64 = 8 << 20;
/// MiniJinja also counts 64 bytes of data as a step, so this bounds a rendering's memory.
pub const STEP_LIMIT: u64 = 1_000_000;
/// An include costs 10 and a macro call 4.
const RECURSION_LIMIT: usize = 200;

/// Before a built-in template's name, it passes over any replacement.
const BUILT_IN: &str = "built-in:";

/// The keys of the templates that were read.
pub type Loaded = Arc<Mutex<BTreeSet<String>>>;

#[derive(Serialize, Deserialize)]
pub struct Library {
    /// By their keys in the settings.
    texts: BTreeMap<String, String>,
    /// From a built-in template's name to the key of the one that takes its place.
    replacements: BTreeMap<String, String>,
    /// The keys of the texts that this kubesmith does not have built in.
    foreign: BTreeSet<String>,
    format: Format,
}

impl Library {
    pub fn new(settings: &Settings, definition: &Definition, format: Format) -> Result<Self> {
        let mut foreign = BTreeSet::new();
        let mut size = 0;
        for (key, text) in &settings.templates {
            if !is_built_in_template(key, text) {
                check_size(key, text)?;
                size += text.len() as u64;
                foreign.insert(key.clone());
            }
        }
        if size > ALL_TEXTS_LIMIT {
            return Err(Error::too_large("the text of all templates", ALL_TEXTS_LIMIT));
        }
        let replacements = definition.recipe.templates.iter();
        let replacements = replacements.map(|(name, key)| (name.to_string(), key.to_string()));
        Ok(Self {
            texts: settings.templates.clone(),
            replacements: replacements.collect(),
            foreign,
            format,
        })
    }

    /// Where the settings have the text for a name.
    pub fn key_of<'a>(&'a self, name: &'a str) -> &'a str {
        match name.strip_prefix(BUILT_IN) {
            Some(built_in) => built_in,
            None => self.replacements.get(name).map_or(name, String::as_str),
        }
    }

    /// Whether rendering `name` may run a text that is not our own. Ours include each other by name.
    pub fn may_reach_foreign(&self, name: &str) -> bool {
        self.foreign.contains(name)
            || self.replacements.values().any(|key| self.foreign.contains(key))
            || self.foreign.iter().any(|key| !key.starts_with("./"))
    }

    /// Jinja as Ansible sets it up, but with limits. It notes in `loaded` each text that it reads.
    pub fn environment(self: &Arc<Self>, loaded: &Loaded) -> Result<Environment<'static>> {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.map_err(Error::machine)?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_fuel(Some(STEP_LIMIT));
        environment.set_recursion_limit(RECURSION_LIMIT);
        environment.set_debug(true);
        filters::add_to(&mut environment, self.format);
        // A replacement that includes its own name means the template that it replaces.
        environment.set_path_join_callback(|name, parent| {
            if name == parent && !name.starts_with("./") {
                format!("{BUILT_IN}{name}").into()
            } else {
                name.into()
            }
        });
        let (library, noted) = (Arc::clone(self), Arc::clone(loaded));
        environment.add_test("built_in", move |name: &str| library.keeps_built_in(name, &noted));
        let (library, noted) = (Arc::clone(self), Arc::clone(loaded));
        environment.set_loader(move |name| Ok(library.load(name, &noted).cloned()));
        Ok(environment)
    }

    fn load(&self, name: &str, loaded: &Loaded) -> Option<&String> {
        let (key, text) = self.texts.get_key_value(self.key_of(name))?;
        locked(loaded).insert(key.clone());
        Some(text)
    }

    /// False if a replacement has taken its place without including it.
    fn keeps_built_in(&self, name: &str, loaded: &Loaded) -> bool {
        if !self.replacements.contains_key(name) {
            return true;
        }
        self.load(name, loaded).is_some_and(|text| {
            text.contains(&format!("\"{name}\"")) || text.contains(&format!("'{name}'"))
        })
    }
}

/// A config's files were measured as they were read, but a manifest's texts were not. Parsing has no other bound.
pub fn check_size(name: &str, text: &str) -> Result<()> {
    if text.len() as u64 > TEXT_LIMIT {
        return Err(Error::too_large(name, TEXT_LIMIT));
    }
    Ok(())
}
