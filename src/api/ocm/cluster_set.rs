//! A ManagedClusterSet, and its binding to a namespace.

use super::api::{CLUSTER_GROUP, CLUSTER_SET_LABEL, DEFAULT_CLUSTER_SET};
use super::selector::{InvalidSelector, hub_selector};
use crate::api::kube::object::metadata;
use crate::api::kube::selector::Selector;
use crate::map;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct ClusterSet<'a>(pub &'a Node);

/// Which clusters a set holds.
pub enum Membership<'a> {
    /// The clusters whose cluster set label has this value.
    Labelled(&'a str),
    Selected(Selector),
    /// A set that goes by a selector and has none is empty.
    Nobody,
}

impl<'a> ClusterSet<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        object
            .is_a(CLUSTER_GROUP, "ManagedClusterSet")
            .then_some(Self(object))
    }

    pub fn name(self) -> &'a str {
        self.0.name()
    }

    /// Whether this is the set that the hub puts clusters into if they name none.
    pub fn is_default(self) -> bool {
        self.name() == DEFAULT_CLUSTER_SET
    }

    pub fn membership(self) -> Result<Membership<'a>, InvalidSelector> {
        let rule = &self.0["spec"]["clusterSelector"];
        if rule["selectorType"].text() != "LabelSelector" {
            return Ok(Membership::Labelled(self.name()));
        }
        match rule["labelSelector"].non_null() {
            Some(selector) => Ok(Membership::Selected(hub_selector(selector)?)),
            None => Ok(Membership::Nobody),
        }
    }
}

impl Membership<'_> {
    /// Whether a cluster with these labels is a member.
    pub fn includes<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        match self {
            Self::Labelled(name) => label(CLUSTER_SET_LABEL) == Some(name),
            Self::Selected(selector) => selector.first_failure(label).is_none(),
            Self::Nobody => false,
        }
    }
}

/// A ManagedClusterSetBinding.
#[derive(Clone, Copy)]
pub struct ClusterSetBinding<'a>(pub &'a Node);

impl<'a> ClusterSetBinding<'a> {
    pub const KIND: &'static str = "ManagedClusterSetBinding";

    /// A new binding of a set to a namespace. An empty namespace is left out.
    pub fn object(set: &str, namespace: &str) -> Node {
        map! {
            "apiVersion" => format!("{CLUSTER_GROUP}/v1beta2"),
            "kind" => Self::KIND,
            "metadata" => metadata(set, namespace).filtered(|entry| !entry.value.is_empty()),
            "spec" => map! { "clusterSet" => set },
        }
    }

    pub fn of(object: &'a Node) -> Option<Self> {
        object
            .is_a(CLUSTER_GROUP, Self::KIND)
            .then_some(Self(object))
    }

    pub fn namespace(self) -> &'a str {
        self.0.namespace()
    }

    /// The scheduler goes by the binding's own name, and does not read `spec.clusterSet`.
    pub fn set_name(self) -> &'a str {
        self.0.name()
    }
}
