//! Small changes to YAML text that leave every other line as it is. Whoever uses them must check
//! the result.

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{Source, Sources, Span};
use crate::yaml::{self, Entry, Node};

/// Text to put in place of a span.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TextEdit {
    pub span: Span,
    pub text: String,
}

/// The text with edits applied. Those at one position keep their order, and a repeated one, as
/// through an alias, counts once.
pub(super) fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a TextEdit>) -> String {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut edits: Vec<&TextEdit> = edits
        .into_iter()
        .filter(|edit| seen.insert(*edit))
        .collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut out, mut done) = (String::new(), 0);
    for edit in edits {
        let range = edit.span.range();
        out.push_str(&text[done..range.start.max(done)]);
        out.push_str(&edit.text);
        done = range.end.max(done);
    }
    out + &text[done..]
}

/// Collects edits to one file.
pub(super) struct Editor {
    source: Arc<Source>,
    newline: &'static str,
    /// The file's own width of one level.
    step: usize,
    pub edits: Vec<TextEdit>,
}

impl Editor {
    /// An editor for the file that a parsed document came from.
    pub fn new(sources: &Sources, document: &Node) -> Self {
        let source = sources
            .get(document.span)
            .expect("a parsed document has a source");
        let text = &source.text[document.span.range()];
        let first_line = source.text.split('\n').next().unwrap_or_default();
        let newline = if first_line.ends_with('\r') {
            "\r\n"
        } else {
            "\n"
        };
        let indents = text.lines().map(indent_of).filter(|&indent| indent > 0);
        let step = indents.min().unwrap_or(2).clamp(2, 4);
        Self {
            source,
            newline,
            step,
            edits: Vec::new(),
        }
    }

    fn put(&mut self, range: Range<usize>, text: &str) {
        self.edits.push(TextEdit {
            span: self.source.span.with_range(range),
            text: text.replace('\n', self.newline),
        });
    }

    fn line_start(&self, offset: usize) -> usize {
        self.source.text[..offset]
            .rfind('\n')
            .map_or(0, |newline| newline + 1)
    }

    fn column(&self, span: Span) -> usize {
        span.range().start - self.line_start(span.range().start)
    }

    /// Whether an entry stands in `{...}`. The mapping's own text may be an alias, so the key's
    /// surroundings count too.
    fn is_flow(&self, mapping: &Node, entry: &Entry) -> bool {
        let key = entry.key_span.range().start;
        self.source.text[mapping.span.range()].starts_with('{')
            || self.source.text[self.line_start(key)..key].contains(['{', ','])
    }

    /// The whole lines of a block entry, without the comments and blank lines that lead to the
    /// next.
    fn lines(&self, entry: &Entry) -> Range<usize> {
        let (start, column) = (
            self.line_start(entry.key_span.range().start),
            self.column(entry.key_span),
        );
        let (mut offset, mut end) = (start, start);
        for line in self.source.text[start..].split_inclusive('\n') {
            let (content, indent) = (line.trim(), indent_of(line));
            let is_within = offset < entry.value.span.range().end && !entry.value.is_null();
            let is_own = offset == start
                || indent > column
                || (indent == column && content.starts_with("- "));
            offset += line.len();
            if !content.is_empty() && (is_own || (is_within && content.starts_with([']', '}']))) {
                end = offset;
            } else if !content.is_empty() && !content.starts_with('#') {
                break;
            }
        }
        start..end
    }

    fn flow_end(entry: &Entry) -> usize {
        entry.value.span.range().end.max(entry.key_span.range().end)
    }

    /// A value in flow style; as JSON where its neighbour is.
    fn flow(&self, node: &Node, neighbour: Span) -> String {
        if self.source.text[neighbour.range()].starts_with('"') {
            serde_json::to_string(node).expect("keys are text")
        } else {
            yaml::emit_line(node)
        }
    }

    /// What a collection holds, in flow style and without the brackets.
    fn flow_entries(&self, mapping: &Node, neighbour: Span) -> String {
        let text = self.flow(mapping, neighbour);
        text[1..text.len() - 1].into()
    }

    /// A non-empty collection as block lines at `indent`.
    pub fn block(&self, node: &Node, indent: usize) -> String {
        let pad = " ".repeat(indent);
        let is_block = |node: &Node| node.children().next().is_some();
        let mut text = String::new();
        for Entry { key, value, .. } in node.entries() {
            text += &if is_block(value) {
                format!("{pad}{key}:\n{}", self.block(value, indent + self.step))
            } else {
                format!("{pad}{key}: {}\n", yaml::emit_line(value))
            };
        }
        for item in node.items() {
            text += &if is_block(item) {
                format!("{pad}- {}", self.block(item, indent + 2).trim_start())
            } else {
                format!("{pad}- {}\n", yaml::emit_line(item))
            };
        }
        text
    }

    fn insert_lines(&mut self, offset: usize, lines: &str) {
        if self.source.text[..offset].ends_with('\n') {
            self.put(offset..offset, lines);
        } else {
            // The file ends without a line break, and stays so.
            self.put(offset..offset, &format!("\n{}", lines.trim_end()));
        }
    }

    /// Adds a document to the end of the file.
    pub fn append_document(&mut self, document: &Node) {
        let end = self.source.text.len();
        let line_break = if self.source.text.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        self.put(
            end..end,
            &format!("{line_break}---\n{}", self.block(document, 0)),
        );
    }

    /// Replaces a key or a scalar with a word, inside any quotes that it has.
    pub fn rewrite(&mut self, span: Span, word: &str) {
        let quotes = usize::from(self.source.text[span.range()].starts_with(['"', '\'']));
        self.put(span.range().start + quotes..span.range().end - quotes, word);
    }

