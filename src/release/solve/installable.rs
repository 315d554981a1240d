//! What a client knows of a package before it fetches it.

use std::collections::BTreeSet;

use super::primary;
use crate::base::error::{Error, Result};
use crate::base::path::RelativePath;
use crate::format::deb;
use crate::manifest::catalog::{Catalog, Published};
use crate::model::{Comparison, Format, PackageVersion, ReadPackage, Relation, RelationKind};
use crate::release::index::main_index;

#[derive(Clone)]
pub struct Installable {
    pub file: RelativePath,
    pub name: String,
    pub version: PackageVersion,
    /// As its format spells it.
    pub arch: String,
    pub relations: Vec<Relation>,
    /// Taken before any other that would do.
    pub is_preferred: bool,
}

impl Installable {
    pub fn of(file: RelativePath, package: ReadPackage) -> Self {
        let ReadPackage { name, version, arch, mut relations, extras, .. } = package;
        for path in extras.provided_paths {
            let name = path.to_string();
            relations.push(Relation { kind: RelationKind::Provides, name, bound: None });
        }
        Self { file, name, version, arch, relations, is_preferred: false }
    }

    /// Source packages install nothing, and have none.
    pub fn all_in(catalog: &Catalog) -> Result<Vec<Self>> {
        catalog
            .packages
            .iter()
            .filter(|(_, it)| !it.is_source)
            .map(|(file, it)| Self::read(file, it, catalog.distro.format))
            .collect()
    }

    /// From its part of the index, so that no package is opened.
    pub fn read(file: &RelativePath, published: &Published, format: Format) -> Result<Self> {
        let text = published.index.get(main_index(format)).map_or("", |it| it);
        let listing = match format {
            Format::Deb => deb::read::from_control(text).map(|it| Self::of(file.clone(), it)),
            Format::Rpm => Self::from_primary(file.clone(), text).map(|listing| Self {
                version: PackageVersion::new(&published.version),
                ..listing
            }),
        };
        listing.map_err(|error| error.context(format_args!("the catalog's entry for {file}")))
    }

    /// From its `package` element in a yum index, or the content of that.
    pub fn from_primary(file: RelativePath, xml: &str) -> Result<Self> {
        let primary::Entry { name, version, arch, relations } =
            primary::parse(xml).map_err(Error::input)?;
        Ok(Self { file, name, version, arch, relations, is_preferred: false })
    }

    pub fn is_for_any_arch(&self) -> bool {
        matches!(&*self.arch, "all" | "noarch")
    }

    pub fn runs_on(&self, arch: &str) -> bool {
        self.is_for_any_arch() || self.arch == arch
    }

    /// Its own, and those that it provides.
    pub fn names(&self) -> BTreeSet<&str> {
        let provided = self.of_kind(RelationKind::Provides).map(|relation| &*relation.name);
        provided.chain([&*self.name]).collect()
    }

    pub fn of_kind(&self, kind: RelationKind) -> impl Iterator<Item = &Relation> {
        self.relations.iter().filter(move |it| it.kind == kind)
    }

    /// By its own name, or by one that it provides.
    pub fn satisfies(&self, wanted: &Relation, format: Format) -> bool {
        let provides = |it: &Relation| match (&it.bound, format) {
            (Some((_, version)), _) => is_within(&PackageVersion::new(version), wanted, format),
            (None, Format::Deb) => wanted.bound.is_none(),
            (None, Format::Rpm) => true,
        };
        self.is(wanted, format)
            || self
                .of_kind(RelationKind::Provides)
                .filter(|it| it.name == wanted.name)
                .any(provides)
    }

    /// By its own name.
    pub(super) fn is(&self, wanted: &Relation, format: Format) -> bool {
        self.name == wanted.name && is_within(&self.version, wanted, format)
    }
}

fn is_within(version: &PackageVersion, wanted: &Relation, format: Format) -> bool {
    let Some((comparison, bound)) = &wanted.bound else {
        return true;
    };
    let mut bound = PackageVersion::new(bound);
    let is_any_release = match format {
        Format::Deb => false,
        Format::Rpm => bound.release.is_empty() || version.release.is_empty(),
    };
    if is_any_release {
        bound.release.clone_from(&version.release);
    }
    let order = version.cmp_in(&bound, format);
    match comparison {
        Comparison::Less => order.is_lt(),
        Comparison::AtMost => order.is_le(),
        Comparison::Equal => order.is_eq(),
        Comparison::AtLeast => order.is_ge(),
        Comparison::Greater => order.is_gt(),
    }
}

/// Those of which one is enough. Any other of rpm's expressions stays one name, which nothing provides.
pub fn alternatives(whole: &Relation, format: Format) -> Vec<Relation> {
    let rpm_side = |text: &str| {
        let (name, bound) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] => (name, None),
            [name, symbol, version] => {
                (name, Some((Comparison::from_symbol(symbol)?, version.to_owned())))
            }
            _ => return None,
        };
        Some(Relation { kind: whole.kind, name: name.to_owned(), bound })
    };
    match format {
        Format::Deb => {
            let plain =
                |it: Relation| Relation { name: it.name.trim_end_matches(":any").to_owned(), ..it };
            deb::read::alternatives(whole).into_iter().map(plain).collect()
        }
        Format::Rpm => {
            let inner = whole.name.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
            inner
                .and_then(|it| it.split(" or ").map(rpm_side).collect())
                .unwrap_or_else(|| vec![whole.clone()])
        }
    }
}
