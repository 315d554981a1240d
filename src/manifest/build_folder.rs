//! manifest.json and SHA256SUMS: what a folder holds, and all that it takes to build it again.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Attachment, Record, SIGNATURE_SUFFIX, schema};
use crate::base::error::{Error, Result};
use crate::base::output::{Change, OutputDir};
use crate::base::path::RelativePath;
use crate::base::text;
use crate::config::Settings;
use crate::model::{
    Arch, Blob, Distro, DistroId, Format, PackageArch, PackageName, Series, Source, SourceVersion,
};

pub const MANIFEST: &str = "manifest.json";
pub const CHECKSUMS: &str = "SHA256SUMS";

const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    schema: u32,
    pub builds: Vec<Build>,
}

/// One run of `build`, less the files that later runs replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Build {
    /// The version of the tool that made it.
    pub kubesmith: String,
    /// False in a manifest from 0.1.0 or 0.2.0, until `build::record` has read it.
    #[serde(default)]
    pub has_records: bool,
    /// The minor whose channel its packages go to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes_minor: Option<Series>,
    pub artifacts: Vec<Artifact>,
    /// The packages that it would have written, had an earlier build not been listing them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reused: Vec<RelativePath>,
    pub sboms: Vec<Sbom>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    pub inputs: Vec<InputRecord>,
    #[serde(with = "super::stored::settings")]
    pub settings: Settings,
}

/// The binaries of one package for one architecture.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct InputRecord {
    /// A key of `Settings::packages`.
    pub package: PackageName,
    pub arch: Arch,
    pub version: SourceVersion,
    /// Whether the files are the official release, which `reproduce` can fetch again.
    pub downloaded: bool,
    pub files: Vec<InputFile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes_minor: Option<Series>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub companions: BTreeMap<PackageName, SourceVersion>,
}

impl InputRecord {
    pub fn of(source: &Source, sha256_of: impl Fn(&Blob) -> Result<String>) -> Result<Self> {
        let mut files = Vec::new();
        for (name, blob) in &source.binaries {
            files.push(InputFile { name: name.clone(), size: blob.size, sha256: sha256_of(blob)? });
        }
        Ok(Self {
            package: source.package.clone(),
            arch: source.arch,
            version: source.version.clone(),
            downloaded: source.downloaded,
            files,
            kubernetes_minor: source.kubernetes_minor,
            companions: source.companions.clone(),
        })
    }

    /// Enough to tell a package's version.
    pub fn without_binaries(&self) -> Source {
        self.with_binaries(BTreeMap::new())
    }

    /// Enough to render a package, but not to write it.
    pub fn with_placeholders(&self) -> Source {
        let placeholder = |file: &InputFile| {
            (file.name.clone(), Arc::new(Blob::placeholder(&file.sha256, file.size)))
        };
        self.with_binaries(self.files.iter().map(placeholder).collect())
    }

