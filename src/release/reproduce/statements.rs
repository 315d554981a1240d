//! A statement of provenance names the settings of the manifest beside it. A build folder and a
//! repository have different manifests for one package, so their statements differ in that digest.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use crate::base::text;
use crate::format::{find, in_toto};
use crate::manifest::{MANIFEST, Manifest, settings_sha256};

/// The manifests under `--against`. They are read only if a statement names other settings than ours.
pub struct OtherManifests<'a> {
    folder: Option<&'a Path>,
    settings_digests: OnceCell<BTreeSet<String>>,
}

impl<'a> OtherManifests<'a> {
    pub fn under(folder: Option<&'a Path>) -> Self {
        Self { folder, settings_digests: OnceCell::new() }
    }

    /// A published statement as the build behind `rebuilt` would have written it.
    pub fn as_built(&self, published: &[u8], rebuilt: &[u8]) -> Option<Vec<u8>> {
        let unsigned = in_toto::about_copy(published, None).ok()?;
        let theirs = in_toto::settings_of(published)?;
        let ours = in_toto::settings_of(rebuilt)?;
        if theirs != ours && self.settings_digests.get_or_init(|| self.read()).contains(&theirs) {
            return in_toto::with_settings(&unsigned, &ours).ok();
        }
        Some(unsigned)
    }

    fn read(&self) -> BTreeSet<String> {
        let is_manifest = |name: &str| {
            let digest = name.strip_suffix(".json").unwrap_or_default();
            name == MANIFEST || (digest.len() == 64 && hex::decode(digest).is_ok())
        };
        let paths = self.folder.and_then(|folder| find::named(folder, &is_manifest).ok());
        let mut digests = BTreeSet::new();
        for path in paths.unwrap_or_default() {
            let bytes = text::read_bytes(&path, Manifest::SIZE_LIMIT);
            // One that is damaged vouches for nothing.
            if let Ok(manifest) = bytes.and_then(|bytes| Manifest::parse_as_written(&path, &bytes))
            {
                let settings = manifest.builds.iter().map(|build| &build.settings);
                digests.extend(settings.filter_map(|it| settings_sha256(it).ok()));
            }
        }
        digests
    }
}
