//! Decides whether a run's key may carry on from the one that last signed a repository.

use std::path::Path;

use super::{catalog, index};
use crate::error::{Error, Result};
use crate::model::Format;
use crate::sign::{self, Certificate, Signer};

/// How this run signs.
#[derive(Clone, Copy)]
pub struct Signing<'a> {
    pub signer: Option<&'a Signer>,
    pub resign: bool,
}

impl Signing<'_> {
    /// Checks the bytes of the catalog in `folder`, and returns when they were signed.
    ///
    /// A repository has one key throughout. With a second, or none, its nodes could no longer install.
    pub fn admit(self, folder: &Path, format: Format, catalog: &[u8]) -> Result<Option<u32>> {
        let (path, key_file) = (
            folder.join(catalog::FILE),
            folder.join(index::key_file(format)),
        );
        let (folder, signature) = (folder.display(), sign::signature_beside(&path)?);
        if signature.is_none() && !key_file.exists() {
            return match self.signer {
                Some(_) if !self.resign => Err(Error::input(format!("{folder} is not signed"))
                    .help(
                        "if you published it with no key, add --resign to sign all that it holds",
                    )),
                _ => Ok(None),
            };
        }
        let edited = || {
            Error::input(format!("{} does not match its signature", path.display()))
                .help("someone changed the repository by hand; restore it from a copy")
        };
        let signature = signature
            .as_deref()
            .and_then(sign::parse_signature)
            .ok_or_else(edited)?;
        let published;
        let certificate = match self.signer.map(Signer::certificate) {
            Some(ours) if ours.issuer(&signature).is_some() => ours,
            _ => {
                published = Certificate::read(&key_file)?;
                &published
            }
        };
        let last = certificate.verify(&signature, catalog).ok_or_else(edited)?;
        let signed = format!("{folder} is signed with {}", last.name());
        match self.signer.map(Signer::key) {
            None => Err(
                Error::input(format!("{signed}, and its nodes would refuse it unsigned"))
                    .help("give that key"),
            ),
            Some(key) if key.fingerprint != last.fingerprint && !self.resign => Err(Error::input(
                format!("{signed}, not {}", key.name()),
            )
            .help(
                "give that key, or add --resign to replace it; nodes must then fetch the new one",
            )),
            Some(_) => Ok(Some(sign::time_of(&signature))),
        }
    }
}
