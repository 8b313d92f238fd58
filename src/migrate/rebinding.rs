//! The policies that prune if the hub withdraws them while their bindings change.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::site::Site;
use crate::api::kube::object::Identity;
use crate::api::ocm::api::PlacementKind;
use crate::api::ocm::binding::{Binding, Subject};
use crate::api::ocm::configuration_policy::Pruning;
use crate::api::ocm::policy_set::PolicySet;
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Fleet, PolicyReach};

/// The names of those that are bound to one of the rules, or that wait for such a policy.
pub(super) fn pruning_policies(sites: &[Site], rules: &BTreeSet<Identity>) -> BTreeSet<String> {
    let rules = FxHashSet::from_iter(rules.iter().map(|it| (&it.namespace, &it.name)));
    let objects = || sites.iter().flat_map(Site::objects);
    let (mut rebound, mut sets) = (FxHashSet::default(), FxHashSet::default());
    for binding in objects().filter_map(Binding::of) {
        let key = binding
            .placement()
            .filter(|it| it.kind == PlacementKind::PlacementRule);
        if key.is_some_and(|it| rules.contains(&(&it.namespace, &it.name))) {
            for subject in binding.subjects() {
                match subject {
                    Subject::Policy(name) => rebound.insert((binding.0.namespace(), name.text())),
                    Subject::Set(name) => sets.insert((binding.0.namespace(), name.text())),
                };
            }
        }
    }
    for set in objects().filter_map(PolicySet::of) {
        if sets.contains(&(set.0.namespace(), set.0.name())) {
            rebound.extend(
                set.members()
                    .iter()
                    .map(|it| (set.0.namespace(), it.text())),
            );
        }
    }
    let (snapshot, mut names) = (Snapshot::empty(None), BTreeSet::new());
    for site in sites {
        let objects = Vec::from_iter(site.objects().cloned());
        let fleet = Fleet::new(&objects, &snapshot);
        let is_rebound =
            |it: &PolicyReach| rebound.contains(&(it.policy.namespace(), it.policy.name()));
        let mut next =
            Vec::from_iter((0..fleet.policies.len()).filter(|&it| is_rebound(&fleet.policies[it])));
        let mut seen = FxHashSet::default();
        while let Some(position) = next.pop() {
            if seen.insert(position) {
                next.extend(&fleet.dependencies.dependants[position]);
            }
        }
        let withdrawn = seen.into_iter().map(|it| &fleet.policies[it]);
        names.extend(
            withdrawn
                .filter(|it| prunes(it))
                .map(|it| it.policy.shown_name()),
        );
    }
    names
}

fn prunes(reach: &PolicyReach) -> bool {
    let mut templates = reach
        .policy
        .templates()
        .filter_map(|it| it.as_configuration_policy());
    reach.may_be_enforced() && templates.any(|it| it.pruning() != Pruning::None)
}
