//! Someone else's package, checked before a repository takes it on.

use std::io;
use std::path::Path;

use super::offer::{Offer, Supplier};
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::base::{digest, text};
use crate::format::package_file;
use crate::manifest::catalog::Published;
use crate::model::{Arch, Distro, Format, PackageVersion, ReadPackage, is_word};
use crate::release::sign::{self, Rpm};
use crate::release::solve::{binaries, misfit, rpm_features};

/// An index gives these itself. A package that had its own could send a client to another file.
const INDEX_FIELDS: [&str; 7] =
    ["filename", "size", "md5sum", "sha1", "sha256", "sha512", "status"];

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
        let (unsigned_sha256, features) = match package.format {
            Format::Deb => (sha256.clone(), Vec::new()),
            Format::Rpm => {
                let rpm = Rpm::open(path)?;
                let features = rpm_features(&rpm.metadata).map_err(sign::unreadable)?;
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
        Ok(Self {
            path,
            name: package.usual_name().parse()?,
            package,
            rpm_features: features,
            record,
        })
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
        match homes.iter().find_map(|distro| {
            Some((&distro.id, misfit(&self.package, &self.rpm_features, distro)?))
        }) {
            Some((id, reason)) => {
                Err(Error::input(format!("{id} cannot install {path}: {reason}")))
            }
            None => Ok(homes),
        }
    }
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
        format!("it is for {arch}, and Kubernetes has no such architecture")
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
