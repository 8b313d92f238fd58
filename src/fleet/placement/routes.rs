//! How one policy gets to each cluster, apart from what is in it.

use super::route::Route;
use super::verdict::any_holds;
use crate::api::admission;
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Diagnostic;
use crate::fleet::known::{Known, Undetermined};
use crate::fleet::snapshot::{Cluster, Snapshot};

/// What the bindings tell of one policy on one cluster.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placing {
    pub is_placed: Known<bool>,
    /// Whether a binding sets the action of the cluster's copy to `enforce`.
    pub is_enforced_by_binding: Known<bool>,
}

impl Placing {
    pub const ABSENT: Self = Self::known(false, false);
    /// With the policy's own action.
    pub const PLAIN: Self = Self::known(true, false);
    pub const ENFORCED: Self = Self::known(true, true);

    const fn known(is_placed: bool, is_enforced_by_binding: bool) -> Self {
        Self {
            is_placed: Ok(is_placed),
            is_enforced_by_binding: Ok(is_enforced_by_binding),
        }
    }

    pub fn is_absent(self) -> bool {
        self.is_placed == Ok(false)
    }

    pub fn is_known(self) -> bool {
        self.is_placed.is_ok() && self.is_enforced_by_binding.is_ok()
    }
}

/// Why the hub sends a policy nowhere, whatever its placements select.
#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    Refused,
    Disabled,
    InClusterNamespace,
    Unbound,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Refused => "the hub refuses it",
            Self::Disabled => "it is disabled",
            Self::InClusterNamespace => {
                "its namespace is that of a managed cluster, so the hub deletes it"
            }
            Self::Unbound => "no PlacementBinding in the sources or the inventory places it",
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Refused => "correct the errors that `check` finds in it",
            Self::Disabled => "set `disabled: false` when it is to be delivered",
            Self::InClusterNamespace => "move it to a namespace that no cluster is named after",
            Self::Unbound => "bind it to a placement, or export the hub's `placementbindings`",
        }
    }
}

/// All the ways in which bindings reach one policy.
#[derive(Clone)]
pub struct Routes<'a> {
    pub all: Vec<Route<'a>>,
    pub obstacle: Option<Obstacle>,
    /// The errors for which the hub refuses the Policy, or may.
    pub refusals: Vec<Diagnostic>,
    clusters: &'a [Cluster],
    /// Without the hub's export, every policy is taken to go to every cluster.
    goes_everywhere: bool,
    /// Whether the hub may have bindings or sets in its namespace that the inventory does not cover.
    may_have_more: bool,
}

const MAY_HAVE_MORE: &str = "the inventory does not cover the PlacementBindings and PolicySets of \
    its namespace; export the hub again, as an account that may list them";

impl<'a> Routes<'a> {
    pub fn new(policy: Policy, all: Vec<Route<'a>>, snapshot: &'a Snapshot) -> Self {
        let (clusters, refusals) = (snapshot.clusters(), admission::hub::refusals_of(policy.0));
        let may_have_more = ["PlacementBinding", "PolicySet"].into_iter().any(|kind| {
            let covered = snapshot.inventory.coverage.part_of(POLICY_GROUP, kind);
            covered.is_some_and(|it| !it.contains(policy.namespace(), ""))
        });
        let obstacle = if refusals.iter().any(admission::hub::is_certain) {
            Some(Obstacle::Refused)
        } else if policy.is_disabled() {
            Some(Obstacle::Disabled)
        } else if !snapshot.knows_hub {
            None
        } else if Cluster::position(clusters, policy.namespace()).is_some() {
            Some(Obstacle::InClusterNamespace)
        } else if !may_have_more && !all.iter().any(|route| route.places) {
            Some(Obstacle::Unbound)
        } else {
            None
        };
        Self {
            all,
            obstacle,
            refusals,
            clusters,
            goes_everywhere: !snapshot.knows_hub,
            may_have_more,
        }
    }

    /// For a template that is applied to each cluster by itself.
    pub fn everywhere(snapshot: &'a Snapshot) -> Self {
        Self {
            all: Vec::new(),
            obstacle: None,
            refusals: Vec::new(),
            clusters: snapshot.clusters(),
            goes_everywhere: true,
            may_have_more: false,
        }
    }

    /// How the cluster at `index` gets the policy.
    pub fn placing(&self, index: usize) -> Placing {
        match self.obstacle {
            Some(_) => Placing::ABSENT,
            None => self.by_bindings(index),
        }
    }

    /// The same if nothing kept the hub from sending it.
    #[inline]
    pub fn by_bindings(&self, index: usize) -> Placing {
        if self.goes_everywhere {
            return Placing::PLAIN;
        }
        let cluster = &self.clusters[index];
        let covers = |route: &Route| route.covers(cluster, index);
        let others = self.may_have_more.then_some(None);
        let is_placed = any_holds(self.placing_ones().map(covers).chain(others));
        if is_placed == Some(false) || !cluster.is_accepted {
            return Placing::ABSENT;
        }
        let enforcing = self.all.iter().filter(|it| it.enforces);
        let is_enforced = any_holds(enforcing.map(covers).chain(others));
        Placing {
            is_placed: is_placed.ok_or(Undetermined::Placement),
            is_enforced_by_binding: is_enforced.ok_or(Undetermined::EnforcingBinding),
        }
    }