    /// Puts the entries of `new`, which may be none, in place of an entry. Its comments stay.
    pub fn replace(&mut self, mapping: &Node, entry: &Entry, new: &Node) {
        let column = self.column(entry.key_span);
        if !self.is_flow(mapping, entry) {
            let lines = self.lines(entry);
            let comments = self.comments(lines.clone(), entry, &" ".repeat(column));
            return self.put(lines, &(comments + &self.block(new, column)));
        }
        let mut range = entry.key_span.range().start..Self::flow_end(entry);
        if new.is_empty() {
            range = self.with_comma(range);
        }
        let mut text = self.comments(range.clone(), entry, " ");
        if !text.is_empty() {
            text += &" ".repeat(column);
        }
        text += &self.flow_entries(new, entry.key_span);
        self.put(range, &text);
    }

    /// An entry of a flow mapping with the comma after it, or else with the one before it.
    fn with_comma(&self, entry: Range<usize>) -> Range<usize> {
        let text = &self.source.text;
        if let Some(rest) = text[entry.end..].trim_start().strip_prefix(',') {
            return entry.start..text.len() - rest.trim_start_matches(' ').len();
        }
        match text[..entry.start].trim_end().strip_suffix(',') {
            Some(before) => before.len()..entry.end,
            None => entry,
        }
    }

    /// The comments in the text of an entry, each on a line of its own. A `#` inside a value is
    /// none.
    fn comments(&self, range: Range<usize>, entry: &Entry, margin: &str) -> String {
        let mut values = Vec::new();
        entry.value.walk(&mut |node| {
            if node.is_scalar() {
                values.push(node.span);
            }
            values.extend(node.entries().iter().map(|inner| inner.key_span));
        });
        let text = &self.source.text;
        let (mut comments, mut done) = (String::new(), range.start);
        for (index, _) in text[range.clone()].match_indices('#') {
            let offset = range.start + index;
            let is_in_value = values.iter().any(|value| value.range().contains(&offset));
            if offset >= done && !is_in_value {
                let comment = text[offset..].lines().next().unwrap_or_default();
                comments.extend([margin, comment, "\n"]);
                done = offset + comment.len();
            }
        }
        comments
    }

    pub fn remove(&mut self, mapping: &Node, entry: &Entry) {
        self.replace(mapping, entry, &Node::map([]));
    }

    /// Adds the entries of `new` after an entry.
    pub fn insert_after(&mut self, mapping: &Node, entry: &Entry, new: &Node) {
        if new.is_empty() {
            return;
        }
        if self.is_flow(mapping, entry) {
            let end = Self::flow_end(entry);
            self.put(
                end..end,
                &format!(", {}", self.flow_entries(new, entry.key_span)),
            );
        } else {
            self.insert_lines(
                self.lines(entry).end,
                &self.block(new, self.column(entry.key_span)),
            );
        }
    }

    /// The last entry that is written in the mapping itself, not merged into it.
    fn last_entry(mapping: &Node) -> Option<&Entry> {
        mapping
            .entries()
            .iter()
            .rfind(|entry| mapping.span.contains(entry.key_span))
            .or(mapping.entries().last())
    }

    /// Sets the value at `path` below a non-empty mapping, where there is none or an empty one.
    pub fn set(&mut self, mapping: &Node, path: &[&str], value: &Node) {
        let Some((key, rest)) = path.split_first() else {
            return;
        };
        let below = Node::default().with_path(rest, value);
        match mapping.entry_in_any_case(key) {
            Some(entry) if !entry.value.is_empty() => self.set(&entry.value, rest, value),
            Some(entry) => self.replace(mapping, entry, &Node::map([entry.with_value(below)])),
            None => {
                if let Some(last) = Self::last_entry(mapping) {
                    self.insert_after(mapping, last, &Node::map([Entry::new(*key, &below)]));
                }
            }
        }
    }

    /// Adds the items of `new` to the list under a key, which may be missing.
    pub fn append(&mut self, mapping: &Node, key: &str, new: &Node) {
        let (Some(entry), Some(last)) = (mapping.entry(key), mapping[key].items().last()) else {
            return self.set(mapping, &[key], new);
        };
        if self.source.text[entry.value.span.range()].starts_with('[') {
            let end = last.span.range().end;
            return self.put(
                end..end,
                &format!(", {}", self.flow_entries(new, last.span)),
            );
        }
        let indent = indent_of(&self.source.text[self.line_start(last.span.range().start)..]);
        self.insert_lines(self.lines(entry).end, &self.block(new, indent));
    }

    /// Moves an entry's value, with its comments, to where `skeleton` has a null, and puts that in
    /// the entry's place. The null must be the last thing in `skeleton`.
    pub fn nest(&mut self, mapping: &Node, entry: &Entry, skeleton: &Node) {
        if self.is_flow(mapping, entry) {
            let text = self.flow_entries(skeleton, entry.key_span);
            let (opening, closing) = text.rsplit_once("null").unwrap_or_default();
            self.put(entry.key_span.range(), opening.trim_end_matches([':', ' ']));
            return self.put(Self::flow_end(entry)..Self::flow_end(entry), closing);
        }
        let column = self.column(entry.key_span);
        let text = self.block(skeleton, column);
        let deeper = " ".repeat(text.lines().last().map_or(column, indent_of) - column);
        self.put(
            entry.key_span.range(),
            text.trim_start().trim_end_matches(": null\n"),
        );
        let (source, lines) = (self.source.clone(), self.lines(entry));
        for (offset, _) in source.text[lines.clone()].trim_end().match_indices('\n') {
            let start = lines.start + offset + 1;
            if !source.text[start..].starts_with(['\r', '\n']) {
                self.put(start..start, &deeper);
            }
        }
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
