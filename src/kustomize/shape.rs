//! Reading a kustomization's values. What kustomize might read differently is handed over.

use super::id::Gvk;
use super::stop::{Stop, hand_over};
use crate::yaml::{self, Kind, Node};

pub(super) fn only_fields(node: &Node, known: &[&str]) -> Result<(), Stop> {
    if !node.is_map() && !node.is_null() {
        return wrong_type(node);
    }
    for entry in node.entries() {
        if known.contains(&entry.key.as_str()) {
            continue;
        }
        // A misplaced `password=x`, or `{password:x}` without its blank, is all key.
        if entry.key.chars().all(|c| c.is_ascii_alphanumeric()) {
            return hand_over(entry.key_span, format!("the field `{}`", entry.key));
        }
        return hand_over(entry.key_span, "an unknown field");
    }
    Ok(())
}

pub(super) fn wrong_type<T>(node: &Node) -> Result<T, Stop> {
    hand_over(node.span, format!("{} in this place", node.describe()))
}

pub(super) fn list(node: &Node) -> Result<&[Node], Stop> {
    if node.is_list() || node.is_null() {
        Ok(node.items())
    } else {
        wrong_type(node)
    }
}

/// Each item of a list, as `parse` reads it.
pub(super) fn list_of<T>(
    node: &Node,
    parse: impl FnMut(&Node) -> Result<T, Stop>,
) -> Result<Vec<T>, Stop> {
    list(node)?.iter().map(parse).collect()
}

pub(super) fn strings(node: &Node) -> Result<&[Node], Stop> {
    for item in list(node)? {
        string(item)?;
    }
    Ok(node.items())
}

/// kustomize reads its own file as YAML 1.1, where an unquoted `yes` is no string.
pub(super) fn string(node: &Node) -> Result<&Node, Stop> {
    match node.kind() {
        Kind::Quoted | Kind::Folded => Ok(node),
        Kind::Plain if yaml::boolean(node.text()).is_none() => Ok(node),
        _ => hand_over(node.span, "a value that is not plainly text"),
    }
}

pub(super) fn optional_string(node: &Node) -> Result<&Node, Stop> {
    if node.is_null() {
        Ok(node)
    } else {
        string(node)
    }
}

pub(super) fn string_map(node: &Node) -> Result<&Node, Stop> {
    if !node.is_map() && !node.is_null() {
        return wrong_type(node);
    }
    for entry in node.entries() {
        if yaml::needs_quotes(&entry.key) {
            return hand_over(entry.key_span, "a key that is not plainly text");
        }
        string(&entry.value)?;
    }
    Ok(node)
}

/// A Boolean that is false unless it is set.
pub(super) fn flag(node: &Node) -> Result<bool, Stop> {
    match node.kind() {
        Kind::Null | Kind::Bool => Ok(node.canonical() == "true"),
        _ => wrong_type(node),
    }
}

/// The fields `group`, `version` and `kind` of a mapping.
pub(super) fn gvk(node: &Node) -> Result<Gvk, Stop> {
    Ok(Gvk {
        group: optional_string(&node["group"])?.text().into(),
        version: optional_string(&node["version"])?.text().into(),
        kind: optional_string(&node["kind"])?.text().into(),
    })
}
