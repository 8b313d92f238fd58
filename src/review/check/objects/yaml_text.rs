//! Reading a string value as YAML between its actions, with places in the user's file.

use std::ops::Range;

use super::ways::{self, MASK, Step, Way};
use crate::diagnostic::{Code, Diagnostic, Report, Sources, Span};
use crate::yaml::{self, Entry, Kind, Node, Version};

/// Finding the earlier line of each costs a search.
const MOST_REPEATS: usize = 20;

#[derive(Default)]
pub(super) struct YamlText {
    /// The first document on each way through the text. Its scalars have their actions again.
    pub documents: Vec<Node>,
    /// Whether actions print whole lines, so that any field may be added.
    pub has_gaps: bool,
    /// What keeps it from being read, whatever the actions print.
    pub errors: Vec<Diagnostic>,
}

impl YamlText {
    /// `version` is how it is read if it has no action.
    pub fn read(value: &Node, version: Version, sources: &Sources) -> Self {
        let (mut read, text) = (Self::default(), value.text());
        let Some(steps) = ways::steps(text) else {
            return read;
        };
        let lines = Lines::of(value, sources);
        for (number, way) in ways::ways(text, &steps).into_iter().enumerate() {
            let reader = Reader {
                text,
                steps: &steps,
                way: &way,
                lines: &lines,
            };
            let mut repeats = Report::default();
            let document = match version {
                Version::Kubernetes if steps.is_empty() => {
                    yaml::parse_first(version, text, usize::MAX)
                }
                _ => yaml::parse_first_with_repeats(&way.text, &mut repeats),
            };
            let repeats = repeats
                .iter()
                .take(MOST_REPEATS)
                .filter(|it| reader.is_always_repeated(it.span));
            let mut errors = Vec::from_iter(repeats.cloned());
            match document {
                Ok(document) => read.documents.push(reader.restored(&document, 0)),
                Err(error) if error.code == Code::YamlSyntax && !reader.follows_gap(error.span) => {
                    let origin = way.origin(error.span.range().start);
                    let mut narrower = ways::narrower_ways(text, &steps, number, origin);
                    if steps.is_empty() || narrower.any(|it| syntax_error_on(&it) == Some(origin)) {
                        errors.push(error);
                    }
                }
                Err(_) => {}
            }
            for error in errors {
                let span = reader.span(error.span);
                read.errors.push(Diagnostic { span, ..error });
            }
            read.has_gaps |= !way.gaps.is_empty();
        }
        read
    }
}

/// Its offset in the template.
fn syntax_error_on(way: &Way) -> Option<usize> {
    let error = yaml::parse_first_with_repeats(&way.text, &mut Report::default()).err()?;
    Some(way.origin(error.span.range().start))
}

/// Where the lines of a value are in its file.
struct Lines {
    whole: Span,
    /// For each line, the offset of its first word in the value and in the file. It is empty if the
    /// file has the text in another form.
    starts: Vec<(usize, usize)>,
}

impl Lines {
    fn of(value: &Node, sources: &Sources) -> Self {
        let source = sources.get(value.span).filter(|it| it.has_lines);
        let written = source
            .as_ref()
            .and_then(|it| it.text.get(value.span.range()));
        let starts = written.and_then(|it| line_starts(value.text(), it, value.span.range().start));
        Self {
            whole: value.span,
            starts: starts.unwrap_or_default(),
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        let in_file = |offset: usize| {
            let count = self.starts.partition_point(|it| it.0 <= offset);
            let (start, in_file) = self.starts.get(count.saturating_sub(1))?;
            Some((in_file + offset.saturating_sub(*start)).min(self.whole.range().end))
        };
        match (in_file(range.start), in_file(range.end)) {
            (Some(start), Some(end)) => self.whole.with_range(start..end.max(start)),
            _ => self.whole,
        }
    }
}

fn line_starts(text: &str, written: &str, base: usize) -> Option<Vec<(usize, usize)>> {
    let (mut starts, mut offset, mut at) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if !line.trim().is_empty() {
            at += written[at..].find(line.trim())?;
            starts.push((offset + line.len() - line.trim_start().len(), base + at));
            at += line.trim().len();
        }
        offset += line.len();
    }
    Some(starts)
}

