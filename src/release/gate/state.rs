//! What the rules know of a repository.

use std::collections::BTreeSet;

use super::trust::TrustedKeys;
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::config::RepositorySpec;
use crate::format::openpgp::Key;
use crate::manifest::catalog::{Catalog, Published};
use crate::release::index::{self, IN_RELEASE};
use crate::release::solve::Installable;
use crate::release::store::{Place, RepoStore};

/// A repository as it stands, or as a change would leave it.
#[derive(Clone, Copy)]
pub struct State<'a> {
    pub place: &'a Place,
    pub catalog: &'a Catalog,
    pub spec: &'a RepositorySpec,
    pub signed_by: SignedBy<'a>,
    /// Whether it is an apt repository in a bucket, and has no `InRelease`.
    pub lacks_inrelease: bool,
    /// The packages such as kube-repo that the run brought, whether or not they went in.
    pub offered: &'a [Offered],
}

#[derive(Clone, Copy)]
pub enum SignedBy<'a> {
    Nobody,
    Key(&'a Key),
    /// A dry run with no key, in a store that has none yet.
    Unknown,
}

pub struct Offered {
    pub name: RelativePath,
    pub record: Published,
}

impl<'a> State<'a> {
    /// As it stands in `store`.
    pub fn stored(
        store: &RepoStore,
        place: &'a Place,
        catalog: &'a Catalog,
        spec: &'a RepositorySpec,
        key: Option<&'a Key>,
    ) -> Result<Self> {
        let lacks_inrelease = Self::needs_inrelease(store, place)
            && !catalog.clearsigned
            && !store.has(place, IN_RELEASE)?;
        let signed_by = key.map_or(SignedBy::Nobody, SignedBy::Key);
        Ok(Self { place, catalog, spec, signed_by, lacks_inrelease, offered: &[] })
    }

    pub fn needs_inrelease(store: &RepoStore, place: &Place) -> bool {
        !store.can_replace_files() && index::occasional_files(place.format).contains(&IN_RELEASE)
    }
}

/// All that a rule is given.
pub struct Case<'a> {
    pub state: &'a State<'a>,
    /// The state that it would replace. `None` for a new repository, and for one that is only checked.
    pub before: Option<&'a State<'a>>,
    pub listings: Vec<Installable>,
    pub trusted: &'a TrustedKeys,
    /// The names of the config's own packages.
    pub recipes: &'a BTreeSet<String>,
    /// Whether its channel is one of `require-verified`.
    pub requires_verified: bool,
}
