//! Podman and Docker. Their command lines agree but for the flags named here.

use std::hash::{BuildHasher, RandomState};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use serde_json::Value;

use super::proxy;
use crate::base::error::{Error, Result};
use crate::base::escape::command_line;
use crate::base::sync::locked;
use crate::base::ui::Ui;
use crate::model::Arch;
use crate::verify::host::engine::EngineKind;
use crate::verify::host::process::{self, Output};

/// For whatever an engine does with no download.
pub const ENGINE_LIMIT: Duration = Duration::from_secs(120);

pub struct Client {
    /// Also its command.
    pub name: &'static str,
    /// The machine that runs the containers, which need not be this one.
    pub machine: Machine,
    pub is_rootless: bool,
    /// Flags that go before the subcommand.
    global_flags: &'static [&'static str],
    /// Flags of `run` for any container.
    container_flags: Vec<String>,
    /// Flags of `run` that let systemd be PID 1.
    pub systemd_flags: Vec<&'static str>,
    pub ui: Ui,
    names: Names,
}

/// Those of the containers and networks of this run.
#[derive(Default)]
struct Names {
    /// Sets this run apart from those of other machines on the same engine.
    token: RandomState,
    count: AtomicUsize,
    kept: Mutex<Vec<String>>,
}

pub struct Machine {
    pub arch: Arch,
    pub cgroup_v2: bool,
}

/// The engine asked for, else the first that answers.
pub fn find(kind: Option<EngineKind>, ui: &Ui) -> Result<Client> {
    let found = match kind {
        Some(EngineKind::Podman) => podman(ui),
        Some(EngineKind::Docker) => docker(ui),
        _ => podman(ui).or_else(|podman| {
            docker(ui).map_err(|docker| Error::machine(format!("{podman}; {docker}")))
        }),
    };
    let help = "install Podman, or start Docker; `kubesmith lint` checks packages with neither";
    found.map_err(|error| error.context("no container engine").help(help))
}

impl Drop for Client {
    fn drop(&mut self) {
        for container in self.take_kept() {
            self.remove(&container);
        }
    }
}

impl Client {
    /// A name for a container or a network that nothing else has.
    pub fn unique_name(&self, purpose: &str) -> String {
        let token = self.names.token.hash_one(()) as u16;
        let number = self.names.count.fetch_add(1, Ordering::Relaxed);
        format!("kubesmith-{}-{token:04x}-{number}-{purpose}", std::process::id())
    }

    /// The flags of `run` that every container has. Its command is a shell's arguments.
    pub fn run_flags(&self, name: &str, arch: Arch) -> Vec<String> {
        let usual = ["--pull=never", "--label=kubesmith=verify", "--user=0", "--stop-timeout=0"];
        let own = ["--entrypoint=/bin/sh", "--name", name];
        let mut flags = Vec::from_iter(usual.into_iter().chain(own).map(str::to_owned));
        flags.extend_from_slice(&self.container_flags);
        flags.extend(self.platform_flag(arch));
        flags
    }

    pub fn remove(&self, container: &str) {
        let removal = self.call_to_end(&["rm", "--force", "--volumes", container]);
        if let Err(error) = removal
            && !error.message.to_lowercase().contains("no such container")
        {
            self.ui.warn(format_args!("the container {container} may be left behind: {error}"));
        }
    }

    pub fn leave_running(&self, container: String) {
        locked(&self.names.kept).push(container);
    }

