//! Who signed a served index, and for how long nodes will go on accepting that.

use pgp::composed::{Deserializable, DetachedSignature};
use pgp::packet::Signature;

use super::visit::{REFRESH, Visit, damage};
use crate::base::error::Result;
use crate::format::openpgp::{Certificate, Key, has_weak_hash, time_of};
use crate::model::{Format, key_file};
use crate::release::gate::{self, Finding, Rule, Seal};
use crate::release::sign;

const DAY: u64 = 24 * 60 * 60;
/// A key that expires sooner is a fault, since every node must get the extended one before then.
const NOTICE: u64 = 30 * DAY;

/// An index's signatures, and the bytes that they should be of.
pub struct SignedIndex<'a> {
    /// The one that holds the signatures.
    pub file: &'a str,
    pub signatures: &'a [Signature],
    pub bytes: &'a [u8],
}

/// A repository may be signed by an old key and a new one at once.
pub fn signatures_in(bytes: &[u8]) -> Vec<Signature> {
    let Ok((signatures, _)) = DetachedSignature::from_reader_many(bytes) else {
        return Vec::new();
    };
    signatures.take(sign::MOST_SIGNATURES).map_while(|it| Some(it.ok()?.signature)).collect()
}

impl Visit<'_> {
    pub fn report_unsigned(&mut self, index: &str) {
        let message = format!("{index} has no signature, so nodes cannot tell who made it");
        self.report(Finding::new(Rule::Unsigned, message, "have its publisher sign it"));
    }

    /// One signature that a node accepts is enough.
    pub fn check_signature(&mut self, index: &SignedIndex<'_>) -> Result<()> {
        if index.signatures.is_empty() {
            self.report(damage(index.file, "holds no OpenPGP signature", REFRESH));
            return Ok(());
        }
        let served = self.served_key()?;
        let mut certificates = Vec::from_iter(self.gate.trusted.certificates());
        let has_trusted_keys = !certificates.is_empty();
        if !has_trusted_keys {
            certificates.extend(&served);
        }

        let mut seals = Vec::new();
        let mut is_known = false;
        for signature in index.signatures.iter().take(sign::MOST_SIGNATURES) {
            for &certificate in &certificates {
                is_known |= certificate.issuer(signature).is_some();
                if let Some(key) = certificate.verify(signature, index.bytes) {
                    let seal = Seal { certificate: certificate.clone(), key: key.clone() };
                    seals.push((self.faults_of(index.file, signature, &seal), seal));
                }
            }
        }
        let Some((findings, seal)) = seals.into_iter().min_by_key(|(findings, _)| findings.len())
        else {
            self.report_unverified(index, is_known, has_trusted_keys);
            return Ok(());
        };

        self.checkup.fingerprint = Some(seal.fingerprint());
        let signer = gate::check_signer(Some(&seal), None, &self.gate.trusted);
        self.checkup.unchecked.extend(signer.unchecked);
        if findings.is_empty() {
            if let Some(warning) = seal.key.expiry_warning(sign::now()) {
                self.ui.warn(warning);
            }
            if let Some(served) = &served {
                self.check_served_key(served, &seal.key);
            }
        }
        self.checkup.findings.extend(findings);
        Ok(())
    }

    /// The key file that lies beside the index. Another publisher may have none, or several keys in it.
    fn served_key(&self) -> Result<Option<Certificate>> {
        let name = key_file(self.distro.format);
        let bytes = self.server.small_file(name)?.found();
        Ok(bytes.and_then(|bytes| Certificate::parse(name, &bytes).ok()))
    }

    fn report_unverified(
        &mut self,
        index: &SignedIndex<'_>,
        is_known: bool,
        has_trusted_keys: bool,
    ) {
        let issuer = index.signatures.first().map(issuer_of).unwrap_or_default();
        if is_known {
            self.report(damage(
                index.file,
                "is not a signature of the index that is served",
                REFRESH,
            ));
        } else if has_trusted_keys {
            self.report(untrusted(index.file, &issuer));
        } else {
            let reason = format!(
                "{} is signed with {issuer}, which we do not have; give --public-key FILE",
                index.file
            );
            self.leave_unchecked(Rule::UntrustedKey, reason);
        }
    }

    /// Why a node would refuse this good signature, now or soon.
    fn faults_of(&self, file: &str, signature: &Signature, seal: &Seal) -> Vec<Finding> {
        let now = u64::from(sign::now());
        let mut findings = Vec::from_iter(key_fault(&seal.key));
        let keys = Vec::from_iter(seal.certificate.keys());
        findings.extend(sign::check_target(&seal.key, &keys, self.distro).err().map(Finding::from));

        let refuses_sha1 = match self.distro.format {
            Format::Deb => true,
            Format::Rpm => self.distro.refuses_sha1,
        };
        if refuses_sha1 && has_weak_hash(signature) {
            let problem = format!("is signed with a digest that {} refuses", self.distro.id);
            findings.push(damage(file, &problem, "sign it with `gpg --digest-algo SHA256`"));
        }
        let lifetime = signature.signature_expiration_time().and_then(|it| it.as_secs());
        if lifetime.is_some_and(|it| u64::from(time_of(signature)) + u64::from(it) <= now) {
            findings.push(damage(file, "has a signature that has expired", "sign it again"));
        }
        findings
    }

    /// A new node takes its key from there, so that copy must be good too.
    fn check_served_key(&mut self, served: &Certificate, signing: &Key) {
        let file = key_file(self.distro.format);
        let copy = served.keys().iter().find(|key| key.fingerprint == signing.fingerprint);
        let problem = match copy.map(key_fault) {
            None => format!("does not hold the {} that signs the index", signing.name()),
            Some(Some(fault)) => format!("is out of date: there, {}", fault.message),
            Some(None) => return,
        };
        self.report(damage(file, &problem, REFRESH));
    }
}

fn key_fault(key: &Key) -> Option<Finding> {
    let now = sign::now();
    let expires_before = |time| key.expires.is_some_and(|expiry| expiry <= time);
    // We sign only with RSA and Ed25519, but a node takes other kinds too.
    if (key.is_rsa() || key.is_revoked || expires_before(now.into()))
        && let Err(error) = key.check_sound(now)
    {
        return Some(error.into());
    }
    let expiry = key.expires.filter(|_| expires_before(u64::from(now) + NOTICE))?;
    Some(Finding::new(
        Rule::StrandsNodes,
        format!(
            "{} expires on {}, and nodes then refuse the repository",
            key.name(),
            sign::date(expiry)
        ),
        "extend it, sign the repository again, and have every node fetch the key before then",
    ))
}

pub fn untrusted(file: &str, issuer: &str) -> Finding {
    Finding {
        files: vec![file.to_owned()],
        ..Finding::new(
            Rule::UntrustedKey,
            format!(
                "{file} is signed with {issuer}, which is in neither --public-key nor `public-keys`"
            ),
            "ask its publisher whether the key has changed",
        )
    }
}

/// What a signature claims, for a message.
pub fn issuer_of(signature: &Signature) -> String {
    let fingerprint = signature.issuer_fingerprint().first().map(|it| format!("key {it:X}"));
    let id = signature.issuer_key_id().first().map(|id| format!("key {}", hex::encode_upper(id)));
    fingerprint.or(id).unwrap_or_else(|| "an unnamed key".to_owned())
}
