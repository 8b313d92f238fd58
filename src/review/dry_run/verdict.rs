//! The results of a dry run.

use std::sync::Arc;

use serde::Serialize;

use crate::diagnostic::Finding;
use crate::fleet::compliance::{Judgement, SecretFields, Write};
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
    pub(super) fn has_writes(&self) -> bool {
        !self.judgement.writes.is_empty() || self.consequences.iter().any(|it| it.write.is_some())
    }

    pub(super) fn mark_secrets(&mut self, fields: &SecretFields) {
        // A judgement without writes is shared, and must not be copied.
        if !self.judgement.writes.is_empty() {
            for write in &mut Arc::make_mut(&mut self.judgement).writes {
                fields.mark(write);
            }
        }
        for write in self.consequences.iter_mut().flat_map(|it| &mut it.write) {
            fields.mark(write);
        }
    }

    /// The failures that are its reason.
    pub fn causes(&self) -> impl Iterator<Item = &Finding> {
        let failures = self.failures.iter();
        failures.filter(|failure| self.judgement.reason.contains(&failure.message))
    }
}
