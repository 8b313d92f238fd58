//! The selectors that a managed cluster evaluates.

use super::context::ResolveContext;
use crate::api::kube::names;
use crate::api::kube::selector::{self, SelectorDialect};
use crate::diagnostic::{Code, Spanned};
use crate::generate::config::raw;
use crate::map;
use crate::yaml::{Entry, Node};

pub(super) fn namespace_selector(
    context: &mut ResolveContext,
    raw: &Spanned<raw::NamespaceSelector>,
) -> Option<Node> {
    if raw.is_unset() {
        return None;
    }
    let labels = map! {
        "matchLabels" => raw.match_labels.as_ref(),
        "matchExpressions" => raw.match_expressions.as_ref(),
    };
    let labels = template_selector(context, &labels).unwrap_or_default();
    let mut entries = labels.entries().to_vec();
    for (key, patterns) in [("exclude", &raw.exclude), ("include", &raw.include)] {
        let Some(patterns) = patterns.as_ref().filter(|patterns| !patterns.is_empty()) else {
            continue;
        };
        for empty in patterns.iter().filter(|pattern| pattern.is_empty()) {
            let error =
                Code::InvalidValue.at(empty.span, format!("`{key}` cannot hold an empty string"));
            context
                .report
                .push(error.help("remove it; `*` matches every namespace"));
        }
        entries.push(Entry::new(key, Node::list(patterns)));
    }
    if let Some(inclusion) = context.word(&raw.terminating_inclusion) {
        entries.push(Entry::new("terminatingInclusion", &inclusion));
    }
    Some(Node::map(entries).in_fixed_order().at(raw.span))
}

/// A selector that the managed cluster evaluates. One with nothing written in it is unset.
pub(super) fn template_selector(context: &mut ResolveContext, node: &Node) -> Option<Node> {
    let is_null_part = |entry: &Entry| {
        entry.value.is_null() && matches!(&*entry.key, "matchLabels" | "matchExpressions")
    };
    let node = node.filtered(|entry| !is_null_part(entry));
    if selector::is_blank(&node) || (node.is_list() && node.is_empty()) {
        return None;
    }
    let selector = selector::read(&node, SelectorDialect::Generator, context.report)?;
    for comparison in selector.comparisons() {
        let error = Code::InvalidSelector.at(
            comparison.span,
            format!("a template's selector cannot compare numbers: `{comparison}`"),
        );
        context.report.push(error.help("list the values with `In`"));
    }
    // A template may yet turn its text into a valid label.
    for error in selector.invalid_labels_except(names::is_templated) {
        context.report.push(error);
    }
    Some(selector.to_template_selector().at(node.span))
}
