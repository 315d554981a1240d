use std::path::PathBuf;

use super::{Outcome, terminal};
use crate::base::error::{Error, Result};
use crate::base::escape::printable;
use crate::base::ui::{self, Ui};
use crate::format::openpgp::HOW_TO_MAKE_A_KEY;
use crate::release::sign::{self, Signer};

/// Sign the rpms, source packages, provenance, manifest and SHA256SUMS in a build folder
///
/// A signature by another key is replaced, never added to. Debs stay as they are: apt checks them
/// through the repository that `repo` signs.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  kubesmith sign dist --key key.asc
  kubesmith sign dist --public-key public.asc --sign-command 'gpg --batch --detach-sign'")]
pub struct Args {
    /// The folder that `build` wrote
    #[arg(default_value = "dist")]
    dir: PathBuf,

    #[command(flatten)]
    key: KeyArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

// A key pasted in place of its file's name starts with hyphens, and clap would print it as an unknown flag.
#[derive(clap::Args)]
pub(super) struct KeyArgs {
    /// A secret OpenPGP key, RSA or Ed25519, armoured or binary
    #[arg(long, value_name = "FILE", allow_hyphen_values = true, conflicts_with_all = ["sign_command", "public_key"])]
    key: Option<PathBuf>,

    /// A file whose first line is the key's passphrase
    #[arg(long, value_name = "FILE", requires = "key", conflicts_with_all = ["sign_command", "public_key"])]
    passphrase_file: Option<PathBuf>,

    /// A shell command that reads bytes and prints their detached signature, for a key held elsewhere
    #[arg(long, value_name = "CMD", requires = "public_key")]
    sign_command: Option<String>,

    /// Like --sign-command, but it makes a text-mode signature, which apt's InRelease file needs
    #[arg(long, value_name = "CMD", requires = "sign_command", conflicts_with = "key")]
    sign_text_command: Option<String>,

    /// The public half of the key that --sign-command uses
    #[arg(long, value_name = "FILE", requires = "sign_command")]
    public_key: Option<PathBuf>,
}

impl KeyArgs {
    pub(super) fn signer(&self, ui: &Ui) -> Result<Option<Signer>> {
        match (&self.key, &self.sign_command, &self.public_key) {
            (Some(key), ..) => {
                Signer::from_secret_key(key, self.passphrase_file.as_deref(), ui).map(Some)
            }
            (_, Some(command), Some(public_key)) => {
                Signer::from_command(command, self.sign_text_command.as_deref(), public_key, ui)
                    .map(Some)
            }
            _ => Ok(None),
        }
    }
}

const GIVE_A_KEY: &str = "give --key FILE, or --sign-command CMD with --public-key FILE";

pub(super) fn no_key(work: &str) -> Error {
    Error::input(format!("{work} needs a key")).help(format!("{GIVE_A_KEY}; {HOW_TO_MAKE_A_KEY}"))
}

pub(super) fn run(args: Args, ui: &Ui) -> Result<Outcome> {
    let signer = args.key.signer(ui)?;
    let signer = signer.ok_or_else(|| no_key("signing"))?;
    let report = sign::sign_folder(&args.dir, &signer, ui)?;
    if args.json {
        terminal::print_json(&report)?;
    } else {
        let rows = report.files.iter().map(|file| {
            let status = if file.changed { "signed" } else { "already signed" };
            let path = args.dir.join(&file.path);
            vec![status.to_owned(), printable(&path.to_string_lossy()).into_owned()]
        });
        terminal::print(ui::table(&rows.collect::<Vec<_>>()))?;
        terminal::print(format_args!("with {}", signer.key().name()))?;
    }
    Ok(Outcome::Done)
}
