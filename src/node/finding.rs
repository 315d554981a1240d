//! What a program on a node would refuse or pass over, or what keeps us from telling.

use crate::model::Origin;

/// What kind of thing was found. Lint's table gives each kind to a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// systemd cannot load or execute the service.
    Refused,
    /// A line of a unit or drop-in is skipped, in whole or in part.
    IgnoredLine,
    UnknownDirective,
    /// An environment file is skipped, in whole or in part.
    EnvSyntax,
    Export,
    MissingEnvFile,
    UnknownFlag,
    DeprecatedFlag,
    UnknownGate,
    LockedGate,
    DeprecatedGate,
    BadValue,
    ForbiddenLabel,
    /// A program cannot load one of its files.
    BadConfig,
    /// A file that a program needs is not there.
    MissingFile,
    /// A certificate has run out.
    Expired,
    /// A program passes over a setting.
    Ignored,
    /// We cannot tell what the program does.
    Unchecked,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub ground: Ground,
    pub origin: Origin,
    pub message: String,
    /// False when it may well do no harm.
    pub is_grave: bool,
    /// Where there is a better one than its rule's.
    pub remedy: Option<String>,
    /// The flag of kubelet's that is at fault, without its dashes.
    pub flag: Option<String>,
}

impl Ground {
    pub fn at(self, origin: &Origin, message: impl Into<String>) -> Finding {
        Finding {
            ground: self,
            origin: origin.clone(),
            message: message.into(),
            is_grave: true,
            remedy: None,
            flag: None,
        }
    }
}

impl Finding {
    /// A guess at what a name was meant to be costs a search, and a report shows only the first findings.
    pub const MOST_WITH_GUESSES: usize = 100;

    pub fn grave_if(self, is_grave: bool) -> Self {
        Self { is_grave, ..self }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn of_flag(self, flag: Option<&str>) -> Self {
        Self { flag: flag.map(str::to_owned), ..self }
    }
}
