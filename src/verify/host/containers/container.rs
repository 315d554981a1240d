//! One container, which is removed when it is dropped.

use std::fs::File;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::client::{Client, ENGINE_LIMIT};
use crate::base::error::{Error, Result};
use crate::base::escape::abridged;
use crate::base::sync::locked;
use crate::model::Arch;
use crate::verify::host::engine::{Guest, wait_for_first_boot};
use crate::verify::host::image::HostImage;
use crate::verify::host::process::{self, Output, console_tail};
use crate::verify::host::shell::{self, Reply, Shell};
use crate::verify::host::{interrupt, script};

pub struct Container {
    client: Arc<Client>,
    pub name: String,
    is_kept: bool,
    shell: Mutex<Option<Shell>>,
}

impl Container {
    /// Starts the shell script `entry` as PID 1. `flags` are those of `run`, and must choose a network.
    fn start(
        client: &Arc<Client>,
        (image, arch): (&str, Arch),
        purpose: &str,
        flags: &[&str],
        entry: &str,
    ) -> Result<Self> {
        interrupt::check()?;
        // Made first, since a `run` that fails may still have created the container.
        let container = Self {
            client: Arc::clone(client),
            name: client.unique_name(purpose),
            is_kept: false,
            shell: Mutex::default(),
        };
        let usual_flags = client.run_flags(&container.name, arch);
        let mut args = vec!["run", "--detach", "--tty"];
        args.extend(usual_flags.iter().map(String::as_str));
        args.extend(flags);
        args.extend([image, "-c", entry]);
        client.call_to_end(&args)?;
        Ok(container)
    }

    /// Starts one in which nothing runs, as during an image build.
    pub fn idle(
        client: &Arc<Client>,
        image: (&str, Arch),
        purpose: &str,
        network: &str,
    ) -> Result<Self> {
        Self::start(client, image, purpose, &["--network", network], "exec sleep 86400")
    }

    /// Boots through `entry`, a script that ends by executing systemd.
    pub fn boot(
        client: &Arc<Client>,
        image: &HostImage,
        purpose: &str,
        flags: &[&str],
        entry: &str,
    ) -> Result<Self> {
        // SIGRTMIN+3, which asks systemd to shut down.
        let flags = [flags, &["--stop-signal=37"]].concat();
        let entry = format!("{}\n{entry}", script!("harmless"));
        let started = Self::start(client, (&image.id, image.arch), purpose, &flags, &entry);
        let booted =
            started.and_then(|container| wait_for_first_boot(&container).map(|()| container));
        booted.map_err(|mut error| {
            if error.message.contains("/init.scope") {
                error = error.help(client.cgroup_help());
            }
            error.context(format!("{} does not boot", image.reference))
        })
    }

    fn show(&self, script: &str, args: &[&str]) {
        let words: Vec<_> = [script].iter().chain(args).map(|it| abridged(it)).collect();
        self.client.ui.detail(format_args!("{}: {}", self.name, words.join(" ")));
    }

    fn close_shell(&self) {
        if let Some(shell) = locked(&self.shell).take() {
            shell.close();
        }
    }
}

impl Guest for Container {
    fn exec(&self, script: &str, args: &[&str], limit: Duration) -> Result<Output> {
        interrupt::check()?;
        let open = || {
            Shell::open(&mut self.client.command(&["exec", "--interactive", &self.name, "/bin/sh"]))
        };
        let mut shell = locked(&self.shell).take().map_or_else(open, Ok)?;
        self.show(script, args);
        let reply = shell.run(script, args, limit)?;
        if let Reply::Finished(_) = reply {
            *locked(&self.shell) = Some(shell);
        }
        reply.into_output(|| self.console())
    }

    fn feed(&self, input: File, script: &str, args: &[&str], limit: Duration) -> Result<Output> {
        let mut command = self.client.command(&["exec", "--interactive", &self.name]);
        self.show(script, args);
        command.args(shell::words(script, args));
        Reply::from(process::run(command.stdin(input), limit)?).into_output(|| self.console())
    }

    /// Sends the stop signal, waits for PID 1 to end, and starts it again.
    fn restart(&self) -> Result<()> {
        interrupt::check()?;
        self.close_shell();
        self.client.call_to_end(&["restart", "-t", "60", &self.name]).map(drop)
    }

    fn cut_power(&self) -> Result<()> {
        Err(Error::machine("a container cannot lose power, as it shares this machine's kernel"))
    }

    fn console(&self) -> String {
        let mut logs = self.client.command(&["logs", "--tail", "20", &self.name]);
        console_tail(&process::run(&mut logs, ENGINE_LIMIT).map(|it| it.text()).unwrap_or_default())
    }

    fn set_kept(&mut self, is_kept: bool) {
        self.is_kept = is_kept;
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        self.close_shell();
        if self.is_kept {
            self.client.leave_running(std::mem::take(&mut self.name));
        } else {
            self.client.remove(&self.name);
        }
    }
}
