//! The config of containerd's that packages ship.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::installed::is_kubelet;
use crate::model::ReadPackage;
use crate::node::Ground;
use crate::node::runtime::{
    Build, CONTAINERD_CONFIG, Runtime, RuntimeSetting, RuntimeSetup, containerd,
};

pub fn shipped_runtime(case: &Case) -> Vec<Hit> {
    let runtime = Runtime::Containerd;
    if case.service.name != runtime.unit() {
        return Vec::new();
    }
    if !case.tree.exists(CONTAINERD_CONFIG) {
        let drop_ins = case.tree.glob(containerd::DROP_INS);
        let refusals =
            drop_ins.iter().flat_map(|it| containerd::refusals_of_drop_in(case.tree, it));
        return refusals.map(|refusal| Hit::from(&refusal)).collect();
    }
    let has_program = |package: &&&ReadPackage| {
        let mut files = package.entries.iter().filter(|entry| entry.content().is_some());
        files.any(|entry| {
            entry.path.name() == runtime.program() && entry.path.folder().ends_with("bin/")
        })
    };
    let version = case.packages.iter().find(has_program).and_then(|it| it.stated_version());
    let build = Build { version: version.as_ref(), has_other_libraries: false };
    let Some(reading) = runtime.read(case.tree, case.service, build) else {
        return Vec::new();
    };
    let mut hits = Vec::new();
    for finding in &reading.findings {
        hits.push(match finding.ground {
            // The admin may supply a file that the config names.
            Ground::MissingFile | Ground::Ignored => Hit::from(finding).grave_if(false),
            _ => Hit::from(finding),
        });
    }
    // Without kubelet, it may be Docker's containerd.
    if let Some(setup) = reading.setup.filter(|_| case.entries().any(is_kubelet)) {
        hits.extend(unfit_for_kubelet(&setup));
    }
    hits
}

fn unfit_for_kubelet(setup: &RuntimeSetup) -> Option<Hit> {
    if let Some(origin) = &setup.disables_cri {
        return Some(Hit::at(
            origin,
            "containerd's CRI plugin is disabled, so kubelet cannot use it",
        ));
    }
    if let Some(finding) = setup.pod_findings.iter().find(|it| it.ground != Ground::MissingFile) {
        return Some(Hit::from(finding));
    }
    let RuntimeSetting { value: uses_systemd, origin, name, .. } = &setup.uses_systemd;
    if *uses_systemd {
        return None;
    }
    let message =
        "containerd uses the cgroup driver cgroupfs, and kubeadm's kubelet expects systemd";
    Some(Hit::at(origin, message).grave_if(false).remedy(format!("set {name} to true")))
}
