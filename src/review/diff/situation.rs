//! One policy on one cluster, before and after.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hub_edit::HubEdit;
use super::side::{AFTER, BEFORE, HubVersion};
use crate::api::ocm::policy::Policy;
use crate::fleet::delivery::{Exports, Received, Resolver, kept};
use crate::fleet::per_cluster::PerCluster;
use crate::fleet::placement::{Outcome, PolicyReach};
use crate::fleet::snapshot::Cluster;
use crate::template::Read;
use crate::yaml::Node;

/// What all policies of a plan share.
pub(super) struct FleetChange<'a> {
    pub sides: [&'a HubVersion<'a>; 2],
    /// `None` without an inventory. One cluster then stands for any that gets a policy.
    pub clusters: Option<&'a [Cluster]>,
    pub exports: &'a Exports,
    pub edit: &'a HubEdit<'a>,
}

impl FleetChange<'_> {
    pub fn size(&self) -> usize {
        self.clusters.map_or(1, <[Cluster]>::len)
    }
}

/// How a cluster gets a policy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Delivery {
    Absent,
    AsWritten,
    EnforcedByBinding,
}

/// What the placements tell of a cluster; `None` is undetermined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Placing {
    pub is_placed: Option<bool>,
    is_enforced_by_binding: Option<bool>,
}

impl Placing {
    const ABSENT: Self = Self {
        is_placed: Some(false),
        is_enforced_by_binding: Some(false),
    };

    /// The deliveries that it allows, the plainest first.
    fn deliveries(self) -> Vec<Delivery> {
        let mut deliveries = Vec::new();
        if self.is_placed != Some(false) {
            if self.is_enforced_by_binding != Some(true) {
                deliveries.push(Delivery::AsWritten);
            }
            if self.is_enforced_by_binding != Some(false) {
                deliveries.push(Delivery::EnforcedByBinding);
            }
        }
        if self.is_placed != Some(true) {
            deliveries.push(Delivery::Absent);
        }
        deliveries
    }

    fn is_known(self) -> bool {
        self.is_placed.is_some() && self.is_enforced_by_binding.is_some()
    }
}

pub(super) struct Situation {
    pub placings: [Placing; 2],
    /// Whether the cluster may get the policy in another way than before.
    pub may_move: bool,
    /// Why a placing is undetermined, if one is.
    pub doubt: String,
    /// Neither is resolved where nothing about the policy can differ.
    pub received: [Option<Rc<Received>>; 2],
}

impl Situation {
    /// The pairs of deliveries that may be true. There is one, unless a placing is undetermined.
    pub fn possibilities(&self) -> Vec<[Delivery; 2]> {
        let mut pairs = Vec::new();
        for before in self.placings[BEFORE].deliveries() {
            for after in self.placings[AFTER].deliveries() {
                if self.may_move || before == after {
                    pairs.push([before, after]);
                }
            }
        }
        pairs
    }
}

/// A policy before and after. One side may lack it.
pub(super) struct PolicyVersions<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub reaches: [Option<&'a PolicyReach<'a>>; 2],
    /// Whether the Policy itself differs.
    pub is_edited: bool,
    /// A changed object that its hub templates may read.
    pub changed_input: Option<&'a Node>,
    /// The same, for an object that only changes if some policy is enforced on the hub.
    pub managed_input: Option<&'a Node>,
    /// What its hub templates may read, if it is on both sides.
    pub reads: Vec<Read>,
    is_placed_alike: bool,
}

impl<'a> PolicyVersions<'a> {
    pub fn new(namespace: &'a str, name: &'a str, fleet: &FleetChange<'a>) -> Self {
        let reaches = fleet.sides.map(|side| side.preview.policy(namespace, name));
        let mut reads = Vec::new();
        let (mut is_edited, mut is_placed_alike) = (true, false);
        if let [Some(old), Some(new)] = reaches {
            is_edited = old.policy.0 != new.policy.0;
            is_placed_alike =
                old.is_placed_like(new) && !fleet.edit.changes_cluster_sets_of(namespace);
            reads = Resolver::new(new.policy, fleet.sides[AFTER].surroundings()).hub_reads();
        }
        Self {
            namespace,
            name,
            reaches,
            is_edited,
            changed_input: fleet.edit.read_by(&reads),
            managed_input: fleet.edit.read_from_a_policy(&reads),
            reads,
            is_placed_alike,
        }
    }

