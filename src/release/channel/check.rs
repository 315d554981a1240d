//! Reads every file of a repository, as its most careful client would.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::digest;
use crate::base::error::{Blame, Error, Result};
use crate::base::ui::Ui;
use crate::config::RepositorySpec;
use crate::format::openpgp::Certificate;
use crate::manifest::SIGNATURE_SUFFIX;
use crate::manifest::catalog::{self, Catalog, Published, manifest_file};
use crate::model::{Channel, ChannelPattern, DistroId, Format, key_file};
use crate::release::gate::{self, Finding, Gate, Seal, State, Unchecked};
use crate::release::index::{self, Damage};
use crate::release::repo::{Sealed, key_expiry};
use crate::release::sign::{self, Rpm};
use crate::release::store::{Place, RepoStore};

const REPAIR: &str =
    "`kubesmith repo` with any build of this channel, or with --resign, writes it again";
const REPUBLISH: &str = "publish its build again, or withdraw its version with `repo --remove`";

#[derive(Serialize)]
pub struct Checkup {
    pub path: String,
    /// `None` for a URL.
    pub channel: Option<Channel>,
    pub distro: DistroId,
    pub format: Format,
    pub packages: usize,
    /// `None` where it is unsigned.
    pub fingerprint: Option<String>,
    #[serde(rename = "faults")]
    pub findings: Vec<Finding>,
    /// Those that `--allow` lets pass.
    pub allowed: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
}

impl Checkup {
    fn new(place: &Place) -> Self {
        let channel = Some(place.channel.clone());
        Self { channel, ..Self::at(place.to_string(), place.distro.clone(), place.format) }
    }

    pub fn at(path: String, distro: DistroId, format: Format) -> Self {
        Self {
            path,
            channel: None,
            distro,
            format,
            packages: 0,
            fingerprint: None,
            findings: Vec::new(),
            allowed: Vec::new(),
            unchecked: Vec::new(),
        }
    }

    /// Sets aside what is said under a rule that the user allows.
    pub fn excuse(&mut self, gate: &Gate) {
        self.allowed.extend(self.findings.extract_if(.., |finding| gate.passes(finding)));
        self.unchecked.retain(|unchecked| !gate.allows(unchecked.rule));
    }
}

fn findings(
    damage: impl IntoIterator<Item = Damage>,
    remedy: &str,
) -> impl Iterator<Item = Finding> {
    damage.into_iter().map(|it| Finding {
        rule: None,
        message: format!("{} {}", it.file, it.problem),
        remedy: Some(remedy.to_owned()),
        files: vec![it.file],
    })
}

pub fn check(
    store: &RepoStore,
    channel: Option<&ChannelPattern>,
    gate: &Gate,
    spec: &RepositorySpec,
    ui: &Ui,
) -> Result<Vec<Checkup>> {
    let mut checkups = Vec::new();
    // The store's signer is that of its first repository which may be ours.
    let mut usual: Option<Seal> = None;
    for place in store.places_in(channel)? {
        ui.detail(format_args!("checking {place}"));
        let mut checkup = Checkup::new(&place);
        match Sealed::read(store, &place, &[]) {
            Ok(Some(mut sealed)) => {
                key_expiry::fill_in(store, &place, &mut sealed.catalog)?;
                let seal = sealed.seal.as_ref();
                checkup.packages = sealed.catalog.packages.len();
                checkup.fingerprint = seal.map(Seal::fingerprint);

                let signer = gate::check_signer(seal, usual.as_ref(), &gate.trusted);
                if usual.is_none() && signer.finding.is_none() {
                    usual = seal.cloned();
                }
                checkup.findings.extend(signer.finding);
                checkup.unchecked.extend(signer.unchecked);
                checkup.findings.extend(key_findings(&sealed, gate));
                checkup.findings.extend(file_findings(store, &place, &sealed)?);
                let key = seal.map(|seal| &seal.key);
                let state = State::stored(store, &place, &sealed.catalog, spec, key)?;
                checkup.findings.extend(gate.check(&state)?);
            }
            Ok(None) => checkup.findings.extend(findings(
                Damage::of(catalog::FILE, None, |_| false),
                "restore it from a copy",
            )),
            Err(error) if error.blame == Blame::Input => checkup.findings.push(error.into()),
            Err(error) => return Err(error),
        }
        checkup.excuse(gate);
        checkups.push(checkup);
    }
    Ok(checkups)
}

