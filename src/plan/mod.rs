//! Settings and sources in, every package out, as data: nothing is compressed or written yet.

mod advice;
mod clashes;

use indicatif::HumanBytes;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::input::Source;
use crate::model::{Arch, Distro, PAYLOAD_LIMIT, Package, RelativePath};
use crate::{lint, render, ui};

pub struct Plan {
    pub settings: Settings,
    pub sources: Vec<Source>,
    pub targets: Vec<Target>,
}

/// The packages that would be installed together on one node.
pub struct Target {
    pub distro: Distro,
    pub arch: Arch,
    pub packages: Vec<Package>,
}

impl Target {
    /// Where one of its packages goes in the output folder.
    pub fn path_of(&self, package: &Package) -> Result<RelativePath> {
        format!("{}/{}", self.distro.id, package.file_name()).parse()
    }
}

impl Plan {
    pub fn new(settings: Settings, mut sources: Vec<Source>) -> Result<Self> {
        sources.sort_by(|a, b| (a.arch, &a.package).cmp(&(b.arch, &b.package)));
        let mut targets = Vec::new();
        for distro in &settings.distros {
            check_compressor(&settings, distro)?;
            for sources in sources.chunk_by(|a, b| a.arch == b.arch) {
                let packages =
                    sources.iter().map(|source| render::package(&settings, source, distro));
                let packages = packages.collect::<Result<Vec<_>>>()?;
                packages.iter().try_for_each(check_size)?;
                clashes::check(&packages)?;
                targets.push(Target { distro: distro.clone(), arch: sources[0].arch, packages });
            }
        }
        Ok(Self { settings, sources, targets })
    }

    /// Runs the rules of `lint` on what was rendered. Warnings are printed, and an error stops the build.
    pub fn lint(&self) -> Result<()> {
        let mut findings = Vec::new();
        for target in &self.targets {
            findings.extend(lint::rendered(&target.packages, &target.distro, &self.settings)?);
        }
        let report = lint::Report::new(findings);
        if !report.findings.is_empty() {
            ui::note(console::strip_ansi_codes(&report.to_string()).trim_end());
        }
        if report.fails(false) {
            let error =
                Error::input(format!("the packages break lint rules: {}", report.summary()));
            return Err(error.help("fix them, or list the rule under [lint] allow"));
        }
        Ok(())
    }

    pub fn packages(&self) -> impl Iterator<Item = (&Target, &Package)> {
        self.targets
            .iter()
            .flat_map(|target| target.packages.iter().map(move |package| (target, package)))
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
        .about(compressor.name()))
}

fn check_size(package: &Package) -> Result<()> {
    if package.installed_size() <= PAYLOAD_LIMIT {
        return Ok(());
    }
    let (size, limit) = (HumanBytes(package.installed_size()), HumanBytes(PAYLOAD_LIMIT));
    Err(Error::input(format!(
        "{} is too large: its files have {size}, and a package holds at most {limit}",
        package.name
    )))
}
