//! Diagnostics with their places worked out, ready to show.

use std::fmt;

use compact_str::CompactString;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::code::{Code, Severity};
use super::placeholder;
use super::report::{Diagnostic, Report};
use super::source::{Location, Sources};
use super::span::Span;

/// A located diagnostic. Its fields are those of `check --format json`.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    #[serde(flatten)]
    pub location: Option<Location>,
    #[serde(skip)]
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<RelatedPlace>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<CompactString>,
    #[serde(skip)]
    pub policies: Vec<String>,
}

/// Another place that bears on a finding.
#[derive(Clone, Debug, Serialize)]
pub struct RelatedPlace {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

impl Report {
    /// Each distinct diagnostic with its place: errors first, then by file and line.
    pub fn findings(&self, sources: &Sources) -> Vec<Finding> {
        self.findings_if(sources, |_| true)
    }

    /// The same for some of them. One that is left out does not stand for its like.
    pub fn findings_if(
        &self,
        sources: &Sources,
        is_shown: impl Fn(&Finding) -> bool,
    ) -> Vec<Finding> {
        let mut causes = FxHashSet::default();
        let mut said = FxHashSet::default();
        let mut findings = Vec::new();
        for diagnostic in self.iter() {
            let finding = Finding::new(diagnostic, sources);
            if !is_shown(&finding)
                || (diagnostic.details.is_said_once
                    && !causes.insert((diagnostic.code, &diagnostic.message)))
            {
                continue;
            }
            // One file may have been read twice, so places are compared, and not spans.
            if said.insert((finding.code, finding.location.clone(), &diagnostic.message)) {
                findings.push(finding);
            }
        }
        findings.sort_by(|a, b| (a.severity, &a.location).cmp(&(b.severity, &b.location)));
        placeholder::say_once(&mut findings, sources);
        findings
    }
}

impl Finding {
    pub fn new(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let mut related = Vec::new();
        for (span, message) in &diagnostic.details.related {
            if let Some(location) = sources.location(*span) {
                related.push(RelatedPlace {
                    location,
                    message: message.clone(),
                });
            }
        }
        Self {
            severity: diagnostic.code.severity(),
            code: diagnostic.code,
            location: sources.location(diagnostic.span),
            span: diagnostic.span,
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            related,
            clusters: diagnostic.details.clusters.clone(),
            policies: diagnostic.details.policies.clone(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The finding's own place and the related ones.
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let related = self.related.iter_mut().map(|related| &mut related.location);
        self.location.iter_mut().chain(related)
    }

    /// The cause, the related places and the advice as one text.
    pub fn explanation(&self) -> String {
        let mut text = self.message.clone();
        for related in &self.related {
            text += &format!(" ({related})");
        }
        if let Some(help) = &self.help {
            text += &format!("; {help}");
        }
        text
    }
}

impl fmt::Display for RelatedPlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.location, self.message)
    }
}

/// The finding on one line: `file:line:column: cause; advice [code]`.
impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        write!(formatter, "{} [{}]", self.explanation(), self.code.name())
    }
}
