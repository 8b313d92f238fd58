//! Limits on how far a small text may expand.

use super::node::Node;
use crate::diagnostic::{Code, Diagnostic, Result, Span};

/// How deeply collections may nest.
pub const MAX_DEPTH: usize = 200;

/// How many values the aliases of one file, or the copies of one JSON patch, may add.
const MAX_EXPANSION: usize = 1_000_000;

/// How much more may be copied. Copies share memory, but writing them out does not.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_EXPANSION)
    }
}

impl Budget {
    pub(super) fn spent(&self) -> usize {
        MAX_EXPANSION - self.0
    }

    /// Pays for one more copy of `node` below `depth` collections. Long and deeply indented values
    /// cost more.
    pub fn charge(&mut self, node: &Node, depth: usize) -> Result<()> {
        let keys: usize = node.entries().iter().map(|entry| entry.key.len()).sum();
        let lines = 1 + node.text().bytes().filter(|&byte| byte == b'\n').count();
        let cost = 1 + (keys + node.text().len() + lines * depth * 4) / 64;
        if cost > self.0 {
            let message = format!("copies expand to more than {MAX_EXPANSION} values");
            return Err(Code::LimitExceeded.at(Span::NONE, message));
        }
        self.0 -= cost;
        if depth > MAX_DEPTH {
            return Err(too_deep(Span::NONE));
        }
        for child in node.children() {
            self.charge(child, depth + 1)?;
        }
        Ok(())
    }
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Code::LimitExceeded.at(
        span,
        format!("values are nested more than {MAX_DEPTH} deep"),
    )
}
