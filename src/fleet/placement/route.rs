//! The ways from a placement, through bindings and sets, to a policy.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hub::Hub;
use super::schedule::Schedule;
use super::verdict::Verdict;
use crate::api::ocm::api::{PlacementKey, name_span};
use crate::api::ocm::binding::{Binding, Subject};
use crate::api::ocm::policy_set::PolicySet;
use crate::diagnostic::Span;
use crate::fleet::snapshot::Cluster;

const EXCLUDED: &str = "its set excludes the cluster, but no release of ACM heeds `exclusions` yet";

/// A namespace and a name.
pub type Name<'a> = (&'a str, &'a str);

/// One way in which a binding reaches a policy.
#[derive(Clone)]
pub struct Route<'a> {
    binding: Binding<'a>,
    /// The set that it goes through.
    set: Option<&'a str>,
    /// The clusters that the set excludes for this policy.
    pub excluded: FxHashSet<&'a str>,
    pub placement: PlacementKey,
    /// Where the placement is named, or else the binding.
    pub span: Span,
    pub schedule: Arc<Schedule>,
    /// A restricted binding never places a policy.
    pub places: bool,
    pub enforces: bool,
}

/// The routes to each policy that the bindings name, directly or through a set.
pub fn by_policy<'a>(
    hub: &Hub,
    bindings: impl IntoIterator<Item = Binding<'a>>,
    sets: &BTreeMap<Name<'a>, PolicySet<'a>>,
) -> FxHashMap<Name<'a>, Vec<Route<'a>>> {
    let mut routes: FxHashMap<Name, Vec<Route>> = FxHashMap::default();
    for direct in direct_routes(hub, bindings) {
        let namespace = direct.binding.0.namespace();
        let mut add = |policy, route| routes.entry((namespace, policy)).or_default().push(route);
        for subject in direct.binding.subjects() {
            match subject {
                Subject::Policy(name) => add(name.text(), direct.clone()),
                Subject::Set(name) => {
                    let Some(&set) = sets.get(&(namespace, name.text())) else {
                        continue;
                    };
                    for member in set.members() {
                        add(member.text(), direct.through(set, member.text()));
                    }
                }
            }
        }
    }
    routes
}

/// For each binding that refers to a placement, the route to a policy that it names itself.
fn direct_routes<'a>(hub: &Hub, bindings: impl IntoIterator<Item = Binding<'a>>) -> Vec<Route<'a>> {
    let (bindings, keys): (Vec<Binding>, Vec<PlacementKey>) = bindings
        .into_iter()
        .filter_map(|binding| Some((binding, binding.placement()?)))
        .unzip();
    let schedules = hub.schedule(&keys);
    let mut routes = Vec::with_capacity(keys.len());
    for ((binding, placement), schedule) in bindings.into_iter().zip(keys).zip(schedules) {
        routes.push(Route {
            binding,
            set: None,
            excluded: FxHashSet::default(),
            span: hub.placement_span(&placement).or(name_span(binding.0)),
            placement,
            schedule,
            places: !binding.is_restricted(),
            enforces: binding.enforces(),
        });
    }
    routes
}

impl<'a> Route<'a> {
    fn through(&self, set: PolicySet<'a>, member: &str) -> Self {
        Self {
            set: Some(set.0.name()),
            excluded: set.exclusions(member).collect(),
            ..self.clone()
        }
    }

    fn excludes(&self, cluster: &Cluster) -> bool {
        self.excluded.contains(cluster.name.as_str())
    }

    /// Whether it leads to the cluster at `index`; `None` if that is undetermined.
    pub fn covers(&self, cluster: &Cluster, index: usize) -> Option<bool> {
        match self.schedule.verdicts[index] {
            Verdict::Out(_) => Some(false),
            _ if self.excludes(cluster) => None,
            Verdict::In => Some(true),
            Verdict::Unknown(_) => None,
        }
    }

    /// Whether both do the same on every cluster, even where nobody can tell what that is.
    pub fn is_like(&self, other: &Route) -> bool {
        self.placement == other.placement
            && self.places == other.places
            && self.enforces == other.enforces
            && self.excluded == other.excluded
            && self.schedule.spec == other.schedule.spec
    }

    /// Whether it places a policy on every cluster that another does, whichever clusters there are.
    pub fn includes(&self, other: &Route) -> bool {
        let is_same =
            self.placement == other.placement && self.schedule.spec == other.schedule.spec;
        self.places
            && self.excluded.is_subset(&other.excluded)
            && (is_same
                || (self.placement.kind == other.placement.kind
                    && self.schedule.includes(&other.schedule)))
    }

    /// Whether both go through the same objects of the hub.
    pub fn is_by_same_objects(&self, other: &Route) -> bool {
        (self.binding.0.name(), self.set, &self.placement)
            == (other.binding.0.name(), other.set, &other.placement)
    }

    /// Why it is undetermined whether it leads to the cluster at `index`.
    pub fn doubt(&self, cluster: &Cluster, index: usize) -> String {
        if self.excludes(cluster) && self.schedule.verdicts[index] == Verdict::In {
            return EXCLUDED.into();
        }
        self.schedule.explain(cluster, index)
    }

    /// The route, and why it does or does not lead to the cluster at `index`.
    pub fn explain(&self, cluster: &Cluster, index: usize) -> String {
        let mut way = self.binding.0.name().to_string();
        if let Some(set) = self.set {
            way += &format!(", PolicySet {set}");
        }
        if self.enforces {
            way += ", to enforce";
        }
        format!("{} ({way}): {}", self.placement, self.doubt(cluster, index))
    }

    /// Why it leads to none of the clusters in `view`.
    pub fn explain_none(&self, clusters: &[Cluster], view: &[usize]) -> String {
        let verdicts = &self.schedule.verdicts;
        if view.iter().any(|&index| verdicts[index] == Verdict::In) {
            "the clusters that are selected are not accepted".into()
        } else {
            self.schedule.explain_none(clusters, view)
        }
    }
}
