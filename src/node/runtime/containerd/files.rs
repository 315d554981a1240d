//! The main file and its imports, laid over each other as each containerd does it.

use std::collections::{BTreeMap, VecDeque};

use super::config::{CRI, Config, Edition, IMAGES, RUNTIME, Value};
use super::{CONTAINERD_CONFIG, DROP_INS, migration, settings, syntax};
use crate::format::yaml::{Data, Item};
use crate::model::{Origin, Series};
use crate::node::runtime::toml_file::TomlFile;
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

/// From here, each file is migrated by itself, and none may be of a higher version than the first.
const MIGRATES_EACH_FILE: Series = Series(2, 3);
const PLUGIN_LISTS: [&str; 2] = ["disabled_plugins", "required_plugins"];

type Loading<T> = Result<T, Vec<Finding>>;

/// `named` is the file that the command line names.
pub fn load(tree: &Tree, named: Option<&str>, edition: Edition) -> Loading<Config> {
    let path = named.unwrap_or(CONTAINERD_CONFIG);
    let mut loader = Loader::new(tree, path, edition);
    let mut pending = VecDeque::new();
    if named.is_some() || tree.exists(path) {
        pending.push_back(Import { path: path.to_owned(), named_at: Origin::whole(path) });
    }
    while let Some(import) = pending.pop_front() {
        if !loader.config.loaded.contains(&import.path) {
            pending.extend(loader.add(&import)?);
        }
    }
    loader.finish()
}

/// One file, without what it imports.
pub fn load_alone(tree: &Tree, path: &str, edition: Edition) -> Loading<Config> {
    let mut loader = Loader::new(tree, path, edition);
    loader.add(&Import { path: path.to_owned(), named_at: Origin::whole(path) })?;
    loader.finish()
}

struct Import {
    path: String,
    named_at: Origin,
}

struct Loader<'a> {
    tree: &'a Tree<'a>,
    config: Config,
    /// The first `version` that a file states.
    first_format: Option<i128>,
}

impl<'a> Loader<'a> {
    fn new(tree: &'a Tree<'a>, path: &str, edition: Edition) -> Self {
        let has_defaults = !tree.exists(path);
        let config = Config {
            edition,
            path: path.to_owned(),
            format: if edition.is_first() && !has_defaults { 1 } else { edition.newest_format() },
            root: Item::empty_map(Origin::whole(path)),
            loaded: Vec::new(),
        };
        Self { tree, config, first_format: None }
    }

    /// Lays one file over the rest, and returns what it imports.
    fn add(&mut self, import: &Import) -> Loading<Vec<Import>> {
        let edition = self.config.edition;
        let mut table = self.parse(import)?;
        let file = Value { item: Some(&table), edition };
        let imports = self.imports_of(file, &import.path);
        let format = match file.at("version").item {
            Some(Item { data: Data::Int(format @ 1..), .. }) => Some(*format),
            _ => None,
        };
        let is_migrated_now = edition.series >= MIGRATES_EACH_FILE;
        self.first_format = self.first_format.or(format);
        if is_migrated_now && format > self.first_format {
            return Err(self.too_new_to_import(file));
        }
        if !edition.is_first() && format < Some(2) {
            migration::lengthen_names(&mut table);
        }
        if is_migrated_now && format < Some(edition.newest_format()) {
            migration::split_cri(&mut table, edition);
        }
        // containerd 2 gives a file of the first version the version that it has reached so far.
        if let Some(format) = format.filter(|&format| edition.is_first() || format > 1) {
            self.config.format = format;
        }
        lay_over(&mut self.config.root, table, edition);
        self.config.loaded.push(import.path.clone());
        Ok(imports)
    }

    fn parse(&self, Import { path, named_at }: &Import) -> Loading<Item> {
        let Some(file) = TomlFile::read(self.tree, "containerd", path) else {
            let message = format!("containerd cannot load {path}: there is no such file");
            let finding = Ground::MissingFile.at(named_at, message);
            return Err(vec![finding.remedy("restore the file, or stop naming it")]);
        };
        let edition = self.config.edition;
        let table = syntax::parse(&file, edition).map_err(|finding| vec![finding])?;
        let mistyped = settings::of_file(Value { item: Some(&table), edition });
        if mistyped.is_empty() { Ok(table) } else { Err(mistyped) }
    }

    fn imports_of(&self, file: Value, path: &str) -> Vec<Import> {
        let folder = path.rsplit_once('/').unwrap_or_default().0;
        let mut imports = Vec::new();
        for item in file.at("imports").items().filter_map(|value| value.item) {
            let written = item.text().unwrap_or_default();
            let base = if written.starts_with('/') { "" } else { folder };
            let pattern = cleaned(&format!("{base}/{written}"));
            let paths =
                if pattern.contains('*') { self.tree.glob(&pattern) } else { vec![pattern] };
            let named_at = &item.origin;
            imports
                .extend(paths.into_iter().map(|path| Import { path, named_at: named_at.clone() }));
        }
        imports
    }

    fn too_new_to_import(&self, file: Value) -> Vec<Finding> {
        let Config { path, edition, .. } = &self.config;
        let first = self.first_format.unwrap_or_default();
        let reason = format!("this drop-in's version is higher than {first}, which {path} has");
        let remedy = format!(
            "write the drop-in in version {first}; or set it aside, replace {path} with what \
             `containerd config migrate` prints, and put it back"
        );
        let refusal = file.at("version").refused(reason);
        Vec::from_iter(refusal.map(|refusal| edition.if_known(refusal.remedy(remedy))))
    }

