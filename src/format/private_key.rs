//! Tells whether a file holds a private key.

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use pgp::composed::PublicOrSecret;

use super::binary::elf;
use super::openpgp::key_file;

/// A text that only names a key's armour has no run of base64 this long after it.
const SHORTEST_BODY: usize = 40;
/// How far headers such as `DEK-Info` may put the body from its armour.
const LONGEST_HEADERS: usize = 1024;
/// `-----BEGIN` in base64, which is how kubeconfigs and Secrets hold PEM.
const ENCODED_BEGIN: &[u8] = b"LS0tLS1CRUdJTi";
/// 1.2.840.113549.1.12.10.1, whose last numbers 1 and 2 are PKCS #12's two kinds of key bag.
const BAG_TYPES: &[u8] = b"\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01";

pub fn is_in(bytes: &[u8]) -> bool {
    // Programs carry their libraries' test keys.
    if bytes.starts_with(elf::MAGIC) {
        return false;
    }
    has_pem(bytes)
        || has_encoded_pem(bytes)
        || has_age_key(bytes)
        || is_der(bytes)
        || is_binary_openpgp(bytes)
}

/// What follows each `marker`.
fn after_each<'a>(bytes: &'a [u8], marker: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    memmem::find_iter(bytes, marker).map(move |start| &bytes[start + marker.len()..])
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}

/// OpenSSL's, OpenSSH's or OpenPGP's armour, alone or inside YAML or JSON.
fn has_pem(bytes: &[u8]) -> bool {
    after_each(bytes, b"-----BEGIN ").any(|rest| {
        let rest = &rest[..rest.len().min(LONGEST_HEADERS)];
        let Some(label_end) = memmem::find(rest, b"-----") else {
            return false;
        };
        let (label, rest) = (&rest[..label_end], &rest[label_end + 5..]);
        let body = &rest[..memmem::find(rest, b"-----").unwrap_or(rest.len())];
        let mut runs = body.split(|byte| !is_base64(byte));
        memmem::find(label, b"PRIVATE KEY").is_some() && runs.any(|run| run.len() >= SHORTEST_BODY)
    })
}

fn has_encoded_pem(mut bytes: &[u8]) -> bool {
    while let Some(start) = memmem::find(bytes, ENCODED_BEGIN) {
        bytes = &bytes[start..];
        let end = bytes.iter().position(|byte| !is_base64(byte) && !byte.is_ascii_whitespace());
        let (run, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
        let mut encoded: Vec<u8> = run.iter().copied().filter(is_base64).collect();
        encoded.truncate(encoded.len() / 4 * 4);
        if BASE64_STANDARD.decode(encoded).is_ok_and(|decoded| has_pem(&decoded)) {
            return true;
        }
        bytes = rest;
    }
    false
}

fn has_age_key(bytes: &[u8]) -> bool {
    after_each(bytes, b"AGE-SECRET-KEY-1")
        .any(|rest| rest.get(..58).is_some_and(|key| key.iter().all(u8::is_ascii_alphanumeric)))
}

/// One sequence that fills the file and starts with a version, where a certificate has a sequence.
fn is_der(bytes: &[u8]) -> bool {
    let (length, body) = match bytes {
        [0x30, length @ ..=0x7f, body @ ..] => (usize::from(*length), body),
        [0x30, 0x81, length, body @ ..] => (usize::from(*length), body),
        [0x30, 0x82, high, low, body @ ..] => (u16::from_be_bytes([*high, *low]).into(), body),
        _ => return false,
    };
    match body {
        _ if body.len() != length => false,
        // PKCS #1, PKCS #8 and SEC 1.
        [0x02, 1, 0 | 1, ..] => true,
        // PKCS #12, which may also be a store of certificates alone.
        [0x02, 1, 3, ..] => after_each(body, BAG_TYPES).any(|rest| matches!(rest, [1 | 2, ..])),
        _ => false,
    }
}

fn is_binary_openpgp(bytes: &[u8]) -> bool {
    let starts_with_secret_key_packet = matches!(bytes, [0x94 | 0x95 | 0xc5, ..]);
    starts_with_secret_key_packet
        && bytes.len() <= key_file::LIMIT
        && matches!(key_file::parse_key(bytes), Ok(PublicOrSecret::Secret(_)))
}
