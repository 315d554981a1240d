//! Hosts that are containers, under Podman or Docker.

mod client;
mod container;
mod images;
mod network;
mod proxy;

use std::fs::File;
use std::sync::Arc;

use tempfile::TempPath;

use super::engine::{Engine, EngineKind, Guest, Link, Systemd};
use super::image::{HostImage, HostSpec, Probe};
use super::process::Running;
use super::{interrupt, script};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::model::Arch;
use client::{Client, ENGINE_LIMIT};
use container::Container;
use images::{DOWNLOAD_LIMIT, Images};
use network::Network;

pub struct Containers {
    client: Arc<Client>,
    offline: bool,
    keep: bool,
}

impl Containers {
    /// The engine asked for, else the first that answers.
    pub fn find(kind: Option<EngineKind>, offline: bool, keep: bool, ui: &Ui) -> Result<Self> {
        Ok(Self { client: Arc::new(client::find(kind, ui)?), offline, keep })
    }

    fn images(&self) -> Images<'_> {
        Images { client: &self.client, offline: self.offline }
    }

    /// The image of a container's host, with the distro's kernel added, and what find-kernel.sh says of that.
    pub fn image_with_kernel(
        &self,
        spec: &HostSpec,
        given: Option<&str>,
    ) -> Result<(HostImage, Probe)> {
        self.images().with_kernel(spec, given)
    }

    /// Runs a script in a container of its own, and returns a nameless file with all that it printed.
    pub fn extract(&self, image: &HostImage, script: &str, args: &[&str]) -> Result<File> {
        let client = &self.client;
        let name = client.unique_name("disk");
        // With `--rm`, it goes even if this process is killed.
        let mut words = vec!["run", "--rm", "--log-driver=none", "--network=none"];
        let flags = client.run_flags(&name, image.arch);
        words.extend(flags.iter().map(String::as_str));
        words.extend([&image.id, "-ec", script, "sh"]);
        words.extend(args);

        let file = tempfile::tempfile()?;
        let mut running = Running::start_into(&mut client.command(&words), file.try_clone()?)?;
        let output = running.wait(DOWNLOAD_LIMIT, |_| interrupt::check().map(|()| false));
        drop(running);
        client.remove(&name);
        let output = output?;
        if output.success() {
            return Ok(file);
        }
        Err(Error::machine(format!(
            "cannot make a disk of {}: {}",
            image.reference,
            output.summary()
        )))
    }
}

impl Engine for Containers {
    fn name(&self) -> &'static str {
        self.client.name
    }

    fn arch(&self) -> Arch {
        self.client.machine.arch
    }

    fn image(&self, spec: &HostSpec, given: Option<&str>) -> Result<HostImage> {
        self.images().for_container(spec, given)
    }

    fn start(&self, image: &HostImage, purpose: &str, systemd: Systemd) -> Result<Box<dyn Guest>> {
        let container = match systemd {
            Systemd::Booted => {
                let flags = [&self.client.systemd_flags[..], &["--network=none"]].concat();
                Container::boot(&self.client, image, purpose, &flags, script!("boot"))?
            }
            Systemd::NotRunning => {
                Container::idle(&self.client, (&image.id, image.arch), purpose, "none")?
            }
        };
        Ok(Box::new(container))
    }

    fn link(&self) -> Result<Box<dyn Link>> {
        Ok(Box::new(Network::create(&self.client, self.keep)?))
    }

    fn save_image(&self, reference: &str) -> Result<TempPath> {
        let client = &self.client;
        if client.call(&["image", "inspect", reference], ENGINE_LIMIT).is_err() {
            if self.offline {
                let engine = client.name;
                let message =
                    format!("{engine} has no image {reference}, and --offline forbids a pull");
                return Err(Error::machine(message));
            }
            client.ui.note(format_args!("pulling {reference}"));
            client.call(&["pull", "--quiet", reference], DOWNLOAD_LIMIT)?;
        }
        let archive = tempfile::NamedTempFile::new()?.into_temp_path();
        client
            .call(&["save", "--output", &archive.to_string_lossy(), reference], DOWNLOAD_LIMIT)?;
        Ok(archive)
    }

    fn is_rootless(&self) -> bool {
        self.client.is_rootless
    }

    fn take_kept(&self) -> Vec<String> {
        self.client.take_kept()
    }
}
