//! One key that is ready to sign, wherever it is kept.

use std::io::{Cursor, Read, Seek};
use std::path::Path;

use pgp::composed::{CleartextSignedMessage, DetachedSignature, PublicOrSecret};
use pgp::packet::{Signature, SignatureType};
use pgp::ser::Serialize;

use super::command::{Kind, SignCommand};
use super::secret::SecretKey;
use super::{now, parse_signature, policy};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::format::in_toto;
use crate::format::openpgp::{Certificate, Key, key_file, time_of};
use crate::model::Distro;

pub struct Signer {
    certificate: Certificate,
    key: Key,
    method: Method,
}

enum Method {
    Secret(SecretKey),
    Command { binary: SignCommand, text: Option<SignCommand> },
}

/// Two lines, so that a command which gets their ends wrong for text fails at once.
const TRIAL: &[u8] = b"kubesmith tries\nits signing command";

const NAME_THE_KEY: &str = "name the key in the command, as with gpg's --local-user";

impl Signer {
    pub fn from_secret_key(path: &Path, passphrase_file: Option<&Path>, ui: &Ui) -> Result<Self> {
        let file = key_file::read_key("--key", path)?;
        let PublicOrSecret::Secret(secret) = &file else {
            let message =
                format!("{} is a public key, and signing needs the secret one", path.display());
            return Err(Error::input(message).help("export it with `gpg --export-secret-keys`"));
        };
        let in_file = |error: Error| error.context(path.display());
        let certificate = Certificate::new(&file).map_err(in_file)?;
        let key = SecretKey::choose(secret, &certificate, now()).map_err(in_file)?.clone();
        let method = Method::Secret(SecretKey::unlock(secret, &key, passphrase_file)?);
        Ok(Self::new(certificate, key, method, ui))
    }

    /// Runs each command once, as only a signature tells which subkey it uses.
    pub fn from_command(
        command: &str,
        text_command: Option<&str>,
        public_key: &Path,
        ui: &Ui,
    ) -> Result<Self> {
        let in_file = |error: Error| error.context(public_key.display());
        let file = key_file::read_key("--public-key", public_key)?;
        let certificate = Certificate::new(&file).map_err(in_file)?;
        certificate.primary().check_sound(now()).map_err(in_file)?;
        let key_of = |command: &SignCommand| {
            let trial = command.sign(TRIAL)?;
            if certificate.issuer(&trial).is_none() {
                let (flag, file) = (command.flag(), public_key.display());
                return Err(Error::input(format!("{flag} signs with a key that is not in {file}"))
                    .help(NAME_THE_KEY));
            }
            certificate.verify(&trial, TRIAL).cloned().ok_or_else(does_not_verify)
        };

        let binary = SignCommand::new(command, Kind::Binary, ui);
        let key = key_of(&binary)?;
        key.check_sound(now()).map_err(in_file)?;
        let text = text_command.map(|line| SignCommand::new(line, Kind::Text, ui));
        if let Some(text) = &text
            && key_of(text)?.fingerprint != key.fingerprint
        {
            let message = format!("--sign-text-command does not sign with {}", key.name());
            return Err(Error::input(message).help(NAME_THE_KEY));
        }
        Ok(Self::new(certificate, key, Method::Command { binary, text }, ui))
    }

    fn new(certificate: Certificate, key: Key, method: Method, ui: &Ui) -> Self {
        if let Some(warning) = key.expiry_warning(now()) {
            ui.warn(warning);
        }
        Self { certificate, key, method }
    }

    /// The key or subkey that makes the signatures.
    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// The primary key's, which is the one that people compare.
    pub fn fingerprint(&self) -> String {
        format!("{:X}", self.certificate.primary().fingerprint)
    }

    pub fn public_key(&self) -> Result<Vec<u8>> {
        self.certificate.armoured(|key| self.publishes(key))
    }

    /// Some clients refuse a whole key for one subkey that is bound with SHA-1.
    fn publishes(&self, key: &Key) -> bool {
        let is_needed = key.is_primary || key.fingerprint == self.key.fingerprint;
        key.check_sound(now()).is_ok() && (is_needed || !key.is_bound_with_sha1)
    }

