//! What the runs on all clusters share: the policies of both versions, and which bear on which.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::watchers::Watchers;
use crate::api::ocm::dependency::Awaited;
use crate::api::ocm::policy::Policy;
use crate::fleet::dependencies::Wait;
use crate::fleet::{Fleet, PolicyReach};
use crate::yaml::Text;

/// The positions of the two sides in a pair.
pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;

/// A policy goes by its position here, which is the same for both its versions.
pub struct Simulation<'a> {
    pub sides: [&'a Fleet<'a>; 2],
    /// Whether the old version has run on the clusters. If not, it meets them as they are exported.
    pub(super) has_settled: bool,
    /// For each policy, its position in each side that has it.
    in_sides: Vec<[Option<usize>; 2]>,
    in_all: [Vec<usize>; 2],
    /// For each policy, those that wait for it or for one of its templates.
    pub(super) dependants: Vec<Vec<usize>>,
    /// For each policy, its place in an order that has what is waited for first.
    pub(super) ranks: Vec<usize>,
    watchers: OnceLock<Watchers>,
    replicated_names: OnceLock<FxHashSet<String>>,
    waiting_for_outside: OnceLock<Vec<usize>>,
}

impl<'a> Simulation<'a> {
    /// The policies are in the order of their namespaces and names.
    pub fn of_change(sides: [&'a Fleet<'a>; 2]) -> Self {
        let policies = sides.iter().flat_map(|side| &side.policies);
        let names =
            BTreeSet::from_iter(policies.map(|it| (it.policy.namespace(), it.policy.name())));
        let positions = |(namespace, name)| sides.map(|side| side.position(namespace, name));
        Self::new(sides, true, names.into_iter().map(positions).collect())
    }

    /// One version on clusters that may never have had it. The policies are in its own order.
    pub fn of_arrival(fleet: &'a Fleet<'a>) -> Self {
        let positions = (0..fleet.policies.len()).map(|it| [Some(it); 2]);
        Self::new([fleet; 2], false, positions.collect())
    }

    fn new(
        sides: [&'a Fleet<'a>; 2],
        has_settled: bool,
        in_sides: Vec<[Option<usize>; 2]>,
    ) -> Self {
        let mut in_all = sides.map(|side| vec![0; side.policies.len()]);
        for (policy, positions) in in_sides.iter().enumerate() {
            for side in [BEFORE, AFTER] {
                if let Some(position) = positions[side] {
                    in_all[side][position] = policy;
                }
            }
        }
        let mut dependants = vec![Vec::new(); in_sides.len()];
        for side in [BEFORE, AFTER] {
            for (position, own) in sides[side].dependencies.dependants.iter().enumerate() {
                dependants[in_all[side][position]].extend(own.iter().map(|&it| in_all[side][it]));
            }
        }
        for own in &mut dependants {
            own.sort_unstable();
            own.dedup();
        }
        Self {
            sides,
            has_settled,
            in_sides,
            in_all,
            ranks: ranks(&dependants),
            dependants,
            watchers: OnceLock::new(),
            replicated_names: OnceLock::new(),
            waiting_for_outside: OnceLock::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.in_sides.len()
    }

    pub fn reach(&self, policy: usize, side: usize) -> Option<&'a PolicyReach<'a>> {
        Some(&self.sides[side].policies[self.in_sides[policy][side]?])
    }

    pub fn policy(&self, policy: usize, side: usize) -> Option<Policy<'a>> {
        Some(self.reach(policy, side)?.policy)
    }

