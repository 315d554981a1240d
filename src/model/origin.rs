//! Where on a node something is written.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

/// A file on the node and, where one line is meant, that line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Origin {
    #[serde(serialize_with = "as_str")]
    pub file: Arc<str>,
    pub line: Option<u32>,
}

fn as_str<S: serde::Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl Origin {
    pub fn whole(file: &str) -> Self {
        Self { file: file.into(), line: None }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}
