//! A PlacementRule, which ignores cluster sets and taints. Follows `hubReconcile` and
//! `PlaceByGenericPlacmentFields` (multicloud-operators-subscription v0.16.0).

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::api::PlacementKind;
use super::cluster::{ClusterResource, Condition};
use super::placement_shape::{list, mapping};
use super::selector::placement_selector;
use crate::api::kube::selector::Selector;
use crate::diagnostic::Result;
use crate::map;
use crate::yaml::Node;

const USER: &str = "open-cluster-management.io/user-identity";
const GROUPS: &str = "open-cluster-management.io/user-group";
const EXEMPT_USERS: [&str; 3] = [
    "admin",
    "multicluster-observability-operator",
    "openshift-gitops-argocd-application-controller",
];
const EXEMPT_GROUPS: [&str; 2] = ["masters", "cluster-admins"];

#[derive(Clone, Copy)]
pub struct PlacementRule<'a>(pub &'a Node);

/// How a rule ranks clusters when it may not take them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceHint {
    Most(ClusterResource),
    Least(ClusterResource),
}

impl<'a> PlacementRule<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        (object.placement_kind() == Some(PlacementKind::PlacementRule)).then_some(Self(object))
    }

    fn spec(self) -> &'a Node {
        &self.0["spec"]
    }

    /// The rule's `clusterSelector` as it is written.
    pub fn stated_selector(self) -> &'a Node {
        &self.spec()["clusterSelector"]
    }

    /// The selector that counts. A list of `clusters` replaces the stated one.
    pub fn effective_selector(self) -> Node {
        let clusters = self.spec()["clusters"].items();
        if clusters.is_empty() {
            return self.stated_selector().clone();
        }
        // The list is matched against the label `name`, and not against `metadata.name`.
        let names = Node::list(clusters.iter().map(|cluster| cluster["name"].text()));
        let requirement = map! { "key" => "name", "operator" => "In", "values" => names };
        map! { "matchExpressions" => Node::list([requirement]) }
    }

    /// The effective selector as the hub reads it.
    pub fn selector(self) -> Result<Selector> {
        mapping(self.spec())?;
        placement_selector(&self.effective_selector())
    }

    /// The rule's `clusterConditions` in order. Of two with one type, the last counts.
    pub fn conditions(self) -> Result<impl Iterator<Item = Condition<'a>>> {
        let conditions = list(&self.spec()["clusterConditions"])?;
        Ok(conditions.iter().map(Condition))
    }

    /// The most clusters that the rule selects.
    pub fn replicas(self) -> Option<usize> {
        self.spec()["clusterReplicas"].as_i64()?.try_into().ok()
    }

    pub fn resource_hint(self) -> Option<ResourceHint> {
        let hint = &self.spec()["resourceHint"];
        let resource = ClusterResource::named(hint["type"].text())?;
        match hint["order"].text() {
            "asc" => Some(ResourceHint::Least(resource)),
            _ => Some(ResourceHint::Most(resource)),
        }
    }

    /// The controller that the rule is left to, if that is not the usual one.
    pub fn foreign_scheduler(self) -> Option<&'a str> {
        match self.spec()["schedulerName"].text() {
            "" | "default" | "mcm" => None,
            other => Some(other),
        }
    }

    /// Whether the hub limits the rule to the clusters that the user in its annotations may read.
    pub fn is_narrowed_by_user(self) -> bool {
        let annotations = self.0.annotations();
        annotations.get(USER).is_some()
            && !names_any(&annotations[USER], &EXEMPT_USERS)
            && !names_any(&annotations[GROUPS], &EXEMPT_GROUPS)
    }
}

/// Whether a list in base64 has one of `names`. The hub goes by the text after the last colon.
fn names_any(encoded: &Node, names: &[&str]) -> bool {
    let decoded = BASE64_STANDARD.decode(encoded.text()).unwrap_or_default();
    String::from_utf8_lossy(&decoded)
        .split(',')
        .filter_map(|full_name| full_name.rsplit(':').next())
        .any(|name| names.contains(&name))
}
