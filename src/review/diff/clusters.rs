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
    let mut tasks: Vec<(&[usize], &[usize])> = Vec::new();
    for group in &groups {
        let size = if group.len() < work::MANY {
            usize::MAX
        } else {
            CLUSTERS_AT_A_TIME
        };
        tasks.extend(others.chunks(size).map(|clusters| (&group[..], clusters)));
    }
    if !touched.is_empty() {
        tasks.extend(
            exported
                .chunks(EXPORTS_AT_A_TIME)
                .map(|clusters| (&touched[..], clusters)),
        );
    }
    let results = work::map(&tasks, 2, |&(policies, clusters)| {
        Task::new(policies, all, fleet, sources).run(clusters)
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
            });
            self.members.len() - 1
        })
    }

    fn run(mut self, clusters: &[usize]) -> Vec<(Arc<Effects>, Vec<usize>)> {
        let (mut runs, mut known) = (PerCluster::default(), FxHashMap::default());
        let (idle, mut numbers) = (runs.class_of(Vec::new()), Vec::new());
        for &index in clusters {
            let cluster = self.fleet.clusters.map(|it| &it[index]);
            let export = cluster.and_then(|it| self.fleet.sides[AFTER].snapshot.spoke(it));
            let export = export.as_deref();
            numbers.clear();
            numbers.extend((0..self.touched).map(|it| self.add_sent(it, index, export)));
            for member in &mut self.members[self.touched..] {
                member.situation = None;
            }
            if self.members[..self.touched]
                .iter()
                .all(|it| it.situation.is_none())
            {
                runs.by_cluster.push(idle);
                continue;
            }
            if !numbers.contains(&None) {
                numbers.extend(
                    (self.touched..self.members.len()).map(|it| self.number_of_other(it, index)),
                );
            }
            let class = match known.get(&numbers) {
                Some(&class) => class,
                None => class_of(&mut runs, self.simulate(index, export)),
            };
            // A run that has come to further policies depends on more than the numbers tell.
            if numbers.len() == self.members.len()
                && !numbers.contains(&None)
                && !known.contains_key(&numbers)
            {
                known.insert(numbers.clone(), class);
            }
            runs.by_cluster.push(class);
        }
        let all = self.members.into_iter().map(|it| it.sent).chain([runs]);
        let mut results = Vec::from_iter(all.flat_map(PerCluster::into_members));
        results.retain(|(effects, _)| !effects.is_empty());
        for position in results.iter_mut().flat_map(|(_, own)| own) {
            *position = clusters[*position];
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
        member.situation = Some(situation).filter(|it| it.is_touched);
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
            let (routing, _) = self.all[member.policy].routing(self.fleet, index, export);
            member.resolvers.situation(routing, index, export)
        })
    }

    fn simulate(&mut self, index: usize, export: Option<&Export>) -> Effects {
        let simulation = self.fleet.simulation;
        let touched = self.members[..self.touched]
            .iter()
            .filter(|it| it.situation.is_some());
        let touched = Vec::from_iter(touched.map(|it| it.policy));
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
