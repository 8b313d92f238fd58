//! The fights among the policies that one root ships.

use rustc_hash::FxHashMap;

use super::go_templates::{Fleet, on_hub};
use crate::api::ocm::dependency_graph::sets_among;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::fleet::delivery::{Arrival, Doubt, Exports, Resolver, Surroundings};
use crate::fleet::placement::{Hub, Preview};
use crate::project::Build;
use crate::review::fights::{FightSearch, audiences};

pub(super) fn check(
    build: &Build,
    fleet: Fleet,
    exports: &Exports,
) -> (Vec<Diagnostic>, Vec<Doubt>) {
    let shipped = &build.shipped;
    let objects = Vec::from_iter(shipped.iter().map(|each| each.object.clone()));
    let policies = Policy::distinct_among(&objects);
    let hub = on_hub(&objects, fleet, exports);
    let surroundings = Surroundings {
        hub: &hub,
        now: fleet.now,
        shows_secrets: false,
    };
    let exported = fleet.inventory.iter().flat_map(|it| &it.objects);
    let sets = sets_among(exported.chain(&objects));
    let mut search = FightSearch::new(&policies, &sets, |it| Resolver::new(it, surroundings));
    if search.is_idle() {
        return Default::default();
    }
    for audience in audiences(&policies, &objects, &sets) {
        search.on_any(&audience);
    }
    if let Some(inventory) = fleet.inventory {
        let preview = Preview::new(&Hub::new(inventory, &objects, fleet.now), &objects);
        let reach = |policy: &Policy| preview.policy(policy.namespace(), policy.name());
        let reaches = Vec::from_iter(policies.iter().map(reach));
        for (index, cluster) in preview.clusters.iter().enumerate() {
            let arrival =
                |position: usize| Arrival::of(reaches[position]?, preview.clusters, index);
            search.on(cluster, exports.of(cluster), arrival);
        }
    }
    let (mut found, mut doubts) = search.finish();

    let mut by_name = FxHashMap::default();
    for each in shipped {
        by_name.extend(Policy::of(&each.object).map(|policy| (policy.full_name(), each)));
    }
    let any_fight = Code::PoliciesFight.at(Span::NONE, "");
    let allows = |name: &String| by_name.get(name).is_some_and(|it| it.allows(&any_fight));
    found.retain(|fight| !fight.details.policies.iter().any(allows));
    doubts.retain(|doubt| !allows(&doubt.policy));
    for fight in &mut found {
        // What the real kustomize has built has no places of its own.
        let policy = fight.details.policies.last().and_then(|it| by_name.get(it));
        fight.span = fight.span.or(policy.map_or(Span::NONE, |it| it.span()));
    }
    (found, doubts)
}
