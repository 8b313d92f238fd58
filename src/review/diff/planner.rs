//! From two sets of objects to a plan.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builds::{BuildChange, Change};
use super::effect::{EffectGroup, EffectKind, PolicyPlan};
use super::hub_edit::HubEdit;
use super::situation::{FleetChange, PolicyVersions};
use super::snapshots::Snapshots;
use super::{clusters, hub_only, not_applied, other_builds};
use crate::api::compare::{self, ObjectChange};
use crate::api::kube::object::Identity;
use crate::api::ocm::borrowed::{Borrowed, is_value};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Sources;
use crate::fleet::compliance::{SecretFields, reads_secrets};
use crate::fleet::placement::Name;
use crate::fleet::simulation::{AFTER, BEFORE, HubStatus, Simulation};
use crate::fleet::snapshot::Snapshot;
use crate::fleet::{Fleet, FleetOptions};
use crate::review::sharing::{Offers, may_share_hub};
use crate::yaml::{Node, Text};
use crate::{files, work};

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
    /// The changed objects of other roots that the policies go by.
    used: BTreeSet<Identity>,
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

/// Inputs shared by every build's plan.
struct Planner<'a> {
    snapshots: &'a Snapshots,
    offers: &'a [Offers<'a>; 2],
    /// The objects that differ anywhere in the repository, each with the hubs of its root.
    changed: Vec<(&'a Node, &'a [Text])>,
    changed_identities: FxHashSet<Identity>,
    /// The policies of all builds.
    held: FxHashSet<Name<'a>>,
    builds: &'a [BuildChange],
    sources: &'a Sources,
}

/// What replacing the old objects by the new ones does, for each build apart. Without an
/// inventory, no cluster is named. `earlier` is the inventory before the change, if that differs.
pub fn plan(
    change: &Change,
    mut earlier: Option<Snapshot>,
    mut snapshot: Snapshot,
    sources: &Sources,
) -> (Plan, Snapshots) {
    let builds = &change.builds;
    let offers = change.suppliers.each_ref().map(|it| Offers::new(it));
    // Two builds by themselves do not show what the rest of their repository has.
    if change.is_of_repository {
        let [was_supplied, is_supplied] = offers.each_ref().map(Offers::supplies);
        for side in earlier.iter_mut().chain([&mut snapshot]) {
            side.inventory
                .remove_unsupplied(|it| was_supplied(it) || is_supplied(it));
        }
    }
    let snapshots = Snapshots::new(earlier, snapshot, &offers);
    let by_root = other_builds::changes_by_root(&change.suppliers);
    let mut changed = Vec::from_iter(change.strays.iter().map(|it| (it, &[][..])));
    for root in &by_root {
        changed.extend(root.versions.iter().flatten().map(|it| (it, root.hubs)));
    }
    let objects = builds
        .iter()
        .flat_map(|it| it.old.iter().flatten().chain(&it.new));
    let planner = Planner {
        snapshots: &snapshots,
        offers: &offers,
        changed_identities: changed.iter().map(|it| it.0.identity()).collect(),
        changed,
        held: objects
            .filter_map(Policy::of)
            .map(|it| (it.namespace(), it.name()))
            .collect(),
        builds,
        sources,
    };
    let plans = work::map(
        &Vec::from_iter(builds.iter().enumerate()),
        2,
        |&(position, build)| planner.plan_build(build, position == 0),
    );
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
        all.used.append(&mut plan.used);
    }
    all.objects
        .extend(other_builds::to_show(&by_root, &all.used, &all.objects));
    all.doubts
        .extend(change.doubts.iter().chain(&snapshots.doubts).cloned());
    all.doubts
        .extend(other_builds::stray_clusters(&change.strays));
    let gravity = |policy: &PolicyPlan| (policy.groups[0].kind, !policy.groups[0].is_certain);
    all.policies.sort_by_key(gravity);
    (all, snapshots)
}

