//! Errors and warnings as data.
//!
//! A [`Diagnostic`] is cheap and points at a [`Span`]. [`Sources::locate`] turns it into a [`Finding`], which has a
//! file, a line and a column and is ready to show.

mod code;
mod secrets;
mod source;
mod suggest;

pub use code::{Code, Severity};
pub use source::{Finding, Location, Related, Source, Sources, Span, Spanned};
pub use suggest::{Names, closest, did_you_mean, or_list};

use compact_str::CompactString;
use rustc_hash::FxHashSet;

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
    /// Other places that bear on it, each with what is there.
    pub related: Vec<(Span, String)>,
    /// The clusters on which it holds, sorted; empty if it does not depend on the cluster.
    pub clusters: Vec<CompactString>,
    /// The policies that it is about, as `namespace/name`.
    pub policies: Vec<String>,
    /// Whether the message names one cause with many places, of which only the first is to be shown.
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

    /// Adds another place that bears on it, unless nobody wrote that.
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
    /// What another process found and located.
    adopted: Vec<Finding>,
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
        self.adopt(other.adopted);
    }

    pub fn adopt(&mut self, findings: Vec<Finding>) {
        self.adopted.extend(findings);
    }

    /// The value of a result, recording its error if it has none.
    pub fn accept<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
            || self.adopted.iter().any(Finding::is_error)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Diagnostic> {
        self.diagnostics.iter_mut()
    }

    /// Drops the warnings that have one of these codes. Errors cannot be silenced.
    pub fn silence(&mut self, codes: &[Code]) {
        self.diagnostics
            .retain(|diagnostic| diagnostic.is_error() || !codes.contains(&diagnostic.code));
    }

    /// Each distinct diagnostic with its place: errors first, then by file and line.
    pub fn findings(&self, sources: &Sources) -> Vec<Finding> {
        let mut causes = FxHashSet::default();
        let mut findings = Vec::new();
        for diagnostic in &self.diagnostics {
            if !diagnostic.details.is_said_once
                || causes.insert((diagnostic.code, &diagnostic.message))
            {
                findings.push(sources.locate(diagnostic));
            }
        }
        findings.extend_from_slice(&self.adopted);
        findings.sort_by(|a, b| (a.severity, &a.location).cmp(&(b.severity, &b.location)));
        // One file can be read twice, by this process and by a plugin, so its places are compared and not its spans.
        let mut seen = FxHashSet::default();
        findings.retain(|finding| seen.insert(finding.to_string()));
        findings
    }
}

impl From<Diagnostic> for Report {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostics: vec![diagnostic],
            adopted: Vec::new(),
        }
    }
}
