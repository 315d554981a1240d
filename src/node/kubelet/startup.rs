//! What kubelet makes of its command line and its config files when it starts.

use super::arguments::{self, Flag};
use super::config_file::ConfigFiles;
use super::launch::Launch;
use super::settings::{Configuration, number};
use super::table::{NEWEST, OLDEST, Table};
use super::{flags, gates, relations, values};
use crate::format::yaml::{Data, Item};
use crate::model::{Origin, Series};
use crate::node::systemd::{Argument, Service, Tree};
use crate::node::{Finding, Ground};

/// Before this minor, `--config-dir` works only with this variable set.
const DROP_INS_BY_DEFAULT: (Series, &str) = (Series(1, 30), "KUBELET_CONFIG_DROPIN_DIR_ALPHA");
/// From this minor, no flag can make up for a locked gate in a config file.
const FILE_GATES_COME_FIRST: Series = Series(1, 32);
/// The defaults that kubelet had before it had a config file.
const DEFAULTS_WITH_NO_FILE: [(&str, &str); 2] =
    [("authentication.webhook.enabled", "false"), ("authorization.mode", "AlwaysAllow")];
/// Gates whose settings get their defaults before the flags are read, unless there is a config file.
const GATES_FOR_FILES: [&str; 2] =
    ["KubeletCrashLoopBackOffMax", "KubeletEnsureSecretPulledImages"];

#[derive(Default)]
pub struct Startup {
    pub launch: Option<Launch>,
    /// Where there is a table for the minor.
    pub configuration: Option<Configuration>,
    pub findings: Vec<Finding>,
}

impl Startup {
    /// `minor_of` says which kubelet it is, or why nobody can tell.
    pub fn of(
        service: &Service,
        tree: &Tree,
        minor_of: impl FnOnce(&Launch) -> Result<Series, String>,
    ) -> Self {
        let Some(start) = service.start().filter(|_| !service.argv.is_empty()) else {
            return Self::default();
        };
        let mut startup = Self { launch: Launch::find(service, tree), ..Self::default() };
        let launch = startup
            .launch
            .as_ref()
            .ok_or_else(|| format!("{} may do anything with them", start.program));
        let table = launch.and_then(minor_of).and_then(|minor| {
            Table::of(minor).ok_or_else(|| {
                format!("this kubesmith knows kubelet {OLDEST} to {NEWEST}, and not {minor}")
            })
        });
        match (table, &startup.launch) {
            (Ok(table), Some(launch)) => {
                let reading = Reading { service, tree, launch, table, start: &start.origin };
                startup.configuration = Some(reading.configuration(&mut startup.findings));
            }
            (table, _) => {
                let message =
                    format!("kubelet's flags and settings, as {}", table.err().unwrap_or_default());
                startup.findings.push(Ground::Unchecked.at(&start.origin, message));
            }
        }
        startup
    }

    /// kubelet's flags, and the words among them that are none.
    pub fn words(&self) -> (Vec<Flag<'_>>, Vec<&Argument>) {
        let argv = self.launch.as_ref().map_or(&[][..], |it| &it.argv);
        arguments::parse(argv, self.configuration.as_ref().map(|it| it.table))
    }
}

struct Reading<'a> {
    service: &'a Service,
    tree: &'a Tree<'a>,
    launch: &'a Launch,
    table: &'static Table,
    start: &'a Origin,
}

