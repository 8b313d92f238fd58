//! One placement's verdicts, and each of them in words.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cel::evaluate::Expressions;
use super::criteria::{ClusterFilter, Criteria};
use super::scope::EligibleClusters;
use super::verdict::{Cause, ScheduleError, UnknownCause, Verdict};
use crate::api::kube::selector::Requirement;
use crate::diagnostic::Diagnostic;
use crate::fleet::snapshot::Cluster;
use crate::yaml::Node;

pub struct Schedule {
    /// One for each cluster of the inventory.
    pub verdicts: Vec<Verdict>,
    /// `None` if the placement is nowhere to be found.
    pub spec: Option<Node>,
    pub(super) criteria: Result<Criteria, ScheduleError>,
    pub(super) expressions: Arc<Expressions>,
}

impl Schedule {
    /// Why the cluster at `index` has its verdict, down to the requirement that it failed.
    pub fn explain(&self, cluster: &Cluster, index: usize) -> String {
        let criteria = match &self.criteria {
            Ok(criteria) => criteria,
            Err(fault) => return fault.reason().into(),
        };
        match self.verdicts[index] {
            Verdict::In => "the cluster matches".into(),
            Verdict::Out(cause) => self.explain_refusal(criteria, cluster, cause),
            Verdict::Unknown(doubt) => explain_doubt(criteria, cluster, doubt),
        }
    }

    /// Whether it selects every cluster that another of its namespace does, going by their selectors.
    pub fn includes(&self, other: &Schedule) -> bool {
        let (Some(spec), Some(their_spec), Ok(own), Ok(theirs)) =
            (&self.spec, &other.spec, &self.criteria, &other.criteria)
        else {
            return false;
        };
        let rest = |spec: &Node| spec.without("predicates").without("clusterSelector");
        let is_wider = |own: &ClusterFilter, theirs: &ClusterFilter| {
            own.expressions.is_empty()
                && own.labels.includes(&theirs.labels)
                && own.claims.includes(&theirs.claims)
        };
        let has_wider = |theirs| own.filters.iter().any(|own| is_wider(own, theirs));
        own.limit.is_none()
            && rest(spec) == rest(their_spec)
            && (spec == their_spec || theirs.filters.iter().all(has_wider))
    }

    /// What makes the hub select nothing with this placement, if anything does.
    pub fn invalidity(&self) -> Option<&Diagnostic> {
        match &self.criteria {
            Err(ScheduleError::Invalid(diagnostic)) => Some(diagnostic),
            _ => None,
        }
    }

    /// Why none of the clusters in `view` is selected, going by the first that came closest.
    pub(super) fn explain_none(&self, clusters: &[Cluster], view: &[usize]) -> String {
        let cause = |index: usize| self.verdicts[index].cause();
        let Some(closest) = view.iter().copied().rev().max_by_key(|&index| cause(index)) else {
            return "there is no cluster".into();
        };
        let cluster = &clusters[closest];
        match (&self.criteria, cause(closest)) {
            (Ok(criteria), Some(Cause::Predicates)) => {
                let filters: Vec<String> = criteria.filters.iter().map(filter_in_words).collect();
                format!(
                    "no cluster in its placement's sets matches {}",
                    filters.join(" or ")
                )
            }
            (_, Some(Cause::Invalid | Cause::NotInSets)) => self.explain(cluster, closest),
            _ => format!("on {}, {}", cluster.name, self.explain(cluster, closest)),
        }
    }

