//! The fields that a Placement and a PlacementRule have. The hub refuses any other, or drops it and so selects more.

use crate::yaml::{Entry, Node};

const SELECTOR: &str = "matchLabels matchExpressions";

/// For each key that holds a mapping, or a list of them, the keys of those.
const PLACEMENT: [(&str, &str); 7] = [
    (
        "spec",
        "clusterSets numberOfClusters predicates prioritizerPolicy spreadPolicy tolerations decisionStrategy sortBy scoreRateLimit",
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
        "clusterSelector clusters clusterConditions clusterReplicas resourceHint schedulerName policies",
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
    find("spec", &object["spec"], shapes)
}

fn find<'a>(key: &str, node: &'a Node, shapes: &[(&str, &str)]) -> Option<&'a Entry> {
    let (_, known) = shapes.iter().find(|(holder, _)| *holder == key)?;
    node.entries()
        .iter()
        .chain(node.items().iter().flat_map(Node::entries))
        .find_map(|entry| {
            if known.split(' ').any(|field| field == entry.key) {
                find(&entry.key, &entry.value, shapes)
            } else {
                Some(entry)
            }
        })
}