impl Reading<'_> {
    fn configuration(&self, findings: &mut Vec<Finding>) -> Configuration {
        let (flags, _) = arguments::parse(&self.launch.argv, Some(self.table));
        let last =
            |name: &str| flags.iter().rfind(|it| it.name == name).filter(|it| !it.value.is_empty());
        let (file, folder) = (last("config"), last("config-dir"));
        let blamed = file.map_or(self.start.clone(), |it| Origin::whole(it.value));
        let mut configuration = Configuration::new(self.table, &blamed);
        for (path, value) in DEFAULTS_WITH_NO_FILE.into_iter().filter(|_| file.is_none()) {
            configuration.set_default(path, value, &blamed);
        }
        self.read_files(file, folder, &mut configuration, findings);
        if self.table.minor >= FILE_GATES_COME_FIRST {
            let early = gates::check(&configuration).into_iter();
            findings.extend(early.filter(|it| it.ground == Ground::LockedGate));
        }
        findings.extend(flags::apply(&flags, &mut configuration));
        findings.extend(gates::check(&configuration));
        findings.extend(values::check(&configuration));
        findings.extend(relations::check(&configuration));
        findings.extend(folder.and_then(|flag| self.closed_folder(flag)));
        if file.or(folder).is_none() {
            findings
                .extend(GATES_FOR_FILES.iter().filter_map(|gate| needs_file(&configuration, gate)));
        }
        configuration
    }

    fn read_files(
        &self,
        file: Option<&Flag>,
        folder: Option<&Flag>,
        configuration: &mut Configuration,
        findings: &mut Vec<Finding>,
    ) {
        if let Some(flag) = file.or(folder).filter(|_| self.launch.is_in_container) {
            let message = format!("kubelet's settings, as {} is inside its container", flag.value);
            findings.push(Ground::Unchecked.at(&flag.argument.origin, message));
            configuration.is_complete = false;
            return;
        }
        let mut files = ConfigFiles { tree: self.tree, table: self.table, findings };
        let nothing = || Some(Item::empty_map(self.start.clone()));
        let main = file.map_or_else(nothing, |flag| files.main(&self.existing(flag)?));
        let drop_ins = folder.map_or_else(nothing, |flag| files.drop_ins(&self.existing(flag)?));
        let is_loaded = !findings.iter().any(|it| it.ground == Ground::BadConfig);
        configuration.is_complete = main.is_some() && drop_ins.is_some() && is_loaded;
        // What a missing drop-in folder would override is not known.
        let (Some(mut fields), Some(drop_ins)) = (main.or_else(nothing), drop_ins) else {
            return;
        };
        // This default follows the main file alone.
        if fields.get("maxParallelImagePulls").and_then(number) > Some(1.0) {
            configuration.set_default("serializeImagePulls", "false", self.start);
        }
        // A drop-in's null deletes even those, and the usual ones then apply.
        for (path, _) in DEFAULTS_WITH_NO_FILE {
            let mut steps =
                path.split('.').scan(&drop_ins, |item, key| item.get(key).inspect(|it| *item = it));
            if let Some((null, usual)) =
                steps.find(|it| matches!(it.data, Data::Null)).zip(self.table.defaults.get(path))
            {
                configuration.set_default(path, usual, &null.origin);
            }
        }
        fields.merge(drop_ins);
        configuration.set_by_file("", &fields);
    }

    /// A file that is not there yet is no fault of the settings.
    fn existing(&self, flag: &Flag) -> Option<String> {
        let path = self.service.absolute(flag.value);
        self.tree.attempt(|tree| tree.exists(&path)).unwrap_or(true).then_some(path)
    }

    fn closed_folder(&self, flag: &Flag) -> Option<Finding> {
        let (minor, variable) = DROP_INS_BY_DEFAULT;
        (self.table.minor < minor && self.service.environment.get(variable).is_none()).then(|| {
            Ground::BadValue
                .at(
                    &flag.argument.origin,
                    format!("before {minor}, --config-dir needs the variable {variable}"),
                )
                .remedy(format!("set {variable}=1 in the environment file"))
                .of_flag(Some(&flag.name))
        })
    }
}

fn needs_file(configuration: &Configuration, gate: &str) -> Option<Finding> {
    (configuration.is_enabled(gate)? != configuration.table.gates.get(gate)?.default?)
        .then_some(())?;
    let finding = configuration
        .refuse_given("featureGates", format_args!("can change {gate} only with --config"))?;
    Some(finding.remedy("set the gate in a config file"))
}
