//! Deciding placements: for each cluster, selected, not selected or undetermined.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cel::evaluate::{Evaluator, Expressions};
use super::inventory::CLUSTER_SET_LABEL;
use super::prepare::{Fault, Predicate, Steps, Toleration, hub_selector};
use super::{Cluster, Inventory};
use crate::ocm::api::{CLUSTER_GROUP, PlacementKey, PlacementKind};
use crate::work;
use crate::yaml::{self, Node, Text};

/// Two bytes, as there is one for every placement and cluster. The words are made on demand, in `explain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    In,
    Out(Cause),
    Unknown(Doubt),
}

/// In the order of the hub's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Invalid,
    NotInSets,
    Deleting,
    Predicates,
    Condition,
    Taint,
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// One that holds for the placement as a whole.
    Placement,
    Cel,
    NewTaint,
    Time,
    Count,
}

/// The hub as it will be once the sources are applied.
pub struct Hub<'a> {
    pub clusters: &'a [Cluster],
    /// The inventory's objects, less those that are being removed.
    pub(super) exported: Vec<&'a Node>,
    placements: FxHashMap<PlacementKey, &'a Node>,
    removed: FxHashSet<PlacementKey>,
    sets: BTreeMap<&'a str, &'a Node>,
    /// The names of the sets that are bound to each namespace.
    bound: FxHashMap<&'a str, Vec<&'a str>>,
    /// Without any set, the export cannot have included sets and their bindings.
    knows_sets: bool,
    now: Option<Timestamp>,
}

/// The clusters that a Placement may choose from.
pub(super) struct Scope {
    pub sets: Vec<Text>,
    pub has_bindings: bool,
    members: Vec<bool>,
}

/// One placement's verdicts, and what explains them.
pub struct Schedule {
    pub verdicts: Vec<Verdict>,
    pub(super) plan: Plan,
    pub(super) expressions: Arc<Expressions>,
}

pub(super) struct Plan {
    pub spec: Option<Node>,
    pub steps: Result<Steps, Fault>,
    /// `None` for every cluster.
    pub scope: Option<Arc<Scope>>,
    pub now: Option<Timestamp>,
}

impl<'a> Hub<'a> {
    pub fn new(inventory: &'a Inventory, sources: &'a [Node], now: Option<Timestamp>) -> Self {
        Self::after_removing(&[], inventory, sources, now)
    }

    /// The hub once `gone` has been deleted from it too, although the export may still have those objects.
    pub fn after_removing(
        gone: &[&Node],
        inventory: &'a Inventory,
        sources: &'a [Node],
        now: Option<Timestamp>,
    ) -> Self {
        let is_set = |object: &Node| object.is_a(CLUSTER_GROUP, "ManagedClusterSet");
        let identities: FxHashSet<_> = gone.iter().map(|object| object.identity()).collect();
        let mut hub = Self {
            clusters: &inventory.clusters,
            exported: inventory
                .objects
                .iter()
                .filter(|object| !identities.contains(&object.identity()))
                .collect(),
            placements: FxHashMap::default(),
            removed: gone
                .iter()
                .filter_map(|object| PlacementKey::of(object))
                .collect(),
            sets: BTreeMap::new(),
            bound: FxHashMap::default(),
            knows_sets: inventory.objects.iter().any(is_set),
            now,
        };
        for object in hub.exported.iter().copied().chain(sources) {
            if let Some(key) = PlacementKey::of(object) {
                hub.placements.insert(key, object);
            } else if is_set(object) {
                hub.sets.insert(object.name(), object);
            } else if object.is_a(CLUSTER_GROUP, "ManagedClusterSetBinding") {
                hub.bound
                    .entry(object.namespace())
                    .or_default()
                    .push(object.name());
            }
        }
        hub
    }

