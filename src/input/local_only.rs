use crate::{config::Release, error::*, model::*};
use std::{collections::BTreeMap, path::PathBuf};
pub struct Request {
    pub packages: Vec<PackageName>,
    pub arches: Vec<Arch>,
    pub kubernetes: Option<VersionRequest>,
    pub cni: Option<Version>,
    pub crictl: Option<Version>,
    pub mirrors: BTreeMap<Release, String>,
    pub lock_file: PathBuf,
    pub locked: bool,
    pub offline: bool,
}
pub struct Download {
    pub package: PackageName,
    pub version: Version,
    pub arch: Arch,
    pub name: String,
    pub path: PathBuf,
}
pub fn packages() -> Result<Vec<PackageName>> {
    Ok(Vec::new())
}
pub fn fetch(_: &Request) -> Result<Vec<Download>> {
    Ok(Vec::new())
}
