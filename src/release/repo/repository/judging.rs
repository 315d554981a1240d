//! Shows the gate a repository as it stands, and as the run would leave it.

use super::Repository;
use crate::base::error::{Blame, Result};
use crate::format::openpgp::Key;
use crate::manifest::catalog::Catalog;
use crate::release::gate::{self, Judgement, Seal, SignedBy, State};
use crate::release::repo::trust::{Tools, published_key};

/// A repository as the run found it.
pub(super) struct Found {
    pub catalog: Catalog,
    pub seal: Option<Seal>,
}

impl Repository<'_> {
    /// `seal` is the run's key or, in a dry run with none, the store's.
    pub fn judge(&self, seal: Option<&Seal>) -> Result<Judgement> {
        if self.is_stillborn() {
            return Ok(Judgement::default());
        }
        let Tools { store, gate, .. } = self.tools;
        let old_key = self.published_key()?;
        let stored = |found| self.stored_state(found, old_key.as_ref());
        let before = self.found.as_ref().map(stored).transpose()?;

        let signed_by = self.next_signer(seal, before.as_ref());
        let lacked_inrelease = before.is_some_and(|before| before.lacks_inrelease);
        let lacks_inrelease = match self.tools.signing.signer {
            _ if !State::needs_inrelease(store, &self.place) => false,
            _ if !self.is_changed() || self.tools.pretends_to_sign() => lacked_inrelease,
            signer => !signer.is_some_and(|signer| signer.can_clearsign()),
        };
        let after = State {
            place: &self.place,
            catalog: &self.catalog,
            spec: self.spec,
            signed_by,
            lacks_inrelease,
            offered: &self.offered,
        };
        let mut judgement = gate.judge(before.as_ref(), &after)?;
        if self.tools.pretends_to_sign() && matches!(signed_by, SignedBy::Nobody) {
            judgement.passed.push(gate::no_signature());
        }
        Ok(judgement)
    }

    fn stored_state<'s>(&'s self, found: &'s Found, key: Option<&'s Key>) -> Result<State<'s>> {
        State::stored(self.tools.store, &self.place, &found.catalog, self.spec, key)
    }

    fn next_signer<'s>(&self, seal: Option<&'s Seal>, before: Option<&State<'s>>) -> SignedBy<'s> {
        let of_run = seal.map(|seal| SignedBy::Key(&seal.key));
        if !self.tools.pretends_to_sign() {
            return of_run.unwrap_or(SignedBy::Nobody);
        }
        match before {
            Some(before) if !self.tools.signing.resign.covers(&self.place) => before.signed_by,
            _ => of_run.unwrap_or(SignedBy::Unknown),
        }
    }

    /// The key that signed it, with the expiry that it has published. Our own copy may have been extended.
    fn published_key(&self) -> Result<Option<Key>> {
        let Some(Found { catalog, seal: Some(seal) }) = &self.found else {
            return Ok(None);
        };
        // Only a kube-repo's keys are held against it.
        if catalog.packages.values().all(|it| it.subscribes.is_none()) {
            return Ok(Some(seal.key.clone()));
        }
        let certificate = match published_key(self.tools.store, &self.place) {
            Err(error) if error.blame == Blame::Input => None,
            certificate => certificate?,
        };
        let mut copies = certificate.iter().flat_map(|it| it.keys());
        let copy = copies.find(|copy| copy.fingerprint == seal.key.fingerprint);
        Ok(Some(copy.unwrap_or(&seal.key).clone()))
    }
}
