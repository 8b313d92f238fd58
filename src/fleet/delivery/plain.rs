//! An `object-templates-raw` in which the cluster has nothing to resolve.
//!
//! `resolveObjectTemplatesRaw` (config-policy-controller after 0.19) gives it to `Unmarshal` of
//! sigs.k8s.io/yaml, which reads YAML 1.1 and fits it to the Go type of an entry.

use crate::template::{ENCRYPTED, Resolution, Setting, Template};
use crate::yaml::{Entry, Kind, Node, json_text};

/// These and the fields of a selector match in any letter case.
pub const ENTRY_FIELDS: [&str; 6] = [
    "complianceType",
    "metadataComplianceType",
    "recreateOption",
    "recordDiff",
    "objectDefinition",
    "objectSelector",
];
const SELECTOR_FIELDS: [&str; 5] = [
    "matchLabels",
    "matchExpressions",
    "key",
    "operator",
    "values",
];

pub(super) fn is_plain(text: &str) -> bool {
    !text.contains("{{") && !text.contains(ENCRYPTED)
}

pub(super) fn read(template: &Template, setting: &Setting) -> Resolution<Node> {
    let resolution = template.read_plain(setting);
    Resolution {
        outcome: resolution.outcome.map(|list| list.as_ref().map(fitted)),
        partial: resolution.partial.as_ref().map(fitted),
        ..resolution
    }
}

/// Outside `objectDefinition`, every scalar goes into a string.
pub fn fitted(node: &Node) -> Node {
    if node.is_list() {
        return Node::list(node.items().iter().map(fitted)).at(node.span);
    }
    if !node.is_map() {
        return as_string(node).unwrap_or_else(|| node.clone());
    }
    let mut entries: Vec<Entry> = Vec::new();
    for entry in node.entries() {
        let field = ENTRY_FIELDS
            .into_iter()
            .chain(SELECTOR_FIELDS)
            .find(|it| it.eq_ignore_ascii_case(&entry.key));
        let Some(field) = field else {
            continue;
        };
        let value = match field {
            "objectDefinition" => entry.value.clone(),
            "matchLabels" => entry.value.map_scalars(&as_string),
            _ => fitted(&entry.value),
        };
        entries.retain(|earlier| earlier.key != field);
        entries.push(Entry {
            key: field.into(),
            ..entry.with_value(value)
        });
    }
    Node::map(entries).at(node.span)
}

fn as_string(node: &Node) -> Option<Node> {
    let needs_quotes = node.is_scalar() && !node.is_string();
    needs_quotes.then(|| node.respelt(Kind::Quoted, json_text(node)))
}