    pub fn check_target(&self, distro: &Distro) -> Result<()> {
        let published: Vec<&Key> =
            self.certificate.keys().iter().filter(|key| self.publishes(key)).collect();
        policy::check_target(&self.key, &published, distro)
    }

    /// Whether `signature` over `data` is as good as one that we would make today.
    pub fn is_current(&self, signature: &Signature, data: impl Read) -> bool {
        time_of(signature) >= self.key.since && self.made(signature, data)
    }

    fn made(&self, signature: &Signature, data: impl Read) -> bool {
        let key = self.certificate.verify(signature, data);
        key.is_some_and(|key| key.fingerprint == self.key.fingerprint)
    }

    /// Signs all of `data`, dated as near to `time` as a node would accept. A command uses its own clock.
    pub fn sign(&self, data: &mut (impl Read + Seek + Send), time: u32) -> Result<Signature> {
        let start = data.stream_position()?;
        let signature = match &self.method {
            Method::Secret(secret) => {
                secret.sign(SignatureType::Binary, &mut *data, self.date(time))?
            }
            Method::Command { binary, .. } => binary.sign(&mut *data)?,
        };
        data.seek(std::io::SeekFrom::Start(start))?;
        self.made(&signature, data).then_some(signature).ok_or_else(does_not_verify)
    }

    /// The contents of a `.asc` file.
    pub fn detached(&self, bytes: &[u8], time: u32) -> Result<Vec<u8>> {
        let signature = DetachedSignature::new(self.sign(&mut Cursor::new(bytes), time)?);
        signature.to_armored_bytes(Default::default()).map_err(Error::machine)
    }

    /// The `old` signature file if it is still current, and else a new one.
    pub fn renewed(&self, old: Option<&[u8]>, bytes: &[u8], time: u32) -> Result<Vec<u8>> {
        match old {
            Some(old) if parse_signature(old).is_some_and(|it| self.is_current(&it, bytes)) => {
                Ok(old.to_vec())
            }
            _ => self.detached(bytes, time),
        }
    }

    /// The `old` DSSE envelope if it is still current and holds this statement, and else a new one.
    pub fn envelope(&self, old: Option<&[u8]>, statement: &[u8], time: u32) -> Result<Vec<u8>> {
        let signed_part = in_toto::signed_part(statement);
        let is_current = |[payload, signature]: [Vec<u8>; 2]| {
            payload == statement
                && parse_signature(&signature)
                    .is_some_and(|it| self.is_current(&it, &signed_part[..]))
        };
        if let Some(old) = old.filter(|it| in_toto::open_envelope(it).is_some_and(is_current)) {
            return Ok(old.to_vec());
        }
        let signature = DetachedSignature::new(self.sign(&mut Cursor::new(&signed_part), time)?);
        Ok(in_toto::envelope(
            statement,
            &format!("{:x}", self.key.fingerprint),
            &signature.to_bytes().map_err(Error::machine)?,
        ))
    }

    /// That takes a signature of text, which `--sign-command` alone does not make.
    pub fn can_clearsign(&self) -> bool {
        !matches!(self.method, Method::Command { text: None, .. })
    }

    pub(super) fn is_command(&self) -> bool {
        matches!(self.method, Method::Command { .. })
    }

    /// `text` with its signature around it, if this signer can.
    pub fn clearsigned(&self, text: &str, time: u32) -> Result<Option<Vec<u8>>> {
        // The line break before the signature is not part of what is signed.
        let text = text.strip_suffix('\n').unwrap_or(text);
        let signature = match &self.method {
            Method::Secret(secret) => {
                secret.sign(SignatureType::Text, text.as_bytes(), self.date(time))?
            }
            Method::Command { text: Some(command), .. } => command.sign(text.as_bytes())?,
            Method::Command { text: None, .. } => return Ok(None),
        };
        if !self.made(&signature, text.as_bytes()) {
            return Err(does_not_verify());
        }
        CleartextSignedMessage::new_many(text, |_| Ok(vec![signature]))
            .and_then(|message| message.to_armored_bytes(Default::default()))
            .map(Some)
            .map_err(Error::machine)
    }

    fn date(&self, time: u32) -> u32 {
        time.min(now()).max(self.key.since)
    }
}

fn does_not_verify() -> Error {
    Error::input("a signature that was just made does not verify with the public key")
        .help("a signing command must sign exactly the bytes on its standard input, always with the same key")
}
