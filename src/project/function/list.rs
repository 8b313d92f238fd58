//! Reading and writing a ResourceList. Items are copied as text, so none is respelled.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::layout::Layout;
use crate::api::kube::object::LOCAL_CONFIG;
use crate::diagnostic::{Code, Diagnostic, Finding, Report, Source};
use crate::project::kpt::bookkeeping;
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
    /// Indexes of the input items that get the `local-config` annotation.
    pub made_local: BTreeSet<usize>,
    pub added: Vec<Node>,
    /// The files of earlier output that is removed with nothing in its place.
    pub pruned: BTreeSet<String>,
}

pub(super) struct ResourceList<'a> {
    pub source: &'a Source,
    pub items: &'a [Node],
    pub config: &'a Node,
    earlier_results: &'a [Node],
    layout: Option<Layout>,
}

impl<'a> ResourceList<'a> {
    pub fn new(source: &'a Source, root: &'a Node, report: &mut Report) -> Self {
        let items = &root["items"];
        let wrong = if items.is_list() {
            items.items().iter().find(|item| !item.is_map())
        } else {
            items.non_null()
        };
        if let Some(wrong) = wrong {
            let message = "`items` must be a list of objects";
            report.push(Code::InvalidResourceList.at(wrong.span, message));
        }
        Self {
            source,
            items: items.items(),
            config: &root["functionConfig"],
            earlier_results: root["results"].items(),
            layout: Layout::of(&source.text, root),
        }
    }

    /// Whether the items are the files of a package.
    pub fn is_package(&self) -> bool {
        // `selectors` may have left out every item.
        if self.items.is_empty() {
            return bookkeeping::is_from_kpt(self.config);
        }
        let has_path = |item| bookkeeping::path(item).is_some();
        self.items.iter().any(has_path)
    }

    /// The `functionConfig` if it is a generator, else the items that are.
    pub fn generators(&self) -> Vec<&'a Node> {
        if self.config.is_generator() {
            return vec![self.config];
        }
        let generators = self.items.iter().filter(|item| item.is_generator());
        generators.collect()
    }

    /// The error for a list that gives the function nothing to run.
    pub fn no_generator(&self) -> Diagnostic {
        let span = self.config["kind"].span.or(self.source.span);
        let message = "neither the `functionConfig` nor any item is a PolicyGenerator";
        Code::NotAGenerator.at(span, message).help(
            "name the generator as the function's configuration, or add it to the package; \
             to stop using it, remove the function and `generated/`",
        )
    }

    fn indent(&self) -> usize {
        self.layout.as_ref().map_or(0, |layout| layout.indent)
    }

    /// An item's own lines, if they mean the same wherever they are put.
    fn text_of(&self, index: usize) -> Option<&str> {
        let lines = self.layout.as_ref()?.items[index].clone();
        let text = &self.source.text[lines];
        if !text.ends_with('\n') || has_foreign_alias(text) {
            return None;
        }
        Some(text)
    }

    /// An item as the text of a document.
    pub fn document_text(&self, index: usize) -> String {
        let Some(text) = self.text_of(index) else {
            return yaml::emit(&self.items[index]);
        };
        let mut document = String::new();
        for line in text.split_inclusive('\n') {
            let margin = line.len() - line.trim_start_matches([' ', '-']).len();
            document.push_str(&line[margin.min(self.indent() + "- ".len())..]);
        }
        document
    }

    pub fn write(&self, edits: &Edits, findings: &[Finding]) -> String {
        let mut out = String::with_capacity(self.source.text.len());
        out.push_str("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n");
        if edits.added.is_empty() && edits.removed.len() == self.items.len() {
            out.push_str("items: []\n");
        } else {
            out.push_str("items:\n");
        }
        for index in 0..self.items.len() {
            if edits.made_local.contains(&index) {
                self.write_as_local(index, &mut out);
            } else if !edits.removed.contains(&index) {
                self.write_item(index, &mut out);
            }
        }
        out.extend(work::in_chunks(&edits.added, |object, out| {
            yaml::emit_item(object, self.indent(), out)
        }));
        let mut results = self.earlier_results.to_vec();
        results.extend(findings.iter().map(result));
        out + &yaml::emit(&map! { "results" => Node::list(results) })
    }

    fn write_item(&self, index: usize, out: &mut String) {
        match self.text_of(index) {
            Some(text) => out.push_str(text),
            None => yaml::emit_item(&in_written_order(&self.items[index]), self.indent(), out),
        }
    }

    fn write_as_local(&self, index: usize, out: &mut String) {
        if let Some(text) = self.text_as_local(index) {
            out.push_str(&text);
            return;
        }
        let item = self.items[index].with_annotation(LOCAL_CONFIG, "true");
        yaml::emit_item(&in_written_order(&item), self.indent(), out);
    }

    /// An item's own lines with the annotation put in, so that nothing else is respelled.
    fn text_as_local(&self, index: usize) -> Option<String> {
        let annotations = self.items[index].annotations();
        // kpt adds this key itself, so it never comes from an alias or has a comment above it.
        let key = annotations.entry(bookkeeping::PATH)?.key_span.range().start;
        let start = self.layout.as_ref()?.items[index].start;
        let (before, after) = self
            .text_of(index)?
            .split_at_checked(key.checked_sub(start)?)?;
        let margin = before.rsplit('\n').next()?;
        let first_line = after.lines().next()?;
        let is_in_braces = !margin.trim().is_empty() || first_line.ends_with([',', '}']);
        let separator = if is_in_braces {
            ", ".into()
        } else {
            format!("\n{margin}")
        };
        Some(format!(
            "{before}{LOCAL_CONFIG}: \"true\"{separator}{after}"
        ))
    }
}

/// An item whose alias has its anchor in another item fails to parse by itself.
fn has_foreign_alias(text: &str) -> bool {
    text.contains('*') && yaml::parse_embedded(&Node::from(text)).is_err()
}

fn in_written_order(node: &Node) -> Node {
    node.map_children(|child| Some(in_written_order(child)))
        .unwrap_or_else(|| node.clone())
        .in_fixed_order()
}

/// kpt shows neither a result's `file` nor its tags, so the message has both.
fn result(finding: &Finding) -> Node {
    let file = match &finding.location {
        Some(place) if !place.file.starts_with('<') => Some(map! { "path" => &*place.file }),
        _ => None,
    };
    map! {
        "message" => finding.to_string(),
        "severity" => finding.severity.name(),
        "file" => file,
        "tags" => map! { "code" => finding.code.name() },
    }
}
