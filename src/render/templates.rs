//! Jinja as Ansible sets it up, with limits, and with errors that point at the line.

use std::collections::BTreeMap;
use std::io;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, ErrorKind, Template, UndefinedBehavior, Value, context};

use super::filters;
use crate::config::{Definition, Settings};
use crate::error::{Error, Location, Result, nearest};
use crate::model::Distro;

const OUTPUT_LIMIT: usize = 4 << 20;
const STEP_LIMIT: u64 = 1_000_000;
/// An include costs 10 and a macro call 4.
const RECURSION_LIMIT: usize = 200;

/// The variables that kubesmith defines. `[vars]` may not hide them.
const RESERVED: [&str; 12] = [
    "name",
    "version",
    "release",
    "arch",
    "distro",
    "format",
    "bin_dir",
    "unit_dir",
    "preset_dir",
    "env_file",
    "kubelet_args",
    "service",
];

/// The templates and variables of one package on one distro.
pub struct Templates<'a> {
    pub settings: &'a Settings,
    pub package: &'a str,
    pub definition: &'a Definition,
    pub distro: &'a Distro,
    environment: Environment<'a>,
    variables: BTreeMap<String, Value>,
}

impl<'a> Templates<'a> {
    pub fn new(settings: &'a Settings, package: &'a str, distro: &'a Distro) -> Result<Self> {
        let definition = settings.packages.get(package);
        let definition =
            definition.ok_or_else(|| Error::input(format!("unknown package {package}")))?;
        let mut templates = Self {
            settings,
            package,
            definition,
            distro,
            environment: environment(settings, definition)?,
            variables: user_variables(settings)?,
        };
        templates.define(context! {
            name => settings.published_name(package),
            distro => &*distro.id,
            format => distro.format.to_string(),
            bin_dir => &settings.bin_dir,
            unit_dir => &*distro.unit_dir,
            preset_dir => &*distro.preset_dir,
            kubelet_args => settings.kubelet.words(),
        });
        Ok(templates)
    }

    pub fn define(&mut self, variables: Value) {
        let pairs = variables.as_object().and_then(|map| map.try_iter_pairs());
        self.variables
            .extend(pairs.into_iter().flatten().map(|(name, value)| (name.to_string(), value)));
    }

    /// A built-in template or the user's replacement for it, or one of the user's own.
    pub fn render(&self, name: &str) -> Result<String> {
        let rendered = self.environment.get_template(name).and_then(|template| self.run(&template));
        rendered.map_err(|error| {
            let error = innermost(&error);
            let name = error.name().unwrap_or(name);
            let key = self.definition.recipe.templates.get(name).map_or(name, String::as_str);
            let file = self
                .settings
                .origins
                .get(key)
                .map_or(key.to_owned(), |path| path.display().to_string());
            let source = self.settings.templates.get(key).map_or("", String::as_str);
            match error.range() {
                Some(span) => self.explain(error, source).at(Location::new(file, source, span)),
                None => self.explain(error, source).context(file),
            }
        })
    }

    /// A one-line value from a recipe.
    pub fn expand(&self, value: &str) -> Result<String> {
        let rendered =
            self.environment.template_from_str(value).and_then(|template| self.run(&template));
        let line = rendered.map_err(|error| self.explain(innermost(&error), value).about(value))?;
        if line.contains(char::is_control) {
            return Err(Error::input(format!(
                "{line:?} holds a newline or another control character"
            ))
            .about(value));
        }
        Ok(line)
    }

    fn run(&self, template: &Template<'_, '_>) -> Result<String, minijinja::Error> {
        let mut output = Bounded(Vec::new());
        template.render_captured_to(self.variables.clone(), &mut output)?;
        Ok(String::from_utf8_lossy(&output.0).into_owned())
    }

    fn explain(&self, error: &minijinja::Error, source: &str) -> Error {
        match (error.kind(), error.detail()) {
            (ErrorKind::UndefinedError, _) => self.undefined(error, source),
            (ErrorKind::OutOfFuel, _) => {
                Error::input(format!("the template runs past the limit of {STEP_LIMIT} steps"))
            }
            (ErrorKind::WriteFailure, _) => {
                Error::input("the template's output is over the limit of 4 MiB")
            }
            (kind, Some(detail)) => Error::input(format!("{kind} in a template: {detail}")),
            (kind, None) => Error::input(format!("{kind} in a template")),
        }
    }

    fn undefined(&self, error: &minijinja::Error, source: &str) -> Error {
        let known: Vec<&str> = self.variables.keys().map(String::as_str).collect();
        let span = error.range().unwrap_or(0..source.len());
        let line = Location::new("", source, span.clone()).text;
        // The span may be that of a filter or a test, so look for the name on its line.
        let used = self
            .environment
            .template_from_str(source)
            .map(|it| it.undeclared_variables(false))
            .unwrap_or_default();
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_global = |word: &str| self.environment.globals().any(|(name, _)| name == word);
        let name =
            words.find(|word| used.contains(*word) && !known.contains(word) && !is_global(word));
        let name = name.or(source.get(span)).unwrap_or_default();
        Error::input(format!("undefined template variable `{name}`")).help(
            match nearest(name, &known) {
                Some(near) => format!("did you mean `{near}`? If not, define it under [vars]"),
                None => "define it under [vars]".to_owned(),
            },
        )
    }
}

fn environment<'a>(settings: &Settings, definition: &Definition) -> Result<Environment<'a>> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.map_err(Error::machine)?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(STEP_LIMIT));
    environment.set_recursion_limit(RECURSION_LIMIT);
    environment.set_debug(true);
    filters::add_to(&mut environment);
    let (texts, replacements) = (settings.templates.clone(), definition.recipe.templates.clone());
    environment.set_loader(move |name| {
        Ok(texts.get(replacements.get(name).map_or(name, String::as_str)).cloned())
    });
    Ok(environment)
}

fn user_variables(settings: &Settings) -> Result<BTreeMap<String, Value>> {
    fn has_control(value: &serde_json::Value) -> bool {
        match value {
            serde_json::Value::String(text) => text.contains(|c: char| c.is_control() && c != '\t'),
            serde_json::Value::Array(items) => items.iter().any(has_control),
            serde_json::Value::Object(map) => {
                map.iter().any(|(key, it)| key.contains(char::is_control) || has_control(it))
            }
            _ => false,
        }
    }
    let convert = |(name, value): (&String, &serde_json::Value)| {
        let refuse = |problem, help| {
            Err(Error::input(format!("the variable `{name}` {problem}")).help(help).about(name))
        };
        if RESERVED.contains(&name.as_str()) {
            refuse("is one that kubesmith defines", "use it as it is, or choose another name")
        } else if has_control(value) {
            refuse(
                "holds a newline or another control character",
                "make it a list, and loop over it in the template",
            )
        } else {
            Ok((name.clone(), Value::from(Serde(value))))
        }
    };
    settings.vars.iter().map(convert).collect()
}

/// The error inside any includes.
fn innermost(error: &minijinja::Error) -> &minijinja::Error {
    let inner = std::error::Error::source(error).and_then(|source| source.downcast_ref());
    inner.map_or(error, innermost)
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > OUTPUT_LIMIT {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
