//! Fetches the official binaries, checks them, and keeps them in a cache.

mod cache;
mod checksum;
mod http;
mod site;
mod transfer;
mod upstream;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::net::Client;
use crate::base::sync::on_threads;
use crate::base::ui::Ui;
use crate::config::Product;
use crate::manifest::lock::{FileIdentity, Lock, Pin};
use crate::model::{Arch, PackageName, ReleaseName, Version, VersionRequest};
use cache::Cache;
pub use site::Site;
pub use upstream::UpstreamFile;
use upstream::product_of;

/// Downloads wait on the network and not on the processor, so this ignores `--jobs`.
const CONNECTIONS: usize = 4;

pub struct DownloadRequest {
    pub packages: Vec<PackageName>,
    pub arches: Vec<Arch>,
    pub versions: BTreeMap<Product, VersionRequest>,
    /// As the user wrote them, credentials and all.
    pub mirrors: BTreeMap<Product, String>,
    pub lock_file: PathBuf,
    /// Whose pins to use.
    pub release: Option<ReleaseName>,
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

/// One file for each package and architecture, as pinned where the lock file pins it.
pub fn fetch(request: &DownloadRequest, ui: &Ui) -> Result<Vec<Download>> {
    if request.packages.is_empty() {
        return Ok(Vec::new());
    }
    let lock = Lock::read(&request.lock_file, request.locked)?;
    let survey = Survey::take(request, lock.as_ref(), ui)?;
    survey.download()?;
    let download = |pin: Pin| Download {
        path: survey.session.cache.path(&pin.sha256),
        package: pin.item.package,
        version: pin.item.version,
        arch: pin.item.arch,
        name: pin.file,
    };
    Ok(survey.pins().into_iter().map(download).collect())
}

/// The version and digest of each file of a request. They are all learned before the first large
/// transfer, so that a missing file fails at once.
pub struct Survey<'a> {
    session: Session<'a>,
    files: Vec<Identified>,
}

impl<'a> Survey<'a> {
    /// What `lock` pins is taken from there, and the rest from the sites. It writes nothing.
    pub fn take(request: &'a DownloadRequest, lock: Option<&'a Lock>, ui: &'a Ui) -> Result<Self> {
        let session = Session::new(request, lock, ui)?;
        let files = session.files()?;
        let files: Vec<Identified> = on_threads(CONNECTIONS, || {
            files.into_par_iter().map(|file| session.identify(file)).collect()
        })?;
        session.warn_of_unpinned(&files);
        Ok(Self { session, files })
    }

    pub fn pins(&self) -> Vec<Pin> {
        self.files.iter().map(|file| file.pin.clone()).collect()
    }

    /// Brings each file into the cache, and checks it against its digest.
    pub fn download(&self) -> Result<()> {
        on_threads(CONNECTIONS, || self.session.fill_cache(&self.files))
    }
}

struct Session<'a> {
    request: &'a DownloadRequest,
    sites: BTreeMap<Product, Site>,
    lock: Option<&'a Lock>,
    cache: Cache,
    client: Client,
    ui: &'a Ui,
}

/// A file whose digest is known.
struct Identified {
    file: UpstreamFile,
    pin: Pin,
    /// Whether the digest is the lock's word.
    is_pinned: bool,
}

impl<'a> Session<'a> {
    fn new(request: &'a DownloadRequest, lock: Option<&'a Lock>, ui: &'a Ui) -> Result<Self> {
        let site = |product: Product| {
            let url = request.mirrors.get(&product).unwrap_or(&product.site);
            Ok((product, Site::parse(url, &product.mirror_key)?))
        };
        let sites = Product::all().map(site).collect::<Result<_>>()?;
        Ok(Self { request, sites, lock, cache: Cache::locate()?, client: Client::new(ui)?, ui })
    }

    fn files(&self) -> Result<Vec<UpstreamFile>> {
        let packages = BTreeSet::from_iter(&self.request.packages);
        let products = packages.iter().map(|package| product_of(package));
        let mut versions = BTreeMap::new();
        for product in products.collect::<Result<BTreeSet<_>>>()? {
            versions.insert(product, self.version(product)?);
        }
        let mut files = Vec::new();
        for package in packages {
            let version = &versions[&product_of(package)?];
            for &arch in BTreeSet::from_iter(&self.request.arches) {
                files.push(UpstreamFile::new(FileIdentity {
                    package: package.clone(),
                    version: version.clone(),
                    arch,
                })?);
            }
        }
        Ok(files)
    }

    fn identify(&self, file: UpstreamFile) -> Result<Identified> {
        let site = &self.sites[&file.product];
        let pinned = self.pins().find(|pin| pin.item == file.item);
        let sha256 = match pinned {
            Some(pin) => pin.sha256.clone(),
            None if self.request.locked => return Err(self.not_pinned(&file.item)),
            None if self.request.offline => {
                let earlier = self.cache.digest_of(&file.item, site, self.ui);
                earlier.ok_or_else(|| not_cached(&file.item))?
            }
            None => {
                let parse = |text: &str| checksum::parse(text, file.name());
                site.text(&self.client, &file.checksum_path(), parse)?
            }
        };
        Ok(Identified { pin: file.pin(sha256), file, is_pinned: pinned.is_some() })
    }

    fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.lock.iter().flat_map(|lock| lock.pins_of(self.request.release.as_ref()))
    }

    fn not_pinned(&self, what: impl std::fmt::Display) -> Error {
        let lock_file = self.request.lock_file.display();
        Error::input(format!("{lock_file} does not pin {what}"))
            .help("run `kubesmith lock` with the same inputs, or drop --locked")
    }

    fn warn_of_unpinned(&self, wanted: &[Identified]) {
        let unpinned = wanted.iter().filter(|it| !it.is_pinned);
        let unpinned: Vec<String> = unpinned.map(|it| it.pin.item.to_string()).collect();
        if self.lock.is_some() && !unpinned.is_empty() {
            self.ui.warn(self.not_pinned(unpinned.join(", ")).message);
        }
    }
}

fn not_cached(what: impl std::fmt::Display) -> Error {
    Error::input(format!("the download cache does not have {what}"))
        .help("run the command once without --offline")
}
