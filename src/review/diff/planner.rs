//! From two sets of objects to a plan.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::builds::{BuildChange, Change};
use super::effect::{self, EffectGroup, EffectKind, PolicyPlan};
use super::hub_edit::{HubEdit, differing};
use super::on_cluster::EffectFinder;
use super::situation::{AFTER, BEFORE, FleetChange, PolicyVersions};
use super::waiting::{self, Gates};
use super::{hub_only, indirect_effects, not_applied, other_builds};
use crate::api::compare::{self, ObjectChange};
use crate::diagnostic::Sources;
use crate::fleet::per_cluster::PerCluster;
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Fleet, FleetOptions};
use crate::work;
use crate::yaml::Node;

#[derive(Default)]
pub struct Plan {
    /// The objects that differ in meaning.
    pub objects: Vec<ObjectChange>,
    /// The policies that the change does something to, the gravest first.
    pub policies: Vec<PolicyPlan>,
    /// What is undetermined about no policy in particular, in whole sentences.
    pub doubts: Vec<String>,
    /// The builds that fail in both versions, and none of whose files differs.
    pub broken_builds: Vec<String>,
}

impl Plan {
    /// Whether it does anything to a policy, or may.
    pub fn has_effects(&self) -> bool {
        !self.policies.is_empty() || !self.doubts.is_empty()
    }

    /// Whether both sides mean the same.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && !self.has_effects()
    }
}

/// What replacing the old objects by the new ones does, for each build apart. Without an
/// inventory, no cluster is named.
pub fn plan(change: &Change, snapshot: &Snapshot, sources: &Sources) -> Plan {
    let builds = &change.builds;
    let mut changed = Vec::from_iter(&change.strays);
    if builds.len() > 1 {
        for build in builds {
            let versions = differing(build.old.iter().flatten(), &build.new);
            changed.extend(versions.flatten().flatten());
        }
    }
    let plans = work::map(builds, 2, |build| {
        plan_build(build, &changed, snapshot, sources)
    });
    let mut all = Plan {
        broken_builds: change.broken_builds.clone(),
        ..Plan::default()
    };
    for (mut plan, BuildChange { name, .. }) in plans.into_iter().zip(builds) {
        for object in &mut plan.objects {
            object.build.clone_from(name);
        }
        for policy in &mut plan.policies {
            policy.build.clone_from(name);
        }
        all.objects.append(&mut plan.objects);
        all.policies.append(&mut plan.policies);
        all.doubts.append(&mut plan.doubts);
    }
    all.doubts.extend(change.doubts.iter().cloned());
    let gravity = |policy: &PolicyPlan| (policy.groups[0].kind, !policy.groups[0].is_certain);
    all.policies.sort_by_key(gravity);
    all
}

/// `changed` has the objects that differ anywhere in the repository.
fn plan_build(
    build: &BuildChange,
    changed: &[&Node],
    snapshot: &Snapshot,
    sources: &Sources,
) -> Plan {
    let (Some(old), new) = (&build.old, &build.new) else {
        let name = if build.name.is_empty() {
            "."
        } else {
            &build.name
        };
        let doubt = format!("`{name}` could not be built before, so what it changes is not known.");
        return Plan {
            objects: compare::compare(&[], &build.new),
            doubts: vec![doubt],
            ..Plan::default()
        };
    };
    let objects = compare::compare(old, new);
    let foreign = other_builds::foreign(changed, [old, new]);
    if objects.is_empty() && foreign.is_empty() {
        return Plan::default();
    }
    Plan {
        objects,
        ..plan_policies([old, new], &foreign, snapshot, sources)
    }
}

fn plan_policies(
    [old, new]: [&[Node]; 2],
    foreign: &[&Node],
    snapshot: &Snapshot,
    sources: &Sources,
) -> Plan {
    let edit = HubEdit::between(old, new);
    let outside = hub_only::policies(old, new, &snapshot.inventory.objects);
    let (old, sent) = ([old, &outside].concat(), [new, &outside].concat());
    let options = FleetOptions {
        gone: &edit.gone,
        ..FleetOptions::default()
    };
    let before = Fleet::new(&old, snapshot);
    let as_sent = Fleet::with(&sent, snapshot, options);
    let held = not_applied::with_refused_edits_undone([&old, &sent], [&before, &as_sent]);
    let as_held = held.as_ref().map(|it| Fleet::with(it, snapshot, options));
    let fleet = FleetChange {
        sides: [&before, as_held.as_ref().unwrap_or(&as_sent)],
        clusters: snapshot.knows_hub.then(|| snapshot.clusters()),
        edit: &edit,
    };

    let mut names = BTreeSet::new();
    for reach in fleet.sides.iter().flat_map(|side| &side.policies) {
        names.insert((reach.policy.namespace(), reach.policy.name()));
    }
    let all = work::map(&Vec::from_iter(names), work::MANY, |(namespace, name)| {
        PolicyVersions::new(namespace, name, &fleet)
    });
    let gates = waiting::gates(&all, &fleet);
    let mut policies = work::map(
        &Vec::from_iter(all.iter().zip(&gates)),
        2,
        |&(versions, gates)| plan_policy(versions, gates.as_ref(), &fleet, sources),
    );
    let doubts = indirect_effects::doubts(&policies, &all, &fleet);
    let mut collisions = not_applied::new_collisions(&fleet);
    for ((policy, mut doubts), versions) in policies.iter_mut().zip(doubts).zip(&all) {
        doubts.extend(other_builds::doubt(versions, foreign));
        let collisions = collisions.remove(&policy.full_name()).unwrap_or_default();
        let groups = &mut policy.groups;
        // A template that fails is often refused too, for the same mistake.
        if groups.iter().all(|group| group.kind != EffectKind::Fails) {
            let sent = as_sent.policy(versions.namespace, versions.name);
            groups.extend(not_applied::new_refusals(
                versions.policy(BEFORE),
                sent,
                sources,
            ));
        }
        groups.retain(|group| !group.kind.is_write());
        groups.extend(doubts.into_iter().chain(collisions));
        groups.sort_by_key(|it| (it.kind, !it.is_certain, Reverse(it.clusters.len())));
    }
    policies.retain(|policy| !policy.groups.is_empty());
    Plan {
        policies,
        doubts: [
            edit.doubts(&sent),
            not_applied::doubts([&before, &as_sent], sources),
        ]
        .concat(),
        ..Plan::default()
    }
}

fn plan_policy(
    versions: &PolicyVersions,
    gates: Option<&PerCluster<Gates>>,
    fleet: &FleetChange,
    sources: &Sources,
) -> PolicyPlan {
    let mut plan = PolicyPlan {
        build: String::new(),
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
        |effects| effects.iter().map(effect::Effect::size).sum(),
    );
    plan.groups = effect::group(&by_cluster, has_inventory);
    // The inventory has the Secret as it was made before the change.
    if let (Some(maker), Some(reach)) = (
        fleet.edit.maker_read_by(&versions.reads),
        versions.reaches[AFTER],
    ) && !plan.groups.iter().any(|it| it.kind.is_change())
    {
        let reason = format!(
            "It reads a Secret that is made of {}, which changes.",
            maker.identity()
        );
        let clusters = (0..reach.modes.len()).filter(|&at| reach.is_placed(at) != Ok(false));
        plan.groups
            .push(EffectGroup::new(EffectKind::Undetermined, reason, clusters));
    }
    plan.groups.extend(not_applied::no_cluster(versions, fleet));
    plan
}
