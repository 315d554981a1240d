//! Light copies of the packages, for the scenarios that judge scripts and units, and never run a real program.
//!
//! A copy differs from its package only in that each large program is a stub. Unpacking those programs on every host
//! would take longer than all else together.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use tempfile::TempDir;

use super::trial::Subject;
use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::format::entries::is_large_program;
use crate::format::package_file;
use crate::model::KUBELET_UNIT;
use crate::verify::host::script;
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::{active, with_dependencies};

/// The most that a package's other files may add up to, since its copy is made in memory.
const REMAINDER_LIMIT: u64 = 16 << 20;

pub struct LightCopies {
    /// The same as the real one, but for the paths of its packages.
    pub subject: Subject,
    names: BTreeSet<String>,
    _folder: TempDir,
}

impl LightCopies {
    /// `None` when no package would gain from one.
    pub fn of(subject: &Subject, ui: &Ui) -> Result<Option<Self>> {
        let folder = tempfile::Builder::new().prefix("kubesmith-light-").tempdir()?;
        let mut target = subject.target.clone();
        let heavy = [&subject.target.packages, &subject.target.previous].map(|set| heavy(set));
        let files = target.packages.iter_mut().chain(&mut target.previous);
        let files =
            Vec::from_iter(files.filter(|file| heavy.iter().any(|it| it.contains(&&**file))));

        let copied = files.into_par_iter().enumerate().filter_map(|(number, file)| {
            let copy = folder.path().join(number.to_string());
            if let Err(error) = write_copy(file, &copy) {
                ui.detail(format_args!("{} has no light copy: {error}", file.path.display()));
                return None;
            }
            file.path = copy;
            Some(file.name().to_owned())
        });
        let names = BTreeSet::from_par_iter(copied);
        if names.is_empty() {
            return Ok(None);
        }
        let subject = Subject::new(target, subject.image.clone());
        Ok(Some(Self { subject, names, _folder: folder }))
    }

    /// For the report.
    pub fn describe(&self) -> String {
        let names = Vec::from_iter(self.names.iter().map(String::as_str)).join(", ");
        format!("light copies of {names}, with stubs for their large programs")
    }
}

fn write_copy(file: &PackageFile, copy: &Path) -> Result<()> {
    let stub = script!("stub").as_bytes();
    let mut out = fs_err::File::create(copy)?;
    package_file::write_light(&file.path, file.package.format, stub, &mut out)
}

/// Those that scenarios install, that are mostly programs, and that no other service than kubelet will run.
fn heavy(set: &[PackageFile]) -> Vec<&PackageFile> {
    let has_other_service =
        |file: &PackageFile| file.units().any(|unit| unit.path.name() != KUBELET_UNIT);
    let serving = with_dependencies(set, has_other_service);
    let mut files = active(set);
    files.retain(|file| !serving.contains(file) && is_mostly_programs(file));
    files
}

fn is_mostly_programs(file: &PackageFile) -> bool {
    let mut has_program = false;
    let mut remainder = 0;
    for entry in file.files() {
        let size = entry.content().map_or(0, |content| content.size());
        if is_large_program(entry.mode, size) {
            has_program = true;
        } else {
            remainder += size;
        }
    }
    has_program && remainder <= REMAINDER_LIMIT
}
