//! Fetches each package of a served repository, and asks whether a node could install it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::contents::Contents;
use super::limits;
use super::listed::Listed;
use super::signature::{issuer_of, untrusted};
use super::visit::{Visit, damage};
use crate::base::error::{Blame, Result};
use crate::base::ui::count;
use crate::format::package_file;
use crate::model::{Arch, Distro, Format, Line, Relation, RelationKind};
use crate::release::gate::{Finding, Rule, TrustedKeys};
use crate::release::sign::{self, Rpm};
use crate::release::solve::{Installable, Universe, misfit, rpm_features};

/// What only the package itself can tell.
#[derive(Default)]
struct Inspection {
    finding: Option<Finding>,
    /// Why the distro's tools cannot install it.
    misfit: Option<String>,
    is_unsigned_rpm: bool,
    /// Those of its files that some package requires. An index need not list them.
    required_paths: Vec<String>,
}

struct Inspector<'a> {
    distro: &'a Distro,
    trusted: &'a TrustedKeys,
    /// The names that any package of the repository depends on.
    required: BTreeSet<&'a str>,
}

pub fn check(visit: &mut Visit<'_>, contents: Contents, supplied: &[Line]) -> Result<()> {
    let Contents { packages, mut listings, other_files, .. } = contents;
    limits::check_pairs(&listings, visit.distro.format)?;
    let needs = listings.iter().flat_map(|listing| listing.of_kind(RelationKind::Depends));
    let inspector = Inspector {
        distro: visit.distro,
        trusted: &visit.gate.trusted,
        required: needs.map(|need| &*need.name).collect(),
    };
    let inspections =
        visit.fetch_all(&packages, |file, copy| inspector.inspect(file, copy.path()))?;
    visit.fetch_all(&other_files, |_, _| Ok(()))?;

    let mut reasons = BTreeMap::new();
    let mut unsigned = 0;
    for (listing, inspection) in listings.iter_mut().zip(inspections) {
        let Inspection { finding, misfit, is_unsigned_rpm, required_paths } =
            inspection.unwrap_or_default();
        visit.checkup.findings.extend(finding);
        unsigned += usize::from(is_unsigned_rpm);
        reasons.extend(misfit.map(|reason| (listing.file.to_string(), reason)));
        let provided = |name| Relation { kind: RelationKind::Provides, name, bound: None };
        listing.relations.extend(required_paths.into_iter().map(provided));
    }
    if unsigned > 0 {
        let reason =
            format!("a node with gpgcheck=1 would refuse {}", count(unsigned, "unsigned rpm"));
        visit.leave_unchecked(Rule::Unsigned, reason);
    }

    let listings = for_known_architectures(visit, listings);
    let universe = Universe { listings: &listings, distro: visit.distro, more: supplied };
    for (reason, blocked) in universe.obstacles() {
        reasons.extend(blocked.iter().map(|listing| (listing.file.to_string(), reason.clone())));
    }
    visit.checkup.findings.extend(uninstallable(reasons));
    Ok(())
}

/// We know what the distro supplies on Kubernetes' architectures only.
fn for_known_architectures(visit: &mut Visit<'_>, listings: Vec<Installable>) -> Vec<Installable> {
    let format = visit.distro.format;
    let is_known =
        |listing: &Installable| Arch::ALL.iter().any(|arch| listing.runs_on(arch.name_in(format)));
    let (known, others): (Vec<_>, Vec<_>) = listings.into_iter().partition(is_known);
    if let Some(first) = others.first() {
        let reason = format!(
            "the dependencies of {} for an architecture that Kubernetes lacks, such as {}",
            count(others.len(), "package"),
            first.arch
        );
        visit.leave_unchecked(Rule::Uninstallable, reason);
    }
    known
}

/// One finding for each reason, with the files that share it.
fn uninstallable(reasons: BTreeMap<String, String>) -> Vec<Finding> {
    let mut files_by_reason = BTreeMap::<String, Vec<String>>::new();
    for (file, reason) in reasons {
        files_by_reason.entry(reason).or_default().push(file);
    }
    let finding = |(reason, files): (String, Vec<String>)| {
        let remedy = "have its publisher add what it needs, or withdraw it";
        let others =
            if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
        let message = format!("{}{others} cannot be installed: {reason}", files[0]);
        Finding { files, ..Finding::new(Rule::Uninstallable, message, remedy) }
    };
    files_by_reason.into_iter().map(finding).collect()
}

impl Inspector<'_> {
    fn inspect(&self, file: &Listed, copy: &Path) -> Result<Inspection> {
        let name = file.name()?;
        match self.read(&name, copy) {
            Err(error) if error.blame == Blame::Input => {
                let reason = error.message.replace(&format!("{}: ", copy.display()), "");
                let finding = damage(
                    &name,
                    &format!("cannot be read: {reason}"),
                    "have its publisher replace it",
                );
                Ok(Inspection { finding: Some(finding), ..Inspection::default() })
            }
            outcome => outcome,
        }
    }

    fn read(&self, name: &str, copy: &Path) -> Result<Inspection> {
        let package = package_file::metadata(copy)?;
        let mut inspection = Inspection::default();
        let mut features = Vec::new();
        match package.format {
            Format::Deb => {}
            Format::Rpm => {
                let mut rpm = Rpm::open(copy)?;
                features = rpm_features(&rpm.metadata).map_err(sign::unreadable)?;
                let paths = rpm.metadata.get_file_paths().map_err(sign::unreadable)?;
                let paths = paths.iter().filter_map(|path| path.to_str());
                inspection.required_paths =
                    paths.filter(|path| self.required.contains(path)).map(str::to_owned).collect();
                inspection.is_unsigned_rpm = !package.extras.signed;
                inspection.finding = self.signature_fault(name, &mut rpm)?;
            }
        }
        inspection.misfit = misfit(&package, &features, self.distro);
        Ok(inspection)
    }

    /// With no trusted key, the index's signer is already listed as unchecked.
    fn signature_fault(&self, name: &str, rpm: &mut Rpm) -> Result<Option<Finding>> {
        let signatures = rpm.header_signatures();
        let Some(first) =
            signatures.first().filter(|_| self.trusted.certificates().next().is_some())
        else {
            return Ok(None);
        };
        let mut fault = untrusted(name, &issuer_of(first));
        for signature in &signatures {
            for certificate in
                self.trusted.certificates().filter(|it| it.issuer(signature).is_some())
            {
                if certificate.verify(signature, rpm.header()?).is_some() {
                    return Ok(None);
                }
                fault = damage(
                    name,
                    "does not match its own signature",
                    "have its publisher sign it again",
                );
            }
        }
        Ok(Some(fault))
    }
}
