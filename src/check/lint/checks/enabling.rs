//! Whether installing the packages leaves kubelet, and any service that they preset, enabled.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::installed::is_kubelet;
use crate::check::lint::script::{self, Action};
use crate::model::{Format, Hook, KUBELET_UNIT, ReadPackage};
use crate::node::systemd::{self, Enablement};

fn install_script_does(case: &Case, wanted: Action) -> bool {
    let scripts = case.packages.iter().flat_map(|package| &package.scripts);
    let mut scripts =
        scripts.filter(|(hook, _)| matches!(hook, Hook::PostInstall | Hook::PostTransaction));
    scripts.any(|(_, text)| {
        script::actions(text, &case.service.name).iter().any(|(action, _)| *action == wanted)
    })
}

fn ships_link(case: &Case) -> bool {
    matches!(systemd::enablement(case.tree, &case.service.name), Enablement::Enabled(_))
}

fn is_enabled_outright(case: &Case) -> bool {
    install_script_does(case, Action::Enable) || ships_link(case)
}

pub fn no_unit(case: &Case) -> Option<Hit> {
    if case.service.files.unit.is_some() {
        return None;
    }
    if case.is_node() {
        return Some(Hit::new("there is no kubelet.service"));
    }
    let binary = case.entries().find(|entry| is_kubelet(entry))?;
    Some(Hit::in_file(&binary.path, "kubelet is shipped with no kubelet.service").grave_if(false))
}

pub fn no_preset(case: &Case) -> Option<Hit> {
    let unit = case.unit()?;
    match systemd::preset_for(case.tree, KUBELET_UNIT) {
        Some(preset) if preset.enables => None,
        Some(preset) => Some(
            Hit::at(&preset.origin, "the preset does not enable kubelet.service")
                .grave_if(!is_enabled_outright(case)),
        ),
        None => {
            // With no preset at all, Debian and Ubuntu enable a unit.
            let by_default = match case.packages[0].format {
                Format::Deb => install_script_does(case, Action::Preset),
                Format::Rpm => false,
            };
            let is_enabled = by_default || is_enabled_outright(case);
            let result = if is_enabled { "" } else { ", so it stays down after a reboot" };
            Some(
                Hit::in_file(unit, format!("no preset enables kubelet.service{result}"))
                    .grave_if(!is_enabled),
            )
        }
    }
}

pub fn preset_not_applied(case: &Case) -> Option<Hit> {
    let unit = case.unit().filter(|_| !install_script_does(case, Action::Preset))?;
    Some(if is_enabled_outright(case) {
        Hit::in_file(unit, "kubelet.service is enabled outright, whatever a site's preset says")
            .grave_if(false)
    } else {
        Hit::in_file(
            unit,
            "no script applies the preset, so installing leaves kubelet.service disabled",
        )
    })
}

pub fn service_not_enabled(case: &Case) -> Option<Hit> {
    let name = &*case.service.name;
    let unit = case.unit().filter(|unit| is_promised(case, unit))?;
    (!install_script_does(case, Action::Preset) && !is_enabled_outright(case)).then(|| {
        Hit::in_file(
            unit,
            format!("no script applies the preset, so installing leaves {name} disabled"),
        )
    })
}

/// A preset from another package, or one named for more than this unit, is a distro's policy and no promise.
fn is_promised(case: &Case, unit: &str) -> bool {
    let name = &*case.service.name;
    let Some(preset) = systemd::preset_for(case.tree, name).filter(|it| it.enables) else {
        return false;
    };
    let file = &*preset.origin.file;
    let ships =
        |package: &ReadPackage, path: &str| package.entries.iter().any(|it| &*it.path == path);
    systemd::file_name(file).contains(name.trim_end_matches(".service"))
        && case.packages.iter().any(|package| ships(package, unit) && ships(package, file))
}

pub fn no_install_section(case: &Case) -> Option<Hit> {
    let unit = case.unit().filter(|_| case.start().is_some() && !ships_link(case))?;
    let is_wanted = ["WantedBy", "RequiredBy", "UpheldBy"]
        .iter()
        .any(|key| !case.service.units_named_by(key).is_empty());
    (!is_wanted).then(|| {
        Hit::in_file(unit, "the unit has no WantedBy= under [Install], so enabling it does nothing")
    })
}
