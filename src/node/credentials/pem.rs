//! Certificates and keys in PEM, loaded as Go loads them.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, Encode, Tag, Tagged};
use jiff::Timestamp;
use rustls::pki_types::PrivateKeyDer;

use crate::model::Origin;
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

const LARGEST: u64 = 4 << 20;
const GO_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// A file, or a value of a kubeconfig that stands for one.
#[derive(Clone)]
pub struct PemFile {
    pub origin: Origin,
    /// What a message calls it.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Certificate {
    pub origin: Origin,
    pub end: Timestamp,
    public_key: Vec<u8>,
}

struct Block<'a> {
    label: &'a str,
    der: Vec<u8>,
}

impl Certificate {
    pub fn has_expired(&self) -> bool {
        self.end < Timestamp::now()
    }
}

impl PemFile {
    /// `None` where it is no file.
    pub fn read(tree: &Tree, path: &str) -> Option<Self> {
        let bytes = tree.bytes(path, LARGEST)?;
        Some(Self { origin: Origin::whole(path), name: path.to_owned(), bytes })
    }

    /// Whether it is a value in another file.
    pub fn is_embedded(&self) -> bool {
        self.origin.line.is_some()
    }

    /// Each of its certificates, with `None` for a damaged one.
    pub fn certificates(&self) -> Vec<Option<Certificate>> {
        let text = String::from_utf8_lossy(&self.bytes);
        let blocks = blocks(&text).into_iter().filter(|block| block.label == "CERTIFICATE");
        blocks.map(|block| certificate(&block.der, &self.origin)).collect()
    }

    /// Its certificates, if it has some and none is damaged.
    pub fn sound_certificates(&self) -> Option<Vec<Certificate>> {
        let all: Vec<Certificate> = self.certificates().into_iter().collect::<Option<_>>()?;
        if all.is_empty() { None } else { Some(all) }
    }

    pub fn lacks(&self, what: &str) -> Finding {
        let message = if self.bytes.is_empty() {
            format!("{} is empty", self.name)
        } else {
            format!("{} holds no whole {what}", self.name)
        };
        Ground::BadConfig.at(&self.origin, message)
    }

    /// Its first certificate, if `key` holds the private key to it.
    pub fn paired_with(&self, key: &Self) -> Result<Certificate, Finding> {
        let first = self.certificates().into_iter().next().flatten();
        let certificate = first.ok_or_else(|| self.lacks("certificate"))?;
        let text = String::from_utf8_lossy(&key.bytes);
        let block = blocks(&text).into_iter().find(|block| block.label.ends_with("PRIVATE KEY"));
        let whole = block.filter(|block| Vec::<AnyRef>::from_der(&block.der).is_ok());
        let private = whole.and_then(|block| PrivateKeyDer::try_from(block.der).ok());
        let private = private.ok_or_else(|| key.lacks("private key"))?;
        // Go takes more sizes and curves than we do.
        let Ok(signer) = rustls::crypto::ring::sign::any_supported_type(&private) else {
            let what = format!("{}, whose key is damaged or of a rare kind", key.name);
            return Err(Ground::Unchecked.at(&key.origin, what));
        };
        if signer.public_key().is_some_and(|public| *public != *certificate.public_key) {
            let message =
                format!("the key in {} is not that of the certificate in {}", key.name, self.name);
            return Err(Ground::BadConfig.at(&key.origin, message));
        }
        Ok(certificate)
    }
}

/// As Go reads it: line breaks are left out, and the padding must be there.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    GO_BASE64.decode(text.replace(['\r', '\n'], "")).ok()
}

/// Go passes over a block that is cut short or is not base64.
fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    let mut open = None;
    let mut body = String::new();
    for line in text.lines().map(|line| line.trim_end_matches([' ', '\t'])) {
        let label = |start: &str| line.strip_prefix(start)?.strip_suffix("-----");
        if let Some(label) = label("-----BEGIN ") {
            open = Some(label);
            body.clear();
        } else if let Some(label) = label("-----END ") {
            let der = base64(&body).filter(|_| open.take() == Some(label));
            blocks.extend(der.map(|der| Block { label, der }));
        } else {
            body.extend(line.split([' ', '\t']));
        }
    }
    blocks
}

fn certificate(der: &[u8], origin: &Origin) -> Option<Certificate> {
    let parts = Vec::<AnyRef>::from_der(der).ok()?;
    let signed: Vec<AnyRef> = parts.first()?.decode_as().ok()?;
    let sequences: Vec<&AnyRef> =
        signed.iter().filter(|part| part.tag() == Tag::Sequence).collect();
    let [_algorithm, _issuer, period, _subject, public_key] = sequences[..] else {
        return None;
    };
    let end = *period.decode_as::<Vec<AnyRef>>().ok()?.get(1)?;
    let since_1970 = match end.tag() {
        Tag::UtcTime => end.decode_as::<UtcTime>().ok()?.to_unix_duration(),
        _ => end.decode_as::<GeneralizedTime>().ok()?.to_unix_duration(),
    };
    // The last second of the year 9999, which stands for no end, is past what a timestamp holds.
    let end =
        Timestamp::from_second(since_1970.as_secs().try_into().ok()?).unwrap_or(Timestamp::MAX);
    Some(Certificate { origin: origin.clone(), end, public_key: public_key.to_der().ok()? })
}
