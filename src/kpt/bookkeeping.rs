//! The annotations that kpt adds to items.

use crate::kube::object::{LOCAL_CONFIG, is_object_list};
use crate::yaml::{Entry, Node};

pub const PATH: &str = "internal.config.kubernetes.io/path";
pub const LEGACY_PATH: &str = "config.kubernetes.io/path";
pub const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";
/// On the items of a function that has `selectors` or `exclude`.
pub const SELECTED: &str = "internal.config.k8s.io/kpt-resource-id";
pub const SEQUENCE_INDENT: &str = "internal.config.kubernetes.io/seqindent";

/// Whether kpt adds this annotation on the way in and removes it on the way out.
pub fn is_transient(key: &str) -> bool {
    key.starts_with("internal.config.kubernetes.io/")
        || matches!(
            key,
            LEGACY_PATH | "config.kubernetes.io/index" | "config.k8s.io/id" | SELECTED
        )
}

/// An item's file, relative to its package.
pub fn path(item: &Node) -> Option<&str> {
    [PATH, LEGACY_PATH]
        .iter()
        .map(|key| item.annotations()[key].text())
        .find(|path| !path.is_empty())
}

/// An item's position in its file.
pub fn index(item: &Node) -> usize {
    let keys = [
        "internal.config.kubernetes.io/index",
        "config.kubernetes.io/index",
    ];
    keys.iter()
        .find_map(|key| item.annotations()[key].text().parse().ok())
        .unwrap_or(0)
}

/// An item without anything that is meant for kpt, to be embedded in a policy.
pub fn strip(item: &Node) -> Node {
    let mut stripped = item.without_annotations(is_for_kpt);
    if is_object_list(item) {
        stripped = stripped.with("items", Node::list(item["items"].items().iter().map(strip)));
    }
    let annotations = item.annotations();
    (!annotations.is_empty())
        .then(|| strip_aliases(&stripped, annotations))
        .flatten()
        .unwrap_or(stripped)
}

fn is_for_kpt(entry: &Entry) -> bool {
    is_transient(&entry.key)
        || matches!(
            &*entry.key,
            LOCAL_CONFIG | "internal.kpt.dev/upstream-identifier"
        )
}

/// An alias of the item's annotations carries kpt's, with the host's directory, to wherever it stands.
fn strip_aliases(node: &Node, annotations: &Node) -> Option<Node> {
    // A merge key makes a mapping of its own, but kpt's keys give it away.
    if node.is_clone_of(annotations) || node.get(SEQUENCE_INDENT).or(node.get(PATH)).is_some() {
        return Some(node.filtered(|entry| !is_for_kpt(entry)));
    }
    node.map_children(|child| strip_aliases(child, annotations))
}