    fn finish(mut self) -> Loading<Config> {
        let edition = self.config.edition;
        if let Some(refusal) = too_new(&self.config).or_else(|| short_name(&self.config)) {
            return Err(vec![refusal]);
        }
        if edition.series >= MIGRATES_EACH_FILE {
            self.config.format = self.first_format.unwrap_or(2);
        } else if edition.is_first() {
            let cri = self.config.name_of(CRI);
            migration::fill_embedded_tables(&mut self.config.root, cri);
        } else if self.config.format < 3 {
            migration::split_cri(&mut self.config.root, edition);
        }
        Ok(self.config)
    }
}

/// Without `.`, `..` and empty steps, so that a file has one name.
fn cleaned(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            name => steps.push(name),
        }
    }
    format!("/{}", steps.join("/"))
}

fn lay_over(root: &mut Item, file: Item, edition: Edition) {
    let (Data::Map(entries), Data::Map(changes)) = (&mut root.data, file.data) else {
        return;
    };
    for (key, mut change) in changes {
        let key = if edition.is_first() { key } else { key.to_lowercase() };
        if key != "plugins" && key != "timeouts" {
            drop_defaults(&mut change);
        }
        let replaces_entries = match key.as_str() {
            "plugins" => edition.is_first(),
            other => matches!(other, "proxy_plugins" | "stream_processors" | "timeouts"),
        };
        let Some(entry) = entries.get_mut(&key) else {
            entries.insert(key, change);
            continue;
        };
        match (&mut entry.data, &mut change.data) {
            (Data::List(items), Data::List(more)) => items.append(more),
            (Data::Map(tables), Data::Map(more)) if replaces_entries => tables.append(more),
            (_, Data::Int(0)) => {}
            (_, Data::Text(text)) if text.is_empty() => {}
            _ => entry.merge(change),
        }
    }
}

/// Outside the plugins, an empty string leaves the earlier value alone.
fn drop_defaults(table: &mut Item) {
    if let Data::Map(entries) = &mut table.data {
        entries.retain(|_, entry| entry.text() != Some(""));
    }
}

fn too_new(config: &Config) -> Option<Finding> {
    let Config { edition, format, .. } = *config;
    let newest = edition.newest_format();
    if format <= newest {
        return None;
    }
    let reason = format!("containerd {} reads no version above {newest}", edition.series);
    let remedy = format!("write the file in version {newest}, or upgrade containerd");
    Some(edition.if_known(config.at("version").refused(reason)?.remedy(remedy)))
}

/// From version 2, a plugin goes by its full name.
fn short_name(config: &Config) -> Option<Finding> {
    let is_first = config.edition.is_first();
    if is_first && config.format < 2 {
        return None;
    }
    let is_full = |name: &str| {
        if is_first {
            name.starts_with("io.containerd.") && name.split('.').count() >= 4
        } else {
            name.contains('.')
        }
    };
    let listed = PLUGIN_LISTS.into_iter().flat_map(|list| config.at(list).items());
    // containerd 2 passes over the table of a plugin that it does not know.
    let tables = config.at("plugins").entries().filter(|_| is_first);
    let mut names = listed.map(|value| (value.text(), value)).chain(tables);
    let (name, value) = names.find(|(name, _)| !is_full(name))?;
    let refusal = value.refused(format_args!("{name:?} is not a plugin's full name"))?;
    Some(refusal.remedy(format!("write the full name, such as \"{CRI}\"")))
}

/// Drop-ins that nothing imports, and tables of CRI's that are of another version of the config.
pub fn unread(config: &Config, tree: &Tree) -> Vec<Finding> {
    let Config { path, format, .. } = config;
    let loaded: Vec<_> = config.loaded.iter().map(|path| tree.resolve(path)).collect();
    let mut findings = Vec::new();
    for drop_in in tree.glob(DROP_INS) {
        if !loaded.contains(&tree.resolve(&drop_in)) {
            let message = format!("containerd does not read {drop_in}, as no `imports` names it");
            let remedy = format!("add `imports = [\"{DROP_INS}\"]` at the top of {path}");
            findings.push(Ground::Ignored.at(&Origin::whole(&drop_in), message).remedy(remedy));
        }
    }
    let own = config.table_for_admins().replace("plugins/", "");
    for (name, table) in unread_tables(config) {
        let message = format!(
            "containerd passes over these settings of \"{name}\", as it reads its files as version {format}"
        );
        let remedy = format!(
            "give every file the `version` that it is written in, and all the same one; \
             in version {format}, these go under \"{own}\""
        );
        findings.extend(table.found(Ground::Ignored, message).map(|it| it.remedy(remedy)));
    }
    findings
}

fn unread_tables(config: &Config) -> BTreeMap<&str, Value<'_>> {
    let mut tables = BTreeMap::new();
    for (name, table) in config.at("plugins").entries() {
        let unread = match name {
            "cri" | CRI | RUNTIME | IMAGES if name != config.name_of(name_in_full(name)) => {
                table.entries().next()
            }
            CRI if !config.edition.is_first() => {
                table.entries().find(|(key, _)| !migration::SERVER_KEYS.contains(key))
            }
            _ => None,
        };
        tables.extend(unread.map(|(_, value)| (name, value)));
    }
    tables
}

fn name_in_full(name: &str) -> &str {
    if name == "cri" { CRI } else { name }
}
