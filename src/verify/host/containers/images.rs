//! Finds or builds the image that a distro's containers boot from.

use std::sync::Arc;
use std::time::Duration;

use super::client::{Client, ENGINE_LIMIT};
use super::container::Container;
use super::proxy;
use crate::base::digest::sha256;
use crate::base::error::{Error, Result};
use crate::model::Arch;
use crate::verify::host::engine::Guest;
use crate::verify::host::image::{HostImage, HostSpec, Probe};
use crate::verify::host::script;

pub const DOWNLOAD_LIMIT: Duration = Duration::from_secs(1800);
/// The first systemd that boots where there is only cgroup v2.
const SYSTEMD_FOR_CGROUP_V2: u32 = 233;
/// The first that refuses v1.
const SYSTEMD_PAST_CGROUP_V1: u32 = 258;

/// Something that a build adds to an image.
struct Addition {
    what: &'static str,
    script: &'static str,
    /// Succeeds if the build has worked.
    proof: &'static str,
}

const SYSTEMD: Addition =
    Addition { what: "systemd", script: script!("prepare"), proof: "command -v systemctl" };
const KERNEL: Addition =
    Addition { what: "a kernel", script: script!("vm/add-kernel"), proof: "ls /lib/modules/*" };

/// An image that the engine holds.
struct Local {
    reference: String,
    id: String,
    arch: Option<Arch>,
}

pub struct Images<'a> {
    pub client: &'a Arc<Client>,
    pub offline: bool,
}

