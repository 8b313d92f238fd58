//! The annotations that mark generated objects in a kpt package.
//!
//! The marks are a stored format, which `docs/reference/kpt.md` describes.

use rustc_hash::FxHashSet;

use super::bookkeeping;
use crate::yaml::{Entry, Node};

const OWNER: &str = "generator.policy.open-cluster-management.io/owner";
const SOURCE: &str = "generator.policy.open-cluster-management.io/source";
const MANAGED_ANNOTATIONS: &str = "generator.policy.open-cluster-management.io/managed-annotations";
const MANAGED_LABELS: &str = "generator.policy.open-cluster-management.io/managed-labels";

/// The name of the generator that made an object.
pub fn owner(object: &Node) -> Option<&str> {
    object.annotations().get(OWNER).map(Node::text)
}

/// The file of that generator, relative to the package, if it has one there.
pub fn source(object: &Node) -> Option<&str> {
    object.annotations().get(SOURCE).map(Node::text)
}

/// A generated object with its marks, and with what others added to its `previous` metadata.
pub fn mark(object: &Node, owner: &str, source: Option<&str>, previous: Option<&Node>) -> Node {
    let marks = crate::map! {
        OWNER => owner,
        SOURCE => source,
        MANAGED_ANNOTATIONS => record_of(object.annotations()),
        MANAGED_LABELS => record_of(object.labels()),
    };
    let generated = object.annotations().filtered(|entry| !is_mark(entry));
    let marked = Node::map([generated.entries(), marks.entries()].concat());

    let previous = previous.cloned().unwrap_or_default();
    let records = previous.annotations();
    let unmarked = previous
        .annotations()
        .filtered(|entry| !is_mark(entry) && !bookkeeping::is_transient(&entry.key));
    let annotations = merge(&marked, &unmarked, &records[MANAGED_ANNOTATIONS]);
    let labels = merge(object.labels(), previous.labels(), &records[MANAGED_LABELS]);
    object
        .with_metadata("annotations", annotations)
        .with_metadata("labels", labels)
}

fn is_mark(entry: &Entry) -> bool {
    [OWNER, SOURCE, MANAGED_ANNOTATIONS, MANAGED_LABELS].contains(&entry.key.as_str())
}

fn keys_of(mapping: &Node) -> Vec<&str> {
    mapping.entries().iter().map(|entry| &*entry.key).collect()
}

fn record_of(mapping: &Node) -> String {
    let mut keys = keys_of(mapping);
    keys.sort_unstable();
    keys.join(",")
}

/// `desired`, and each live key that neither it nor the record of the last render claims.
fn merge(desired: &Node, live: &Node, record: &Node) -> Node {
    let mut ours: FxHashSet<&str> = record.text().split(',').collect();
    ours.extend(keys_of(desired));
    let theirs = live.filtered(|entry| !ours.contains(entry.key.as_str()));
    Node::map([desired.entries(), theirs.entries()].concat())
}
