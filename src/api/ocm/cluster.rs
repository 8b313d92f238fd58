//! A ManagedCluster.

use super::api::{CLUSTER_GROUP, CLUSTER_SET_LABEL, DEFAULT_CLUSTER_SET, is_deleting};
use super::taint::Taint;
use crate::api::kube::quantity;
use crate::map;
use crate::yaml::{self, Node};

#[derive(Clone, Copy)]
pub struct ManagedCluster<'a>(pub &'a Node);

/// An allocatable resource that clusters are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterResource {
    Cpu,
    Memory,
}

impl ClusterResource {
    pub(super) fn named(word: &str) -> Option<Self> {
        [Self::Cpu, Self::Memory]
            .into_iter()
            .find(|resource| resource.name() == word)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
        }
    }
}

/// An item of a cluster's `conditions`, or of a rule's `clusterConditions`.
#[derive(Clone, Copy)]
pub struct Condition<'a>(pub &'a Node);

impl<'a> Condition<'a> {
    /// The condition's `type`.
    pub fn kind(self) -> &'a str {
        self.0["type"].text()
    }

    pub fn status(self) -> &'a str {
        self.0["status"].text()
    }
}

/// A name and a value that a cluster reports of itself.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub name: &'a str,
    pub value: &'a Node,
}

impl<'a> ManagedCluster<'a> {
    /// A ManagedCluster that has nothing but its name.
    pub fn named(name: &str) -> Node {
        map! {
            "apiVersion" => format!("{CLUSTER_GROUP}/v1"),
            "kind" => "ManagedCluster",
            "metadata" => map! { "name" => name },
        }
    }

    pub fn of(object: &'a Node) -> Option<Self> {
        object
            .is_a(CLUSTER_GROUP, "ManagedCluster")
            .then_some(Self(object))
    }

    fn status(self) -> &'a Node {
        &self.0["status"]
    }

    pub fn is_deleting(self) -> bool {
        is_deleting(self.0)
    }

    /// The scheduler selects a cluster either way, but only an accepted one gets anything. An
    /// inventory that was typed by hand may leave the field out.
    pub fn is_accepted(self) -> bool {
        yaml::boolean(self.0["spec"]["hubAcceptsClient"].text()) != Some(false)
    }

    /// The cluster's claims in order. Of two with one name, the last counts.
    pub fn claims(self) -> impl Iterator<Item = Claim<'a>> {
        let claims = self.status()["clusterClaims"].items();
        claims.iter().map(|claim| Claim {
            name: claim["name"].text(),
            value: &claim["value"],
        })
    }

    pub fn taints(self) -> impl Iterator<Item = Taint> {
        self.0["spec"]["taints"].items().iter().map(Taint::from)
    }

    pub fn conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.status()["conditions"].items().iter().map(Condition)
    }

    pub fn allocatable(self, resource: ClusterResource) -> Option<f64> {
        quantity::parse(self.status()["allocatable"][resource.name()].text())
    }

    pub fn capacity(self, resource: ClusterResource) -> Option<f64> {
        quantity::parse(self.status()["capacity"][resource.name()].text())
    }

    /// The object with these claims in place of its own.
    pub fn with_claims(self, claims: &[Claim]) -> Node {
        let items = claims
            .iter()
            .map(|claim| map! { "name" => claim.name, "value" => claim.value });
        self.0
            .with_path(&["status", "clusterClaims"], Node::list(items))
    }

    /// The object once `source` has been applied over it, where `earlier` was applied before. As
    /// with `kubectl apply`, what neither of them sets stays.
    pub fn after_applying(self, source: &Node, earlier: Option<&Node>) -> Node {
        let mut object = self.0.clone();
        let paths: [&[&str]; 3] = [
            &["metadata", "labels"],
            &["metadata", "annotations"],
            &["spec"],
        ];
        for path in paths {
            let part = |of: &Node| path.iter().fold(of, |node, key| &node[key]).clone();
            let (written, before) = (part(source), earlier.map(part).unwrap_or_default());
            let mut merged = Node::map(part(self.0).entries().iter().cloned());
            merged = merged
                .filtered(|it| before.get(&it.key).is_none() || written.get(&it.key).is_some());
            for entry in written.entries() {
                // ACM replaces this value of `cloud` and `vendor` with what it finds.
                if entry.value.text() != "auto-detect" || merged.get(&entry.key).is_none() {
                    merged = merged.with(&entry.key, entry.value.clone());
                }
            }
            if !merged.is_empty() || !part(self.0).is_null() {
                object = object.with_path(path, merged);
            }
        }
        object.at(self.0.span.or(source.span))
    }

    /// The object as a hub that keeps the set `default` admits it: in that set, if in no other.
    /// Follows `addDefaultClusterSetLabel` (ocm v1.3.1).
    pub fn with_default_set(self) -> Node {
        if !self.0.labels()[CLUSTER_SET_LABEL].is_empty() {
            return self.0.clone();
        }
        let path = ["metadata", "labels", CLUSTER_SET_LABEL];
        self.0.with_path(&path, DEFAULT_CLUSTER_SET)
    }

    /// The object with labels and claims as strings. One typed by hand may have `version: 4.10`.
    pub fn with_text_values(self) -> Node {
        let mut object = self.0.clone();
        for [parent, field] in [["metadata", "labels"], ["status", "clusterClaims"]] {
            let written = &self.0[parent][field];
            if written.is_null() {
                continue;
            }
            let as_text = written.map_scalars(&as_string);
            if !as_text.is_clone_of(written) {
                object = object.with_path(&[parent, field], as_text);
            }
        }
        object
    }

    /// The object as CEL sees it. The hub's struct has some fields that an export may leave out.
    pub fn for_cel(self) -> Node {
        let mut object = self.0.clone();
        if object.get("spec").is_none() {
            object = object.with("spec", map! {});
        }
        if self.status().get("conditions").is_none() {
            object = object.with_path(&["status", "conditions"], Node::null());
        }
        object
    }
}

/// A scalar as a string, unless it is one already.
fn as_string(scalar: &Node) -> Option<Node> {
    if scalar.is_string() {
        return None;
    }
    Some(Node::from(scalar.text()).at(scalar.span))
}
