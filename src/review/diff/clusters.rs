//! The effects of a change on all clusters, worked out once for those in the same situation.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::{self, Effect, EffectGroup};
use super::on_cluster::EffectFinder;
use super::run_effects;
use super::situation::{FleetChange, PolicyVersions, Resolvers};
use crate::diagnostic::Sources;
use crate::fleet::compliance::SecretFields;
use crate::fleet::delivery::kept;
use crate::fleet::per_cluster::PerCluster;
use crate::fleet::simulation::{
    AFTER, BEFORE, Event, Happening, Reported, Routing, Run, Situation, Uncertainty,
    running_configurations,
};
use crate::fleet::snapshot::Export;
use crate::work;

/// How many clusters with exports one thread takes at a time. It holds one export at once.
const EXPORTS_AT_A_TIME: usize = 32;
/// A large group of policies is spread over threads by its clusters.
const CLUSTERS_AT_A_TIME: usize = 512;

/// Effects, each with the position of its policy.
type Effects = Vec<(usize, Effect)>;

/// For each policy, its effects with their clusters.
pub(super) fn effect_groups(
    all: &[PolicyVersions],
    fleet: &FleetChange,
    sources: &Sources,
) -> Vec<Vec<EffectGroup>> {
    let touched = Vec::from_iter((0..all.len()).filter(|&it| all[it].is_touched()));
    let has_export = |index: &usize| {
        fleet
            .clusters
            .is_some_and(|it| fleet.sides[AFTER].snapshot.has_spoke(&it[*index].name))
    };
    let (exported, others): (Vec<usize>, Vec<usize>) = (0..fleet.size()).partition(has_export);
    let groups = if others.is_empty() {
        Vec::new()
    } else {
        fleet.simulation.groups(&touched)
    };
    let mut tasks: Vec<(&[usize], &[usize], bool)> = Vec::new();
    for group in &groups {
        let size = if group.len() < work::MANY {
            usize::MAX
        } else {
            CLUSTERS_AT_A_TIME
        };
        tasks.extend(
            others
                .chunks(size)
                .map(|clusters| (&group[..], clusters, false)),
        );
    }
    if !touched.is_empty() {
        tasks.extend(
            exported
                .chunks(EXPORTS_AT_A_TIME)
                .map(|clusters| (&touched[..], clusters, true)),
        );
    }
    let results = work::map(&tasks, 2, |&(policies, clusters, have_exports)| {
        Task::new(policies, all, fleet, sources).run(clusters, have_exports)
    });
    let mut by_policy = vec![Vec::new(); all.len()];
    for (effects, clusters) in results.iter().flatten() {
        for (policy, effect) in effects.iter() {
            by_policy[*policy].push((effect, &clusters[..]));
        }
    }
    work::map(&by_policy, work::MANY, |own| {
        effect::group(own, fleet.clusters.is_some())
    })
}

/// All that the effects of a policy's situation depend on, if clusters share its results.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    routing: Routing,
    is_touched: bool,
    doubt: String,
    shared_as: [Option<u32>; 2],
    reported: Option<Arc<Reported>>,
}

/// A policy that runs have come to.
struct Member<'a> {
    policy: usize,
    resolvers: Resolvers<'a>,
    finder: EffectFinder<'a>,
    /// On the cluster at hand.
    situation: Option<Situation>,
    numbers: FxHashMap<Key, u32>,
    /// By those numbers, the position of what the hub's side of it does among `sent`.
    classes: Vec<u32>,
    sent: PerCluster<Effects>,
    /// The clusters that `sent` has a value for.
    sent_to: Vec<usize>,
}

/// Some policies on some clusters.
struct Task<'a> {
    own: FxHashSet<usize>,
    all: &'a [PolicyVersions<'a>],
    fleet: &'a FleetChange<'a>,
    sources: &'a Sources,
    /// The touched ones come first.
    members: Vec<Member<'a>>,
    touched: usize,
    positions: FxHashMap<usize, usize>,
    /// The members that have been given a situation on the cluster at hand.
    situated: Vec<usize>,
}

