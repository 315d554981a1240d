//! The targets in fuzz/ that read a node's files. Each panics when a reader breaks a promise.

use crate::base::error::{Blame, Error, Result};
use crate::model::{KUBELET_UNIT, Series};
use crate::node::credentials::{Client, ClientSettings};
use crate::node::kubelet::Startup;
use crate::node::runtime::{Build, CONTAINERD_CONFIG, Runtime};
use crate::node::systemd::{Inode, Service, Storage, Tree};

/// A root that holds nothing but these files.
struct Files<'a>(&'a [(&'a str, &'a [u8])]);

impl Files<'_> {
    fn content(&self, path: &str) -> Option<&[u8]> {
        self.0.iter().find(|(name, _)| *name == path).map(|(_, bytes)| *bytes)
    }

    fn read_by(&self, reader: impl FnOnce(&Tree)) {
        if let Err(error) = Tree::new(self).attempt(reader) {
            assert_eq!(error.blame, Blame::Input, "{error}");
        }
    }
}

impl Storage for Files<'_> {
    fn node(&self, path: &str) -> Result<Option<Inode>> {
        Ok(match self.content(path) {
            Some(bytes) => Some(Inode::File { size: bytes.len() as u64, is_executable: false }),
            None => (!self.names(path)?.is_empty()).then_some(Inode::Folder),
        })
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        let inside = self.0.iter().filter_map(|(path, _)| path.strip_prefix(&prefix));
        Ok(inside.filter_map(|rest| rest.split('/').next()).map(String::from).collect())
    }

    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>> {
        let bytes = self.content(path).filter(|bytes| bytes.len() as u64 <= limit);
        bytes.map(Vec::from).ok_or_else(|| Error::too_large(path, limit))
    }
}

/// Splits at form feeds. Parts that are missing are empty.
pub fn parts<const N: usize>(bytes: &[u8]) -> [&[u8]; N] {
    let mut parts = bytes.splitn(N, |&byte| byte == b'\x0c');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// kubelet's config file and a drop-in, as an old and a new minor read them.
pub fn kubelet_config(bytes: &[u8]) {
    let unit = include_bytes!("../../templates/fuzz/kubelet_config.service");
    let [main, drop_in] = parts(bytes);
    let files = [
        ("/etc/systemd/system/kubelet.service", &unit[..]),
        ("/config.yaml", main),
        ("/conf.d/a.conf", drop_in),
    ];
    for minor in [Series(1, 30), Series(1, 34)] {
        Files(&files).read_by(|tree| {
            let startup = Startup::of(&Service::load(tree, KUBELET_UNIT), tree, |_| Ok(minor));
            let is_complete = startup.configuration.is_some_and(|settings| settings.is_complete);
            // Settings that were not all read must never pass in silence.
            assert!(is_complete || !startup.findings.is_empty() || tree.finish().is_err());
        });
    }
}

/// A kubeconfig, and the key pair that kubelet has stored.
pub fn kubeconfig(bytes: &[u8]) {
    let [kubeconfig, pair] = parts(bytes);
    let files = [("/kubelet.conf", kubeconfig), ("/pki/kubelet-client-current.pem", pair)];
    for rotates in [false, true] {
        let settings = ClientSettings {
            kubeconfig: "/kubelet.conf".into(),
            bootstrap: rotates.then(|| "/absent.conf".into()),
            certificate_folder: "/pki".into(),
            rotates,
        };
        Files(&files).read_by(|tree| {
            let client = Client::of(tree, &settings);
            for finding in client.refusal.iter().chain(&client.handicap) {
                assert!(!finding.message.contains("s3cr3t"), "{}", finding.message);
            }
        });
    }
}

/// containerd's config and a drop-in, as each containerd that we know reads them.
pub fn runtime_config(bytes: &[u8]) {
    let [main, drop_in] = parts(bytes);
    let files = [(CONTAINERD_CONFIG, main), ("/etc/containerd/conf.d/a.toml", drop_in)];
    Files(&files).read_by(|tree| {
        let reading = Runtime::Containerd.read(tree, &Service::default(), Build::default());
        assert!(reading.is_some_and(|it| it.setup.is_some() || !it.findings.is_empty()));
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    /// The seed, with each piece written over a few of its bytes.
    fn damaged(seed: &[u8], edits: &[(Index, usize, String)]) -> Vec<u8> {
        let mut bytes = seed.to_vec();
        for (place, length, piece) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), piece.bytes());
        }
        bytes
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 150,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn each_target_survives_its_damaged_seed(
            edits in prop::collection::vec(
                (any::<Index>(), 0..4_usize, r#"[-=:,.&*!|>'"%#{}\[\]\\a0é \t\r\n\x00]{0,3}"#),
                0..4,
            ),
        ) {
            super::kubelet_config(&damaged(include_bytes!("../../fuzz/seeds/kubelet_config"), &edits));
            super::kubeconfig(&damaged(include_bytes!("../../fuzz/seeds/kubeconfig"), &edits));
            super::runtime_config(&damaged(include_bytes!("../../fuzz/seeds/runtime_config"), &edits));
        }
    }
}
