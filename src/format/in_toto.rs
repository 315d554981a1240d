//! An in-toto statement about one file, and the DSSE envelope around it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const AS_BUILT: &str = "unsigned-sha256";
const SETTINGS: &str = "/predicate/buildDefinition/externalParameters/config/digest/sha256";
/// For a statement or an envelope.
pub const LIMIT: u64 = 64 << 20;

pub fn statement(name: &str, sha256: &str, provenance: Value) -> Vec<u8> {
    about(name, sha256, "https://slsa.dev/provenance/v1", provenance)
}

pub fn test_result(name: &str, sha256: &str, result: Value) -> Vec<u8> {
    about(name, sha256, "https://in-toto.io/attestation/test-result/v0.1", result)
}

fn about(name: &str, sha256: &str, predicate_type: &str, predicate: Value) -> Vec<u8> {
    to_bytes(&json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{ "name": name, "digest": { "sha256": sha256 } }],
        "predicateType": predicate_type,
        "predicate": predicate,
    }))
}

fn to_bytes(value: &Value) -> Vec<u8> {
    format!("{value:#}\n").into_bytes()
}

/// The same about a signed copy of its subject, or with `None` about the subject as it was built.
pub fn about_copy(statement: &[u8], sha256: Option<&str>) -> Result<Vec<u8>> {
    let mut statement: Value = serde_json::from_slice(statement).unwrap_or_default();
    let subject =
        statement.pointer_mut("/subject/0").filter(|it| it["digest"]["sha256"].is_string());
    let subject = subject.ok_or_else(|| Error::input("it is not an in-toto statement"))?;
    let built =
        subject["annotations"].get(AS_BUILT).unwrap_or(&subject["digest"]["sha256"]).clone();
    *subject = match sha256.filter(|it| built != **it) {
        Some(signed) => {
            json!({ "name": subject["name"], "digest": { "sha256": signed }, "annotations": { AS_BUILT: built } })
        }
        None => json!({ "name": subject["name"], "digest": { "sha256": built } }),
    };
    Ok(to_bytes(&statement))
}

/// The digest of the settings that a statement of provenance names.
pub fn settings_of(statement: &[u8]) -> Option<String> {
    let statement: Value = serde_json::from_slice(statement).ok()?;
    Some(statement.pointer(SETTINGS)?.as_str()?.to_owned())
}

/// The same statement, for a manifest whose settings have another digest.
pub fn with_settings(statement: &[u8], sha256: &str) -> Result<Vec<u8>> {
    let mut statement: Value = serde_json::from_slice(statement).unwrap_or_default();
    let digest = statement.pointer_mut(SETTINGS);
    *digest.ok_or_else(|| Error::input("it is not a statement of provenance"))? = sha256.into();
    Ok(to_bytes(&statement))
}

/// What DSSE signs: its pre-authentication encoding.
pub fn signed_part(statement: &[u8]) -> Vec<u8> {
    [
        format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), statement.len()).as_bytes(),
        statement,
    ]
    .concat()
}

pub fn envelope(statement: &[u8], key_id: &str, signature: &[u8]) -> Vec<u8> {
    to_bytes(&json!({
        "payloadType": PAYLOAD_TYPE,
        "payload": BASE64_STANDARD.encode(statement),
        "signatures": [{ "keyid": key_id, "sig": BASE64_STANDARD.encode(signature) }],
    }))
}

/// Its statement and its first signature.
pub fn open_envelope(bytes: &[u8]) -> Option<[Vec<u8>; 2]> {
    let envelope: Value = serde_json::from_slice(bytes)
        .ok()
        .filter(|it: &Value| it["payloadType"] == PAYLOAD_TYPE)?;
    let decode = |value: &Value| BASE64_STANDARD.decode(value.as_str()?).ok();
    Some([decode(&envelope["payload"])?, decode(&envelope["signatures"][0]["sig"])?])
}
