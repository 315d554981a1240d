//! Someone else's package, checked before a repository takes it on.

use std::io;
use std::path::Path;

use super::offer::{Offer, Supplier};
use crate::base::error::{Error, Result};
use crate::base::escape::one_line;
use crate::base::path::RelativePath;
use crate::base::{digest, text};
use crate::format::package_file;
use crate::manifest::catalog::Published;
use crate::model::{
    Arch, BinaryFacts, Distro, Format, PackageVersion, ReadContent, ReadPackage, RelationKind,
    Series, is_word,
};
use crate::release::sign::{self, Rpm};
use crate::release::solve::glibc_needed;

/// An index gives these itself. A package that had its own could send a client to another file.
const INDEX_FIELDS: [&str; 7] =
    ["filename", "size", "md5sum", "sha1", "sha256", "sha512", "status"];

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

pub struct Import<'a> {
    path: &'a Path,
    package: ReadPackage,
    /// The names inside its `rpmlib(...)` requirements.
    rpm_features: Vec<String>,
    name: RelativePath,
    record: Published,
}

impl<'a> Import<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let (sha256, size) = digest::sha256_of(text::open(path)?)?;
        let package = package_file::open(path)?;
        check(&package).map_err(|error| error.context(path.display()))?;
        let (unsigned_sha256, rpm_features) = match package.format {
            Format::Deb => (sha256.clone(), Vec::new()),
            Format::Rpm => {
                let rpm = Rpm::open(path)?;
                let features = features_of(&rpm)?;
                (rpm.write_unsigned(io::sink())?.0, features)
            }
        };
        let record = Published {
            package: package.name.clone(),
            version: package.version.to_string(),
            size,
            unsigned_sha256,
            sha256,
            ..Published::default()
        };
        Ok(Self { path, name: package.usual_name().parse()?, package, rpm_features, record })
    }

    pub fn offer(&self) -> Offer<'a> {
        Offer {
            name: self.name.clone(),
            record: self.record.clone(),
            origin: Supplier::Imported(self.path),
        }
    }

    /// Those of its format, each of which must be able to install it.
    pub fn homes<'d>(&self, distros: &'d [Distro]) -> Result<Vec<&'d Distro>> {
        let (path, format) = (self.path.display(), self.package.format);
        let homes = Vec::from_iter(distros.iter().filter(|it| it.format == format));
        if homes.is_empty() {
            return Err(Error::input(format!(
                "{path} is for a distro with {format} packages, and --distro names none"
            )));
        }
        match homes.iter().find_map(|distro| Some((&distro.id, self.misfit(distro)?))) {
            Some((id, reason)) => {
                Err(Error::input(format!("{id} cannot install {path}: {reason}")))
            }
            None => Ok(homes),
        }
    }

    /// Why `distro` cannot install it.
    fn misfit(&self, distro: &Distro) -> Option<String> {
        let package = &self.package;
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
        self.rpm_features.iter().find_map(|feature| lack_of(feature, rpm))
    }
}

fn features_of(rpm: &Rpm) -> Result<Vec<String>> {
    let requirements = rpm.metadata.get_requires().map_err(sign::unreadable)?;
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

fn binaries(package: &ReadPackage) -> impl Iterator<Item = (&str, &BinaryFacts)> {
    package.entries.iter().filter_map(|entry| match entry.content()? {
        ReadContent::Summary { facts, .. } => Some((&*entry.path, facts.as_ref()?)),
        ReadContent::Bytes(_) => None,
    })
}

fn check(package: &ReadPackage) -> Result<()> {
    let ReadPackage { name, version, arch, format, extras, .. } = package;
    let declared = Arch::ALL.into_iter().find(|it| it.name_in(*format) == arch);
    let is_plain = |text: &str| is_word(text, "+-._~^");
    let has_own = binaries(package).any(|(_, it)| Some(it.arch) == declared);
    let problem = if !is_plain(name)
        || !is_plain(&PackageVersion { epoch: None, ..version.clone() }.to_string())
    {
        format!(
            "its name {name:?} or its version {:?} cannot be part of a file's name",
            version.to_string()
        )
    } else if declared.is_none() && !package.is_for_any_arch() {
        format!("it is for {arch}, which is none of Kubernetes' architectures")
    } else if let Some((path, facts)) = binaries(package).next().filter(|_| !has_own) {
        format!("it says that it is for {arch}, but {path} is built for {}", facts.arch)
    } else if let Some(field) = INDEX_FIELDS.iter().find(|it| extras.fields.contains_key(**it)) {
        format!("its control file has the field `{field}`, which only an index may have")
    } else if extras.control.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')) {
        "its control file holds a control character".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::input(problem))
}
