//! What kubelet would refuse or pass over, or what keeps us from telling.

use super::table::{Absence, Table};
use crate::base::error::nearest;
use crate::model::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    UnknownFlag,
    DeprecatedFlag,
    UnknownGate,
    LockedGate,
    DeprecatedGate,
    BadValue,
    ForbiddenLabel,
    BadConfig,
    Ignored,
    Unchecked,
}

#[derive(Clone, Debug)]
pub struct Objection {
    pub ground: Ground,
    pub origin: Origin,
    pub message: String,
    /// Where there is a better one than its rule's.
    pub remedy: Option<String>,
    /// The flag at fault, without its dashes.
    pub flag: Option<String>,
}

impl Ground {
    pub(super) fn at(self, origin: &Origin, message: impl Into<String>) -> Objection {
        let (origin, message) = (origin.clone(), message.into());
        Objection { ground: self, origin, message, remedy: None, flag: None }
    }
}

impl Objection {
    pub(super) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub(super) fn of_flag(self, flag: Option<&str>) -> Self {
        Self { flag: flag.map(str::to_owned), ..self }
    }
}

/// A name that this minor does not know.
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
    pub fn objection(self, ground: Ground, origin: &Origin, table: &Table) -> Objection {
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
