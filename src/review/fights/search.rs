//! Looking for fights on one cluster after another, with the work shared between them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::after_writes::AfterWrites;
use super::demand::{BatchNumber, Demand, Knowledge};
use super::enforcer::{Demands, Enforcer, size_with_demands};
use super::overlap::Overlap;
use super::parties::PolicyNames;
use super::record::FightRecord;
use super::rounds::{Fight, FightCause, Rounds, fights};
use super::shared_object::{SharedObject, shared_objects};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Diagnostic;
use crate::fleet::Undetermined;
use crate::fleet::delivery::kept;
use crate::fleet::placement::Placing;
use crate::fleet::snapshot::Export;
use crate::fleet::{Audience, Doubt, Fleet};
use crate::template::{Lookup, ObjectKind};
use crate::yaml::{Node, Text};

/// By position in the record, each fight with the number of its objects.
type FightCounts = BTreeMap<usize, usize>;

/// A cluster's export, and the cluster after the writes if those may change what is demanded.
type ClusterObjects<'a> = (&'a Export, Option<&'a AfterWrites<'a>>);

pub struct FightSearch<'a> {
    fleet: &'a Fleet<'a>,
    policies: Vec<Policy<'a>>,
    /// For each template of each policy, whether it is applied while all complies.
    unconditional: Vec<Vec<bool>>,
    /// By position among the policies.
    enforcers: BTreeMap<usize, Enforcer<'a>>,
    /// The fights among some shared batches, and among some of their demands on one object.
    by_batches: FxHashMap<Vec<BatchNumber>, FightCounts>,
    by_demands: FxHashMap<Vec<(BatchNumber, usize)>, Vec<usize>>,
    /// By position among the policies, for what each writes on the cluster at hand.
    slots: FxHashMap<usize, kept::Slot>,
    record: FightRecord,
}

/// TALM enforces a policy with a wave only for a while, so it counts as one that may be there, enforced.
fn in_rollout(policy: Policy, placing: Placing) -> Placing {
    let informs =
        placing.is_enforced_by_binding == Ok(false) && !policy.is_enforced_under(policy.action());
    if informs && !placing.is_absent() && policy.wave().is_some() {
        return Placing {
            is_placed: Err(Undetermined::Rollout),
            ..Placing::ENFORCED
        };
    }
    placing
}

impl<'a> FightSearch<'a> {
    pub fn new(fleet: &'a Fleet<'a>) -> Self {
        let policies = Vec::from_iter(fleet.policies.iter().map(|reach| reach.policy));
        let overlap = Overlap::new(&policies);
        // A template that is applied only while something does not comply is meant to undo things.
        let conditional = fleet.dependencies.conditional();
        let (mut enforcers, mut unconditional) = (BTreeMap::new(), Vec::new());
        for (position, &policy) in policies.iter().enumerate() {
            let (mut takes_part, mut is_applied) = (Vec::new(), Vec::new());
            for (template, &is_conditional) in policy.templates().zip(&conditional[position]) {
                takes_part.push(!is_conditional && overlap.involves(template));
                is_applied.push(!is_conditional);
            }
            unconditional.push(is_applied);
            if takes_part.contains(&true) && !policy.is_disabled() {
                let enforcer =
                    Enforcer::new((position, policy), takes_part, fleet.resolver(policy));
                enforcers.insert(position, enforcer);
            }
        }
        Self {
            fleet,
            policies,
            unconditional,
            enforcers,
            by_batches: FxHashMap::default(),
            by_demands: FxHashMap::default(),
            slots: FxHashMap::default(),
            record: FightRecord::default(),
        }
    }

    /// Whether no fight is possible, wherever the policies go.
    pub fn is_idle(&self) -> bool {
        self.enforcers.is_empty()
    }

