//! What a command's flags say of the binaries, laid over what the config says.

use std::path::PathBuf;

use super::Wanted;
use crate::base::error::Result;
use crate::base::span::Spanned;
use crate::config::{Config, Product, Settings};
use crate::manifest::lock::LOCK_FILE;
use crate::model::{Arch, PackageName, RelationKind, VersionRequest};

/// An empty list leaves the choice to the config.
#[derive(Clone, Default)]
pub struct Choices {
    pub binaries: Vec<PathBuf>,
    pub download: Vec<String>,
    pub versions: Vec<(Product, VersionRequest)>,
    pub arches: Vec<Arch>,
    pub packages: Vec<String>,
    pub mirror: Option<String>,
    pub locked: bool,
    pub offline: bool,
    /// In place of the one beside the config.
    pub lock_file: Option<PathBuf>,
}

impl Choices {
    /// It drops from `settings` the packages that had to be named, and were not.
    pub fn resolve(self, config: &Config, settings: &mut Settings) -> Result<Wanted> {
        let file = &config.file;
        let mut versions = file.versions.clone();
        versions.extend(self.versions.into_iter().map(|(product, it)| (product, it.into())));
        let mut mirrors = file.mirrors.clone();
        mirrors.extend(self.mirror.map(|url| (Product::KUBERNETES, url)));
        let binaries = if self.binaries.is_empty() {
            file.binaries.iter().map(|it| (it.clone(), config.resolve(it))).collect()
        } else {
            let labelled = |path: PathBuf| (path.display().to_string().into(), path);
            self.binaries.into_iter().map(labelled).collect()
        };
        let mut arches = or_else(self.arches, &file.arches);
        arches.sort();
        arches.dedup();
        let download = find_all(&or_else(self.download, &file.download), settings)?;
        let mut packages = find_all(&or_else(self.packages, &file.packages), settings)?;
        let optional = settings.brought_by(&packages, RelationKind::Recommends);
        packages.extend(settings.brought_by(&packages, RelationKind::Depends));
        let named = || packages.iter().chain(&download).chain(&optional);
        settings.keep_requested(|name| named().any(|it| it.value == *name))?;
        Ok(Wanted {
            binaries,
            download,
            packages,
            optional: optional.into_iter().map(|it| it.value).collect(),
            arches,
            versions,
            mirrors,
            lock_file: self.lock_file.unwrap_or_else(|| config.resolve(LOCK_FILE)),
            locked: self.locked,
            offline: self.offline,
        })
    }
}

fn find_all(names: &[Spanned<String>], settings: &Settings) -> Result<Vec<Spanned<PackageName>>> {
    let find = |name: &Spanned<String>| match settings.find_package(name) {
        Ok(found) => Ok(name.span.around(found.clone())),
        Err(error) => Err(error.about(name.span)),
    };
    names.iter().map(find).collect()
}

fn or_else<T: Clone>(flag: Vec<T>, key: &[Spanned<T>]) -> Vec<Spanned<T>> {
    if flag.is_empty() { key.to_vec() } else { flag.into_iter().map(Into::into).collect() }
}
