//! Renders the templates of one package, and notes what they use.

mod errors;
mod library;
mod trial;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use minijinja::{Environment, Template, Value, context};

pub use trial::{TRIAL_ARGUMENT, serve_trials};

use super::bounded::Bounded;
use super::scope::Scope;
use super::vars;
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::base::sync::locked;
use crate::config::{Definition, Settings};
use crate::manifest::Uses;
use crate::model::{Distro, Line};
use library::{Library, Loaded, check_size};
use trial::{Subject, Trial};

/// A value up to this long, with no statement in it, cannot nest deeply enough to need a trial.
const SHORT_VALUE: usize = 256;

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
    library: Arc<Library>,
    environment: Environment<'a>,
    /// Started when it is first needed.
    trial: RefCell<Option<Trial>>,
    budget: &'a Budget,
    /// The user's `[vars]`.
    vars: Scope,
    /// Those, under the ones that kubesmith defines.
    variables: Scope,
    loaded: Loaded,
    /// What it took to tell `env_file`, if that is another package's.
    pub borrowed_env_file: Option<Uses>,
}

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
        let library = Arc::new(Library::new(settings, definition, distro.format)?);
        let mut templates = Self {
            settings,
            package,
            definition,
            distro,
            environment: library.environment(&loaded)?,
            library,
            trial: RefCell::default(),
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
        if self.library.may_reach_foreign(name) {
            let tried = self.try_first(Subject::Named(name.to_owned()));
            tried.map_err(|error| error.context(self.files_behind(name)))?;
        }
        let rendered = self.environment.get_template(name).and_then(|template| self.run(&template));
        self.budget.spend(rendered.map_err(|error| self.locate(&error, name))?)
    }

    /// A one-line value from a recipe.
    pub fn expand(&self, value: &Spanned<Line>) -> Result<String> {
        check_size("a recipe's value", value)?;
        if value.len() > SHORT_VALUE || value.contains("{%") {
            self.try_first(Subject::Inline(value.to_string()))
                .map_err(|error| error.about(value.span))?;
        }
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

    fn try_first(&self, subject: Subject) -> Result<()> {
        let mut trial = match self.trial.take() {
            Some(running) => running,
            None => Trial::start(&self.library)?,
        };
        if !trial.survives(subject, self.variables.to_json())? {
            return Err(Error::input("the template nests too deeply")
                .help("look for a namespace that holds itself, or a very long chain of operators or `elif`s"));
        }
        self.trial.replace(Some(trial));
        Ok(())
    }

    fn run(&self, template: &Template<'_, '_>) -> Result<String, minijinja::Error> {
        let mut output = Bounded::default();
        template.render_captured_to(Value::from_object(self.variables.clone()), &mut output)?;
        Ok(output.into_text())
    }
}
