//! Objects and values that kustomize treats in ways of its own, and which are handed over.

use super::stop::{Stop, hand_over};
use crate::diagnostic::{Code, Result, Sources};
use crate::yaml::{self, Kind, Node};

/// Annotations that kustomize acts on or removes.
const RESERVED_ANNOTATIONS: [&str; 7] = [
    "internal.config.kubernetes.io/",
    "alpha.config.kubernetes.io/",
    "kustomize.config.k8s.io/",
    "config.kubernetes.io/path",
    "config.kubernetes.io/index",
    "config.kubernetes.io/origin",
    "config.k8s.io/id",
];

pub(super) fn check_named(node: &Node) -> Result<()> {
    if node.object_kind().is_empty() || node.name().is_empty() {
        let message = "kustomize needs `kind` and `metadata.name` on every object";
        let error = Code::InvalidKustomization.at(node.span, message);
        return Err(error.help("add what is missing"));
    }
    Ok(())
}

pub(super) fn check_object(node: &Node) -> Result<(), Stop> {
    if node.object_kind().ends_with("List") {
        return hand_over(node.span, "a list without items");
    }
    check_named(node)?;
    let metadata = &node["metadata"];
    let identity = [&node["apiVersion"], &node["kind"], &metadata["name"]];
    for part in identity.into_iter().chain(metadata.get("namespace")) {
        if !is_simple_name(part) {
            return hand_over(
                part.span.or(node.span),
                "an unusual name, namespace or type",
            );
        }
    }
    for mapping in [node.labels(), node.annotations()] {
        let is_flat = mapping.is_map() && mapping.children().all(Node::is_scalar);
        if !is_flat && !mapping.is_null() {
            return hand_over(mapping.span, "labels or annotations that are not all text");
        }
    }
    for entry in node.annotations().entries() {
        if RESERVED_ANNOTATIONS
            .iter()
            .any(|key| entry.key.starts_with(key))
        {
            return hand_over(entry.key_span, "one of kustomize's own annotations");
        }
        if entry.value.canonical() != entry.value.text() {
            return hand_over(entry.value.span, "an annotation that kustomize may respell");
        }
    }
    Ok(())
}

/// kustomize keeps earlier names in a comma-separated annotation, and a name such as `7` that has
/// no quotes of its own turns into a number at the next patch.
fn is_simple_name(part: &Node) -> bool {
    let is_text = match part.kind() {
        Kind::Plain => yaml::classify(part.text()) == Kind::Plain,
        _ => part.is_string(),
    };
    is_text && !part.is_empty() && !part.text().contains([',', '\n'])
}

pub(super) fn check_scalars(node: &Node) -> Result<(), Stop> {
    let unusual = match node.kind() {
        Kind::Tagged => Some("a YAML tag"),
        Kind::Float if node.canonical().contains('n') => Some("a number that JSON cannot hold"),
        Kind::Timestamp if node.is_unstable_timestamp() => Some("an unquoted date"),
        Kind::List if node.items().iter().any(Node::is_null) => Some("an empty item in a list"),
        _ => None,
    };
    if let Some(what) = unusual {
        return hand_over(node.span, what);
    }
    node.children().try_for_each(check_scalars)
}

/// Whether this is the nothing after `key:`. Within braces, kustomize writes that as `""`.
pub(super) fn is_omitted(node: &Node) -> bool {
    node.is_null() && node.spelling().is_empty()
}

pub(super) fn check_braces(node: &Node, sources: &Sources) -> Result<(), Stop> {
    if let Some(entry) = node.entries().iter().find(|entry| is_omitted(&entry.value))
        && let Some(source) = sources.get(node.span)
        && source
            .text
            .get(node.span.range())
            .is_some_and(|text| text.starts_with('{'))
    {
        return hand_over(entry.key_span, "a key without a value in braces");
    }
    node.children()
        .try_for_each(|child| check_braces(child, sources))
}
