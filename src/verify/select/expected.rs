//! What the packages promise: the node contract, as far as their recorded settings leave it standing.

use std::time::Duration;

use super::packages::PackageFile;
use super::target::Target;
use crate::config::Preset;
use crate::model::{KUBELET_UNIT, ReadContent};

/// A manifest that was edited may hold any number.
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A unit whose package decides whether it is enabled.
pub struct ExpectedUnit {
    pub unit: String,
    /// The config table that it came from.
    pub recipe: String,
    pub preset: Preset,
    pub starts_on_install: bool,
}

pub struct Kubelet {
    pub env_file: String,
    pub preset: Preset,
    pub restart_on_upgrade: bool,
    /// `None` for the default conditions.
    pub start_requires: Option<Vec<String>>,
    /// The packager's own arguments.
    pub arguments: Vec<String>,
    /// The longest that it may wait before a start or a restart.
    pub delay: Duration,
    /// The unit's text, when the build replaced the stock one. It decides only which scenarios apply.
    pub custom_unit: Option<String>,
}

pub struct Expected {
    pub services: Vec<ExpectedUnit>,
    /// `None` when no package is kubelet's.
    pub kubelet: Option<Kubelet>,
}

impl Expected {
    pub fn of(target: &Target) -> Self {
        let is_kubelet = |file: &&PackageFile| {
            file.recipe_name() == "kubelet" || file.program("kubelet").is_some()
        };
        let package = target.packages.iter().find(is_kubelet);
        let kubelet = package.map(|file| Kubelet::of(file, target));
        let mut services: Vec<ExpectedUnit> =
            target.packages.iter().filter_map(configured_service).collect();
        if package.is_some() && !services.iter().any(|service| service.unit == KUBELET_UNIT) {
            services.push(ExpectedUnit {
                unit: KUBELET_UNIT.to_owned(),
                recipe: "kubelet".to_owned(),
                preset: Preset::Enable,
                starts_on_install: false,
            });
        }
        Self { services, kubelet }
    }
}

fn configured_service(file: &PackageFile) -> Option<ExpectedUnit> {
    let record = &file.built_by.as_ref()?.record;
    let service = record.service.as_ref()?;
    Some(ExpectedUnit {
        unit: service.unit.clone(),
        recipe: record.recipe.clone(),
        preset: service.preset,
        starts_on_install: service.start_on_install,
    })
}

impl Kubelet {
    fn of(file: &PackageFile, target: &Target) -> Self {
        let record =
            file.built_by.as_ref().map(|it| &it.record).filter(|it| it.recipe == "kubelet");
        let Some((record, service)) = record.and_then(|it| Some((it, it.service.as_ref()?))) else {
            return Self::stock(target);
        };
        let delays = [&service.start_delay, &service.restart_delay].into_iter().flatten();
        let delay = |seconds: &String| Duration::try_from_secs_f64(seconds.parse().ok()?).ok();
        let paths = service.start_requires.as_ref();
        Self {
            env_file: service.env_file.to_string(),
            preset: service.preset,
            restart_on_upgrade: service.restart_on_upgrade,
            start_requires: paths.map(|paths| paths.iter().map(ToString::to_string).collect()),
            arguments: record.kubelet_args.clone(),
            delay: delays.filter_map(delay).map(|delay| delay.min(LONGEST_DELAY)).sum(),
            custom_unit: if record.has_own_unit { Some(unit_text(file)) } else { None },
        }
    }

    /// For a package that no manifest lists.
    fn stock(target: &Target) -> Self {
        Self {
            env_file: format!("{}/kubelet", target.distro.env_dir),
            preset: Preset::default(),
            restart_on_upgrade: false,
            start_requires: None,
            arguments: Vec::new(),
            delay: Duration::ZERO,
            custom_unit: None,
        }
    }
}

fn unit_text(file: &PackageFile) -> String {
    let unit = file.units().find(|entry| entry.path.name() == KUBELET_UNIT);
    match unit.and_then(|entry| entry.content()) {
        Some(ReadContent::Bytes(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
        _ => String::new(),
    }
}
