//! The annotations that mark generated objects in a kpt package. They are a stored format: see `docs/kpt.md`.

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

/// A generated object with its marks, and with the labels and annotations that others added to its `previous` self.
pub fn mark(object: &Node, owner: &str, source: Option<&str>, previous: Option<&Node>) -> Node {
    let record = |mapping: &Node| {
        let mut keys: Vec<&str> = mapping.entries().iter().map(|entry| &*entry.key).collect();
        keys.sort_unstable();
        keys.join(",")
    };
    let marks = crate::map! {
        OWNER => owner,
        SOURCE => source,
        MANAGED_ANNOTATIONS => record(object.annotations()),
        MANAGED_LABELS => record(object.labels()),
    };
    let annotations = Node::map(
        object
            .annotations()
            .entries()
            .iter()
            .filter(|entry| !is_mark(entry))
            .chain(marks.entries())
            .cloned(),
    );
    let previous = previous.cloned().unwrap_or_default();
    let others = previous
        .annotations()
        .filtered(|entry| !is_mark(entry) && !bookkeeping::is_transient(&entry.key));
    object
        .with_metadata(
            "annotations",
            retain(
                &annotations,
                &others,
                &previous.annotations()[MANAGED_ANNOTATIONS],
            ),
        )
        .with_metadata(
            "labels",
            retain(
                object.labels(),
                previous.labels(),
                &previous.annotations()[MANAGED_LABELS],
            ),
        )
}

fn is_mark(entry: &Entry) -> bool {
    [OWNER, SOURCE, MANAGED_ANNOTATIONS, MANAGED_LABELS].contains(&&*entry.key)
}

/// `desired`, and each live key that neither it nor the record of the last render claims.
fn retain(desired: &Node, live: &Node, record: &Node) -> Node {
    let ours: FxHashSet<&str> = record
        .text()
        .split(',')
        .chain(desired.entries().iter().map(|entry| &*entry.key))
        .collect();
    Node::map(
        desired
            .entries()
            .iter()
            .chain(
                live.entries()
                    .iter()
                    .filter(|entry| !ours.contains(&*entry.key)),
            )
            .cloned(),
    )
}
