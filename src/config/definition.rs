//! What a package is made from, once the user's table has been laid over the built-in one.

use super::{BinaryName, Changelog, FileSpec, HookScript, Recipe};
use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};
use crate::model::PackageArch;

/// A recipe with the user's changes. Its `source` and `template` values are keys into the settings.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub recipe: Recipe,
    /// Kept apart from the recipe's, which replace them by path once a distro has given the paths.
    pub stock_files: Vec<FileSpec>,
    /// The built-in recipe's, and then the user's.
    pub hooks: Vec<HookScript>,
    pub license_text: Option<String>,
    /// That of the name in `[package.NAME]`.
    pub span: Span,
}

impl Definition {
    fn files(&self) -> impl Iterator<Item = &FileSpec> {
        self.stock_files.iter().chain(&self.recipe.files)
    }

    /// The names of the binaries that it needs.
    pub fn binaries(&self) -> impl Iterator<Item = &str> {
        self.spanned_binaries().map(|name| &*name.value)
    }

    pub fn spanned_binaries(&self) -> impl Iterator<Item = &Spanned<BinaryName>> {
        self.files().filter_map(|file| file.binary.as_ref())
    }

    /// The names of the plugins that it takes where they are found.
    pub fn plugins(&self) -> impl Iterator<Item = &str> {
        self.files().filter_map(|file| file.plugins.as_ref()).flatten().map(|name| &**name)
    }

    /// Refuses keys that contradict each other.
    pub(super) fn check(&self) -> Result<()> {
        let recipe = &self.recipe;
        recipe.changelog.iter().try_for_each(Changelog::check)?;
        let refuse = |message: &str, span| Err(Error::input(message).about(span));
        match &recipe.arch {
            Some(arch) if arch.value != PackageArch::All => {
                return refuse(
                    "`arch` can only be \"all\"; `arches` chooses the others",
                    arch.span,
                );
            }
            Some(arch) if self.needs_input() => {
                return refuse(
                    "a package with binaries cannot be for all architectures",
                    arch.span,
                );
            }
            _ => {}
        }
        if let (Some(version), Some(product)) = (&recipe.version, recipe.version_from)
            && version.as_release().is_none()
        {
            return refuse(
                &format!("a version of {} is written like 1.34.3", product.name),
                version.span,
            );
        }
        let mut homes = recipe.users().iter().filter_map(|it| it.home.as_ref());
        match homes.find(|it| it.contains(':')) {
            Some(home) => {
                refuse("a home cannot hold `:`, which ends a field of /etc/passwd", home.span)
            }
            None => self.files().try_for_each(|file| self.check_owner(file)),
        }
    }

    fn check_owner(&self, file: &FileSpec) -> Result<()> {
        let users = self.recipe.users();
        for (kind, given, known) in [
            ("owner", &file.owner, Vec::from_iter(users.iter().map(|it| &**it.name))),
            ("group", &file.group, Vec::from_iter(users.iter().map(|it| &**it.group()))),
        ] {
            if let Some(name) =
                given.as_ref().filter(|it| &*it.value != "root" && !known.contains(&&*it.value))
            {
                return Err(Error::input(format!("unknown {kind} `{name}`"))
                    .help("list it in the package's `users`; one that a node already has is left as it is")
                    .about(name.span));
            }
        }
        Ok(())
    }

    pub fn needs_input(&self) -> bool {
        self.binaries().chain(self.plugins()).next().is_some()
    }
}