    /// Looks at what holds on any cluster that gets these policies.
    pub fn on_any(&mut self, audience: &Audience) {
        let (mut sure, mut doubtful) = (Demands::default(), Demands::default());
        for (&position, &placing) in audience {
            if let Some(enforcer) = self.enforcers.get_mut(&position) {
                let placing = in_rollout(self.policies[position], placing);
                let demands = if placing.is_placed.is_err() {
                    &mut doubtful
                } else {
                    &mut sure
                };
                enforcer.add_to(demands, (None, None), placing);
            }
        }
        self.settle_both(sure, doubtful, (&Export::absent(), None), None);
    }

    /// Looks at the cluster at `index`.
    pub fn on(&mut self, index: usize, export: Option<&Export>) {
        let (fleet, cluster) = (self.fleet, &self.fleet.clusters()[index]);
        self.record.next_cluster();
        let (mut sure, mut doubtful) = (Demands::default(), Demands::default());
        for (&position, enforcer) in &mut self.enforcers {
            let placing = in_rollout(
                self.policies[position],
                fleet.policies[position].routes.placing(index),
            );
            if !placing.is_absent() {
                let demands = if placing.is_placed.is_err() {
                    &mut doubtful
                } else {
                    &mut sure
                };
                enforcer.add_to(demands, (Some(cluster), export), placing);
            }
        }
        let mut after_writes = None;
        if let Some(export) = export
            && self.enforcers.values().any(Enforcer::reads_cluster)
        {
            let (found, demands) = self.after_writes(index, export);
            (after_writes, sure.own) = (Some(found), demands);
        }
        let absent = Export::absent();
        let export = (export.unwrap_or(&absent), after_writes.as_ref());
        self.settle_both(sure, doubtful, export, Some(&cluster.name));
    }

    fn settle_both(
        &mut self,
        mut sure: Demands,
        mut doubtful: Demands,
        on: ClusterObjects,
        name: Option<&Text>,
    ) {
        self.settle(&sure, on, name, true);
        if !doubtful.shared.is_empty() || !doubtful.own.is_empty() {
            doubtful.shared.append(&mut sure.shared);
            doubtful.own.append(&mut sure.own);
            self.settle(&doubtful, on, name, false);
        }
    }

    /// The fights, and those that depend on something unknown.
    pub fn finish(self) -> (Vec<Diagnostic>, Vec<Doubt>) {
        self.record.finish(PolicyNames {
            policies: &self.policies,
            bare_from: self.fleet.bare_from(),
        })
    }

