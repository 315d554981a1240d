//! Hosts that are virtual machines, each on its distro's own kernel.
//!
//! Every disk is a temporary file with no name, and each QEMU ends with the thread that started it. So even SIGKILL
//! leaves neither behind.

mod agent;
mod cloud;
mod disk;
mod machine;
mod wire;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use tempfile::TempPath;

use super::containers::Containers;
use super::engine::{Engine, Guest, Link, STEP_LIMIT, Systemd};
use super::image::{HostImage, HostSpec, Kernel, Probe, Selinux, is_disk_file};
use super::script;
use crate::base::error::{Error, Result};
use crate::base::sync::locked;
use crate::base::ui::Ui;
use crate::model::Arch;
use disk::{DirectBoot, Disk, Scratch};
use machine::{Hardware, Machine};
use wire::Wire;

pub struct Qemu {
    hardware: Hardware,
    offline: bool,
    /// It supplies the images that are not files, and is looked for only when one is wanted.
    containers: OnceLock<Result<Containers>>,
    /// Those that hosts begin from, by the id of their image.
    disks: Mutex<BTreeMap<String, Arc<Disk>>>,
    /// By distro and reference, since making one takes a while.
    images: Mutex<BTreeMap<(String, String), HostImage>>,
}

impl Qemu {
    pub fn find(offline: bool, ui: &Ui) -> Result<Self> {
        Ok(Self {
            hardware: Hardware::find(ui)?,
            offline,
            containers: OnceLock::new(),
            disks: Mutex::default(),
            images: Mutex::default(),
        })
    }

    fn containers(&self) -> Result<&Containers> {
        let find = || Containers::find(None, self.offline, false, &self.hardware.ui);
        self.containers.get_or_init(find).as_ref().map_err(Error::clone)
    }

    fn once(
        &self,
        spec: &HostSpec,
        source: &str,
        make: impl FnOnce() -> Result<(HostImage, Disk)>,
    ) -> Result<HostImage> {
        let key = (spec.distro.id.to_string(), source.to_owned());
        if let Some(image) = locked(&self.images).get(&key) {
            return Ok(image.clone());
        }
        let (image, disk) = make()?;
        locked(&self.disks).insert(image.id.clone(), Arc::new(disk));
        locked(&self.images).insert(key, image.clone());
        Ok(image)
    }

    fn convert(&self, mut image: HostImage, found: &Probe) -> Result<(HostImage, Disk)> {
        self.hardware.ui.note(format_args!("making a disk of {}", image.reference));
        let extract = |script, args: &[&str]| {
            self.containers()?.extract(&image, script, args).map(Scratch::from)
        };
        let copy = |key| extract(r#"cat "$1""#, &[found.get(key).unwrap_or_default()]);
        let has_selinux = found.get("has-selinux").is_some();
        let boot = DirectBoot { kernel: copy("kernel")?, initrd: copy("initrd")?, has_selinux };
        let agent = [script!("vm/install-agent"), script!("vm/agent")];
        let disk = Disk::of_root(extract(script!("vm/make-disk"), &agent)?, boot);

        if !has_selinux {
            let release = found.get("release").unwrap_or_default().to_owned();
            image.kernel = Some(Kernel { release, selinux: Selinux::Disabled });
            return Ok((image, disk));
        }
        // The first boot labels every file, which is worth doing only once.
        let machine = Machine::boot(&self.hardware, &Arc::new(disk), &image.reference, None)?;
        image.kernel = Some(ask_kernel(&machine)?);
        Ok((image, machine.shut_down()?))
    }

    fn adopt(&self, spec: &HostSpec, file: &str) -> Result<(HostImage, Disk)> {
        let ui = &self.hardware.ui;
        let disk = Arc::new(cloud::open(file, ui)?);
        ui.note(format_args!("booting {file} for the first time"));
        let machine = Machine::boot(&self.hardware, &disk, file, None).map_err(|error| {
            error.help("a cloud image must boot under a BIOS, and have cloud-init with NoCloud")
        })?;
        let probe = Probe::from(machine.exec(script!("probe"), &spec.script_args(), STEP_LIMIT)?);
        let mut image = HostImage::new(spec, file, file, &probe)?;
        image.kernel = Some(ask_kernel(&machine)?);
        Ok((image, machine.shut_down()?))
    }
}

fn ask_kernel(machine: &Machine) -> Result<Kernel> {
    let facts = Probe::from(machine.exec(script!("vm/kernel-facts"), &[], STEP_LIMIT)?);
    let selinux = match facts.get("enforce") {
        Some("1") => Selinux::Enforcing,
        Some(_) => Selinux::Permissive,
        None => Selinux::Disabled,
    };
    Ok(Kernel { release: facts.get("release").unwrap_or_default().to_owned(), selinux })
}

impl Engine for Qemu {
    fn name(&self) -> &'static str {
        "qemu"
    }

    fn arch(&self) -> Arch {
        Arch::Amd64
    }

    fn image(&self, spec: &HostSpec, given: Option<&str>) -> Result<HostImage> {
        if spec.arch != self.arch() {
            return Err(Error::machine("--engine qemu has only amd64 machines"));
        }
        if let Some(file) = given.filter(|image| is_disk_file(image)) {
            return self.once(spec, file, || self.adopt(spec, file));
        }
        let (image, found) = self.containers()?.image_with_kernel(spec, given)?;
        self.once(spec, &image.id.clone(), || self.convert(image, &found))
    }

    fn start(&self, image: &HostImage, _: &str, systemd: Systemd) -> Result<Box<dyn Guest>> {
        let disk = Arc::clone(&locked(&self.disks)[&image.id]);
        let mut machine = Machine::boot(&self.hardware, &disk, &image.reference, None)?;
        machine.systemd = systemd;
        Ok(Box::new(machine))
    }

    fn link(&self) -> Result<Box<dyn Link>> {
        Ok(Box::new(Wire::new(self.hardware.clone(), locked(&self.disks).clone())?))
    }

    fn save_image(&self, reference: &str) -> Result<TempPath> {
        self.containers()?.save_image(reference)
    }
}
