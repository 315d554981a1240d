//! Finds or builds the image that a distro's hosts boot from.

use std::time::Duration;

use serde::Serialize;

use super::container::Container;
use super::dialect::program;
use super::engine::ENGINE_LIMIT;
use super::lab::Lab;
use super::{proxy, script};
use crate::base::digest::sha256;
use crate::base::error::{Error, Result};
use crate::model::{Arch, Distro, Format, PackageManager};
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::Target;

const DOWNLOAD_LIMIT: Duration = Duration::from_secs(1800);
/// The first systemd that boots where there is only cgroup v2.
const SYSTEMD_FOR_CGROUP_V2: u32 = 233;
/// The first that refuses v1.
const SYSTEMD_PAST_CGROUP_V1: u32 = 258;

#[derive(Clone, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct HostImage {
    #[serde(rename = "image")]
    pub reference: String,
    /// The `PRETTY_NAME` of its os-release.
    pub os: String,
    /// Whether its os-release is another distro's.
    pub stand_in: bool,
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub arch: Arch,
    #[serde(skip)]
    pub manager: PackageManager,
    #[serde(skip)]
    pub format: Format,
}

/// An image that the engine holds.
struct Local {
    reference: String,
    id: String,
    arch: Option<Arch>,
}

/// What probe.sh printed.
struct Probe(String);

impl Probe {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
    }
}

/// What a host must be.
pub struct HostSpec<'a> {
    pub distro: &'a Distro,
    pub arch: Arch,
    /// The distro's own packages that it must have, as its package manager spells them.
    pub dependencies: Vec<String>,
}

impl<'a> HostSpec<'a> {
    /// A host with all that the packages need and do not bring.
    pub fn of(target: &'a Target) -> Self {
        let mut dependencies = Vec::new();
        for set in [&target.packages, &target.previous] {
            let files = || set.iter().chain(&target.offered);
            let needs = files().flat_map(PackageFile::dependencies);
            let unmet = needs.filter(|need| !files().any(|file| file.answers(&need.name)));
            dependencies.extend(unmet.map(|need| need.spelled_in(target.distro.format)));
        }
        // One that begins with a dash is no package, and would be read as a flag.
        dependencies.retain(|dependency| !dependency.starts_with('-'));
        dependencies.sort();
        dependencies.dedup();
        Self { distro: &target.distro, arch: target.arch, dependencies }
    }

    fn script_args(&self) -> Vec<&str> {
        let manager = program(self.distro.package_manager);
        [manager].into_iter().chain(self.dependencies.iter().map(String::as_str)).collect()
    }

    /// Changes whenever anything that goes into the host does.
    fn cache_tag(&self, base: &str) -> String {
        let recipe =
            [base, self.arch.name(), script!("prepare"), &self.script_args().join("\n")].join("\0");
        format!(
            "localhost/kubesmith-host:{}-{}-{}",
            self.distro.id,
            self.arch,
            &sha256(recipe.as_bytes())[..12]
        )
    }
}

impl Lab {
    /// The error says why there is no such host.
    pub fn host_image(&self, spec: &HostSpec) -> Result<HostImage> {
        let (image, probe) = match (self.images.get(&spec.distro.id), &spec.distro.image) {
            (Some(given), _) => self.host_from_given(spec, given)?,
            (None, Some(own)) => self.host_from_own(spec, own)?,
            (None, None) => {
                return Err(Error::machine("the distro has no `image`").help(name_one(spec)));
            }
        };
        self.check_fit(&image.reference, &probe)?;
        Ok(HostImage {
            reference: image.reference,
            os: probe.get("name").unwrap_or_default().to_owned(),
            stand_in: !is_genuine(&spec.distro.os_release, probe.get("os").unwrap_or_default()),
            id: image.id,
            arch: spec.arch,
            manager: spec.distro.package_manager,
            format: spec.distro.format,
        })
    }

    fn check_fit(&self, reference: &str, probe: &Probe) -> Result<()> {
        if let Some(tool) = probe.get("no-tool") {
            let message = format!("{reference} has no {tool}, which the scenarios look with");
            return Err(Error::machine(message).help("add it to the image"));
        }
        let systemd = probe.get("systemd").and_then(|it| it.parse().ok());
        let (systemd, needed, has) = match (systemd, self.engine.machine.cgroup_v2) {
            (Some(old @ ..SYSTEMD_FOR_CGROUP_V2), true) => (old, 1, 2),
            (Some(new @ SYSTEMD_PAST_CGROUP_V1..), false) => (new, 2, 1),
            _ => return Ok(()),
        };
        let message = format!(
            "its systemd {systemd} boots only on cgroup v{needed}, and the engine has v{has}"
        );
        Err(Error::machine(message)
            .help(format!("use an engine on a machine with cgroup v{needed}")))
    }

    /// Cached by the image's id, since the user may rebuild it under the same name.
    fn host_from_given(&self, spec: &HostSpec, reference: &str) -> Result<(Local, Probe)> {
        let base = match self.local(reference, spec.arch) {
            Some(base) => base,
            None => self.pull(spec, reference)?,
        };
        let probe = self.probe(spec, &base)?;
        if probe.get("systemd").is_some() {
            return Ok((base, probe));
        }
        let tag = spec.cache_tag(&base.id);
        self.cached(spec, &tag).unwrap_or_else(|| self.build(spec, &base, &tag))
    }

