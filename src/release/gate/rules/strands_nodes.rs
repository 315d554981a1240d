//! A node has its address and keys from kube-repo, and gets the next ones only as an upgrade of it.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::format::openpgp::Key;
use crate::manifest::catalog::{Catalog, Published, Subscribes};
use crate::model::{Channel, Format, PackageVersion};
use crate::release::gate::finding::{Breach, Rule};
use crate::release::gate::state::{Case, SignedBy, State};
use crate::release::sign;

/// A package such as kube-repo.
struct Subscriber<'a> {
    file: &'a RelativePath,
    package: &'a str,
    version: PackageVersion,
    subscribes: &'a Subscribes,
    key_expiry: Option<&'a BTreeMap<String, u64>>,
    /// False if it was withdrawn or pruned. Nodes may have it all the same.
    is_published: bool,
}

pub fn check(case: &Case<'_>) -> Result<Vec<Breach>> {
    let state = case.state;
    let all = Subscriber::all_in(state.catalog);
    let mut breaches = Vec::new();
    if let Some(own) = all.iter().find(|it| it.is_published && it.serves(state)) {
        breaches.extend(lacks_key(own, state));
        breaches.extend(expires_sooner(own, state));
        breaches.extend(pins_another_origin(own, state));
    }
    breaches.extend(moves_nodes(&all, state));
    if let Some(before) = case.before {
        if breaches.iter().all(|breach| !breach.kind.starts_with(LACKS_KEY)) {
            breaches.extend(key_comes_too_soon(before, state));
        }
        breaches.extend(no_upgrades(case, before, &all));
    }
    Ok(breaches)
}

const LACKS_KEY: &str = "lacks key";

fn lacks_key(own: &Subscriber<'_>, state: &State<'_>) -> Option<Breach> {
    let package = own.package;
    match state.signed_by {
        SignedBy::Nobody => {
            let problem = "would have nodes check signatures, and the repository has none";
            Some(own.breach(problem.to_owned(), "sign the repository".to_owned()).of_kind("no key"))
        }
        SignedBy::Key(key) if !own.has(key) => {
            let problem = format!("would lock nodes out: it lacks the {} that signs", key.name());
            let remedy = format!(
                "add that key to `public-keys`, and publish {package} again under a key that nodes \
                 have; sign with the new one only when they have upgraded"
            );
            Some(own.breach(problem, remedy).of_kind(format!("{LACKS_KEY} {}", key.name())))
        }
        SignedBy::Key(_) | SignedBy::Unknown => None,
    }
}

fn expires_sooner(own: &Subscriber<'_>, state: &State<'_>) -> Option<Breach> {
    let SignedBy::Key(key) = state.signed_by else {
        return None;
    };
    let theirs = *own.key_expiry?.get(&fingerprint(key))?;
    if key.expires.is_some_and(|ours| ours <= theirs) {
        return None;
    }
    let problem = format!(
        "would lock nodes out on {}, when its copy of {} expires, though that key has been extended",
        sign::date(theirs),
        key.name()
    );
    let remedy = format!(
        "export the key again to its file in `public-keys`, build {}, and publish that first or in this run",
        own.package
    );
    Some(own.breach(problem, remedy).of_kind(format!("expiry of {}", key.name())))
}

fn pins_another_origin(own: &Subscriber<'_>, state: &State<'_>) -> Option<Breach> {
    let pinned = &own.subscribes.origin;
    let real = match state.place.format {
        Format::Deb => state.catalog.origin.clone().unwrap_or_default(),
        Format::Rpm => return None,
    };
    if real == *pinned {
        return None;
    }
    let problem = format!("would pin the origin `{pinned}`, and the repository's is `{real}`");
    let remedy = format!("set `origin = \"{real}\"` under [repository], and build it again");
    Some(own.breach(problem, remedy).of_kind("origin"))
}

