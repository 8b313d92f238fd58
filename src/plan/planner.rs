//! From two sets of objects to a plan.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::Timestamp;

use super::classes::Classes;
use super::effect::{self, Kind, PolicyPlan};
use super::hub_edit::HubEdit;
use super::on_cluster::EffectFinder;
use super::side::Side;
use super::situation::{Fleet, Versions};
use super::waiting::{self, Gates};
use super::{knock_on, obstacles, outside};
use crate::diagnostic::Sources;
use crate::fleet::Inventory;
use crate::resolve::Exports;
use crate::work;
use crate::yaml::Node;

#[derive(Default)]
pub struct Plan {
    /// The policies that the change does something to, the gravest first.
    pub policies: Vec<PolicyPlan>,
    /// What is undetermined about no policy in particular, in whole sentences.
    pub doubts: Vec<String>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.policies.is_empty() && self.doubts.is_empty()
    }
}

/// What replacing `old` by `new` on the hub does. Without an inventory, no cluster is named.
pub fn plan(
    [old, new]: [&[Node]; 2],
    inventory: Option<(&Inventory, &Exports)>,
    now: Option<Timestamp>,
    sources: &Sources,
) -> Plan {
    let nothing = (Inventory::default(), Exports::new(None));
    let clusters = inventory.map(|(inventory, _)| &inventory.clusters[..]);
    let (inventory, exports) = inventory.unwrap_or((&nothing.0, &nothing.1));
    let edit = HubEdit::between(old, new);
    let outside = outside::policies(old, new, &inventory.objects);
    let (old, new) = ([old, &outside].concat(), [new, &outside].concat());
    let before = Side::new(&old, &[], inventory, &exports.hub, now);
    let after = Side::new(&new, &edit.gone, inventory, &exports.hub, now);
    let fleet = Fleet {
        sides: [&before, &after],
        clusters,
        exports,
        edit: &edit,
    };

    let mut names = BTreeSet::new();
    for reach in fleet.sides.iter().flat_map(|side| &side.preview.policies) {
        names.insert((reach.policy.namespace(), reach.policy.name()));
    }
    let all = work::map(&Vec::from_iter(names), work::MANY, |(namespace, name)| {
        Versions::new(namespace, name, &fleet)
    });
    let gates = waiting::gates(&all, &fleet);
    let mut policies = work::map(
        &Vec::from_iter(all.iter().zip(&gates)),
        2,
        |&(versions, gates)| plan_policy(versions, gates.as_ref(), &fleet, sources),
    );
    let doubts = knock_on::doubts(&policies, &all, &fleet);
    let mut collisions = obstacles::new_collisions(&fleet);
    for (policy, doubts) in policies.iter_mut().zip(doubts) {
        let collisions = collisions.remove(&policy.full_name()).unwrap_or_default();
        let groups = &mut policy.groups;
        groups.retain(|group| !group.kind.is_write());
        groups.extend(doubts.into_iter().chain(collisions));
        groups.sort_by_key(|it| (it.kind, !it.is_certain, Reverse(it.clusters.len())));
    }
    policies.retain(|policy| !policy.groups.is_empty());
    policies.sort_by_key(|policy| (policy.groups[0].kind, !policy.groups[0].is_certain));
    Plan {
        policies,
        doubts: edit.doubts(&new),
    }
}

fn plan_policy(
    versions: &Versions,
    gates: Option<&Classes<Gates>>,
    fleet: &Fleet,
    sources: &Sources,
) -> PolicyPlan {
    let mut plan = PolicyPlan {
        namespace: versions.namespace.into(),
        name: versions.name.into(),
        groups: Vec::new(),
    };
    let gates_differ = gates.is_some_and(|gates| gates.values().any(Gates::may_differ));
    if versions.is_untouched() && !gates_differ {
        return plan;
    }
    let (has_inventory, open) = (fleet.clusters.is_some(), Gates::default());
    let mut effects = EffectFinder::new(versions, has_inventory, sources);
    let by_cluster = versions.classify(
        fleet,
        |cluster| Some(gates?.by_cluster[cluster]),
        |situation, class| {
            let own = gates.zip(class).map(|(gates, class)| gates.value(class));
            effects.of(situation, own.unwrap_or(&open))
        },
    );
    plan.groups = effect::group(&by_cluster, has_inventory);
    plan.groups.extend(obstacles::no_cluster(versions, fleet));
    // A template that fails is often refused too, for the same mistake.
    if plan.groups.iter().all(|group| group.kind != Kind::Fails) {
        plan.groups
            .extend(obstacles::new_refusals(versions, sources));
    }
    plan
}
