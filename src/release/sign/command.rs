//! Signs through a user's command. The command line may hold a PIN, so no message quotes it.

use std::io::{self, Read};
use std::process::{Command, Stdio};

use pgp::packet::{Signature, SignatureType, SignatureVersion, SubpacketData};

use super::{SIGNATURE_LIMIT, parse_signature};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::format::openpgp::has_weak_hash;

/// A shell command that reads bytes, and prints one kind of detached signature.
pub struct SignCommand {
    line: String,
    kind: Kind,
    ui: Ui,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Binary,
    /// The only kind that an `InRelease` may have.
    Text,
}

impl SignCommand {
    pub fn new(line: &str, kind: Kind, ui: &Ui) -> Self {
        Self { line: line.to_owned(), kind, ui: ui.clone() }
    }

    /// The flag that gave it.
    pub fn flag(&self) -> &'static str {
        match self.kind {
            Kind::Binary => "--sign-command",
            Kind::Text => "--sign-text-command",
        }
    }

    pub fn sign(&self, data: impl Read + Send) -> Result<Signature> {
        let flag = self.flag();
        self.ui.detail(format_args!("running {flag}"));
        let signature = parse_signature(&run(&self.line, flag, data)?).ok_or_else(|| {
            let mode = match self.kind {
                Kind::Binary => "",
                Kind::Text => " --textmode",
            };
            Error::input(format!("{flag} did not print one detached OpenPGP signature"))
                .help(format!("try `gpg --batch --local-user FINGERPRINT{mode} --detach-sign`"))
        })?;
        match problem(&signature, self.kind) {
            Some(problem) => Err(Error::input(format!("{flag} made a signature that {problem}"))),
            None => Ok(signature),
        }
    }
}

fn run(command: &str, flag: &str, mut data: impl Read + Send) -> Result<Vec<u8>> {
    let mut child = Command::new("sh")
        .args(["-c", command])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| {
            Error::machine(error).context(format_args!("cannot start sh for {flag}"))
        })?;
    let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
    let mut output = Vec::new();
    std::thread::scope(|scope| {
        // Input that is cut short for any reason gives a signature that the caller cannot verify.
        scope.spawn(move || stdin.map(|mut stdin| io::copy(&mut data, &mut stdin)));
        stdout.map(|stdout| stdout.take(SIGNATURE_LIMIT).read_to_end(&mut output))
    })
    .transpose()?;
    let status = child.wait()?;
    if !status.success() {
        return Err(Error::input(format!("{flag} failed ({status})")));
    }
    Ok(output)
}

fn problem(signature: &Signature, kind: Kind) -> Option<&'static str> {
    let (wanted, wrong_kind) = match kind {
        Kind::Binary => (SignatureType::Binary, "is not of binary data; leave out --textmode"),
        Kind::Text => (SignatureType::Text, "is not of text; add --textmode"),
    };
    let mut subpackets = signature.config().into_iter().flat_map(|it| it.hashed_subpackets());
    if signature.version() != SignatureVersion::V4 {
        Some("is not version 4")
    } else if signature.typ() != Some(wanted) {
        Some(wrong_kind)
    } else if has_weak_hash(signature) {
        Some("uses a weak hash; add --digest-algo SHA256")
    } else if signature.issuer_key_id().is_empty() {
        Some("has no issuer key id, by which rpm finds the key")
    } else if subpackets
        .any(|it| it.is_critical && !matches!(it.data, SubpacketData::SignatureCreationTime(_)))
    {
        Some("has a critical subpacket, which old rpm refuses")
    } else {
        None
    }
}