/// Another channel's kube-repo may wait here to be promoted, unless it is an upgrade of this channel's.
fn moves_nodes(all: &[Subscriber<'_>], state: &State<'_>) -> Option<Breach> {
    let own = all.iter().rfind(|it| it.serves(state))?;
    let newest = all.iter().find(|it| it.is_published && it.package == own.package)?;
    if newest.serves(state) || !newest.is_above(own, state.place.format) {
        return None;
    }
    let other = &newest.subscribes.channel;
    let problem = format!("would move the nodes of {} to {other}", state.place.channel);
    let remedy = format!(
        "publish it only to {other}, or with a newer one for this channel; if it is here already, \
         withdraw it from this channel"
    );
    Some(newest.breach(problem, remedy).of_kind("moves"))
}

/// Nodes cannot fetch a kube-repo that is signed with the very key that it brings.
fn key_comes_too_soon(before: &State<'_>, state: &State<'_>) -> Option<Breach> {
    let (SignedBy::Key(old), SignedBy::Key(new)) = (before.signed_by, state.signed_by) else {
        return None;
    };
    if old.fingerprint == new.fingerprint {
        return None;
    }
    let earlier = Subscriber::all_in(before.catalog);
    let own = earlier.iter().filter(|it| it.serves(state));
    let Some(held) = own.min_by_key(|it| !it.is_published) else {
        let problem = format!(
            "the channel has no kube-repo, so nothing tells whether its nodes have {}",
            new.name()
        );
        let remedy = "give each node that key".to_owned();
        return Some(Breach::new(Rule::StrandsNodes, None, problem, remedy).in_doubt());
    };
    if held.has(new) {
        return None;
    }
    let problem = format!("is what nodes have now, and it lacks the new {}", new.name());
    let remedy = format!(
        "first publish a {} with both keys under the old one, and wait until every node has upgraded",
        held.package
    );
    Some(held.breach(problem, remedy).of_kind("too soon"))
}

/// The kube-repo that the user means nodes to have must be the newest, or say the same as the newest.
fn no_upgrades(case: &Case<'_>, before: &State<'_>, all: &[Subscriber<'_>]) -> Vec<Breach> {
    let mut meant = Vec::new();
    for offered in case.state.offered {
        let Some(subscriber) = Subscriber::of(&offered.name, &offered.record) else {
            continue;
        };
        // To drop the newest key may give the very file that was published before that key came.
        let is_new = !before.catalog.has_had(&offered.name, &offered.record);
        if is_new || case.trusted.are_configured(&subscriber.subscribes.fingerprints) {
            meant.push(subscriber);
        }
    }
    Subscriber::sort(&mut meant, case.state.place.format);

    let mut seen = BTreeSet::new();
    let mut breaches = Vec::new();
    for wanted in meant.iter().filter(|it| seen.insert(it.line())) {
        let newest = all.iter().find(|it| it.line() == wanted.line());
        if let Some(newest) = newest.filter(|it| !it.subscribes.is_like(wanted.subscribes)) {
            let problem = format!(
                "would never reach nodes: it has other keys or another origin than the published {}, \
                 and is no upgrade of that",
                newest.version
            );
            breaches.push(wanted.breach(problem, wanted.way_above(newest)).of_kind("no upgrade"));
        }
    }
    breaches
}

fn fingerprint(key: &Key) -> String {
    format!("{:X}", key.fingerprint)
}

impl<'a> Subscriber<'a> {
    fn of(file: &'a RelativePath, published: &'a Published) -> Option<Self> {
        Some(Self {
            file,
            package: &published.package,
            version: PackageVersion::new(&published.version),
            subscribes: published.subscribes.as_ref()?,
            key_expiry: published.key_expiry.as_ref(),
            is_published: true,
        })
    }

    /// All that nodes may have, newest first.
    fn all_in(catalog: &'a Catalog) -> Vec<Self> {
        let published = catalog.packages.iter().filter_map(|(file, it)| Self::of(file, it));
        let kept_out = catalog.kept_out.iter().filter_map(|it| {
            Some(Self {
                file: &it.file,
                package: &it.package,
                version: PackageVersion::new(&it.version),
                subscribes: it.subscribes.as_ref()?,
                key_expiry: None,
                is_published: false,
            })
        });
        // Of two with one version, the one that was out first is the one that nodes keep.
        let mut all = Vec::from_iter(kept_out.chain(published));
        Self::sort(&mut all, catalog.distro.format);
        all
    }

    fn sort(all: &mut [Self], format: Format) {
        all.sort_by(|a, b| b.version.cmp_in(&a.version, format));
    }

    /// Those of one line are versions of each other.
    fn line(&self) -> (&'a str, &'a Channel) {
        (self.package, &self.subscribes.channel)
    }

    fn serves(&self, state: &State<'_>) -> bool {
        self.subscribes.channel == state.place.channel
    }

    fn has(&self, key: &Key) -> bool {
        self.subscribes.fingerprints.contains(&fingerprint(key))
    }

    fn is_above(&self, other: &Self, format: Format) -> bool {
        self.version.cmp_in(&other.version, format).is_gt()
    }

    /// The lines of the config that make it an upgrade of `newest`.
    fn way_above(&self, newest: &Self) -> String {
        let PackageVersion { upstream, release, .. } = &newest.version;
        let digits = release.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let revision = digits.parse::<u64>().unwrap_or_default().saturating_add(1);
        let mut lines = format!("`revision = \"{revision}\"`");
        if self.version.upstream != *upstream {
            lines = format!("`version = \"{upstream}\"` and {lines}");
        }
        format!("set {lines} under [package.{}], and build it again", self.package)
    }

    fn breach(&self, problem: String, remedy: String) -> Breach {
        Breach::new(Rule::StrandsNodes, Some(self.file), problem, remedy)
    }
}
