//! Which keys a node will accept. Learning that here is better than learning it on the node.

use pgp::ser::Serialize;
use pgp::types::{EddsaLegacyPublicParams, PublicParams};

use crate::base::error::{Error, Result};
use crate::format::openpgp::Key;
use crate::model::{Distro, Series};

const DAY: u64 = 24 * 60 * 60;
const FIRST_RPM_WITH_SUBKEYS: Series = Series(4, 13);
const FIRST_RPM_WITH_ED25519: Series = Series(4, 16);

impl Key {
    /// `key FINGERPRINT` or `subkey FINGERPRINT`.
    pub fn name(&self) -> String {
        let kind = if self.is_primary { "key" } else { "subkey" };
        format!("{kind} {:X}", self.fingerprint)
    }

    pub fn is_rsa(&self) -> bool {
        matches!(self.params, PublicParams::RSA(_))
    }

    /// Whether anyone at all would trust a signature that it made at `now`.
    pub fn check_sound(&self, now: u32) -> Result<()> {
        let refuse =
            |fault: &str, help| Err(Error::input(format!("{} {fault}", self.name())).help(help));
        if self.is_revoked {
            return refuse("is revoked", "sign with another key");
        }
        if let Some(expiry) = self.expires.filter(|&expiry| expiry <= now.into()) {
            let help = "extend it with `gpg --quick-set-expire` and export it again";
            return refuse(&format!("expired on {}", date(expiry)), help);
        }
        if self.since > now {
            let fault = format!("is dated in the future, on {}", date(self.since.into()));
            return refuse(&fault, "check this machine's clock");
        }
        let help = "make one with `gpg --quick-generate-key NAME rsa4096 sign`";
        match &self.params {
            PublicParams::EdDSALegacy(EddsaLegacyPublicParams::Ed25519 { .. }) => Ok(()),
            // The modulus comes first, and starts with its length in bits.
            PublicParams::RSA(params) => match params.to_bytes().as_deref() {
                Ok(&[high, low, ..]) if u16::from_be_bytes([high, low]) >= 2048 => Ok(()),
                _ => refuse("is RSA of fewer than 2048 bits", help),
            },
            _ => refuse("is neither RSA nor Ed25519 as GnuPG writes it", help),
        }
    }

    pub fn expiry_warning(&self, now: u32) -> Option<String> {
        let expiry = self.expires?;
        (expiry <= u64::from(now) + 90 * DAY).then(|| {
            format!(
                "{} expires on {}; extend it, run `kubesmith repo --resign`, and have nodes fetch \
                    the key again before then",
                self.name(),
                date(expiry)
            )
        })
    }
}

/// Whether `distro` can import the `published` keys, and check what `signing` signs.
pub fn check_target(signing: &Key, published: &[&Key], distro: &Distro) -> Result<()> {
    let refuse = |key: &Key, reason: String, help: &str| {
        let message = format!("{} cannot check {}: {reason}", distro.id, key.name());
        Err(Error::input(message).help(help))
    };
    let rpm_before = |first| distro.rpm_version.filter(|&version| version < first);
    let mut needed = published.iter().filter(|key| key.is_primary).chain([&signing]);
    if let Some(rpm) = rpm_before(FIRST_RPM_WITH_ED25519)
        && let Some(key) = needed.find(|key| !key.is_rsa())
    {
        let reason = format!("Ed25519 needs rpm {FIRST_RPM_WITH_ED25519}, and it has {rpm}");
        return refuse(key, reason, "an RSA key works on every distro");
    }
    if let Some(rpm) = rpm_before(FIRST_RPM_WITH_SUBKEYS).filter(|_| !signing.is_primary) {
        let reason = format!("its rpm {rpm} checks only signatures by a primary key");
        return refuse(signing, reason, "use a key whose primary key signs");
    }
    let Some(weak) = published.iter().find(|key| key.is_bound_with_sha1 && distro.refuses_sha1)
    else {
        return Ok(());
    };
    let primary = published.first().map_or(&weak.fingerprint, |it| &it.fingerprint);
    // gpg renews a subkey's binding, but never the subkey's own signature inside it.
    let remedy = match weak.is_primary {
        true => format!(
            "renew it with `gpg --cert-digest-algo SHA256 --quick-set-expire {primary:X} 3y`"
        ),
        false => format!(
            "add a subkey with `gpg --cert-digest-algo SHA256 --quick-add-key {primary:X} rsa4096 sign 3y`"
        ),
    };
    refuse(
        weak,
        "its self-signature uses SHA-1".into(),
        &format!("{remedy}, and export the key again"),
    )
}

/// The day, as in 2026-12-30.
pub fn date(seconds: u64) -> String {
    let time = jiff::Timestamp::from_second(seconds.cast_signed()).unwrap_or_default();
    time.strftime("%F").to_string()
}
