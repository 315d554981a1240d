//! Jinja as Ansible sets it up, but with limits.

mod errors;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Template, UndefinedBehavior, Value, context};

use super::bounded::Bounded;
use super::scope::Scope;
use super::{filters, vars};
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::base::sync::locked;
use crate::config::{Definition, Settings};
use crate::manifest::Uses;
use crate::model::{Distro, Format, Line};

/// Twice what a file may hold, since UTF-16 can grow as it is decoded.
const TEXT_LIMIT: u64 = 2 << 20;
const ALL_TEXTS_LIMIT: u64 = 8 << 20;
/// MiniJinja also counts 64 bytes of data as a step, so this bounds a rendering's memory.
const STEP_LIMIT: u64 = 1_000_000;
/// An include costs 10 and a macro call 4.
const RECURSION_LIMIT: usize = 200;

/// Before a built-in template's name, it passes over any replacement.
const BUILT_IN: &str = "built-in:";

/// What all the templates of one build have written. The packages hold it in memory.
#[derive(Default)]
pub struct Budget(Cell<usize>);

impl Budget {
    const LIMIT: usize = 256 << 20;

    fn spend(&self, text: String) -> Result<String> {
        self.0.update(|spent| spent + text.len());
        if self.0.get() > Self::LIMIT {
            return Err(Error::too_large("the output of all templates", Self::LIMIT as u64));
        }
        Ok(text)
    }
}

/// The templates and variables of one package on one distro.
pub struct Templates<'a> {
    pub settings: &'a Settings,
    pub package: &'a str,
    pub definition: &'a Definition,
    pub distro: &'a Distro,
    environment: Environment<'a>,
    budget: &'a Budget,
    /// The user's `[vars]`.
    vars: Scope,
    /// Those, under the ones that kubesmith defines.
    variables: Scope,
    loaded: Loaded,
    /// What it took to tell `env_file`, if that is another package's.
    pub borrowed_env_file: Option<Uses>,
}

/// The keys of the templates that were read.
type Loaded = Arc<Mutex<BTreeSet<String>>>;

impl<'a> Templates<'a> {
    pub fn new(
        settings: &'a Settings,
        package: &'a str,
        distro: &'a Distro,
        budget: &'a Budget,
    ) -> Result<Self> {
        let definition = settings.packages.get(package);
        let definition =
            definition.ok_or_else(|| Error::input(format!("unknown package {package}")))?;
        let vars = vars::checked(settings)?;
        let loaded = Loaded::default();
        let mut templates = Self {
            settings,
            package,
            definition,
            distro,
            environment: environment(settings, definition, distro.format, &loaded)?,
            budget,
            variables: vars.clone(),
            vars,
            loaded,
            borrowed_env_file: None,
        };
        templates.define(context! {
            name => settings.published_name(package),
            distro => &*distro.id,
            format => distro.format.to_string(),
            bin_dir => settings.bin_dir.as_str(),
            unit_dir => &*distro.unit_dir,
            preset_dir => &*distro.preset_dir,
            kubelet_args => settings.kubelet.words(),
        });
        Ok(templates)
    }

    pub fn define(&mut self, variables: Value) {
        let pairs = variables.as_object().and_then(|map| map.try_iter_pairs());
        for (name, value) in pairs.into_iter().flatten() {
            let name = name.to_string();
            let yields = name == vars::OVERRIDABLE || vars::ONCE_FREE.contains(&name.as_str());
            if !(yields && self.vars.contains(&name)) {
                self.variables.insert(name, value);
            }
        }
    }

    /// All that has been read so far.
    pub fn uses(&self) -> Uses {
        let mut uses = Uses {
            vars: self.vars.used_keys(),
            templates: locked(&self.loaded).clone(),
            kubelet_args: self.variables.was_read("kubelet_args"),
            borrowed_env_file: false,
        };
        if let Some(borrowed) = &self.borrowed_env_file
            && self.variables.was_read("env_file")
        {
            uses.add(borrowed);
            uses.borrowed_env_file = true;
        }
        uses
    }

