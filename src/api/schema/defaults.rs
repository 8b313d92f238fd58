//! What a server adds to an object, or drops from it, by its schema.

use super::model::Schema;
use crate::yaml::{Entry, Node};

/// A custom object as the server stores it. Follows `PruneNonNullableNullsWithoutDefaults` and
/// `Default` of apiextensions-apiserver (v0.34).
pub fn with_defaults(node: &Node, schema: Schema) -> Node {
    if node.is_list() {
        return Node::list(
            node.items()
                .iter()
                .map(|it| with_defaults(it, schema.items())),
        );
    } else if !node.is_map() {
        return node.clone();
    }
    let mut entries = Vec::new();
    for entry in node.entries() {
        match schema.field(&entry.key).or(schema.values()) {
            Some(inner) if entry.value.is_null() && !inner.is_nullable() => {}
            Some(inner) => entries.push(entry.with_value(with_defaults(&entry.value, inner))),
            None => entries.push(entry.clone()),
        }
    }
    for field in schema.fields() {
        let inner = Schema(&field.value);
        if let Some(default) = inner.default()
            && !entries.iter().any(|it| it.key == field.key)
        {
            entries.push(Entry::new(field.key.clone(), with_defaults(default, inner)));
        }
    }
    Node::map(entries)
}

/// A built-in object without the fields that its Go type cannot tell from absent ones: a null, an
/// empty list, and an empty mapping with free keys.
pub fn without_empty_fields(node: &Node, schema: Schema) -> Node {
    if node.is_list() {
        return Node::list(
            node.items()
                .iter()
                .map(|it| without_empty_fields(it, schema.items())),
        );
    } else if !node.is_map() {
        return node.clone();
    }
    let kept = node.entries().iter().filter_map(|entry| {
        let Some(inner) = schema.field(&entry.key) else {
            return Some(entry.clone());
        };
        let is_collection = inner.type_name() == "array" || inner.values().is_some();
        let is_dropped = entry.value.is_null() || (is_collection && entry.value.is_empty());
        (!is_dropped).then(|| entry.with_value(without_empty_fields(&entry.value, inner)))
    });
    Node::map(kept)
}
