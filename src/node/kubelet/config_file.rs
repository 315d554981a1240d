//! The file that `--config` names, and the drop-ins under `--config-dir`.

use super::fields::FieldCheck;
use super::table::Table;
use crate::base::text;
use crate::format::yaml::{self, Data, Item, Unparsed};
use crate::model::{Origin, Series};
use crate::node::systemd::{Inode, Tree};
use crate::node::{Finding, Ground};

const LARGEST: u64 = 1 << 20;
const DEEPEST_FOLDER: usize = 8;
const HEADER: [(&str, &str); 2] =
    [("apiVersion", "kubelet.config.k8s.io/v1beta1"), ("kind", "KubeletConfiguration")];
const ADD_HEADER: &str = "begin the file with `apiVersion: kubelet.config.k8s.io/v1beta1` and \
    `kind: KubeletConfiguration`";

/// From this minor, drop-ins are merged as JSON patches, and decoded only then.
const PATCHES: Series = Series(1, 29);
/// From this minor, a drop-in's header must name KubeletConfiguration, and not just any kind.
const HEADED_DROP_INS: Series = Series(1, 32);
/// Before this minor, a patch is laid over Go's names for the fields, so its null finds nothing to delete.
const DELETING_NULLS: Series = Series(1, 32);

/// Each method gives `None` where kubelet, or we, could not load the files.
pub struct ConfigFiles<'a> {
    pub tree: &'a Tree<'a>,
    pub table: &'a Table,
    pub findings: &'a mut Vec<Finding>,
}

impl ConfigFiles<'_> {
    pub fn main(&mut self, path: &str) -> Option<Item> {
        let root = self.read(path, false)?;
        Some(self.keep_known(root, false))
    }

    /// All of them, merged in order.
    pub fn drop_ins(&mut self, folder: &str) -> Option<Item> {
        let paths = self.tree.attempt(|tree| walk(tree, folder.trim_end_matches('/'), 0));
        let paths = paths.map_err(|error| self.unread(folder, error.message)).ok()?;
        let is_patch = self.table.minor >= PATCHES;
        let mut merged = Item::empty_map(Origin::whole(folder));
        for path in &paths {
            if path.ends_with(".conf") {
                merged.merge(self.read(path, is_patch)?);
            } else if [".yaml", ".yml", ".json"].iter().any(|ending| path.ends_with(ending)) {
                let message = format!("{path} is not read, as its name does not end in .conf");
                let finding = Ground::Ignored.at(&Origin::whole(path), message);
                self.findings.push(finding.remedy("rename it to end in .conf"));
            }
        }
        let mut known = self.keep_known(merged, is_patch);
        if is_patch && self.table.minor < DELETING_NULLS {
            drop_nulls(&mut known);
        }
        Some(known)
    }

    fn keep_known(&mut self, root: Item, is_patch: bool) -> Item {
        FieldCheck { table: self.table, is_patch, findings: self.findings }.keep_known(root)
    }

    fn unread(&mut self, path: &str, reason: String) {
        let message = format!("kubelet's settings, as {reason}");
        self.findings.push(Ground::Unchecked.at(&Origin::whole(path), message));
    }

    fn read(&mut self, path: &str, is_patch: bool) -> Option<Item> {
        if matches!(self.tree.attempt(|it| it.node(path)), Ok(Some(Inode::File { size, .. })) if size > LARGEST)
        {
            let limit = indicatif::HumanBytes(LARGEST);
            self.tree.refuse(format_args!("{path} is larger than the limit of {limit}"));
            return None;
        }
        let bytes = self.tree.attempt(|tree| tree.bytes(path, LARGEST));
        let bytes = bytes.map_err(|error| self.unread(path, error.message)).ok()?;
        self.tree.spend(bytes.as_ref().map_or(0, Vec::len)).then_some(())?;
        self.parse(path, bytes, is_patch).map_err(|finding| self.findings.extend(finding)).ok()
    }

    fn parse(
        &mut self,
        path: &str,
        bytes: Option<Vec<u8>>,
        is_patch: bool,
    ) -> Result<Item, Option<Finding>> {
        let whole = Origin::whole(path);
        let refusal = |origin: &Origin, fault: &str| {
            Ground::BadConfig.at(origin, format!("kubelet cannot load {path}: {fault}"))
        };
        let bytes = bytes.ok_or_else(|| refusal(&whole, "it is not a file"))?;
        let text = text::decode(&bytes)
            .map_err(|error| refusal(&whole, &error.message).remedy("save it as UTF-8"))?;
        let parsed = match bytes.trim_ascii_start().starts_with(b"{") {
            false => yaml::parse(path, &text),
            true if is_patch => yaml::parse_json(path, &text).and(yaml::parse(path, &text)),
            true => yaml::parse_json(path, &text),
        };
        let parsed = parsed.map_err(|unparsed| match unparsed {
            Unparsed::Malformed(origin, reason) => Some(refusal(&origin, &reason)),
            Unparsed::Doubtful(origin, reason) => {
                let message =
                    format!("kubelet's settings, as only a lenient parser takes this: {reason}");
                Some(Ground::Unchecked.at(&origin, message))
            }
            Unparsed::PastLimit(limit) => {
                self.tree.refuse(format_args!("{path} is past the limit of {limit}"));
                None
            }
        })?;
        let Item { data: Data::Map(mut fields), origin } = parsed.root else {
            return Err(Some(refusal(&whole, "it holds no fields").remedy(ADD_HEADER)));
        };
        for (key, wanted) in HEADER {
            let takes_any = is_patch && self.table.minor < HEADED_DROP_INS;
            let is_it = |name: &str| name == key || (!is_patch && name.eq_ignore_ascii_case(key));
            let written = fields.extract_if(.., |name, _| is_it(name)).last();
            match written.map(|(_, given)| given) {
                Some(given) if given.text().is_some_and(|it| it == wanted || takes_any) => {}
                Some(given) => {
                    let finding = refusal(&given.origin, &format!("its {key} is not {wanted}"));
                    return Err(Some(finding.remedy(format!("write `{key}: {wanted}`"))));
                }
                None => {
                    return Err(Some(
                        refusal(&whole, &format!("it has no {key}")).remedy(ADD_HEADER),
                    ));
                }
            }
        }
        for (key, origin) in parsed.replaced {
            let finding = match is_patch {
                true => refusal(&origin, &format!("{key} is given twice")),
                false => Ground::Ignored
                    .at(&origin, format!("{key} is given again, and only the last counts")),
            };
            self.findings.push(finding.remedy("keep one of the two"));
        }
        Ok(Item { data: Data::Map(fields), origin })
    }
}

/// Every file below a folder, in the order of their names. Like kubelet, it follows no link to a folder.
fn walk(tree: &Tree, path: &str, depth: usize) -> Vec<String> {
    if tree.entry(path) != Some(Inode::Folder) {
        return vec![path.to_owned()];
    }
    if depth == DEEPEST_FOLDER {
        tree.refuse(format_args!("{path} is past the limit of {DEEPEST_FOLDER} nested folders"));
    }
    tree.names(path)
        .iter()
        .flat_map(|name| walk(tree, &format!("{path}/{name}"), depth + 1))
        .collect()
}

fn drop_nulls(item: &mut Item) {
    if let Data::Map(entries) = &mut item.data {
        entries.retain(|_, entry| !matches!(entry.data, Data::Null));
        entries.values_mut().for_each(drop_nulls);
    }
}
