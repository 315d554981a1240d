//! Decides which packages come from local binaries and which are downloaded, and gets both.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::select::select;
use super::version::Versions;
use super::{Candidate, Inputs};
use crate::base::error::{Error, Result};
use crate::base::span::{Span, Spanned};
use crate::base::ui::Ui;
use crate::build::download;
use crate::config::{Definition, PluginSet, Product, Settings};
use crate::model::{Arch, PackageName, Series, Source, VersionRequest};

/// What the user asked for. An empty list leaves the choice to us.
pub struct Wanted {
    /// Each path as it was written, and where that leads.
    pub binaries: Vec<(Spanned<String>, PathBuf)>,
    pub download: Vec<Spanned<PackageName>>,
    pub packages: Vec<Spanned<PackageName>>,
    /// Built beside `packages` if their binaries can be had.
    pub optional: Vec<PackageName>,
    pub arches: Vec<Spanned<Arch>>,
    pub versions: BTreeMap<Product, Spanned<VersionRequest>>,
    pub mirrors: BTreeMap<Product, String>,
    pub lock_file: PathBuf,
    pub locked: bool,
    pub offline: bool,
}

/// The local half of the work, which comes first because it settles what to download.
pub struct Gathering<'a> {
    wanted: Wanted,
    settings: &'a Settings,
    scratch: &'a Path,
    ui: &'a Ui,
    versions: Versions,
    sources: Vec<Source>,
    arches: Vec<Arch>,
    downloads: Vec<PackageName>,
}

pub struct Gathered {
    pub sources: Vec<Source>,
    /// Packages that have no binaries, with the architectures that they lack.
    pub left_out: BTreeMap<PackageName, Vec<Arch>>,
    pub kubernetes_minor: Option<Series>,
}

impl Wanted {
    fn includes(&self, package: &PackageName) -> bool {
        self.packages.is_empty()
            || self.mention_of(package).is_some()
            || self.optional.contains(package)
    }

    fn definitions<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a Definition> {
        let included = settings.packages.iter().filter(|(name, _)| self.includes(name));
        included.map(|(_, definition)| definition)
    }

    /// Those named in `download` and, with no binaries given, every other that has an official release.
    fn downloads(&self, settings: &Settings) -> Vec<PackageName> {
        let mut downloads: BTreeSet<&PackageName> =
            self.download.iter().map(|it| &it.value).collect();
        if self.binaries.is_empty() {
            let official = settings.packages.keys().filter(|name| Product::of(name).is_some());
            downloads.extend(official.filter(|name| self.includes(name)));
        }
        downloads.into_iter().cloned().collect()
    }

    fn mention_of(&self, package: &PackageName) -> Option<Span> {
        let mut named = self.packages.iter().chain(&self.download);
        named.find(|it| it.value == *package).map(|it| it.span)
    }
}

impl<'a> Gathering<'a> {
    pub fn start(
        wanted: Wanted,
        settings: &'a Settings,
        scratch: &'a Path,
        ui: &'a Ui,
    ) -> Result<Self> {
        let downloads = wanted.downloads(settings);
        let mut inputs = Inputs::new(settings);
        let products = followed(settings, &wanted);
        let needs_binaries =
            wanted.definitions(settings).any(Definition::needs_input) || !products.is_empty();
        if needs_binaries {
            for (written, path) in &wanted.binaries {
                ui.detail(format_args!("looking for binaries in {}", path.display()));
                inputs
                    .add(Candidate::at(path), scratch)
                    .map_err(|error| error.about(written.span))?;
            }
        }
        let local: Vec<_> = settings
            .packages
            .keys()
            .filter(|it| wanted.includes(it) && !downloads.contains(it))
            .collect();
        let mut versions = Versions::new(wanted.versions.clone(), ui);
        let asked: Vec<Arch> = wanted.arches.iter().map(|it| it.value).collect();
        let sources = select(&inputs, settings, &local, &asked, &mut versions)?;

        let mut found: BTreeSet<Arch> = sources.iter().map(|source| source.arch).collect();
        for product in products {
            if !versions.is_settled(product) {
                // Its binaries tell their version even when their own packages are not wanted.
                let packages = Vec::from_iter(product.files.keys());
                let others = select(&inputs, settings, &packages, &[], &mut versions)?;
                if sources.is_empty() {
                    found.extend(others.iter().map(|source| source.arch));
                }
            }
        }
        let arches = if !asked.is_empty() {
            asked
        } else if !found.is_empty() {
            found.into_iter().collect()
        } else {
            vec![Arch::of_this_machine()]
        };
        Ok(Self { wanted, settings, scratch, ui, versions, sources, arches, downloads })
    }

