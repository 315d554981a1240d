//! Brings container images into hosts that can reach no registry.

use std::path::Path;
use std::time::Duration;

use super::edition::{can_upgrade, tag};
use super::loaded::Loaded;
use super::member::{Member, NodeRole};
use super::pairs::previous_version;
use crate::base::error::{Error, Result};
use crate::format::image_archives::{Archives, short_name};
use crate::verify::select::target::Target;

const TRANSFER_LIMIT: Duration = Duration::from_secs(1800);
const CONTROL_PLANE: [&str; 3] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
/// Their versions are not Kubernetes' own, so a folder may hold others than kubeadm names.
const COMPANIONS: [&str; 2] = ["etcd", "pause"];

pub enum Images {
    Folder(Archives),
    /// Pulled by the engine, outside the hosts.
    Registry,
}

impl Images {
    /// Refuses a folder that lacks an image for one of `targets`, while no time has been spent yet.
    pub fn new(folder: Option<&Path>, targets: &[Target], upgrades: bool) -> Result<Self> {
        let Some(folder) = folder else {
            return Ok(Self::Registry);
        };
        let archives = Archives::read(folder)?;
        for target in targets {
            let Some(version) = target.kubernetes_version() else {
                continue;
            };
            let previous =
                previous_version(target).filter(|from| upgrades && can_upgrade(from, &version));
            for tag in previous.iter().chain([&version]).map(tag) {
                CONTROL_PLANE.iter().try_for_each(|name| archives.require(name, Some(&tag)))?;
            }
        }
        COMPANIONS.iter().try_for_each(|name| archives.require(name, None))?;
        Ok(Self::Folder(archives))
    }

    /// Imports what the member needs of `listing`, which `kubeadm config images list` printed.
    pub(super) fn load(&self, listing: &str, member: &Member) -> Result<Loaded> {
        let import = |name| match listing.lines().find(|image| short_name(image) == name) {
            Some(image) => self.import(image, member),
            None => Err(Error::machine(format!("kubeadm names no image for {name}"))),
        };
        if member.role == NodeRole::ControlPlane {
            for name in CONTROL_PLANE {
                import(name)?;
            }
        }
        let (etcd, pause) = (import("etcd")?, import("pause")?);
        let substitutes =
            [&etcd, &pause].into_iter().filter(|image| !listing.lines().any(|it| it == *image));
        Ok(Loaded { substitutes: substitutes.cloned().collect(), etcd, pause })
    }

    /// Returns the name of the image that the member got.
    fn import(&self, image: &str, member: &Member) -> Result<String> {
        let saved;
        let (name, archive) = match self {
            Self::Folder(archives) => {
                archives.find(image, COMPANIONS.contains(&short_name(image)))?
            }
            Self::Registry => {
                let help = "name a folder of image archives with --cluster-images";
                saved = member.lab.engine.save_image(image).map_err(|error| error.help(help))?;
                (image, &*saved)
            }
        };
        let input = fs_err::File::open(archive)?.into_file();
        let command = &member.with_path("ctr --namespace k8s.io images import -");
        let output = member.feed(input, command, &[], TRANSFER_LIMIT)?;
        if output.success() {
            return Ok(name.to_owned());
        }
        Err(Error::machine(format!("containerd cannot import {name}: {}", output.summary())))
    }
}
