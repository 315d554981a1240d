//! The manifest of one package, which is what a repository or a bundle publishes beside it.

use super::uses::{User, narrow};
use super::{
    Artifact, Attachment, AttachmentKind, Build, InputRecord, Manifest, SourceRecord, Uses,
    settings_sha256, statement_of,
};
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::config::FileSpec;
use crate::format::in_toto;
use crate::model::DistroId;

/// A package or a source package, as its build lists it.
#[derive(Clone, Copy)]
pub enum Made<'a> {
    Package(&'a Artifact),
    Source(&'a Attachment, &'a SourceRecord),
}

impl<'a> Made<'a> {
    pub fn path(self) -> &'a RelativePath {
        match self {
            Self::Package(artifact) => &artifact.path,
            Self::Source(source, _) => &source.path,
        }
    }

    pub fn built_sha256(self) -> &'a str {
        match self {
            Self::Package(artifact) => artifact.built_sha256(),
            Self::Source(source, _) => source.built_sha256(),
        }
    }

    pub fn asked_sha256(self) -> &'a str {
        match self {
            Self::Package(artifact) => &artifact.record.asked_sha256,
            Self::Source(_, record) => &record.asked_sha256,
        }
    }

    fn uses(self) -> &'a Uses {
        match self {
            Self::Package(artifact) => &artifact.record.uses,
            Self::Source(_, record) => &record.uses,
        }
    }

    fn distro(self) -> &'a DistroId {
        match self {
            Self::Package(artifact) => &artifact.distro,
            Self::Source(source, _) => &source.distro,
        }
    }
}

pub struct Extract {
    pub manifest: Vec<u8>,
    /// The package's provenance, which now names the settings of that manifest.
    pub statement: Option<Vec<u8>>,
}

impl Build {
    pub fn made(&self) -> impl Iterator<Item = Made<'_>> {
        let sources =
            self.attachments.iter().filter_map(|it| Some(Made::Source(it, it.record.as_ref()?)));
        self.artifacts.iter().map(Made::Package).chain(sources)
    }

    /// `statement` is its provenance, if that is at hand.
    pub fn extract(&self, made: Made<'_>, statement: Option<&[u8]>) -> Result<Extract> {
        let mut build = self.only(made)?;
        let settings = settings_sha256(&build.settings).map_err(Error::machine)?;
        let statement = statement.map(|it| in_toto::with_settings(it, &settings)).transpose()?;
        let path = statement_of(made.path());
        let listed = self.attachments.iter().find(|it| *it.path == path);
        if let (Some(statement), Some(listed)) = (&statement, listed) {
            let sha256 = digest::sha256(statement);
            let as_built = digest::sha256(&in_toto::about_copy(statement, None)?);
            let unsigned_sha256 = if as_built == sha256 { None } else { Some(as_built) };
            build.attachments.push(Attachment { sha256, unsigned_sha256, ..listed.clone() });
        }
        let manifest = Manifest::new(vec![build]).to_json()?.into_bytes();
        Ok(Extract { manifest, statement })
    }

    /// This build, as if it had made nothing else from a config that held nothing else.
    fn only(&self, made: Made<'_>) -> Result<Self> {
        let inputs: Vec<InputRecord> = match made {
            Made::Package(artifact) => self.input_of(artifact).into_iter().cloned().collect(),
            Made::Source(source, _) => {
                self.inputs_of(&source.package).into_iter().cloned().collect()
            }
        };
        let Some(input) = inputs.first() else {
            return Err(Error::input(format!("the manifest has no input for {}", made.path())));
        };
        let user = User {
            package: &input.package,
            distro: self.distro_named(made.distro())?,
            companions: input.companions.keys().collect(),
            uses: made.uses(),
        };
        let mut build = Self {
            kubesmith: self.kubesmith.clone(),
            has_records: true,
            kubernetes_minor: self.kubernetes_minor,
            artifacts: Vec::new(),
            reused: Vec::new(),
            sboms: Vec::new(),
            attachments: Vec::new(),
            settings: narrow(&self.settings, &[user]),
            inputs,
        };
        build.settings.source_packages = matches!(made, Made::Source(..));
        match made {
            Made::Package(artifact) => {
                build.artifacts.push(artifact.clone());
                if self.has_same_binaries_in_both_formats(&artifact.record.recipe) {
                    let own = self
                        .sboms
                        .iter()
                        .find(|it| Some(&it.path) == artifact.record.sbom.as_ref());
                    build.sboms.extend(own.cloned());
                }
            }
            Made::Source(source, _) => {
                let is_part = |it: &&Attachment| {
                    (it.kind == AttachmentKind::Tarball || it.kind.is_source_package())
                        && it.is_beside(source)
                };
                build.attachments.extend(self.attachments.iter().filter(is_part).cloned());
            }
        }
        Ok(build)
    }

    /// One SBOM serves every distro. If this is false, a rebuild for one distro may give another.
    fn has_same_binaries_in_both_formats(&self, recipe: &str) -> bool {
        let is_binary = |file: &FileSpec| {
            let is_large = |key: &String| self.settings.large_files.contains_key(key);
            file.binary.is_some()
                || file.plugins.is_some()
                || file.source.as_deref().is_some_and(is_large)
        };
        let mut files = self.settings.recipe(recipe).into_iter().flat_map(|it| &it.files);
        !files.any(|file| file.formats.is_some() && is_binary(file))
    }
}