    pub fn download_request(&self) -> download::DownloadRequest {
        let version = |product| Some((product, self.versions.wanted(product)?));
        download::DownloadRequest {
            packages: self.downloads.clone(),
            arches: self.arches.clone(),
            versions: Product::all().filter_map(version).collect(),
            mirrors: self.wanted.mirrors.clone(),
            lock_file: self.wanted.lock_file.clone(),
            release: self.settings.release.clone(),
            locked: self.wanted.locked,
            offline: self.wanted.offline,
        }
    }

    pub fn finish(mut self) -> Result<Gathered> {
        for download in download::fetch(&self.download_request(), self.ui)? {
            self.add_download(download)?;
        }
        let mut left_out = BTreeMap::<_, Vec<_>>::new();
        for (package, definition) in
            self.settings.packages.iter().filter(|(name, _)| self.wanted.includes(name))
        {
            for &arch in &self.arches {
                if !definition.needs_input() {
                    let version = self.versions.decide(package, &definition.recipe, &[])?;
                    self.sources.push(Source::new(package.clone(), arch, version));
                } else if !self
                    .sources
                    .iter()
                    .any(|source| source.package == *package && source.arch == arch)
                {
                    left_out.entry(package.clone()).or_default().push(arch);
                }
            }
        }
        self.check_complete(&left_out)?;
        Ok(Gathered {
            sources: self.sources,
            left_out,
            kubernetes_minor: self.versions.kubernetes_minor(),
        })
    }

    fn add_download(&mut self, download: download::Download) -> Result<()> {
        let download::Download { package, version, arch, name, path, .. } = download;
        let label = format!("the download of {name} for {arch}");
        let mut inputs = Inputs::new(self.settings);
        inputs.add(
            Candidate {
                name,
                path,
                label,
                arch_hint: Some(arch),
                version_hint: None,
                is_named: false,
            },
            self.scratch,
        )?;
        if let Some(product) = self.settings.recipe(&package).and_then(|recipe| recipe.version_from)
        {
            self.versions.resolve(product, version);
        }
        let sources = select(&inputs, self.settings, &[&package], &[arch], &mut self.versions)?;
        self.sources
            .extend(sources.into_iter().map(|source| Source { downloaded: true, ..source }));
        Ok(())
    }

    /// What was asked for by name must be there.
    fn check_complete(&self, left_out: &BTreeMap<PackageName, Vec<Arch>>) -> Result<()> {
        let places: Vec<&str> =
            self.wanted.binaries.iter().map(|(written, _)| written.as_str()).collect();
        let places = if places.is_empty() { "--binaries".to_owned() } else { places.join(", ") };
        for (package, arches) in left_out {
            let is_missed = !self.wanted.arches.is_empty() || arches.len() == self.arches.len();
            let mention = self.wanted.mention_of(package);
            if is_missed && (mention.is_some() || self.downloads.contains(package)) {
                let plugin = PluginSet::all().next().map_or("plugin", |set| &set.name);
                let binary = self.settings.packages[package].binaries().next().unwrap_or(plugin);
                let help = match Product::of(package).is_some() {
                    true => format!(
                        "add it to --binaries, or get the official one with --download {package}"
                    ),
                    false => "add it to --binaries".to_owned(),
                };
                let message = format!(
                    "the package {package} has no input: there is no {binary} for {} in {places}",
                    arches[0]
                );
                return Err(Error::input(message).help(help).about(mention.unwrap_or_default()));
            }
        }
        match self
            .arches
            .iter()
            .find(|&&arch| !self.sources.iter().any(|source| source.arch == arch))
        {
            Some(arch) => {
                let mention = self.wanted.arches.iter().find(|it| it.value == *arch);
                Err(Error::input(format!("there are no binaries for {arch} in {places}"))
                    .about(mention.map(|it| it.span).unwrap_or_default()))
            }
            None => Ok(()),
        }
    }
}

/// The products whose version some wanted package needs, though it holds none of their binaries.
fn followed(settings: &Settings, wanted: &Wanted) -> BTreeSet<Product> {
    let mut products = BTreeSet::new();
    for definition in wanted.definitions(settings) {
        let recipe = &definition.recipe;
        if !definition.needs_input() && recipe.version.is_none() {
            products.extend(recipe.version_from);
        }
        if recipe.per_minor == Some(true) {
            products.insert(Product::KUBERNETES);
        }
    }
    products
}
