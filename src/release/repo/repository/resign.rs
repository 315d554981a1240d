//! Renews every signature of a repository, and vouches for nothing that it has not read.

use std::io;

use super::Repository;
use super::proof::is_proof;
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::manifest::ENVELOPE_SUFFIX;
use crate::manifest::catalog::Published;
use crate::release::sign::Listed;

impl Repository<'_> {
    pub fn resign(&mut self) -> Result<()> {
        let place = self.place.clone();
        self.needs_indexes = true;
        self.catalog.key_date = self.tools.signing.signer.map(|signer| signer.key().since);
        for (name, old) in self.catalog.packages.clone() {
            if !self.new_files.contains_key(&**old.path(&name)) {
                self.resign_package(&name, &old)?;
            }
            if let Some(mut published) = self.catalog.packages.get(&name).cloned() {
                self.take_manifest(&mut published, &place)?;
                self.catalog.packages.insert(name.clone(), published);
            }
            self.seal_provenance(&name)?;
            self.seal_proof(&name)?;
        }
        Ok(())
    }

    fn resign_package(&mut self, name: &RelativePath, old: &Published) -> Result<()> {
        let (store, place) = (self.tools.store, self.place.clone());
        let signs = place.format.signs_packages();
        // A damaged envelope or record is simply made again.
        let attached = old
            .attached
            .iter()
            .filter(|(path, _)| !path.ends_with(ENVELOPE_SUFFIX) && !is_proof(path));
        for (path, sha256) in attached.chain((!signs).then_some((old.path(name), &old.sha256))) {
            if !self.holds(path, sha256)? {
                let copy = self.stored(&place, path)?;
                Listed::in_catalog(copy.path.clone(), store.label(&place.file(path)?), sha256)
                    .check(io::sink())?;
            }
        }
        if signs {
            let (copy, label) =
                (self.stored(&place, old.path(name))?, store.label(&place.file(old.path(name))?));
            let file =
                self.stage_package(&Listed::in_catalog(copy.path.clone(), label, &old.sha256))?;
            if file.sha256 == old.sha256 {
                return Ok(fs_err::remove_file(store.staging.staged_path(&file.staged))?);
            }
            self.put_package(name, old.clone(), file)?;
            self.summary.files.resigned.push(name.clone());
        }
        Ok(())
    }
}
