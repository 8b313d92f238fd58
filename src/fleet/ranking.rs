//! Choosing a number of the clusters that pass.

use super::Cluster;
use super::prepare::Fault;
use super::schedule::{Cause, Doubt, Verdict};
use crate::kube::quantity::parse as quantity;
use crate::yaml::Node;

/// A limit on how many clusters are chosen.
pub(super) struct Limit {
    pub count: i64,
    order: Order,
}

enum Order {
    /// By earlier decisions or by add-on scores, which no inventory holds.
    Unknown,
    /// A Placement's: by the weighted scores of allocatable resources, then by name.
    Scores(Vec<(&'static str, i64)>),
    /// A rule's: by an allocatable amount times a sign, with ties in any order.
    Amount(&'static str, f64),
}

impl Limit {
    pub fn of_placement(spec: &Node) -> Result<Option<Self>, Fault> {
        let policy = &spec["prioritizerPolicy"];
        let mut weights = match policy["mode"].text() {
            "" | "Additive" => vec![("Balance", 1), ("Steady", 1)],
            "Exact" => Vec::new(),
            mode => {
                return Err(Fault::Invalid(format!(
                    "`{mode}` is not a prioritizer mode"
                )));
            }
        };
        for entry in policy["configurations"].items() {
            let coordinate = &entry["scoreCoordinate"];
            let name = if coordinate["type"].text() == "AddOn" {
                "AddOn"
            } else {
                coordinate["builtIn"].text()
            };
            weights.retain(|(known, _)| *known != name || name == "AddOn");
            weights.push((name, entry["weight"].as_i64().unwrap_or(1)));
        }
        let mut resources = Some(Vec::new());
        for (name, weight) in weights.into_iter().filter(|(_, weight)| *weight != 0) {
            match name {
                "ResourceAllocatableCPU" => resources
                    .iter_mut()
                    .for_each(|list| list.push(("cpu", weight))),
                "ResourceAllocatableMemory" => resources
                    .iter_mut()
                    .for_each(|list| list.push(("memory", weight))),
                "Balance" | "Steady" | "AddOn" => resources = None,
                _ => return Err(Fault::Invalid(format!("`{name}` is not a prioritizer"))),
            }
        }
        let order = resources.map_or(Order::Unknown, Order::Scores);
        match (
            spec["numberOfClusters"].non_null(),
            spec["numberOfClusters"].as_i64(),
        ) {
            (None, _) => Ok(None),
            (_, Some(count @ 0..)) => Ok(Some(Self { count, order })),
            _ => Err(Fault::Unknowable(
                "its `numberOfClusters` is not a count".into(),
            )),
        }
    }

    pub fn of_rule(spec: &Node) -> Option<Self> {
        let hint = &spec["resourceHint"];
        let resource = ["cpu", "memory"]
            .into_iter()
            .find(|name| *name == hint["type"].text());
        let sign = if hint["order"].text() == "asc" {
            -1.0
        } else {
            1.0
        };
        Some(Self {
            count: spec["clusterReplicas"].as_i64()?,
            order: resource.map_or(Order::Unknown, |name| Order::Amount(name, sign)),
        })
    }

    /// Cuts the verdicts down to the count.
    pub fn apply(&self, clusters: &[Cluster], verdicts: &mut [Verdict]) {
        let candidates: Vec<usize> = (0..verdicts.len())
            .filter(|&index| !matches!(verdicts[index], Verdict::Out(_)))
            .collect();
        let count = usize::try_from(self.count).unwrap_or(usize::MAX);
        if candidates.len() <= count {
            return;
        }
        let is_certain = candidates
            .iter()
            .all(|&index| verdicts[index] == Verdict::In);
        let scores = self
            .scores(
                &candidates
                    .iter()
                    .map(|&index| &clusters[index])
                    .collect::<Vec<_>>(),
            )
            .filter(|_| is_certain);
        let Some(scores) = scores.filter(|_| count > 0) else {
            let verdict = if count == 0 {
                Verdict::Out(Cause::Count)
            } else {
                Verdict::Unknown(Doubt::Count)
            };
            return candidates
                .into_iter()
                .for_each(|index| verdicts[index] = verdict);
        };
        // Clusters are sorted by name, and the sort is stable.
        let mut ranked: Vec<(f64, usize)> = scores.into_iter().zip(candidates).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let tied = Some(ranked[count].0).filter(|&score| {
            matches!(self.order, Order::Amount(..)) && score == ranked[count - 1].0
        });
        for (rank, (score, index)) in ranked.into_iter().enumerate() {
            verdicts[index] = match rank < count {
                _ if Some(score) == tied => Verdict::Unknown(Doubt::Count),
                true => Verdict::In,
                false => Verdict::Out(Cause::Count),
            };
        }
    }

    fn scores(&self, candidates: &[&Cluster]) -> Option<Vec<f64>> {
        let amount = |cluster: &Cluster, field: &str, resource: &str| {
            quantity(cluster.object["status"][field][resource].text())
        };
        match &self.order {
            Order::Unknown => None,
            Order::Amount(resource, sign) => Some(
                candidates
                    .iter()
                    .map(|cluster| sign * amount(cluster, "allocatable", resource).unwrap_or(0.0))
                    .collect(),
            ),
            Order::Scores(weights) => {
                let mut totals = vec![0.0; candidates.len()];
                for &(resource, weight) in weights {
                    let allocatable = |cluster: &&Cluster| {
                        amount(cluster, "capacity", resource).and(amount(
                            cluster,
                            "allocatable",
                            resource,
                        ))
                    };
                    let amounts: Vec<_> = candidates.iter().map(allocatable).collect();
                    let (least, most) = amounts
                        .iter()
                        .flatten()
                        .fold((f64::MAX, f64::MIN), |(least, most), &x| {
                            (least.min(x), most.max(x))
                        });
                    let score = |x: f64| {
                        if most == least {
                            100.0
                        } else {
                            (((x - least) / (most - least) - 0.5) * 2.0 * 100.0).trunc()
                        }
                    };
                    totals
                        .iter_mut()
                        .zip(amounts)
                        .for_each(|(total, x)| *total += weight as f64 * x.map_or(0.0, score));
                }
                Some(totals)
            }
        }
    }
}
