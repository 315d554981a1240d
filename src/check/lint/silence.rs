//! The rules that a user has turned off: by name, or by a setting that asks for what the rule forbids.

use std::collections::BTreeSet;

use super::checks::env_files::usual_folder;
use super::rules;
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::config::{Config, Preset, Recipe, Settings};
use crate::model::{Distro, KUBEADM_DROP_IN, KUBELET_UNIT};

#[derive(Clone, Default)]
pub struct Silence(BTreeSet<&'static str>);

/// A setting that contradicts rules. docs/lint.md lists them.
struct Excuse {
    rules: &'static [&'static str],
    is_made: fn(&Recipes) -> Option<bool>,
}

struct Recipes<'a> {
    kubelet: Option<&'a Recipe>,
    kubeadm: Option<&'a Recipe>,
}

const EXCUSES: &[Excuse] = &[
    Excuse {
        rules: &["no-preset"],
        is_made: |it| Some(it.kubelet?.service.as_ref()?.preset? == Preset::Disable),
    },
    Excuse {
        rules: &["no-preset", "preset-not-applied", "no-install-section"],
        is_made: |it| Some(it.kubelet?.service.as_ref()?.preset? == Preset::None),
    },
    Excuse {
        rules: &["script-starts-kubelet"],
        is_made: |it| it.kubelet?.service.as_ref()?.restart_on_upgrade,
    },
    Excuse {
        rules: &["script-starts-kubelet"],
        is_made: |it| it.kubelet?.service.as_ref()?.start_on_install,
    },
    Excuse {
        rules: &["unconditional-start"],
        is_made: |it| Some(it.kubelet?.service.as_ref()?.start_requires.as_ref()?.is_empty()),
    },
    Excuse {
        rules: &["env-file-wrong-family"],
        is_made: |it| Some(it.kubelet?.service.as_ref()?.env_file.is_some()),
    },
    Excuse {
        rules: &["extra-args-missing"],
        is_made: |it| {
            Some(
                it.kubelet?.service.as_ref()?.env_file.is_some()
                    && it.kubelet?.replaces_file(KUBELET_UNIT),
            )
        },
    },
    Excuse {
        rules: &["env-file-not-config"],
        is_made: |it| Some(it.kubelet?.files.iter().any(|file| file.config == Some(false))),
    },
    Excuse {
        rules: &["exec-start-discarded"],
        is_made: |it| Some(it.kubeadm?.replaces_file(KUBEADM_DROP_IN)),
    },
];

fn id_of(given: &str) -> Option<&'static str> {
    let given = given.trim().to_lowercase().replace('_', "-");
    rules::all().map(|rule| rule.id).find(|id| *id == given)
}

/// A misspelt id would silence nothing, silently.
pub fn check_ids(given: &[Spanned<String>]) -> Result<()> {
    match given.iter().find(|id| id_of(id).is_none()) {
        Some(id) => Err(Error::input(format!("unknown rule {:?}", id.value))
            .suggest(id, rules::all().map(|rule| rule.id))
            .about(id.span)),
        None => Ok(()),
    }
}

impl Silence {
    /// From the config file and `--allow`.
    pub fn of_user(config: &Config, flags: &[Spanned<String>]) -> Result<Self> {
        check_ids(flags)?;
        check_ids(&config.file.lint.allow)?;
        let allowed = flags.iter().chain(&config.file.lint.allow);
        Ok(Self::new(allowed, |name| config.file.package.get(name)))
    }

    pub fn of_build(settings: &Settings, distro: &Distro) -> Self {
        let mut silence = Self::new(&settings.allow, |name| settings.recipe(name));
        if &*distro.env_dir != usual_folder(distro.format) {
            silence.0.insert("env-file-wrong-family");
        }
        silence
    }

    fn new<'a>(
        allowed: impl IntoIterator<Item = &'a Spanned<String>>,
        recipe: impl Fn(&str) -> Option<&'a Recipe>,
    ) -> Self {
        let recipes = Recipes { kubelet: recipe("kubelet"), kubeadm: recipe("kubeadm") };
        let made = EXCUSES.iter().filter(|excuse| (excuse.is_made)(&recipes) == Some(true));
        let contradicted = made.flat_map(|excuse| excuse.rules).copied();
        Self(allowed.into_iter().filter_map(|id| id_of(id)).chain(contradicted).collect())
    }

    pub fn ids(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().copied()
    }

    /// An id that we do not know is passed over, as a later kubesmith may have written the manifest.
    pub(super) fn add(&mut self, ids: &BTreeSet<String>) {
        self.0.extend(ids.iter().filter_map(|id| id_of(id)));
    }

    pub fn covers(&self, rule: &str) -> bool {
        self.0.contains(rule)
    }
}
