//! Where a repository lies in its store: `CHANNEL/DISTRO/FORMAT`, or `CHANNEL/FORMAT` for any distro.

use std::fmt;

use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::{self, Catalog};
use crate::model::{Channel, Distro, DistroId, Format};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub channel: Channel,
    pub distro: DistroId,
    pub format: Format,
}

impl Place {
    /// Tells `CHANNEL/FORMAT` from `CHANNEL/DISTRO/FORMAT`, with no need to read a catalog.
    pub const ANY_DISTRO_MARKER: &str = "kubesmith-any-distro";

    pub fn of(channel: &Channel, distro: &Distro) -> Self {
        Self { channel: channel.clone(), distro: distro.id.clone(), format: distro.format }
    }

    /// `has` tells whether the folder holds a file. `None` for the likes of `.git` and `lost+found`.
    pub fn named(folder: &str, has: impl Fn(&str) -> bool) -> Option<Self> {
        let (rest, format) = folder.rsplit_once('/')?;
        let format = Format::ALL.into_iter().find(|it| it.to_string() == format)?;
        let (channel, distro) = if has(Self::ANY_DISTRO_MARKER) {
            (rest, DistroId::any(format))
        } else {
            let (channel, distro) = rest.rsplit_once('/')?;
            (channel, distro.parse().ok()?)
        };
        let place = Self { channel: channel.parse().ok()?, distro, format };
        (place.to_string() == folder).then_some(place)
    }

    /// Whether they are two repositories with one folder, or one lies inside the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        let own = format!("{self}/");
        let theirs = format!("{other}/");
        self != other && (own.starts_with(&theirs) || theirs.starts_with(&own))
    }

    /// Refuses another distro's, which is what a lost marker or a clash of the two layouts would give.
    pub fn parse_catalog(&self, label: &str, bytes: &[u8]) -> Result<Catalog> {
        let catalog = Catalog::parse(label, bytes)?;
        let found = &catalog.distro.id;
        if found.is_any() == self.distro.is_any() {
            return Ok(catalog);
        }
        let error = Error::input(format!("{label} is for {found}, not for {}", self.distro));
        Err(if found.is_any() {
            let marker = Self::ANY_DISTRO_MARKER;
            error.help(format!(
                "choose another channel, or if {marker} is lost, make an empty one there"
            ))
        } else {
            error.help("choose another channel")
        })
    }

    pub fn file(&self, name: &str) -> Result<RelativePath> {
        format!("{self}/{name}").parse()
    }

    /// Any repository has one of these, whoever made it.
    pub fn landmarks(&self) -> &'static [&'static str] {
        match self.format {
            Format::Deb => &[catalog::FILE, "Release", "Packages", "Packages.gz"],
            Format::Rpm => &[catalog::FILE, "repodata/repomd.xml"],
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.channel.folder(&self.distro, self.format))
    }
}
