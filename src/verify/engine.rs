//! Podman and Docker. Their command lines agree but for the flags named here.

use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use serde_json::Value;

use super::process::{self, Output};
use crate::error::{Error, Result};
use crate::model::Arch;

/// For whatever an engine does with no download.
pub const ENGINE_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum EngineKind {
    Podman,
    Docker,
}

pub trait Engine: Sync {
    /// Also its command.
    fn name(&self) -> &'static str;

    /// The machine that runs the containers, which need not be this one.
    fn machine(&self) -> &Machine;

    /// Flags that go before the subcommand.
    fn global_flags(&self) -> &[&str] {
        &[]
    }

    /// Flags of `run` for any container.
    fn container_flags(&self) -> Vec<String> {
        Vec::new()
    }

    /// Flags of `run` that let systemd be PID 1.
    fn systemd_flags(&self) -> Vec<&str>;
}

pub struct Machine {
    pub arch: Arch,
    pub cgroup_v2: bool,
}

/// The engine asked for, else the first that answers.
pub fn find(kind: Option<EngineKind>) -> Result<Box<dyn Engine>> {
    let found = match kind {
        Some(EngineKind::Podman) => Podman::connect(),
        Some(EngineKind::Docker) => Docker::connect(),
        None => Podman::connect().or_else(|podman| {
            Docker::connect().map_err(|docker| Error::machine(format!("{podman}; {docker}")))
        }),
    };
    let help = "install Podman, or start Docker; `kubesmith lint` checks packages with neither";
    found.map_err(|error| error.context("no container engine").help(help))
}

impl dyn Engine + '_ {
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.name());
        command.args(self.global_flags()).args(args).stdin(Stdio::null());
        command
    }

    /// Runs a subcommand that must succeed, and returns its stdout. Ctrl-C stops it.
    pub fn call(&self, args: &[&str], limit: Duration) -> Result<String> {
        answer(self.name(), args, process::run(&mut self.command(args), limit)?)
    }

    /// The same for a subcommand that creates or removes something, and so must outlast Ctrl-C.
    pub fn call_to_end(&self, args: &[&str]) -> Result<String> {
        answer(self.name(), args, process::run_to_end(&mut self.command(args), ENGINE_LIMIT)?)
    }
}

fn answer(engine: &str, args: &[&str], output: Output) -> Result<String> {
    if output.success() {
        return Ok(output.stdout.trim().to_owned());
    }
    let subcommand = args.first().unwrap_or(&"");
    let said = Output { stdout: String::new(), ..output }.summary();
    Err(Error::machine(format!("`{engine} {subcommand}` failed: {said}")))
}

fn info(engine: &str) -> Result<Value> {
    let args = ["info", "--format", "{{json .}}"];
    let output = process::run(Command::new(engine).args(args).stdin(Stdio::null()), ENGINE_LIMIT)?;
    let info: Value = serde_json::from_str(&answer(engine, &args, output)?)
        .map_err(|error| Error::machine(format!("`{engine} info` printed no JSON: {error}")))?;
    // Some Docker clients exit 0 with no daemon.
    match info["ServerErrors"][0].as_str() {
        Some(error) => Err(Error::machine(format!("`{engine} info` failed: {error}"))),
        None => Ok(info),
    }
}

impl Machine {
    fn new(arch: &Value, cgroup_version: &Value) -> Result<Self> {
        let arch = arch.as_str().unwrap_or_default();
        let unknown =
            |_| Error::machine(format!("Kubernetes has no release for its architecture, {arch:?}"));
        Ok(Self {
            arch: arch.parse().map_err(unknown)?,
            cgroup_v2: cgroup_version == "v2" || cgroup_version == "2",
        })
    }
}

struct Podman {
    machine: Machine,
    local: bool,
    use_runc: bool,
}

impl Podman {
    fn connect() -> Result<Box<dyn Engine>> {
        let host = &info("podman")?["host"];
        let machine = Machine::new(&host["arch"], &host["cgroupVersion"])?;
        let local = host["serviceIsRemote"] != true;
        let has_runc = || process::run(Command::new("runc").arg("--version"), ENGINE_LIMIT).is_ok();
        // crun refuses a machine that mounts both cgroup versions.
        let use_runc =
            local && !machine.cgroup_v2 && host["ociRuntime"]["name"] == "crun" && has_runc();
        Ok(Box::new(Self { machine, local, use_runc }))
    }
}

impl Engine for Podman {
    fn name(&self) -> &'static str {
        "podman"
    }

    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn global_flags(&self) -> &[&str] {
        if self.use_runc { &["--runtime", "runc"] } else { &[] }
    }

    fn container_flags(&self) -> Vec<String> {
        // Podman asks for a million open files, which fails where even root may not raise its limits.
        let hard = |resource| getrlimit(resource).maximum.unwrap_or(u64::MAX);
        let (files, processes) = (hard(Resource::Nofile), hard(Resource::Nproc).min(32768));
        // Proxy settings may hold a password, which a cached host must not.
        let mut flags = vec!["--http-proxy=false".to_owned()];
        if self.local && files < 1 << 20 {
            flags.push(format!("--ulimit=nofile={files}:{files}"));
            flags.push(format!("--ulimit=nproc={processes}:{processes}"));
        }
        flags
    }

    fn systemd_flags(&self) -> Vec<&str> {
        vec!["--systemd=always"]
    }
}

struct Docker {
    machine: Machine,
    apparmor: bool,
}

impl Docker {
    fn connect() -> Result<Box<dyn Engine>> {
        let info = info("docker")?;
        Ok(Box::new(Self {
            machine: Machine::new(&info["Architecture"], &info["CgroupVersion"])?,
            apparmor: info["SecurityOptions"].to_string().contains("apparmor"),
        }))
    }
}

impl Engine for Docker {
    fn name(&self) -> &'static str {
        "docker"
    }

    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn systemd_flags(&self) -> Vec<&str> {
        let mut flags = vec![
            "--env=container=docker",
            "--tmpfs=/run:exec",
            "--tmpfs=/run/lock",
            "--tmpfs=/tmp:exec",
            "--cgroupns=private",
            // For boot.sh to remount the container's own cgroups.
            "--cap-add=SYS_ADMIN",
        ];
        if self.apparmor {
            // Docker's profile forbids every mount.
            flags.push("--security-opt=apparmor=unconfined");
        }
        flags
    }
}
