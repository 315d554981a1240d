//! A node may move to the next Kubernetes minor only when its admin means it to, so a channel that
//! is named for a minor holds no other.

use crate::base::error::Result;
use crate::config::Product;
use crate::manifest::catalog::Published;
use crate::model::{PackageVersion, RelationKind, Series};
use crate::release::gate::finding::{Breach, Rule};
use crate::release::gate::state::Case;
use crate::release::solve::Installable;

pub fn check(case: &Case<'_>) -> Result<Vec<Breach>> {
    let channel = &case.state.place.channel;
    // A snapshot's own name, such as before-1.35, says nothing of what it holds.
    let named = minors_named(&channel.snapshot().map_or(channel.clone(), |it| it.of));
    if named.is_empty() {
        return Ok(Vec::new());
    }
    let mut breaches = Vec::new();
    for listing in &case.listings {
        let published = &case.state.catalog.packages[&listing.file];
        let Some(minor) = minor_of(listing, published).filter(|minor| !named.contains(minor))
        else {
            continue;
        };
        let problem = format!("would bring Kubernetes {minor} to the nodes of {channel}");
        let remedy = format!(
            "publish it to a channel for v{minor}, which {{minor}} in a channel's name does for you; if it is here \
             already, withdraw it with `repo --channel {channel} --remove PACKAGE=VERSION`"
        );
        breaches.push(Breach::new(Rule::WrongMinor, Some(&listing.file), problem, remedy));
    }
    Ok(breaches)
}

/// `None` for a package that suits every minor.
fn minor_of(listing: &Installable, published: &Published) -> Option<Series> {
    if let Some(subscribes) = &published.subscribes {
        return minors_named(&subscribes.channel).pop();
    }
    published.kubernetes_minor.or_else(|| minor_by_name(listing))
}

/// For an import, and any other package with no record of its minor.
fn minor_by_name(listing: &Installable) -> Option<Series> {
    let is_kubernetes = |name: &str| Product::of(name) == Some(Product::KUBERNETES);
    let version = if is_kubernetes(&listing.name) {
        listing.version.clone()
    } else {
        let mut provided = listing.of_kind(RelationKind::Provides);
        let (_, version) = provided.find(|it| is_kubernetes(&it.name))?.bound.as_ref()?;
        PackageVersion::new(version)
    };
    minors_named(&version.upstream).into_iter().next()
}

/// Each number of the form 1.NN in a name. One digit after the dot is more likely a vendor's own version.
fn minors_named(name: &str) -> Vec<Series> {
    let minor = |number: &str| {
        let digits = number.trim_start_matches('.').strip_prefix("1.")?.split('.').next()?;
        if digits.len() == 2 { Some(Series(1, digits.parse().ok()?)) } else { None }
    };
    name.split(|c: char| !c.is_ascii_digit() && c != '.').filter_map(minor).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_minor_however_a_name_spells_it() {
        for name in [
            "v1.34",
            "stable/v1.34",
            "v1.34/stable",
            "stable-v1.34",
            "stable.1.34",
            "k8s-1.34",
            "core:/stable:/v1.34",
            "V1.34.3",
        ] {
            assert_eq!(minors_named(name), [Series(1, 34)], "{name}");
        }
        assert_eq!(minors_named("v1.33-to-v1.34"), [Series(1, 33), Series(1, 34)]);
    }

    #[test]
    fn takes_no_other_number_for_one() {
        for name in ["stable", "acme-1.2", "v11.34", "2026.1.15", "v2.34", "1.340", "1."] {
            assert_eq!(minors_named(name), [], "{name}");
        }
    }
}
