//! What a plan would write, told without compressing anything.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::plan::Plan;
use super::record::{Recorder, kubernetes_minor};
use crate::base::error::Result;
use crate::base::path::RelativePath;
use crate::base::{digest, text};
use crate::manifest::Record;
use crate::model::{Distro, Series};

pub struct Outline<'a> {
    /// The minor whose channel the packages go to.
    pub minor: Option<Series>,
    pub files: Vec<PlannedFile<'a>>,
}

pub struct PlannedFile<'a> {
    /// In the build folder.
    pub path: RelativePath,
    /// The name that it is published under.
    pub package: &'a str,
    pub distro: &'a Distro,
    pub record: Record,
}

impl<'a> Outline<'a> {
    pub fn of(plan: &'a Plan) -> Result<Self> {
        let blobs = plan.sources.iter().flat_map(|source| source.binaries.values());
        let paths: BTreeSet<_> = blobs.map(|blob| &blob.path).collect();
        let hash = |path| Ok((path, digest::sha256_of(text::open(path)?)?.0));
        let digests: BTreeMap<_, _> =
            paths.into_par_iter().map(|path| hash(path.as_path())).collect::<Result<_>>()?;
        let inputs = plan.input_records(|blob| Ok(digests[blob.path.as_path()].clone()))?;

        let recorder = Recorder::new(&plan.settings, &plan.kubesmith)?;
        let mut files = Vec::new();
        for (set, package) in plan.packages() {
            let input = plan.input_of(package, &inputs)?;
            files.push(PlannedFile {
                path: set.path_of(package)?,
                package: &package.name,
                distro: &set.distro,
                record: recorder.record(input, &set.distro, package, set.rendering_of(package))?,
            });
        }
        Ok(Self { minor: kubernetes_minor(&plan.settings, &inputs), files })
    }

    /// The tables of all the packages that a node would install beside these: what they depend on
    /// and, as kubelet and kubeadm work only together, the rest of their Kubernetes minor.
    pub fn recipes_beside(&self, chosen: &[&PlannedFile<'_>]) -> BTreeSet<&str> {
        let is_of_the_minor =
            |file: &PlannedFile| file.record.minor.is_some() && file.record.subscribes.is_none();
        let has_minor = chosen.iter().any(|file| is_of_the_minor(file));
        let is_chosen = |file: &PlannedFile| chosen.iter().any(|it| it.package == file.package);
        let mut pending: Vec<&PlannedFile> = self
            .files
            .iter()
            .filter(|file| is_chosen(file) || (has_minor && is_of_the_minor(file)))
            .collect();
        let mut recipes = BTreeSet::new();
        let mut needed = BTreeSet::new();
        while let Some(file) = pending.pop() {
            recipes.insert(file.record.recipe.as_str());
            for name in file.record.depends.iter().filter(|name| needed.insert(*name)) {
                pending.extend(self.files.iter().filter(|other| other.package == name));
            }
        }
        recipes
    }
}