    pub fn policy(&self, side: usize) -> Option<Policy<'a>> {
        self.reaches[side].map(|reach| reach.policy)
    }

    fn may_differ_in_content(&self) -> bool {
        self.is_edited || self.changed_input.is_some() || self.managed_input.is_some()
    }

    /// Whether every cluster gets just what it got.
    pub fn is_untouched(&self) -> bool {
        self.is_placed_alike && !self.may_differ_in_content()
    }

    /// A value for each cluster, worked out once for all that are in the same situation.
    ///
    /// `extra` tells what else a value depends on. Where it gives one, the policy is resolved even
    /// if nothing about it differs. `size` gives the bytes that a value keeps.
    pub fn classify<Extra: Copy + Hash + Eq, T: Hash + Eq>(
        &self,
        fleet: &FleetChange,
        extra: impl Fn(usize) -> Option<Extra>,
        mut work_out: impl FnMut(&Situation, Option<Extra>) -> T,
        size: impl Fn(&T) -> usize,
    ) -> PerCluster<T> {
        let mut resolvers = [None, None];
        let mut classes = PerCluster::default();
        let mut known = FxHashMap::default();
        for index in 0..fleet.size() {
            let (mut situation, extra) = (self.placed(fleet, index), extra(index));
            if self.may_differ_in_content() || situation.may_move || extra.is_some() {
                for (side, resolver) in resolvers.iter_mut().enumerate() {
                    if situation.placings[side].is_placed != Some(false) {
                        situation.received[side] = self.resolve(fleet, side, index, resolver);
                    }
                }
            }
            let results = situation.received.each_ref();
            let numbers = results.map(|it| it.as_ref().map(|result| result.shared_as));
            let key = (situation.placings, situation.doubt.clone(), numbers, extra);
            let class = match known.get(&key) {
                Some(&class) => class,
                None => {
                    let count = classes.count();
                    let class = classes.class_of(work_out(&situation, extra));
                    if classes.count() > count {
                        kept::count(size(classes.value(class)));
                    }
                    if !numbers.contains(&Some(None)) {
                        known.insert(key, class);
                    }
                    class
                }
            };
            classes.by_cluster.push(class);
        }
        classes
    }

    fn resolve<'s>(
        &'s self,
        fleet: &'s FleetChange,
        side: usize,
        index: usize,
        resolver: &mut Option<Resolver<'s>>,
    ) -> Option<Rc<Received>> {
        let policy = self.policy(side)?;
        let resolver =
            resolver.get_or_insert_with(|| Resolver::new(policy, fleet.sides[side].surroundings()));
        Some(match fleet.clusters {
            Some(clusters) => resolver.on(&clusters[index], fleet.exports.of(&clusters[index])),
            None => Rc::new(resolver.on_any()),
        })
    }

    /// The situation, with nothing resolved yet.
    fn placed(&self, fleet: &FleetChange, index: usize) -> Situation {
        let (mut placings, mut doubt) = ([Placing::ABSENT; 2], String::new());
        for (placing, reach) in placings.iter_mut().zip(self.reaches) {
            let Some(reach) = reach else { continue };
            match fleet.clusters {
                Some(_) if reach.outcomes[index] == Outcome::Absent => {}
                Some(clusters) => {
                    placing.is_placed = reach.is_placed(clusters, index);
                    placing.is_enforced_by_binding = reach.is_enforced_by_binding(clusters, index);
                    if !placing.is_known() {
                        doubt = reach.doubt(clusters, index);
                    }
                }
                None if reach.policy.is_disabled() => {}
                None => {
                    let is_moved =
                        !self.is_placed_alike && self.reaches.iter().all(Option::is_some);
                    placing.is_placed = (!is_moved).then_some(true);
                    placing.is_enforced_by_binding =
                        (!reach.has_enforcing_binding()).then_some(false);
                    if !placing.is_known() {
                        doubt = "only `--inventory` tells what its bindings select".into();
                    }
                }
            }
        }
        Situation {
            placings,
            may_move: placings[BEFORE] != placings[AFTER]
                || !(placings[BEFORE].is_known() || self.is_placed_alike),
            doubt,
            received: [None, None],
        }
    }
}
