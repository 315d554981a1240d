//! Whether kubelet can prove to its cluster who it is.

use jiff::Timestamp;

use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::node::kubeconfig::{self, Credential};

const BOOTSTRAP: &str = "--bootstrap-kubeconfig";

/// kubelet turns to the bootstrap file whenever its own holds no sound certificate.
fn can_bootstrap(node: &Surroundings) -> Option<bool> {
    let credential = kubeconfig::credential(node.case.tree, &node.path(BOOTSTRAP)?);
    Some(!matches!(credential, Credential::Unusable(..)))
}

pub fn no_credentials(node: &Surroundings) -> Option<Hit> {
    let path = node.path("--kubeconfig")?;
    let hit = match (kubeconfig::credential(node.case.tree, &path), can_bootstrap(node)) {
        (Credential::Certificate(..), _) | (_, Some(true)) | (Credential::Other, None) => {
            return None;
        }
        (Credential::Unusable(origin, reason), None) => Hit::at(&origin, reason),
        (Credential::Unusable(origin, reason), Some(false)) => Hit::at(
            &origin,
            format!("{reason}, and there is no sound {} to join with", node.path(BOOTSTRAP)?),
        ),
        (Credential::Other, Some(false)) => node
            .hit(
                BOOTSTRAP,
                format!(
                    "{path} has no client certificate, so kubelet needs a sound {}",
                    node.path(BOOTSTRAP)?
                ),
            )
            .remedy(format!("restore that file, or delete {BOOTSTRAP}")),
    };
    Some(node.case.unless_written_at_boot(&path, hit))
}

pub fn expired_certificate(node: &Surroundings) -> Option<Hit> {
    let tree = node.case.tree;
    let Credential::Certificate(origin, end) =
        kubeconfig::credential(tree, &node.path("--kubeconfig")?)
    else {
        return None;
    };
    (end < Timestamp::now()).then_some(())?;
    let hit = Hit::at(&origin, format!("kubelet's client certificate expired at {end}"));
    match can_bootstrap(node) {
        Some(true) => Some(Hit::unchecked(format!(
            "whether the cluster still takes the bootstrap token, as {}",
            hit.message
        ))),
        Some(false) => Some(hit),
        None => {
            // With no bootstrap file to insist on, kubelet runs, and prefers what it has rotated to.
            let folder = node.path("--cert-dir").unwrap_or_else(|| "/var/lib/kubelet/pki".into());
            let rotated = tree.text(&format!("{folder}/kubelet-client-current.pem"));
            let end = rotated.and_then(|it| kubeconfig::expiry(it.as_bytes()));
            (end < Some(Timestamp::now()) || !node.settings.is_on("rotateCertificates")?)
                .then(|| hit.grave_if(false))
        }
    }
}