    pub fn take_kept(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.names.kept))
    }

    /// With containerd's image store, Docker takes an image for the machine's own architecture
    /// unless each command says otherwise.
    pub fn platform_flag(&self, arch: Arch) -> Option<String> {
        (self.name == "docker" && arch != self.machine.arch)
            .then(|| format!("--platform=linux/{arch}"))
    }

    /// What to do when systemd finds that it may not make cgroups.
    pub fn cgroup_help(&self) -> &'static str {
        match (self.is_rootless, self.machine.cgroup_v2) {
            (true, true) => {
                "this login has no delegated cgroup, as happens after `su` and in CI jobs: run \
                    kubesmith under `systemd-run --user --scope -p Delegate=yes`, from an ssh or \
                    `machinectl shell` login, or as root"
            }
            (true, false) => "a rootless engine needs cgroup v2 for this: run kubesmith as root",
            (false, _) => {
                "the engine cannot give a container its cgroups: run it outside any other container"
            }
        }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.name);
        command.args(self.global_flags).args(args).stdin(Stdio::null());
        self.ui.detail(command_line(&command));
        command
    }

    /// Runs a subcommand that must succeed, and returns its stdout. Ctrl-C stops it.
    pub fn call(&self, args: &[&str], limit: Duration) -> Result<String> {
        answer(self.name, args, process::run(&mut self.command(args), limit)?)
    }

    /// The same for a subcommand that creates or removes something, and so must outlast Ctrl-C.
    pub fn call_to_end(&self, args: &[&str]) -> Result<String> {
        answer(self.name, args, process::run_to_end(&mut self.command(args), ENGINE_LIMIT)?)
    }

    /// What a container of this image would have but for `container_flags`, as `env` prints it.
    /// Podman adds only the user's own variables, so it is not asked.
    pub fn default_environment(&self, image: &str, arch: Arch) -> Result<String> {
        if self.name == "podman" {
            return Ok(String::new());
        }
        let flags = ["--rm", "--pull=never", "--network=none", "--entrypoint=env"];
        let platform = self.platform_flag(arch);
        self.call_to_end(&[&["run"], &flags[..], platform.as_deref().as_slice(), &[image]].concat())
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

fn ask(program: &str, args: &[&str], ui: &Ui) -> Result<Output> {
    let mut command = Command::new(program);
    ui.detail(command_line(command.args(args)));
    process::run(command.stdin(Stdio::null()), ENGINE_LIMIT)
}

fn info(engine: &str, ui: &Ui) -> Result<Value> {
    let args = ["info", "--format", "{{json .}}"];
    let output = ask(engine, &args, ui)?;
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
        let unknown = |_| {
            Error::machine(format!("Kubernetes has no binaries for its architecture, {arch:?}"))
        };
        Ok(Self {
            arch: arch.parse().map_err(unknown)?,
            cgroup_v2: cgroup_version == "v2" || cgroup_version == "2",
        })
    }
}

fn podman(ui: &Ui) -> Result<Client> {
    let host = &info("podman", ui)?["host"];
    let machine = Machine::new(&host["arch"], &host["cgroupVersion"])?;
    let local = host["serviceIsRemote"] != true;
    let has_runc = || ask("runc", &["--version"], ui).is_ok();
    // crun refuses a machine that mounts both cgroup versions.
    let use_runc =
        local && !machine.cgroup_v2 && host["ociRuntime"]["name"] == "crun" && has_runc();

    let mut container_flags = vec!["--http-proxy=false".to_owned()];
    // Podman asks for a million open files, which fails where even root may not raise its limits.
    let hard = |resource| getrlimit(resource).maximum.unwrap_or(u64::MAX);
    let (files, processes) = (hard(Resource::Nofile), hard(Resource::Nproc).min(32768));
    if local && files < 1 << 20 {
        container_flags.push(format!("--ulimit=nofile={files}:{files}"));
        container_flags.push(format!("--ulimit=nproc={processes}:{processes}"));
    }
    Ok(Client {
        name: "podman",
        machine,
        is_rootless: host["security"]["rootless"] == true,
        global_flags: if use_runc { &["--runtime", "runc"] } else { &[] },
        container_flags,
        systemd_flags: vec!["--systemd=always"],
        ui: ui.clone(),
        names: Names::default(),
    })
}

fn docker(ui: &Ui) -> Result<Client> {
    let info = info("docker", ui)?;
    // Podman's own answer, through the shim that podman-docker installs.
    if info["host"].is_object() {
        return podman(ui);
    }
    let security = info["SecurityOptions"].to_string();
    let mut systemd_flags = vec![
        "--env=container=docker",
        "--tmpfs=/run:exec",
        "--tmpfs=/run/lock",
        "--tmpfs=/tmp:exec",
        "--cgroupns=private",
        // For boot.sh to remount the container's own cgroups.
        "--cap-add=SYS_ADMIN",
    ];
    if security.contains("apparmor") {
        // Docker's profile forbids every mount.
        systemd_flags.push("--security-opt=apparmor=unconfined");
    }
    if security.contains("selinux") {
        // The policy lets no container write its cgroups.
        systemd_flags.push("--security-opt=label=disable");
    }
    Ok(Client {
        name: "docker",
        machine: Machine::new(&info["Architecture"], &info["CgroupVersion"])?,
        is_rootless: security.contains("rootless"),
        global_flags: &[],
        container_flags: proxy::blanking_flags(),
        systemd_flags,
        ui: ui.clone(),
        names: Names::default(),
    })
}
