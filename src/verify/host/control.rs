//! A package with nothing in it that could be wrong. A host that cannot install it can judge no other.

use std::io::Write;

use tempfile::TempPath;

use crate::base::error::Result;
use crate::format::compress::Store;
use crate::format::package_file;
use crate::model::{
    About, Compressor, EARLIEST_TIMESTAMP, Format, HistoryEntry, Hook, Package, PackageArch,
    PackageName, PackageVersion,
};

pub const NAME: &str = "kubesmith-control";

pub fn write(format: Format) -> Result<TempPath> {
    let store = Store::new([].into_iter(), Compressor::Gzip.into(), false, &std::env::temp_dir());
    let mut file = tempfile::NamedTempFile::new()?;
    package_file::write(&package(format)?, &store, &mut file)?;
    file.flush()?;
    Ok(file.into_temp_path())
}

fn package(format: Format) -> Result<Package> {
    let version = PackageVersion { epoch: None, upstream: "1".into(), release: "1".into() };
    let about = About {
        summary: "An empty package".into(),
        description: "It shows that a host can install packages.".into(),
        maintainer: "kubesmith <kubesmith@example.invalid>".into(),
        license: "Apache-2.0".into(),
        ..About::default()
    };
    let history = HistoryEntry {
        version: version.clone(),
        time: EARLIEST_TIMESTAMP,
        changes: vec!["First release.".into()],
        fixes: Vec::new(),
    };
    Ok(Package {
        format,
        name: NAME.parse::<PackageName>()?.into(),
        version,
        arch: PackageArch::All,
        about,
        history: vec![history],
        license_text: None,
        relations: Vec::new(),
        needed_first: Vec::new(),
        scripts: [(Hook::PostInstall, "#!/bin/sh\n:\n".to_owned())].into(),
        entries: Vec::new(),
        shared_folders: Vec::new(),
        timestamp: EARLIEST_TIMESTAMP,
    })
}