    pub fn is_bound_to(&self, placement: &str) -> bool {
        self.all.iter().any(|it| it.placement.name == placement)
    }

    pub fn has_enforcing_binding(&self) -> bool {
        self.all.iter().any(|route| route.enforces)
    }

    fn placing_ones(&self) -> impl Iterator<Item = &Route<'a>> {
        self.all.iter().filter(|route| route.places)
    }

    /// Whether both do the same on every cluster, even where nobody can tell what that is.
    pub fn select_alike(&self, other: &Routes) -> bool {
        let are_like = self.all.len() == other.all.len()
            && std::iter::zip(&self.all, &other.all).all(|(a, b)| a.is_like(b));
        let enforces = self.has_enforcing_binding() || other.has_enforcing_binding();
        are_like || (!enforces && self.include(other) && other.include(self))
    }

    /// Whether they place the policy wherever some earlier ones do, whichever clusters there are.
    pub fn include(&self, earlier: &Routes) -> bool {
        earlier
            .placing_ones()
            .all(|old| self.all.iter().any(|new| new.includes(old)))
    }

    /// Whether each of some earlier ones stays, or a wider one of those does.
    pub fn keep(&self, earlier: &Routes) -> bool {
        let stays = |old: &&Route| {
            self.placing_ones()
                .any(|new| new.is_by_same_objects(old) && new.includes(old))
        };
        let staying = Vec::from_iter(earlier.placing_ones().filter(stays));
        let is_kept = |old: &Route| {
            staying.iter().any(|it| it.includes(old))
                || (self.all.len() == 1 && self.all[0].is_by_same_objects(old))
        };
        earlier.placing_ones().all(is_kept)
    }

    /// Whether one that leads to the cluster at `index` stays, so that the hub never withdraws the
    /// policy while objects reach it one at a time.
    pub fn keep_one_to(&self, earlier: &Routes, index: usize) -> bool {
        let mut do_all_stay = true;
        for old in earlier.placing_ones() {
            let covered = old.covers(&earlier.clusters[index], index);
            let new = self.placing_ones().find(|new| new.is_by_same_objects(old));
            match (
                covered,
                new.map(|it| it.covers(&self.clusters[index], index)),
            ) {
                (Some(true), Some(Some(true))) => return true,
                (Some(false), _) => {}
                (_, None | Some(Some(false))) => do_all_stay = false,
                _ => {}
            }
        }
        do_all_stay
    }

    /// Why it reaches none of the clusters whose indexes are in `view`.
    pub fn explain_none(&self, view: &[usize]) -> String {
        if let Some(obstacle) = self.obstacle {
            return self.explain_obstacle(obstacle);
        }
        let placing = self.all.iter().filter(|route| route.places);
        let mut reasons = Vec::from_iter(placing.map(|it| it.explain_none(self.clusters, view)));
        reasons.dedup();
        reasons.join("; ")
    }

    fn explain_obstacle(&self, obstacle: Obstacle) -> String {
        match self
            .refusals
            .first()
            .filter(|_| obstacle == Obstacle::Refused)
        {
            Some(error) => error.message.clone(),
            None => obstacle.reason().into(),
        }
    }

    /// Why the cluster at `index` is undetermined, in words that other policies may share.
    pub fn doubt(&self, index: usize) -> String {
        let cluster = &self.clusters[index];
        let mut reasons = Vec::new();
        for route in &self.all {
            if route.covers(cluster, index).is_none() {
                reasons.push(route.doubt(cluster, index));
            }
        }
        reasons.extend(self.may_have_more.then(|| MAY_HAVE_MORE.into()));
        reasons.dedup();
        reasons.join("; ")
    }

    /// A line for each binding that bears on the cluster at `index`. With `is_in_doubt`, those are
    /// the ones that are undetermined there.
    pub fn explain(&self, index: usize, is_in_doubt: bool) -> Vec<String> {
        if let Some(obstacle) = self.obstacle {
            return vec![self.explain_obstacle(obstacle)];
        }
        let cluster = &self.clusters[index];
        if !cluster.is_accepted {
            return vec!["the hub has not accepted the cluster".into()];
        }
        let (is_absent, mut lines) = (self.placing(index).is_absent(), Vec::new());
        for route in &self.all {
            let covers = route.covers(cluster, index);
            let bears_on_it = if is_absent {
                route.places
            } else if is_in_doubt {
                covers.is_none()
            } else {
                covers == Some(true) || route.enforces
            };
            if bears_on_it {
                lines.push(route.explain(cluster, index));
            }
        }
        if is_in_doubt && self.may_have_more {
            lines.push(MAY_HAVE_MORE.into());
        }
        lines
    }
}