fn key_findings(Sealed { catalog, seal, pending }: &Sealed, gate: &Gate) -> Vec<Finding> {
    let mut problems = Vec::new();
    if pending.is_some() {
        let unfinished = Error::input("a run that changed it has not finished");
        problems.push(unfinished.help("run that command again"));
    }
    match seal {
        Some(Seal { certificate, key }) => {
            let mut copies = gate.trusted.copies_of(key).chain([key]);
            problems.extend(copies.find_map(|copy| copy.check_sound(sign::now()).err()));
            let published = Vec::from_iter(certificate.keys());
            problems.extend(sign::check_target(key, &published, &catalog.distro).err());
        }
        None if catalog.key_date.is_some() => {
            let file = key_file(catalog.distro.format);
            problems.push(Error::input(format!(
                "it was signed, and has lost its signatures and {file}"
            )));
        }
        None => {}
    }
    problems.into_iter().map(Finding::from).collect()
}

fn file_findings(
    store: &RepoStore,
    place: &Place,
    Sealed { catalog, seal, .. }: &Sealed,
) -> Result<Vec<Finding>> {
    let certificate = seal.as_ref().map(|seal| &seal.certificate);
    let mut found =
        Vec::from_iter(findings(index::audit(store, place, catalog, certificate)?, REPAIR));
    for (name, published) in &catalog.packages {
        let problem =
            package_problem(store, place, published.path(name), published, seal.as_ref())?;
        found.extend(findings(
            problem.map(|problem| Damage { file: name.to_string(), problem }),
            REPUBLISH,
        ));
    }
    for (path, sha256) in BTreeMap::from_iter(catalog.packages.values().flat_map(|it| &it.attached))
    {
        let problem = match store.local(place, path)?.filter(|it| it.path.is_file()) {
            Some(file) => (file.sha256()? != *sha256).then_some("does not match the catalog"),
            None => Some("is missing"),
        };
        found.extend(findings(
            problem.map(|problem| Damage { file: path.to_string(), problem }),
            REPUBLISH,
        ));
    }
    found.extend(manifest_findings(store, place, catalog, certificate)?);
    Ok(found)
}

fn package_problem(
    store: &RepoStore,
    place: &Place,
    path: &str,
    published: &Published,
    seal: Option<&Seal>,
) -> Result<Option<&'static str>> {
    let Some(file) = store.local(place, path)? else {
        return Ok(Some("is missing"));
    };
    if !file.path.is_file() || file.sha256()? != published.sha256 {
        return Ok(Some("does not match the catalog"));
    }
    let Some(Seal { certificate, key }) = seal.filter(|_| place.format.signs_packages()) else {
        return Ok(None);
    };
    let is_signed = Rpm::open(&file.path)?
        .has_signatures(key, &|it, data| certificate.verify(it, data).is_some())?;
    Ok((!is_signed).then_some("is not signed with the repository's key"))
}

fn manifest_findings(
    store: &RepoStore,
    place: &Place,
    catalog: &Catalog,
    certificate: Option<&Certificate>,
) -> Result<Vec<Finding>> {
    let mut found = Vec::new();
    for sha256 in catalog.manifest_digests() {
        let name = manifest_file(&sha256);
        let bytes = store.read(place, &name)?;
        if let Some(damage) = Damage::of(&name, bytes.as_deref(), |it| digest::sha256(it) == sha256)
        {
            found.extend(findings([damage], REPUBLISH));
        } else if let Some((certificate, bytes)) = certificate.zip(bytes) {
            let name = format!("{name}{SIGNATURE_SUFFIX}");
            let signs = |it: &[u8]| {
                sign::parse_signature(it)
                    .is_some_and(|it| certificate.verify(&it, &bytes[..]).is_some())
            };
            found.extend(findings(
                Damage::of(&name, store.read(place, &name)?.as_deref(), signs),
                "`kubesmith repo --resign` writes it again",
            ));
        }
    }
    Ok(found)
}
