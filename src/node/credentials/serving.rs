//! The certificate that kubelet serves its own API with.

use super::pem::{Certificate, PemFile};
use crate::base::escape::shell_word;
use crate::node::kubelet::Configuration;
use crate::node::systemd::{Service, Tree};
use crate::node::{Finding, Ground};

/// `None` where kubelet has yet to make or to ask for one. `folder` is its `--cert-dir`.
pub fn serving_certificate(
    tree: &Tree,
    service: &Service,
    settings: &Configuration,
    folder: &str,
) -> Result<Option<Certificate>, Finding> {
    let named = |setting: &str| {
        let path = settings.text(setting).filter(|path| !path.is_empty());
        path.map(|path| PemFile::read(tree, &service.absolute(path)))
    };
    if let (Some(certificate), Some(key)) = (named("tlsCertFile"), named("tlsPrivateKeyFile")) {
        // Another rule reports a file that is not there.
        let pair = certificate.zip(key).map(|(certificate, key)| certificate.paired_with(&key));
        return pair.transpose();
    }
    if settings.is_on("serverTLSBootstrap") == Some(true) {
        let stored = PemFile::read(tree, &format!("{folder}/kubelet-server-current.pem"));
        let remedy = "delete it and restart kubelet; then approve the request that kubelet makes";
        let pair = stored.map(|stored| stored.paired_with(&stored));
        return pair.transpose().map_err(|finding| finding.remedy(remedy));
    }
    let [certificate_path, key_path] = ["crt", "key"].map(|end| format!("{folder}/kubelet.{end}"));
    let pair = match (PemFile::read(tree, &certificate_path), PemFile::read(tree, &key_path)) {
        (Some(certificate), Some(key)) => certificate.paired_with(&key).map(Some),
        (Some(half), None) | (None, Some(half)) => {
            let message = format!("{} is there without the other half of its pair", half.name);
            Err(Ground::BadConfig.at(&half.origin, message))
        }
        (None, None) => Ok(None),
    };
    pair.map_err(|finding| {
        finding.remedy(format!(
            "run `rm -f {} {}` and restart kubelet, which then makes a new pair",
            shell_word(&certificate_path),
            shell_word(&key_path)
        ))
    })
}