    /// Cached by the image's name, which a pull for another architecture takes over.
    fn host_from_own(&self, spec: &HostSpec, reference: &str) -> Result<(Local, Probe)> {
        let tag = spec.cache_tag(reference);
        if let Some(host) = self.cached(spec, &tag) {
            return host;
        }
        let base = match self.local(reference, spec.arch) {
            Some(base) if base.arch == Some(spec.arch) => base,
            _ => self.pull(spec, reference)?,
        };
        let probe = self.probe(spec, &base)?;
        if probe.get("systemd").is_some() && probe.get("missing").is_none() {
            return Ok((base, probe));
        }
        self.build(spec, &base, &tag)
    }

    fn cached(&self, spec: &HostSpec, tag: &str) -> Option<Result<(Local, Probe)>> {
        let image = self.local(tag, spec.arch)?;
        Some(self.probe(spec, &image).map(|probe| (image, probe)))
    }

    fn local(&self, reference: &str, wanted: Arch) -> Option<Local> {
        let inspect = |flags: &[&str]| {
            let args = ["image", "inspect", "--format", "{{.Id}} {{.Architecture}}"];
            self.engine.call(&[&args, flags, &[reference]].concat(), ENGINE_LIMIT).ok()
        };
        let mut answer = inspect(&[])?;
        // Docker before 28.1 has no such flag here. The id stays that of the whole image.
        if let Some(flag) = self.engine.platform_flag(wanted)
            && inspect(&[&flag]).is_some()
        {
            answer = format!("{} {wanted}", answer.split(' ').next()?);
        }
        let (id, arch) = answer.split_once(' ')?;
        Some(Local { reference: reference.to_owned(), id: id.to_owned(), arch: arch.parse().ok() })
    }

    fn pull(&self, spec: &HostSpec, reference: &str) -> Result<Local> {
        let absent = || format!("{} has no image {reference} for {}", self.engine.name, spec.arch);
        if self.offline {
            return Err(Error::machine(format!("{}, and --offline forbids a pull", absent()))
                .help(name_one(spec)));
        }
        self.ui.note(format_args!("pulling {reference} for {}", spec.arch));
        let platform = format!("--platform=linux/{}", spec.arch);
        let pulled = self.engine.call(&["pull", "--quiet", &platform, reference], DOWNLOAD_LIMIT);
        pulled.map_err(|error| error.help(name_one(spec)))?;
        self.local(reference, spec.arch).ok_or_else(|| Error::machine(absent()))
    }

    fn probe(&self, spec: &HostSpec, image: &Local) -> Result<Probe> {
        let Local { reference, id, arch } = image;
        if *arch != Some(spec.arch) {
            return Err(Error::machine(format!("{reference} is not an image for {}", spec.arch)));
        }
        let output =
            Container::idle(self, (id, spec.arch), "probe", "none").and_then(|container| {
                container.exec(script!("probe"), &spec.script_args(), ENGINE_LIMIT)
            });
        let probe = match output {
            Ok(output) => Probe(output.stdout),
            Err(_) if spec.arch != self.engine.machine.arch => {
                let message = format!("{} cannot run {} programs", self.engine.name, spec.arch);
                return Err(Error::machine(message).help("install qemu-user-static on its machine"));
            }
            Err(error) => return Err(error.context(format!("{reference} does not start"))),
        };
        if probe.get("manager").is_none() {
            let manager = program(spec.distro.package_manager);
            return Err(Error::machine(format!(
                "{reference} has no {manager}, which {} uses",
                spec.distro.id
            )));
        }
        Ok(probe)
    }

    fn build(&self, spec: &HostSpec, base: &Local, tag: &str) -> Result<(Local, Probe)> {
        let reference = &base.reference;
        if self.offline {
            let message = format!(
                "{reference} lacks systemd or a dependency, and --offline forbids a download"
            );
            return Err(Error::machine(message).help("run once without --offline"));
        }
        self.ui.note(format_args!("building a host for {} from {reference}, once", spec.distro.id));
        // The engine's default network would add a bridge and firewall rules to the machine.
        let container = Container::idle(self, (&base.id, spec.arch), "prepare", "host")?;
        let output = container.exec_with(
            &["--interactive"],
            proxy::settings(&self.engine.default_environment(&base.id, spec.arch)?)?,
            &[proxy::READ_SETTINGS, script!("prepare")].concat(),
            &spec.script_args(),
            DOWNLOAD_LIMIT,
        )?;
        let failure =
            || Error::machine(format!("cannot add systemd to {reference}:\n{}", output.summary()));
        let has_systemd =
            || Ok::<_, Error>(container.exec("command -v systemctl", &[], ENGINE_LIMIT)?.success());
        if !(output.success() && has_systemd()?) {
            return Err(failure());
        }
        self.engine.call(&["commit", &container.name, tag], DOWNLOAD_LIMIT)?;
        self.cached(spec, tag).unwrap_or_else(|| Err(failure()))
    }
}

fn name_one(spec: &HostSpec) -> String {
    format!("name an image with --image {}=REF", spec.distro.id)
}

/// Whether `ID:VERSION_ID` is among `accepted`, where `rocky:9` covers 9.4 and `fedora` every version.
fn is_genuine(accepted: &[String], os: &str) -> bool {
    let mut rests = accepted.iter().filter_map(|it| os.strip_prefix(it.as_str()));
    rests.any(|rest| rest.is_empty() || rest.starts_with([':', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn os_release_matches_whole_names_and_numbers() {
        let accepted = ["rocky:9", "amzn:2", "fedora"].map(String::from);
        for os in ["rocky:9", "rocky:9.4", "amzn:2", "fedora:43"] {
            assert!(is_genuine(&accepted, os), "{os}");
        }
        for os in ["rocky:8.9", "amzn:2023", "fedora-remix:43", "debian:9", ":"] {
            assert!(!is_genuine(&accepted, os), "{os}");
        }
    }
}
