//! Which templates wait for a dependency that a change takes away, and those behind them.
//!
//! Whether something is Compliant shows only on the cluster. So a dependency counts as met, unless
//! what it names is absent, fails, or waits itself.

mod gates;
mod settle;
mod template_states;

use rustc_hash::FxHashMap;

pub(super) use self::gates::{Gate, Gates};
use self::settle::{Numbering, Settler};
use self::template_states::TemplateStates;
use super::situation::{AFTER, BEFORE};
use super::situation::{FleetChange, PolicyVersions, Situation};
use crate::fleet::dependencies::DependencyGraph;
use crate::fleet::per_cluster::PerCluster;
use crate::work;

/// For each policy, its gates on each cluster; `None` if it waits for nothing.
pub(super) fn gates<'a>(
    all: &[PolicyVersions<'a>],
    fleet: &FleetChange<'a>,
) -> Vec<Option<PerCluster<Gates>>> {
    let numbering = Numbering::new(all, fleet);
    let on_a_side = |policy: usize, test: &dyn Fn(&DependencyGraph, usize) -> bool| {
        let mut sides = fleet.sides.iter().zip(numbering.in_sides[policy]);
        sides.any(|(side, position)| position.is_some_and(|it| test(&side.dependencies, it)))
    };
    let waits = |policy| {
        on_a_side(policy, &|graph, it| {
            graph.waits[it].iter().any(|it| !it.is_empty())
        })
    };
    let is_awaited = |policy| on_a_side(policy, &|graph, it| !graph.dependants[it].is_empty());
    let involved = Vec::from_iter((0..all.len()).filter(|&it| waits(it) || is_awaited(it)));
    let all_states = work::map(&involved, 2, |&policy| {
        let versions = &all[policy];
        let states = |situation: &Situation, _| TemplateStates::new(versions, situation);
        let resolves = TemplateStates::needs_results(versions).then_some(());
        versions.classify(fleet, |_| resolves, states, size_of_val)
    });

    let mut gates = Vec::from_iter((0..all.len()).map(|it| waits(it).then(PerCluster::default)));
    let mut first_alike: FxHashMap<Vec<u32>, usize> = FxHashMap::default();
    for cluster in 0..fleet.size() {
        let classes = Vec::from_iter(all_states.iter().map(|it| it.by_cluster[cluster]));
        if let Some(&earlier) = first_alike.get(&classes) {
            for own in gates.iter_mut().flatten() {
                own.by_cluster.push(own.by_cluster[earlier]);
            }
            continue;
        }
        let mut on_cluster = FxHashMap::default();
        for ((&policy, all_states), &class) in involved.iter().zip(&all_states).zip(&classes) {
            on_cluster.insert(policy, all_states.value(class));
        }
        let [before, after] = [BEFORE, AFTER].map(|side| {
            let settler = Settler {
                side,
                all,
                fleet,
                numbering: &numbering,
                all_states: &on_cluster,
            };
            settler.settle(&involved)
        });
        for (own, sides) in gates.iter_mut().zip(before.into_iter().zip(after)) {
            if let Some(own) = own {
                let class = own.class_of(Gates(sides.into()));
                own.by_cluster.push(class);
            }
        }
        first_alike.insert(classes, cluster);
    }
    gates
}