struct Reader<'a> {
    text: &'a str,
    steps: &'a [Step],
    way: &'a Way,
    lines: &'a Lines,
}

impl Reader<'_> {
    /// The part of the template that a span of the way's text comes from.
    fn origin(&self, span: Span) -> Range<usize> {
        let Range { start, end } = span.range();
        let first = self.way.origin(start);
        let last = self.way.origin(end.saturating_sub(1).max(start)) + usize::from(end > start);
        self.text.floor_char_boundary(first)..self.text.ceil_char_boundary(last.max(first))
    }

    fn span(&self, span: Span) -> Span {
        self.lines.span(self.origin(span))
    }

    fn start_of_line(&self, offset: usize) -> usize {
        let before = &self.way.text[..self.way.text.floor_char_boundary(offset)];
        before.rfind('\n').map_or(0, |it| it + 1)
    }

    /// Whether lines were left out so shortly before an error that they may be its cause.
    fn follows_gap(&self, error: Span) -> bool {
        let line = self.start_of_line(error.range().start);
        let entry = self.way.text[..line].rfind("complianceType").unwrap_or(0);
        self.way
            .gaps
            .iter()
            .any(|it| (entry..=error.range().end).contains(it))
    }

    /// Two conditions that each set a key may exclude each other.
    fn is_always_repeated(&self, key: Span) -> bool {
        let Range { start, end } = key.range();
        let line = self.start_of_line(start).saturating_sub(1);
        let earlier = self.way.text[..line].rfind(&self.way.text[line..end]);
        let offset = start - line;
        earlier.is_some_and(|it| {
            self.way.go_together(it + offset, start)
                && !self.way.gaps.iter().any(|gap| (it..start).contains(gap))
        })
    }

    /// `parent` is the offset of the key that has the node as its value.
    fn restored(&self, node: &Node, parent: usize) -> Node {
        let span = self.span(node.span);
        if node.is_list() {
            let items = node.items().iter();
            return Node::list(items.map(|it| self.restored(it, it.span.range().start))).at(span);
        } else if node.is_map() {
            let entries = node.entries().iter().map(|entry| {
                let start = entry.key_span.range().start;
                let mut value = self.restored(&entry.value, start);
                // Which fields go with a type that a condition chooses is not known.
                if matches!(&*entry.key, "kind" | "apiVersion")
                    && !self.way.go_together(parent, start)
                {
                    value = Node::scalar(Kind::Quoted, "{{ }}", value.span);
                }
                Entry {
                    key: self.unmasked(&entry.key).into(),
                    key_span: self.span(entry.key_span),
                    value,
                }
            });
            return Node::map(entries).at(span);
        }
        if node.text().contains('\n') && !self.steps.is_empty() {
            // A block of text keeps its conditions too, as it may be YAML itself.
            let Range { start, end } = self.origin(node.span);
            let start = self.text[..start].trim_end_matches(' ').len();
            if self.text[start..end].contains("{{") {
                return Node::scalar(Kind::Quoted, self.whole_actions(start..end), span);
            }
        }
        if node.text().contains(MASK) {
            return Node::scalar(Kind::Quoted, self.unmasked(node.text()), span);
        }
        node.clone().at(span)
    }

    /// The text of a range, up to the end of any action that it ends in.
    fn whole_actions(&self, range: Range<usize>) -> &str {
        let count = self.steps.partition_point(|it| it.range.start < range.end);
        let last = self.steps[..count].last().map_or(0, |it| it.range.end);
        &self.text[range.start..range.end.max(last)]
    }

    fn unmasked(&self, text: &str) -> String {
        let mut parts = text.split(MASK);
        let mut whole = String::from(parts.next().unwrap_or_default());
        for part in parts {
            let (number, rest) = part.split_once('z').unwrap_or(("", part));
            let step = number.parse().ok().and_then(|it: usize| self.steps.get(it));
            whole += step.map_or(MASK, |it| &self.text[it.range.clone()]);
            whole += rest;
        }
        whole
    }
}
