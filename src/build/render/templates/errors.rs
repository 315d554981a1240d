//! Rewords a template's error, and points it at the line.

use minijinja::ErrorKind;

use super::Templates;
use super::library::STEP_LIMIT;
use crate::base::error::{Error, Location, nearest};

impl Templates<'_> {
    /// For an error that came of rendering the template `name`.
    pub(super) fn locate(&self, error: &minijinja::Error, name: &str) -> Error {
        let error = innermost(error);
        let name = error.name().unwrap_or(name);
        let key = self.library.key_of(name);
        let file = self.file_of(key);
        let source = self.settings.templates.get(key).map_or("", String::as_str);
        match error.range() {
            Some(span) => self.explain(error, source).at(Location::new(file, source, span)),
            None => self.explain(error, source).context(file),
        }
    }

    /// The user's files that may be to blame, when all that is known is that rendering `name` failed.
    pub(super) fn files_behind(&self, name: &str) -> String {
        let key = self.library.key_of(name);
        let replacements = &self.definition.recipe.templates;
        if key.starts_with("./") || replacements.is_empty() {
            return self.file_of(key);
        }
        let files: Vec<String> = replacements.values().map(|key| self.file_of(key)).collect();
        files.join(" or ")
    }

    fn file_of(&self, key: &str) -> String {
        self.settings.origins.get(key).map_or(key.to_owned(), |path| path.display().to_string())
    }

    pub(super) fn explain(&self, error: &minijinja::Error, source: &str) -> Error {
        let error = innermost(error);
        match (error.kind(), error.detail()) {
            (ErrorKind::UndefinedError, _) => self.undefined(error, source),
            (ErrorKind::OutOfFuel, _) => {
                Error::input(format!("the template runs past the limit of {STEP_LIMIT} steps"))
                    .help("every 64 bytes of text that it makes count as a step too")
            }
            (ErrorKind::WriteFailure, _) => {
                Error::input("the template's output is over the limit of 4 MiB")
            }
            (kind, Some(detail)) => Error::input(format!("{kind} in a template: {detail}")),
            (kind, None) => Error::input(format!("{kind} in a template")),
        }
    }

    fn undefined(&self, error: &minijinja::Error, source: &str) -> Error {
        let known: Vec<&str> = self.variables.names().collect();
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

/// The error inside any includes.
fn innermost(error: &minijinja::Error) -> &minijinja::Error {
    let inner = std::error::Error::source(error).and_then(|source| source.downcast_ref());
    inner.map_or(error, innermost)
}
