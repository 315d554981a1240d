//! Tells each source what it must know of the rest of its build.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::config::{Recipe, Settings};
use crate::model::{Series, Source};

pub fn introduce(
    sources: &mut [Source],
    kubernetes_minor: Option<Series>,
    settings: &Settings,
) -> Result<()> {
    let versions: BTreeMap<_, _> =
        sources.iter().map(|it| (it.package.clone(), it.version.clone())).collect();
    for source in sources {
        let requirements =
            settings.recipe(&source.package).into_iter().flat_map(Recipe::requirements);
        for (_, need) in requirements.filter(|(_, need)| need.is_tied_to_build()) {
            let found =
                settings.find_package(&need.name).ok().and_then(|it| versions.get_key_value(it));
            let (package, version) = found.ok_or_else(|| {
                Error::input(format!(
                    "{} asks for this build's {}, which is not built",
                    source.package, need.name
                ))
                .help("build the two together, or write a version in place of `build`")
                .about(need.span)
            })?;
            source.companions.insert(package.clone(), version.clone());
        }
        let mut involved = source.companions.keys().chain([&source.package]);
        if let Some(package) = involved.find(|it| settings.is_per_minor(it)) {
            source.kubernetes_minor = Some(kubernetes_minor.ok_or_else(|| {
                Error::input(format!(
                    "{package} is built for one Kubernetes minor, and nothing says which"
                ))
                .help("give the minor with --kubernetes-version, such as 1.34")
            })?);
        }
    }
    Ok(())
}
