//! The `spec` of a generated Placement or PlacementRule.

use crate::api::kube::selector::Selector;
use crate::api::ocm::api::{PlacementKind, UNAVAILABLE_TAINT, UNREACHABLE_TAINT};
use crate::generate::config::PlacementConfig;
use crate::map;
use crate::yaml::Node;

/// What a generated Placement tolerates unless it says otherwise, so that a cluster that goes
/// offline keeps its policies.
pub fn standard_tolerations() -> Node {
    Node::list(
        [UNAVAILABLE_TAINT, UNREACHABLE_TAINT]
            .map(|key| map! { "key" => key, "operator" => "Exists" }),
    )
}

pub(super) fn spec(
    kind: PlacementKind,
    placement: &PlacementConfig,
    labels: Option<&Selector>,
    default_tolerations: &Node,
) -> Node {
    let everything = Selector::everything();
    if kind == PlacementKind::PlacementRule {
        return map! { "clusterSelector" => labels.unwrap_or(&everything).to_label_selector() };
    }
    let labels = match labels {
        Some(labels) => labels,
        None if placement.has_empty_selector => &Selector::default(),
        None => &everything,
    };
    let claims = placement.claims.as_ref().map(|claims| &*claims.selector);
    let claims = claims.filter(|claims| !claims.matches_everything());
    let tolerations = placement
        .tolerations
        .as_ref()
        .unwrap_or(default_tolerations);
    map! {
        "clusterSets" => placement.cluster_sets.as_ref().and_then(Node::non_empty),
        "numberOfClusters" => placement.number_of_clusters.as_ref(),
        "predicates" => Node::list([predicate(labels, claims)]),
        "tolerations" => tolerations.non_empty(),
    }
}

fn predicate(labels: &Selector, claims: Option<&Selector>) -> Node {
    let mut comparisons: Vec<String> = labels.label_comparisons().collect();
    if let Some(claims) = claims {
        comparisons.extend(claims.claim_comparisons());
    }
    let mut cel = None;
    if !comparisons.is_empty() {
        cel = Some(map! { "celExpressions" => Node::list(comparisons) });
    }
    map! {
        "requiredClusterSelector" => map! {
            "celSelector" => cel,
            "claimSelector" => claims.map(Selector::to_claim_selector),
            "labelSelector" => labels.to_label_selector(),
        },
    }
}
