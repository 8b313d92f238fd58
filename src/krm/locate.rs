//! Moving diagnostics from the ResourceList, whose lines are nobody's, to the package's files.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::list::ResourceList;
use super::package::Package;
use super::reconcile;
use crate::diagnostic::{Diagnostic, Finding, Report, Source, Sources, Span};
use crate::files::{self, Documents};
use crate::kpt::bookkeeping;
use crate::yaml::{self, Node};

/// The findings, with paths relative to the package.
pub(super) fn findings(
    mut report: Report,
    list: &ResourceList,
    package: &Package,
    sources: &Sources,
) -> Vec<Finding> {
    let mut originals: FxHashMap<&Path, Documents> = FxHashMap::default();
    let config_item = reconcile::item_of(list.config, list, package);
    for diagnostic in report.iter_mut() {
        let before = list
            .items
            .partition_point(|item| item.span.start <= diagnostic.span.start)
            .checked_sub(1);
        let holders = [
            before.map(|index| (index, &list.items[index])),
            config_item.map(|index| (index, list.config)),
        ];
        let Some((index, received)) = holders
            .into_iter()
            .flatten()
            .find(|(_, node)| node.span.contains(diagnostic.span))
        else {
            continue;
        };
        let Some(file) = package.paths[index].as_deref() else {
            continue;
        };
        let documents = originals
            .entry(file)
            .or_insert_with(|| original(file, list, package, sources));
        let position = package.files[file]
            .iter()
            .position(|&other| other == index)
            .unwrap_or_default();
        if let Some(document) = documents.get(position).or(documents.last()) {
            diagnostic.span = counterpart(diagnostic.span, received, document);
        }
    }
    let prefix = format!("{}/", files::display(&package.root));
    let mut findings = report.findings(sources);
    for finding in &mut findings {
        for location in finding.locations_mut() {
            location.file = location
                .file
                .strip_prefix(&prefix)
                .unwrap_or(&location.file)
                .into();
        }
        for text in [&mut finding.message]
            .into_iter()
            .chain(&mut finding.help)
            .filter(|_| prefix != "./")
        {
            *text = text
                .replace(&format!("`{prefix}"), "`")
                .replace(&format!("`{}`", prefix.trim_end_matches('/')), "`.`");
        }
    }
    findings
}

/// Says which file of a package a syntax error is in, if the source is kpt's ResourceList. kpt lets duplicate keys by.
pub fn name_the_file(error: Diagnostic, source: &Source) -> Diagnostic {
    let (before, after) = source
        .text
        .split_at(source.text.floor_char_boundary(error.span.range().start));
    let start = before.rfind("\n- ").unwrap_or(before.len());
    let item = &source.text[start..before.len() + after.find("\n- ").unwrap_or(after.len())];
    match item.lines().find_map(|line| {
        line.trim()
            .strip_prefix(bookkeeping::PATH)?
            .strip_prefix(':')
    }) {
        Some(file) => Diagnostic {
            message: format!(
                "in `{}`: {}",
                file.trim_matches([' ', '\'', '"']),
                error.message
            ),
            ..error
        },
        None => error,
    }
}

/// A file's documents from disk, or else from the text that kpt would write for it.
fn original(file: &Path, list: &ResourceList, package: &Package, sources: &Sources) -> Documents {
    package.stored(file).unwrap_or_else(|| {
        let document = |&index: &usize| -> String {
            let has_own = list.items[index]
                .annotations()
                .entries()
                .iter()
                .any(|entry| !bookkeeping::is_transient(&entry.key));
            let is_added = |line: &str| {
                bookkeeping::is_transient(line.trim_start().split(':').next().unwrap_or_default())
                    || (!has_own && line == "  annotations:\n")
            };
            list.document_text(index)
                .split_inclusive('\n')
                .filter(|line| !is_added(line))
                .collect()
        };
        let text = package.files[file]
            .iter()
            .map(document)
            .collect::<Vec<_>>()
            .join("---\n");
        yaml::parse(&sources.add(files::display(file), text))
            .unwrap_or_default()
            .into()
    })
}

/// The place in `original` that the same keys and indexes lead to, or the nearest that it has.
fn counterpart(span: Span, received: &Node, original: &Node) -> Span {
    for entry in received.entries().iter().filter(|_| received.span != span) {
        match (entry.key_span == span, entry.value.span.contains(span)) {
            (true, _) => {
                return original
                    .entry(&entry.key)
                    .map_or(original.span, |same| same.key_span);
            }
            (_, true) => {
                return original
                    .get(&entry.key)
                    .map_or(original.span, |same| counterpart(span, &entry.value, same));
            }
            _ => {}
        }
    }
    let index = received
        .items()
        .partition_point(|item| item.span.start <= span.start)
        .saturating_sub(1);
    match (received.items().get(index), original.items().get(index)) {
        (Some(item), Some(same)) if item.span.contains(span) => counterpart(span, item, same),
        _ => original.span,
    }
}