impl Images<'_> {
    pub fn for_container(&self, spec: &HostSpec, given: Option<&str>) -> Result<HostImage> {
        let (local, probe) = self.host(spec, given)?;
        let image = HostImage::new(spec, &local.reference, &local.id, &probe)?;
        self.check_cgroups(&probe).map(|()| image)
    }

    /// Also returns where the kernel is.
    pub fn with_kernel(&self, spec: &HostSpec, given: Option<&str>) -> Result<(HostImage, Probe)> {
        let (mut local, mut probe) = self.host(spec, given)?;
        let mut found = self.find_kernel(spec, &local)?;
        if found.get("kernel").is_none() {
            let tag = cache_tag(spec, &local.id, &KERNEL);
            let cached = self.cached(spec, &tag);
            (local, probe) = cached.unwrap_or_else(|| self.build(spec, &local, &tag, &KERNEL))?;
            found = self.find_kernel(spec, &local)?;
        }
        if found.get("kernel").is_none() {
            let message = format!("{} has no kernel with an initial RAM disk", local.reference);
            return Err(Error::machine(message).help("name a cloud image with --image"));
        }
        Ok((HostImage::new(spec, &local.reference, &local.id, &probe)?, found))
    }

    fn find_kernel(&self, spec: &HostSpec, image: &Local) -> Result<Probe> {
        let container = Container::idle(self.client, (&image.id, spec.arch), "probe", "none")?;
        container.exec(script!("vm/find-kernel"), &[], ENGINE_LIMIT).map(Probe::from)
    }

    fn host(&self, spec: &HostSpec, given: Option<&str>) -> Result<(Local, Probe)> {
        match (given, &spec.distro.image) {
            (Some(given), _) => self.host_from_given(spec, given),
            (None, Some(own)) => self.host_from_own(spec, own),
            (None, None) => Err(Error::machine("the distro has no `image`").help(name_one(spec))),
        }
    }

    fn check_cgroups(&self, probe: &Probe) -> Result<()> {
        let systemd = probe.get("systemd").and_then(|it| it.parse().ok());
        let (systemd, needed, has) = match (systemd, self.client.machine.cgroup_v2) {
            (Some(old @ ..SYSTEMD_FOR_CGROUP_V2), true) => (old, 1, 2),
            (Some(new @ SYSTEMD_PAST_CGROUP_V1..), false) => (new, 2, 1),
            _ => return Ok(()),
        };
        let message = format!(
            "its systemd {systemd} boots only on cgroup v{needed}, and the engine has v{has}"
        );
        Err(Error::machine(message)
            .help(format!("use an engine on a machine with cgroup v{needed}, or --engine qemu")))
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
        let tag = cache_tag(spec, &base.id, &SYSTEMD);
        self.cached(spec, &tag).unwrap_or_else(|| self.build(spec, &base, &tag, &SYSTEMD))
    }

    /// Cached by the image's name, which a pull for another architecture takes over.
    fn host_from_own(&self, spec: &HostSpec, reference: &str) -> Result<(Local, Probe)> {
        let tag = cache_tag(spec, reference, &SYSTEMD);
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
        self.build(spec, &base, &tag, &SYSTEMD)
    }

    fn cached(&self, spec: &HostSpec, tag: &str) -> Option<Result<(Local, Probe)>> {
        let image = self.local(tag, spec.arch)?;
        Some(self.probe(spec, &image).map(|probe| (image, probe)))
    }

    fn local(&self, reference: &str, wanted: Arch) -> Option<Local> {
        let inspect = |flags: &[&str]| {
            let args = ["image", "inspect", "--format", "{{.Id}} {{.Architecture}}"];
            self.client.call(&[&args, flags, &[reference]].concat(), ENGINE_LIMIT).ok()
        };
        let mut answer = inspect(&[])?;
        // Docker before 28.1 has no such flag here. The id stays that of the whole image.
        if let Some(flag) = self.client.platform_flag(wanted)
            && inspect(&[&flag]).is_some()
        {
            answer = format!("{} {wanted}", answer.split(' ').next()?);
        }
        let (id, arch) = answer.split_once(' ')?;
        Some(Local { reference: reference.to_owned(), id: id.to_owned(), arch: arch.parse().ok() })
    }

    fn pull(&self, spec: &HostSpec, reference: &str) -> Result<Local> {
        let absent = || format!("{} has no image {reference} for {}", self.client.name, spec.arch);
        if self.offline {
            return Err(Error::machine(format!("{}, and --offline forbids a pull", absent()))
                .help(name_one(spec)));
        }
        self.client.ui.note(format_args!("pulling {reference} for {}", spec.arch));
        let platform = format!("--platform=linux/{}", spec.arch);
        let pulled = self.client.call(&["pull", "--quiet", &platform, reference], DOWNLOAD_LIMIT);
        pulled.map_err(|error| error.help(name_one(spec)))?;
        self.local(reference, spec.arch).ok_or_else(|| Error::machine(absent()))
    }

    fn probe(&self, spec: &HostSpec, image: &Local) -> Result<Probe> {
        let Local { reference, id, arch } = image;
        if *arch != Some(spec.arch) {
            return Err(Error::machine(format!("{reference} is not an image for {}", spec.arch)));
        }
        let output =
            Container::idle(self.client, (id, spec.arch), "probe", "none").and_then(|container| {
                container.exec(script!("probe"), &spec.script_args(), ENGINE_LIMIT)
            });
        let probe = match output {
            Ok(output) => Probe::from(output),
            Err(_) if spec.arch != self.client.machine.arch => {
                let message = format!("{} cannot run {} programs", self.client.name, spec.arch);
                return Err(Error::machine(message).help("install qemu-user-static on its machine"));
            }
            Err(error) => return Err(error.context(format!("{reference} does not start"))),
        };
        probe.check_manager(spec, reference).map(|()| probe)
    }

    fn build(
        &self,
        spec: &HostSpec,
        base: &Local,
        tag: &str,
        addition: &Addition,
    ) -> Result<(Local, Probe)> {
        let reference = &base.reference;
        let what = addition.what;
        if self.offline {
            let message = format!(
                "{reference} lacks {what} or a dependency, and --offline forbids a download"
            );
            return Err(Error::machine(message).help("run once without --offline"));
        }
        let distro = &spec.distro.id;
        self.client
            .ui
            .note(format_args!("building a host for {distro} from {reference}, with {what}, once"));
        // The engine's default network would add a bridge and firewall rules to the machine.
        let container = Container::idle(self.client, (&base.id, spec.arch), "prepare", "host")?;
        let output = container.feed(
            proxy::settings(&self.client.default_environment(&base.id, spec.arch)?)?,
            &[proxy::READ_SETTINGS, addition.script].concat(),
            &spec.script_args(),
            DOWNLOAD_LIMIT,
        )?;
        let failure =
            || Error::machine(format!("cannot add {what} to {reference}:\n{}", output.summary()));
        if !output.success() || !container.exec(addition.proof, &[], ENGINE_LIMIT)?.success() {
            return Err(failure());
        }
        self.client.call(&["commit", &container.name, tag], DOWNLOAD_LIMIT)?;
        self.cached(spec, tag).unwrap_or_else(|| Err(failure()))
    }
}

/// Changes whenever anything that goes into the host does.
fn cache_tag(spec: &HostSpec, base: &str, addition: &Addition) -> String {
    let recipe =
        [base, spec.arch.name(), addition.script, &spec.script_args().join("\n")].join("\0");
    let digest = &sha256(recipe.as_bytes())[..12];
    format!("localhost/kubesmith-host:{}-{}-{digest}", spec.distro.id, spec.arch)
}

fn name_one(spec: &HostSpec) -> String {
    format!("name an image with --image {}=REF", spec.distro.id)
}
