//! The annotations that kpt adds to items.

use std::path::Path;

use crate::api::kube::object::{LOCAL_CONFIG, is_object_list};
use crate::yaml::{Entry, Node};

pub const PATH: &str = "internal.config.kubernetes.io/path";
const LEGACY_PATH: &str = "config.kubernetes.io/path";
const INDEX: &str = "internal.config.kubernetes.io/index";
const LEGACY_INDEX: &str = "config.kubernetes.io/index";
const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";
const RESOURCE_ID: &str = "internal.config.kubernetes.io/kpt-resource-id";
const LEGACY_RESOURCE_ID: &str = "internal.config.k8s.io/kpt-resource-id";
const SEQUENCE_INDENT: &str = "internal.config.kubernetes.io/seqindent";
const UPSTREAM_IDENTIFIER: &str = "internal.kpt.dev/upstream-identifier";

/// Whether kpt adds this annotation on the way in and removes it on the way out.
pub fn is_transient(key: &str) -> bool {
    let legacy = [
        LEGACY_PATH,
        LEGACY_INDEX,
        LEGACY_RESOURCE_ID,
        "config.k8s.io/id",
    ];
    key.starts_with("internal.config.kubernetes.io/") || legacy.contains(&key)
}

/// Whether kpt, and no other host, passed this object.
pub fn is_from_kpt(object: &Node) -> bool {
    object.object_kind() == "Kptfile" || object.annotations().get(SEQUENCE_INDENT).is_some()
}

/// Whether this was passed to a function that has `selectors` or `exclude`.
pub fn is_selected(item: &Node) -> bool {
    let annotations = item.annotations();
    annotations.get(RESOURCE_ID).is_some() || annotations.get(LEGACY_RESOURCE_ID).is_some()
}

/// The directory of an item's package on the host. Only `kpt fn render` gives it.
pub fn package_path(item: &Node) -> Option<&Path> {
    Some(Path::new(item.annotations().get(PACKAGE_PATH)?.text()))
}

/// An item's file, relative to its package.
pub fn path(item: &Node) -> Option<&str> {
    [PATH, LEGACY_PATH]
        .iter()
        .map(|key| item.annotations()[key].text())
        .find(|path| !path.is_empty())
}

/// An object that kpt will write to this file.
pub fn with_path(object: &Node, path: &str) -> Node {
    object
        .with_annotation(PATH, path)
        .with_annotation(LEGACY_PATH, path)
}

/// An item's position in its file.
pub fn index(item: &Node) -> usize {
    [INDEX, LEGACY_INDEX]
        .iter()
        .find_map(|key| item.annotations()[key].text().parse().ok())
        .unwrap_or(0)
}

/// An item without anything that is meant for kpt, to be embedded in a policy.
pub fn strip(item: &Node) -> Node {
    let mut stripped = item.without_annotations(is_for_kpt);
    if is_object_list(item) {
        stripped = stripped.with("items", Node::list(item["items"].items().iter().map(strip)));
    }
    if item.annotations().is_empty() {
        return stripped;
    }
    strip_aliases(&stripped, item.annotations()).unwrap_or(stripped)
}

fn is_for_kpt(entry: &Entry) -> bool {
    is_transient(&entry.key) || entry.key == LOCAL_CONFIG || entry.key == UPSTREAM_IDENTIFIER
}

/// An alias of an item's annotations takes kpt's, with the host's directory, to where it stands.
fn strip_aliases(node: &Node, annotations: &Node) -> Option<Node> {
    // A merge key makes a mapping of its own, but kpt's keys give it away.
    let has_kpts_keys = node.get(SEQUENCE_INDENT).is_some() || node.get(PATH).is_some();
    if has_kpts_keys || node.is_clone_of(annotations) {
        return Some(node.filtered(|entry| !is_for_kpt(entry)));
    }
    node.map_children(|child| strip_aliases(child, annotations))
}
