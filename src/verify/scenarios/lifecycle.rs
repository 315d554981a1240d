//! What upgrades and removals leave alone.

use super::install::expect_presets;
use super::node::{EXTRA_ARGS, Node, Process};
use super::trial::Trial;
use crate::base::escape::shell_word;
use crate::model::KUBELET_UNIT;
use crate::verify::host::script;
use crate::verify::outcome::{Check, Remedy};
use crate::verify::select::expected::Kubelet;
use crate::verify::select::target::{active, central};

const SHOW_STATE: &str = "systemctl show -p ActiveState -p MainPID -p Job kubelet";
const CHECK_DATA: &str = "sha256sum --check --quiet /kubesmith/data.sha256";

pub fn upgrade(trial: &Trial) -> Check {
    let kubelet = trial.kubelet()?;
    let previous = trial.subject.target.previous.first();
    trial.note(match previous {
        Some(lead) => format!("from {} {}", lead.name(), lead.version()),
        None => "reinstalled the same packages, as there were none to --upgrade-from".to_owned(),
    });
    let mut node = trial.boot()?;
    node.install_previous()?;
    upgrade_while_running(&node, kubelet)?;

    for (verb, state) in [("disable", "disabled"), ("mask", "masked")] {
        // The old packages' scripts take part too, so each state needs them back.
        if previous.is_some() {
            node = trial.boot()?;
            node.install_previous()?;
            node.configure(kubelet)?;
        }
        node.run(&format!("systemctl stop kubelet && systemctl {verb} kubelet"))?;
        node.upgrade()?;
        node.expect_state(KUBELET_UNIT, state, "after an upgrade, as it was before")?;
        expect_stopped(&node, &format!("an upgrade does not start a {state} kubelet"))?;
    }
    Ok(())
}

fn upgrade_while_running(node: &Node, kubelet: &Kubelet) -> Check {
    node.configure(kubelet)?;
    node.set_extra_args(kubelet, &EXTRA_ARGS)?;
    let show = format!("cat {}", shell_word(&kubelet.env_file));
    let edited = node.run(&show)?;
    node.run("systemctl enable kubelet")?;
    let process = node.start("kubelet starts before the upgrade")?;

    node.upgrade()?;
    if kubelet.restart_on_upgrade {
        expect_restarted(node, &process).remedy("Run `systemctl try-restart` after an upgrade.")?;
    } else {
        expect_undisturbed(node, &process)?;
    }
    node.expect_output(
        &format!("{} keeps the admin's edit through an upgrade", kubelet.env_file),
        &show,
        &edited,
    )
    .remedy("Make the environment file a conffile, or config(noreplace).")?;
    node.expect_state(KUBELET_UNIT, "enabled", "after an upgrade, as it was before")
}

fn has_job(state: &str) -> bool {
    !state.lines().any(|line| matches!(line, "Job=" | "Job=0"))
}

fn expect_undisturbed(node: &Node, process: &Process) -> Check {
    let state = node.run(SHOW_STATE)?;
    if !has_job(&state) && node.is_alive(process)? {
        return Ok(());
    }
    Err(node.fault(
        format!("kubelet is still process {} after an upgrade", process.pid),
        state.trim(),
        SHOW_STATE,
    ))
}

fn expect_restarted(node: &Node, process: &Process) -> Check {
    let state = node.run(SHOW_STATE)?;
    if has_job(&state) || (state.contains("=activ") && !node.is_alive(process)?) {
        return Ok(());
    }
    let expected = format!(
        "an upgrade restarts kubelet, process {}, as package.kubelet.service.restart-on-upgrade says",
        process.pid
    );
    Err(node.fault(expected, state.trim(), SHOW_STATE))
}

fn expect_stopped(node: &Node, expected: &str) -> Check {
    let state = node.run(SHOW_STATE)?;
    if has_job(&state) || state.contains("=activ") {
        return Err(node.fault(expected, state.trim(), SHOW_STATE));
    }
    Ok(())
}

pub fn remove(trial: &Trial) -> Check {
    let kubelet = trial.kubelet()?;
    let services = &trial.subject.expected.services;
    let node = trial.boot()?;
    let (packages, central) = (active(trial.packages()), central(trial.packages()));
    let has_purge = trial.subject.target.distro.format.has_purge();
    // Before the first listing, since these files are the admin's and must stay.
    node.configure(kubelet)?;
    let mut before = node.traces(&packages)?;
    let offered = trial.subject.target.offered.iter().flat_map(|file| &file.package.entries);
    before.extend(offered.map(|entry| entry.path.to_string()));

    node.install_with_dummy()?;
    let process = node.start("kubelet starts before the removal")?;
    node.remove(if has_purge { &central } else { &packages })?;
    if node.is_alive(&process)? {
        return Err(node.fault("removal stops kubelet", node.run(SHOW_STATE)?.trim(), SHOW_STATE));
    }
    let again = "Apply the preset on an install after a removal too. On deb, only preinst's \
        `install` tells that from an upgrade.";
    if has_purge {
        node.install_with_offered(central)?;
        expect_presets(&node, services, "after a removal and a new install").remedy(again)?;
        node.purge(&packages)?;
    }

    let left: Vec<String> = node.traces(&packages)?.difference(&before).cloned().collect();
    if let Some(first) = left.first() {
        return Err(node.fault(
            "a purge leaves no links or work files",
            left.join("\n"),
            format!("ls -l {}", shell_word(first)),
        ));
    }
    node.install_packages()?;
    expect_presets(&node, services, "after a purge and a new install").remedy(again)
}

pub fn data_safe(trial: &Trial) -> Check {
    trial.kubelet()?;
    keeps_data(trial, "folder", CHECK_DATA)?;
    keeps_data(trial, "symlink", &format!("{CHECK_DATA} && readlink -v /var/lib/kubelet"))
}

fn keeps_data(trial: &Trial, layout: &str, check: &str) -> Check {
    let packages = active(trial.packages());
    let node = trial.boot()?;
    let planted = node.exec(script!("plant-data"), &[layout], node.limit)?;
    node.succeeded("the data can be written", "ls /var/lib/kubelet", planted)?;
    let survives = |step: &str| {
        let expected =
            format!("the admin's data survives {step}, where /var/lib/kubelet is a {layout}");
        node.expect(&expected, check).map(drop)
    };
    node.install_previous()?;
    survives("the install")?;
    node.upgrade()?;
    survives("an upgrade")?;
    node.remove(&packages)?;
    survives("removal")?;
    if trial.subject.target.distro.format.has_purge() {
        node.purge_removed(&packages)?;
        survives("a purge")?;
    }
    Ok(())
}
