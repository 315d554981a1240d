//! One tar from which a node with no network installs.

mod choose;
mod published;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};
use serde::Serialize;

pub use choose::Wish;

use super::gate::{Finding, Gate, Refusal, Rule};
use super::repo::{Resign, Signing, Supplier, Verdict, Workplace};
use super::sign::{BuildFolder, Signer};
use super::store::{Access, RepoStore};
use crate::base::digest::{self, Sha256Writer};
use crate::base::error::{Error, Result};
use crate::base::escape::shell_word;
use crate::base::output::{Change, OutputDir};
use crate::base::path::RelativePath;
use crate::base::ui::Ui;
use crate::base::{text, walk};
use crate::config::Config;
use crate::format::image_archives::Archives;
use crate::format::package_file;
use crate::manifest::{CHECKSUMS, MANIFEST, SIGNATURE_SUFFIX};
use crate::model::{
    Arch, Channel, ChannelPattern, DistroId, Format, PackageManager, PackageVersion,
};
use choose::Chosen;
use published::{FETCHED, PublishedRepository};

const INSTALL_SCRIPT: &str = include_str!("../../../templates/bundle/install.sh.j2");
const CHOOSING_SCRIPT: &str = include_str!("../../../templates/bundle/choose-manager.sh");
const INSTALL: &str = "install.sh";
/// In a bundle, the one channel is the folder of the repository.
const CHANNEL: &str = "repo";

/// Where each member is read from, by its name in the tar.
type Members = BTreeMap<String, PathBuf>;

pub struct BundleRequest<'a> {
    /// A build folder or, with `channel`, a store.
    pub source: &'a Path,
    pub channel: Option<&'a ChannelPattern>,
    pub wish: Wish<'a>,
    pub images: Option<&'a Path>,
    pub out: &'a Path,
    pub signer: &'a Signer,
    pub gate: &'a Gate,
}

pub enum Bundled {
    Written(Bundle),
    /// Nothing was written.
    Refused(Vec<Refusal>),
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Bundle {
    pub distro: DistroId,
    pub arch: Arch,
    pub packages: Vec<RelativePath>,
    pub images: Vec<String>,
    pub needs_from_distro: BTreeSet<String>,
    pub fingerprint: String,
    pub size: u64,
    pub sha256: String,
}

pub fn bundle(request: &BundleRequest<'_>, ui: &Ui) -> Result<Bundled> {
    let BundleRequest { source, wish, signer, gate, .. } = request;
    let Some(channel) = request.channel else {
        let folder = BuildFolder::open(source, Some(signer), ui).map_err(|error| {
            if source.join(MANIFEST).exists() {
                return error;
            }
            error.help("name the folder that `build` wrote, or a repository with --channel")
        })?;
        let chosen = choose::choose(choose::in_folder(&folder, wish)?, wish);
        return pack(request, chosen.map_err(|error| error.context(source.display()))?, None, ui);
    };
    // One run cannot lock a folder both to read it and to write in it.
    if source.canonicalize().is_ok_and(|it| folder_of(request.out).canonicalize().ok() == Some(it))
    {
        return Err(Error::input("--out must not be in the repository's own top folder"));
    }
    let published = PublishedRepository::open(source, channel, wish, ui)?;
    if let Some(refused) = refusal(published.untrusted(signer, gate), gate, ui) {
        return Ok(refused);
    }
    let chosen = published.candidates(wish).and_then(|candidates| choose::choose(candidates, wish));
    pack(request, chosen.map_err(|error| error.context(published.label()))?, Some(&published), ui)
}

/// A finding that the gate lets pass is only a warning.
fn refusal(finding: Option<Finding>, gate: &Gate, ui: &Ui) -> Option<Bundled> {
    let finding = finding?;
    if gate.passes(&finding) {
        ui.warn(finding.headline());
        return None;
    }
    Some(Bundled::Refused(vec![Refusal { path: None, finding }]))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| *it != "").unwrap_or(".".as_ref())
}

