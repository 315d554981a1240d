//! OpenPGP signatures: in rpms, and beside manifests and indexes.

mod attachments;
mod build_folder;
mod checked;
mod command;
mod folder;
mod policy;
mod rpm;
mod secret;
mod signer;

use std::path::{Path, PathBuf};

use pgp::composed::{Deserializable, DetachedSignature};
use pgp::packet::Signature;
use rayon::prelude::*;
use rustix::process::{Resource, getrlimit};

pub use self::rpm::{Rpm, unreadable};
pub use build_folder::BuildFolder;
pub use checked::{Checked, Listed};
pub use folder::sign_folder;
pub use policy::{check_target, date};
pub use signer::Signer;

use crate::base::error::Result;
use crate::base::sync::on_threads;
use crate::base::text;
use crate::manifest::SIGNATURE_SUFFIX;

/// Far more than any one signature needs.
const SIGNATURE_LIMIT: u64 = 1 << 16;

/// How many of one file's signatures are tried.
pub const MOST_SIGNATURES: usize = 16;

/// Seconds since 1970, as OpenPGP counts them.
pub fn now() -> u32 {
    let seconds = jiff::Timestamp::now().as_second().max(0);
    seconds.try_into().unwrap_or(u32::MAX)
}

/// Works on `items` with every core, and fails as the first of them that fails.
/// A command gets one at a time, and none after a failure: it may hold a card, or count wrong PINs.
pub fn for_each<T: Send, R: Send>(
    signer: Option<&Signer>,
    items: Vec<T>,
    work: impl Fn(T) -> Result<R> + Send + Sync,
) -> Result<Vec<R>> {
    if signer.is_some_and(Signer::is_command) {
        return items.into_iter().map(work).collect();
    }
    // Half of the work is waiting for the disk, and each thread has a few files open.
    let room = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |it| it as usize / 16);
    let threads = items.len().min(room).clamp(1, 2 * rayon::current_num_threads());
    on_threads(threads, || {
        let results = Vec::from_par_iter(items.into_par_iter().with_max_len(1).map(work));
        results.into_iter().collect()
    })
}

/// The only signature in `bytes`, armoured or binary.
pub fn parse_signature(bytes: &[u8]) -> Option<Signature> {
    let (mut signatures, _) = DetachedSignature::from_reader_many(bytes).ok()?;
    let first = signatures.next()?.ok()?;
    signatures.next().is_none().then_some(first.signature)
}

/// The contents of the `.asc` file beside `path`, if there is one.
fn signature_beside(path: &Path) -> Result<Option<Vec<u8>>> {
    let path = signature_path(path);
    let read = || text::read_bytes(&path, SIGNATURE_LIMIT);
    path.exists().then(read).transpose()
}

fn signature_path(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(SIGNATURE_SUFFIX);
    name.into()
}
