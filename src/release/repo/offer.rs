//! A package on its way into a repository.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::format::bounded::Depth;
use crate::format::deb::upload;
use crate::format::package_file;
use crate::manifest::catalog::{Catalog, Published};
use crate::manifest::{Artifact, Build, Made, statement_of};
use crate::model::Distro;
use crate::release::sign::BuildFolder;
use crate::release::store::Place;

pub struct Offer<'a> {
    pub name: RelativePath,
    /// Its digests and the paths of what is attached are those of the files as they come.
    pub record: Published,
    pub origin: Supplier<'a>,
}

#[derive(Clone, Copy)]
pub enum Supplier<'a> {
    Built(&'a BuildFolder, &'a Build, Made<'a>),
    Imported(&'a Path),
    /// Another channel of the same store.
    Promoted(&'a Place),
}

impl<'a> Offer<'a> {
    pub fn built(
        folder: &'a BuildFolder,
        build: &'a Build,
        artifact: &'a Artifact,
    ) -> Result<Self> {
        let record = Published {
            package: artifact.package.to_string(),
            version: artifact.version.clone(),
            size: artifact.size,
            sha256: artifact.sha256.clone(),
            unsigned_sha256: artifact.built_sha256().to_owned(),
            dist_tag: Some(build.distro_of(artifact)?.dist_tag.clone()),
            kubernetes_minor: artifact.record.minor,
            subscribes: artifact.record.subscribes.clone(),
            attached: attached(folder, &artifact.path, artifact.record.sbom.as_ref()),
            advisories: artifact.record.advisories.clone(),
            ..Published::default()
        };
        Ok(Self {
            name: artifact.path.file_name().parse()?,
            record,
            origin: Supplier::Built(folder, build, Made::Package(artifact)),
        })
    }

    /// One of the files that `source`, the catalog of `place`, offers.
    pub fn promoted(place: &'a Place, source: &Catalog, name: &RelativePath) -> Self {
        let published = &source.packages[name];
        let dist_tag = Some(source.tag_of(published).clone());
        let record = Published { dist_tag, ..published.clone() };
        Self { name: name.clone(), record, origin: Supplier::Promoted(place) }
    }

    /// That of a package, if its folder has one.
    pub fn source_of(
        folder: &'a BuildFolder,
        artifact: &Artifact,
        distro: &Distro,
    ) -> Result<Option<Self>> {
        let path = format!(
            "{}/{}",
            distro.id,
            distro.format.source_file_name(&artifact.package, &artifact.version)
        );
        let Some((build, source)) = folder.attachment(&path) else {
            return Ok(None);
        };
        let Some(made) = source.record.as_ref().map(|record| Made::Source(source, record)) else {
            return Ok(None);
        };
        let mut attached = attached(folder, &source.path, None);
        let package = package_file::open_any(&folder.root.join(&source.path), Depth::Metadata)?;
        for (sha256, name) in
            upload::listed(package.extras.fields.get("checksums-sha256").map_or("", |it| it))
        {
            attached.insert(format!("{}/{name}", distro.id).parse()?, sha256.to_owned());
        }
        let record = Published {
            package: source.package.to_string(),
            version: source.version.clone(),
            sha256: source.sha256.clone(),
            unsigned_sha256: source.built_sha256().to_owned(),
            dist_tag: Some(distro.dist_tag.clone()),
            is_source: true,
            attached,
            ..Published::default()
        };
        Ok(Some(Self {
            name: source.path.file_name().parse()?,
            record,
            origin: Supplier::Built(folder, build, made),
        }))
    }
}

/// A file's provenance, and a package's SBOM. A pipeline may have left them behind.
fn attached(
    folder: &BuildFolder,
    path: &str,
    sbom: Option<&RelativePath>,
) -> BTreeMap<RelativePath, String> {
    let statement = folder.attachment(&statement_of(path)).map(|(_, it)| (&it.path, &it.sha256));
    let mut sboms = folder.manifest.builds.iter().flat_map(|build| &build.sboms);
    let sbom = sboms.find(|it| Some(&it.path) == sbom).map(|it| (&it.path, &it.sha256));
    let present =
        statement.into_iter().chain(sbom).filter(|(path, _)| folder.root.join(path).exists());
    present.map(|(path, sha256)| (path.clone(), sha256.clone())).collect()
}
