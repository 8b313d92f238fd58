//! The groups, versions and kinds of OCM's API.

use crate::api::kube::object::split_api_version;
use crate::diagnostic::Span;
use crate::yaml::{Node, Text};

pub const POLICY_GROUP: &str = "policy.open-cluster-management.io";
pub const POLICY_V1: &str = "policy.open-cluster-management.io/v1";
pub const POLICY_V1BETA1: &str = "policy.open-cluster-management.io/v1beta1";
pub const CONSTRAINT_GROUP: &str = "constraints.gatekeeper.sh";
pub const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";
pub const CLUSTER_SET_LABEL: &str = "cluster.open-cluster-management.io/clusterset";
pub const DEFAULT_CLUSTER_SET: &str = "default";
pub const UNAVAILABLE_TAINT: &str = "cluster.open-cluster-management.io/unavailable";
pub const UNREACHABLE_TAINT: &str = "cluster.open-cluster-management.io/unreachable";
pub const DESCRIPTION: &str = "policy.open-cluster-management.io/description";
pub const DISABLE_TEMPLATES: &str = "policy.open-cluster-management.io/disable-templates";
pub const WAVE: &str = "ran.openshift.io/ztp-deploy-wave";
pub const RAW_TEMPLATES: &str = "object-templates-raw";

/// The two kinds of object that choose clusters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PlacementKind {
    #[default]
    Placement,
    PlacementRule,
}

impl PlacementKind {
    pub fn named(kind: &str) -> Option<Self> {
        [Self::Placement, Self::PlacementRule]
            .into_iter()
            .find(|known| known.name() == kind)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Placement => "Placement",
            Self::PlacementRule => "PlacementRule",
        }
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::Placement => "cluster.open-cluster-management.io/v1beta1",
            Self::PlacementRule => "apps.open-cluster-management.io/v1",
        }
    }

    pub fn group(self) -> &'static str {
        split_api_version(self.api_version()).0
    }
}

/// What tells placements apart on the hub.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlacementKey {
    pub kind: PlacementKind,
    pub namespace: Text,
    pub name: Text,
}

impl PlacementKey {
    pub fn of(object: &Node) -> Option<Self> {
        Some(Self {
            kind: object.placement_kind()?,
            namespace: object.namespace().into(),
            name: object.name().into(),
        })
    }
}

impl std::fmt::Display for PlacementKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.kind.name(), self.name)
    }
}

/// Where an object is named, or else where it starts.
pub fn name_span(object: &Node) -> Span {
    object["metadata"]["name"].span.or(object.span)
}

pub fn is_deleting(object: &Node) -> bool {
    !object["metadata"]["deletionTimestamp"].is_empty()
}

impl Node {
    pub fn is_generator(&self) -> bool {
        let kind = self.entry_in_any_case("kind");
        kind.is_some_and(|kind| kind.value.text().eq_ignore_ascii_case("PolicyGenerator"))
    }

    pub fn is_gen_template(&self) -> bool {
        self.object_kind() == "PolicyGenTemplate" && self.api_version() == "ran.openshift.io/v1"
    }

    /// Whether it is a PolicyGenerator or a PolicyGenTemplate.
    pub fn makes_policies(&self) -> bool {
        self.is_generator() || self.is_gen_template()
    }

    /// Which kind of placement this object is, if any.
    pub fn placement_kind(&self) -> Option<PlacementKind> {
        PlacementKind::named(self.object_kind()).filter(|kind| kind.group() == self.group())
    }
}
