//! What an update changes in an object, in the form that `diff` has.

use super::field_lines::field_lines;
use crate::api::compare::compare_fields;
use crate::api::secret;
use crate::fleet::controller;
use crate::yaml::Node;

pub fn update_lines(before: &Node, request: &Node, shows_secrets: bool) -> Vec<String> {
    if !shows_secrets && (request.is_secret() || request["metadata"].is_secret()) {
        return vec![secret::PLACEHOLDER.into()];
    }
    let after = controller::stored(request, Some(before));
    let [before, after] = [before, &after].map(|object| {
        let object = object.without_bookkeeping();
        if shows_secrets {
            unmarked(&object).unwrap_or(object)
        } else {
            secret::mark_values(&object)
        }
    });
    let changes = compare_fields(&before, &after);
    changes.iter().flat_map(field_lines).collect()
}

/// `None` if nothing is marked.
fn unmarked(node: &Node) -> Option<Node> {
    let changed = node.map_children(unmarked);
    if !node.is_secret() {
        return changed;
    }
    Some(changed.unwrap_or_else(|| node.clone()).into_public())
}
