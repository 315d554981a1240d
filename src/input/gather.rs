//! Decides which packages come from local binaries and which are downloaded, and gets both.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::select::select;
use super::version::Versions;
use super::{Candidate, Inputs, Source};
use crate::config::{Release, Settings};
use crate::download;
use crate::error::{Error, Result};
use crate::model::{Arch, PackageName, VersionRequest};

/// What the user asked for. An empty list leaves the choice to us.
pub struct Wanted {
    /// Each path as it was written, and where that leads.
    pub binaries: Vec<(String, PathBuf)>,
    pub download: Vec<PackageName>,
    pub packages: Vec<PackageName>,
    pub arches: Vec<Arch>,
    pub versions: BTreeMap<Release, VersionRequest>,
    pub mirrors: BTreeMap<Release, String>,
    pub lock_file: PathBuf,
    pub locked: bool,
    pub offline: bool,
}

/// The local half of the work, which comes first because it settles what to download.
pub struct Gathering<'a> {
    wanted: Wanted,
    settings: &'a Settings,
    scratch: &'a Path,
    versions: Versions,
    sources: Vec<Source>,
    arches: Vec<Arch>,
    downloads: Vec<PackageName>,
}

pub struct Gathered {
    pub sources: Vec<Source>,
    /// Packages that have no binaries, with the architectures that they lack.
    pub left_out: BTreeMap<PackageName, Vec<Arch>>,
}

impl Wanted {
    fn includes(&self, package: &PackageName) -> bool {
        self.packages.is_empty()
            || self.packages.contains(package)
            || self.download.contains(package)
    }
}

impl<'a> Gathering<'a> {
    pub fn start(wanted: Wanted, settings: &'a Settings, scratch: &'a Path) -> Result<Self> {
        let mut downloads = wanted.download.clone();
        if wanted.binaries.is_empty() {
            downloads.extend(
                download::packages()?.into_iter().filter(|package| wanted.includes(package)),
            );
        }
        downloads.sort();
        downloads.dedup();

        let mut inputs = Inputs::new(settings);
        for (written, path) in &wanted.binaries {
            inputs.add(Candidate::at(path), scratch).map_err(|error| error.about(written))?;
        }
        let local: Vec<_> = settings
            .packages
            .keys()
            .filter(|it| wanted.includes(it) && !downloads.contains(it))
            .collect();
        let mut versions = Versions::new(wanted.versions.clone());
        let sources = select(&inputs, settings, &local, &wanted.arches, &mut versions)?;

        let found: BTreeSet<Arch> = sources.iter().map(|source| source.arch).collect();
        let arches = match (wanted.arches.is_empty(), found.is_empty()) {
            (false, _) => wanted.arches.clone(),
            (true, false) => found.into_iter().collect(),
            (true, true) => vec![Arch::of_this_machine()],
        };
        Ok(Self { wanted, settings, scratch, versions, sources, arches, downloads })
    }

    pub fn download_request(&self) -> download::Request {
        let exact = |release| self.versions.exact_request(release).cloned();
        download::Request {
            packages: self.downloads.clone(),
            arches: self.arches.clone(),
            kubernetes: self.versions.wanted(Release::Kubernetes),
            cni: exact(Release::Cni),
            crictl: exact(Release::Crictl),
            mirrors: self.wanted.mirrors.clone(),
            lock_file: self.wanted.lock_file.clone(),
            locked: self.wanted.locked,
            offline: self.wanted.offline,
        }
    }

    pub fn finish(mut self) -> Result<Gathered> {
        for download in download::fetch(&self.download_request())? {
            self.add_download(download)?;
        }
        let mut left_out = BTreeMap::<_, Vec<_>>::new();
        for (package, definition) in
            self.settings.packages.iter().filter(|(name, _)| self.wanted.includes(name))
        {
            for &arch in &self.arches {
                if !definition.needs_input() {
                    let version = self.versions.decide(package, &definition.recipe, &[])?;
                    self.sources.push(Source {
                        package: package.clone(),
                        arch,
                        version,
                        binaries: BTreeMap::new(),
                        downloaded: false,
                    });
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
        Ok(Gathered { sources: self.sources, left_out })
    }

    fn add_download(&mut self, download: download::Download) -> Result<()> {
        let download::Download { package, version, arch, name, path, .. } = download;
        let label = format!("the download of {name} for {arch}");
        let mut inputs = Inputs::new(self.settings);
        inputs.add(
            Candidate { name, path, label, arch_hint: Some(arch), version_hint: None },
            self.scratch,
        )?;
        if let Some(release) = self.settings.recipe(&package).and_then(|recipe| recipe.version_from)
        {
            self.versions.resolve(release, version);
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
            if is_missed
                && (self.wanted.packages.contains(package) || self.downloads.contains(package))
            {
                let binary =
                    self.settings.packages[package].binaries().next().unwrap_or("CNI plugin");
                let help = match download::packages()?.contains(package) {
                    true => format!(
                        "add it to --binaries, or get the official one with --download {package}"
                    ),
                    false => "add it to --binaries".to_owned(),
                };
                let message = format!(
                    "the package {package} has no input: there is no {binary} for {} in {places}",
                    arches[0]
                );
                return Err(Error::input(message).help(help).about(&**package));
            }
        }
        match self
            .arches
            .iter()
            .find(|&&arch| !self.sources.iter().any(|source| source.arch == arch))
        {
            Some(arch) => {
                Err(Error::input(format!("there are no binaries for {arch} in {places}"))
                    .about(arch.name()))
            }
            None => Ok(()),
        }
    }
}