    /// The schedule of each key. Placements that say the same share one.
    pub fn schedule(&self, keys: &[PlacementKey]) -> Vec<Arc<Schedule>> {
        let (mut plans, mut expressions, mut scopes) =
            (Vec::new(), Expressions::default(), FxHashMap::default());
        let mut plan_of = FxHashMap::default();
        let index_for = |key: &PlacementKey| {
            let object = self.placements.get(key).copied();
            let unnamed = object.map(|object| {
                let metadata = object["metadata"]
                    .with("name", key.name.len() > crate::kube::names::LABEL_LENGTH);
                yaml::emit(&object.without("status").with("metadata", metadata))
            });
            let is_removed = self.removed.contains(key);
            *plan_of.entry((unnamed, is_removed)).or_insert_with(|| {
                let plan = self.plan(object, &mut expressions, &mut scopes);
                plans.push(if is_removed {
                    Plan {
                        steps: Err(Fault::Invalid("it is removed".into())),
                        ..plan
                    }
                } else {
                    plan
                });
                plans.len() - 1
            })
        };
        let indexes: Vec<usize> = keys.iter().map(index_for).collect();
        // By cluster first, because a cluster is converted for CEL once and each expression is run on it once.
        let by_cluster = work::map(
            &Vec::from_iter(0..self.clusters.len()),
            8 * work::MANY,
            |&index| {
                let mut evaluator = expressions.on(&self.clusters[index]);
                plans
                    .iter()
                    .map(|plan| plan.judge(&self.clusters[index], index, &mut evaluator))
                    .collect::<Vec<_>>()
            },
        );
        let expressions = Arc::new(expressions);
        let schedule = |(index, plan): (usize, Plan)| {
            let mut verdicts: Vec<Verdict> = by_cluster.iter().map(|row| row[index]).collect();
            if let Ok(Steps {
                limit: Some(limit), ..
            }) = &plan.steps
            {
                limit.apply(self.clusters, &mut verdicts);
            }
            Arc::new(Schedule {
                verdicts,
                plan,
                expressions: expressions.clone(),
            })
        };
        let schedules: Vec<_> = plans.into_iter().enumerate().map(schedule).collect();
        indexes
            .into_iter()
            .map(|index| schedules[index].clone())
            .collect()
    }

    fn plan(
        &self,
        object: Option<&'a Node>,
        expressions: &mut Expressions,
        scopes: &mut Scopes<'a>,
    ) -> Plan {
        let mut plan = Plan {
            spec: object.map(|object| object["spec"].clone()),
            steps: Err(Fault::Unknowable(
                "it is neither in the sources nor in the inventory".into(),
            )),
            scope: None,
            now: self.now,
        };
        let Some(object) = object else { return plan };
        if object.placement_kind() == Some(PlacementKind::PlacementRule) {
            return Plan {
                steps: Steps::of_rule(object),
                ..plan
            };
        }
        plan.steps = Steps::of_placement(object, expressions).and_then(|mut steps| {
            let wanted: Vec<&str> = object["spec"]["clusterSets"]
                .items()
                .iter()
                .map(Node::text)
                .collect();
            match (self.knows_sets, object.namespace()) {
                (false, _) => {
                    steps.doubt =
                        Some("the inventory has no ManagedClusterSets and bindings".into())
                }
                (_, "") => {
                    steps.doubt = Some(
                        "it has no namespace, so the cluster sets bound to it are unknown".into(),
                    )
                }
                (_, namespace) => {
                    let scope =
                        scopes
                            .entry((namespace, wanted))
                            .or_insert_with_key(|(_, wanted)| {
                                self.scope(namespace, wanted).map(Arc::new)
                            });
                    plan.scope = Some(scope.clone()?);
                }
            }
            Ok(steps)
        });
        plan
    }

    fn scope(&self, namespace: &str, wanted: &[&str]) -> Result<Scope, Fault> {
        let bound = || {
            self.sets.iter().filter(|(name, _)| {
                self.bound
                    .get(namespace)
                    .is_some_and(|bound| bound.contains(name))
            })
        };
        let mut scope = Scope {
            sets: Vec::new(),
            has_bindings: bound().next().is_some(),
            members: vec![false; self.clusters.len()],
        };
        for (&name, set) in bound().filter(|(name, _)| wanted.is_empty() || wanted.contains(name)) {
            let rule = &set["spec"]["clusterSelector"];
            let invalid = |_| {
                Fault::Unknowable(format!(
                    "the cluster set `{name}` has an invalid selector, so earlier decisions stand"
                ))
            };
            let by_label = rule["selectorType"].text() == "LabelSelector";
            let selector = rule["labelSelector"]
                .non_null()
                .filter(|_| by_label)
                .map(hub_selector)
                .transpose()
                .map_err(invalid)?;
            for (is_member, cluster) in scope.members.iter_mut().zip(self.clusters) {
                *is_member |= match &selector {
                    Some(selector) => selector.first_failure(|key| cluster.label(key)).is_none(),
                    None => !by_label && cluster.label(CLUSTER_SET_LABEL) == Some(name),
                };
            }
            scope.sets.push(name.into());
        }
        Ok(scope)
    }
}

