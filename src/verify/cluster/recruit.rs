//! A set of packages and a host that together can be a node.

use crate::base::error::{Blame, Error, Result};
use crate::verify::host::image::{HostImage, HostSpec};
use crate::verify::host::lab::Lab;
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::Target;

/// Each program that a host needs, and the package that a distro has it in, if it has that package.
const HOST_NEEDS: [(&str, &str); 4] =
    [("containerd", "containerd"), ("ctr", "containerd-ctr"), ("runc", "runc"), ("ip", "iproute2")];
/// `ptp` is the CNI plugin that the pods' network uses.
const NODE_PROGRAMS: [&str; 4] = ["kubelet", "kubeadm", "kubectl", "ptp"];

pub struct Recruit {
    pub target: Target,
    pub image: HostImage,
}

impl Recruit {
    /// The error says why the target cannot be a node.
    pub fn new(lab: &Lab, target: &Target) -> Result<Self> {
        if target.arch != lab.engine.arch() {
            return Err(Error::machine(format!(
                "the engine is not {}, and a cluster cannot run under emulation",
                target.arch
            )));
        }
        if target.kubernetes_version().is_none() || target.program("kubelet").is_none() {
            return Err(Error::input("no package holds kubelet"));
        }
        if let Some(program) = lacking(target, &target.packages) {
            return Err(Error::input(format!("no package holds {program}"))
                .help("build one, or offer one with --with"));
        }
        let image = host_image(lab, target)?;
        Ok(Self { target: target.clone(), image })
    }

    /// Whether the error of [`Self::new`] means that the distro has no host, and not that the packages suit none.
    pub fn lacks_host(lab: &Lab, target: &Target, error: &Error) -> bool {
        error.blame == Blame::Machine && target.arch == lab.engine.arch()
    }
}

/// The distro's host, with a container runtime unless the packages bring their own.
fn host_image(lab: &Lab, target: &Target) -> Result<HostImage> {
    let needs =
        HOST_NEEDS.into_iter().filter(|(program, _)| !brings(target, &target.packages, program));
    let (programs, packages): (Vec<_>, Vec<_>) = needs.unzip();
    let mut spec = HostSpec::of(target);
    for package in packages {
        let renamed = target.distro.dependency_names.iter().find(|(usual, _)| ***usual == *package);
        spec.dependencies.push(renamed.map_or(package, |(_, own)| own).to_owned());
    }
    let image = lab.host_image(&spec)?;
    match programs.into_iter().find(|program| image.lacks.iter().any(|it| it == program)) {
        None => Ok(image),
        Some(program) => Err(Error::machine(format!("{} has no {program}", image.reference))
            .help("name an image that has it with --image, or offer a package with --with")),
    }
}

/// A program that every node needs, and that neither `packages` nor `--with` brings.
pub fn lacking(target: &Target, packages: &[PackageFile]) -> Option<&'static str> {
    NODE_PROGRAMS.into_iter().find(|program| !brings(target, packages, program))
}

fn brings(target: &Target, packages: &[PackageFile], program: &str) -> bool {
    packages.iter().chain(&target.offered).any(|file| file.program(program).is_some())
}
