//! What a package is made from, once the user's table has been laid over the built-in one.

use super::{BinaryName, Changelog, FileSpec, HookScript, Recipe, UserSpec};
use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};
use crate::model::{AccountName, Comparison, Format, PackageArch, RelationKind};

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

    /// In a version of the user's own, what follows a hyphen is a prerelease. In that of an
    /// upstream product, it marks a vendor's build.
    pub(super) fn respell_prereleases(&mut self) -> Result<()> {
        let Recipe { version, version_from: None, changelog, .. } = &mut self.recipe else {
            return Ok(());
        };
        if let Some(version) = version {
            version.value = version.as_semver()?;
        }
        if let Some(Changelog::History(entries)) = changelog {
            for entry in entries {
                entry.version.value.version = entry.version.version.as_semver()?;
            }
        }
        Ok(())
    }

    /// Refuses keys that contradict each other.
    pub(super) fn check(&self) -> Result<()> {
        let recipe = &self.recipe;
        recipe.changelog.iter().try_for_each(Changelog::check)?;
        let refuse = |message: &str, span| Err(Error::input(message).about(span));
        if let Some(arch) = &recipe.arch {
            if arch.value != PackageArch::All {
                return refuse(
                    "`arch` can only be \"all\"; `arches` chooses the others",
                    arch.span,
                );
            }
            if self.needs_input() {
                return refuse(
                    "a package with binaries cannot be for all architectures",
                    arch.span,
                );
            }
        }
        if let (Some(version), Some(product)) = (&recipe.version, recipe.version_from)
            && version.as_release().is_none()
        {
            let message = format!("a version of {} is written like 1.34.3", product.name);
            return refuse(&message, version.span);
        }
        let mut homes = recipe.users().iter().filter_map(|user| user.home.as_ref());
        if let Some(home) = homes.find(|home| home.contains(':')) {
            return refuse("a home cannot hold `:`, which ends a field of /etc/passwd", home.span);
        }
        let users: Vec<&AccountName> = recipe.users().iter().map(|user| &user.name.value).collect();
        let groups: Vec<&AccountName> = recipe.users().iter().map(UserSpec::group).collect();
        for file in self.files() {
            check_account("owner", file.owner.as_ref(), &users)?;
            check_account("group", file.group.as_ref(), &groups)?;
        }
        Ok(())
    }

    /// To rpm, `x = 1.2` is every revision of 1.2. A deb needs two bounds for that, and its
    /// lists of conflicts cannot join them.
    pub(super) fn check_conflicts(&self, format: Format) -> Result<()> {
        let dependencies = match format {
            Format::Deb => self.recipe.dependencies(format),
            Format::Rpm => return Ok(()),
        };
        for (kind, dependency) in dependencies {
            let key = match kind {
                RelationKind::Conflicts => "conflicts",
                RelationKind::Replaces => "replaces",
                _ => continue,
            };
            for requirement in &dependency.alternatives {
                if let Some((Comparison::Equal, version)) = &requirement.bound
                    && !version.contains('-')
                    && !requirement.is_tied_to_build()
                {
                    let name = &requirement.name;
                    let message = format!(
                        "a deb's `{key}` cannot say \"every revision of {name} {version}\""
                    );
                    let help = format!(
                        "write `{name} <= {version}`, or each whole version, as in `{name} = {version}-1` \
                         (-0 for a package with no revision); `rpm.{key}` can keep this form"
                    );
                    return Err(Error::input(message).help(help).about(dependency.span));
                }
            }
        }
        Ok(())
    }

    pub fn needs_input(&self) -> bool {
        self.binaries().chain(self.plugins()).next().is_some()
    }
}

fn check_account(
    key: &str,
    given: Option<&Spanned<AccountName>>,
    known: &[&AccountName],
) -> Result<()> {
    match given {
        Some(name) if &*name.value != "root" && !known.contains(&&name.value) => Err(Error::input(
            format!("unknown {key} `{name}`"),
        )
        .help("list it in the package's `users`; one that a node already has is left as it is")
        .about(name.span)),
        _ => Ok(()),
    }
}
