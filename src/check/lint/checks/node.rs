//! Faults that only a node can have: what admins, tools and older packages left on it.

use crate::check::lint::finding::Hit;
use crate::check::lint::{Case, Ownership, UnitStatus};
use crate::model::{CONFIG_YAML, KUBEADM_FLAGS, KUBELET_CONF, KUBELET_UNIT, Origin};
use crate::node::kubelet::Launch;
use crate::node::systemd::{self, Enablement, Service, UnitFiles};

pub fn masked(case: &Case) -> Option<Hit> {
    let files = &case.service.files;
    let mask = files.unit.as_ref().filter(|_| files.is_masked)?;
    Some(Hit::in_file(mask, format!("kubelet.service is masked by {mask}")))
}

pub fn disabled(case: &Case) -> Option<Hit> {
    let unit = case.unit()?;
    let hit = match (
        systemd::enablement(case.tree, KUBELET_UNIT),
        systemd::preset_for(case.tree, KUBELET_UNIT),
    ) {
        (Enablement::Enabled(_), _) => return None,
        _ if systemd::boot_caller(case.tree, KUBELET_UNIT).is_some() => return None,
        (Enablement::UntilReboot(link), _) => {
            return Some(Hit::in_file(
                &link,
                "kubelet.service is enabled only until the next reboot",
            ));
        }
        (Enablement::Disabled, Some(preset)) if !preset.enables => Hit::at(
            &preset.origin,
            "kubelet.service is disabled, as the first preset that matches it says",
        ),
        (Enablement::Disabled, _) => {
            Hit::in_file(unit, "kubelet.service is disabled, and no unit of the boot starts it")
        }
    };
    // kubeadm starts it once, and never again. On other nodes, what started it may do so at each boot.
    let is_running = case.facts?.status().is_some_and(UnitStatus::is_running);
    if is_running && !case.tree.exists(KUBEADM_FLAGS) {
        return Some(Hit::unchecked(
            "what starts kubelet at boot: it runs, though no unit of the boot asks for it",
        ));
    }
    Some(hit)
}

pub fn missing_dependency(case: &Case) -> Vec<Hit> {
    let required = ["Requires", "Requisite", "BindsTo"]
        .into_iter()
        .flat_map(|key| case.service.units_named_by(key));
    let hit = |(name, origin): (String, &Origin)| {
        // Mounts, devices and instances come from other places than a file of their name.
        let needs_file = (name.ends_with(".service") || name.ends_with(".socket"))
            && !name.contains(['@', '%', '/']);
        let files = needs_file.then(|| UnitFiles::find(case.tree, &name))?;
        let init_script = format!("/etc/init.d/{}", name.trim_end_matches(".service"));
        let state = match files.unit {
            None if case.has_base_system() && !case.tree.exists(&init_script) => "not installed",
            _ => files.is_masked.then_some("masked")?,
        };
        Some(Hit::at(origin, format!("kubelet requires {name}, which is {state}")))
    };
    required.filter_map(hit).collect()
}

pub fn missing_config(case: &Case) -> Option<Hit> {
    let has_joined = case.tree.exists(KUBELET_CONF);
    if let Some(unmet) = case.service.unmet_conditions().first() {
        let state = if has_joined { "has joined a cluster" } else { "has a config.yaml" };
        let hit = Hit::at(&unmet.origin, format!("the node {state}, but {unmet} does not hold"));
        return (has_joined || case.tree.exists(CONFIG_YAML)).then(|| hit.grave_if(has_joined));
    }
    let config = case.missing_config().filter(|_| has_joined)?;
    Some(Hit::in_file(
        config,
        format!("the node has joined a cluster, but {config} does not exist"),
    ))
}

pub fn not_joined(case: &Case) -> Option<Hit> {
    if !case.facts?.expects_joined || case.start().is_none() {
        return None;
    }
    let hit = |lack: String| Hit::new(format!("the node should be in a cluster, but {lack}"));
    if !case.is_configured() {
        let unmet = case.service.unmet_conditions().first().map(|it| format!("{it} does not hold"));
        let absent = case.missing_config().map(|path| format!("{path} does not exist"));
        // Where the kubeconfig is still there, `missing-config` has said it.
        return unmet.or(absent).filter(|_| !case.tree.exists(KUBELET_CONF)).map(hit);
    }
    if case.has_joined() {
        return None;
    }
    let is_direct = case.startup.launch.as_ref().is_some_and(|it| !it.is_in_container);
    if !is_direct {
        return Some(Hit::unchecked(
            "whether the node has joined, as kubelet runs behind a wrapper",
        ));
    }
    let lack = match case.kubeconfig() {
        Some(path) => format!("{path} does not exist"),
        None => "kubelet has no --kubeconfig".into(),
    };
    Some(hit(lack).kubelet_still_starts())
}

pub fn hidden_file(case: &Case) -> Vec<Hit> {
    let hidden = case.service.files.hidden.iter().filter(|_| case.unit().is_some());
    let hit = |(winner, packaged): &(String, String)| {
        Hit::in_file(winner, format!("{winner} hides the packaged {packaged}"))
    };
    hidden.filter(|(_, path)| systemd::is_vendor(path)).map(hit).collect()
}

pub fn ignored_drop_in(case: &Case) -> Vec<Hit> {
    const SET_ASIDE: [&str; 9] =
        ["~", ".bak", ".backup", ".old", ".orig", ".disabled", ".off", ".rpm", ".dpkg-"];
    let hit = |path: &String| {
        let name = systemd::file_name(path);
        // What follows `.conf` was added to put the file out of use.
        let is_set_aside = name.contains(".conf.") && !name.ends_with(".txt")
            || SET_ASIDE.iter().any(|mark| name.contains(mark));
        let text = case.tree.read(path).filter(|_| !is_set_aside)?.to_string();
        let hit =
            Hit::in_file(path, format!("{name} is not read, as its name does not end in .conf"));
        text.contains("[Service]").then(|| hit.grave_if(text.contains("--")))
    };
    case.service.files.strays.iter().filter_map(hit).collect()
}

pub fn runtime_file(case: &Case) -> Vec<Hit> {
    let drop_ins = case.service.files.drop_ins.iter().map(String::as_str);
    let files = case.unit().into_iter().chain(drop_ins).filter(|path| systemd::is_runtime(path));
    files.map(|path| Hit::in_file(path, format!("{path} will be gone after a reboot"))).collect()
}

pub fn unowned_program(case: &Case) -> Option<Hit> {
    let program =
        case.startup.launch.as_ref()?.program.as_ref().filter(|it| case.tree.is_executable(it))?;
    let is_bypassed = case.facts?.ownership.map(|it| it == Ownership::Bypassed).or_else(|| {
        // With no database to ask, the packaged unit tells which program is the package's.
        let packaged =
            Launch::find(&Service::load_packaged(case.tree, KUBELET_UNIT), case.tree)?.program?;
        Some(
            case.tree.exists(&packaged)
                && case.tree.resolve(&packaged) != case.tree.resolve(program),
        )
    })?;
    let message = format!("no package owns {program}, so no upgrade will replace it");
    is_bypassed.then_some(Hit::at(&case.start()?.origin, message))
}
