//! Installs that leave the beaten path: one that is killed, and one under another root.

use std::collections::BTreeSet;

use super::install::services;
use super::node::Node;
use super::trial::Trial;
use crate::base::escape::shell_word;
use crate::config::Preset;
use crate::model::{Format, KUBELET_UNIT};
use crate::verify::host::installer::Installer;
use crate::verify::host::script;
use crate::verify::outcome::{Check, Remedy, Stop};
use crate::verify::select::expected::ExpectedUnit;
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::{active, central, with_dependencies};

const FIRST_TEXT: &str = "KUBELET_EXTRA_ARGS=--v=1\n";
const LATER_TEXT: &str = "KUBELET_EXTRA_ARGS=--v=2\n";
const ROOT: &str = "/kubesmith/root";

pub fn interrupted_install(trial: &Trial) -> Check {
    let services = services(trial)?;
    let holds_service = |file: &PackageFile| {
        file.program("kubelet").is_some()
            || file.units().any(|unit| services.iter().any(|it| it.unit == unit.path.name()))
    };
    let central = central(trial.packages());
    let (leads, needed): (Vec<_>, Vec<_>) = with_dependencies(trial.packages(), holds_service)
        .into_iter()
        .partition(|file| central.contains(file));
    let node = trial.boot()?;
    node.install_with_offered(needed)?;
    let attempts = Attempts {
        installer: node.installer(&leads)?,
        env_file: trial.kubelet().ok().map(|it| &*it.env_file),
        before: node.traces(&leads)?,
        node: &node,
        leads,
    };

    attempts.write_env_file(FIRST_TEXT)?;
    let stops = node.interrupt(&attempts.installer.install(), 0)?;
    if stops.is_empty() {
        return Err(no_stops(&attempts.leads));
    }
    let clean = attempts.state(services)?;
    for (number, stop) in (1..).zip(&stops) {
        attempts.start_over()?;
        attempts.kill_and_repair(number, stop)?;
        attempts.expect_state(services, &clean, stop)?;
    }
    Ok(())
}

fn no_stops(leads: &[&PackageFile]) -> Stop {
    if leads.iter().all(|file| file.package.scripts.is_empty()) {
        return Stop::NotApplicable("the packages have no script to stop at".to_owned());
    }
    Stop::NotRun("an install can be stopped only at a script that /bin/sh runs".to_owned())
}

/// One first install after another, on one host.
struct Attempts<'a> {
    node: &'a Node<'a>,
    leads: Vec<&'a PackageFile>,
    installer: Installer,
    env_file: Option<&'a str>,
    /// The host's traces before any of them.
    before: BTreeSet<String>,
}

impl Attempts<'_> {
    fn write_env_file(&self, text: &str) -> Check {
        self.env_file.map_or(Ok(()), |path| self.node.write(path, text))
    }

    /// What a purge leaves is for `remove` to judge, and must not sway the next attempt.
    fn start_over(&self) -> Check {
        self.node.expect_managed("the packages are purged", &self.installer.purge())?;
        let traces = self.node.traces(&self.leads)?;
        let left: Vec<&str> = traces.difference(&self.before).map(String::as_str).collect();
        self.node.exec(r#"rm -f -- "$@""#, &left, self.node.limit)?;
        Ok(())
    }

    fn kill_and_repair(&self, number: usize, stop: &str) -> Check {
        self.write_env_file(FIRST_TEXT)?;
        if self.node.interrupt(&self.installer.install(), number)?.len() != number {
            return Err(Stop::NotRun(format!("a second install never came to the stop {stop}")));
        }
        self.write_env_file(LATER_TEXT)?;
        let goal = format!("an install that was killed {stop} can be repaired");
        self.node.expect_managed(&goal, &self.installer.repair())?;
        let Some(path) = self.env_file else {
            return Ok(());
        };
        let expected = format!("{path} keeps what the admin wrote after a kill {stop}");
        self.node
            .expect_output(&expected, &format!("cat {}", shell_word(path)), LATER_TEXT)
            .remedy("Never move a saved copy of a file over one that the admin wrote later.")
    }

    /// A line for each unit and each file. A saved copy of the admin's file may come and go.
    fn state(&self, services: &[ExpectedUnit]) -> Check<BTreeSet<String>> {
        let mut state = self.node.traces(&self.leads)?;
        state.retain(|path| self.env_file.is_none_or(|file| !path.starts_with(file)));
        for ExpectedUnit { unit, .. } in services {
            let output =
                self.node.try_run(&format!("systemctl is-enabled {}", shell_word(unit)))?;
            state.insert(format!("{unit} is {}", output.text().trim()));
        }
        Ok(state)
    }

    fn expect_state(
        &self,
        services: &[ExpectedUnit],
        clean: &BTreeSet<String>,
        stop: &str,
    ) -> Check {
        let state = self.state(services)?;
        if state == *clean {
            return Ok(());
        }
        let extra = state.difference(clean).map(|line| format!("now: {line}"));
        let missing = clean.difference(&state).map(|line| format!("after a clean install: {line}"));
        Err(self.node.fault(
            format!("an install that was killed {stop}, and repaired, ends as a clean one does"),
            extra.chain(missing).collect::<Vec<_>>().join("\n"),
            self.installer.repair(),
        ))
    }
}

