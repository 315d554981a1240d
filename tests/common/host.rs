//! A booted systemd container, from `scripts/bootstrap-hosts`.

use std::path::Path;
use std::process::Command;

use super::{Ran, project, run};

/// The Podman image for a name that `scripts/bootstrap-hosts` takes, such as `debian13+containerd`. It is built on first use.
pub fn image(name: &str) -> String {
    run(Command::new(project("scripts/bootstrap-hosts")).arg(name)).ok().trim().to_owned()
}

/// A PATH with the tool under test, and QEMU from `scripts/qemu`.
pub fn path_with_qemu() -> String {
    let folder = run(&mut Command::new(project("scripts/qemu"))).ok();
    format!("{}:{}", folder.trim(), super::path_with_kubesmith())
}

/// Has no network but its own loopback, and is removed when dropped.
pub struct Host {
    id: String,
    install: &'static str,
}

impl Host {
    /// Takes the same names as [`image`].
    pub fn boot(name: &str) -> Self {
        Self::boot_with(name, &[])
    }

    /// With more flags for `podman run`.
    pub fn boot_with(name: &str, more: &[&str]) -> Self {
        let flags = "run --detach --tty --pull=never --network none \
                     --ulimit nofile=20000:20000 --ulimit nproc=32768:32768";
        let id = run(podman().args(flags.split_whitespace()).args(more).arg(image(name))).ok();
        let host = Self {
            id: id.trim().to_owned(),
            install: match name.split('+').next() {
                Some("dnf" | "dnf5" | "rpm416") => "dnf install -y",
                Some("zypper") => {
                    "zypper --non-interactive install --allow-unsigned-rpm --oldpackage"
                }
                _ => "DEBIAN_FRONTEND=noninteractive apt-get install -y --allow-downgrades",
            },
        };
        host.wait_for_boot();
        host
    }

    /// Takes over one that `verify --keep` left.
    pub fn adopt(name: &str) -> Self {
        Self { id: name.to_owned(), install: "false" }
    }

    /// Runs a shell script under `set -e`, which must succeed, and returns its stdout.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.try_run(script).ok()
    }

    /// Runs a shell script under `set -e`, which may fail.
    pub fn try_run(&self, script: &str) -> Ran {
        run(&mut self.shell(script))
    }

    /// Waits up to a minute for a script to succeed, and returns its stdout.
    #[track_caller]
    pub fn eventually(&self, script: &str) -> String {
        let script = quote(script);
        self.run(&format!(
            "for _ in $(seq 600); do sh -ec {script} >/dev/null 2>&1 && break; sleep 0.1; done
             sh -ec {script}"
        ))
    }

    /// Copies a file or folder to `destination`, as `cp -r` would.
    pub fn copy_in(&self, source: impl AsRef<Path>, destination: &str) {
        let destination = format!("{}:{destination}", self.id);
        run(podman().arg("cp").arg(source.as_ref()).arg(destination)).ok();
    }

    pub fn copy_out(&self, source: &str, destination: impl AsRef<Path>) {
        run(podman().args(["cp", &format!("{}:{source}", self.id)]).arg(destination.as_ref())).ok();
    }

    /// Writes a file, and makes its folder first.
    pub fn write(&self, path: &str, text: &str) {
        let (path, text) = (quote(path), quote(text));
        self.run(&format!(r#"mkdir -p "$(dirname {path})"; printf %s {text} >{path}"#));
    }

    /// Installs package files with the host's package manager, and returns all that it printed.
    #[track_caller]
    pub fn install(&self, packages: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
        self.run("rm -rf /packages; mkdir /packages");
        for package in packages {
            self.copy_in(package, "/packages/");
        }
        self.run(&format!("{} /packages/* 2>&1", self.install))
    }

    pub fn reboot(&self) {
        run(podman().args(["restart", "--time", "60", &self.id])).ok();
        self.wait_for_boot();
    }

    /// Saves it as an image, which the caller must remove.
    pub fn commit(&self, image: &str) {
        run(podman().args(["commit", &self.id, image])).ok();
    }

    /// The arguments of a unit's main process, its program first.
    #[track_caller]
    pub fn command_line(&self, unit: &str) -> Vec<String> {
        let script = format!("cat /proc/$(systemctl show -p MainPID --value {unit})/cmdline");
        let arguments = self.run(&script);
        arguments.split_terminator('\0').map(Into::into).collect()
    }

    fn wait_for_boot(&self) {
        self.eventually("systemctl is-system-running | grep -qE 'running|degraded'");
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = podman();
        command.args(["exec", &self.id, "timeout", "300", "sh", "-ec", script]);
        command
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let remove = ["rm", "--force", "--time", "0", &self.id];
        let _ = podman().args(remove).output();
    }
}

pub fn podman() -> Command {
    let mut command = Command::new("podman");
    // crun refuses a machine that mounts both cgroup versions.
    command.args(["--runtime", "runc"]);
    command
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
