//! Settings and sources in, every package out, as data: nothing is compressed or written yet.

mod advice;
mod clashes;
mod part;
mod size;
mod twins;

use std::collections::{BTreeMap, BTreeSet};

pub use twins::check_twins;

use super::render::{self, Rendering};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::check::lint;
use crate::config::Settings;
use crate::manifest::{InputRecord, User, Uses, narrow};
use crate::model::{Arch, Blob, Distro, Package, PackageName, Source, SourcePackage};

pub struct Plan {
    pub settings: Settings,
    pub sources: Vec<Source>,
    pub sets: Vec<PackageSet>,
    pub source_packages: Vec<PlannedSource>,
    /// The version that its records name.
    pub kubesmith: String,
    /// Those of the manifest. They give the same bytes, and hold no more of the config than that takes.
    pub stored_settings: Settings,
}

pub struct PlannedSource {
    pub distro: Distro,
    pub source: SourcePackage,
    /// With those of the packages that it builds.
    pub uses: Uses,
}

/// The packages that would be installed together on one node.
pub struct PackageSet {
    pub distro: Distro,
    pub arch: Arch,
    pub packages: Vec<Package>,
    /// By the name that each package is published under.
    renderings: BTreeMap<PackageName, Rendering>,
}

impl PackageSet {
    fn render(
        settings: &Settings,
        sources: &[Source],
        distro: &Distro,
        budget: &render::Budget,
    ) -> Result<Self> {
        let mut packages = Vec::new();
        let mut renderings = BTreeMap::new();
        for source in sources {
            let (package, rendering) = render::package(settings, source, distro, budget)?;
            renderings.insert(package.name.value.clone(), rendering);
            packages.push(package);
        }
        packages.iter().try_for_each(size::check)?;
        clashes::check(&packages)?;
        Ok(Self { distro: distro.clone(), arch: sources[0].arch, packages, renderings })
    }

    pub fn rendering_of(&self, package: &Package) -> &Rendering {
        &self.renderings[&package.name.value]
    }

    /// Where one of its packages goes in the output folder.
    pub fn path_of(&self, package: &Package) -> Result<RelativePath> {
        format!("{}/{}", self.distro.id, package.file_name()).parse()
    }
}

impl Plan {
    pub fn new(settings: Settings, mut sources: Vec<Source>) -> Result<Self> {
        sources.sort_by(|a, b| (a.arch, &a.package).cmp(&(b.arch, &b.package)));
        let budget = render::Budget::default();
        let mut sets = Vec::new();
        for distro in &settings.distros {
            check_compressor(&settings, distro)?;
            for sources in sources.chunk_by(|a, b| a.arch == b.arch) {
                sets.push(PackageSet::render(&settings, sources, distro, &budget)?);
            }
        }
        let mut plan = Self {
            stored_settings: narrow(&settings, &[]),
            settings,
            sources,
            sets,
            source_packages: Vec::new(),
            kubesmith: env!("CARGO_PKG_VERSION").to_owned(),
        };
        if plan.settings.source_packages {
            plan.source_packages = plan.render_sources(&budget)?;
        }
        plan.stored_settings = plan.used_settings()?;
        Ok(plan)
    }

    fn render_sources(&self, budget: &render::Budget) -> Result<Vec<PlannedSource>> {
        let mut by_edition = BTreeMap::<_, Vec<(&PackageSet, &Package)>>::new();
        for (set, package) in self.packages() {
            let edition = (&set.distro.id, &package.name, package.version.to_string());
            by_edition.entry(edition).or_default().push((set, package));
        }
        let mut planned = Vec::new();
        for variants in by_edition.into_values() {
            let distro = &variants[0].0.distro;
            let packages: Vec<&Package> = variants.iter().map(|(_, package)| *package).collect();
            let input = self.source_of(packages[0])?;
            let (source, mut uses) =
                render::source_package(&self.settings, input, distro, &packages, budget)?;
            for (set, package) in variants {
                uses.add(&set.rendering_of(package).uses);
            }
            planned.push(PlannedSource { distro: distro.clone(), source, uses });
        }
        Ok(planned)
    }

    fn used_settings(&self) -> Result<Settings> {
        let user = |package, distro, uses| {
            let source = self.source_of(package)?;
            let companions = source.companions.keys().collect();
            Ok(User { package: &source.package, distro, companions, uses })
        };
        let packages =
            self.packages().map(|(set, it)| user(it, &set.distro, &set.rendering_of(it).uses));
        let sources =
            self.source_packages.iter().map(|it| user(&it.source.package, &it.distro, &it.uses));
        Ok(narrow(&self.settings, &packages.chain(sources).collect::<Result<Vec<_>>>()?))
    }

    pub fn source_of(&self, package: &Package) -> Result<&Source> {
        let is_its = |it: &&Source| {
            package.arch.covers(it.arch)
                && *self.settings.published_name(&it.package) == **package.name
        };
        self.sources
            .iter()
            .find(is_its)
            .ok_or_else(|| Error::input(format!("{} has no input", package.name)))
    }

    /// What the manifest says of each source.
    pub fn input_records(
        &self,
        sha256_of: impl Fn(&Blob) -> Result<String>,
    ) -> Result<Vec<InputRecord>> {
        self.sources.iter().map(|source| InputRecord::of(source, &sha256_of)).collect()
    }

    pub fn input_of<'a>(
        &self,
        package: &Package,
        inputs: &'a [InputRecord],
    ) -> Result<&'a InputRecord> {
        let source = self.source_of(package)?;
        let found = inputs.iter().find(|it| it.package == source.package && it.arch == source.arch);
        found.ok_or_else(|| Error::input(format!("{} has no input", package.name)))
    }

    /// What the rules of `lint` say of the rendered packages.
    pub fn lint(&self) -> Result<lint::Findings> {
        let mut findings = Vec::new();
        for set in &self.sets {
            findings.extend(lint::rendered(&set.packages, &set.distro, &self.settings)?);
        }
        Ok(lint::Findings::new(findings))
    }

    /// Each file once, though a package for all architectures is in the set of each.
    pub fn packages(&self) -> impl Iterator<Item = (&PackageSet, &Package)> {
        let mut seen = BTreeSet::new();
        let all =
            self.sets.iter().flat_map(|set| set.packages.iter().map(move |package| (set, package)));
        all.filter(move |(set, package)| seen.insert((&set.distro.id, package.file_name())))
    }
}

fn check_compressor(settings: &Settings, distro: &Distro) -> Result<()> {
    let compressor = settings.compression.compressor;
    if distro.compressors.contains(&compressor) {
        return Ok(());
    }
    let readable: Vec<&str> = distro.compressors.iter().map(|it| it.name()).collect();
    Err(Error::input(format!("{} cannot read packages compressed with {compressor}", distro.id))
        .help(format!("use --compression {}, or leave that distro out", readable.join(" or ")))
        .about(settings.compression.span))
}
