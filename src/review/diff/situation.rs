//! One policy on one cluster, before and after.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hub_edit::HubEdit;
use crate::api::ocm::policy::Policy;
use crate::fleet::delivery::{Received, Resolver, kept};
use crate::fleet::per_cluster::PerCluster;
use crate::fleet::placement::Placing;
use crate::fleet::snapshot::Cluster;
use crate::fleet::{Fleet, PolicyReach, Undetermined};
use crate::template::Read;
use crate::yaml::Node;

/// The positions of the two sides in a pair.
pub(super) const BEFORE: usize = 0;
pub(super) const AFTER: usize = 1;

/// What all policies of a plan share.
pub(super) struct FleetChange<'a> {
    pub sides: [&'a Fleet<'a>; 2],
    /// `None` without an inventory. One cluster then stands for any that gets a policy.
    pub clusters: Option<&'a [Cluster]>,
    /// For each cluster, whether the change is to the cluster itself too.
    pub is_changed: &'a [bool],
    pub edit: &'a HubEdit<'a>,
}

impl FleetChange<'_> {
    pub fn size(&self) -> usize {
        self.clusters.map_or(1, <[Cluster]>::len)
    }
}

/// The known placings that one stands for, the plainest first.
fn alternatives(placing: Placing) -> Vec<Placing> {
    let mut all = Vec::new();
    if placing.is_placed != Ok(false) {
        if placing.is_enforced_by_binding != Ok(true) {
            all.push(Placing::PLAIN);
        }
        if placing.is_enforced_by_binding != Ok(false) {
            all.push(Placing::ENFORCED);
        }
    }
    if placing.is_placed != Ok(true) {
        all.push(Placing::ABSENT);
    }
    all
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
    /// The pairs of known placings that may be true. There is one, unless a placing is undetermined.
    pub fn possibilities(&self) -> Vec<[Placing; 2]> {
        let mut pairs = Vec::new();
        for before in alternatives(self.placings[BEFORE]) {
            for after in alternatives(self.placings[AFTER]) {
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
    /// Whether a cluster that has not changed gets it just as before.
    is_placed_alike: bool,
    meets_changed_cluster: bool,
}

impl<'a> PolicyVersions<'a> {
    pub fn new(namespace: &'a str, name: &'a str, fleet: &FleetChange<'a>) -> Self {
        let reaches = fleet.sides.map(|side| side.policy(namespace, name));
        let mut reads = Vec::new();
        let (mut is_edited, mut is_placed_alike) = (true, false);
        if let [Some(old), Some(new)] = reaches {
            is_edited = old.policy.0 != new.policy.0;
            is_placed_alike =
                old.routes.are_like(&new.routes) && !fleet.edit.changes_cluster_sets_of(namespace);
            reads = fleet.sides[AFTER].resolver(new.policy).hub_reads();
        }
        let meets = |index: usize| {
            reaches
                .iter()
                .flatten()
                .any(|it| it.is_placed(index) != Ok(false))
        };
        let mut changed = fleet
            .is_changed
            .iter()
            .enumerate()
            .filter(|(_, is_changed)| **is_changed);
        let meets_changed_cluster = changed.any(|(index, _)| meets(index));
        // A placement that takes only some clusters may take another in place of a changed one.
        if let [Some(old), Some(new)] = reaches
            && fleet.is_changed.contains(&true)
            && !meets_changed_cluster
        {
            is_placed_alike &= old.modes == new.modes;
        }
        Self {
            meets_changed_cluster,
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
        self.is_placed_alike && !self.meets_changed_cluster && !self.may_differ_in_content()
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
            let may_differ = self.may_differ_in_content() || fleet.is_changed[index];
            if may_differ || situation.may_move || extra.is_some() {
                for (side, resolver) in resolvers.iter_mut().enumerate() {
                    if !situation.placings[side].is_absent() {
                        situation.received[side] = self.resolve(fleet, side, index, resolver);
                    }
                }
            }
            let results = situation.received.each_ref();
            let numbers = results.map(|it| it.as_ref().map(|result| result.shared_as));
            let placed = (situation.placings, situation.may_move);
            let key = (placed, situation.doubt.clone(), numbers, extra);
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
        let resolver = resolver.get_or_insert_with(|| fleet.sides[side].resolver(policy));
        let snapshot = fleet.sides[side].snapshot;
        Some(match fleet.clusters.map(|_| &snapshot.clusters()[index]) {
            Some(cluster) => resolver.on(cluster, snapshot.spoke(cluster)),
            None => Rc::new(resolver.on_any()),
        })
    }

    /// The situation, with nothing resolved yet.
    fn placed(&self, fleet: &FleetChange, index: usize) -> Situation {
        let (mut placings, mut doubt) = ([Placing::ABSENT; 2], String::new());
        for (placing, reach) in placings.iter_mut().zip(self.reaches) {
            // Nothing is known of a cluster once it has left the hub.
            let has_left = fleet.clusters.is_some_and(|it| it[index].is_absent);
            let Some(reach) = reach.filter(|_| !has_left) else {
                continue;
            };
            match fleet.clusters {
                _ if reach.is_refused()
                    && self.reaches[BEFORE].is_some_and(PolicyReach::is_refused) =>
                {
                    if fleet.clusters.is_none() || !reach.routes.by_bindings(index).is_absent() {
                        placing.is_placed = Err(Undetermined::Placement);
                        doubt =
                            "the hub refuses the old version, and may hold an earlier one".into();
                    }
                }
                Some(_) => {
                    *placing = reach.routes.placing(index);
                    if !placing.is_known() {
                        doubt = reach.routes.doubt(index);
                    }
                }
                None if reach.routes.obstacle.is_some() => {}
                None => {
                    *placing = Placing::PLAIN;
                    if !self.is_placed_alike && self.reaches.iter().all(Option::is_some) {
                        placing.is_placed = Err(Undetermined::Placement);
                    }
                    if reach.routes.has_enforcing_binding() {
                        placing.is_enforced_by_binding = Err(Undetermined::EnforcingBinding);
                    }
                    if !placing.is_known() {
                        doubt = "only `--inventory` tells what its bindings select".into();
                    }
                }
            }
        }
        Situation {
            placings,
            may_move: placings[BEFORE] != placings[AFTER]
                || !(placings[BEFORE].is_known()
                    || (self.is_placed_alike && !fleet.is_changed[index])),
            doubt,
            received: [None, None],
        }
    }
}
