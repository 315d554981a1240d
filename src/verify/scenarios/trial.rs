//! One scenario's run on one target.

use std::cell::RefCell;
use std::rc::Rc;

use super::aftermath::Aftermath;
use super::node::Node;
use crate::verify::host::Host;
use crate::verify::host::image::HostImage;
use crate::verify::host::lab::Lab;
use crate::verify::outcome::{Check, Stop};
use crate::verify::select::expected::{Expected, Kubelet};
use crate::verify::select::packages::PackageFile;
use crate::verify::select::target::Target;

/// A target that has a host, and whose packages have been read.
pub struct Subject {
    pub target: Target,
    pub image: HostImage,
    pub expected: Expected,
}

impl Subject {
    pub fn new(target: Target, image: HostImage) -> Self {
        Self { expected: Expected::of(&target), target, image }
    }
}

pub struct Trial<'a> {
    lab: &'a Lab,
    pub subject: &'a Subject,
    purpose: String,
    notes: RefCell<Vec<String>>,
    pub aftermath: Rc<Aftermath>,
}

impl<'a> Trial<'a> {
    pub fn new(lab: &'a Lab, subject: &'a Subject, scenario: &str) -> Self {
        let purpose = format!("{}-{scenario}", subject.target.distro.id);
        Self { lab, subject, purpose, notes: RefCell::default(), aftermath: Rc::default() }
    }

    pub fn run(&self, steps: fn(&Trial) -> Check) -> Check {
        self.aftermath.judge(steps(self))
    }

    pub fn packages(&self) -> &'a [PackageFile] {
        &self.subject.target.packages
    }

    pub fn boot(&self) -> Check<Node<'a>> {
        Ok(self.node(Host::boot(self.lab, &self.subject.image, &self.purpose)?))
    }

    pub fn unbooted(&self) -> Check<Node<'a>> {
        Ok(self.node(Host::unbooted(self.lab, &self.subject.image, &self.purpose)?))
    }

    fn node(&self, mut host: Host<'a>) -> Node<'a> {
        host.limit += self.subject.expected.kubelet.as_ref().map(|it| it.delay).unwrap_or_default();
        Node::new(host, &self.subject.target, Rc::clone(&self.aftermath))
    }

    pub fn kubelet(&self) -> Check<&'a Kubelet> {
        let absent = || Stop::NotApplicable("no package holds kubelet".to_owned());
        self.subject.expected.kubelet.as_ref().ok_or_else(absent)
    }

    /// Says in the report what a pass does not cover.
    pub fn note(&self, note: impl Into<String>) {
        self.notes.borrow_mut().push(note.into());
    }

    pub fn into_note(self) -> Option<String> {
        Some(self.notes.into_inner().join("; ")).filter(|note| !note.is_empty())
    }
}
