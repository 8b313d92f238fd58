//! Reading and writing a ResourceList. Input items are copied as text, so nothing about them can change.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Code, Finding, Report, Source, Span};
use crate::yaml::{self, Node};
use crate::{map, work};

pub fn is_resource_list(document: &Node) -> bool {
    document.object_kind() == "ResourceList"
}

/// What the function does to the items.
#[derive(Default)]
pub(super) struct Edits {
    /// Indexes of input items.
    pub removed: FxHashSet<usize>,
    pub added: Vec<Node>,
}

pub(super) struct ResourceList<'a> {
    pub source: &'a Source,
    pub items: &'a [Node],
    pub config: &'a Node,
    earlier_results: &'a [Node],
    /// The column of the items' dashes, and the lines of each item; `None` unless the list is in block style.
    layout: Option<(usize, Vec<Range<usize>>)>,
}

impl<'a> ResourceList<'a> {
    pub fn new(source: &'a Source, root: &'a Node, report: &mut Report) -> Self {
        let items = &root["items"];
        let stray = items.items().iter().find(|item| !item.is_map());
        if let Some(wrong) = stray.or(items.non_null().filter(|items| !items.is_list())) {
            report.push(
                Code::InvalidResourceList.at(wrong.span, "`items` must be a list of objects"),
            );
        }
        let layout = layout(&source.text, root);
        Self {
            source,
            items: items.items(),
            config: &root["functionConfig"],
            earlier_results: root["results"].items(),
            layout,
        }
    }

    /// The `functionConfig` if it is a generator, else the items that are.
    pub fn generators(&self) -> Vec<&'a Node> {
        if self.config.is_generator() {
            vec![self.config]
        } else {
            self.items
                .iter()
                .filter(|item| item.is_generator())
                .collect()
        }
    }

    fn indent(&self) -> usize {
        self.layout.as_ref().map_or(0, |(indent, _)| *indent)
    }

    /// An item's own lines, if they mean the same wherever they are put.
    fn text_of(&self, index: usize) -> Option<&str> {
        let range = self.layout.as_ref()?.1[index].clone();
        let (text, lines) = (
            &self.source.text[range.clone()],
            self.source.span.with_range(range),
        );
        let is_whole = !text.contains('*') || !has_foreign_alias(text, lines);
        (is_whole && text.ends_with('\n')).then_some(text)
    }

    /// An item as the text of a document.
    pub fn document_text(&self, index: usize) -> String {
        match self.text_of(index) {
            Some(text) => {
                let margin = |line: &str| {
                    line.bytes()
                        .take(self.indent() + 2)
                        .take_while(|byte| b" -".contains(byte))
                        .count()
                };
                text.split_inclusive('\n')
                    .map(|line| &line[margin(line)..])
                    .collect()
            }
            None => yaml::emit(&self.items[index]),
        }
    }

    pub fn write(&self, edits: &Edits, findings: &[Finding]) -> String {
        let mut out = String::with_capacity(self.source.text.len());
        out.push_str("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n");
        out.push_str(
            if self.items.len() + edits.added.len() == edits.removed.len() {
                "items: []\n"
            } else {
                "items:\n"
            },
        );
        for (index, item) in self
            .items
            .iter()
            .enumerate()
            .filter(|(index, _)| !edits.removed.contains(index))
        {
            match self.text_of(index) {
                Some(text) => out.push_str(text),
                None => yaml::emit_item(&in_written_order(item), self.indent(), &mut out),
            }
        }
        out.extend(work::in_chunks(&edits.added, |object, out| {
            yaml::emit_item(object, self.indent(), out)
        }));
        let results = self
            .earlier_results
            .iter()
            .cloned()
            .chain(findings.iter().map(result));
        out + &yaml::emit(&map! { "results" => Node::list(results) })
    }
}

/// Whether the text fails to parse by itself, as it does when an alias has its anchor in another item.
fn has_foreign_alias(text: &str, span: Span) -> bool {
    yaml::parse_embedded(&Node::from(text).at(span)).is_err()
}

fn in_written_order(node: &Node) -> Node {
    node.map_children(|child| Some(in_written_order(child)))
        .unwrap_or_else(|| node.clone())
        .in_fixed_order()
}

/// kpt shows neither a result's `file` nor its tags, so the message has both.
fn result(finding: &Finding) -> Node {
    map! {
        "message" => finding.to_string(),
        "severity" => finding.severity.name(),
        "file" => finding.location.as_ref().filter(|location| !location.file.starts_with('<')).map(|location| map! { "path" => &*location.file }),
        "tags" => map! { "code" => finding.code.name() },
    }
}

fn layout(text: &str, root: &Node) -> Option<(usize, Vec<Range<usize>>)> {
    let entry = root.entry("items")?;
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let after_key = entry.key_span.range().end + text[entry.key_span.range().end..].find('\n')? + 1;
    let later_keys = root
        .entries()
        .iter()
        .map(|other| other.key_span.range().start)
        .filter(|&start| start >= after_key);
    let end = later_keys.min().map_or(text.len(), line_start);
    let (mut indent, mut starts, mut comments) = (None, Vec::new(), None);
    let mut offset = after_key;
    for line in text
        .get(after_key..end)?
        .split_inclusive('\n')
        .take_while(|line| !line.starts_with("---") && !line.starts_with("..."))
    {
        let content = line.trim_start_matches(' ');
        let column = line.len() - content.len();
        if content.starts_with('#') && indent.is_none_or(|indent| column <= indent) {
            comments = comments.or(Some(offset));
        } else if !content.trim().is_empty() {
            let is_item = content.starts_with('-') && content[1..].starts_with(char::is_whitespace);
            if *indent.get_or_insert(column) == column && is_item {
                starts.push(comments.unwrap_or(offset));
            }
            comments = None;
        }
        offset += line.len();
    }
    starts.push(offset);
    let ranges: Vec<_> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
    let items = entry.value.items();
    let fits = ranges.len() == items.len()
        && ranges
            .iter()
            .zip(items)
            .all(|(range, item)| range.contains(&item.span.range().start));
    fits.then_some((indent?, ranges))
}
