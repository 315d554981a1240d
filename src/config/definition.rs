//! Lays the user's `[package.NAME]` tables over the built-in recipes, and reads the files that they name.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::merge::merged;
use super::{Config, FileSpec, Recipe, Settings, TEXT_LIMIT, builtin, parse};
use crate::error::{Error, Result, nearest};
use crate::model::{Bytes, PackageName, RelativePath};
use crate::{digest, text};

/// The most that one `source` file may hold. The manifest carries a copy.
const SOURCE_LIMIT: u64 = 8 << 20;

/// A recipe with the user's changes. Its `source` and `template` values are keys into [`Settings`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Definition {
    pub recipe: Recipe,
    /// Kept apart from the recipe's, which replace them by path once a distro has given the paths.
    pub stock_files: Vec<FileSpec>,
}

impl Definition {
    fn files(&self) -> impl Iterator<Item = &FileSpec> {
        self.stock_files.iter().chain(&self.recipe.files)
    }

    /// The names of the binaries that it needs.
    pub fn binaries(&self) -> impl Iterator<Item = &str> {
        self.files().filter_map(|file| file.binary.as_deref())
    }

    /// The names of the plugins that it takes where they are found.
    pub fn plugins(&self) -> impl Iterator<Item = &str> {
        self.files().filter_map(|file| file.plugins.as_ref()).flatten().map(|name| &**name)
    }

    pub fn needs_input(&self) -> bool {
        self.binaries().chain(self.plugins()).next().is_some()
    }
}

impl Settings {
    pub(super) fn add_recipe(
        &mut self,
        config: &Config,
        name: &PackageName,
        mut recipe: Recipe,
    ) -> Result<()> {
        let stock = self.packages.remove(name);
        if stock.is_none() && recipe.version.is_none() && recipe.version_from.is_none() {
            let error = Error::input(format!(
                "the package {name} is not built in, so it needs a `version`"
            ));
            let known: Vec<&str> = builtin::RECIPES.iter().map(|(name, _)| *name).collect();
            return Err(match nearest(name, &known) {
                Some(_) => error.suggest(name, known),
                None => error.about(&**name),
            });
        }
        let Definition { recipe: base, stock_files } =
            stock.unwrap_or(Definition { recipe: Recipe::default(), stock_files: Vec::new() });
        for (template, path) in &mut recipe.templates {
            check_replaceable(template, name, &stock_files)?;
            *path = self.read_template(config, path)?;
        }
        for file in &mut recipe.files {
            file.content()?;
            if file.path.is_none() && file.binary.is_none() {
                return Err(file.error("needs a `path`"));
            }
            if let Some(path) = &mut file.template {
                *path = self.read_template(config, path)?;
            }
            if let Some(path) = &mut file.source {
                *path = self.read_source(config, path)?;
            }
        }
        self.packages
            .insert(name.clone(), Definition { recipe: merged(&base, &recipe)?, stock_files });
        Ok(())
    }

    fn read_template(&mut self, config: &Config, written: &str) -> Result<String> {
        let path = config.resolve(written);
        let text = text::read(&path, TEXT_LIMIT).map_err(|error| error.about(written))?;
        // A stray space after a backslash would end a unit's line, and one after a block would defeat trim_blocks.
        let lines = text.trim_end().lines();
        let text: String = lines.flat_map(|line| [line.trim_end(), "\n"]).collect();
        let key = key_for(written, text.as_bytes());
        self.origins.insert(key.clone(), path);
        self.templates.insert(key.clone(), text);
        Ok(key)
    }

    fn read_source(&mut self, config: &Config, written: &str) -> Result<String> {
        let bytes = text::read_bytes(&config.resolve(written), SOURCE_LIMIT)
            .map_err(|error| error.about(written))?;
        // A script with CRLF does not run, and systemd takes a byte-order mark for part of a name.
        let is_text =
            |text: &String| !text.contains(|c: char| c.is_control() && !"\n\t\x0c\x1b".contains(c));
        let bytes = text::decode(&bytes).ok().filter(is_text).map_or(bytes, String::into_bytes);
        let key = key_for(written, &bytes);
        self.files.insert(key.clone(), Bytes(bytes.into()));
        Ok(key)
    }
}

pub fn stock_packages() -> Result<BTreeMap<PackageName, Definition>> {
    let define = |&(name, text): &(&str, &str)| {
        let mut recipe: Recipe = parse::parse(Path::new(name), text)?;
        let stock_files = std::mem::take(&mut recipe.files);
        Ok((name.parse()?, Definition { recipe, stock_files }))
    };
    builtin::RECIPES.iter().map(define).collect()
}

/// Replacing a template that the package never renders would do nothing, silently.
fn check_replaceable(template: &str, package: &str, stock_files: &[FileSpec]) -> Result<()> {
    let own = stock_files.iter().filter_map(|file| file.template.as_deref());
    let shared = builtin::TEMPLATES.iter().map(|(name, _)| *name).filter(|name| name.contains('/'));
    let known: Vec<&str> = own.chain(shared).collect();
    if known.contains(&template) {
        return Ok(());
    }
    Err(Error::input(format!("the package {package} has no built-in template `{template}`"))
        .suggest(template, known))
}

/// A file outside the config's folder is named by its digest, to keep this machine's paths out of the manifest.
fn key_for(written: &str, content: &[u8]) -> String {
    match written.trim().trim_start_matches("./").parse::<RelativePath>() {
        Ok(path) => format!("./{path}"),
        Err(_) => format!("./{}", digest::sha256(content)),
    }
}
