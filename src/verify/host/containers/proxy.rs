//! Proxy settings may hold a password, and `commit` keeps a container's environment. So no
//! container starts with them, and the one script that downloads reads them from its input.

use std::fs::File;
use std::io::{Seek, Write};

use crate::base::error::{Error, Result};

/// Those that Docker's client sets from its config.json.
const VARIABLES: [&str; 10] = [
    "http_proxy",
    "https_proxy",
    "ftp_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "FTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
];

/// Goes before a script whose input is [`settings`].
pub const READ_SETTINGS: &str = "while IFS= read -r setting; do export \"$setting\"; done\n";

/// Docker has no flag that turns them off, but it leaves alone a variable that is given.
pub fn blanking_flags() -> Vec<String> {
    VARIABLES.map(|name| format!("--env={name}=")).into()
}

/// `NAME=value` lines: what the engine would set, and then the user's variables, which win.
pub fn settings(from_engine: &str) -> Result<File> {
    let is_proxy = |line: &&str| line.split_once('=').is_some_and(|it| VARIABLES.contains(&it.0));
    let from_engine = from_engine.lines().filter(is_proxy).map(|line| format!("{line}\n"));
    let from_user = VARIABLES
        .into_iter()
        .filter_map(|name| Some(format!("{name}={}\n", std::env::var(name).ok()?)));
    let lines: String = from_engine.chain(from_user).collect();
    let as_input = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(lines.as_bytes())?;
        file.rewind().map(|()| file)
    };
    as_input().map_err(|error| Error::machine(format!("cannot write a temporary file: {error}")))
}
