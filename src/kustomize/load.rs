//! The documents of a file, as `RNodesFromBytes` (kustomize v5.8.1) takes them in.

use std::collections::VecDeque;

use super::resource::Resource;
use super::stop::{Stop, hand_over};
use super::unusual::{check_braces, check_named, check_object, check_scalars};
use crate::diagnostic::Sources;
use crate::kustomize::patch::through_json;
use crate::yaml::{Kind, Node};

/// The objects of a file. The items of a List come after the file's other objects.
pub(super) fn resources(documents: &[Node], sources: &Sources) -> Result<Vec<Resource>, Stop> {
    for document in documents {
        check_scalars(document)?;
        check_braces(document, sources)?;
    }
    // kustomize unwraps a lone List as it reads it, and any other by way of JSON.
    let mut waiting: VecDeque<Node> = match documents {
        [only] if only.object_kind() == "List" && is_list(only) => {
            only["items"].items().iter().cloned().collect()
        }
        _ => documents.iter().cloned().collect(),
    };
    let mut resources = Vec::with_capacity(waiting.len());
    while let Some(node) = waiting.pop_front() {
        if is_list(&node) {
            waiting.extend(node["items"].items().iter().map(as_json));
        } else if !node.is_map() || !node.is_empty() {
            check_object(&node)?;
            resources.push(Resource::new(node));
        }
    }
    Ok(resources)
}

fn is_list(node: &Node) -> bool {
    node.object_kind().ends_with("List") && node["items"].is_list()
}

/// In JSON, every string has quotes.
fn as_json(node: &Node) -> Node {
    let quoted = |scalar: &Node| {
        if !scalar.is_string() {
            return None;
        }
        Some(scalar.respelt(Kind::Quoted, scalar.text()))
    };
    through_json(node).map_scalars(&quoted)
}

/// The configurations of generators or transformers in a file. Their values are not checked here,
/// as a PolicyGenerator is read from the user's own text.
pub(super) fn configs(documents: &[Node]) -> Result<Vec<Resource>, Stop> {
    let mut configs = Vec::with_capacity(documents.len());
    for document in documents {
        if document.object_kind().is_empty() || document.object_kind().ends_with("List") {
            return hand_over(document.span, "a configuration of no known kind");
        }
        check_named(document)?;
        configs.push(Resource::new(document.clone()));
    }
    Ok(configs)
}
