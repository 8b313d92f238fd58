//! Reading a kustomization's values. What kustomize might read differently is handed over.

use super::stop::{Stop, hand_over};
use crate::yaml::{self, Kind, Node};

pub(super) fn only_fields(node: &Node, known: &[&str]) -> Result<(), Stop> {
    match node
        .entries()
        .iter()
        .find(|entry| !known.contains(&&*entry.key))
    {
        Some(entry) => hand_over(entry.key_span, format!("the field `{}`", entry.key)),
        None if node.is_map() || node.is_null() => Ok(()),
        None => wrong_type(node),
    }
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

/// kustomize reads its own file as YAML 1.1, where an unquoted `yes` is no string.
pub(super) fn string(node: &Node) -> Result<&Node, Stop> {
    let is_string = node.kind() == Kind::Quoted
        || (node.kind() == Kind::Plain && yaml::boolean(node.text()).is_none());
    if is_string {
        Ok(node)
    } else {
        hand_over(node.span, "a value that is not plainly text")
    }
}

pub(super) fn optional_string(node: &Node) -> Result<&Node, Stop> {
    if node.is_null() {
        Ok(node)
    } else {
        string(node)
    }
}

pub(super) fn string_map(node: &Node) -> Result<Node, Stop> {
    if !node.is_map() && !node.is_null() {
        return wrong_type(node);
    }
    match node
        .entries()
        .iter()
        .find(|entry| yaml::needs_quotes(&entry.key))
    {
        Some(entry) => hand_over(entry.key_span, "a key that is not plainly text"),
        None => node
            .children()
            .try_for_each(|value| string(value).map(drop))
            .map(|()| node.clone()),
    }
}
