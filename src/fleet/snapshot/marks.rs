//! The annotations that `export` puts on objects. Users commit them, so they must not change.

use crate::yaml::Node;

/// On an object of a hub that the sources had, so that it goes when they no longer do.
pub const FROM_SOURCES: &str = "generator.policy.open-cluster-management.io/from-sources";
/// On such a ManagedCluster, the keys of the labels that the sources gave it, with commas between.
pub const LABELS_FROM_SOURCES: &str =
    "generator.policy.open-cluster-management.io/labels-from-sources";
/// On an object of which the export has only what a plan or a schema needs.
pub const OUTLINE: &str = "generator.policy.open-cluster-management.io/outline";

pub fn has_mark(object: &Node, mark: &str) -> bool {
    object.annotations()[mark].text() == "true"
}