    pub fn with_binaries(&self, binaries: BTreeMap<String, Arc<Blob>>) -> Source {
        let Self { package, arch, version, downloaded, kubernetes_minor, companions, .. } =
            self.clone();
        Source { package, arch, version, binaries, downloaded, kubernetes_minor, companions }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputFile {
    pub name: String,
    pub size: u64,
    pub sha256: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Artifact {
    pub path: RelativePath,
    /// The name that it is published under.
    pub package: PackageName,
    pub distro: DistroId,
    pub format: Format,
    pub arch: PackageArch,
    /// As the package manager shows it, with the release.
    pub version: String,
    pub size: u64,
    pub sha256: String,
    /// Present once the file has been signed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsigned_sha256: Option<String>,
    /// Of all that decides its bytes, so that a later build can tell that it would be the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_sha256: Option<String>,
    #[serde(default)]
    pub record: Record,
}

impl Artifact {
    /// The digest that a rebuild must match.
    pub fn built_sha256(&self) -> &str {
        self.unsigned_sha256.as_ref().unwrap_or(&self.sha256)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sbom {
    pub path: RelativePath,
    pub package: PackageName,
    pub arch: PackageArch,
    pub sha256: String,
}

impl Build {
    /// One for each architecture of the package that is published under this name.
    pub fn inputs_of(&self, package: &str) -> Vec<&InputRecord> {
        let is_its = |input: &&InputRecord| self.settings.published_name(&input.package) == package;
        self.inputs.iter().filter(is_its).collect()
    }

    pub fn input_of(&self, artifact: &Artifact) -> Option<&InputRecord> {
        self.inputs_of(&artifact.package).into_iter().find(|input| artifact.arch.covers(input.arch))
    }

    /// The path and digest of each of its files.
    pub fn digests(&self) -> impl Iterator<Item = (&RelativePath, &str)> {
        let packages = self.artifacts.iter().map(|it| (&it.path, it.sha256.as_str()));
        let attachments = self.attachments.iter().map(|it| (&it.path, it.sha256.as_str()));
        packages
            .chain(attachments)
            .chain(self.sboms.iter().map(|it| (&it.path, it.sha256.as_str())))
    }

    pub fn distro_of(&self, artifact: &Artifact) -> Result<&Distro> {
        self.distro_named(&artifact.distro)
    }

    pub fn distro_named(&self, id: &DistroId) -> Result<&Distro> {
        let found = self.settings.distros.iter().find(|distro| distro.id == *id);
        found.ok_or_else(|| Error::input(format!("the manifest does not describe the distro {id}")))
    }
}

impl Manifest {
    pub const SIZE_LIMIT: u64 = 256 << 20;

    pub fn new(builds: Vec<Build>) -> Self {
        Self { schema: SCHEMA, builds }
    }

    /// Commands read through `build::record`, which fills in what an earlier version did not write.
    pub fn parse_as_written(path: &Path, bytes: &[u8]) -> Result<Self> {
        let text = text::decode(bytes).map_err(|error| error.context(path.display()))?;
        let damaged = |error| {
            Error::input(format!("{} is not a kubesmith manifest: {error}", path.display()))
        };
        schema::from_json(path, text.as_bytes(), SCHEMA, &damaged)
    }

    pub fn artifacts(&self) -> impl Iterator<Item = (&Build, &Artifact)> {
        self.builds
            .iter()
            .flat_map(|build| build.artifacts.iter().map(move |artifact| (build, artifact)))
    }

    pub fn attachments(&self) -> impl Iterator<Item = (&Build, &Attachment)> {
        self.builds.iter().flat_map(|build| build.attachments.iter().map(move |it| (build, it)))
    }

    pub fn to_json(&self) -> Result<String> {
        let json = serde_json::to_string_pretty(self).map_err(Error::machine)? + "\n";
        if json.len() as u64 > Self::SIZE_LIMIT {
            let help = "it holds every build's small `source` files: ship fewer, or build into a new --out";
            return Err(
                Error::too_large(format_args!("the new {MANIFEST}"), Self::SIZE_LIMIT).help(help)
            );
        }
        Ok(json)
    }

    /// The text of SHA256SUMS, for `sha256sum -c`.
    pub fn checksums(&self) -> String {
        let files: BTreeMap<_, _> = self.builds.iter().flat_map(Build::digests).collect();
        files.iter().map(|(path, sha256)| format!("{sha256}  {path}\n")).collect()
    }

    /// The name and text of each index.
    pub fn indexes(&self) -> Result<[(&'static str, String); 2]> {
        Ok([(CHECKSUMS, self.checksums()), (MANIFEST, self.to_json()?)])
    }

    /// Refuses a folder whose checksums are someone else's, as writing ours would destroy them.
    pub fn check_owns_checksums(&self, folder: &Path) -> Result<()> {
        let path = folder.join(CHECKSUMS);
        let signature = folder.join(format!("{CHECKSUMS}{SIGNATURE_SUFFIX}"));
        if !path.is_file() {
            let is_foreign = self.builds.is_empty() && signature.exists();
            return if is_foreign { Err(not_ours(&signature)) } else { Ok(()) };
        }
        let listed: BTreeMap<_, _> = self.builds.iter().flat_map(Build::digests).collect();
        let text = text::decode_lossy(&text::read_bytes(&path, Self::SIZE_LIMIT)?);
        let is_ours = |line: &str| {
            line.trim().split_once("  ").is_some_and(|(_, path)| {
                path.parse().is_ok_and(|path: RelativePath| listed.contains_key(&path))
            })
        };
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        if lines.all(is_ours) { Ok(()) } else { Err(not_ours(&path)) }
    }

    /// The changes that put both indexes in `folder`, each after its stale signature has gone.
    pub fn stage_all(&self, folder: &OutputDir) -> Result<Vec<Change>> {
        stage(self.indexes()?, folder)
    }

    /// The same, but an index that the folder already has keeps its signature.
    pub fn stage_changed(&self, folder: &OutputDir) -> Result<Vec<Change>> {
        let is_changed = |(name, text): &(&str, String)| {
            !fs_err::read(folder.root().join(name)).is_ok_and(|old| old == text.as_bytes())
        };
        stage(self.indexes()?.into_iter().filter(is_changed), folder)
    }
}

/// For a file that is in the way of one of ours.
pub fn not_ours(path: &Path) -> Error {
    let message =
        format!("{} holds what kubesmith did not write, and would be lost", path.display());
    Error::input(message).help("move it away, or choose another folder")
}

fn stage(
    indexes: impl IntoIterator<Item = (&'static str, String)>,
    folder: &OutputDir,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for (name, text) in indexes {
        changes.push(Change::Remove(format!("{name}{SIGNATURE_SUFFIX}").parse()?));
        changes.push(Change::Put(name.parse()?, folder.stage_bytes(text.as_bytes())?));
    }
    Ok(changes)
}
