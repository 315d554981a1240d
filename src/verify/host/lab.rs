//! What every host of one run shares.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::containers::Containers;
use super::engine::{Engine, EngineKind};
use super::image::{HostImage, HostSpec, is_disk_file};
use super::qemu::Qemu;
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::model::DistroId;

/// What the user asks of the hosts.
#[derive(Clone)]
pub struct Options {
    /// From `--image`.
    pub images: BTreeMap<DistroId, String>,
    pub offline: bool,
    pub keep: bool,
}

pub struct Lab {
    pub engine: Box<dyn Engine>,
    pub options: Options,
    pub ui: Ui,
    /// By image, how the control package fared, once a package manager has failed on it.
    pub(super) controls: Mutex<BTreeMap<String, Result<()>>>,
}

impl Lab {
    /// With the engine asked for, else the first container engine that answers.
    pub fn open(kind: Option<EngineKind>, options: Options, ui: &Ui) -> Result<Self> {
        let disk_file = options.images.values().find(|image| is_disk_file(image));
        let engine: Box<dyn Engine> = match (kind, disk_file) {
            (Some(EngineKind::Qemu), _) if options.keep => {
                return Err(Error::input("a virtual machine cannot outlive its run")
                    .help("leave out --keep, or use a container engine"));
            }
            (Some(EngineKind::Qemu), _) => Box::new(Qemu::find(options.offline, ui)?),
            (_, Some(file)) => {
                return Err(Error::input(format!("{file} is a disk, which no container can boot"))
                    .help("add --engine qemu"));
            }
            (_, None) => Box::new(Containers::find(kind, options.offline, options.keep, ui)?),
        };
        Ok(Self { engine, options, ui: ui.clone(), controls: Mutex::default() })
    }

    /// The same with the engine that [`Self::open`] would have tried next, if it answers.
    pub fn with_other_engine(&self) -> Option<Self> {
        if self.engine.name() != "podman" {
            return None;
        }
        let other = Self::open(Some(EngineKind::Docker), self.options.clone(), &self.ui).ok()?;
        // A `docker` may be Podman's shim.
        if other.engine.name() == "docker" { Some(other) } else { None }
    }

    /// The error says why there is no such host.
    pub fn host_image(&self, spec: &HostSpec) -> Result<HostImage> {
        self.engine.image(spec, self.options.images.get(&spec.distro.id).map(String::as_str))
    }
}
