//! Who signed a repository, and whether a run's key may carry on from there.

use std::collections::BTreeSet;

use crate::base::error::{Blame, Error, Result};
use crate::base::ui::Ui;
use crate::format::openpgp::Certificate;
use crate::manifest::catalog::{self, Catalog};
use crate::model::{ChannelPattern, key_file};
use crate::release::gate::{self, Gate, Refusal, Rule, Seal, Signed};
use crate::release::sign::{self, Signer};
use crate::release::store::{Access, Place, RepoStore, catalog_signature_file, pending_file};

/// A catalog that matches its signature, if it has one.
pub struct Sealed {
    pub catalog: Catalog,
    pub seal: Option<Seal>,
    /// The file that shows that its run did not finish.
    pub pending: Option<String>,
}

impl Sealed {
    /// The repository's own key file serves where none of `known` signed. That shows the catalog to
    /// be whole, and not whose it is.
    pub fn read(store: &RepoStore, place: &Place, known: &[&Certificate]) -> Result<Option<Self>> {
        let Some(bytes) = store.read(place, catalog::FILE)? else {
            return Ok(None);
        };
        let label = store.label(&place.file(catalog::FILE)?);
        let catalog = place.parse_catalog(&label, &bytes)?;
        // First, as its run deletes it only after the usual one is in place.
        let waiting = store.read(place, &pending_file(&bytes))?;
        let pending = waiting.as_ref().map(|_| pending_file(&bytes));
        let signature = match waiting.filter(|_| catalog.key_date.is_some()) {
            None => store.read(place, &catalog_signature_file())?,
            waiting => waiting,
        };
        if signature.is_none() && !store.has(place, key_file(place.format))? {
            return Ok(Some(Self { catalog, seal: None, pending }));
        }
        let edited = || {
            Error::input(format!("{label} does not match its signature"))
                .help("someone changed the repository by hand; restore it from a copy")
        };
        let signature = signature.as_deref().and_then(sign::parse_signature).ok_or_else(edited)?;
        let certificate = match known.iter().find(|it| it.issuer(&signature).is_some()) {
            Some(&known) => Some(known.clone()),
            None => published_key(store, place)?,
        };
        // The key file is written after the catalog.
        if pending.is_some()
            && certificate.as_ref().is_none_or(|it| it.issuer(&signature).is_none())
        {
            let folder = store.label(&place.to_string());
            let message = format!("a run that was giving {folder} a new key has not finished");
            return Err(Error::input(message).help("run that command again, with the new key"));
        }
        let Some(certificate) = certificate else {
            let label = store.label(&place.file(key_file(place.format))?);
            return Err(Error::input(format!("{label} is missing")));
        };
        let key = certificate.verify(&signature, &bytes[..]).ok_or_else(edited)?.clone();
        Ok(Some(Self { catalog, seal: Some(Seal { certificate, key }), pending }))
    }
}

/// The repository's own key file.
pub fn published_key(store: &RepoStore, place: &Place) -> Result<Option<Certificate>> {
    let name = key_file(place.format);
    let label = store.label(&place.file(name)?);
    store.read(place, name)?.map(|bytes| Certificate::parse(&label, &bytes)).transpose()
}

/// How this run signs.
#[derive(Clone, Copy)]
pub struct Signing<'a> {
    pub signer: Option<&'a Signer>,
    pub resign: Resign<'a>,
}

/// The repositories whose every signature is renewed.
#[derive(Clone, Copy, PartialEq)]
pub enum Resign<'a> {
    Nothing,
    Everything,
    Channels(&'a ChannelPattern),
}

impl Resign<'_> {
    pub fn covers(self, place: &Place) -> bool {
        match self {
            Self::Nothing => false,
            Self::Everything => true,
            Self::Channels(pattern) => pattern.matches(&place.channel),
        }
    }
}

/// What every repository of a run shares.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub store: &'a RepoStore,
    pub signing: Signing<'a>,
    pub gate: &'a Gate,
    /// In seconds since 1970.
    pub now: u32,
    pub ui: &'a Ui,
}

/// What the gate says of a run's key.
pub struct Admission {
    pub refusals: Vec<Refusal>,
    /// The run's key. In a dry run with none, the store's.
    pub seal: Option<Seal>,
}

