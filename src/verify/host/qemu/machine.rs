//! One virtual machine. Each boot is a QEMU process of its own, on the same disk.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::agent::Agent;
use super::disk::{Disk, Scratch, call};
use crate::base::error::{Error, Result};
use crate::base::escape::{abridged, command_line, shell_word};
use crate::base::sync::locked;
use crate::base::ui::Ui;
use crate::verify::host::engine::{Guest, Systemd, wait_for_first_boot};
use crate::verify::host::process::{Output, console_tail};
use crate::verify::host::shell::{self, Reply};
use crate::verify::host::{interrupt, script};

const QEMU: &str = "qemu-system-x86_64";
/// For a boot as far as the agent, or a shutdown. A cloud image's first boot may wait two minutes for a network.
const POWER_LIMIT: Duration = Duration::from_secs(300);
const EMULATION_SLOWDOWN: u32 = 5;
/// All that emulation offers, since EL10 needs x86-64-v3, but for what only makes it slow.
const EMULATED_CPU: &str = "max,la57=off,smap=off,smep=off,pku=off,erms=off,fsrm=off,svm=off";
/// With `panic`, QEMU exits and does not hang. `noinit_itable` keeps a grown file system from filling its overlay.
const KERNEL_ARGUMENTS: &str =
    "root=/dev/vda rw rootflags=noinit_itable console=ttyS0 quiet panic=-1 mitigations=off";

/// What this machine can offer a virtual one.
#[derive(Clone)]
pub struct Hardware {
    has_kvm: bool,
    pub ui: Ui,
}

impl Hardware {
    pub fn find(ui: &Ui) -> Result<Self> {
        for program in [QEMU, "qemu-img", "setpriv"] {
            let help = "--engine qemu needs qemu-system-x86_64, qemu-img and util-linux's setpriv";
            call(Command::new(program).arg("--version"), ui).map_err(|error| error.help(help))?;
        }
        let has_kvm = has_kvm();
        if !has_kvm {
            ui.note("KVM cannot be used here, so the virtual machines are emulated, which is slow");
        }
        Ok(Self { has_kvm, ui: ui.clone() })
    }
}

/// Some clouds offer a /dev/kvm with no help from the processor. A distro's kernel hangs on it.
fn has_kvm() -> bool {
    let processor = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let can_virtualise = processor.split_whitespace().any(|flag| ["vmx", "svm"].contains(&flag));
    can_virtualise && File::options().read(true).write(true).open("/dev/kvm").is_ok()
}

/// A node's network card.
pub struct Port {
    pub socket: UnixDatagram,
    /// Tells its address from that of the other end.
    pub number: usize,
}

pub struct Machine {
    /// First, so that it ends before its disk is closed.
    power: Mutex<Option<Power>>,
    hardware: Hardware,
    disk: Disk,
    port: Option<Port>,
    /// The serial console, and QEMU's own complaints.
    console: Scratch,
    pub systemd: Systemd,
}

struct Power {
    _qemu: Process,
    agent: Agent,
}

