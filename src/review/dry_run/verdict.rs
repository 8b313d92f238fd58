//! The results of a dry run.

use std::sync::Arc;

use serde::Serialize;

use crate::diagnostic::Finding;
use crate::fleet::compliance::{Judgement, Write};
use crate::yaml::Text;

/// One template on one cluster.
pub struct Verdict {
    /// Empty if there is only one.
    pub build: Text,
    pub cluster: Text,
    /// `namespace/name`, or the name alone if it has no namespace.
    pub policy: String,
    pub kind: Text,
    pub template: Text,
    /// `None` if the action is not known.
    pub is_enforced: Option<bool>,
    pub judgement: Arc<Judgement>,
    /// Where and why its templates fail, whether or not that decides the verdict.
    pub failures: Vec<Finding>,
    pub consequences: Vec<Consequence>,
}

/// Something that happens to a template once the enforced ones of its cluster have written.
pub struct Consequence {
    pub kind: ConsequenceKind,
    pub is_certain: bool,
    pub text: String,
    pub write: Option<Write>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConsequenceKind {
    Starts,
    Waits,
    Writes,
    Deletes,
    Prunes,
    /// It gets another verdict.
    Turns,
}

impl Verdict {
    /// The failures that are its reason.
    pub fn causes(&self) -> impl Iterator<Item = &Finding> {
        let failures = self.failures.iter();
        failures.filter(|failure| self.judgement.reason.contains(&failure.message))
    }
}