impl<'a> Task<'a> {
    fn new(
        policies: &[usize],
        all: &'a [PolicyVersions<'a>],
        fleet: &'a FleetChange<'a>,
        sources: &'a Sources,
    ) -> Self {
        let mut task = Self {
            own: policies.iter().copied().collect(),
            all,
            fleet,
            sources,
            members: Vec::new(),
            touched: 0,
            positions: FxHashMap::default(),
            situated: Vec::new(),
        };
        for &policy in policies.iter().filter(|&&it| all[it].is_touched()) {
            task.touched = task.member(policy) + 1;
        }
        task
    }

    fn member(&mut self, policy: usize) -> usize {
        *self.positions.entry(policy).or_insert_with(|| {
            let versions = &self.all[policy];
            self.members.push(Member {
                policy,
                resolvers: Resolvers::new(versions, self.fleet),
                finder: EffectFinder::new(versions, self.fleet.clusters.is_some(), self.sources),
                situation: None,
                numbers: FxHashMap::default(),
                classes: Vec::new(),
                sent: PerCluster::default(),
                sent_to: Vec::new(),
            });
            self.members.len() - 1
        })
    }

    /// The index of each cluster with the position of each touched member that may be on it, in order.
    fn touched_on(&self, clusters: &[usize], have_exports: bool) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for (position, member) in self.members[..self.touched].iter().enumerate() {
            let versions = &self.all[member.policy];
            for &index in clusters {
                if have_exports || !versions.is_elsewhere(self.fleet, index) {
                    pairs.push((index, position));
                }
            }
        }
        pairs.sort_unstable();
        pairs
    }

    /// Either all the clusters have exports, or none has.
    fn run(mut self, clusters: &[usize], have_exports: bool) -> Vec<(Arc<Effects>, Vec<usize>)> {
        let (mut runs, mut known) = (PerCluster::default(), FxHashMap::default());
        let mut run_on = Vec::new();
        for touched in self
            .touched_on(clusters, have_exports)
            .chunk_by(|a, b| a.0 == b.0)
        {
            let index = touched[0].0;
            let cluster = self.fleet.clusters.map(|it| &it[index]);
            let export = cluster.and_then(|it| self.fleet.sides[AFTER].snapshot.spoke(it));
            let export = export.as_deref();
            for position in self.situated.drain(..) {
                self.members[position].situation = None;
            }
            // Each member that may be there, with the number of its situation.
            let mut numbers = Vec::with_capacity(touched.len());
            for &(_, position) in touched {
                numbers.push((position, self.add_sent(position, index, export)));
            }
            if self.situated.is_empty() {
                continue;
            }
            let members = self.members.len();
            let changed = self.situated.clone();
            if numbers.iter().all(|it| it.1.is_some()) {
                for position in self.touched..members {
                    if !self.all[self.members[position].policy].is_elsewhere(self.fleet, index) {
                        numbers.push((position, self.number_of_other(position, index)));
                    }
                }
            }
            let class = match known.get(&numbers) {
                Some(&class) => class,
                None => class_of(&mut runs, self.simulate(&changed, index, export)),
            };
            // A run that has come to further policies depends on more than the numbers tell.
            if members == self.members.len() && numbers.iter().all(|it| it.1.is_some()) {
                known.insert(numbers, class);
            }
            runs.by_cluster.push(class);
            run_on.push(index);
        }
        let sent = self.members.into_iter().map(|it| (it.sent, it.sent_to));
        let mut results = Vec::new();
        for (values, indexes) in sent.chain([(runs, run_on)]) {
            for (effects, positions) in values.into_members().filter(|it| !it.0.is_empty()) {
                results.push((effects, positions.iter().map(|&it| indexes[it]).collect()));
            }
        }
        results
    }

    /// Adds what the hub sends otherwise of a touched policy. The result is the number of its
    /// situation, if clusters may share that.
    fn add_sent(&mut self, position: usize, index: usize, export: Option<&Export>) -> Option<u32> {
        let member = &mut self.members[position];
        let versions = &self.all[member.policy];
        let (routing, doubt) = versions.routing(self.fleet, index, export);
        let situation = member.resolvers.situation(routing, index, export);
        let key = key_of(&situation, doubt.clone()).filter(|_| export.is_none());
        let mut number = key
            .as_ref()
            .and_then(|key| member.numbers.get(key))
            .copied();
        let class = match number {
            Some(number) => member.classes[number as usize],
            None => {
                let effects = if situation.is_touched {
                    member.finder.of(&situation, &doubt)
                } else {
                    Vec::new()
                };
                let class = class_of(
                    &mut member.sent,
                    effects.into_iter().map(|it| (member.policy, it)).collect(),
                );
                number = key.map(|key| member.number(key));
                member.classes.extend(number.map(|_| class));
                class
            }
        };
        member.sent.by_cluster.push(class);
        member.sent_to.push(index);
        if situation.is_touched {
            member.situation = Some(situation);
            self.situated.push(position);
        }
        number
    }

    fn number_of_other(&mut self, position: usize, index: usize) -> Option<u32> {
        let (_, doubt) = self.all[self.members[position].policy].routing(self.fleet, index, None);
        let key = key_of(self.situation(position, index, None), doubt)?;
        Some(self.members[position].number(key))
    }

    fn situation(&mut self, position: usize, index: usize, export: Option<&Export>) -> &Situation {
        let member = &mut self.members[position];
        member.situation.get_or_insert_with(|| {
            self.situated.push(position);
            let (routing, _) = self.all[member.policy].routing(self.fleet, index, export);
            member.resolvers.situation(routing, index, export)
        })
    }

    /// `changed` has the positions of the members that differ on this cluster.
    fn simulate(&mut self, changed: &[usize], index: usize, export: Option<&Export>) -> Effects {
        let simulation = self.fleet.simulation;
        let touched = Vec::from_iter(changed.iter().map(|&it| self.members[it].policy));
        let mut situation_of = |policy| {
            let position = self.member(policy);
            self.situation(position, index, export).clone()
        };
        let absent = Export::absent();
        let mut run = Run::new(simulation, export.unwrap_or(&absent), &mut situation_of);
        for policy in touched {
            run.add(policy);
        }
        let mut events = run.finish();
        // A policy of another group is only looked at here.
        events.retain(|it| {
            export.is_some() || self.own.contains(&it.policy) || !self.all[it.policy].is_touched()
        });
        let mut secret_fields = None;
        for event in &mut events {
            if let Happening::Writes(write) = &mut event.happening
                && write.before.is_some()
            {
                secret_fields
                    .get_or_insert_with(|| self.secret_fields(index, export))
                    .mark(write);
                (self.fleet.mark_secrets)(write);
            }
        }
        // A touched policy has its doubt already.
        let is_in_doubt = |it: &&Event| {
            it.doubts.contains(&Uncertainty::Placement) && !self.all[it.policy].is_touched()
        };
        let in_doubt = BTreeSet::from_iter(events.iter().filter(is_in_doubt).map(|it| it.policy));
        let mut effects = run_effects::of(events, simulation, export);
        for policy in in_doubt {
            let (_, doubt) = self.all[policy].routing(self.fleet, index, export);
            effects.push((policy, Effect::of_unknown_placement(&doubt)));
        }
        effects
    }

    fn secret_fields(&mut self, index: usize, export: Option<&Export>) -> SecretFields {
        let mut fields =
            SecretFields::of_running(export.into_iter().flat_map(running_configurations));
        for (policy, versions) in self.all.iter().enumerate() {
            for side in [BEFORE, AFTER] {
                let Some(version) = versions.policy(side).filter(|_| versions.reads_secrets())
                else {
                    continue;
                };
                let position = self.member(policy);
                let received = self.situation(position, index, export).received[side].as_ref();
                for (template, written) in version.templates().enumerate() {
                    fields.add(written, received.map(|it| &it[template]));
                }
            }
        }
        fields
    }
}

impl Member<'_> {
    fn number(&mut self, key: Key) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(key).or_insert(next)
    }
}

fn key_of(situation: &Situation, doubt: String) -> Option<Key> {
    let mut shared_as = [None; 2];
    for (number, received) in shared_as.iter_mut().zip(&situation.received) {
        if let Some(received) = received {
            *number = Some(received.shared_as?);
        }
    }
    Some(Key {
        routing: situation.routing,
        is_touched: situation.is_touched,
        doubt,
        shared_as,
        reported: situation.reported.clone(),
    })
}

fn class_of(classes: &mut PerCluster<Effects>, effects: Effects) -> u32 {
    let (count, size) = (classes.count(), effects.iter().map(|it| it.1.size()).sum());
    let class = classes.class_of(effects);
    if classes.count() > count {
        kept::count(size);
    }
    class
}
