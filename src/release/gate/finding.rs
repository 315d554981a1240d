//! The gate's rules by name, and what they report.

use std::collections::BTreeMap;
use std::fmt;

use clap::ValueEnum;
use serde::Serialize;

use crate::base::error::Error;
use crate::base::path::RelativePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The repository is not signed
    Unsigned,
    /// No trusted key has signed the repository, or its channels have different keys
    UntrustedKey,
    /// A package cannot be installed from its channel
    Uninstallable,
    /// A channel that is named for one Kubernetes minor holds another's packages
    WrongMinor,
    /// Subscribers would be cut off, or moved to another channel
    StrandsNodes,
    /// An apt repository in a bucket has no InRelease
    NoInrelease,
    /// `verify` has failed a package
    FailedVerify,
    /// A channel of `require-verified` holds a package that has not passed `verify`
    Unverified,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// `None` for damage, which no `--allow` lets pass.
    pub rule: Option<Rule>,
    pub message: String,
    pub remedy: Option<String>,
    /// Those at fault, if it is not the whole repository.
    pub files: Vec<String>,
}

impl Finding {
    pub fn new(rule: Rule, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            rule: Some(rule),
            message: message.into(),
            remedy: Some(remedy.into()),
            files: Vec::new(),
        }
    }

    /// The rule and the message.
    pub fn headline(&self) -> String {
        match self.rule {
            Some(rule) => format!("{rule}: {}", self.message),
            None => self.message.clone(),
        }
    }

    /// One finding for each problem, with the files that share it.
    pub(super) fn gather(breaches: Vec<Breach>) -> Vec<Self> {
        let mut files_by_problem = BTreeMap::<_, Vec<String>>::new();
        for Breach { rule, file, problem, remedy, .. } in breaches {
            let files = files_by_problem.entry((rule, problem, remedy)).or_default();
            files.extend(file.map(|file| file.to_string()));
        }
        let mut findings = Vec::new();
        for ((rule, problem, remedy), files) in files_by_problem {
            let message = match &files[..] {
                [] => problem,
                [file] => format!("{file} {problem}"),
                [file, others @ ..] => format!("{file} and {} more {problem}", others.len()),
            };
            findings.push(Self { files, ..Self::new(rule, message, remedy) });
        }
        findings
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self { rule: None, message: error.message, remedy: error.help, files: Vec::new() }
    }
}

/// One line, for a warning.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

/// What a rule could not tell.
#[derive(Debug, Serialize)]
pub struct Unchecked {
    pub rule: Rule,
    pub reason: String,
}

/// A finding that stopped a run.
#[derive(Debug, Serialize)]
pub struct Refusal {
    /// That of the repository in its store. `None` if it is about the whole run.
    pub path: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

/// A rule's word on one file, or on the whole repository.
pub struct Breach {
    pub rule: Rule,
    /// Tells this problem from the rule's others, however their words change between two states.
    pub kind: String,
    pub file: Option<RelativePath>,
    /// With a file, it goes on from that file's name, and must suit several files too.
    pub problem: String,
    pub remedy: String,
    /// One that may do no harm fails `channel check`, and is only a warning for a write.
    pub is_certain: bool,
}

impl Breach {
    pub fn new(rule: Rule, file: Option<&RelativePath>, problem: String, remedy: String) -> Self {
        Self { rule, kind: String::new(), file: file.cloned(), problem, remedy, is_certain: true }
    }

    pub fn of_kind(self, kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), ..self }
    }

    pub fn in_doubt(self) -> Self {
        Self { is_certain: false, ..self }
    }

    /// The same in two states if the later one has only inherited it.
    pub fn identity(&self) -> (Rule, &str, Option<&RelativePath>, bool) {
        (self.rule, &self.kind, self.file.as_ref(), self.is_certain)
    }
}