    fn explain_refusal(&self, criteria: &Criteria, cluster: &Cluster, cause: Cause) -> String {
        match cause {
            Cause::Invalid | Cause::NotInSets => {
                let scope = criteria.scope.as_deref();
                scope.map(EligibleClusters::explain).unwrap_or_default()
            }
            Cause::Deleting => "the cluster is being deleted".into(),
            Cause::Predicates => {
                let mut failures = Vec::new();
                for filter in &criteria.filters {
                    failures.extend(self.explain_failure(filter, cluster));
                }
                failures.join("; or ")
            }
            Cause::Condition => {
                let Some(condition) = criteria.failed_condition(cluster) else {
                    return String::new();
                };
                let (kind, status) = (condition.kind(), condition.status());
                format!("the cluster's condition `{kind}` is `{status}`")
            }
            Cause::Taint => {
                let key = taint_behind(Verdict::Out(cause), criteria, cluster);
                format!("the taint `{key}` is not tolerated")
            }
            Cause::Count => format!("the cluster is not among the first {}", count(criteria)),
        }
    }

    fn explain_failure(&self, filter: &ClusterFilter, cluster: &Cluster) -> Option<String> {
        if let Some(failed) = filter.labels.first_failure(|key| cluster.label(key)) {
            return Some(unmet(failed, "label", cluster.label(&failed.key)));
        }
        if let Some(failed) = filter.claims.first_failure(|name| cluster.claim(name)) {
            return Some(unmet(failed, "claim", cluster.claim(&failed.key)));
        }
        let mut evaluator = self.expressions.on(cluster);
        let failed = filter
            .expressions
            .iter()
            .find(|expression| evaluator.holds(expression) == Some(false))?;
        let values = values_named_in(&failed.source, cluster);
        Some(format!("the CEL `{}` does not hold{values}", failed.source))
    }
}

fn explain_doubt(criteria: &Criteria, cluster: &Cluster, doubt: UnknownCause) -> String {
    match doubt {
        UnknownCause::Placement => criteria.doubt.clone().unwrap_or_default(),
        UnknownCause::Cel => {
            let known = criteria.filters.iter().find_map(|each| each.doubt.clone());
            known.unwrap_or_else(|| "its CEL cannot be evaluated offline".into())
        }
        UnknownCause::NewTaint => {
            let key = taint_behind(Verdict::Unknown(doubt), criteria, cluster);
            format!("the taint `{key}` keeps out only clusters that were not chosen before")
        }
        UnknownCause::Time => {
            let key = taint_behind(Verdict::Unknown(doubt), criteria, cluster);
            format!("the taint `{key}` is tolerated for a limited time; pass --now")
        }
        UnknownCause::Count => format!(
            "it takes {} of the matching clusters, by a ranking that only the hub has",
            count(criteria)
        ),
    }
}

/// The key of the first taint that leads to a verdict.
fn taint_behind<'c>(verdict: Verdict, criteria: &Criteria, cluster: &'c Cluster) -> &'c str {
    let mut taints = cluster.taints.iter();
    let found = taints.find(|taint| criteria.judge_taint(taint) == verdict);
    found.map_or("", |taint| &taint.key)
}

fn count(criteria: &Criteria) -> usize {
    criteria.limit.as_ref().map_or(0, |limit| limit.count)
}

fn unmet(requirement: &Requirement, what: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("it needs `{requirement}`, but the {what} is `{value}`"),
        None => format!("it needs `{requirement}`, but the cluster has no such {what}"),
    }
}

/// The cluster's values for the labels and claims that an expression has in quotes.
fn values_named_in(source: &str, cluster: &Cluster) -> String {
    let quoted: BTreeSet<&str> = source.split(['"', '\'']).skip(1).step_by(2).collect();
    let mut text = String::new();
    for key in quoted {
        if let Some(value) = cluster.label(key).or(cluster.claim(key)) {
            text += &format!("; `{key}` is `{value}`");
        }
    }
    text
}

fn filter_in_words(filter: &ClusterFilter) -> String {
    let mut terms = Vec::new();
    terms.extend(filter.labels.requirements().map(Requirement::to_string));
    terms.extend(filter.claims.requirements().map(Requirement::to_string));
    terms.extend(filter.expressions.iter().map(|cel| cel.source.to_string()));
    format!("`{}`", terms.join(","))
}
