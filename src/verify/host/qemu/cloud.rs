//! A distro's cloud image. It is only ever read, and its cloud-init lets the agent in.

use std::os::unix::fs::FileExt;
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;

use super::disk::{Disk, Scratch, call};
use crate::base::error::{Error, Result};
use crate::base::escape::shell_word;
use crate::base::ui::Ui;
use crate::verify::host::script;

pub fn open(path: &str, ui: &Ui) -> Result<Disk> {
    let refuse = |why: &str| {
        Error::input(format!("{path} {why}"))
            .help("give a distro's cloud image, as one qcow2 or raw file that is not compressed")
    };
    // Checked before opening, since opening a FIFO blocks.
    if !fs_err::metadata(path).map_err(Error::reading)?.is_file() {
        return Err(refuse("is not a regular file"));
    }
    let file = Scratch(fs_err::File::open(path).map_err(Error::reading)?.into_file());
    let info = call(Command::new("qemu-img").args(["info", "--output=json", &file.path()]), ui);
    let info = info.map_err(|error| refuse(&format!("cannot be read: {error}")))?;
    let info: Value = serde_json::from_str(&info).map_err(Error::machine)?;

    // Either would let a downloaded image read any file of this machine.
    let data_file = &info["format-specific"]["data"]["data-file"];
    if !info["backing-filename"].is_null() || !data_file.is_null() {
        return Err(refuse("refers to another file"));
    }
    let format = match info["format"].as_str() {
        Some("qcow2") => "qcow2",
        Some("raw") if has_boot_sector(&file) => "raw",
        _ => return Err(refuse("is not a bootable disk image")),
    };
    let size = info["virtual-size"].as_u64().unwrap_or(0);
    let seed = Some(Arc::new(write_seed(ui)?));
    Ok(Disk { file, format, size, direct_boot: None, seed, _below: None })
}

fn has_boot_sector(file: &Scratch) -> bool {
    let mut signature = [0; 2];
    file.0.read_exact_at(&mut signature, 510).is_ok() && signature == [0x55, 0xaa]
}

/// A small disk in the form that cloud-init's NoCloud source looks for.
fn write_seed(ui: &Ui) -> Result<Scratch> {
    let user_data = format!(
        "#!/bin/sh\nsh -ec {} sh '' {}\nsystemctl daemon-reload\nsystemctl start --no-block verify-agent\n",
        shell_word(script!("vm/install-agent")),
        shell_word(script!("vm/agent"))
    );
    let folder = tempfile::tempdir()?;
    fs_err::write(folder.path().join("user-data"), user_data)?;
    fs_err::write(folder.path().join("meta-data"), "instance-id: verify\nlocal-hostname: node\n")?;
    fs_err::write(folder.path().join("network-config"), "config: disabled\n")?;

    let seed = Scratch::new()?;
    let mut command = Command::new("qemu-img");
    command.args(["convert", "--image-opts", "driver=vvfat,dir=.,floppy=on,label=cidata"]);
    call(command.args(["-O", "raw", &seed.path()]).current_dir(folder.path()), ui)?;
    Ok(seed)
}
