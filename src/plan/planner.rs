//! From two sets of objects to a plan.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::classes::Classes;
use super::effect::{self, PolicyPlan};
use super::hub_edit::HubEdit;
use super::on_cluster::EffectFinder;
use super::outside;
use super::side::Side;
use super::situation::{Fleet, Versions};
use super::waiting::{self, Gates};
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
    plan
}
