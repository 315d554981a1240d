//! The gate in front of every write. `channel check` asks the same rules.
//!
//! A change is judged on the state that it would leave, and is refused for a finding that the
//! present state has not. An old finding blocks nothing, so a broken repository can be repaired.
//! Only the rules about the run's own key apply always.

mod finding;
mod rules;
mod signers;
mod state;
mod trust;

use std::collections::BTreeSet;

pub use finding::{Finding, Refusal, Rule, Unchecked};
pub use signers::{Signed, check_signer, judge_signer, no_key, no_signature};
pub use state::{Offered, SignedBy, State};
pub use trust::{Seal, TrustedKeys};

use crate::base::error::Result;
use crate::config::Config;
use crate::format::openpgp::Certificate;
use crate::model::{Channel, ChannelPattern};
use crate::release::solve::Installable;
use finding::Breach;
use state::Case;

pub struct Gate {
    allowed: BTreeSet<Rule>,
    pub trusted: TrustedKeys,
    /// The names of the config's own packages, which no distro supplies.
    recipes: BTreeSet<String>,
    /// `require-verified`, of every release: a package in a channel no longer says which it came from.
    verified_channels: Vec<ChannelPattern>,
}

/// What the gate says of a change to one repository.
#[derive(Default)]
pub struct Judgement {
    pub refused: Vec<Finding>,
    /// Those that are old, allowed or in doubt.
    pub passed: Vec<Finding>,
}

impl Gate {
    /// `named` are the keys of `--old-key`, or of `channel check --public-key`.
    pub fn new(config: &Config, allowed: &[Rule], named: Vec<Certificate>) -> Result<Self> {
        let mut releases = config.releases(&[])?;
        releases.push(config);
        let mut recipes = BTreeSet::new();
        for (name, recipe) in releases.iter().flat_map(|release| &release.file.package) {
            recipes.insert(name.to_string());
            recipes.extend(recipe.name.iter().map(|name| name.to_string()));
        }
        Ok(Self {
            allowed: allowed.iter().copied().collect(),
            trusted: TrustedKeys::new(&releases, named)?,
            recipes,
            verified_channels: releases
                .iter()
                .flat_map(|release| release.file.repository.require_verified.clone())
                .collect(),
        })
    }

    /// A name covers the channels below it too, so that `stable` cannot be mistaken to mean `stable/{minor}`.
    pub fn requires_verified(&self, channel: &Channel) -> bool {
        let ends = channel.match_indices('/').map(|(end, _)| end).chain([channel.len()]);
        let mut names = ends.filter_map(|end| channel[..end].parse::<Channel>().ok());
        names.any(|name| self.verified_channels.iter().any(|pattern| pattern.matches(&name)))
    }

    pub fn allows(&self, rule: Rule) -> bool {
        self.allowed.contains(&rule)
    }

    pub fn passes(&self, finding: &Finding) -> bool {
        finding.rule.is_some_and(|rule| self.allows(rule))
    }

    /// Judges the step to `after`. A new repository has no `before`.
    pub fn judge(&self, before: Option<&State<'_>>, after: &State<'_>) -> Result<Judgement> {
        let breaches = self.breaches(after, before)?;
        let old = match before {
            Some(before) if !breaches.is_empty() => self.breaches(before, None)?,
            _ => Vec::new(),
        };
        let old = BTreeSet::from_iter(old.iter().map(Breach::identity));
        let is_refused = |breach: &Breach| {
            breach.is_certain && !self.allows(breach.rule) && !old.contains(&breach.identity())
        };
        let (refused, passed) = breaches.into_iter().partition(is_refused);
        Ok(Judgement { refused: Finding::gather(refused), passed: Finding::gather(passed) })
    }

    /// All that the rules find in a repository as it stands, allowed or not.
    pub fn check(&self, state: &State<'_>) -> Result<Vec<Finding>> {
        Ok(Finding::gather(self.breaches(state, None)?))
    }

    fn breaches(&self, state: &State<'_>, before: Option<&State<'_>>) -> Result<Vec<Breach>> {
        rules::apply(&Case {
            state,
            before,
            listings: Installable::all_in(state.catalog)?,
            trusted: &self.trusted,
            recipes: &self.recipes,
            requires_verified: self.requires_verified(&state.place.channel),
        })
    }
}