    /// A built-in template or the user's replacement for it, or one of the user's own.
    pub fn render(&self, name: &str) -> Result<String> {
        let rendered = self.environment.get_template(name).and_then(|template| self.run(&template));
        self.budget.spend(rendered.map_err(|error| self.locate(&error, name))?)
    }

    /// A one-line value from a recipe.
    pub fn expand(&self, value: &Spanned<Line>) -> Result<String> {
        check_size("a recipe's value", value)?;
        let rendered =
            self.environment.template_from_str(value).and_then(|template| self.run(&template));
        let line = rendered.map_err(|error| self.explain(&error, value).about(value.span))?;
        if line.contains(char::is_control) {
            return Err(Error::input(format!(
                "{line:?} holds a newline or another control character"
            ))
            .about(value.span));
        }
        self.budget.spend(line)
    }

    fn run(&self, template: &Template<'_, '_>) -> Result<String, minijinja::Error> {
        let mut output = Bounded::default();
        template.render_captured_to(Value::from_object(self.variables.clone()), &mut output)?;
        Ok(output.into_text())
    }
}

fn environment<'a>(
    settings: &Settings,
    definition: &Definition,
    format: Format,
    loaded: &Loaded,
) -> Result<Environment<'a>> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.map_err(Error::machine)?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(STEP_LIMIT));
    environment.set_recursion_limit(RECURSION_LIMIT);
    environment.set_debug(true);
    filters::add_to(&mut environment, format);
    let texts = settings.templates.clone();
    texts.iter().try_for_each(|(name, text)| check_size(name, text))?;
    if texts.values().map(String::len).sum::<usize>() as u64 > ALL_TEXTS_LIMIT {
        return Err(Error::too_large("the text of all templates", ALL_TEXTS_LIMIT));
    }
    let replacements = definition.recipe.templates.clone();
    let dropped: BTreeSet<String> = replacements
        .iter()
        .filter(|(name, key)| !texts.get(key.as_str()).is_some_and(|text| mentions(text, name)))
        .map(|(name, _)| name.to_string())
        .collect();
    let (tested, keys) = (Arc::clone(loaded), replacements.clone());
    environment.add_test("built_in", move |name: &str| {
        // The answer depends on the replacement's text.
        locked(&tested).extend(keys.get(name).map(|key| key.to_string()));
        !dropped.contains(name)
    });
    // A replacement that includes its own name means the template that it replaces.
    environment.set_path_join_callback(|name, parent| {
        if name == parent && !name.starts_with("./") {
            format!("{BUILT_IN}{name}").into()
        } else {
            name.into()
        }
    });
    let loaded = Arc::clone(loaded);
    environment.set_loader(move |name| {
        let Some((key, text)) = texts.get_key_value(key_of(name, &replacements)) else {
            return Ok(None);
        };
        locked(&loaded).insert(key.clone());
        Ok(Some(text.clone()))
    });
    Ok(environment)
}

/// Where `Settings::templates` has the text for a name.
fn key_of<'a>(
    name: &'a str,
    replacements: &'a BTreeMap<Spanned<String>, Spanned<String>>,
) -> &'a str {
    name.strip_prefix(BUILT_IN).or(replacements.get(name).map(|it| it.as_str())).unwrap_or(name)
}

fn mentions(text: &str, name: &str) -> bool {
    text.contains(&format!("\"{name}\"")) || text.contains(&format!("'{name}'"))
}

/// A config's files were measured as they were read, but a manifest's texts were not. Parsing has no other bound.
fn check_size(name: &str, text: &str) -> Result<()> {
    if text.len() as u64 > TEXT_LIMIT {
        return Err(Error::too_large(name, TEXT_LIMIT));
    }
    Ok(())
}
