//! What changed in each channel, and what it held at a time.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::manifest::catalog::Catalog;
use crate::manifest::log::{Deed, Holdings, Log, Logged, Reason};
use crate::model::{Channel, ChannelPattern, DistroId, Time, When};
use crate::release::gate::Seal;
use crate::release::repo::Sealed;
use crate::release::sign;
use crate::release::store::{Place, RepoStore};

/// What one run did to one channel, on all its distros.
#[derive(Serialize)]
pub struct Event {
    pub time: Time,
    pub channel: Channel,
    #[serde(flatten)]
    pub deed: Deed,
    pub fingerprint: Option<String>,
    pub resigned: bool,
    pub added: Vec<ChannelFile>,
    pub removed: Vec<ChannelFile>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct ChannelFile {
    pub channel: Channel,
    pub distro: DistroId,
    pub file: RelativePath,
    pub package: String,
    pub version: String,
    /// The version without the distro's tag, which is the same on every distro.
    #[serde(skip)]
    pub common_version: String,
    pub unsigned_sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

/// A repository whose catalog matches its signature.
pub(super) struct Opened {
    pub place: Place,
    pub catalog: Catalog,
    pub log: Log,
}

impl Opened {
    /// Ours, in the channels that match.
    pub fn all_in(store: &RepoStore, channel: Option<&ChannelPattern>) -> Result<Vec<Self>> {
        let open = |place: Place| {
            Ok(Sealed::read(store, &place, &[])?.map(|Sealed { catalog, seal, .. }| {
                let log = catalog.whole_log(seal.as_ref().map(Seal::fingerprint));
                Self { place, catalog, log }
            }))
        };
        let opened = sign::for_each(None, store.places_in(channel)?, open)?;
        let opened = Vec::from_iter(opened.into_iter().flatten());
        if opened.is_empty() {
            let message = format!("{} holds no such repository that kubesmith made", store.name());
            return Err(Error::input(message));
        }
        Ok(opened)
    }

    pub fn describe(&self, file: &RelativePath, logged: &Logged) -> ChannelFile {
        let Logged { package, version, unsigned_sha256, .. } = logged.clone();
        let tag = format!(".{}", self.catalog.distro.dist_tag);
        ChannelFile {
            channel: self.place.channel.clone(),
            distro: self.place.distro.clone(),
            file: file.clone(),
            package,
            common_version: version.strip_suffix(&tag).unwrap_or(&version).to_owned(),
            version,
            unsigned_sha256,
            reason: None,
        }
    }
}

/// Newest first.
pub fn log(store: &RepoStore, channel: Option<&ChannelPattern>) -> Result<Vec<Event>> {
    let mut events = BTreeMap::new();
    for opened in Opened::all_in(store, channel)? {
        let channel = &opened.place.channel;
        let mut holdings = Holdings::new();
        for entry in &opened.log.0 {
            let run = (entry.time, channel.clone(), entry.deed.clone(), entry.fingerprint.clone());
            let event = events.entry(run).or_insert_with(|| Event {
                time: entry.time,
                channel: channel.clone(),
                deed: entry.deed.clone(),
                fingerprint: entry.fingerprint.clone(),
                resigned: entry.resigned,
                added: Vec::new(),
                removed: Vec::new(),
            });
            for (file, reason) in &entry.removed {
                let described = holdings.get(file).map(|logged| opened.describe(file, logged));
                event
                    .removed
                    .extend(described.map(|it| ChannelFile { reason: Some(*reason), ..it }));
            }
            event.added.extend(entry.added.iter().map(|(file, it)| opened.describe(file, it)));
            entry.apply_to(&mut holdings);
        }
    }
    Ok(events.into_values().rev().collect())
}

/// All that the channels offered at the time that the user has spelled as `given`.
pub fn offered_at(
    store: &RepoStore,
    channel: Option<&ChannelPattern>,
    given: &str,
) -> Result<Vec<ChannelFile>> {
    let when = When::parse(given, Time(sign::now())).ok_or_else(|| {
        Error::input(format!("{given:?} is not a time"))
            .help(format!("write it like {}", When::SPELLINGS))
    })?;
    let mut files = Vec::new();
    for opened in Opened::all_in(store, channel)? {
        let holdings = held_at(&opened.place, &opened.log, when)?;
        files.extend(holdings.iter().map(|(file, logged)| opened.describe(file, logged)));
    }
    Ok(files)
}

/// A date will do only if the repository held the same all that day.
pub(super) fn held_at(place: &Place, log: &Log, when: When) -> Result<Holdings> {
    if when.first > Time(sign::now()) {
        return Err(Error::input(format!("{} is still to come", when.first))
            .help("a time with no offset is in UTC"));
    }
    let channel = &place.channel;
    let held = |time| {
        log.held_at(time).ok_or_else(|| {
            Error::input(format!("nothing says what {channel} held at {time}"))
                .help(format!("the log of {place} starts at {}", log.first_time()))
        })
    };
    let holdings = held(when.first)?;
    let changes = log.0.iter().filter(|it| !it.added.is_empty() || !it.removed.is_empty());
    let times = changes.map(|entry| entry.time).filter(|it| when.first < *it && *it <= when.last);
    let times = Vec::from_iter(times.map(|time| time.to_string()));
    if times.is_empty() {
        return Ok(holdings);
    }
    Err(Error::input(format!("{channel} changed during that day, at {}", times.join(" and ")))
        .help(format!("give a time too: {} is before that, and {} after", when.first, when.last)))
}
