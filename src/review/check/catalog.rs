//! An OperatorPolicy for a package, a channel or a version that a cluster's catalog lacks.

use crate::api::secret;
use crate::diagnostic::Diagnostic;
use crate::fleet::compliance::lack_in_catalog;
use crate::fleet::delivery::mentions;
use crate::fleet::{Fleet, PolicyReach};

pub(super) fn check(fleet: &Fleet) -> Vec<Diagnostic> {
    let subscribes = |reach: &&PolicyReach| {
        reach
            .policy
            .templates()
            .any(|it| it.subscription().is_some())
    };
    let (reaches, mut found) = (
        Vec::from_iter(fleet.policies.iter().filter(subscribes)),
        Vec::new(),
    );
    if reaches.is_empty() || fleet.snapshot.inventory.spokes.is_empty() {
        return found;
    }
    // A policy that writes a catalog may be about to bring what is lacking.
    let writers = Vec::from_iter(fleet.policies.iter().filter(|it| writes_catalog(it)));
    for (index, export) in fleet.snapshot.exports_in_turn().flatten() {
        let is_there = |reach: &&&PolicyReach| reach.modes[index].is_present();
        let Some(export) = export.filter(|_| !writers.iter().any(|it| is_there(&it))) else {
            continue;
        };
        let cluster = &fleet.clusters()[index];
        for policy in reaches.iter().filter(is_there).map(|it| it.policy) {
            let received = fleet.resolver(policy).on(cluster, Some(&export));
            for (written, template) in policy.templates().zip(received.iter()) {
                let Some((fields, lack)) = lack_in_catalog(template, written.object(), &export)
                else {
                    continue;
                };
                let lack = secret::concealed(lack, fields).on_clusters(vec![cluster.name.clone()]);
                found.push(lack.about_policies(vec![policy.full_name()]));
            }
        }
    }
    found
}

fn writes_catalog(reach: &PolicyReach) -> bool {
    let policy = reach.policy.0;
    policy.any(&|it| it.object_kind() == "CatalogSource") || mentions(policy, "kind: CatalogSource")
}