fn pack(
    request: &BundleRequest<'_>,
    chosen: Chosen<'_>,
    published: Option<&PublishedRepository>,
    ui: &Ui,
) -> Result<Bundled> {
    let BundleRequest { source, signer, gate, out, .. } = request;
    let name = out.file_name().filter(|_| !out.is_dir()).and_then(|it| it.to_str()?.parse().ok());
    let name = name.ok_or_else(|| {
        Error::input(format!("--out must name a file, and {} does not", out.display()))
    })?;
    let uninstallable = chosen.obstacle.as_ref().map(|obstacle| {
        let remedy = match published {
            Some(_) => "publish all that the node needs to that channel",
            None => "build all that the node needs into that folder",
        };
        let problem =
            format!("a bundle from {} could not be installed: {obstacle}", source.display());
        Finding::new(Rule::Uninstallable, problem, remedy)
    });
    if let Some(refused) = refusal(uninstallable, gate, ui) {
        return Ok(refused);
    }
    let archives = request.images.map(Archives::read).transpose()?;
    let images = Vec::from_iter(archives.iter().flat_map(Archives::images));

    let target = OutputDir::open(folder_of(out), ui)?;
    let root = target.scratch().join("bundle");
    let packages = match published {
        Some(published) => published.fetch(&chosen, &root)?,
        None => built_files(&chosen),
    };
    // The newest package dates the bundle, so that the clock has no part in it.
    let mut date = signer.key().since;
    for package in packages {
        date = date.max(package_file::metadata(&package)?.timestamp);
    }
    let refusals = write_repository(&root, &chosen, request, date, ui)?.refusals;
    if !refusals.is_empty() {
        return Ok(Bundled::Refused(refusals));
    }
    if published.is_some() {
        fs_err::remove_dir_all(root.join(FETCHED))?;
    }
    fs_err::write(root.join("key.asc"), signer.public_key()?)?;
    fs_err::write(
        root.join("NEEDS"),
        String::from_iter(chosen.from_distro.iter().map(|it| format!("{it}\n"))),
    )?;
    write_install_scripts(&root, &chosen)?;
    let mut members = Members::new();
    for path in walk::below(&root)?.into_iter().filter(|it| it.is_file()) {
        members
            .insert(path.strip_prefix(&root).unwrap_or(&path).display().to_string(), path.clone());
    }
    // Numbered, so that no name of the user's reaches the script or the checksums.
    let archives = BTreeSet::from_iter(images.iter().map(|(_, path)| *path));
    members.extend(
        archives
            .into_iter()
            .zip(1..)
            .map(|(path, number)| (format!("images/{number}.tar"), path.to_owned())),
    );
    add_checksums(&root, &mut members, signer, date)?;

    let (staged, (sha256, size)) = target.stage(|file| write_tar(&members, date, file))?;
    target.commit(vec![Change::Put(name, staged)])?;
    Ok(Bundled::Written(Bundle {
        distro: chosen.distro.id.clone(),
        arch: chosen.arch,
        packages: chosen.packages.iter().map(|(it, _)| it.name.clone()).collect(),
        images: images.iter().map(|(name, _)| (*name).to_owned()).collect(),
        needs_from_distro: chosen.from_distro,
        fingerprint: signer.fingerprint(),
        size,
        sha256,
    }))
}

fn built_files(chosen: &Chosen<'_>) -> Vec<PathBuf> {
    let files = chosen.packages.iter().filter_map(|(offer, _)| match offer.origin {
        Supplier::Built(folder, _, made) => Some(folder.root.join(made.path())),
        Supplier::Imported(_) | Supplier::Promoted(_) => None,
    });
    files.collect()
}

fn write_repository(
    root: &Path,
    chosen: &Chosen<'_>,
    BundleRequest { signer, gate, .. }: &BundleRequest<'_>,
    date: u32,
    ui: &Ui,
) -> Result<Verdict> {
    let (store, config) = (&RepoStore::open(root, Access::Write, ui)?, &Config::default());
    let signing = Signing { signer: Some(signer), resign: Resign::Nothing };
    let workplace =
        Workplace { store, signing, gate, config, base_url: None, fixed_date: Some(date), ui };
    workplace.change(&|bench| {
        let repository = bench.home(CHANNEL.parse()?, chosen.distro, &config.file.repository)?;
        chosen.packages.iter().try_for_each(|(offer, _)| repository.offer(offer, false))
    })
}

/// Where nodes differ in their package manager, each gets a script, and install.sh chooses among them.
fn write_install_scripts(root: &Path, chosen: &Chosen<'_>) -> Result<()> {
    let managers = chosen.distro.managers();
    if let [only] = managers[..] {
        return Ok(fs_err::write(root.join(INSTALL), install_script(chosen, only)?)?);
    }
    for manager in managers {
        let name = format!("install-{}.sh", manager.name());
        fs_err::write(root.join(name), install_script(chosen, manager)?)?;
    }
    Ok(fs_err::write(root.join(INSTALL), CHOOSING_SCRIPT)?)
}

fn install_script(chosen: &Chosen<'_>, manager: PackageManager) -> Result<String> {
    let Chosen { distro, arch, packages, .. } = chosen;
    let operand = |name: &str, version: &PackageVersion| match distro.format {
        Format::Deb => format!("{name}={version}"),
        Format::Rpm => format!("{name}-{version}"),
    };
    let operands =
        packages.iter().map(|(_, it)| shell_word(&operand(&it.name, &it.version)).into_owned());
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.map_err(Error::machine)?);
    let variables = context! {
        distro => &*distro.id,
        manager => manager.name(),
        machine => arch.name_in(Format::Rpm),
        repository => CHANNEL.parse::<Channel>()?.folder(&distro.id, distro.format),
        packages => Vec::from_iter(operands).join(" "),
    };
    environment.render_str(INSTALL_SCRIPT, variables).map_err(Error::machine)
}

fn add_checksums(root: &Path, members: &mut Members, signer: &Signer, date: u32) -> Result<()> {
    let mut sums = String::new();
    for (name, path) in &*members {
        sums += &format!("{}  {name}\n", digest::sha256_of(text::open(path)?)?.0);
    }
    let signature = signer.detached(sums.as_bytes(), date)?;
    for (name, bytes) in [
        (CHECKSUMS.to_owned(), sums.into_bytes()),
        (format!("{CHECKSUMS}{SIGNATURE_SUFFIX}"), signature),
    ] {
        fs_err::write(root.join(&name), bytes)?;
        members.insert(name.clone(), root.join(name));
    }
    Ok(())
}

/// Returns its digest and size.
fn write_tar(members: &Members, date: u32, out: impl Write) -> Result<(String, u64)> {
    let mut tar = tar::Builder::new(Sha256Writer::new(BufWriter::with_capacity(1 << 17, out)));
    for (name, path) in members {
        let (file, mut header) = (text::open(path)?, tar::Header::new_gnu());
        header.set_mode(if name == INSTALL { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(date.into());
        header.set_size(file.metadata()?.len());
        tar.append_data(&mut header, name, file)?;
    }
    let mut writer = tar.into_inner()?;
    writer.flush()?;
    Ok(writer.finish())
}
