//! Moving diagnostics from the ResourceList, which the user never sees, to the package's files.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::generators::item_of_config;
use super::list::ResourceList;
use super::package::Package;
use crate::diagnostic::{Finding, Report, Sources, Span};
use crate::files::{self, Documents};
use crate::project::kpt::bookkeeping;
use crate::yaml::{self, Node};

/// The findings, with paths relative to the package.
pub(super) fn findings(
    mut report: Report,
    list: &ResourceList,
    package: &Package,
    sources: &Sources,
) -> Vec<Finding> {
    let mut locator = Locator {
        list,
        package,
        sources,
        config_item: item_of_config(list.config, package),
        originals: FxHashMap::default(),
    };
    for diagnostic in report.iter_mut() {
        if let Some(span) = locator.span_in_file(diagnostic.span) {
            diagnostic.span = span;
        }
    }
    let mut findings = report.findings(sources);
    let root = files::display(package.root());
    for finding in &mut findings {
        make_relative(finding, &root);
    }
    findings
}

fn make_relative(finding: &mut Finding, root: &str) {
    let prefix = format!("{root}/");
    for location in finding.locations_mut() {
        if let Some(relative) = location.file.strip_prefix(&prefix) {
            location.file = relative.into();
        }
    }
    if root == "." {
        return;
    }
    finding.message = without_root(&finding.message, root);
    if let Some(help) = &mut finding.help {
        *help = without_root(help, root);
    }
}

/// A message whose quoted paths start at the package.
fn without_root(text: &str, root: &str) -> String {
    text.replace(&format!("`{root}/"), "`")
        .replace(&format!("`{root}`"), "`.`")
}

struct Locator<'a> {
    list: &'a ResourceList<'a>,
    package: &'a Package<'a>,
    sources: &'a Sources,
    /// The item that is the same object as the `functionConfig`.
    config_item: Option<usize>,
    originals: FxHashMap<&'a Path, Documents>,
}

impl<'a> Locator<'a> {
    /// The place in a package's file that a place in the list stands for.
    fn span_in_file(&mut self, span: Span) -> Option<Span> {
        let (index, received) = match item_holding(self.list.items, span) {
            Some(index) => (index, &self.list.items[index]),
            None if self.list.config.span.contains(span) => (self.config_item?, self.list.config),
            None => return None,
        };
        let documents = self.original(self.package.file_of(index)?);
        let position = self.package.position_of(index);
        let document = documents.get(position).or(documents.last())?;
        Some(counterpart(span, received, document))
    }

    /// A file's documents from disk, or else from the text that kpt would write for it.
    fn original(&mut self, file: &'a Path) -> Documents {
        if let Some(documents) = self.originals.get(file) {
            return documents.clone();
        }
        let stored = self.package.stored_documents(file);
        let documents = stored.unwrap_or_else(|| self.as_kpt_would_write(file));
        self.originals.insert(file, documents.clone());
        documents
    }

    fn as_kpt_would_write(&self, file: &Path) -> Documents {
        let mut texts = Vec::new();
        for &index in self.package.items_in(file) {
            texts.push(self.text_without_bookkeeping(index));
        }
        let source = self.sources.add(files::display(file), texts.join("---\n"));
        yaml::parse(&source).unwrap_or_default().into()
    }

    fn text_without_bookkeeping(&self, index: usize) -> String {
        let annotations = self.list.items[index].annotations().entries();
        let are_all_kpts = annotations
            .iter()
            .all(|entry| bookkeeping::is_transient(&entry.key));
        let mut text = String::new();
        for line in self.list.document_text(index).split_inclusive('\n') {
            let key = line.trim_start().split(':').next().unwrap_or_default();
            let is_added_heading = are_all_kpts && line == "  annotations:\n";
            if !bookkeeping::is_transient(key) && !is_added_heading {
                text.push_str(line);
            }
        }
        text
    }
}

/// The index of the item that a span lies in.
fn item_holding(items: &[Node], span: Span) -> Option<usize> {
    let after = items.partition_point(|item| item.span.start <= span.start);
    let index = after.checked_sub(1)?;
    items[index].span.contains(span).then_some(index)
}

/// The place in `original` that the same keys and indexes lead to, or the nearest that it has.
fn counterpart(span: Span, received: &Node, original: &Node) -> Span {
    if let Some(index) = item_holding(received.items(), span)
        && let Some(same) = original.items().get(index)
    {
        return counterpart(span, &received.items()[index], same);
    }
    if received.span == span {
        return original.span;
    }
    for entry in received.entries() {
        if entry.key_span != span && !entry.value.span.contains(span) {
            continue;
        }
        return match original.entry(&entry.key) {
            Some(same) if entry.key_span == span => same.key_span,
            Some(same) => counterpart(span, &entry.value, &same.value),
            None => original.span,
        };
    }
    original.span
}
