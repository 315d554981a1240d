//! The `[repository]` table, and what a package that subscribes a node takes from it.

use std::path::Path;

use pgp::composed::PublicOrSecret;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::base::text;
use crate::format::openpgp::{Certificate, Key, key_file};
use crate::model::{BaseUrl, Brand, ChannelPattern, Format, Line, PackageVersion, SourceVersion};

/// The built-in package that takes its version from the keys.
pub const SUBSCRIBER: &str = "kube-repo";

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RepositorySpec {
    /// Where the repository is served.
    pub base_url: Option<BaseUrl>,
    /// The files of the keys that kube-repo has nodes trust.
    pub public_keys: Vec<Spanned<String>>,
    /// Where `repo` publishes, and kube-repo subscribes. Default: "{minor}".
    pub channel: Option<ChannelPattern>,
    /// What apt calls the publisher. Default: "kubesmith".
    pub origin: Option<Brand>,
    /// What clients call the repository.
    pub label: Option<Brand>,
    /// What apt's pins and unattended-upgrades match as `n=` or `codename=`.
    pub codename: Option<Brand>,
    /// Dependencies that the nodes' own distros supply, beside those that kubesmith knows.
    pub distro_supplies: Vec<Line>,
    /// The channels that take only packages that have passed `verify`.
    pub require_verified: Vec<ChannelPattern>,
}

/// A `[repository]` with a URL and keys.
#[derive(Clone, Debug)]
pub struct Publication {
    pub base_url: BaseUrl,
    pub channel: ChannelPattern,
    pub origin: Brand,
    pub label: Option<Brand>,
    /// Armoured, one after another.
    pub keys: String,
    /// Of each key and subkey.
    pub fingerprints: Vec<String>,
    /// What the keys make of kube-repo's.
    pub version: SourceVersion,
}

impl RepositorySpec {
    /// `None` if the URL or the keys are missing.
    pub(super) fn publication(&self, folder: &Path) -> Result<Option<Publication>> {
        let Some(base_url) = self.base_url.clone().filter(|_| !self.public_keys.is_empty()) else {
            return Ok(None);
        };
        let mut keys = Vec::new();
        let mut fingerprints = Vec::new();
        let mut newest = 0;
        for written in &self.public_keys {
            let certificate = public_key(&folder.join(written.trim()))
                .map_err(|error| error.about(written.span))?;
            // Some clients refuse a whole key for one subkey that is bound with SHA-1.
            let is_kept =
                |key: &Key| !key.is_revoked && (key.is_primary || !key.is_bound_with_sha1);
            keys.extend(certificate.armoured(is_kept)?);
            for key in certificate.keys() {
                // A revoked subkey counts too, or revoking the newest one would lower the version.
                newest = newest.max(key.since);
                if is_kept(key) {
                    fingerprints.push(format!("{:X}", key.fingerprint));
                }
            }
        }
        let version = version_of(newest, fingerprints.len())?;
        Ok(Some(Publication {
            base_url,
            channel: self.channel.clone().unwrap_or_default(),
            origin: self.origin.clone().unwrap_or_default(),
            label: self.label.clone(),
            keys: text::decode_lossy(&keys),
            fingerprints,
            version,
        }))
    }
}

impl Publication {
    /// A `version` in kube-repo's table is only a floor, so that the next new key still rises above it.
    pub(super) fn version_above(
        &self,
        floor: Option<Spanned<SourceVersion>>,
    ) -> Spanned<SourceVersion> {
        let ordered = |version: &SourceVersion| PackageVersion::new(&version.in_package());
        match floor {
            Some(floor) if ordered(&floor).cmp_in(&ordered(&self.version), Format::Rpm).is_gt() => {
                floor
            }
            _ => self.version.clone().into(),
        }
    }
}

/// The time of the newest self-signature, so that a new or extended key is an upgrade, and then a number that
/// rises as the keys become fewer, so that dropping an older key is one too. The keys alone cannot order
/// every change: the gate refuses the rest, and names the remedy.
fn version_of(newest_signature: u32, key_count: usize) -> Result<SourceVersion> {
    let time = jiff::Timestamp::from_second(newest_signature.into()).map_err(Error::input)?;
    let fewness = 100_usize.saturating_sub(key_count);
    format!("{}.k{fewness}", time.strftime("%Y%m%d.%H%M%S")).parse()
}

fn public_key(path: &Path) -> Result<Certificate> {
    let key = key_file::parse_key(&text::read_bytes(path, key_file::LIMIT as u64)?);
    let certificate = key.and_then(|key| match key {
        PublicOrSecret::Secret(_) => {
            Err(Error::input("it is a secret key, which belongs in no config")
                .help("name its public half, from `gpg --armor --export`"))
        }
        public => Certificate::new(&public),
    });
    let certificate = certificate.map_err(|error| error.context(path.display()))?;
    if certificate.primary().is_revoked {
        return Err(
            Error::input(format!("{} is revoked", path.display())).help("take it off the list")
        );
    }
    Ok(certificate)
}
