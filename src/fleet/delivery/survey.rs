//! One policy on every cluster that gets it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::findings::Findings;
use super::received::Received;
use super::resolver::{Resolver, Surroundings};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Diagnostic, Sources};
use crate::fleet::placement::Outcome;
use crate::fleet::snapshot::{Cluster, Export, Inventory};
use crate::yaml::Text;

/// An inventory and its `--spoke` files, indexed for lookups.
pub struct Exports {
    pub hub: Export,
    spokes: BTreeMap<Text, Export>,
}

impl Exports {
    pub fn new(inventory: Option<&Inventory>) -> Self {
        let Some(inventory) = inventory else {
            return Self {
                hub: Export::absent(),
                spokes: BTreeMap::new(),
            };
        };
        let objects = inventory.objects.iter().chain(&inventory.exported_clusters);
        let mut spokes = BTreeMap::new();
        for (name, spoke) in &inventory.spokes {
            spokes.insert(
                name.clone(),
                Export::new(
                    "the cluster's export",
                    &spoke.objects,
                    spoke.coverage.clone(),
                ),
            );
        }
        Self {
            hub: Export::new("the inventory", objects, inventory.coverage.clone()),
            spokes,
        }
    }

    pub fn of(&self, cluster: &Cluster) -> Option<&Export> {
        self.spokes.get(&cluster.name)
    }
}

/// Why a policy's result on some clusters is not known.
#[derive(Serialize)]
pub struct Doubt {
    pub policy: String,
    pub reason: String,
    pub clusters: Vec<Text>,
}

/// The findings on a policy, and what stays undetermined. `outcomes` has one for each of
/// `clusters`, and `visit` gets the index and the result of each that may receive the policy.
pub fn survey(
    policy: Policy,
    (clusters, outcomes): (&[Cluster], &[Outcome]),
    (surroundings, exports): (Surroundings, &Exports),
    sources: &Sources,
    mut visit: impl FnMut(usize, &Received),
) -> (Vec<Diagnostic>, Vec<Doubt>) {
    let mut resolver = Resolver::new(policy, surroundings);
    let mut findings = Findings::new(policy, sources, surroundings.shows_secrets);
    let on_any = resolver.on_any();
    findings.add_for_any(&on_any);
    let mut doubts: BTreeMap<String, Vec<Text>> = BTreeMap::new();
    if clusters.is_empty() && on_any.iter().any(|each| each.managed_doubt().is_some()) {
        let why = "templates read data that only `--inventory` and `--spoke` give";
        doubts.insert(why.into(), Vec::new());
    }
    drop(on_any);
    for (index, (cluster, outcome)) in clusters.iter().zip(outcomes).enumerate() {
        if *outcome == Outcome::Absent {
            continue;
        }
        let export = exports.of(cluster);
        let received = resolver.on(cluster, export);
        findings.add(&received, &cluster.name);
        let hub_doubt = received.iter().find_map(|template| template.hub.doubt());
        let own_doubt = || {
            received
                .iter()
                .find_map(|template| template.managed_doubt())
        };
        if let Some(why) = hub_doubt.or_else(own_doubt) {
            let clusters = doubts.entry(why.into()).or_default();
            clusters.push(cluster.name.clone());
        }
        visit(index, &received);
    }
    let mut diagnostics = findings.finish();
    if outcomes.contains(&Outcome::Undetermined) {
        for diagnostic in diagnostics
            .iter_mut()
            .filter(|each| !each.details.clusters.is_empty())
        {
            let help = diagnostic.help.get_or_insert_default();
            *help += "; whether each of these clusters gets the policy is undetermined";
        }
    }
    let doubts = doubts.into_iter().map(|(reason, clusters)| Doubt {
        policy: policy.full_name(),
        reason,
        clusters,
    });
    (diagnostics, doubts.collect())
}
