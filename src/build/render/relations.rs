//! A package's dependencies, for its version and under the distro's names.

use super::version;
use crate::base::error::{Error, Result};
use crate::config::{Recipe, Settings};
use crate::model::{
    Comparison, Dependency, Distro, Format, PackageName, PackageVersion, Relation, RelationKind,
    Requirement, Series, Source,
};

/// After a version, it gives the least version that is above every revision of that one.
const JUST_ABOVE: &str = "A~";

pub fn relations(
    settings: &Settings,
    recipe: &Recipe,
    source: &Source,
    distro: &Distro,
    version: &PackageVersion,
) -> Result<Vec<Relation>> {
    let mut relations = Vec::from_iter(glibc(source, distro)?);
    for (kind, dependency) in recipe.dependencies(distro.format) {
        let is_understood = kind != RelationKind::Recommends || distro.weak_dependencies;
        if is_understood && dependency.applies_to(source.version.series()) {
            let spelled = Speller { settings, source, distro, kind }.spell(dependency);
            relations.extend(spelled.map_err(|error| error.about(dependency.span))?);
        }
    }
    // Under another name it has the same files, and must still satisfy those who ask for the usual one.
    if recipe.name.as_ref().is_some_and(|name| **name != source.package) {
        let usual = |kind, bound| Relation { kind, name: source.package.to_string(), bound };
        relations
            .push(usual(RelationKind::Provides, Some((Comparison::Equal, version.to_string()))));
        relations.push(usual(RelationKind::Conflicts, None));
        match distro.format {
            Format::Deb => relations.push(usual(RelationKind::Replaces, None)),
            // Obsoletes would swap the two in a routine upgrade.
            Format::Rpm => {}
        }
    }
    relations.sort();
    // Two names may be one package on this distro. A bare name sorts first, and gives way to one with a version.
    relations.reverse();
    relations.dedup_by(|next, kept| {
        next == kept || (next.bound.is_none() && (next.kind, &next.name) == (kept.kind, &kept.name))
    });
    relations.reverse();
    Ok(relations)
}

struct Speller<'a> {
    settings: &'a Settings,
    source: &'a Source,
    distro: &'a Distro,
    kind: RelationKind,
}

