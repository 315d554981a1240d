//! What a package asks of a distro's own glibc and package manager.

use rpm::PackageMetadata;

use super::supplied::glibc_needed;
use crate::base::escape::one_line;
use crate::model::{BinaryFacts, Distro, ReadContent, ReadPackage, RelationKind, Series};

/// What an rpm may ask of rpm itself, as `rpmlib(NAME)`, and the first rpm that has it.
/// One that is not here is too new for every distro, or means that the rpm must not be installed.
const RPM_FEATURES: [(&str, Series); 21] = [
    ("BuiltinLuaScripts", Series(4, 4)),
    // It came with 4.15, and EL8 has it in its 4.14.
    ("CaretInVersions", Series(4, 14)),
    ("CompressedFileNames", Series(3, 0)),
    ("ConcurrentAccess", Series(4, 1)),
    ("DynamicBuildRequires", Series(4, 15)),
    ("ExplicitPackageProvide", Series(4, 0)),
    ("FileCaps", Series(4, 7)),
    ("FileDigests", Series(4, 6)),
    ("HeaderLoadSortsTags", Series(4, 0)),
    // Every package in rpm 6's format has this one.
    ("LargeFiles", Series(4, 12)),
    ("PartialHardlinkSets", Series(4, 0)),
    ("PayloadFilesHavePrefix", Series(4, 0)),
    ("PayloadIsBzip2", Series(3, 0)),
    ("PayloadIsLzma", Series(4, 6)),
    ("PayloadIsXz", Series(4, 7)),
    ("PayloadIsZstd", Series(4, 14)),
    ("RichDependencies", Series::RPM_WITH_RICH_DEPENDENCIES),
    ("ScriptletExpansion", Series(4, 9)),
    ("ScriptletInterpreterArgs", Series(4, 0)),
    ("TildeInVersions", Series(4, 10)),
    ("VersionedDependencies", Series(3, 0)),
];

/// Why `distro` cannot install it, whatever else the repository holds.
pub fn misfit(package: &ReadPackage, rpm_features: &[String], distro: &Distro) -> Option<String> {
    let declared = package.relations(RelationKind::Depends).filter_map(glibc_needed);
    let linked = binaries(package).filter_map(|(_, facts)| Some(facts.glibc.as_ref()?.series));
    if let Some(needed) = declared.chain(linked).max()
        && !distro.may_have_glibc(needed)
    {
        return Some(format!("it needs glibc {needed}, and the distro has {}", distro.glibc));
    }
    if let Some(compressor) = package.extras.compressor
        && !distro.compressors.contains(&compressor)
    {
        return Some(format!("it is compressed with {compressor}"));
    }
    let rpm = distro.rpm_version?;
    if let Some(rich) = package.relations.iter().find(|relation| relation.name.starts_with('('))
        && rpm < Series::RPM_WITH_RICH_DEPENDENCIES
    {
        return Some(format!("rpm {rpm} cannot read its dependency {rich}"));
    }
    rpm_features.iter().find_map(|feature| lack_of(feature, rpm))
}

/// The names inside its `rpmlib(...)` requirements, which no index shows.
pub fn rpm_features(rpm: &PackageMetadata) -> Result<Vec<String>, rpm::Error> {
    let requirements = rpm.get_requires()?;
    let names = requirements.iter().filter_map(|it| it.name.strip_prefix("rpmlib("));
    Ok(names.map(|name| one_line(name.trim_end_matches(')'))).collect())
}

/// Why this version of rpm would refuse a package that requires `feature`.
fn lack_of(feature: &str, rpm: Series) -> Option<String> {
    match RPM_FEATURES.iter().find(|(name, _)| *name == feature) {
        Some((_, first)) if *first <= rpm => None,
        Some((_, first)) => Some(format!(
            "it needs rpmlib({feature}) from rpm {first} or later, and the distro has rpm {rpm}"
        )),
        None => Some(format!("it needs rpmlib({feature}), which rpm {rpm} does not have")),
    }
}

pub fn binaries(package: &ReadPackage) -> impl Iterator<Item = (&str, &BinaryFacts)> {
    package.entries.iter().filter_map(|entry| match entry.content()? {
        ReadContent::Summary { facts, .. } => Some((&*entry.path, facts.as_ref()?)),
        ReadContent::Bytes(_) => None,
    })
}
