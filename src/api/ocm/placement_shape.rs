//! The fields that a Placement and a PlacementRule have, and their types.

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::yaml::{Entry, Node};

const SELECTOR: &str = "matchLabels matchExpressions";

/// For each key that holds a mapping, or a list of them, the keys of those.
const PLACEMENT: [(&str, &str); 7] = [
    (
        "spec",
        "clusterSets numberOfClusters predicates prioritizerPolicy spreadPolicy tolerations \
         decisionStrategy sortBy scoreRateLimit",
    ),
    ("predicates", "requiredClusterSelector"),
    (
        "requiredClusterSelector",
        "labelSelector claimSelector celSelector",
    ),
    ("labelSelector", SELECTOR),
    ("claimSelector", "matchExpressions"),
    ("celSelector", "celExpressions"),
    ("tolerations", "key operator value effect tolerationSeconds"),
];

const RULE: [(&str, &str); 2] = [
    (
        "spec",
        "clusterSelector clusters clusterConditions clusterReplicas resourceHint schedulerName \
         policies",
    ),
    ("clusterSelector", SELECTOR),
];

/// The first field of a placement of either kind that the hub does not know.
pub fn unknown_field(object: &Node) -> Option<&Entry> {
    let shapes: &[_] = if object.object_kind() == "PlacementRule" {
        &RULE
    } else {
        &PLACEMENT
    };
    find_unknown("spec", &object["spec"], shapes)
}

/// The consequence of an unknown field, which depends on how the placement is applied.
pub fn unknown_field_risk(entry: &Entry) -> String {
    let key = &entry.key;
    format!("the hub refuses the unknown field `{key}`, or drops it and selects more")
}

fn find_unknown<'a>(key: &str, node: &'a Node, shapes: &[(&str, &str)]) -> Option<&'a Entry> {
    let (_, known) = shapes.iter().find(|(holder, _)| *holder == key)?;
    let in_items = node.items().iter().flat_map(Node::entries);
    for entry in node.entries().iter().chain(in_items) {
        if !known.split(' ').any(|field| field == entry.key) {
            return Some(entry);
        }
        if let Some(inner) = find_unknown(&entry.key, &entry.value, shapes) {
            return Some(inner);
        }
    }
    None
}

/// A field of a placement that must be a mapping, if it is there.
pub(super) fn mapping(node: &Node) -> Result<&Node> {
    if node.is_map() || node.is_null() {
        Ok(node)
    } else {
        Err(wrong_type(node, "a mapping").help("write `key: value` pairs"))
    }
}

/// The items of a field of a placement that must be a list, if it is there.
pub(super) fn list(node: &Node) -> Result<&[Node]> {
    if node.is_list() || node.is_null() {
        Ok(node.items())
    } else {
        Err(wrong_type(node, "a list").help("put `- ` before each item"))
    }
}

fn wrong_type(node: &Node, expected: &str) -> Diagnostic {
    let message = format!("{} stands in place of {expected}", node.describe());
    Code::InvalidPlacement.at(node.span, message)
}
