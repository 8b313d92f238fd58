//! From a place in a template's text back to the file that the user wrote.
//!
//! On its way the text is requoted, reindented and partly resolved, so the place is found by the
//! longest agreement of the landmarks around it.

use crate::api::secret;
use crate::diagnostic::{Sources, Span};
use crate::template::{Place, is_landmark};
use crate::yaml::Node;

/// A place in a file.
pub(super) struct Located {
    pub span: Span,
    /// Whether it is in a text that has a secret with braces in it.
    pub is_secret: bool,
}

/// A key or a scalar.
struct Part {
    first_landmark: usize,
    span: Span,
    /// The text at its span; `None` if no file has it like that.
    written: Option<String>,
    is_secret: bool,
}

/// The landmarks of an `objectDefinition` as it was written.
#[derive(Default)]
pub(super) struct SourceMap {
    bytes: Vec<u8>,
    parts: Vec<Part>,
}

impl SourceMap {
    pub fn new(definition: &Node, sources: &Sources) -> Self {
        let mut landmarks = Self::default();
        landmarks.add(&secret::mark_values(definition), sources);
        landmarks
    }

    fn add(&mut self, node: &Node, sources: &Sources) {
        let mut entries = Vec::from_iter(node.entries());
        entries.sort_by_key(|entry| &entry.key);
        for entry in entries {
            self.add_text(&entry.key, entry.key_span, false, sources);
            self.add(&entry.value, sources);
        }
        for item in node.items() {
            self.add(item, sources);
        }
        if node.is_scalar() {
            let is_secret = secret::has_braces_in_value(node);
            self.add_text(node.text(), node.span, is_secret, sources);
        }
    }

    fn add_text(&mut self, text: &str, span: Span, is_secret: bool, sources: &Sources) {
        let source = sources.get(span).filter(|source| source.has_lines);
        let written = source.and_then(|source| Some(source.text.get(span.range())?.to_string()));
        let braces = |text: &str| text.matches("{{").count();
        let written = written.filter(|written| {
            written == text
                || (braces(written) > 0 && braces(written) >= braces(text))
                || text.contains('\n') && written.len() >= text.len()
        });
        let first_landmark = self.bytes.len();
        self.bytes.extend(
            written
                .as_deref()
                .unwrap_or(text)
                .bytes()
                .filter(|&byte| is_landmark(byte)),
        );
        self.parts.push(Part {
            first_landmark,
            span,
            written,
            is_secret,
        });
    }

    pub fn find(&self, place: &Place) -> Option<Located> {
        let (mut best, mut text) = (
            self.best_match(&place.before, &place.after)?,
            &place.text[..],
        );
        // What the hub wrote is in no file, but the start of the action around it is.
        let own = text.iter().filter(|&&byte| is_landmark(byte)).count();
        if best.after < own
            && let Some(distance) = place.before.windows(2).position(|pair| pair == b"{{")
        {
            let (inside, before) = place.before.split_at(distance + 2);
            let after = Vec::from_iter(inside.iter().rev().chain(&place.after).copied());
            if let Some(start) = self.best_match(before, &after)
                && start.score() > best.score() + inside.len().min(start.after)
                && !inside.contains(&b'}')
            {
                (best, text) = (start, b"{{");
            }
        }
        let part = &self.parts[self
            .parts
            .partition_point(|part| part.first_landmark <= best.at)
            - 1];
        let span = part
            .narrow(best.at - part.first_landmark, text)
            .unwrap_or(part.span);
        Some(Located {
            span,
            is_secret: part.is_secret,
        })
    }

    /// Of equally good ones, the first.
    fn best_match(&self, before: &[u8], after: &[u8]) -> Option<Match> {
        let is_same = |(a, b): &(&u8, &u8)| a == b;
        let matches = (0..self.bytes.len()).rev().map(|at| Match {
            at,
            before: self.bytes[..at]
                .iter()
                .rev()
                .zip(before)
                .take_while(is_same)
                .count(),
            after: self.bytes[at..]
                .iter()
                .zip(after)
                .take_while(is_same)
                .count(),
        });
        matches
            .max_by_key(Match::score)
            .filter(|best| best.score() > 0)
    }
}

/// How many landmarks agree on either side of one.
struct Match {
    at: usize,
    before: usize,
    after: usize,
}

impl Match {
    /// What stands at a place counts for more than what only leads up to it.
    fn score(&self) -> usize {
        2 * self.after + self.before
    }
}

impl Part {
    /// The span of `text`, whose first landmark is this part's at `index`.
    fn narrow(&self, index: usize, text: &[u8]) -> Option<Span> {
        let written = self.written.as_ref()?.as_bytes();
        let mut offsets = (0..written.len()).filter(|&at| is_landmark(written[at]));
        let landmark = offsets.nth(index)?;
        let gap = written[..landmark]
            .iter()
            .rposition(|&byte| is_landmark(byte))
            .map_or(0, |at| at + 1);
        let start = match text.first() {
            Some(first) if !is_landmark(*first) => (gap..landmark)
                .find(|&at| written[at] == *first)
                .unwrap_or(landmark),
            _ => landmark,
        };
        let length = written[start..]
            .iter()
            .zip(text)
            .take_while(|(a, b)| a == b)
            .count();
        let start = self.span.range().start + start;
        Some(self.span.with_range(start..start + length.max(1)))
    }
}
