//! The objects in which a managed cluster states its claims.

use super::api::CLUSTER_GROUP;
use super::cluster::Claim;
use crate::yaml::Node;

/// A ClusterClaim or a ClusterProperty, which have one shape.
#[derive(Clone, Copy)]
pub struct ClusterClaim<'a>(pub &'a Node);

impl<'a> ClusterClaim<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        object
            .is_a(CLUSTER_GROUP, "ClusterClaim")
            .then_some(Self(object))
    }

    pub fn of_property(object: &'a Node) -> Option<Self> {
        object
            .is_a("about.k8s.io", "ClusterProperty")
            .then_some(Self(object))
    }

    pub fn claim(self) -> Claim<'a> {
        Claim {
            name: self.0.name(),
            value: &self.0["spec"]["value"],
        }
    }

    /// Whether the agent keeps this claim from the hub, in `exposeClaims` (ocm v1.3.1).
    pub fn is_spoke_only(self) -> bool {
        let labels = self.0.labels();
        labels
            .get("open-cluster-management.io/spoke-only")
            .is_some()
    }
}
