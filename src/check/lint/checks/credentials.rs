//! Whether kubelet can prove to its cluster who it is, and for how long.

use jiff::{SignedDuration, Timestamp};

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::node::Ground;
use crate::node::credentials::{self, Certificate};

const SOON: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn no_credentials(case: &Case) -> Vec<Hit> {
    if case.is_node() {
        case.attempt(|case| Vec::from_iter(Surroundings::of(case).and_then(|it| on_node(&it))))
    } else {
        Vec::from_iter(shipped(case))
    }
}

fn on_node(node: &Surroundings) -> Option<Hit> {
    let client = node.client()?;
    if let Some(handicap) = &client.handicap {
        return Some(Hit::from(handicap).kubelet_still_starts());
    }
    let refusal = client.refusal.filter(|refusal| refusal.ground != Ground::Expired)?;
    Some(node.case.unless_written_at_boot(&node.path("--kubeconfig")?, Hit::from(&refusal)))
}

/// The files that a shipped kubeconfig names may come from elsewhere, so only its own text counts.
fn shipped(case: &Case) -> Option<Hit> {
    let path = case.startup.configuration.as_ref()?.text("--kubeconfig")?;
    let refusal = credentials::decode_kubeconfig(case.tree, &case.service.absolute(path)).err()?;
    (refusal.ground != Ground::MissingFile).then(|| Hit::from(&refusal))
}

pub fn serving_certificate(node: &Surroundings) -> Option<Hit> {
    // With no server, only some minors load the pair.
    let is_certain = node.settings.given("enableServer").is_none()
        || node.settings.is_on("enableServer") == Some(true);
    let refusal = node.serving_certificate().err()?;
    let hit = Hit::from(&refusal);
    Some(if is_certain { hit } else { hit.grave_if(false) })
}

pub fn expired_certificate(node: &Surroundings) -> Vec<Hit> {
    let Some(client) = node.client() else {
        return Vec::new();
    };
    let mut hits = Vec::new();
    if let Some(Certificate { origin, end, .. }) = client.authority.filter(Certificate::has_expired)
    {
        let hit = Hit::at(&origin, format!("the cluster's certificate authority expired at {end}"));
        hits.push(hit.kubelet_still_starts().remedy("give the node the cluster's new authority"));
    }
    if let Some(refusal) = &client.refusal {
        hits.extend((refusal.ground == Ground::Expired).then(|| Hit::from(refusal)));
    } else if let Some(Certificate { origin, end, .. }) =
        client.certificate.filter(Certificate::has_expired)
    {
        let message = format!("kubelet's client certificate expired at {end}");
        hits.push(if client.bootstraps {
            Hit::unchecked(format!(
                "whether the cluster still takes the bootstrap token, as {message}"
            ))
        } else {
            Hit::at(&origin, message).kubelet_still_starts()
        });
    }
    hits
}

pub fn expiring_certificate(node: &Surroundings) -> Vec<Hit> {
    let client = node.client().unwrap_or_default();
    let is_ending = |it: &Certificate| it.end.duration_since(Timestamp::now()) < SOON;
    let hit = |what: &str, Certificate { origin, end, .. }: &Certificate| {
        let tense = if *end < Timestamp::now() { "expired" } else { "expires" };
        Hit::at(origin, format!("{what} {tense} at {end}, and nothing on the node renews it"))
    };
    let mut hits = Vec::new();
    let own = client.certificate.filter(|it| !client.is_renewed && !it.has_expired());
    if let Some(own) = own.filter(is_ending) {
        let remedy = if node.settings.is_on("rotateCertificates") == Some(true) {
            let folder = node.certificate_folder();
            format!(
                "name {folder}/kubelet-client-current.pem as the kubeconfig's client-certificate \
                 and client-key, in place of the present ones, and restart kubelet"
            )
        } else {
            format!("{}, and restart kubelet", node.settings.advice("rotateCertificates", "true"))
        };
        hits.push(hit("kubelet's client certificate", &own).remedy(remedy));
    }
    let authority = client.authority.filter(|it| is_ending(it) && !it.has_expired());
    hits.extend(authority.map(|it| hit("the cluster's certificate authority", &it)));
    // Nobody verifies the certificate that kubelet signs for itself.
    let served = node.path("tlsCertFile").and_then(|_| node.serving_certificate().ok()?);
    hits.extend(served.filter(is_ending).map(|it| hit("kubelet's serving certificate", &it)));
    hits
}
