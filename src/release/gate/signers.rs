//! `unsigned` and `untrusted-key`. A write asks them before it signs a single byte.

use super::finding::{Finding, Rule, Unchecked};
use super::trust::{Seal, TrustedKeys};
use crate::release::store::Place;

/// Who signed one repository of a store.
pub struct Signed {
    pub place: Place,
    /// `None` if nobody did.
    pub seal: Option<Seal>,
    /// Whether this run would sign it anew.
    pub is_resigned: bool,
}

pub fn no_key() -> Finding {
    Finding::new(
        Rule::Unsigned,
        "no key was given, so nodes could not tell who made the packages",
        "give --key FILE, or --sign-command CMD with --public-key FILE",
    )
}

/// Whether a run that signs with `ours` may write to a store that holds this repository.
pub fn judge_signer(
    signed: &Signed,
    ours: Option<&Seal>,
    trusted: &TrustedKeys,
) -> Option<Finding> {
    let Some(seal) = &signed.seal else {
        let finding = Finding::new(
            Rule::UntrustedKey,
            "it is not signed, so --resign would vouch for whatever anyone has put there",
            "publish your builds to an empty folder, or add --allow untrusted-key if nobody else could write here",
        );
        return signed.is_resigned.then_some(finding);
    };
    if !signed.is_resigned {
        return second_signer(seal, ours?);
    }
    if trusted.vouches_for(&seal.key, ours.map(|ours| &ours.certificate)) {
        return None;
    }
    Some(Finding::new(
        Rule::UntrustedKey,
        format!("it is signed with {}, which is not a trusted key", seal.key.name()),
        "if that key was yours, give your own copy of it with --old-key FILE; if not, someone has \
         replaced the repository, so restore it from a copy",
    ))
}

fn second_signer(seal: &Seal, other: &Seal) -> Option<Finding> {
    if seal.fingerprint() == other.fingerprint() {
        return None;
    }
    Some(Finding::new(
        Rule::UntrustedKey,
        format!(
            "it is signed with key {}, not {}, and a store has one signer",
            seal.fingerprint(),
            other.fingerprint()
        ),
        "sign with that key, or replace it in every channel with `repo --resign --old-key FILE`",
    ))
}

/// What `channel check` says of a repository's signer.
#[derive(Default)]
pub struct SignerCheck {
    pub finding: Option<Finding>,
    pub unchecked: Option<Unchecked>,
}

/// `usual` is the signer of the store's other repositories.
pub fn check_signer(
    seal: Option<&Seal>,
    usual: Option<&Seal>,
    trusted: &TrustedKeys,
) -> SignerCheck {
    let Some(seal) = seal else {
        return SignerCheck { finding: Some(no_signature()), unchecked: None };
    };
    let key = seal.key.name();
    let mut check = SignerCheck::default();
    if trusted.certificates().next().is_none() {
        let reason = format!(
            "nothing says that {key} is yours; give --public-key FILE, or set `public-keys`"
        );
        check.unchecked = Some(Unchecked { rule: Rule::UntrustedKey, reason });
    } else if trusted.copies_of(&seal.key).next().is_none() {
        check.finding = Some(Finding::new(
            Rule::UntrustedKey,
            format!("it is signed with {key}, which is in neither --public-key nor `public-keys`"),
            "if that key is not yours, someone has replaced the repository, so restore it from a copy",
        ));
    }
    check.finding = check.finding.or_else(|| second_signer(seal, usual?));
    check
}

pub fn no_signature() -> Finding {
    Finding::new(
        Rule::Unsigned,
        "it has no signature, so nodes cannot tell who made it",
        "if only you could write to it, sign it with `repo --resign --allow untrusted-key`",
    )
}