    /// The new version of a policy, or else the old.
    pub fn latest(&self, policy: usize) -> Policy<'a> {
        let version = self.policy(policy, AFTER).or(self.policy(policy, BEFORE));
        version.expect("one side has it")
    }

    /// Without the hub's export, a change is planned for any cluster that gets a policy.
    pub(super) fn is_for_any_cluster(&self) -> bool {
        !self.sides[AFTER].snapshot.knows_hub
    }

    /// What each template of one version waits for.
    pub(super) fn waits(&self, policy: usize, side: usize) -> &'a [Vec<Wait<'a>>] {
        match self.in_sides[policy][side] {
            Some(position) => &self.sides[side].dependencies.waits[position],
            None => &[],
        }
    }

    /// Whether both versions wait for the same, which equal ones do not if a set has other members.
    pub fn waits_alike(&self, policy: usize) -> bool {
        let [old, new] = [BEFORE, AFTER].map(|side| self.waits(policy, side).iter().flatten());
        old.clone().count() == new.clone().count()
            && old.zip(new).all(|(old, new)| old.is_like(new))
    }

    /// The policies that have what a dependency names on either side, or may, and whether any has
    /// it for certain.
    pub(super) fn providers(&self, wait: &Wait<'a>) -> (Vec<usize>, bool) {
        let (mut policies, mut is_in_sources) = (Vec::new(), false);
        for side in [BEFORE, AFTER] {
            let graph = &self.sides[side].dependencies;
            let own = graph.wait(wait.dependency, wait.awaited);
            is_in_sources |= own.is_in_sources;
            is_in_sources |= matches!(wait.awaited, Awaited::Set { .. }) && graph.has(wait.awaited);
            policies.extend(own.providers.iter().map(|it| self.in_all[side][it.policy]));
        }
        policies.sort_unstable();
        policies.dedup();
        (policies, is_in_sources)
    }

    /// The other policies that have a template of this kind and name on some cluster.
    pub(super) fn namesakes(&self, policy: usize, kind: &Text, name: &Text) -> Vec<usize> {
        let (key, mut others) = ((kind.clone(), name.clone()), Vec::new());
        for side in [BEFORE, AFTER] {
            let holders = self.sides[side]
                .dependencies
                .named
                .get(&key)
                .into_iter()
                .flatten();
            others.extend(
                holders
                    .map(|it| self.in_all[side][it.policy])
                    .filter(|it| *it != policy),
            );
        }
        others.sort_unstable();
        others.dedup();
        others
    }

    pub(super) fn watchers(&self) -> &Watchers {
        self.watchers.get_or_init(|| Watchers::new(self))
    }

    pub(super) fn replicated_names(&self) -> &FxHashSet<String> {
        let names = (0..self.count()).map(|it| self.latest(it).replicated_name());
        self.replicated_names.get_or_init(|| names.collect())
    }

    /// The policies whose new version waits for something that is not in the sources.
    pub(super) fn waiting_for_outside(&self) -> &[usize] {
        let waits = |policy: &usize| {
            self.waits(*policy, AFTER)
                .iter()
                .flatten()
                .any(|it| !it.is_in_sources)
        };
        self.waiting_for_outside
            .get_or_init(|| (0..self.count()).filter(waits).collect())
    }

    /// The policies that a change to some may reach, in groups that do not bear on each other.
    pub fn groups(&self, touched: &[usize]) -> Vec<Vec<usize>> {
        let mut leaders = Vec::from_iter(0..self.count());
        let mut is_reached = vec![false; self.count()];
        let (mut next, mut used_lists) = (touched.to_vec(), FxHashSet::default());
        while let Some(policy) = next.pop() {
            if std::mem::replace(&mut is_reached[policy], true) {
                continue;
            }
            let mut others = self.dependants[policy].clone();
            for reach in [BEFORE, AFTER]
                .into_iter()
                .filter_map(|it| self.reach(policy, it))
            {
                for template in reach.variants().into_iter().flatten() {
                    if let Ok(name) = &template.name {
                        others.extend(self.namesakes(policy, &template.kind, name));
                    }
                }
                if !reach.may_be_enforced() {
                    continue;
                }
                for (key, watchers) in self.watchers().of_objects_in(reach.policy) {
                    // The policies of a list are in one group once any writer has come to it.
                    let count = if used_lists.insert(key) {
                        usize::MAX
                    } else {
                        1
                    };
                    others.extend(
                        watchers
                            .iter()
                            .filter(|it| it.has_effects)
                            .take(count)
                            .map(|it| it.policy),
                    );
                }
            }
            for &other in &others {
                let leader = leader_of(&mut leaders, other);
                leaders[leader] = leader_of(&mut leaders, policy);
            }
            next.extend(others);
        }
        let mut groups = vec![Vec::new(); self.count()];
        for policy in (0..self.count()).filter(|&it| is_reached[it]) {
            groups[leader_of(&mut leaders, policy)].push(policy);
        }
        groups.retain(|it| !it.is_empty());
        groups
    }
}

fn leader_of(leaders: &mut [usize], mut policy: usize) -> usize {
    while leaders[policy] != policy {
        leaders[policy] = leaders[leaders[policy]];
        policy = leaders[policy];
    }
    policy
}

/// The policies on a cycle, and those behind one, come last.
fn ranks(dependants: &[Vec<usize>]) -> Vec<usize> {
    let others = |policy: usize| dependants[policy].iter().filter(move |it| **it != policy);
    let mut awaited = vec![0; dependants.len()];
    for &dependant in (0..dependants.len()).flat_map(others) {
        awaited[dependant] += 1;
    }
    let mut order = Vec::from_iter((0..dependants.len()).filter(|&it| awaited[it] == 0));
    let mut ranks = vec![dependants.len(); dependants.len()];
    let mut rank = 0;
    while let Some(&policy) = order.get(rank) {
        ranks[policy] = rank;
        rank += 1;
        for &dependant in others(policy) {
            awaited[dependant] -= 1;
            if awaited[dependant] == 0 {
                order.push(dependant);
            }
        }
    }
    ranks
}
