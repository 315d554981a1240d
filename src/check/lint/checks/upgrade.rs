//! Whether a kubelet of another minor would fit its cluster and its runtime.

use crate::check::lint::Case;
use crate::check::lint::finding::Hit;
use crate::check::lint::surroundings::Surroundings;
use crate::format::yaml::{self, Item};
use crate::model::{Origin, Series, Version};
use crate::node::runtime::Runtime;

/// How many minors kubelet may be behind the API server.
const MOST_BEHIND: u32 = 3;

pub fn version_skew(case: &Case) -> Vec<Hit> {
    let Some(facts) = case.facts else {
        return Vec::new();
    };
    let installed = facts.version.as_ref().map(|it| it.series);
    let downgrade = facts.upgrade.zip(installed).filter(|(target, installed)| target < installed);
    let downgrade = downgrade.map(|(target, installed)| {
        Hit::new(format!(
            "{target} is older than the installed kubelet, {installed}, whose state it may not read"
        ))
        .grave_if(false)
        .remedy("drain and reset the node, and join it again with the older kubelet")
    });
    let skew = facts
        .upgrade
        .or(installed)
        .and_then(|minor| against_server(case, minor, facts.upgrade.is_some()));
    downgrade.into_iter().chain(skew).collect()
}

fn against_server(case: &Case, kubelet: Series, is_planned: bool) -> Option<Hit> {
    let Some((origin, server)) = api_server(case) else {
        let has_cluster =
            case.is_configured() && case.flags().iter().any(|it| it.name == "kubeconfig");
        let what =
            format!("that the API server is {kubelet} or later, as it does not run on this node");
        return (is_planned && has_cluster).then(|| Hit::unchecked(what));
    };
    if kubelet > server {
        let hit = Hit::at(
            &origin,
            format!("kubelet {kubelet} may not be newer than the API server, which is {server}"),
        );
        let steps =
            if kubelet.1 > server.1.saturating_add(1) { ", one minor at a time" } else { "" };
        return Some(
            hit.grave_if(is_planned)
                .remedy(format!("upgrade the control plane to {kubelet} first{steps}")),
        );
    }
    (server.1.saturating_sub(kubelet.1) > MOST_BEHIND).then(|| {
        Hit::at(&origin, format!("kubelet {kubelet} is over {MOST_BEHIND} minors behind the API server, which is {server}"))
            .grave_if(is_planned)
    })
}

/// Its minor, where it is a static pod of this node.
fn api_server(case: &Case) -> Option<(Origin, Series)> {
    const MANIFEST: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";
    let pod = yaml::parse(MANIFEST, &case.tree.text(MANIFEST)?).ok()?.root;
    let minor = |container: &Item| {
        let image = container.get("image")?;
        let version =
            Version::leading(image.text()?.split_once("kube-apiserver")?.1.split(':').nth(1)?)?;
        Some((image.origin.clone(), version.series))
    };
    pod.get("spec")?.get("containers")?.items().iter().find_map(minor)
}

pub fn old_runtime(node: &Surroundings) -> Option<Hit> {
    let (target, installed) = (node.facts.upgrade?, node.runtime()?);
    let (name, unit) = (installed.runtime.name(), installed.service.files.unit.as_deref()?);
    let Some(version) =
        installed.version.as_ref().filter(|_| installed.runtime != Runtime::CriDockerd)
    else {
        return Some(Hit::unchecked(format!("whether this {name} suits kubelet {target}")));
    };
    let wanted = if installed.runtime == Runtime::Crio {
        (version.series != target).then(|| target.to_string())?
    } else {
        node.settings.table.containerd_in_place_of(version)?.to_string()
    };
    Some(
        Hit::in_file(
            unit,
            format!("{name} {version} is not one that its authors name for Kubernetes {target}"),
        )
        .remedy(format!("install {name} {wanted} with the upgrade")),
    )
}
