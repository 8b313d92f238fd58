//! The mark on secret values.

use sha2::{Digest, Sha256};

use crate::kube::object::{Identity, LAST_APPLIED};
use crate::yaml::Node;

pub const PLACEHOLDER: &str = "(hidden)";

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

/// The tree with the values of every Secret in it marked, at any depth, and with any text that
/// holds a Secret marked.
pub fn mark(node: &Node) -> Node {
    marked(node).unwrap_or_else(|| node.clone())
}

/// The tree with a placeholder for each marked value.
pub fn hide(node: &Node) -> Node {
    replaced(node, &|_| placeholder()).unwrap_or_else(|| node.clone())
}

/// The tree with a digest for each marked value, which shows whether that changes. The salt keeps
/// a table of known digests from serving.
pub fn digest(node: &Node, salt: &str) -> Node {
    let digest_of = |secret: &Node| {
        // Only the value counts, and not how it was quoted.
        let value = serde_json::to_value(secret).unwrap_or_default();
        let hash = Sha256::digest(format!("{salt}\n{value}"));
        let digits = String::from_iter(hash[..8].iter().map(|byte| format!("{byte:02x}")));
        format!("(hidden {digits})").into()
    };
    replaced(node, &digest_of).unwrap_or_else(|| node.clone())
}

/// Hides what came from a Secret, and then what is in one.
pub fn mark_and_hide(node: &Node) -> Node {
    hide(&mark(&hide(node)))
}

/// An object's identity, with a placeholder for each part that came from a Secret.
pub fn shown_identity(object: &Node, shows_secrets: bool) -> Identity {
    let mut identity = object.identity();
    let metadata = &object["metadata"];
    let parts = [
        (&mut identity.kind, &object["kind"]),
        (&mut identity.namespace, &metadata["namespace"]),
        (&mut identity.name, &metadata["name"]),
    ];
    for (text, node) in parts {
        if node.is_secret() && !shows_secrets {
            *text = PLACEHOLDER.into();
        }
    }
    identity
}

fn replaced(node: &Node, stand_in: &impl Fn(&Node) -> Node) -> Option<Node> {
    if node.is_secret() || has_value_in_key(node) {
        return Some(stand_in(node));
    }
    node.map_children(|child| replaced(child, stand_in))
}

/// Whether a mapping of secrets has a key that no Secret can have. A slip such as `A: b` in an env
/// file makes a key of the whole line.
pub fn has_value_in_key(mapping: &Node) -> bool {
    // Labels and annotations, which may hold a copy of a secret, also have a `/`.
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "-._/".contains(c);
    let mut entries = mapping.entries().iter();
    entries.any(|entry| entry.value.is_secret() && !entry.key.chars().all(is_in_key))
}

/// The tree with a placeholder for every value.
pub fn hide_all(node: &Node) -> Node {
    hide(node).map_scalars(&|_| Some(placeholder()))
}

fn placeholder() -> Node {
    PLACEHOLDER.into()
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

/// `None` if there is nothing to mark.
fn marked(node: &Node) -> Option<Node> {
    if node.is_string() {
        return holds_secret(node.text()).then(|| node.clone().into_secret());
    }
    if is_secret_object(&node["objectDefinition"]) {
        // Values that are indented too little end up beside the Secret.
        return Some(mark_fields(node, |key| {
            !OBJECT_TEMPLATE_FIELDS.contains(&key)
        }));
    }
    if !is_secret_object(node) {
        return node.map_children(marked);
    }
    // Values that are indented too far end up under `metadata`.
    let is_data = |key: &str| key.to_ascii_lowercase().ends_with("data");
    let entries = node.entries().iter().map(|entry| {
        entry.with_value(match &*entry.key {
            "metadata" if entry.value.is_map() => {
                with_copies_marked(mark_fields(&entry.value, is_data))
            }
            key if PUBLIC_FIELDS.contains(&key) => mark(&entry.value),
            _ => mark_all(&entry.value),
        })
    });
    Some(Node::map(entries).at(node.span))
}

fn with_copies_marked(mut metadata: Node) -> Node {
    for key in [TOKEN_ANNOTATION, LAST_APPLIED] {
        if let Some(copy) = metadata["annotations"].get(key) {
            metadata = metadata.with_path(&["annotations", key], mark_all(copy));
        }
    }
    metadata
}

/// Marks all that a mapping has under some keys, and any Secret under the others.
fn mark_fields(mapping: &Node, holds_values: impl Fn(&str) -> bool) -> Node {
    let entries = mapping.entries().iter().map(|entry| {
        if holds_values(&entry.key) {
            entry.with_value(mark_all(&entry.value))
        } else {
            entry.with_value(mark(&entry.value))
        }
    });
    Node::map(entries).at(mapping.span)
}

/// Whether text, such as raw templates or kubectl's last-applied annotation, spells out a Secret.
fn holds_secret(text: &str) -> bool {
    if !text.contains("kind") {
        return false;
    }
    let is_filler = |c: char| c.is_whitespace() || "\"'\\:".contains(c);
    for word in ["Secret", "secret"] {
        for (at, _) in text.match_indices(word) {
            let rest = text[at + word.len()..].trim_start_matches("List");
            if text[..at].trim_end_matches(is_filler).ends_with("kind")
                && !rest.starts_with(char::is_alphanumeric)
            {
                return true;
            }
        }
    }
    false
}
