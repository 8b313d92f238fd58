//! The texts that were read, and positions in them.

use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, OnceLock};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Code, Diagnostic, Severity, secrets};

/// Longer lines are not quoted, and their columns count bytes, so that a one-line JSON file stays cheap to report on.
const LONGEST_QUOTED_LINE: usize = 2000;

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The source's index plus one; zero for a value that nobody wrote.
    file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Span = Span {
        file: 0,
        start: 0,
        end: 0,
    };

    /// This span, or `other` if this one is [`Span::NONE`].
    pub fn or(self, other: Span) -> Span {
        if self == Self::NONE { other } else { self }
    }

    /// Another range of the same source. The size limit on files keeps offsets within 32 bits.
    pub fn with_range(self, range: Range<usize>) -> Span {
        Span {
            file: self.file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// A value and where it was written. Only the value takes part in comparisons.
#[derive(Clone, Debug, Default)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn new(value: impl Into<T>, span: Span) -> Self {
        Self {
            value: value.into(),
            span,
        }
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: std::fmt::Display> std::fmt::Display for Spanned<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(formatter)
    }
}

/// One text that was read.
#[derive(Debug)]
pub struct Source {
    /// The name to show, usually a path.
    pub name: String,
    pub text: String,
    /// All of the text.
    pub span: Span,
    /// Whether a person can open this text. If not, a line number in it would only mislead.
    has_lines: bool,
    line_starts: OnceLock<Vec<usize>>,
    secret_lines: OnceLock<Vec<bool>>,
}

impl Source {
    fn locate(&self, span: Span) -> Location {
        let mut location = Location {
            file: self.name.clone(),
            ..Location::default()
        };
        if !self.has_lines {
            return location;
        }
        let starts = self.line_starts.get_or_init(|| {
            let ends = self
                .text
                .match_indices(['\n', '\r'])
                .filter(|(offset, _)| !self.text[*offset..].starts_with("\r\n"));
            std::iter::once(0)
                .chain(ends.map(|(offset, _)| offset + 1))
                .collect()
        });
        let offset = self.text.floor_char_boundary(span.start as usize);
        let index = starts.partition_point(|&start| start <= offset) - 1;
        let end = starts.get(index + 1).copied().unwrap_or(self.text.len());
        let line = self.text[starts[index]..end].trim_end_matches(['\r', '\n']);
        let from = (offset - starts[index]).min(line.len());
        location.line = Some(index + 1);
        if line.len() > LONGEST_QUOTED_LINE {
            location.column = Some(from + 1);
            return location;
        }
        location.column = Some(line[..from].chars().count() + 1);
        if !self
            .secret_lines
            .get_or_init(|| secrets::secret_lines(&self.text))[index]
        {
            let to = line.floor_char_boundary(from + span.range().len());
            location.excerpt = Some((line.to_owned(), from..to));
        }
        location
    }
}

/// Every text read in a run. Threads share it.
#[derive(Debug, Default)]
pub struct Sources(Mutex<Vec<Arc<Source>>>);

impl Sources {
    /// Adds the text of a file.
    pub fn add(&self, name: impl Into<String>, text: String) -> Arc<Source> {
        self.insert(name.into(), text, true)
    }

    /// Adds text that a program made, which is reported by name only.
    pub fn add_derived(&self, name: impl Into<String>, text: String) -> Arc<Source> {
        self.insert(name.into(), text, false)
    }

    fn insert(&self, name: String, text: String, has_lines: bool) -> Arc<Source> {
        let mut sources = self.0.lock().expect("no thread panics");
        let span = Span {
            file: sources.len() as u32 + 1,
            start: 0,
            end: text.len() as u32,
        };
        let (line_starts, secret_lines) = Default::default();
        let source = Arc::new(Source {
            name,
            text,
            span,
            has_lines,
            line_starts,
            secret_lines,
        });
        sources.push(source.clone());
        source
    }

    pub fn count(&self) -> usize {
        self.0.lock().expect("no thread panics").len()
    }

    pub fn names(&self) -> Vec<String> {
        self.0
            .lock()
            .expect("no thread panics")
            .iter()
            .map(|source| source.name.clone())
            .collect()
    }

    /// The source that a span lies in.
    pub fn get(&self, span: Span) -> Option<Arc<Source>> {
        self.0
            .lock()
            .expect("no thread panics")
            .get((span.file as usize).checked_sub(1)?)
            .cloned()
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        self.get(span).map(|source| source.locate(span))
    }

    pub fn locate(&self, diagnostic: &Diagnostic) -> Finding {
        let mut related = Vec::new();
        for (span, message) in &diagnostic.details.related {
            if let Some(location) = self.location(*span) {
                related.push(Related {
                    location: Location {
                        excerpt: None,
                        ..location
                    },
                    message: message.clone(),
                });
            }
        }
        Finding {
            severity: diagnostic.code.severity(),
            code: diagnostic.code,
            location: self.location(diagnostic.span),
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            related,
            clusters: diagnostic.details.clusters.clone(),
        }
    }
}

/// A place as a person would look it up. Lines and columns count from one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The source line and the bytes to underline; absent where the line could hold a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<(String, Range<usize>)>,
}

impl Ord for Location {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (&self.file, self.line, self.column).cmp(&(&other.file, other.line, other.column))
    }
}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Location {}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.file)?;
        [self.line, self.column]
            .iter()
            .flatten()
            .try_for_each(|number| write!(formatter, ":{number}"))
    }
}

/// A diagnostic with its place resolved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    #[serde(flatten)]
    pub location: Option<Location>,
    pub message: String,
    pub help: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<CompactString>,
}

/// Another place that bears on a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

impl std::fmt::Display for Related {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.location, self.message)
    }
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Its own place and the related ones.
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        self.location
            .iter_mut()
            .chain(self.related.iter_mut().map(|related| &mut related.location))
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

/// The finding on one line: `file:line:column: cause; advice [code]`.
impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        write!(formatter, "{} [{}]", self.explanation(), self.code.name())
    }
}