impl Speller<'_> {
    /// The relations that together mean this dependency.
    fn spell(&self, dependency: &Dependency) -> Result<Vec<Relation>> {
        // (a and b) or c is (a or c) and (b or c).
        let mut lines: Vec<Vec<Relation>> = vec![Vec::new()];
        for requirement in &dependency.alternatives {
            let relation = self.resolved(requirement)?;
            check(&relation, self.distro.format)?;
            let halves = self.for_every_revision(relation);
            let longer = |line: Vec<Relation>| {
                halves.iter().map(move |half| [&line[..], std::slice::from_ref(half)].concat())
            };
            lines = lines.into_iter().flat_map(longer).collect();
        }
        lines.iter().map(|line| self.either(line, dependency)).collect()
    }

    fn resolved(&self, requirement: &Requirement) -> Result<Relation> {
        let Self { settings, source, distro, kind } = *self;
        let Requirement { name, bound } = requirement;
        let Some((comparison, _)) = bound.as_ref().filter(|_| requirement.is_tied_to_build())
        else {
            let name = distro.dependency_names.get(name).unwrap_or(name);
            return Ok(Relation { kind, name: name.to_string(), bound: bound.clone() });
        };
        let package = settings.find_package(name)?;
        let version = source.companions.get(package).cloned();
        let version = version.ok_or_else(|| Error::input(format!("the build has no {name}")))?;
        let companion = Source { package: package.clone(), version, ..source.clone() };
        let version = version::of(settings, &companion, distro);
        // So that a new revision of that package leaves this one's bytes alone.
        let is_any_revision = *comparison == Comparison::AtLeast;
        let bound = Some((
            *comparison,
            if is_any_revision { version.upstream } else { version.to_string() },
        ));
        Ok(Relation { kind, name: settings.published_name(package).to_owned(), bound })
    }

    /// To rpm, a bound with no revision stands for them all. dpkg takes it for revision 0.
    fn for_every_revision(&self, relation: Relation) -> Vec<Relation> {
        let Some((comparison, version)) = &relation.bound else {
            return vec![relation];
        };
        let is_needed = match self.distro.format {
            Format::Deb => self.settings.conventions.widens_bounds(),
            Format::Rpm => false,
        };
        let has_revision = version.contains('-');
        if !is_needed || has_revision || self.kind == RelationKind::Provides {
            return vec![relation];
        }
        let bounded = |comparison, end| Relation {
            bound: Some((comparison, format!("{version}{end}"))),
            ..relation.clone()
        };
        match comparison {
            Comparison::AtMost => vec![bounded(Comparison::Less, JUST_ABOVE)],
            Comparison::Greater => vec![bounded(Comparison::AtLeast, JUST_ABOVE)],
            Comparison::Equal if self.asks_for_it() => {
                vec![bounded(Comparison::AtLeast, ""), bounded(Comparison::Less, JUST_ABOVE)]
            }
            _ => vec![relation],
        }
    }

    fn asks_for_it(&self) -> bool {
        matches!(self.kind, RelationKind::Depends | RelationKind::Recommends)
    }

    fn either(&self, alternatives: &[Relation], written: &Dependency) -> Result<Relation> {
        if let [only] = alternatives {
            return Ok(only.clone());
        }
        if !self.asks_for_it() {
            return Err(Error::input(format!(
                "only `depends` and `recommends` take alternatives, such as `{written}`"
            )));
        }
        let Distro { id, format, rpm_version, .. } = self.distro;
        let words = Vec::from_iter(alternatives.iter().map(|it| it.spelled_in(*format)));
        let name = match (format, rpm_version) {
            (Format::Deb, _) => words.join(" | "),
            (Format::Rpm, Some(old)) if *old < Series::RPM_WITH_RICH_DEPENDENCIES => {
                return Err(Error::input(format!(
                    "{id} has rpm {old}, which cannot express the alternatives `{written}`"
                ))
                .help("name one package in the recipe's `rpm` table, or leave that distro out"));
            }
            (Format::Rpm, _) => format!("({})", words.join(" or ")),
        };
        Ok(Relation { kind: self.kind, name, bound: None })
    }
}

fn glibc(source: &Source, distro: &Distro) -> Result<Option<Relation>> {
    let needs = source
        .binaries
        .values()
        .filter_map(|blob| Some((blob.facts.as_ref()?.glibc.as_ref()?, &blob.label)));
    let Some((need, label)) = needs.max() else {
        return Ok(None);
    };
    if !distro.may_have_glibc(need.series) {
        let message = format!("{label} needs glibc {need}, but {} has {}", distro.id, distro.glibc);
        return Err(Error::input(message)
            .help("leave that distro out, or link the binary against an older glibc"));
    }
    let (name, bound) = match distro.format {
        Format::Deb => ("libc6".to_owned(), Some((Comparison::AtLeast, need.to_string()))),
        Format::Rpm => (need.rpm_capability(), None),
    };
    Ok(Some(Relation { kind: RelationKind::Depends, name, bound }))
}

/// dpkg refuses a whole package over one such field.
fn check(relation: &Relation, format: Format) -> Result<()> {
    let name = relation.name.strip_suffix(":any").unwrap_or(&relation.name);
    let is_inexact =
        relation.bound.as_ref().is_some_and(|(comparison, _)| *comparison != Comparison::Equal);
    let is_valid = match format {
        Format::Deb => name.parse::<PackageName>().is_ok(),
        Format::Rpm => true,
    };
    if !is_valid {
        let help =
            "put it in the package's `rpm` table, or map it in the distro's `dependency-names`";
        Err(Error::input(format!("a deb cannot name `{name}` as a dependency")).help(help))
    } else if relation.kind == RelationKind::Provides && is_inexact {
        Err(Error::input(format!("`provides` takes only an exact version, not `{relation}`")))
    } else {
        Ok(())
    }
}