type Scopes<'a> = FxHashMap<(&'a str, Vec<&'a str>), Result<Arc<Scope>, Fault>>;

impl Plan {
    /// A certain refusal by any step outweighs the doubts of the others.
    fn judge(&self, cluster: &Cluster, index: usize, evaluator: &mut Evaluator) -> Verdict {
        let steps = match &self.steps {
            Ok(steps) => steps,
            Err(Fault::Invalid(_)) => return Verdict::Out(Cause::Invalid),
            Err(Fault::Unknowable(_)) => return Verdict::Unknown(Doubt::Placement),
        };
        if self
            .scope
            .as_ref()
            .is_some_and(|scope| !scope.members[index])
        {
            return Verdict::Out(Cause::NotInSets);
        }
        if cluster.is_deleting {
            return Verdict::Out(Cause::Deleting);
        }
        let mut verdict = Verdict::Out(Cause::Predicates);
        for predicate in &steps.predicates {
            match predicate.holds(cluster, evaluator) {
                Some(true) => verdict = Verdict::In,
                None if verdict != Verdict::In => verdict = Verdict::Unknown(Doubt::Cel),
                _ => {}
            }
        }
        if verdict == Verdict::Out(Cause::Predicates) {
            return verdict;
        }
        if steps.failed_condition(cluster).is_some() {
            return Verdict::Out(Cause::Condition);
        }
        for taint in cluster.taints.items() {
            match self.passes_taint(steps, taint) {
                Verdict::In => {}
                Verdict::Unknown(doubt) => verdict = Verdict::Unknown(doubt),
                out => return out,
            }
        }
        if steps.doubt.is_some() {
            Verdict::Unknown(Doubt::Placement)
        } else {
            verdict
        }
    }

    pub(super) fn passes_taint(&self, steps: &Steps, taint: &Node) -> Verdict {
        let effect = taint["effect"].text();
        let Some(tolerations) = steps
            .tolerations
            .as_ref()
            .filter(|_| effect != "PreferNoSelect")
        else {
            return Verdict::In;
        };
        let matches = |toleration: &&Toleration| {
            (toleration.key.is_empty() || toleration.key == taint["key"].text())
                && (toleration.effect.is_empty() || toleration.effect == effect)
                && toleration
                    .value
                    .as_ref()
                    .is_none_or(|value| value == taint["value"].text())
        };
        let is_current = |seconds: i64| {
            let added: Timestamp = taint["timeAdded"].text().parse().ok()?;
            Some(self.now?.duration_since(added) < jiff::SignedDuration::from_secs(seconds))
        };
        let mut verdict = if effect == "NoSelectIfNew" {
            Verdict::Unknown(Doubt::NewTaint)
        } else {
            Verdict::Out(Cause::Taint)
        };
        for toleration in tolerations.iter().filter(matches) {
            match toleration.seconds.map_or(Some(true), is_current) {
                Some(true) => return Verdict::In,
                None => verdict = Verdict::Unknown(Doubt::Time),
                Some(false) => {}
            }
        }
        verdict
    }
}

impl Predicate {
    fn holds(&self, cluster: &Cluster, evaluator: &mut Evaluator) -> Option<bool> {
        if self
            .labels
            .first_failure(|key| cluster.label(key))
            .is_some()
            || self
                .claims
                .first_failure(|name| cluster.claim(name))
                .is_some()
        {
            return Some(false);
        }
        let mut is_certain = self.doubt.is_none();
        for (_, index) in &self.cel {
            match evaluator.holds(*index) {
                Some(false) => return Some(false),
                result => is_certain &= result.is_some(),
            }
        }
        is_certain.then_some(true)
    }
}

impl Steps {
    /// A rule drops a cluster only for a condition that it has, with another status.
    pub(super) fn failed_condition<'c>(&self, cluster: &'c Cluster) -> Option<&'c Node> {
        let fails = |condition: &&Node| {
            self.conditions
                .get(condition["type"].text())
                .is_some_and(|status| status != condition["status"].text())
        };
        if self.conditions.is_empty() {
            None
        } else {
            cluster.object["status"]["conditions"]
                .items()
                .iter()
                .find(fails)
        }
    }
}
