//! The `$patch` key of a strategic merge patch. Follows `determineSmpDirective` (kustomize v5.8.1).

use crate::diagnostic::{Code, Result, did_you_mean};
use crate::yaml::Node;

pub(super) const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PatchDirective {
    Merge,
    Replace,
    Delete,
}

impl PatchDirective {
    /// What a mapping's `$patch` asks for.
    pub fn of(patch: Option<&Node>) -> Result<Self> {
        let Some(word) = patch.and_then(|patch| patch.get(DIRECTIVE)) else {
            return Ok(Self::Merge);
        };
        match word.text() {
            "merge" => Ok(Self::Merge),
            "replace" => Ok(Self::Replace),
            "delete" => Ok(Self::Delete),
            other => Err(Code::InvalidPatch
                .at(
                    word.span,
                    format!("unknown directive `{DIRECTIVE}: {other}`"),
                )
                .help(did_you_mean(other, &["merge", "replace", "delete"]))),
        }
    }
}
