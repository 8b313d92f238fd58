//! Which templates wait for a dependency that a change takes away, and those behind them.
//!
//! Whether something is Compliant shows only on the cluster. So a dependency counts as met, unless
//! what it names is absent, fails, or waits itself.

mod gates;
mod graph;
mod settle;
mod standing;

use rustc_hash::FxHashMap;

pub(super) use self::gates::{Gate, Gates};
use self::settle::Settler;
use self::standing::Standing;
use super::classes::Classes;
use super::side::{AFTER, BEFORE};
use super::situation::{Fleet, Situation, Versions};
use crate::work;

/// For each policy, its gates on each cluster; `None` if it waits for nothing.
pub(super) fn gates<'a>(all: &[Versions<'a>], fleet: &Fleet<'a>) -> Vec<Option<Classes<Gates>>> {
    let graphs = graph::graphs(all, fleet);
    let waits = |policy: usize| graphs.iter().any(|graph| graph.waits(policy));
    let is_awaited = |policy: usize| graphs.iter().any(|it| !it.dependants[policy].is_empty());
    let involved = Vec::from_iter((0..all.len()).filter(|&it| waits(it) || is_awaited(it)));
    let standings = work::map(&involved, 2, |&policy| {
        let versions = &all[policy];
        let standing = |situation: &Situation, _| Standing::new(versions, situation);
        versions.classify(fleet, |_| None::<()>, standing, size_of_val)
    });

    let mut gates = Vec::from_iter((0..all.len()).map(|it| waits(it).then(Classes::default)));
    let mut first_alike: FxHashMap<Vec<u32>, usize> = FxHashMap::default();
    for cluster in 0..fleet.size() {
        let classes = Vec::from_iter(standings.iter().map(|it| it.by_cluster[cluster]));
        if let Some(&earlier) = first_alike.get(&classes) {
            for own in gates.iter_mut().flatten() {
                own.by_cluster.push(own.by_cluster[earlier]);
            }
            continue;
        }
        let mut on_cluster = FxHashMap::default();
        for ((&policy, standings), &class) in involved.iter().zip(&standings).zip(&classes) {
            on_cluster.insert(policy, standings.value(class));
        }
        let [before, after] = [BEFORE, AFTER].map(|side| {
            let settler = Settler {
                side,
                all,
                graphs: &graphs,
                standings: &on_cluster,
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
