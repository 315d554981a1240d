//! What an engine does. A scenario does not know whether its host is a container or a virtual machine.

use std::fs::File;
use std::time::Duration;

use tempfile::TempPath;

use super::image::{HostImage, HostSpec};
use super::process::Output;
use super::script;
use crate::base::error::{Error, Result};
use crate::model::Arch;

/// For any one command. It is longer than the 90 s after which systemd gives up on a unit.
pub const STEP_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum EngineKind {
    Podman,
    Docker,
    Qemu,
}

pub trait Engine: Sync {
    fn name(&self) -> &'static str;

    /// That of its usual hosts.
    fn arch(&self) -> Arch;

    /// `given` is from `--image`. The error says why there is no such host.
    fn image(&self, spec: &HostSpec, given: Option<&str>) -> Result<HostImage>;

    /// A host with no network, once it is ready for commands.
    fn start(&self, image: &HostImage, purpose: &str, systemd: Systemd) -> Result<Box<dyn Guest>>;

    fn link(&self) -> Result<Box<dyn Link>>;

    /// An archive of a pod's image, which is pulled first unless the engine has it.
    fn save_image(&self, reference: &str) -> Result<TempPath>;

    /// Such an engine may be unable to boot any host, and only a boot tells.
    fn is_rootless(&self) -> bool {
        false
    }

    /// Hands the names of the kept hosts to the user. Any that are not taken go with the engine.
    fn take_kept(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Systemd {
    Booted,
    /// Installed, but not running as far as a command can tell, as during an image build.
    NotRunning,
}

/// A running host, which is stopped and removed when it is dropped.
pub trait Guest: Sync {
    /// Runs a shell script under `set -e`. An error is the engine's failure, never the script's.
    fn exec(&self, script: &str, args: &[&str], limit: Duration) -> Result<Output>;

    /// The same, with a file as its input.
    fn feed(&self, input: File, script: &str, args: &[&str], limit: Duration) -> Result<Output>;

    /// Shuts it down in good order, and starts it again. systemd is then still starting.
    fn restart(&self) -> Result<()>;

    /// The same with no shutdown, so that whatever had not reached its disk is lost.
    fn cut_power(&self) -> Result<()>;

    /// The end of what its boot has printed.
    fn console(&self) -> String;

    /// How many times longer than on a real machine anything may take. It allows for that in its own limits.
    fn slowdown(&self) -> u32 {
        1
    }

    /// Whether it outlives the run.
    fn set_kept(&mut self, _is_kept: bool) {}
}

/// A network for one cluster, which leads nowhere else. It must outlive its hosts.
pub trait Link: Sync {
    /// Boots a host that can run kubelet. At each boot, it notes its addresses and the time in /run/kubesmith.
    fn start(&self, image: &HostImage, node: &NodeSpec) -> Result<Box<dyn Guest>>;
}

pub struct NodeSpec {
    pub name: &'static str,
    /// Counted from the start of the link's subnet, with spaces between.
    pub addresses: &'static str,
    /// If not, it is left to the packages to set up the kernel.
    pub has_forwarding: bool,
}

/// Whether systemd has finished starting within the limit.
pub fn finishes_booting(guest: &dyn Guest, limit: Duration) -> Result<bool> {
    // Under emulation, each look takes a good part of a second from the boot itself.
    let pause = if guest.slowdown() > 1 { "3" } else { "0.1" };
    Ok(guest.exec(script!("wait-for-boot"), &[pause], limit)?.success())
}

/// For the first boot, which no package can have spoilt.
pub fn wait_for_first_boot(guest: &dyn Guest) -> Result<()> {
    if finishes_booting(guest, STEP_LIMIT)? {
        return Ok(());
    }
    Err(Error::machine(format!("systemd never finished starting:\n{}", guest.console())))
}
