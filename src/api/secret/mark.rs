//! The mark on secret values.

use crate::api::kube::object::LAST_APPLIED;
use crate::yaml::Node;

/// The fields of a Secret that hold no value. Any other may, as a misspelt `stringdata` does.
const PUBLIC_FIELDS: [&str; 6] = [
    "apiVersion",
    "kind",
    "metadata",
    "type",
    "immutable",
    "$patch",
];

/// OpenShift copies a service account's token into this annotation of its pull Secret.
const TOKEN_ANNOTATION: &str = "openshift.io/token-secret.value";

const OBJECT_TEMPLATE_FIELDS: [&str; 6] = [
    "complianceType",
    "metadataComplianceType",
    "objectDefinition",
    "objectSelector",
    "recordDiff",
    "recreateOption",
];

/// Whether a step also treats the texts that spell out a Secret.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Texts {
    Included,
    Excluded,
}

/// The tree with the values of every Secret in it marked, at any depth, and with any text that
/// holds a Secret marked. This is for values that go on to be copied, split or left out.
pub fn mark(node: &Node) -> Node {
    marked(node, Texts::Included).unwrap_or_else(|| node.clone())
}

/// The same without the texts, for a tree that is about to be shown. `hide` finds the values
/// within a text, and shows the rest.
pub fn mark_values(node: &Node) -> Node {
    marked(node, Texts::Excluded).unwrap_or_else(|| node.clone())
}

/// Whether a mapping of secrets has a key that no Secret can have. A slip such as `A: b` in an env
/// file makes a key of the whole line.
pub fn has_value_in_key(mapping: &Node) -> bool {
    // Labels and annotations, which may hold a copy of a secret, also have a `/`.
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "-._/".contains(c);
    let mut entries = mapping.entries().iter();
    entries.any(|entry| entry.value.is_secret() && !entry.key.chars().all(is_in_key))
}

pub(super) fn is_secret_object(node: &Node) -> bool {
    let is_secret_kind =
        |kind: &str| kind.eq_ignore_ascii_case("Secret") || kind.eq_ignore_ascii_case("SecretList");
    let has_kind = node
        .entries()
        .iter()
        .any(|entry| entry.key.eq_ignore_ascii_case("kind") && is_secret_kind(entry.value.text()));
    // A reference to a Secret, such as a patch's target, has a `name` of its own and no values.
    let has_values = ["data", "stringData", "metadata"]
        .iter()
        .any(|field| node.get(field).is_some());
    has_kind && (has_values || node.get("name").is_none())
}

pub(super) fn mark_all(node: &Node) -> Node {
    node.map_scalars(&|scalar| Some(scalar.clone().into_secret()))
}

/// Marks a value of a Secret. YAML takes a part of it for a key if it has a colon or braces and no
/// quotes, so the keys within it are marked too.
fn mark_value(value: &Node) -> Node {
    if value.any(&Node::is_map) {
        return mark_all(value).into_secret();
    }
    mark_all(value)
}

/// Marks the `data` of a Secret. A key without a value may be what follows a comma in a password.
fn mark_data(data: &Node) -> Node {
    if !data.is_map() || data.children().any(Node::is_null) {
        return mark_value(data);
    }
    let marked = data.map_children(|value| Some(mark_value(value)));
    marked.unwrap_or_else(|| data.clone())
}

/// Whether a field is `data` or `stringData`, in any spelling.
fn is_data(key: &str) -> bool {
    key.to_ascii_lowercase().ends_with("data")
}

/// `None` if there is nothing to mark.
fn marked(node: &Node, texts: Texts) -> Option<Node> {
    if node.is_string() {
        let is_secret = texts == Texts::Included && holds_secret(node.text());
        return is_secret.then(|| node.clone().into_secret());
    }
    if is_secret_object(&node["objectDefinition"]) {
        // Values that are indented too little end up beside the Secret.
        return Some(mark_fields(node, texts, |key| {
            !OBJECT_TEMPLATE_FIELDS.contains(&key)
        }));
    }
    if !is_secret_object(node) {
        return node.map_children(|child| marked(child, texts));
    }
    let secret = mark_fields(node, texts, |key| !PUBLIC_FIELDS.contains(&key));
    if !node["metadata"].is_map() {
        return Some(secret);
    }
    // Values that are indented too far end up under `metadata`.
    let metadata = mark_fields(&node["metadata"], texts, is_data);
    Some(secret.with("metadata", with_annotations_marked(metadata)))
}

fn with_annotations_marked(mut metadata: Node) -> Node {
    for key in [TOKEN_ANNOTATION, LAST_APPLIED] {
        if let Some(copy) = metadata["annotations"].get(key) {
            metadata = metadata.with_path(&["annotations", key], mark_all(copy));
        }
    }
    metadata
}

/// Marks all that a mapping has under some keys, and any Secret under the others.
fn mark_fields(mapping: &Node, texts: Texts, holds_values: impl Fn(&str) -> bool) -> Node {
    let entries = mapping.entries().iter().map(|entry| {
        if holds_values(&entry.key) && is_data(&entry.key) {
            entry.with_value(mark_data(&entry.value))
        } else if holds_values(&entry.key) {
            entry.with_value(mark_value(&entry.value))
        } else {
            entry.with_value(marked(&entry.value, texts).unwrap_or_else(|| entry.value.clone()))
        }
    });
    Node::map(entries).at(mapping.span)
}

/// Where a text says `kind: Secret`, in any quoting: the offsets of the second word.
pub(super) fn mentions(text: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    if !text.contains("kind") {
        return offsets;
    }
    let is_filler = |c: char| c.is_whitespace() || "\"'\\:".contains(c);
    for word in ["Secret", "secret"] {
        for (at, _) in text.match_indices(word) {
            let rest = text[at + word.len()..].trim_start_matches("List");
            if text[..at].trim_end_matches(is_filler).ends_with("kind")
                && !rest.starts_with(char::is_alphanumeric)
            {
                offsets.push(at);
            }
        }
    }
    offsets
}

pub(super) fn holds_secret(text: &str) -> bool {
    !mentions(text).is_empty()
}
