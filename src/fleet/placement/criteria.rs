//! What a placement of either kind asks of a cluster, and whether a cluster meets it. A Placement
//! follows `pluginScheduler.Schedule` and `isTaintTolerated` (ocm v1.3.1), and a rule
//! `hubReconcile` (multicloud-operators-subscription v0.16.0).

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::cel::evaluate::{Evaluator, Expression};
use super::ranking::Limit;
use super::scope::EligibleClusters;
use super::verdict::{Cause, UnknownCause, Verdict, any_holds};
use crate::api::kube::selector::{Selector, Test};
use crate::api::ocm::cluster::Condition;
use crate::api::ocm::taint::{Effect, Taint, Toleration};
use crate::fleet::snapshot::Cluster;
use crate::yaml::Text;

/// The hub's steps for one placement, in their order.
#[derive(Default)]
pub(super) struct Criteria {
    /// `None` for every cluster.
    pub scope: Option<Arc<EligibleClusters>>,
    /// A cluster must pass one filter. There is at least one.
    pub filters: Vec<ClusterFilter>,
    /// A rule's status for each type of condition.
    pub conditions: FxHashMap<Text, Text>,
    /// `None` for a rule, which ignores taints.
    pub tolerations: Option<Vec<Toleration>>,
    /// The time at which tolerations are judged, if it is known.
    pub now: Option<Timestamp>,
    pub limit: Option<Limit>,
    /// Why a cluster that passes every step is still undetermined.
    pub doubt: Option<String>,
}

/// A Placement's predicate or a rule's selector, ready to run.
#[derive(Default)]
pub(super) struct ClusterFilter {
    pub labels: Selector,
    pub claims: Selector,
    pub expressions: Vec<Expression>,
    /// Why a cluster that passes the rest is still undetermined.
    pub doubt: Option<String>,
}

impl Criteria {
    /// The verdict before the limit. A certain refusal by any step outweighs the others' doubts.
    /// `has_label` is false if the cluster has none of [`Self::needed_labels`].
    #[inline]
    pub fn judge(
        &self,
        cluster: &Cluster,
        index: usize,
        has_label: bool,
        evaluator: &mut Evaluator,
    ) -> Verdict {
        if let Some(scope) = &self.scope
            && !scope.includes(index)
        {
            return Verdict::Out(Cause::NotInSets);
        }
        if cluster.is_deleting {
            return Verdict::Out(Cause::Deleting);
        }
        if !has_label {
            return Verdict::Out(Cause::Predicates);
        }
        self.judge_eligible(cluster, evaluator)
    }

    /// Labels with their values, one of which each selected cluster has; `None` if none is needed.
    /// They are the rarest that will do, by the number of their `holders`.
    pub fn needed_labels(
        &self,
        holders: impl Fn(&str, &str) -> usize,
    ) -> Option<Vec<(&str, &str)>> {
        let mut labels = Vec::new();
        for filter in &self.filters {
            let requirements = filter.labels.requirements();
            let listing = requirements.filter(|it| matches!(it.test, Test::In(_)));
            let needed = listing.min_by_key(|it| {
                it.test
                    .values()
                    .iter()
                    .map(|value| holders(&it.key, value))
                    .sum::<usize>()
            })?;
            labels.extend(needed.test.values().iter().map(|it| (&*needed.key, &**it)));
        }
        Some(labels)
    }

    fn judge_eligible(&self, cluster: &Cluster, evaluator: &mut Evaluator) -> Verdict {
        let filters = self.filters.iter();
        let mut verdict = match any_holds(filters.map(|filter| filter.holds(cluster, evaluator))) {
            Some(true) => Verdict::In,
            Some(false) => return Verdict::Out(Cause::Predicates),
            None => Verdict::Unknown(UnknownCause::Cel),
        };
        if self.failed_condition(cluster).is_some() {
            return Verdict::Out(Cause::Condition);
        }
        for taint in &cluster.taints {
            match self.judge_taint(taint) {
                Verdict::In => {}
                Verdict::Unknown(doubt) => verdict = Verdict::Unknown(doubt),
                Verdict::Out(cause) => return Verdict::Out(cause),
            }
        }
        if self.doubt.is_some() {
            return Verdict::Unknown(UnknownCause::Placement);
        }
        verdict
    }

    pub fn judge_taint(&self, taint: &Taint) -> Verdict {
        let Some(tolerations) = &self.tolerations else {
            return Verdict::In;
        };
        if taint.effect == Effect::PreferNoSelect {
            return Verdict::In;
        }
        let answers = tolerations
            .iter()
            .map(|toleration| toleration.tolerates(taint, self.now));
        match any_holds(answers) {
            Some(true) => Verdict::In,
            Some(false) if taint.effect == Effect::NoSelectIfNew => {
                Verdict::Unknown(UnknownCause::NewTaint)
            }
            Some(false) => Verdict::Out(Cause::Taint),
            None => Verdict::Unknown(UnknownCause::Time),
        }
    }

    /// A rule drops a cluster only for a condition that it has, with another status.
    pub fn failed_condition<'c>(&self, cluster: &'c Cluster) -> Option<Condition<'c>> {
        if self.conditions.is_empty() {
            return None;
        }
        cluster.view().conditions().find(|condition| {
            let wanted = self.conditions.get(condition.kind());
            wanted.is_some_and(|status| status != condition.status())
        })
    }
}

impl ClusterFilter {
    /// `None` if only the hub can tell.
    fn holds(&self, cluster: &Cluster, evaluator: &mut Evaluator) -> Option<bool> {
        let failure = self
            .labels
            .first_failure(|key| cluster.label(key))
            .or_else(|| self.claims.first_failure(|name| cluster.claim(name)));
        if failure.is_some() {
            return Some(false);
        }
        let mut is_certain = self.doubt.is_none();
        for expression in &self.expressions {
            match evaluator.holds(expression) {
                Some(true) => {}
                Some(false) => return Some(false),
                None => is_certain = false,
            }
        }
        is_certain.then_some(true)
    }
}
