//! All that one repository holds, so that adding a package need not read the others.
//!
//! It is published and signed with the rest. The next run signs whatever it lists, so that run
//! first checks its signature.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use super::log::Reason;
use super::log::{Deed, Holdings, Log, LogEntry, Logged};
use super::test_record::TestRecord;
use super::{SIGNATURE_SUFFIX, schema};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::model::{AdvisoryId, BaseUrl, Brand, Channel, Distro, DistroId, Priority, Series, Time};

pub const FILE: &str = "kubesmith-catalog.json";
pub const LIMIT: u64 = 256 << 20;
const SCHEMA: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Catalog {
    schema: u32,
    #[serde(with = "super::stored::distro")]
    pub distro: Distro,
    /// That of the indexes, in seconds since 1970.
    pub date: u32,
    /// That of the key's self-signature when every package was last signed.
    pub key_date: Option<u32>,
    /// The indexes that are named by their digest.
    pub indexes: Vec<RelativePath>,
    /// Kept for a client or cache that still has the last `InRelease` or `repomd.xml`.
    pub previous_indexes: Vec<RelativePath>,
    /// Those that were replaced lately, with the time from which the next change deletes them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub old_indexes: BTreeMap<RelativePath, u32>,
    /// By file name.
    pub packages: BTreeMap<RelativePath, Published>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Brand>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Brand>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub codename: Option<Brand>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<BaseUrl>,
    /// The one that its ready `kubernetes.repo` was written with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// Whether apt has an `InRelease`, which not every signer can make.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clearsigned: bool,
    /// Withdrawn, pruned or rolled back, so that no later run brings them back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_out: Vec<KeptOut>,
    /// Withdrawn from the whole store, so that no other channel takes them on either.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<KeptOut>,
    /// Files that no index lists, with the time from which they may be deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub expiring: BTreeMap<RelativePath, u32>,
    /// What the run that wrote this catalog was to delete, in case it was cut short.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub dropped: BTreeSet<RelativePath>,
    /// Read it through `whole_log`, as an older catalog has none.
    #[serde(default, skip_serializing_if = "Log::is_empty")]
    pub log: Log,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Published {
    pub package: String,
    pub version: String,
    pub size: u64,
    pub sha256: String,
    pub unsigned_sha256: String,
    /// An imported package has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest_sha256: Option<String>,
    /// Its manifest's digest of what was asked for. 0.1.0 and 0.2.0 recorded none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked_sha256: Option<String>,
    /// Where it lies, if a cache may hold other bytes under its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<RelativePath>,
    /// The end of its release field, where that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dist_tag: Option<DistroId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subscribes: Option<Subscribes>,
    /// If it subscribes a node: when each of its keys expires, by fingerprint, for those that do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_expiry: Option<BTreeMap<String, u64>>,
    /// The one Kubernetes minor that it is for, where that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes_minor: Option<Series>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_source: bool,
    /// Its SBOM, provenance and record, and a `.dsc`'s tarballs: the digest of each, by its path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub attached: BTreeMap<RelativePath, String>,
    /// Those of its changelog's entries that mend a flaw.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advisories: Vec<Advisory>,
    /// What `verify` has found.
    #[serde(default, skip_serializing_if = "TestRecord::is_empty")]
    pub verified: TestRecord,
    /// Its part of each index, by the index's name.
    pub index: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advisory {
    /// The one that first had the fixes.
    pub version: String,
    /// In seconds since 1970.
    pub time: u32,
    pub changes: Vec<String>,
    pub fixes: Vec<AdvisoryId>,
}

/// What a package such as kube-repo tells a node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subscribes {
    pub channel: Channel,
    pub origin: Brand,
    pub fingerprints: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct KeptOut {
    pub file: RelativePath,
    pub package: String,
    pub version: String,
    pub dist_tag: DistroId,
    pub unsigned_sha256: String,
    /// `None` where it was not recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// For a withdrawal that holds on every distro: its version without the distro's part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub common_version: Option<String>,
    /// Nodes may have it still.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subscribes: Option<Subscribes>,
    /// All that it takes to offer it again, for as long as its file stays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<Published>,
}

impl Subscribes {
    /// Whether the two give a node the same keys and the same origin.
    pub fn is_like(&self, other: &Self) -> bool {
        self.origin == other.origin
            && BTreeSet::from_iter(&self.fingerprints) == BTreeSet::from_iter(&other.fingerprints)
    }
}

impl KeptOut {
    pub fn is(&self, name: &RelativePath, published: &Published) -> bool {
        self.file == *name && self.unsigned_sha256 == published.unsigned_sha256
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.file == other.file && self.unsigned_sha256 == other.unsigned_sha256
    }
}

impl Published {
    pub fn path<'a>(&'a self, name: &'a RelativePath) -> &'a RelativePath {
        self.location.as_ref().unwrap_or(name)
    }

    /// What is attached to it, its manifest, and that one's signature.
    pub fn companions(&self) -> Vec<String> {
        let manifest = self.manifest_sha256.as_deref().map(manifest_file);
        manifest
            .into_iter()
            .flat_map(|file| [format!("{file}{SIGNATURE_SUFFIX}"), file])
            .chain(self.attached.keys().map(ToString::to_string))
            .collect()
    }
}

impl Catalog {
    pub fn new(distro: Distro, key_date: Option<u32>) -> Self {
        Self {
            schema: SCHEMA,
            distro,
            date: 0,
            key_date,
            indexes: Vec::new(),
            previous_indexes: Vec::new(),
            old_indexes: BTreeMap::new(),
            packages: BTreeMap::new(),
            origin: None,
            label: None,
            codename: None,
            base_url: None,
            priority: None,
            clearsigned: false,
            kept_out: Vec::new(),
            withdrawn: Vec::new(),
            expiring: BTreeMap::new(),
            dropped: BTreeSet::new(),
            log: Log::default(),
        }
    }

    pub fn parse(label: &str, bytes: &[u8]) -> Result<Self> {
        // We write no CR, and a signature covers every byte.
        if bytes.windows(2).any(|it| it == b"\r\n") {
            return Err(Error::input(format!(
                "{label} has CRLF line ends, so its repository was converted as text"
            ))
            .help(
                "if it is kept in git, put `* -text` in its .gitattributes and check it out again",
            ));
        }
        let damaged = |error| {
            Error::input(format!("{label}: it is damaged: {error}"))
                .help("restore it from a copy of the repository")
        };
        schema::from_json(label.as_ref(), bytes, SCHEMA, &damaged)
    }

    pub fn tag_of<'a>(&'a self, published: &'a Published) -> &'a DistroId {
        published.dist_tag.as_ref().unwrap_or(&self.distro.dist_tag)
    }

    /// The source packages that any of these files were built from.
    pub fn sources_of(&self, files: &BTreeSet<RelativePath>) -> Vec<RelativePath> {
        let versions = BTreeSet::from_iter(
            files
                .iter()
                .filter_map(|it| self.packages.get(it))
                .map(|it| (&it.package, &it.version)),
        );
        let sources = self
            .packages
            .iter()
            .filter(|(_, it)| it.is_source && versions.contains(&(&it.package, &it.version)));
        sources.map(|(name, _)| name.clone()).collect()
    }

    /// Whether it offers these very bytes under this name, or once did.
    pub fn has_had(&self, name: &RelativePath, published: &Published) -> bool {
        self.packages.get(name).is_some_and(|it| it.unsigned_sha256 == published.unsigned_sha256)
            || self.kept_out.iter().any(|it| it.is(name, published))
    }

    /// Drops the record of each pruned package whose file no longer stays.
    pub fn forget_deleted(&mut self) {
        for KeptOut { file, record, .. } in &mut self.kept_out {
            record.take_if(|record| !self.expiring.contains_key(record.path(file)));
        }
    }

    /// Keeps each of the `earlier` indexes that is no longer in use for `grace` seconds from `now`.
    pub fn retire_indexes(&mut self, earlier: Vec<RelativePath>, now: u32, grace: u32) {
        for name in earlier {
            self.old_indexes.entry(name).or_insert(now.saturating_add(grace));
        }
        self.old_indexes.retain(|name, due| *due > now && !self.indexes.contains(name));
    }

    /// What it offers, as its log would list it.
    pub fn holdings(&self) -> Holdings {
        let logged = |published: &Published| Logged {
            package: published.package.clone(),
            version: published.version.clone(),
            unsigned_sha256: published.unsigned_sha256.clone(),
            subscribes: published.subscribes.is_some(),
        };
        self.packages.iter().map(|(name, it)| (name.clone(), logged(it))).collect()
    }

    /// Its log or, if it has none yet, the entry that will start one. `signer` is its key's fingerprint.
    pub fn whole_log(&self, signer: Option<String>) -> Log {
        if !self.log.is_empty() {
            return self.log.clone();
        }
        Log(vec![LogEntry {
            time: Time(self.date),
            deed: Deed::Start,
            fingerprint: signer,
            added: self.holdings(),
            ..LogEntry::default()
        }])
    }

    /// One that names a file, and says nothing of why it is out.
    pub fn bare_entry(&self, name: &RelativePath, logged: &Logged) -> KeptOut {
        KeptOut {
            file: name.clone(),
            package: logged.package.clone(),
            version: logged.version.clone(),
            dist_tag: self.distro.dist_tag.clone(),
            unsigned_sha256: logged.unsigned_sha256.clone(),
            reason: None,
            common_version: None,
            subscribes: None,
            record: None,
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let bytes = serde_json::to_vec_pretty(self).map_err(Error::machine)?;
        if bytes.len() as u64 > LIMIT {
            let message =
                format!("the catalog for {} would pass its limit of 256 MiB", self.distro.id);
            return Err(
                Error::input(message).help("prune old versions, or start another --channel")
            );
        }
        Ok(bytes)
    }

    /// Every package's part of the index called `name`.
    pub fn parts_of(&self, name: &str) -> impl Iterator<Item = &str> {
        let parts = self.packages.values().filter_map(move |package| package.index.get(name));
        parts.map(String::as_str)
    }

    pub fn manifest_digests(&self) -> BTreeSet<String> {
        let packages = self.packages.values();
        packages.filter_map(|package| package.manifest_sha256.clone()).collect()
    }

    /// The files whose names come and go. One that drops off this list is deleted.
    pub fn files(&self) -> BTreeSet<String> {
        let packages = self.packages.iter().map(|(name, it)| it.path(name));
        let indexes =
            self.indexes.iter().chain(&self.previous_indexes).chain(self.old_indexes.keys());
        let listed = packages.chain(indexes).chain(self.expiring.keys()).map(ToString::to_string);
        let pruned = self.kept_out.iter().filter_map(|it| it.record.as_ref());
        listed.chain(self.packages.values().chain(pruned).flat_map(Published::companions)).collect()
    }
}

pub fn manifest_file(sha256: &str) -> String {
    format!("manifests/{sha256}.json")
}
