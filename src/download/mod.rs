//! Fetches the official binaries, checks them, and keeps them in a cache.

mod cache;
mod checksum;
mod http;
mod lock;
mod proxy;
mod site;
mod transfer;
mod upstream;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::config::Release;
use crate::error::{Error, Result};
use crate::model::{Arch, PackageName, Version, VersionRequest};
use crate::ui;
use cache::Cache;
use http::Client;
use lock::Lock;
pub use lock::{LOCK_FILE, Pin};
use site::Site;
use upstream::{File, Upstream};

/// Downloads wait on the network and not on the processor, so this ignores `--jobs`.
const CONNECTIONS: usize = 4;

pub struct Request {
    pub packages: Vec<PackageName>,
    pub arches: Vec<Arch>,
    pub kubernetes: Option<VersionRequest>,
    pub cni: Option<Version>,
    pub crictl: Option<Version>,
    /// As the user wrote them, credentials and all.
    pub mirrors: BTreeMap<Release, String>,
    pub lock_file: PathBuf,
    pub locked: bool,
    pub offline: bool,
}

/// A whole, checked file in the cache.
pub struct Download {
    pub package: PackageName,
    pub version: Version,
    pub arch: Arch,
    /// Upstream's name for it. In the cache it goes by its digest.
    pub name: String,
    pub path: PathBuf,
}

/// The packages that have an official download.
pub fn packages() -> Result<Vec<PackageName>> {
    Ok(Upstream::load()?.packages.into_keys().collect())
}

/// One file for each package and architecture, as pinned where the lock file pins it.
pub fn fetch(request: &Request) -> Result<Vec<Download>> {
    if request.packages.is_empty() {
        return Ok(Vec::new());
    }
    let session = Session::new(request, Lock::read(&request.lock_file, request.locked)?)?;
    let download = |pin: Pin| Download {
        path: session.cache.path(&pin.sha256),
        package: pin.item.package,
        version: pin.item.version,
        arch: pin.item.arch,
        name: pin.file,
    };
    Ok(session.run()?.into_iter().map(download).collect())
}

/// Fetches what `request` means today and pins it. With `locked`, only checks the lock file.
pub fn lock(request: &Request) -> Result<Vec<Pin>> {
    let path = &request.lock_file;
    if request.packages.is_empty() {
        return Err(Error::input("there is nothing to lock, as nothing is downloaded")
            .help("with --binaries, only the packages named in --download are"));
    }
    let earlier = Lock::read(path, request.locked)?;
    if request.locked {
        return Session::new(request, earlier)?.run();
    }
    let pins = Session::new(request, None)?.run()?;
    if let Some(earlier) = earlier {
        earlier.warn_of_replaced(&pins);
    }
    Lock::write(path, &pins)?;
    Ok(pins)
}

struct Session<'a> {
    request: &'a Request,
    upstream: Upstream,
    sites: BTreeMap<Release, Site>,
    lock: Option<Lock>,
    cache: Cache,
    client: Client,
}

/// A file whose digest is known.
struct Wanted {
    file: File,
    pin: Pin,
    /// Whether the digest is the lock's word.
    is_pinned: bool,
}

impl<'a> Session<'a> {
    fn new(request: &'a Request, lock: Option<Lock>) -> Result<Self> {
        let upstream = Upstream::load()?;
        Ok(Self {
            request,
            sites: upstream.sites(&request.mirrors)?,
            upstream,
            lock,
            cache: Cache::locate()?,
            client: Client::new()?,
        })
    }

    /// Learns every digest before the first large transfer, so that a missing file fails at once.
    fn run(&self) -> Result<Vec<Pin>> {
        let files = self.files()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS);
        pool.build().map_err(Error::machine)?.install(|| {
            let wanted = files.into_par_iter().map(|file| self.identify(file));
            let wanted: Vec<Wanted> = wanted.collect::<Result<_>>()?;
            self.warn_of_unpinned(&wanted);
            self.fill_cache(&wanted)?;
            Ok(wanted.into_iter().map(|wanted| wanted.pin).collect())
        })
    }

    fn files(&self) -> Result<Vec<File>> {
        let packages = BTreeSet::from_iter(&self.request.packages);
        let releases = packages.iter().map(|package| self.upstream.release_of(package));
        let versions = self.versions(&releases.collect::<Result<_>>()?)?;
        let mut files = Vec::new();
        for package in packages {
            let version = &versions[&self.upstream.release_of(package)?];
            for &arch in BTreeSet::from_iter(&self.request.arches) {
                files.push(self.upstream.file(package, version, arch)?);
            }
        }
        Ok(files)
    }

    fn identify(&self, file: File) -> Result<Wanted> {
        let site = &self.sites[&file.release];
        let pinned = self.pins().find(|pin| pin.item == file.item);
        let sha256 = match pinned {
            Some(pin) => pin.sha256.clone(),
            None if self.request.locked => return Err(self.not_pinned(&file.item)),
            None if self.request.offline => {
                let earlier = self.cache.digest_of(&file.item, site);
                earlier.ok_or_else(|| not_cached(&file.item))?
            }
            None => {
                let path = format!("{}.sha256", file.path);
                let parse = |text: &str| checksum::parse(text, file.name());
                self.client.text(site, &path, parse)?
            }
        };
        Ok(Wanted { pin: file.pin(sha256), file, is_pinned: pinned.is_some() })
    }

    fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.lock.iter().flat_map(|lock| &lock.pins)
    }

    fn not_pinned(&self, what: impl std::fmt::Display) -> Error {
        let lock_file = self.request.lock_file.display();
        Error::input(format!("{lock_file} does not pin {what}"))
            .help("run `kubesmith lock` with the same inputs, or drop --locked")
    }

    fn warn_of_unpinned(&self, wanted: &[Wanted]) {
        let unpinned = wanted.iter().filter(|it| !it.is_pinned);
        let unpinned: Vec<String> = unpinned.map(|it| it.pin.item.to_string()).collect();
        if self.lock.is_some() && !unpinned.is_empty() {
            ui::warn(self.not_pinned(unpinned.join(", ")).message);
        }
    }
}

fn not_cached(what: impl std::fmt::Display) -> Error {
    Error::input(format!("the download cache does not have {what}"))
        .help("run the command once without --offline")
}
