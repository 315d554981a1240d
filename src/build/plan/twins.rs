//! Two releases may hold the same package, but not two packages of one name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Plan, PlannedSource};
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::model::{Blob, Body, Content, Package};

pub fn check_twins(plans: &[&Plan]) -> Result<()> {
    check_source_packages(plans)?;
    let (mut seen, mut digests) = (BTreeMap::new(), Digests::new());
    for plan in plans {
        for (set, package) in plan.packages() {
            let Some((other_plan, other)) = seen.insert(set.path_of(package)?, (plan, package))
            else {
                continue;
            };
            let packing = |plan: &Plan| (plan.settings.compression.value, plan.settings.xz_filter);
            if packing(plan) != packing(other_plan)
                || by_digest(package, &mut digests)? != by_digest(other, &mut digests)?
            {
                let [first, second] =
                    [other_plan, plan].map(|it| it.settings.release.as_deref().unwrap_or_default());
                let message = format!(
                    "the releases {first} and {second} both write {}, with other contents",
                    package.file_name()
                );
                return Err(Error::input(message).help(format!(
                    "give [release.{second}.package.{}] a `revision` of its own",
                    plan.source_of(package)?.package
                )));
            }
        }
    }
    Ok(())
}

/// One holds the binaries of all its release's architectures.
fn check_source_packages(plans: &[&Plan]) -> Result<()> {
    let mut seen = BTreeMap::new();
    for PlannedSource { distro, source, .. } in plans.iter().flat_map(|plan| &plan.source_packages)
    {
        let name = source.file_name();
        let earlier = seen.insert((&distro.id, name.clone()), &source.arches);
        if earlier.is_some_and(|it| *it != source.arches) {
            let help = "give both releases the same `arches`, or give that package another `revision` in one of them";
            let message = format!("two releases both write {name}, for other architectures");
            return Err(Error::input(message).help(help));
        }
    }
    Ok(())
}

type Digests = BTreeMap<std::path::PathBuf, String>;

/// With nothing left of where its binaries lie, or where its settings were written.
fn by_digest(package: &Package, digests: &mut Digests) -> Result<Package> {
    let mut package = package.clone();
    for entry in &mut package.entries {
        entry.span = Default::default();
        if let Body::File(Content::Blob(blob)) = &mut entry.body {
            if !digests.contains_key(&blob.path) {
                digests.insert(
                    blob.path.clone(),
                    digest::sha256_of(fs_err::File::open(&blob.path)?)?.0,
                );
            }
            *blob = Arc::new(Blob::placeholder(&digests[&blob.path], blob.size));
        }
    }
    Ok(package)
}
