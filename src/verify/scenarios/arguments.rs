//! Whether the real kubelet takes the command line that systemd gives it.

use super::trial::Trial;
use crate::base::escape::shell_word;
use crate::model::{CONFIG_YAML, KUBELET_CONF};
use crate::node::kubelet::log::last_fatal_line;
use crate::verify::host::{STEP_LIMIT, script};
use crate::verify::outcome::{Check, Stop};

const BOOTSTRAP_CONF: &str = "/etc/kubernetes/bootstrap-kubelet.conf";
const KUBECONFIG: &str = include_str!("../../../templates/verify/kubeconfig.yaml");
const CONFIG: &str = include_str!("../../../templates/verify/kubelet-config.yaml");

/// How kubelets old and new say that they got as far as their runtime.
const DIALLED: [&str; 3] = [
    "validate service connection",
    "unable to determine runtime API version",
    "failed to get docker version",
];
/// What kubelet says when it lacks something that only a real site has.
const SITE_NEEDS: [(&str, &str); 4] = [
    ("no such file or directory", "an argument names a file that this host lacks"),
    ("cgroup v1", "this host runs on cgroup v1"),
    ("no client provided", "it needs a kubeconfig, which no package here gives it"),
    ("--container-runtime-endpoint was not specified", "it needs the flags that kubeadm writes"),
];

pub fn accepts_arguments(trial: &Trial) -> Check {
    let kubelet = trial.kubelet()?;
    let untold = |why: &str| Err(Stop::NotRun(format!("could not tell, as {why}")));
    let Some((_, program)) = trial.subject.target.program("kubelet") else {
        return untold("no package holds an executable named kubelet");
    };
    let node = trial.boot()?;
    node.install_packages()?;
    if !node.try_run(&format!("{} --help", shell_word(program)))?.text().contains("--kubeconfig") {
        return untold(&format!("{program} is no kubelet"));
    }
    for (path, text) in
        [(CONFIG_YAML, CONFIG), (KUBELET_CONF, KUBECONFIG), (BOOTSTRAP_CONF, KUBECONFIG)]
    {
        // A package may ship its own.
        if !node.try_run(&format!("test -e {path}"))?.success() {
            node.write(path, text)?;
        }
    }
    node.create_missing(kubelet.start_requires.iter().flatten())?;
    // A quarter, so that the script still has the time to stop kubelet and print its log.
    let patience = ((node.limit - STEP_LIMIT * 3 / 4) * node.slowdown()).as_secs().to_string();
    let log = node.exec(script!("first-exit"), &[&patience], node.limit)?.stdout;
    let Some(said) = last_fatal_line(&log) else {
        return untold("kubelet did not start, or gave no reason for an exit");
    };
    if DIALLED.iter().any(|it| said.contains(it)) {
        return Ok(());
    }
    match SITE_NEEDS.iter().find(|(words, _)| said.contains(words)) {
        Some((_, why)) => untold(&format!("{why}: {said}")),
        None => Err(node.fault(
            "kubelet takes its arguments, and gets as far as its container runtime",
            said,
            "journalctl --unit kubelet",
        )),
    }
}