/// Killed when it is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Machine {
    /// Boots on a new overlay of `base`.
    pub fn boot(
        hardware: &Hardware,
        base: &Arc<Disk>,
        name: &str,
        port: Option<Port>,
    ) -> Result<Self> {
        let machine = Self {
            power: Mutex::default(),
            hardware: hardware.clone(),
            disk: base.overlay(&hardware.ui)?,
            port,
            console: Scratch::new()?,
            systemd: Systemd::Booted,
        };
        let booted = machine.power_on().and_then(|()| wait_for_first_boot(&machine));
        booted.map_err(|error| error.context(format!("{name} does not boot")))?;
        Ok(machine)
    }

    /// Returns its disk, for others to begin from.
    pub fn shut_down(self) -> Result<Disk> {
        self.power_off("systemctl poweroff")?;
        Ok(Disk { seed: None, ..self.disk })
    }

    fn power_on(&self) -> Result<()> {
        // A first boot that labels the files for SELinux ends in a reboot.
        let mut has_rebooted = false;
        loop {
            let (ours, theirs) = UnixStream::pair()?;
            let qemu = self.spawn(theirs)?;
            match Agent::await_on(ours, POWER_LIMIT * self.slowdown()) {
                Ok(agent) => {
                    *locked(&self.power) = Some(Power { _qemu: qemu, agent });
                    return Ok(());
                }
                Err(error) if error.kind() == ErrorKind::UnexpectedEof && !has_rebooted => {
                    has_rebooted = true;
                }
                Err(error) => return Err(self.lost(&error)),
            }
        }
    }

    fn power_off(&self, command: &str) -> Result<()> {
        let mut power = locked(&self.power).take().ok_or_else(is_off)?;
        let ended = power.agent.run_last(command, POWER_LIMIT * self.slowdown());
        ended.map_err(|error| self.lost(&error))
    }

    /// QEMU's stdin is the agent's channel, and its stdout the network's socket.
    fn spawn(&self, channel: UnixStream) -> Result<Process> {
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "KILL", QEMU]).args(self.arguments());
        self.hardware.ui.detail(command_line(&command));
        let network = match &self.port {
            Some(port) => OwnedFd::from(port.socket.try_clone()?).into(),
            None => Stdio::null(),
        };
        let complaints = File::options().append(true).open(self.console.path())?;
        command.stdin(OwnedFd::from(channel)).stdout(network).stderr(complaints);
        // A group of its own keeps the terminal's Ctrl-C from it.
        Ok(Process(command.process_group(0).spawn()?))
    }

    fn arguments(&self) -> Vec<String> {
        let mut arguments = Vec::new();
        let mut add = |flag: &str, value: &str| arguments.extend([flag, value].map(str::to_owned));
        add("-machine", "q35");
        add("-accel", if self.hardware.has_kvm { "kvm" } else { "tcg" });
        add("-cpu", if self.hardware.has_kvm { "host" } else { EMULATED_CPU });
        add("-display", "none");
        // A disk that cannot be booted ends QEMU at once.
        add("-boot", "reboot-timeout=0");
        add("-chardev", &format!("file,id=console,append=on,path={}", self.console.path()));
        add("-serial", "chardev:console");
        add("-device", "virtio-rng-pci");
        add("-device", "virtio-serial-pci");
        add("-chardev", "socket,id=agent,fd=0");
        add("-device", "virtserialport,chardev=agent,name=verify");
        // What the guest flushes still reaches the file, and so outlasts a kill. It need not outlast this machine.
        let disk = self.disk.file.path();
        add("-drive", &format!("file={disk},format=qcow2,if=virtio,cache=unsafe"));
        if let Some(seed) = &self.disk.seed {
            add("-drive", &format!("file={},format=raw,if=virtio,readonly=on", seed.path()));
        }
        if let Some(boot) = &self.disk.direct_boot {
            add("-kernel", &boot.kernel.path());
            add("-initrd", &boot.initrd.path());
            let security = if boot.has_selinux { " security=selinux" } else { "" };
            add("-append", &format!("{KERNEL_ARGUMENTS}{security}"));
        }
        if let Some(Port { number, .. }) = self.port {
            add("-netdev", "socket,id=wire,fd=1");
            add(
                "-device",
                &format!("virtio-net-pci,netdev=wire,romfile=,mac=52:54:00:00:00:1{number}"),
            );
            // kubeadm asks for two processors and 1700 MiB.
            add("-smp", "2");
            add("-m", "2560");
        } else {
            add("-m", "1536");
        }
        // By default, a machine has a network card with a route out.
        arguments.extend(["-nodefaults", "-no-user-config", "-no-reboot"].map(str::to_owned));
        arguments
    }

    fn run(
        &self,
        input: Option<File>,
        script: &str,
        args: &[&str],
        limit: Duration,
    ) -> Result<Output> {
        interrupt::check()?;
        let shown = Vec::from_iter([script].iter().chain(args).map(|word| abridged(word)));
        self.hardware.ui.detail(format_args!("{}: {}", self.disk.file.path(), shown.join(" ")));
        let wrapper: &[&str] = match self.systemd {
            Systemd::Booted => &[],
            Systemd::NotRunning => {
                &["unshare", "--mount", "sh", "-ec", script!("vm/unbooted"), "sh"]
            }
        };
        let words = wrapper.iter().copied().chain(shell::words(script, args));
        let command = format!("exec {}", Vec::from_iter(words.map(shell_word)).join(" "));

        let mut power = locked(&self.power);
        let agent = &mut power.as_mut().ok_or_else(is_off)?.agent;
        match agent.run(&command, input, limit * self.slowdown()) {
            Ok(output) => Reply::from(output).into_output(|| self.console()),
            Err(error) => {
                *power = None;
                Err(self.lost(&error))
            }
        }
    }

    fn lost(&self, error: &io::Error) -> Error {
        let what = match error.kind() {
            ErrorKind::TimedOut => "the virtual machine did not answer in time",
            ErrorKind::InvalidData => "the virtual machine's answer could not be read",
            _ => "the virtual machine stopped",
        };
        interrupt::check()
            .err()
            .unwrap_or_else(|| Error::machine(format!("{what}:\n{}", self.console())))
    }
}

fn is_off() -> Error {
    Error::machine("the virtual machine has stopped")
}

impl Guest for Machine {
    fn exec(&self, script: &str, args: &[&str], limit: Duration) -> Result<Output> {
        self.run(None, script, args, limit)
    }

    fn feed(&self, input: File, script: &str, args: &[&str], limit: Duration) -> Result<Output> {
        self.run(Some(input), script, args, limit)
    }

    fn restart(&self) -> Result<()> {
        self.power_off("systemctl reboot")?;
        self.power_on()
    }

    fn cut_power(&self) -> Result<()> {
        *locked(&self.power) = None;
        self.power_on()
    }

    fn console(&self) -> String {
        let bytes = std::fs::read(self.console.path()).unwrap_or_default();
        console_tail(&String::from_utf8_lossy(&bytes))
    }

    fn slowdown(&self) -> u32 {
        if self.hardware.has_kvm { 1 } else { EMULATION_SLOWDOWN }
    }
}
