//! An object of the hub without what its API server has added.

use crate::api::ocm::cluster::ManagedCluster;
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::placement::Placement;
use crate::yaml::Node;

const SERVER_FIELDS: [&str; 5] = [
    "creationTimestamp",
    "generation",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The defaults of the CRDs of OCM 1.3, by their paths below `spec`. A list stands for each item.
const PLACEMENT_DEFAULTS: [(&str, &str); 9] = [
    (
        "decisionStrategy.groupStrategy.clustersPerDecisionGroup",
        "100%",
    ),
    (
        "prioritizerPolicy.configurations.scoreCoordinate.type",
        "BuiltIn",
    ),
    ("prioritizerPolicy.configurations.weight", "1"),
    ("prioritizerPolicy.mode", "Additive"),
    ("scoreRateLimit", "1m"),
    ("sortBy", "ClusterName"),
    ("spreadPolicy.spreadConstraints.maxSkew", "1"),
    (
        "spreadPolicy.spreadConstraints.whenUnsatisfiable",
        "ScheduleAnyway",
    ),
    ("tolerations.operator", "Equal"),
];
const SET_DEFAULTS: [(&str, &str); 1] =
    [("clusterSelector.selectorType", "ExclusiveClusterSetLabel")];

pub fn as_applied(object: &Node) -> Node {
    let mut object = object.without_bookkeeping();
    let metadata = object["metadata"].filtered(|entry| !SERVER_FIELDS.contains(&&*entry.key));
    if !metadata.is_clone_of(&object["metadata"]) {
        object = object.with("metadata", metadata);
    }
    // A cluster's status has its claims.
    if ManagedCluster::of(&object).is_none() {
        object = object.without("status");
    }
    let defaults: &[_] = match &object {
        object if Placement::of(object).is_some() => &PLACEMENT_DEFAULTS,
        object if ClusterSet::of(object).is_some() => &SET_DEFAULTS,
        _ => return object,
    };
    let mut spec = object["spec"].clone();
    for (path, value) in defaults {
        spec = without_default(&spec, path, value);
    }
    object.with("spec", spec.non_null().map_or(Node::map([]), Node::clone))
}

fn without_default(node: &Node, path: &str, value: &str) -> Node {
    if node.is_list() {
        let items = node.map_children(|item| Some(without_default(item, path, value)));
        return items.unwrap_or_else(|| node.clone());
    }
    match path.split_once('.') {
        None if node[path].text() == value => node.without(path),
        Some((key, rest)) if node.get(key).is_some() => {
            match without_default(&node[key], rest, value) {
                inner if inner.is_map() && inner.is_empty() => node.without(key),
                inner => node.with(key, inner),
            }
        }
        _ => node.clone(),
    }
}
