//! What each cluster gets of one policy.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::route::Route;
use super::verdict::any_holds;
use crate::api::ocm::action::Action;
use crate::api::ocm::policy::Policy;
use crate::fleet::snapshot::Cluster;

/// What one cluster gets of one policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Absent,
    Inform,
    /// At least one of its templates is enforced there.
    Enforce,
    Undetermined,
}

impl Outcome {
    /// The outcome on a cluster whose copy of the policy has this action, or none.
    fn under(policy: Policy, action: Option<Action>) -> Self {
        if policy.is_enforced_under(action) {
            Self::Enforce
        } else {
            Self::Inform
        }
    }

    pub fn is_present(self) -> bool {
        matches!(self, Self::Inform | Self::Enforce)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Inform => "inform",
            Self::Enforce => "enforce",
            Self::Undetermined => "undetermined",
        }
    }
}

/// Why the hub sends a policy nowhere, whatever its placements select.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Disabled,
    InClusterNamespace,
    Unbound,
}

impl Obstacle {
    fn find(policy: Policy, routes: &[Route], clusters: &[Cluster]) -> Option<Self> {
        if policy.is_disabled() {
            Some(Self::Disabled)
        } else if Cluster::position(clusters, policy.namespace()).is_some() {
            Some(Self::InClusterNamespace)
        } else if !routes.iter().any(|route| route.places) {
            Some(Self::Unbound)
        } else {
            None
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Disabled => "it is disabled",
            Self::InClusterNamespace => {
                "its namespace is that of a managed cluster, so the hub deletes it"
            }
            Self::Unbound => "no PlacementBinding in the sources or the inventory places it",
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Disabled => "set `disabled: false` when it is to be delivered",
            Self::InClusterNamespace => "move it to a namespace that no cluster is named after",
            Self::Unbound => "bind it to a placement, or export the hub's `placementbindings`",
        }
    }
}

/// Where one policy goes.
pub struct PolicyReach<'a> {
    pub policy: Policy<'a>,
    /// One for each cluster of the inventory.
    pub outcomes: Vec<Outcome>,
    pub(super) routes: Vec<Route<'a>>,
    pub(super) obstacle: Option<Obstacle>,
    /// By cluster, why the outcome is undetermined for a reason other than the bindings.
    doubts: FxHashMap<usize, &'static str>,
}

impl<'a> PolicyReach<'a> {
    pub(super) fn new(policy: Policy<'a>, routes: Vec<Route<'a>>, clusters: &[Cluster]) -> Self {
        let obstacle = Obstacle::find(policy, &routes, clusters);
        let outcomes = match obstacle {
            Some(_) => vec![Outcome::Absent; clusters.len()],
            None => outcomes(policy, &routes, clusters, 0..clusters.len()),
        };
        Self {
            policy,
            outcomes,
            routes,
            obstacle,
            doubts: FxHashMap::default(),
        }
    }

    /// The outcome on the cluster at `index` if its copy of the policy were this one.
    pub fn outcome_as(&self, copy: Policy, clusters: &[Cluster], index: usize) -> Outcome {
        outcomes(copy, &self.routes, clusters, index..index + 1)[0]
    }

    /// Replaces an outcome with the one that the cluster's copy gives, or with why that is unknown.
    pub fn correct(&mut self, index: usize, outcome: Result<Outcome, &'static str>) {
        self.outcomes[index] = outcome.unwrap_or(Outcome::Undetermined);
        if let Err(why) = outcome {
            self.doubts.insert(index, why);
        }
    }

    /// Whether a binding sets the action of the cluster's copy to `enforce`, if that is known.
    pub fn is_enforced_by_binding(&self, clusters: &[Cluster], index: usize) -> Option<bool> {
        let enforcing = self.routes.iter().filter(|route| route.enforces);
        any_holds(enforcing.map(|route| route.covers(&clusters[index], index)))
    }

