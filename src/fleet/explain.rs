//! A verdict in words.

use super::Cluster;
use super::prepare::{Fault, Predicate, Steps};
use super::schedule::{Cause, Doubt, Schedule, Verdict};
use crate::kube::selector::Requirement;

impl Schedule {
    /// Why the cluster at `index` has its verdict, down to the requirement that failed and the cluster's own value.
    pub fn explain(&self, cluster: &Cluster, index: usize) -> String {
        let steps = match &self.plan.steps {
            Ok(steps) => steps,
            Err(Fault::Invalid(why) | Fault::Unknowable(why)) => return why.clone(),
        };
        let verdict = self.verdicts[index];
        let taint = || {
            let taint = cluster
                .taints
                .items()
                .iter()
                .find(|taint| self.plan.passes_taint(steps, taint) == verdict);
            taint.map_or("", |taint| taint["key"].text())
        };
        let count = steps.limit.as_ref().map_or(0, |limit| limit.count);
        match verdict {
            Verdict::In => "the cluster matches".into(),
            Verdict::Out(Cause::Invalid | Cause::NotInSets) => self.scope_in_words(),
            Verdict::Out(Cause::Deleting) => "the cluster is being deleted".into(),
            Verdict::Out(Cause::Predicates) => steps
                .predicates
                .iter()
                .filter_map(|predicate| self.failure(predicate, cluster))
                .collect::<Vec<_>>()
                .join("; or "),
            Verdict::Out(Cause::Condition) => {
                let condition = steps.failed_condition(cluster).cloned().unwrap_or_default();
                format!(
                    "the cluster's condition `{}` is `{}`",
                    condition["type"].text(),
                    condition["status"].text()
                )
            }
            Verdict::Out(Cause::Taint) => format!("the taint `{}` is not tolerated", taint()),
            Verdict::Out(Cause::Count) => format!("the cluster is not among the first {count}"),
            Verdict::Unknown(Doubt::Placement) => steps.doubt.clone().unwrap_or_default(),
            Verdict::Unknown(Doubt::Cel) => {
                let known = steps
                    .predicates
                    .iter()
                    .find_map(|predicate| predicate.doubt.clone());
                known.unwrap_or_else(|| "its CEL cannot be evaluated offline".into())
            }
            Verdict::Unknown(Doubt::NewTaint) => {
                format!(
                    "the taint `{}` keeps out only clusters that were not chosen before",
                    taint()
                )
            }
            Verdict::Unknown(Doubt::Time) => {
                format!(
                    "the taint `{}` is tolerated for a limited time; pass --now",
                    taint()
                )
            }
            Verdict::Unknown(Doubt::Count) => {
                format!(
                    "it takes {count} of the matching clusters, by a ranking that only the hub has"
                )
            }
        }
    }

    /// What makes the hub select nothing with this placement, if anything does.
    pub fn invalidity(&self) -> Option<&str> {
        match &self.plan.steps {
            Err(Fault::Invalid(why)) => Some(why),
            _ => None,
        }
    }

    /// Why none of the clusters in `view` is selected, going by one that came closest.
    pub(super) fn explain_none(&self, clusters: &[Cluster], view: &[usize]) -> String {
        let cause = |index: usize| {
            if let Verdict::Out(cause) = self.verdicts[index] {
                Some(cause)
            } else {
                None
            }
        };
        let Some(closest) = view.iter().copied().rev().max_by_key(|&index| cause(index)) else {
            return "there is no cluster".into();
        };
        match (&self.plan.steps, cause(closest)) {
            (Ok(steps), Some(Cause::Predicates)) => {
                format!(
                    "no cluster in its sets matches {}",
                    predicates_in_words(steps)
                )
            }
            (_, Some(Cause::Invalid | Cause::NotInSets)) => {
                self.explain(&clusters[closest], closest)
            }
            _ => format!(
                "on {}, {}",
                clusters[closest].name,
                self.explain(&clusters[closest], closest)
            ),
        }
    }

    fn scope_in_words(&self) -> String {
        match self.plan.scope.as_deref() {
            Some(scope) if !scope.sets.is_empty() => {
                format!(
                    "it chooses only from the cluster sets {}",
                    scope.sets.join(", ")
                )
            }
            Some(scope) if scope.has_bindings => {
                "none of its `clusterSets` is bound to its namespace".into()
            }
            _ => "no ManagedClusterSetBinding gives its namespace a cluster set".into(),
        }
    }

    fn failure(&self, predicate: &Predicate, cluster: &Cluster) -> Option<String> {
        let unmet = |what: &str, requirement: &Requirement, value: Option<&str>| match value {
            Some(value) => format!("it needs `{requirement}`, but the {what} is `{value}`"),
            None => format!("it needs `{requirement}`, but the cluster has no such {what}"),
        };
        let label = predicate
            .labels
            .first_failure(|key| cluster.label(key))
            .map(|failed| unmet("label", failed, cluster.label(&failed.key)));
        let claim = || {
            predicate
                .claims
                .first_failure(|name| cluster.claim(name))
                .map(|failed| unmet("claim", failed, cluster.claim(&failed.key)))
        };
        label.or_else(claim).or_else(|| {
            let mut evaluator = self.expressions.on(cluster);
            let (source, _) = predicate
                .cel
                .iter()
                .find(|(_, index)| evaluator.holds(*index) == Some(false))?;
            Some(format!(
                "the CEL `{source}` does not hold{}",
                values_named_in(source, cluster)
            ))
        })
    }
}

/// The cluster's values for the labels and claims that an expression has in quotes.
fn values_named_in(source: &str, cluster: &Cluster) -> String {
    let quoted: std::collections::BTreeSet<&str> =
        source.split(['"', '\'']).skip(1).step_by(2).collect();
    let values = quoted.into_iter().filter_map(|key| {
        Some(format!(
            "; `{key}` is `{}`",
            cluster.label(key).or(cluster.claim(key))?
        ))
    });
    values.collect()
}

fn predicates_in_words(steps: &Steps) -> String {
    let words = |predicate: &Predicate| {
        let requirements = predicate
            .labels
            .requirements()
            .chain(predicate.claims.requirements())
            .map(ToString::to_string);
        format!(
            "`{}`",
            requirements
                .chain(predicate.cel.iter().map(|(source, _)| source.to_string()))
                .collect::<Vec<_>>()
                .join(",")
        )
    };
    steps
        .predicates
        .iter()
        .map(words)
        .collect::<Vec<_>>()
        .join(" or ")
}
