//! An object as kustomize prints it.

use super::folded;
use super::stop::Stop;
use crate::kustomize::patch::through_json;
use crate::yaml::{Kind, Node};

/// An object as kustomize prints it: annotations are text, and are left out if there are none.
pub fn as_output(node: &Node) -> Node {
    through_json(&with_text_annotations(node))
}

/// [`as_output`] for an object that still has the styles of its file.
pub(super) fn printed(node: &Node) -> Result<Node, Stop> {
    Ok(through_json(&folded::rewritten(&with_text_annotations(
        node,
    ))?))
}

/// kustomize makes the annotations anew, so they also lose their style.
pub(super) fn with_text_annotations(node: &Node) -> Node {
    let Some(annotations) = node["metadata"].get("annotations") else {
        return node.clone();
    };
    if annotations.is_empty() {
        return node.with_metadata("annotations", Node::default());
    }
    let as_text = |value: &Node| {
        if value.is_string() && value.kind() != Kind::Folded {
            return None;
        }
        Some(value.respelt(Kind::Plain, value.spelling()))
    };
    match annotations.map_children(as_text) {
        Some(annotations) => node.with_metadata("annotations", annotations),
        None => node.clone(),
    }
}