impl Planner<'_> {
    fn plan_build(&self, build: &BuildChange, is_first: bool) -> Plan {
        let (Some(old), new) = (&build.old, &build.new) else {
            let name = files::name_of(build.name.as_ref());
            let doubt =
                format!("`{name}` could not be built before, so what it changes is not known.");
            return Plan {
                objects: compare::compare(&[], &build.new),
                doubts: vec![doubt],
                ..Plan::default()
            };
        };
        let objects = compare::compare(old, new);
        if objects.is_empty() && self.changed.is_empty() && self.snapshots.changed.is_empty() {
            return Plan::default();
        }
        let own = [&old[..], new];
        let exported = self.snapshots.sides().map(|it| &it.inventory.objects);
        let borrowed = [BEFORE, AFTER]
            .map(|side| self.offers[side].borrowed_by(own[side], &build.hubs, exported[side]));
        let changed = self
            .changed
            .iter()
            .filter(|it| may_share_hub(it.1, &build.hubs));
        let foreign = other_builds::foreign(changed.map(|it| it.0), own, &borrowed);
        let borrows_alike = borrowed[BEFORE] == borrowed[AFTER];
        if objects.is_empty()
            && foreign.is_empty()
            && borrows_alike
            && self.snapshots.changed.is_empty()
        {
            return Plan::default();
        }
        // The hub's other policies would otherwise be listed once for each build.
        let exported = if is_first || !objects.is_empty() {
            exported[AFTER]
        } else {
            &Vec::new()
        };
        let naming = old.iter().chain(new).chain(exported);
        let outside = hub_only::policies(
            naming,
            &self.held,
            &self.snapshots.sides()[AFTER].inventory.objects,
        );
        Plan {
            objects,
            ..self.plan_policies(own, &borrowed, &outside, &foreign)
        }
    }

    /// Any build may go to the clusters of the one that has `own`.
    fn secret_fields_beside(&self, own: [&[Node]; 2]) -> SecretFields {
        let own = FxHashMap::from_iter(
            own[AFTER]
                .iter()
                .filter_map(Policy::of)
                .map(|it| (it.name(), &it.0["spec"])),
        );
        let objects = self
            .builds
            .iter()
            .flat_map(|it| it.old.iter().flatten().chain(&it.new));
        let mut fields = SecretFields::default();
        for policy in objects.filter_map(Policy::of) {
            if own.get(policy.name()) != Some(&&policy.0["spec"]) && reads_secrets(policy.0) {
                for template in policy.templates() {
                    fields.add(template, None);
                }
            }
        }
        fields
    }

    fn plan_policies(
        &self,
        own: [&[Node]; 2],
        borrowed: &[Borrowed; 2],
        outside: &[Node],
        foreign: &[&Node],
    ) -> Plan {
        let (sources, snapshots) = (self.sources, self.snapshots.sides());
        // What is only no longer borrowed is still on the hub.
        let has_changed = |it: &&Node| self.changed_identities.contains(&it.identity());
        let lent = borrowed
            .each_ref()
            .map(|it| Vec::from_iter(it.objects.iter().filter(has_changed)));
        let [was, is] =
            [BEFORE, AFTER].map(|side| own[side].iter().chain(lent[side].clone()).collect());
        let edit = HubEdit::between(was, is, &self.snapshots.changed);
        let [old, sent] = own.map(|objects| [objects, outside].concat());
        let earlier = FleetOptions {
            borrowed: Some(&borrowed[BEFORE]),
            ..FleetOptions::default()
        };
        let options = FleetOptions {
            gone: &edit.gone,
            borrowed: Some(&borrowed[AFTER]),
            ..FleetOptions::default()
        };
        let before = Fleet::with(&old, snapshots[BEFORE], earlier);
        let as_sent = Fleet::with(&sent, snapshots[AFTER], options);
        let held = not_applied::with_refused_edits_undone([&old, &sent], [&before, &as_sent]);
        let as_held = held
            .as_ref()
            .map(|it| Fleet::with(it, snapshots[AFTER], options));
        let sides = [&before, as_held.as_ref().unwrap_or(&as_sent)];
        let simulation = Simulation::of_change(sides);
        let secret_fields = OnceLock::new();
        let fleet = FleetChange {
            mark_secrets: &|write| {
                secret_fields
                    .get_or_init(|| self.secret_fields_beside(own))
                    .mark(write)
            },
            sides,
            simulation: &simulation,
            status: &HubStatus::of(&simulation),
            clusters: self.snapshots.clusters(),
            is_changed: &self.snapshots.is_changed,
            edit: &edit,
        };

        let positions = Vec::from_iter(0..simulation.count());
        let all = work::map(&positions, work::MANY, |&it| {
            PolicyVersions::new(it, &fleet)
        });
        let groups = clusters::effect_groups(&all, &fleet, sources);
        let mut policies = Vec::from_iter(
            all.iter()
                .zip(groups)
                .map(|(it, groups)| plan_policy(it, groups, &fleet)),
        );
        let mut collisions = not_applied::new_collisions(&fleet);
        for (policy, versions) in policies.iter_mut().zip(&all) {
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
            groups.extend(
                other_builds::doubt(versions, foreign)
                    .into_iter()
                    .chain(collisions),
            );
            groups.sort_by_key(|it| (it.kind, !it.is_certain, Reverse(it.clusters.len())));
        }
        policies.retain(|policy| !policy.groups.is_empty());
        let is_read = |object: &Node| {
            all.iter()
                .flat_map(|it| &it.reads)
                .any(|it| it.may_give(object))
        };
        let used = lent
            .into_iter()
            .flatten()
            .filter(|it| !is_value(it) || is_read(it));
        Plan {
            used: used.map(Node::identity).collect(),
            policies,
            doubts: [
                edit.doubts(&sent),
                not_applied::doubts([&before, &as_sent], sources),
            ]
            .concat(),
            ..Plan::default()
        }
    }
}

fn plan_policy(
    versions: &PolicyVersions,
    groups: Vec<EffectGroup>,
    fleet: &FleetChange,
) -> PolicyPlan {
    let mut plan = PolicyPlan {
        build: String::new(),
        namespace: versions.namespace.into(),
        name: versions.name.into(),
        has_wave: versions.reaches[AFTER].is_some_and(|it| it.policy.wave().is_some()),
        groups,
    };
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
    if plan.groups.iter().all(|it| it.clusters.is_empty()) {
        plan.groups.extend(not_applied::no_cluster(versions, fleet));
    }
    plan
}