    /// Whether the cluster at `index` gets a copy, if that is known.
    pub fn is_placed(&self, clusters: &[Cluster], index: usize) -> Option<bool> {
        if self.outcomes[index] != Outcome::Undetermined {
            return Some(self.outcomes[index].is_present());
        }
        let placing = self.routes.iter().filter(|route| route.places);
        any_holds(placing.map(|route| route.covers(&clusters[index], index)))
    }

    pub fn is_bound_to(&self, placement: &str) -> bool {
        self.routes.iter().any(|it| it.placement.name == placement)
    }

    pub fn has_enforcing_binding(&self) -> bool {
        self.routes.iter().any(|route| route.enforces)
    }

    /// Whether both have the same bindings to equal placements.
    pub fn is_placed_like(&self, other: &PolicyReach) -> bool {
        self.routes.len() == other.routes.len()
            && std::iter::zip(&self.routes, &other.routes).all(|(a, b)| a.is_like(b))
    }

    /// Why it reaches none of the clusters whose indexes are in `view`.
    pub fn explain_none(&self, clusters: &[Cluster], view: &[usize]) -> String {
        if let Some(obstacle) = self.obstacle {
            return obstacle.reason().into();
        }
        let placing = self.routes.iter().filter(|route| route.places);
        let mut reasons = Vec::from_iter(placing.map(|route| route.explain_none(clusters, view)));
        reasons.dedup();
        reasons.join("; ")
    }

    /// Why the cluster at `index` is undetermined, in words that other policies may share.
    pub fn doubt(&self, clusters: &[Cluster], index: usize) -> String {
        if let Some(why) = self.doubts.get(&index) {
            return why.to_string();
        }
        let cluster = &clusters[index];
        let mut reasons = Vec::new();
        for route in &self.routes {
            if route.covers(cluster, index).is_none() {
                reasons.push(route.schedule.explain(cluster, index));
            }
        }
        reasons.dedup();
        reasons.join("; ")
    }

    /// Why the cluster at `index` has its outcome: a line for each binding that bears on it.
    pub fn explain(&self, clusters: &[Cluster], index: usize) -> Vec<String> {
        if let Some(obstacle) = self.obstacle {
            return vec![obstacle.reason().into()];
        }
        let cluster = &clusters[index];
        if !cluster.is_accepted {
            return vec!["the hub has not accepted the cluster".into()];
        }
        let mut lines = Vec::from_iter(self.doubts.get(&index).map(|why| why.to_string()));
        for route in &self.routes {
            let covers = route.covers(cluster, index);
            let bears_on_it = match self.outcomes[index] {
                Outcome::Absent => route.places,
                Outcome::Undetermined => covers.is_none(),
                Outcome::Inform | Outcome::Enforce => covers == Some(true) || route.enforces,
            };
            if bears_on_it {
                lines.push(route.explain(cluster, index));
            }
        }
        lines
    }
}

fn outcomes(
    policy: Policy,
    routes: &[Route],
    clusters: &[Cluster],
    indexes: Range<usize>,
) -> Vec<Outcome> {
    let own = Outcome::under(policy, policy.action());
    let overridden = Outcome::under(policy, Some(Action::Enforce));
    let placing: Vec<&Route> = routes.iter().filter(|route| route.places).collect();
    let enforcing: Vec<&Route> = routes.iter().filter(|route| route.enforces).collect();
    let mut outcomes = Vec::with_capacity(indexes.len());
    for index in indexes {
        let cluster = &clusters[index];
        let is_covered_by =
            |routes: &[&Route]| any_holds(routes.iter().map(|route| route.covers(cluster, index)));
        outcomes.push(match is_covered_by(&placing) {
            _ if !cluster.is_accepted => Outcome::Absent,
            Some(false) => Outcome::Absent,
            None => Outcome::Undetermined,
            Some(true) if own == overridden => own,
            Some(true) => match is_covered_by(&enforcing) {
                Some(true) => overridden,
                Some(false) => own,
                None => Outcome::Undetermined,
            },
        });
    }
    outcomes
}
