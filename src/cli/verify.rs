//! `kubesmith verify`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::{Outcome, terminal};
use crate::base::error::{Error, Result};
use crate::base::ui::Ui;
use crate::config::Config;
use crate::model::{Arch, VersionRequest};
use crate::verify::{self, Choice, EngineKind, Report, Request, Status};

/// Install packages on booted hosts, and prove that the node works
///
/// Each scenario boots a fresh host with systemd, installs the packages with the distro's package manager,
/// and reboots the host where a node would reboot. The packages may be anyone's. Hosts are containers, under
/// Podman or Docker, or virtual machines with --engine qemu.
#[derive(clap::Args)]
#[command(after_help = after_help())]
pub struct Args {
    /// Folders of packages, or .deb and .rpm files
    #[arg(value_name = "DIR|PACKAGE", default_value = "dist")]
    paths: Vec<PathBuf>,

    /// Verify only on these distros [default: all that the packages are for]
    #[arg(long, value_name = "DISTRO", value_delimiter = ',')]
    distro: Vec<String>,

    /// Verify only these architectures [default: all that the engine can run]
    #[arg(long, value_name = "ARCH", value_delimiter = ',')]
    arch: Vec<Arch>,

    /// Verify only this Kubernetes version, such as 1.34 or 1.34.3
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<VersionRequest>,

    #[command(flatten)]
    trial: TrialArgs,

    /// Pull no image, and download nothing
    #[arg(long)]
    offline: bool,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

// How the packages are tried, whichever they are. A doc comment would replace the command's own help.
#[derive(clap::Args)]
pub(super) struct TrialArgs {
    /// Run only these scenarios [default: all but cluster and node-ready]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    scenario: Vec<String>,

    /// Make this distro's hosts from this image. An image that already has systemd is used unchanged. With --engine
    /// qemu, it may be the file of a cloud image
    #[arg(long, value_name = "DISTRO=REF", value_parser = parse_image)]
    image: Vec<(String, String)>,

    /// What runs the hosts [default: Podman if it answers, else Docker]
    #[arg(long, ignore_case = true)]
    engine: Option<EngineKind>,

    /// A folder of earlier packages to upgrade from [default: reinstall the same ones]
    #[arg(long, value_name = "DIR")]
    upgrade_from: Option<PathBuf>,

    /// Also install this package file, as a dependency. It is not tested itself
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<PathBuf>,

    /// A folder of image archives for the cluster and node-ready scenarios [default: pull the images that kubeadm
    /// names]
    #[arg(long, value_name = "DIR")]
    cluster_images: Option<PathBuf>,

    /// Exit 3 if any package is left out, or any scenario cannot be run
    #[arg(long)]
    pub strict: bool,

    /// Leave the hosts running, and print how to enter them
    #[arg(long)]
    keep: bool,

    /// Scenarios to run at once [default: one more than the cores, at most 8; with qemu, half the cores, at most 4]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Also write the report as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

fn after_help() -> String {
    let example =
        "kubesmith verify dist --distro debian12 --scenario env-file,upgrade --junit verify.xml";
    let names: Vec<_> = verify::SCENARIOS.iter().map(|scenario| scenario.name).collect();
    format!(
        "Example:\n  {example}\n\nScenarios: {}; power-cut, with --engine qemu; and, only when named, cluster and node-ready.",
        names.join(", ")
    )
}

impl TrialArgs {
    /// The caller says which packages it is for.
    pub fn request(&self) -> Result<Request> {
        self.junit.iter().chain(&self.markdown).try_for_each(|path| check_writable(path))?;
        let choice = Choice {
            paths: Vec::new(),
            distros: Vec::new(),
            arches: Vec::new(),
            kubernetes_version: None,
            images: self.image.clone(),
            upgrade_from: self.upgrade_from.clone(),
            with: self.with.clone(),
        };
        let request = Request {
            choice,
            scenarios: self.scenario.clone(),
            engine: self.engine,
            cluster_images: self.cluster_images.clone(),
            offline: false,
            keep: self.keep,
            jobs: self.jobs.map_or_else(|| usual_jobs(self.engine), NonZeroUsize::get),
        };
        request.check()?;
        Ok(request)
    }

    pub fn write_reports(&self, report: &Report) -> Result<()> {
        if let Some(path) = &self.junit {
            fs_err::write(path, report.to_junit()?)?;
        }
        if let Some(path) = &self.markdown {
            fs_err::write(path, report.to_markdown())?;
        }
        Ok(())
    }
}

pub(super) fn run(args: Args, config: &Config, ui: &Ui) -> Result<Outcome> {
    let mut request = args.trial.request()?;
    request.choice.paths = args.paths;
    request.choice.distros = args.distro;
    request.choice.arches = args.arch;
    request.choice.kubernetes_version = args.kubernetes_version;
    request.offline = args.offline;
    let report = verify::run(&request, &config.distros()?, ui)?;

    let printed = if args.json { terminal::print_json(&report) } else { terminal::print(&report) };
    args.trial.write_reports(&report)?;
    printed?;
    if report.count(Status::Failed) > 0 {
        return Ok(Outcome::Fault);
    }
    report.check_complete(args.trial.strict).map(|()| Outcome::Done)
}

fn usual_jobs(engine: Option<EngineKind>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    match engine {
        Some(EngineKind::Qemu) => (cores / 2).clamp(1, 4),
        // Scenarios spend part of their time waiting, so one more than the cores keeps them busy.
        _ => (cores + 1).min(8),
    }
}

fn parse_image(given: &str) -> Result<(String, String)> {
    let is_reference = |text: &str| {
        let is_word = text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !text.contains(char::is_whitespace);
        is_word || verify::is_disk_file(text)
    };
    match given.split_once('=').map(|(distro, reference)| (distro.trim(), reference.trim())) {
        Some((distro, reference)) if !distro.is_empty() && is_reference(reference) => {
            Ok((distro.to_owned(), reference.to_owned()))
        }
        _ => Err(Error::input(
            "write a distro and an image, such as el9=quay.io/almalinuxorg/9-init",
        )),
    }
}

/// Refuses at once a path that would otherwise fail only after minutes of scenarios.
fn check_writable(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let problem = if path.is_dir() {
        "it is a folder".to_owned()
    } else {
        let nearest = if path.exists() { path } else { &folder.join(".") };
        match rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK) {
            Ok(()) => return Ok(()),
            Err(error) => {
                format!("{}: {error}", if path.exists() { path } else { folder }.display())
            }
        }
    };
    Err(Error::input(format!("cannot write a report to {}: {problem}", path.display())))
}
