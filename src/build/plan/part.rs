//! Plans for a part of a build, so that what is published already need not be written again.

use std::collections::BTreeSet;

use super::Plan;
use crate::base::error::Result;
use crate::model::{ChannelPattern, DistroId, Source};

impl Plan {
    /// Whether a package of this table subscribes a node, as kube-repo does.
    pub fn is_subscriber(&self, recipe: &str) -> bool {
        self.settings.recipe(recipe).is_some_and(|it| it.per_channel == Some(true))
    }

    /// Only the packages that subscribe a node, made for another channel. `None` if there are none.
    pub fn subscribers_for(&self, channel: &ChannelPattern) -> Result<Option<Self>> {
        let sources = self.sources.iter().filter(|source| self.is_subscriber(&source.package));
        let sources: Vec<Source> = sources.cloned().collect();
        let mut settings = self.settings.clone();
        let Some(publication) = settings.publication.as_mut().filter(|_| !sources.is_empty())
        else {
            return Ok(None);
        };
        publication.channel = channel.clone();
        Self::new(settings, sources).map(Some)
    }

    /// Only the packages of these tables, for these distros. They keep their bytes.
    pub fn part(&self, recipes: &BTreeSet<&str>, distros: &BTreeSet<&DistroId>) -> Result<Self> {
        let mut settings = self.settings.clone();
        settings.distros.retain(|distro| distros.contains(&distro.id));
        let sources = self.sources.iter().filter(|source| recipes.contains(&*source.package));
        Self::new(settings, sources.cloned().collect())
    }
}
