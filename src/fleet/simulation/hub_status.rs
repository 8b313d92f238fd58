//! What the Policies in the hub's export report of each cluster.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{BEFORE, Simulation};
use super::states::States;
use crate::api::ocm::dependency::reported_compliance;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::fleet::snapshot::Cluster;
use crate::yaml::Text;

/// The status of one policy on one cluster.
#[derive(PartialEq, Eq, Hash)]
pub struct Reported {
    pub(super) policy: States,
    /// By name. Only the cluster's own copy of the Policy has these.
    pub(super) templates: Vec<(Text, States)>,
}

/// By the positions of a policy in the simulation, and of a cluster.
pub struct HubStatus(FxHashMap<usize, Vec<Option<Arc<Reported>>>>);

impl HubStatus {
    /// A Policy with other templates or dependencies than the old version's tells nothing of that.
    pub fn of(simulation: &Simulation) -> Self {
        let snapshot = simulation.sides[BEFORE].snapshot;
        let mut exported: FxHashMap<String, Vec<Policy>> = FxHashMap::default();
        for policy in snapshot.inventory.objects.iter().filter_map(Policy::of) {
            let name = match Cluster::position(snapshot.clusters(), policy.namespace()) {
                Some(_) => policy.name().into(),
                None => policy.replicated_name(),
            };
            exported.entry(name).or_default().push(policy);
        }
        let mut status = Self(FxHashMap::default());
        for position in (0..simulation.count()).filter(|_| !exported.is_empty()) {
            if let Some(old) = simulation.policy(position, BEFORE)
                && let Some(copies) = exported.get(&old.replicated_name())
            {
                status
                    .0
                    .insert(position, by_cluster(old, copies, snapshot.clusters()));
            }
        }
        status
    }

    #[inline]
    pub fn reports(&self, policy: usize, cluster: usize) -> bool {
        !self.0.is_empty() && self.on(policy, cluster).is_some()
    }

    pub fn on(&self, policy: usize, cluster: usize) -> Option<Arc<Reported>> {
        self.0.get(&policy)?.get(cluster)?.clone()
    }
}

fn by_cluster(old: Policy, copies: &[Policy], clusters: &[Cluster]) -> Vec<Option<Arc<Reported>>> {
    let (roots, mut replicas): (Vec<Policy>, Vec<Policy>) =
        copies.iter().partition(|it| it.name() == old.name());
    let is_like = |root: &Policy| {
        let parts = |it: Policy<'_>| {
            ["policy-templates", "dependencies"].map(|field| secret::withhold(&it.0["spec"][field]))
        };
        parts(*root) == parts(old) && root.action() == old.action()
    };
    // The hub respells the dependencies of a copy.
    let outline = |policy: Policy| {
        let templates = policy.templates().map(|it| {
            (
                it.object().clone(),
                it.dependencies().count(),
                it.ignores_pending(),
            )
        });
        (Vec::from_iter(templates), policy.own_dependencies().count())
    };
    if roots.is_empty() {
        replicas.retain(|it| outline(*it) == outline(old));
    }
    if !roots.iter().all(is_like) {
        return Vec::new();
    }
    let (mut all, mut distinct) = (vec![None; clusters.len()], FxHashSet::default());
    let mut add = |cluster: &str, state: &str, templates| {
        if let (Some(index), Some(policy)) =
            (Cluster::position(clusters, cluster), States::named(state))
        {
            let reported = Arc::new(Reported { policy, templates });
            distinct.insert(reported.clone());
            all[index] = distinct.get(&reported).cloned();
        }
    };
    for item in roots
        .iter()
        .flat_map(|root| root.0["status"]["status"].items())
    {
        add(
            item["clustername"].text(),
            item["compliant"].text(),
            Vec::new(),
        );
    }
    for replica in replicas {
        let mut templates = Vec::new();
        for detail in replica.0["status"]["details"].items() {
            let name = Text::from(detail["templateMeta"]["name"].text());
            templates.extend(States::named(detail["compliant"].text()).map(|it| (name, it)));
        }
        add(
            replica.namespace(),
            reported_compliance(replica.0),
            templates,
        );
    }
    all
}