pub fn other_root(trial: &Trial) -> Check {
    let kubelet = trial.kubelet()?;
    let format = trial.subject.target.distro.format;
    let node = trial.boot()?;
    node.install_with_dummy()?;
    node.configure(kubelet)?;
    node.write(&kubelet.env_file, FIRST_TEXT)?;
    node.run("systemctl enable kubelet")?;
    let process = node.start("kubelet starts outside the other root")?;

    let packages = active(trial.packages());
    let show = format!(
        "systemctl show -p ActiveState -p UnitFileState -p Job kubelet; cat {}",
        shell_word(&kubelet.env_file)
    );
    let outside = || -> Check<BTreeSet<String>> {
        let mut state = node.traces(&packages)?;
        state.extend(node.try_run(&show)?.text().lines().map(str::to_owned));
        state.extend(
            node.is_alive(&process)?.then(|| format!("kubelet is process {}", process.pid)),
        );
        Ok(state)
    };
    let before = outside()?;
    let step = |step: &str, command: String| -> Check {
        let done = node.expect_managed(&format!("{step} under another root succeeds"), &command);
        let after = outside()?;
        if after != before {
            let lost = before.difference(&after).map(|line| format!("before: {line}"));
            let new = after.difference(&before).map(|line| format!("now: {line}"));
            let expected = format!("{step} under another root changes nothing outside it");
            return Err(node.fault(
                expected,
                lost.chain(new).collect::<Vec<_>>().join("\n"),
                command,
            ));
        }
        done.map_err(|stop| blame_the_root(stop, format))
    };

    let made = node.exec(script!("other-root"), &[ROOT, &format.to_string()], node.limit)?;
    node.succeeded("another root can be made", &format!("ls {ROOT}"), made)?;
    let installer = node.installer(&central(trial.packages()))?.under(ROOT);
    step("an install", installer.install())?;
    if kubelet.preset == Preset::Enable {
        let command = format!("systemctl --root={ROOT} is-enabled {KUBELET_UNIT}");
        node.expect_output(
            &format!("{KUBELET_UNIT} is enabled in the other root"),
            &command,
            "enabled",
        )?;
    }
    step("a purge", installer.purge())
}

/// rpm's scripts run inside the root, which has only the usual tools, if the engine lets rpm enter it at all.
fn blame_the_root(stop: Stop, format: Format) -> Stop {
    let signs: &[&str] = match format {
        Format::Deb => &[],
        Format::Rpm => &["not found", "change root", "execv"],
    };
    match stop {
        Stop::Fault(fault) if signs.iter().any(|sign| fault.seen.contains(sign)) => {
            Stop::NotRun(format!("the scripts cannot run in a minimal root: {}", fault.seen))
        }
        stop => stop,
    }
}
