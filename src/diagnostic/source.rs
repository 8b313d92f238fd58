//! The texts that were read, and places in them as a person would look them up.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use serde::Serialize;

use super::span::Span;

/// On a longer line a column counts bytes, so that a one-line JSON file stays cheap to report on.
pub const LONGEST_LINE: usize = 2000;

/// One text that was read.
#[derive(Debug)]
pub struct Source {
    /// The name to show, usually a path.
    pub name: String,
    pub text: String,
    /// All of the text.
    pub span: Span,
    /// Whether a person can open this text. If not, a line number in it would only mislead.
    pub has_lines: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// The number of the line that a span starts on, and the bytes of that line without its line
    /// break.
    pub fn line_of(&self, span: Span) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| line_starts(&self.text));
        let number = starts.partition_point(|&start| start <= span.range().start);
        let start = starts[number - 1];
        let end = starts.get(number).copied().unwrap_or(self.text.len());
        let length = self.text[start..end].trim_end_matches(['\r', '\n']).len();
        (number, start..start + length)
    }

    fn locate(&self, span: Span) -> Location {
        let file = self.name.clone();
        if !self.has_lines {
            return Location {
                file,
                line: None,
                column: None,
            };
        }
        let (number, bytes) = self.line_of(span);
        let offset = self
            .text
            .floor_char_boundary(span.range().start.min(bytes.end));
        let before = &self.text[bytes.start..offset];
        let column = if bytes.len() > LONGEST_LINE {
            before.len()
        } else {
            before.chars().count()
        };
        Location {
            file,
            line: Some(number),
            column: Some(column + 1),
        }
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    for (offset, _) in text.match_indices(['\n', '\r']) {
        if !text[offset..].starts_with("\r\n") {
            starts.push(offset + 1);
        }
    }
    starts
}

/// Every text read in a run. Threads share it.
#[derive(Debug, Default)]
pub struct Sources(Mutex<Vec<Arc<Source>>>);

impl Sources {
    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Source>>> {
        self.0.lock().expect("no thread panics")
    }

    /// Adds the text of a file.
    pub fn add(&self, name: impl Into<String>, text: String) -> Arc<Source> {
        self.insert(name.into(), text, true)
    }

    /// Adds text that a program made, which is reported by name only.
    pub fn add_derived(&self, name: impl Into<String>, text: String) -> Arc<Source> {
        self.insert(name.into(), text, false)
    }

    fn insert(&self, name: String, text: String, has_lines: bool) -> Arc<Source> {
        let mut sources = self.lock();
        let span = Span {
            file: sources.len() as u32 + 1,
            start: 0,
            end: text.len() as u32,
        };
        let source = Arc::new(Source {
            name,
            text,
            span,
            has_lines,
            line_starts: OnceLock::new(),
        });
        sources.push(source.clone());
        source
    }

    pub fn count(&self) -> usize {
        self.lock().len()
    }

    pub fn names(&self) -> Vec<String> {
        self.lock()
            .iter()
            .map(|source| source.name.clone())
            .collect()
    }

    /// The source that a span lies in.
    pub fn get(&self, span: Span) -> Option<Arc<Source>> {
        let index = (span.file as usize).checked_sub(1)?;
        self.lock().get(index).cloned()
    }

    /// A message behind its place, if that is known.
    pub fn located(&self, span: Span, message: &str) -> String {
        match self.location(span) {
            Some(place) => format!("{place}: {message}"),
            None => message.into(),
        }
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        self.get(span).map(|source| source.locate(span))
    }
}

/// A place as a person would look it up. Lines and columns count from one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file)?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(formatter, ":{number}")?;
        }
        Ok(())
    }
}