    /// Even a policy that shares no object may write what the selector of another finds.
    fn after_writes<'e>(
        &mut self,
        index: usize,
        export: &'e Export,
    ) -> (AfterWrites<'e>, Vec<Demand>)
    where
        'a: 'e,
    {
        let mut writers = BTreeMap::new();
        for (position, &policy) in self.policies.iter().enumerate() {
            let placing = self.fleet.policies[position].routes.placing(index);
            if placing.is_placed != Ok(true) {
                continue;
            }
            let takes_part = self.unconditional[position].clone();
            let enforcer =
                Enforcer::new((position, policy), takes_part, self.fleet.resolver(policy));
            if let Some(writer) =
                enforcer.into_writer(&self.fleet.clusters()[index], export, placing)
            {
                self.slots
                    .entry(position)
                    .or_default()
                    .hold(size_with_demands(&writer.received));
                writers.insert(position, writer);
            }
        }
        AfterWrites::new(writers, export)
    }

    fn settle(
        &mut self,
        demands: &Demands,
        on: ClusterObjects,
        name: Option<&Text>,
        is_sure: bool,
    ) {
        let shared = || demands.shared.iter().flat_map(|batch| batch.demands.iter());
        let key = Vec::from_iter(demands.shared.iter().map(|batch| batch.number));
        if !self.by_batches.contains_key(&key) {
            let recorded_fights = self.fights_in_batches(&Vec::from_iter(shared()));
            self.by_batches.insert(key.clone(), recorded_fights);
        }
        for (&recorded, &objects) in &self.by_batches[&key] {
            self.record.place(recorded, objects, name, is_sure);
        }
        if demands.own.is_empty() {
            return;
        }
        let kinds = FxHashSet::from_iter(demands.own.iter().map(|it| &*it.kind));
        let names = FxHashSet::from_iter(demands.own.iter().map(|it| (&*it.kind, &*it.name)));
        let meets_own = |demand: &&Demand| match (&*demand.kind, &*demand.name) {
            (kind, "") => kinds.contains(kind),
            (kind, name) => names.contains(&(kind, name)) || names.contains(&(kind, "")),
        };
        let forbidden =
            FxHashSet::from_iter(demands.own.iter().filter_map(Demand::forbidden_namespace));
        let is_involved = |demand: &&Demand| {
            meets_own(demand)
                || demand.forbidden_namespace().is_some()
                || (!forbidden.is_empty() && forbidden.contains(demand.object.namespace()))
        };
        let involved = Vec::from_iter(shared().filter(is_involved).chain(&demands.own));
        let cluster: &dyn Lookup = match on {
            (_, Some(after_writes)) => &after_writes.cluster,
            (export, None) => export,
        };
        let mut recorded_fights = FightCounts::new();
        for shared_object in shared_objects(&involved, cluster) {
            for recorded in self.fights_over(&shared_object, on) {
                *recorded_fights.entry(recorded).or_default() += 1;
            }
        }
        for (recorded, objects) in recorded_fights {
            self.record.place(recorded, objects, name, is_sure);
        }
    }

    fn fights_in_batches(&mut self, demands: &[&Demand]) -> FightCounts {
        let (export, mut recorded_fights) = (Export::absent(), FightCounts::new());
        for shared_object in shared_objects(demands, &export) {
            let key = Vec::from_iter(shared_object.demands.iter().map(|it| it.place_in_batch));
            if !self.by_demands.contains_key(&key) {
                let found = self.fights_over(&shared_object, (&export, None));
                self.by_demands.insert(key.clone(), found);
            }
            for &recorded in &self.by_demands[&key] {
                *recorded_fights.entry(recorded).or_default() += 1;
            }
        }
        recorded_fights
    }

    fn fights_over(
        &mut self,
        shared_object: &SharedObject,
        (export, after_writes): ClusterObjects,
    ) -> Vec<usize> {
        if shared_object.is_over_namespace {
            return self.record.add(
                &[Fight::certain(vec![0, 1], FightCause::Namespace)],
                shared_object,
            );
        }
        let (demands, object) = (&shared_object.demands, &shared_object.demands[0].object);
        let kind = ObjectKind::new(object.api_version(), object.object_kind());
        let exported = export.get(kind, shared_object.namespace.name, shared_object.name);
        let mut rounds = Rounds {
            start: exported.unwrap_or_default().map(|stored| &stored.object),
            ..Rounds::default()
        };
        let mut found = fights(demands, rounds);

        let mut target = object.identity();
        (target.namespace, target.name) = (
            shared_object.namespace.name.into(),
            shared_object.name.into(),
        );
        let renew =
            |demand: &Demand, live: Option<&Node>| after_writes?.renew(demand, &target, live);
        // Resolving before each write is slow, so it serves only to confirm a new fight.
        if after_writes.is_some()
            && !found
                .iter()
                .all(|it| self.record.is_confirmed(it, shared_object))
        {
            rounds.renew = Some(&renew);
            found = fights(demands, rounds);
        }
        // Without an export most templates are undetermined, which `check` says already.
        let is_partial =
            !export.is_absent() && demands.iter().any(|it| it.knowledge != Knowledge::Whole);
        if is_partial || demands.iter().any(|it| it.has_opaque_values) {
            rounds.supposes = true;
            if after_writes.is_some() {
                rounds.renew = Some(&renew);
            }
            found.extend(fights(demands, rounds));
        }
        self.record.add(&found, shared_object)
    }
}
