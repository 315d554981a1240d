//! What a build wrote, or would write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::ui;
use crate::build::plan::Plan;
use crate::model::{Arch, DistroId, Format, PackageArch, PackageName, ReleaseName};

/// Packages that have no binaries, with the architectures that they lack.
pub type Gaps = BTreeMap<PackageName, Vec<Arch>>;

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct BuildReport {
    pub dry_run: bool,
    pub artifacts: Vec<ArtifactRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source_packages: Vec<PathBuf>,
    pub left_out: Gaps,
    pub warnings: Vec<String>,
}

/// An artifact as the manifest has it, but perhaps not yet written.
#[derive(Serialize)]
pub struct ArtifactRow {
    pub path: PathBuf,
    package: String,
    distro: DistroId,
    format: Format,
    arch: PackageArch,
    version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<ReleaseName>,
}

impl BuildReport {
    pub fn of(plan: &Plan) -> Result<Self> {
        let artifacts = plan.packages().map(|(set, package)| {
            Ok(ArtifactRow {
                path: set.path_of(package)?.as_ref().to_owned(),
                package: package.name.to_string(),
                distro: set.distro.id.clone(),
                format: package.format,
                arch: package.arch,
                version: package.version.to_string(),
                size: None,
                sha256: None,
                release: plan.settings.release.clone(),
            })
        });
        Ok(Self {
            artifacts: artifacts.collect::<Result<_>>()?,
            source_packages: plan
                .source_packages
                .iter()
                .map(|it| Path::new(&*it.distro.id).join(it.source.file_name()))
                .collect(),
            warnings: plan.warnings(),
            ..Self::default()
        })
    }

    /// A file that two releases share is listed once.
    pub fn add(&mut self, mut release: Self, left_out: Gaps) {
        release.artifacts.retain(|new| self.artifacts.iter().all(|old| old.path != new.path));
        self.artifacts.extend(release.artifacts);
        release.source_packages.retain(|it| !self.source_packages.contains(it));
        self.source_packages.extend(release.source_packages);
        self.warnings.extend(release.warnings);
        self.left_out.extend(left_out);
    }

    pub fn summary(&self, done: &str, folder: &Path) -> String {
        let row = |it: &ArtifactRow| {
            let size = it.size.map(|size| DecimalBytes(size).to_string());
            vec![folder.join(&it.path).display().to_string(), size.unwrap_or_default()]
        };
        let sources =
            self.source_packages.iter().map(|it| vec![folder.join(it).display().to_string()]);
        let table = ui::table(&Vec::from_iter(self.artifacts.iter().map(row).chain(sources)));
        let mut count = ui::count(self.artifacts.len(), "package");
        if !self.source_packages.is_empty() {
            count += &format!(" and {}", ui::count(self.source_packages.len(), "source package"));
        }
        let mut summary = format!("{table}\n\n{done} {count} in {}.\n", folder.display());
        let left_out: Vec<String> =
            self.left_out.iter().map(|(package, arches)| self.gap(package, arches)).collect();
        if !left_out.is_empty() {
            summary +=
                &format!("Left out, as their binaries were not given: {}.\n", left_out.join(", "));
        }
        summary
    }

    /// Names the architectures only where some other one has the package.
    fn gap(&self, package: &str, arches: &[Arch]) -> String {
        if self.artifacts.iter().all(|artifact| arches.iter().any(|&it| artifact.arch.covers(it))) {
            return package.to_owned();
        }
        let arches: Vec<&str> = arches.iter().map(|arch| arch.name()).collect();
        format!("{package} for {}", arches.join(" and "))
    }
}
