//! Why building in process ends early.

use crate::diagnostic::{Code, Diagnostic, Span};

#[derive(Clone, Debug)]
pub enum Stop {
    /// kustomize would fail too.
    Error(Diagnostic),
    /// Only the real program knows the result.
    HandOver(Reason),
}

/// The feature that needs the real kustomize, and where it is written.
#[derive(Clone, Debug)]
pub struct Reason {
    pub span: Span,
    pub what: String,
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

/// A mistake in a kustomization, on which kustomize would fail too.
pub(super) fn invalid<T>(span: Span, message: impl Into<String>, help: &str) -> Result<T, Stop> {
    let error = Code::InvalidKustomization.at(span, message);
    Err(error.help(help).into())
}

pub(super) fn hand_over<T>(span: Span, what: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::HandOver(Reason {
        span,
        what: what.into(),
    }))
}
