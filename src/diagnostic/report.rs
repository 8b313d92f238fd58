//! Diagnostics, and collections of them.

use compact_str::CompactString;

use super::code::{Code, Severity};
use super::span::Span;

/// A result whose error says where the input is wrong.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// One error or warning. Every command reports through this type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub code: Code,
    pub span: Span,
    /// The cause.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
    /// Boxed, to keep small the many results that may hold a diagnostic.
    pub details: Box<Details>,
}

/// What only some diagnostics have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Details {
    /// Other places that bear on the diagnostic, each with what is there.
    pub related: Vec<(Span, String)>,
    /// The clusters on which the diagnostic holds, sorted; empty if it does not depend on the
    /// cluster.
    pub clusters: Vec<CompactString>,
    /// The policies that the diagnostic is about, as `namespace/name`.
    pub policies: Vec<String>,
    /// The kind of the object that a build fails on, if the failure is about one object.
    pub object_kind: Option<CompactString>,
    /// Whether the message names one cause with many places, of which only the first is to be
    /// shown.
    pub is_said_once: bool,
}

impl Code {
    /// A diagnostic of this code.
    pub fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            code: self,
            span,
            message: message.into(),
            help: None,
            details: Box::default(),
        }
    }
}

impl Diagnostic {
    /// Adds what to write instead.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Adds a related place, unless that is in no source or is the diagnostic's own.
    pub fn related(mut self, span: Span, what: impl Into<String>) -> Self {
        if span != Span::NONE && span != self.span {
            self.details.related.push((span, what.into()));
        }
        self
    }

    pub fn on_clusters(mut self, clusters: Vec<CompactString>) -> Self {
        self.details.clusters = clusters;
        self
    }

    pub fn about_policies(mut self, policies: Vec<String>) -> Self {
        self.details.policies = policies;
        self
    }

    pub fn about_kind(mut self, kind: &str) -> Self {
        self.details.object_kind = Some(kind.into());
        self
    }

    /// Marks the message as a whole cause, to be shown once however many places lead to it.
    pub fn said_once(mut self) -> Self {
        self.details.is_said_once = true;
        self
    }

    /// Points at `span`, unless the diagnostic has a place already.
    pub fn or_at(self, span: Span) -> Self {
        Self {
            span: self.span.or(span),
            ..self
        }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

/// The diagnostics of a piece of work, so that one run can show every independent mistake.
#[derive(Clone, Debug, Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// The result of some work, and what it reported.
    pub fn gather<T>(work: impl FnOnce(&mut Report) -> T) -> (T, Report) {
        let mut report = Report::default();
        (work(&mut report), report)
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn append(&mut self, other: Report) {
        self.diagnostics.extend(other.diagnostics);
    }

    /// The value of a result, recording its error if it has none.
    pub fn accept<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    pub fn first_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|each| each.is_error())
    }

    pub fn has_errors(&self) -> bool {
        self.first_error().is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Diagnostic> {
        self.diagnostics.iter_mut()
    }

    pub fn retain(&mut self, keep: impl FnMut(&Diagnostic) -> bool) {
        self.diagnostics.retain(keep);
    }

    /// Drops the warnings that have one of these codes. Errors cannot be silenced.
    pub fn silence(&mut self, codes: &[Code]) {
        self.diagnostics
            .retain(|diagnostic| diagnostic.is_error() || !codes.contains(&diagnostic.code));
    }
}

impl From<Diagnostic> for Report {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostics: vec![diagnostic],
        }
    }
}
