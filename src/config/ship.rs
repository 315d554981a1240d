//! The `[ship]` table.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Config;
use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::model::{ChannelPattern, Distro, DistroId, Period};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ShipSpec {
    /// The repository: a folder, or s3://BUCKET/PREFIX.
    to: Option<String>,
    /// A build enters the first, and is promoted through the others. Default: [repository]'s channel.
    channels: Vec<Spanned<ChannelPattern>>,
    /// How long a package waits in one channel before the next, such as "3d". Default: not at all.
    soak: Option<Period>,
    /// How many versions of each package a channel keeps. Default: all.
    keep: Option<NonZeroUsize>,
}

/// The way that a release's packages take to their last channel.
#[derive(Clone, PartialEq)]
pub struct Route {
    pub store: PathBuf,
    /// There is at least one.
    pub channels: Vec<ChannelPattern>,
    pub soak: Option<Period>,
    pub keep: Option<NonZeroUsize>,
}

impl Config {
    pub fn route(&self) -> Result<Route> {
        let ShipSpec { to, channels, soak, keep } = &self.file.ship;
        let Some(to) = to.as_deref().map(str::trim).filter(|to| !to.is_empty()) else {
            return Err(Error::input("the config does not say where to publish").help(
                "under [ship] in kubesmith.toml, set `to` to a folder or to s3://BUCKET/PREFIX",
            ));
        };
        check_channels(channels)?;
        let mut channels: Vec<_> = channels.iter().map(|channel| channel.value.clone()).collect();
        if channels.is_empty() {
            channels.push(self.file.repository.channel.clone().unwrap_or_default());
        }
        let store = if to.contains("://") { to.into() } else { self.resolve(to) };
        Ok(Route { store, channels, soak: *soak, keep: *keep })
    }

    /// The distros to build for, so as to serve these hosts. If the config has `any-deb` or `any-rpm`
    /// and not a host's own distro, that serves it.
    pub fn distros_for_hosts(&self, hosts: &[Distro]) -> Result<Vec<Spanned<String>>> {
        let configured = self.distros()?.select(&self.file.distros)?;
        let is_configured = |id: &DistroId| configured.iter().any(|distro| distro.id == *id);
        let mut ids = Vec::new();
        for host in hosts {
            let any = DistroId::any(host.format);
            let takes_any = !is_configured(&host.id) && is_configured(&any);
            ids.push(if takes_any { any.to_string() } else { host.id.to_string() });
        }
        Ok(ids.into_iter().map(Into::into).collect())
    }
}

fn check_channels(channels: &[Spanned<ChannelPattern>]) -> Result<()> {
    for (index, channel) in channels.iter().enumerate() {
        let first = &channels[0];
        let error = if channels[..index].iter().any(|earlier| earlier.value == channel.value) {
            Error::input(format!("`channels` has {channel} twice"))
        } else if channel.has_minor() != first.has_minor() {
            Error::input(format!("only one of the channels {first} and {channel} has {{minor}}"))
                .help("put it in all of them, so that no node crosses a minor in a routine upgrade")
        } else if channel.of(None).is_snapshot() {
            Error::input(format!("{channel} is the name of a snapshot, which never changes"))
        } else {
            continue;
        };
        return Err(error.about(channel.span));
    }
    Ok(())
}
