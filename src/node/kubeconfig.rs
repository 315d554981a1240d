//! Whether a kubeconfig can still get kubelet into its cluster. Nothing that it holds is ever quoted.

use base64::prelude::{BASE64_STANDARD, Engine};
use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, Tag, Tagged};
use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::format::yaml::{self, Item, Unparsed};
use crate::model::Origin;
use crate::node::systemd::Tree;

pub enum Credential {
    /// A client certificate, with its file and its end.
    Certificate(Origin, Timestamp),
    /// A token or a plugin, which only the cluster can judge.
    Other,
    /// kubelet cannot load it, for this reason.
    Unusable(Origin, String),
}

pub fn credential(tree: &Tree, path: &str) -> Credential {
    read(tree, path).unwrap_or_else(|(origin, reason)| Credential::Unusable(origin, reason))
}

fn read(tree: &Tree, path: &str) -> Result<Credential, (Origin, String)> {
    let whole = |fault: &str| (Origin::whole(path), format!("{path} {fault}"));
    let text = tree.text(path).ok_or_else(|| whole("does not exist"))?;
    let root = match yaml::parse(path, &text) {
        Ok(parsed) => parsed.root,
        Err(Unparsed::Malformed(origin, reason)) => {
            return Err((origin, format!("{path} is not YAML: {reason}")));
        }
        Err(Unparsed::Doubtful(_, reason) | Unparsed::PastLimit(reason)) => {
            tree.refuse(format_args!("{path} is beyond our parser: {reason}"));
            return Ok(Credential::Other);
        }
    };
    let context = named(&root, "context", root.get("current-context"));
    let cluster = named(&root, "cluster", context.and_then(|it| it.get("cluster")));
    let cluster = cluster
        .filter(|it| it.get("server").is_some())
        .ok_or_else(|| whole("names no server in its current context"))?;
    let user = named(&root, "user", context.and_then(|it| it.get("user")));
    let file = |holder: Option<&Item>, key: &str| {
        let Some((item, name)) = holder
            .and_then(|it| it.get(key))
            .and_then(|it| Some((it, it.text().filter(|it| !it.is_empty())?)))
        else {
            return Ok(None);
        };
        let folder = path.rsplit_once('/').unwrap_or_default().0;
        let file = if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") };
        match tree.exists(&file) {
            true => Ok(Some(file)),
            false => {
                Err((item.origin.clone(), format!("the {key} that {path} names does not exist")))
            }
        }
    };
    file(Some(cluster), "certificate-authority")?;
    let certificate = file(user, "client-certificate")?;
    file(user, "client-key")?;
    let data = user.and_then(|it| it.get("client-certificate-data"));
    let data = data.filter(|it| it.text() != Some("") && !matches!(it.data, yaml::Data::Null));
    let (origin, pem) = match (certificate, data) {
        (Some(file), _) => (Origin::whole(&file), tree.text(&file).map(String::into_bytes)),
        (None, Some(data)) => (
            data.origin.clone(),
            data.text().and_then(|it| BASE64_STANDARD.decode(it.replace('\n', "")).ok()),
        ),
        (None, None) => return Ok(Credential::Other),
    };
    match pem.as_deref().and_then(expiry) {
        Some(end) => Ok(Credential::Certificate(origin, end)),
        None => Err((origin, format!("the client certificate of {path} is damaged"))),
    }
}

/// The `kind` with this name, from the list of all of them.
fn named<'a>(root: &'a Item, kind: &str, name: Option<&Item>) -> Option<&'a Item> {
    let all = root.get(&format!("{kind}s"))?.items();
    all.iter()
        .find(|it| it.get("name").and_then(Item::text) == name.and_then(Item::text))?
        .get(kind)
}

/// When the first certificate of a PEM file ends.
pub fn expiry(pem: &[u8]) -> Option<Timestamp> {
    let certificate = CertificateDer::from_pem_slice(pem).ok()?;
    let parts = Vec::<AnyRef>::from_der(&certificate).ok()?;
    let signed: Vec<AnyRef> = parts.first()?.decode_as().ok()?;
    // The algorithm and the issuer come before the period of validity.
    let period = signed.iter().filter(|it| it.tag() == Tag::Sequence).nth(2)?;
    let end = *period.decode_as::<Vec<AnyRef>>().ok()?.get(1)?;
    let since_1970 = match end.tag() {
        Tag::UtcTime => end.decode_as::<UtcTime>().ok()?.to_unix_duration(),
        _ => end.decode_as::<GeneralizedTime>().ok()?.to_unix_duration(),
    };
    Timestamp::from_second(since_1970.as_secs().try_into().ok()?).ok()
}
