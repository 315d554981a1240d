//! Writes down what later commands must know of each package, and reads manifests with that in place.

mod asked;
mod migrate;

use std::collections::BTreeSet;

pub use migrate::{manifest_in_folder, parse_manifest, read_manifest, settings_to_rebuild};

use super::render::Rendering;
use super::sbom;
use crate::base::digest;
use crate::base::error::Result;
use crate::check::lint::Silence;
use crate::config::{Product, Settings};
use crate::manifest::catalog::{Advisory, Subscribes};
use crate::manifest::{InputRecord, Record, SourceRecord, Uses};
use crate::model::{
    Distro, HistoryEntry, KUBEADM_DROP_IN, KUBELET_UNIT, Package, RelationKind, Series,
};
use asked::Asked;

/// Makes the records of one build.
pub struct Recorder<'a> {
    settings: &'a Settings,
    asked: Asked<'a>,
}

impl<'a> Recorder<'a> {
    /// `kubesmith` is the version whose built-in recipes are in `settings`.
    pub fn new(settings: &'a Settings, kubesmith: &str) -> Result<Self> {
        Ok(Self { settings, asked: Asked::new(settings, kubesmith)? })
    }

    pub fn record(
        &self,
        input: &InputRecord,
        distro: &Distro,
        package: &Package,
        rendering: &Rendering,
    ) -> Result<Record> {
        let settings = self.settings;
        let replaces =
            |package, file| settings.recipe(package).is_some_and(|it| it.replaces_file(file));
        let unit = rendering.service.as_ref().map(|service| service.unit.as_str());
        let has_own_unit = unit.is_some_and(|unit| replaces(&input.package, unit));
        let passes_kubelet_args =
            unit == Some(KUBELET_UNIT) && !has_own_unit && !replaces("kubeadm", KUBEADM_DROP_IN);
        let source = input.without_binaries();
        let product = product_of(settings, input);
        let minor = if product == Some(Product::KUBERNETES) {
            Some(input.version.series())
        } else {
            input.kubernetes_minor
        };
        Ok(Record {
            recipe: input.package.to_string(),
            minor,
            // crictl has a version of its own, but follows the minors of Kubernetes.
            is_shared: minor.is_none() && product.is_none_or(|it| it.leader().is_none()),
            depends: self.depends(input, distro),
            sbom: Some(sbom::path(settings, &source, package.arch).parse()?),
            advisories: package.history.iter().filter_map(advisory).collect(),
            subscribes: self.subscribes(input),
            service: rendering.service.clone(),
            has_own_unit,
            kubelet_args: if passes_kubelet_args { settings.kubelet.words() } else { Vec::new() },
            excused: Silence::of_build(settings, distro).ids().map(str::to_owned).collect(),
            asked_sha256: self.asked.sha256(input, distro, &rendering.uses)?,
            uses: rendering.uses.clone(),
        })
    }

    /// `inputs` has one for each architecture.
    pub fn source_record(
        &self,
        inputs: &[&InputRecord],
        distro: &Distro,
        uses: Uses,
    ) -> Result<SourceRecord> {
        let asked = inputs.iter().map(|input| self.asked.sha256(input, distro, &uses));
        let asked_sha256 = digest::sha256(asked.collect::<Result<String>>()?.as_bytes());
        Ok(SourceRecord { asked_sha256, uses })
    }

    fn depends(&self, input: &InputRecord, distro: &Distro) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        let recipe = self.settings.recipe(&input.package);
        for (kind, dependency) in recipe.iter().flat_map(|it| it.dependencies(distro.format)) {
            if kind == RelationKind::Depends && dependency.applies_to(input.version.series()) {
                let written = dependency.alternatives.iter().map(|it| &*it.name);
                names.extend(written.map(|name| self.settings.published_name(name).to_owned()));
            }
        }
        names
    }

    fn subscribes(&self, input: &InputRecord) -> Option<Subscribes> {
        let (publication, channel) =
            self.settings.publication_of(&input.package, input.kubernetes_minor)?;
        Some(Subscribes {
            channel,
            origin: publication.origin.clone(),
            fingerprints: publication.fingerprints.clone(),
        })
    }
}

fn advisory(entry: &HistoryEntry) -> Option<Advisory> {
    if entry.fixes.is_empty() {
        return None;
    }
    Some(Advisory {
        version: entry.version.to_string(),
        time: entry.time,
        changes: entry.changes.clone(),
        fixes: entry.fixes.clone(),
    })
}

fn product_of(settings: &Settings, input: &InputRecord) -> Option<Product> {
    settings.recipe(&input.package)?.version_from
}

/// The minor whose channel a build's packages go to.
pub fn kubernetes_minor(settings: &Settings, inputs: &[InputRecord]) -> Option<Series> {
    let is_kubernetes =
        |input: &&InputRecord| product_of(settings, input) == Some(Product::KUBERNETES);
    match inputs.iter().find(is_kubernetes) {
        Some(input) => Some(input.version.series()),
        None => inputs.iter().find_map(|input| input.kubernetes_minor),
    }
}