impl Tools<'_> {
    /// A dry run with no key is judged as if the present key signed.
    pub fn pretends_to_sign(self) -> bool {
        self.signing.signer.is_none()
            && self.store.access == Access::Read
            && !self.gate.allows(Rule::Unsigned)
    }

    pub fn read_sealed(self, place: &Place) -> Result<Option<Sealed>> {
        let ours = self.signing.signer.map(Signer::certificate);
        let known = Vec::from_iter(ours.into_iter().chain(self.gate.trusted.certificates()));
        Sealed::read(self.store, place, &known)
    }

    /// Holds the run's key against those of all the store's `places`, before anything is signed.
    pub fn admit_run(self, places: &BTreeSet<Place>) -> Result<Admission> {
        let Self { signing, gate, ui, .. } = self;
        let mut seal = signing.signer.map(Seal::of);
        let mut findings = Vec::new();
        if seal.is_none() && !self.pretends_to_sign() {
            findings.push(Refusal { path: None, finding: gate::no_key() });
        } else {
            let all = sign::for_each(None, Vec::from_iter(places), |place| self.signed(place))?;
            let all = Vec::from_iter(all.into_iter().flatten());
            seal = seal.or_else(|| all.iter().find_map(|signed| signed.seal.clone()));
            for signed in &all {
                let finding = gate::judge_signer(signed, seal.as_ref(), &gate.trusted);
                let path = Some(signed.place.to_string());
                findings.extend(finding.map(|finding| Refusal { path, finding }));
            }
        }
        let mut refusals = Vec::new();
        for refusal in findings {
            if gate.passes(&refusal.finding) {
                let path = refusal.path.map(|path| format!("{path}: ")).unwrap_or_default();
                ui.warn(format_args!("{path}{}", refusal.finding.headline()));
            } else {
                refusals.push(refusal);
            }
        }
        Ok(Admission { refusals, seal })
    }

    /// `None` for a repository that is not ours, or is damaged. That stops only a run that opens it.
    fn signed(self, place: &Place) -> Result<Option<Signed>> {
        let is_resigned = self.signing.resign.covers(place);
        let signed = |seal| Signed { place: place.clone(), seal, is_resigned };
        // The usual case needs no catalog. A signature that only claims to be ours fails on opening.
        if let Some(signer) = self.signing.signer {
            let bytes = self.store.read(place, &catalog_signature_file())?;
            let signature = bytes.as_deref().and_then(sign::parse_signature);
            let issuer = signature.and_then(|it| signer.certificate().issuer(&it));
            if issuer.is_some_and(|it| it.fingerprint == signer.key().fingerprint) {
                return Ok(Some(signed(Some(Seal::of(signer)))));
            }
        }
        match self.read_sealed(place) {
            Ok(sealed) => Ok(sealed.map(|sealed| signed(sealed.seal))),
            Err(error) if error.blame == Blame::Input => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A repository has one key throughout. With a second, or none, its nodes could no longer install.
    pub fn admit(self, place: &Place, Sealed { catalog, seal, .. }: &Sealed) -> Result<()> {
        let folder = self.store.label(&place.to_string());
        let refuse =
            |state: String, help| Err(Error::input(format!("{folder} is {state}")).help(help));
        let Some(signer) = self.signing.signer else {
            return match seal {
                Some(seal) if !self.pretends_to_sign() => refuse(
                    format!(
                        "signed with {}, and its nodes would refuse it unsigned",
                        seal.key.name()
                    ),
                    "give that key",
                ),
                _ => Ok(()),
            };
        };
        signer.check_target(&catalog.distro)?;
        if self.signing.resign.covers(place) {
            // Asked again of the very catalog that will be signed, as a bucket has no lock.
            let signed = Signed { place: place.clone(), seal: seal.clone(), is_resigned: true };
            let finding = gate::judge_signer(&signed, Some(&Seal::of(signer)), &self.gate.trusted);
            return match finding.filter(|it| !self.gate.passes(it)) {
                Some(finding) => Err(Error::input(finding).context(folder)),
                None => Ok(()),
            };
        }
        let Some(Seal { key: last, .. }) = seal else {
            return refuse(
                "not signed".into(),
                "if only you could write to it, sign all that it holds with `repo --resign --allow untrusted-key`",
            );
        };
        let key = signer.key();
        if key.fingerprint != last.fingerprint {
            return refuse(
                format!("signed with {}, not {}", last.name(), key.name()),
                "give that key, or run `repo` with --resign to replace it; nodes must then have the new one",
            );
        }
        if catalog.distro.format.signs_packages() && catalog.key_date < Some(key.since) {
            self.ui.warn(format_args!(
                "the key has changed since the rpms in {folder} were signed, and newer rpm \
                    may refuse them; renew them with --resign"
            ));
        }
        Ok(())
    }
}
