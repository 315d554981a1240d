//! The keys that a run trusts. The key file in a repository is never one: whoever can replace the
//! packages can replace that too.

use crate::base::error::Result;
use crate::base::text;
use crate::config::Config;
use crate::format::openpgp::{Certificate, Key, key_file};
use crate::release::sign::Signer;

/// The key or subkey that signs a repository, and the certificate that it is part of.
#[derive(Clone)]
pub struct Seal {
    pub certificate: Certificate,
    pub key: Key,
}

impl Seal {
    pub fn of(signer: &Signer) -> Self {
        Self { certificate: signer.certificate().clone(), key: signer.key().clone() }
    }

    /// The primary key's, which is the one that people compare.
    pub fn fingerprint(&self) -> String {
        format!("{:X}", self.certificate.primary().fingerprint)
    }
}

pub struct TrustedKeys {
    /// Each list of `public-keys`. A release may have its own.
    configured: Vec<Vec<Certificate>>,
    /// From the command line.
    named: Vec<Certificate>,
}

impl TrustedKeys {
    pub(super) fn new(releases: &[&Config], named: Vec<Certificate>) -> Result<Self> {
        let mut configured = Vec::new();
        for release in releases {
            let mut certificates = Vec::new();
            for written in &release.file.repository.public_keys {
                let path = release.resolve(written);
                let certificate = text::read_bytes(&path, key_file::LIMIT as u64)
                    .and_then(|bytes| Certificate::parse(&path.display().to_string(), &bytes));
                certificates.push(certificate.map_err(|error| error.about(written.span))?);
            }
            configured.push(certificates);
        }
        Ok(Self { configured, named })
    }

    pub fn certificates(&self) -> impl Iterator<Item = &Certificate> {
        self.named.iter().chain(self.configured.iter().flatten())
    }

    /// Each trusted copy of `key`. A repository's own need not show that it has been revoked.
    pub fn copies_of<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Key> {
        copies_in(self.certificates(), key)
    }

    /// Whether we may sign what `key` has signed. A revoked key counts only if the user names it,
    /// since someone else may hold its secret.
    pub fn vouches_for(&self, key: &Key, ours: Option<&Certificate>) -> bool {
        let implied = self.configured.iter().flatten().chain(ours);
        let copies = Vec::from_iter(copies_in(implied, key));
        let is_live = !copies.is_empty() && copies.iter().all(|copy| !copy.is_revoked);
        is_live || copies_in(self.named.iter(), key).next().is_some()
    }

    /// Whether a kube-repo that was built from the config today would hold just these keys.
    pub fn are_configured(&self, fingerprints: &[String]) -> bool {
        let spelled = |key: &Key| format!("{:X}", key.fingerprint);
        self.configured.iter().any(|list| {
            let live = list.iter().flat_map(Certificate::keys).filter(|key| !key.is_revoked);
            let live = Vec::from_iter(live.map(spelled));
            fingerprints.iter().all(|fingerprint| live.contains(fingerprint))
                && list.iter().all(|it| fingerprints.contains(&spelled(it.primary())))
        })
    }
}

fn copies_in<'a>(
    certificates: impl Iterator<Item = &'a Certificate>,
    key: &'a Key,
) -> impl Iterator<Item = &'a Key> {
    certificates.flat_map(Certificate::keys).filter(|copy| copy.fingerprint == key.fingerprint)
}
