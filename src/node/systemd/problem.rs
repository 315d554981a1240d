//! What systemd would complain of in its journal, or pass over in silence.

use crate::model::Origin;

/// A service with more is refused: its files are of some other kind.
pub const MOST_PROBLEMS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The service cannot be loaded or executed.
    Refused,
    /// A line of a unit or drop-in is skipped, in whole or in part.
    IgnoredLine,
    UnknownDirective,
    /// An environment file is skipped, in whole or in part.
    EnvSyntax,
    Export,
    MissingEnvFile,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    pub origin: Origin,
    pub message: String,
    /// False when what is skipped may well not matter.
    pub is_grave: bool,
}

impl ProblemKind {
    pub fn at(self, origin: Origin, message: impl Into<String>) -> Problem {
        Problem { kind: self, origin, message: message.into(), is_grave: true }
    }
}

impl Problem {
    pub fn grave_if(self, is_grave: bool) -> Self {
        Self { is_grave, ..self }
    }
}
