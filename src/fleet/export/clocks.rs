//! What would make two exports of an unchanged cluster differ.

use crate::api::secret;
use crate::yaml::Node;

/// The fields of a status that change although nothing else does.
const CLOCKS: [&str; 6] = [
    "lastHeartbeatTime",
    "lastProbeTime",
    "lastEvaluated",
    "lastConnect",
    "lastUpdated",
    "latestImageRegistryPoll",
];

/// The keys of the clocks stay, so that whatever reads one is undetermined.
pub(super) fn without_clocks(object: &Node) -> Node {
    let object = object.without_bookkeeping();
    let status = match withhold_clocks(&object["status"]) {
        Some(status) => status,
        None if object.group().ends_with("open-cluster-management.io") => object["status"].clone(),
        None => return object,
    };
    if status.is_null() {
        return object;
    }
    // Each write of the status raises the `resourceVersion`.
    let metadata = object["metadata"].without("resourceVersion");
    object.with("status", status).with("metadata", metadata)
}

/// `None` if it has none.
fn withhold_clocks(node: &Node) -> Option<Node> {
    let mut changed = node.map_children(withhold_clocks);
    for key in CLOCKS.into_iter().filter(|key| node[*key].is_string()) {
        changed = Some(changed.as_ref().unwrap_or(node).with(key, secret::WITHHELD));
    }
    changed
}
