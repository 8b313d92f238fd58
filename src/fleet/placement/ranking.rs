//! Choosing a number of the clusters that pass. A Placement follows `pluginScheduler.Schedule` and
//! `mostResourceAllocatableScores` (ocm v1.3.1), and a rule `pickClustersByReplicas`
//! (multicloud-operators-subscription v0.16.0).

use super::verdict::{Cause, ScheduleError, UnknownCause, Verdict};
use crate::api::ocm::cluster::ClusterResource;
use crate::api::ocm::placement::{NumberOfClusters, Placement};
use crate::api::ocm::placement_rule::{PlacementRule, ResourceHint};
use crate::api::ocm::prioritizer::{Prioritizer, Weighted};
use crate::fleet::snapshot::Cluster;

/// A limit on how many clusters are chosen.
pub(super) struct Limit {
    pub count: usize,
    order: Order,
}

enum Order {
    /// A Placement's: by the sum of weighted scores, then by name.
    Scores(Vec<Weighted>),
    /// A rule's: by an allocatable amount, with ties in any order.
    Amount(ResourceHint),
    /// A rule's without a hint: by its earlier decisions.
    Earlier,
}

struct Ranked {
    score: f64,
    index: usize,
}

impl Limit {
    pub fn of_placement(placement: Placement) -> Result<Option<Self>, ScheduleError> {
        // The hub checks the prioritizers even where there is no count.
        let order = Order::Scores(placement.prioritizers()?);
        match placement.number_of_clusters() {
            NumberOfClusters::All => Ok(None),
            NumberOfClusters::AtMost(count) => Ok(Some(Self { count, order })),
            NumberOfClusters::NotACount => Err(ScheduleError::Unknowable(
                "its `numberOfClusters` is not a count".into(),
            )),
        }
    }

    pub fn of_rule(rule: PlacementRule) -> Option<Self> {
        Some(Self {
            count: rule.replicas()?,
            order: rule.resource_hint().map_or(Order::Earlier, Order::Amount),
        })
    }

    /// Cuts the verdicts down to the count.
    pub fn apply(&self, clusters: &[Cluster], verdicts: &mut [Verdict]) {
        let candidates: Vec<usize> = (0..verdicts.len())
            .filter(|&index| verdicts[index].cause().is_none())
            .collect();
        if candidates.len() <= self.count {
            return;
        }
        if self.count == 0 {
            return set_all(verdicts, &candidates, Verdict::Out(Cause::Count));
        }
        let are_certain = candidates
            .iter()
            .all(|&index| verdicts[index] == Verdict::In);
        match self.rank(clusters, &candidates) {
            Some(ranking) if are_certain => self.keep_first(&ranking, verdicts),
            _ => set_all(verdicts, &candidates, Verdict::Unknown(UnknownCause::Count)),
        }
    }

    /// The candidates, the best first; `None` if the order rests on what no inventory holds.
    fn rank(&self, clusters: &[Cluster], candidates: &[usize]) -> Option<Vec<Ranked>> {
        let chosen: Vec<&Cluster> = candidates.iter().map(|&index| &clusters[index]).collect();
        let scores = match &self.order {
            Order::Scores(prioritizers) => total_scores(prioritizers, &chosen)?,
            Order::Amount(hint) => chosen
                .iter()
                .map(|each| hinted_score(*hint, each))
                .collect(),
            Order::Earlier => return None,
        };
        let mut ranking: Vec<Ranked> = std::iter::zip(scores, candidates)
            .map(|(score, &index)| Ranked { score, index })
            .collect();
        // Clusters are sorted by name, and the sort is stable.
        ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
        Some(ranking)
    }

    /// The ranking is longer than the count, which is not zero.
    fn keep_first(&self, ranking: &[Ranked], verdicts: &mut [Verdict]) {
        let last_score = ranking[self.count - 1].score;
        let cuts_a_tie =
            matches!(self.order, Order::Amount(_)) && ranking[self.count].score == last_score;
        for (rank, ranked) in ranking.iter().enumerate() {
            if cuts_a_tie && ranked.score == last_score {
                verdicts[ranked.index] = Verdict::Unknown(UnknownCause::Count);
            } else if rank >= self.count {
                verdicts[ranked.index] = Verdict::Out(Cause::Count);
            }
        }
    }
}

fn set_all(verdicts: &mut [Verdict], indexes: &[usize], verdict: Verdict) {
    for &index in indexes {
        verdicts[index] = verdict;
    }
}

fn hinted_score(hint: ResourceHint, cluster: &Cluster) -> f64 {
    let amount = |resource| cluster.view().allocatable(resource).unwrap_or(0.0);
    match hint {
        ResourceHint::Most(resource) => amount(resource),
        ResourceHint::Least(resource) => -amount(resource),
    }
}

/// `None` if a prioritizer goes by earlier decisions or by an add-on's scores.
fn total_scores(prioritizers: &[Weighted], candidates: &[&Cluster]) -> Option<Vec<f64>> {
    let mut totals = vec![0.0; candidates.len()];
    for weighted in prioritizers {
        let Prioritizer::Allocatable(resource) = weighted.prioritizer else {
            return None;
        };
        for (total, score) in totals.iter_mut().zip(resource_scores(resource, candidates)) {
            *total += weighted.weight as f64 * score;
        }
    }
    Some(totals)
}

/// Scores from -100 for the least to 100 for the most. A cluster that lacks a figure gets 0.
fn resource_scores(resource: ClusterResource, candidates: &[&Cluster]) -> Vec<f64> {
    let mut amounts = Vec::with_capacity(candidates.len());
    for cluster in candidates {
        let view = cluster.view();
        amounts.push(view.capacity(resource).and(view.allocatable(resource)));
    }
    let least = amounts.iter().flatten().copied().fold(f64::MAX, f64::min);
    let most = amounts.iter().flatten().copied().fold(f64::MIN, f64::max);
    let score = |amount: Option<f64>| match amount {
        None => 0.0,
        Some(_) if most == least => 100.0,
        Some(amount) => (((amount - least) / (most - least) - 0.5) * 2.0 * 100.0).trunc(),
    };
    amounts.into_iter().map(score).collect()
}
