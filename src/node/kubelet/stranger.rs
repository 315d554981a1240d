//! A flag, gate or field that a minor does not know.

use super::table::{Absence, Table};
use crate::base::error::nearest;
use crate::model::Origin;
use crate::node::{Finding, Ground};

pub(super) struct Stranger<'a> {
    /// Such as "flag".
    pub kind: &'a str,
    /// What is written before the name.
    pub prefix: &'a str,
    pub name: &'a str,
    pub absence: Option<Absence>,
    pub known: Vec<&'a str>,
}

impl Stranger<'_> {
    pub fn finding(self, ground: Ground, origin: &Origin, table: &Table) -> Finding {
        let Self { kind, prefix, name, absence, known } = self;
        let lacks = format!("kubelet {} has no {kind} {prefix}{name}", table.minor);
        match (absence, nearest(name, &known)) {
            (Some(Absence::RemovedIn(minor)), _) => {
                ground.at(origin, format!("{lacks}: it was removed in {minor}")).remedy("delete it")
            }
            (Some(Absence::AddedIn(minor)), _) => ground
                .at(origin, format!("{lacks}: it came in {minor}"))
                .remedy(format!("delete it until kubelet is {minor} or later")),
            (None, Some(near)) => {
                ground.at(origin, lacks).remedy(format!("did you mean `{prefix}{near}`?"))
            }
            (None, None) => ground.at(origin, lacks),
        }
    }
}
