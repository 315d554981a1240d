//! How kubelet comes by the certificate that it shows to its cluster.

use super::kubeconfig::Kubeconfig;
use super::pem::{Certificate, PemFile};
use crate::model::Origin;
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

pub struct ClientSettings {
    pub kubeconfig: String,
    pub bootstrap: Option<String>,
    pub certificate_folder: String,
    pub rotates: bool,
}

#[derive(Default)]
pub struct Client {
    /// What makes kubelet exit, or keeps us from telling.
    pub refusal: Option<Finding>,
    /// What it runs with, and cannot reach its cluster with.
    pub handicap: Option<Finding>,
    /// The one that it needs in order to start and be let in.
    pub certificate: Option<Certificate>,
    /// The last to expire of those that it trusts.
    pub authority: Option<Certificate>,
    /// Whether kubelet itself replaces `certificate` in time.
    pub is_renewed: bool,
    /// Whether it passes over its kubeconfig, and asks for another with the bootstrap file.
    pub bootstraps: bool,
}

impl Client {
    pub fn of(tree: &Tree, settings: &ClientSettings) -> Self {
        let mut client = Self::default();
        client.refusal = client.follow(tree, settings).err();
        client
    }

    fn follow(&mut self, tree: &Tree, settings: &ClientSettings) -> Result<(), Finding> {
        let current = format!("{}/kubelet-client-current.pem", settings.certificate_folder);
        let rotated = PemFile::read(tree, &current).filter(|_| settings.rotates);
        let own = Kubeconfig::load(tree, &settings.kubeconfig);
        if let Ok(own) = &own {
            self.note_certificates(own);
            let named = own.certificate.as_ref().map(|file| tree.resolve(&file.origin.file));
            // With a bootstrap file to insist on, kubelet goes by the certificate of its kubeconfig.
            let follows_rotation =
                settings.bootstrap.is_none() || named == Some(tree.resolve(&current));
            self.is_renewed = settings.rotates && follows_rotation;
        }

        let mut in_use = own;
        if let Some(bootstrap) = &settings.bootstrap
            && let Err(obstacle) = still_valid(&in_use, &settings.kubeconfig)
        {
            if obstacle.ground == Ground::Unchecked {
                return Err(obstacle);
            }
            let sound = Kubeconfig::load(tree, bootstrap);
            in_use = sound.map_err(|failure| with_no_way_back(obstacle, failure, bootstrap));
            self.bootstraps = in_use.is_ok();
        }
        let in_use = in_use?;
        in_use.bad_trust.clone().map_or(Ok(()), Err)?;
        if settings.rotates {
            self.rotate(&in_use, rotated.as_ref())
        } else {
            self.connect(&in_use)
        }
    }

    fn note_certificates(&mut self, own: &Kubeconfig) {
        let trusted = own.authority.iter().flat_map(PemFile::certificates).flatten();
        self.authority = trusted.max_by_key(|certificate| certificate.end);
        self.certificate = own.certificate.iter().flat_map(PemFile::certificates).next().flatten();
    }

    /// With rotation, a certificate that kubelet has stored comes before the kubeconfig's.
    fn rotate(&mut self, in_use: &Kubeconfig, rotated: Option<&PemFile>) -> Result<(), Finding> {
        if let Some(rotated) = rotated {
            let stored = rotated.paired_with(rotated).map_err(|finding| {
                if !self.bootstraps {
                    return finding;
                }
                finding.remedy("delete it and restart kubelet, which then asks for another")
            })?;
            if !stored.has_expired() {
                if self.is_renewed {
                    self.certificate = Some(stored);
                }
                return Ok(());
            }
        }
        if self.bootstraps || (rotated.is_some() && in_use.has_pair_of_files()) {
            return Ok(());
        }
        let halves = [&in_use.certificate, &in_use.key];
        let is_embedded = halves.iter().all(|half| half.as_ref().is_some_and(PemFile::is_embedded));
        if is_embedded || in_use.has_pair_of_files() {
            in_use.pair()?;
        }
        Ok(())
    }

    fn connect(&mut self, in_use: &Kubeconfig) -> Result<(), Finding> {
        in_use.bad_login.clone().map_or(Ok(()), Err)?;
        match in_use.pair() {
            Err(finding) if in_use.has_pair_of_files() => self.handicap = Some(finding),
            other => drop(other?),
        }
        Ok(())
    }
}

/// kubelet turns to the bootstrap file unless its own has a sound certificate that has not expired.
fn still_valid(own: &Result<Kubeconfig, Finding>, path: &str) -> Result<(), Finding> {
    let own = own.as_ref().map_err(Finding::clone)?;
    own.bad_trust.clone().map_or(Ok(()), Err)?;
    let Some(file) = &own.certificate else {
        let message = format!("{path} has no client certificate");
        let remedy = "restore the bootstrap file, or delete --bootstrap-kubeconfig";
        return Err(Ground::BadValue.at(&Origin::whole(path), message).remedy(remedy));
    };
    if !own.has_pair_of_files() {
        own.pair()?;
    }
    let chain = file.sound_certificates().ok_or_else(|| file.lacks("certificate"))?;
    match chain.iter().find(|certificate| certificate.has_expired()) {
        Some(Certificate { origin, end, .. }) => {
            Err(Ground::Expired
                .at(origin, format!("kubelet's client certificate expired at {end}")))
        }
        None => Ok(()),
    }
}

fn with_no_way_back(obstacle: Finding, failure: Finding, bootstrap: &str) -> Finding {
    if failure.ground == Ground::Unchecked {
        return failure;
    }
    let message = format!("{}, and there is no sound {bootstrap} to join with", obstacle.message);
    Finding { message, ..obstacle }
}
