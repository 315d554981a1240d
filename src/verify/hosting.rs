//! Settles on an engine that can boot a host, and finds each target its image there.

use super::host::image::{HostImage, HostSpec};
use super::host::lab::Lab;
use super::host::{Host, interrupt};
use super::outcome::LeftOut;
use super::request::Request;
use super::scenarios::trial::Subject;
use super::select::Choice;
use super::select::target::{self, Target};
use crate::base::error::Result;

pub struct Hosting {
    lab: Lab,
    hosted: Vec<(Target, HostImage)>,
    left_out: Vec<LeftOut>,
}

impl Hosting {
    /// Docker takes the place of a Podman that cannot boot, unless a flag asked for Podman.
    pub fn arrange(lab: Lab, request: &Request, targets: &[Target]) -> Result<Self> {
        let first = Self::in_lab(lab, &request.choice, targets)?;
        let Err(obstacle) = first.try_boot() else {
            return Ok(first);
        };
        interrupt::check()?;
        let other = if request.engine.is_none() { first.lab.with_other_engine() } else { None };
        let Some(other) = other else {
            return Err(obstacle);
        };
        other.ui.warn(format_args!("trying {}, as {obstacle}", other.engine.name()));
        let second = Self::in_lab(other, &request.choice, targets)?;
        second.try_boot().map(|()| second)
    }

    /// A target with no host is left out, so that the others still run. One that a flag asked for ends the run at once.
    fn in_lab(lab: Lab, choice: &Choice, targets: &[Target]) -> Result<Self> {
        let is_native = |target: &Target| target.arch == lab.engine.arch();
        let has_native =
            Vec::from_iter(targets.iter().filter(|it| is_native(it)).map(|it| &it.distro.id));
        let (mut hosted, mut left_out) = (Vec::new(), Vec::new());
        for target in targets {
            let id = &target.distro.id;
            let is_named = choice.names_distros() || lab.options.images.contains_key(id);
            // A distro needs one host, and not one for every architecture.
            let is_whole_distro = is_native(target) || !has_native.contains(&id);
            let is_arch_named = !is_native(target) && choice.arches.contains(&target.arch);
            let is_required = is_arch_named || (is_named && is_whole_distro);
            match lab.host_image(&HostSpec::of(target)) {
                Ok(image) => hosted.push((target.clone(), image)),
                Err(error) if is_required => {
                    return Err(error.context(format!("no host for {}", target.label)));
                }
                Err(error) => {
                    let gap = LeftOut::new(&target.label, format!("no host: {error}"));
                    left_out.push(LeftOut { is_whole_distro, ..gap });
                }
            }
            interrupt::check()?;
        }
        Ok(Self { lab, hosted, left_out })
    }

    /// Whether a rootless engine may give systemd its cgroups depends on how the user logged in,
    /// and only a boot tells.
    fn try_boot(&self) -> Result<()> {
        let engine = &self.lab.engine;
        let Some((_, image)) = self.hosted.first().filter(|_| engine.is_rootless()) else {
            return Ok(());
        };
        Host::boot(&self.lab, image, "trial").map(|host| drop(host.never_kept())).map_err(|error| {
            error.context(format_args!("rootless {} boots no host", engine.name()))
        })
    }

    pub fn into_subjects(mut self, left_out: &mut Vec<LeftOut>) -> Result<(Lab, Vec<Subject>)> {
        left_out.append(&mut self.left_out);
        target::unpack(self.hosted.iter_mut().map(|(target, _)| target), &self.lab.ui)?;
        let subjects = self.hosted.into_iter().map(|(target, image)| Subject::new(target, image));
        Ok((self.lab, subjects.collect()))
    }
}
