//! The hub's objects, and the scheduling of its placements.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::by_label::ByLabel;
use super::cel::evaluate::Expressions;
use super::criteria::Criteria;
use super::prepare;
use super::schedule::Schedule;
use super::scope::{ClusterSets, EligibleClusters};
use super::verdict::{ScheduleError, Verdict};
use crate::api::kube::object::Identity;
use crate::api::ocm::api::{CLUSTER_GROUP, PlacementKey, PlacementKind, name_span};
use crate::api::ocm::cluster_set::ClusterSet;
use crate::api::ocm::placement::Placement;
use crate::api::ocm::placement_rule::PlacementRule;
use crate::diagnostic::{Code, Span};
use crate::fleet::snapshot::{Cluster, Extent, Inventory};
use crate::work;
use crate::yaml::{self, Node};

/// The hub as it will be once the sources are applied.
pub struct Hub<'a> {
    pub clusters: &'a [Cluster],
    /// The inventory's objects, less those that are being removed.
    pub exported: Vec<&'a Node>,
    placements: FxHashMap<PlacementKey, &'a Node>,
    removed: FxHashSet<PlacementKey>,
    /// Those whose version is not known, each with the reason.
    undetermined: FxHashMap<PlacementKey, &'a str>,
    sets: ClusterSets<'a>,
    /// Without any set, the export cannot have included sets and their bindings.
    knows_sets: bool,
    /// The set bindings that the inventory covers, if it says that it has only some.
    known_bindings: Option<&'a Extent>,
    now: Option<Timestamp>,
}

/// A placement that is ready to meet the clusters.
struct Prepared {
    spec: Option<Node>,
    criteria: Result<Criteria, ScheduleError>,
}

/// What the placements of one run have in common, and so is worked out once.
#[derive(Default)]
struct Shared<'a> {
    expressions: Expressions,
    scopes: FxHashMap<ScopeKey<'a>, Result<Arc<EligibleClusters>, ScheduleError>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ScopeKey<'a> {
    namespace: &'a str,
    cluster_sets: Vec<&'a str>,
}

impl<'a> Hub<'a> {
    pub fn new(inventory: &'a Inventory, sources: &'a [Node], now: Option<Timestamp>) -> Self {
        Self::after_removing(&[], inventory, sources, now)
    }

    /// The hub once `gone` has been deleted from it too, although the export may still have that.
    pub fn after_removing(
        gone: &[&Node],
        inventory: &'a Inventory,
        sources: impl IntoIterator<Item = &'a Node>,
        now: Option<Timestamp>,
    ) -> Self {
        let identities: FxHashSet<_> = gone.iter().map(|object| object.identity()).collect();
        let mut exported: Vec<&Node> = inventory.objects.iter().collect();
        let mut all = inventory.objects.iter().chain(&inventory.gone);
        let knows_sets = all.any(|each| ClusterSet::of(each).is_some());
        let removed = gone.iter().copied().chain(&inventory.gone);
        exported.retain(|object| !identities.contains(&object.identity()));

        let mut placements = FxHashMap::default();
        let mut sets = ClusterSets::default();
        // The sources come last, so that they win over the export.
        for object in exported.iter().copied().chain(sources) {
            if let Some(key) = PlacementKey::of(object) {
                placements.insert(key, object);
            }
            sets.add(object);
        }
        Self {
            clusters: &inventory.clusters,
            exported,
            placements,
            removed: removed.filter_map(PlacementKey::of).collect(),
            undetermined: FxHashMap::default(),
            sets,
            knows_sets,
            known_bindings: inventory
                .coverage
                .part_of(CLUSTER_GROUP, "ManagedClusterSetBinding"),
            now,
        }
    }

    pub fn doubting(mut self, objects: &'a [(Identity, String)]) -> Self {
        for (identity, reason) in objects {
            if let Some(kind) = PlacementKind::named(&identity.kind) {
                let (namespace, name) = (identity.namespace.clone(), identity.name.clone());
                let key = PlacementKey {
                    kind,
                    namespace,
                    name,
                };
                self.placements.remove(&key);
                self.undetermined.insert(key, reason);
            }
        }
        self
    }

    /// Where a placement is named, if it is anywhere.
    pub(super) fn placement_span(&self, key: &PlacementKey) -> Span {
        let object = self.placements.get(key).copied();
        object.map_or(Span::NONE, name_span)
    }

    /// The schedule of each key. Placements that say the same share one.
    pub fn schedule(&self, keys: &[PlacementKey]) -> Vec<Arc<Schedule>> {
        let mut shared = Shared::default();
        let mut distinct: Vec<Prepared> = Vec::new();
        let mut index_of_content = FxHashMap::default();
        let mut indexes = Vec::with_capacity(keys.len());
        for key in keys {
            let object = self.placements.get(key).copied();
            let doubt = self.undetermined.get(key);
            let content = (object.map(nameless_text), self.removed.contains(key), doubt);
            if let Some(&index) = index_of_content.get(&content) {
                indexes.push(index);
                continue;
            }
            let criteria = self.criteria(key, &mut shared);
            // A mistake points into its own placement, so an invalid one is not shared.
            if !matches!(criteria, Err(ScheduleError::Invalid(_))) {
                index_of_content.insert(content, distinct.len());
            }
            indexes.push(distinct.len());
            let spec = object.map(|object| object["spec"].clone());
            distinct.push(Prepared { spec, criteria });
        }
        let schedules = self.decide(distinct, Arc::new(shared.expressions));
        indexes
            .into_iter()
            .map(|index| schedules[index].clone())
            .collect()
    }

    fn criteria(
        &self,
        key: &PlacementKey,
        shared: &mut Shared<'a>,
    ) -> Result<Criteria, ScheduleError> {
        if let Some(&reason) = self.undetermined.get(key) {
            return Err(ScheduleError::Unknowable(reason.into()));
        }
        if self.removed.contains(key) {
            let error = Code::InvalidPlacement.at(Span::NONE, "it is removed");
            return Err(error.help("remove its bindings too").into());
        }
        let Some(&object) = self.placements.get(key) else {
            let why = "the placement is neither in the sources nor in the inventory";
            return Err(ScheduleError::Unknowable(why.into()));
        };
        match Placement::of(object) {
            Some(placement) => self.placement_criteria(placement, shared),
            None => prepare::rule(PlacementRule(object)),
        }
    }

    fn placement_criteria(
        &self,
        placement: Placement<'a>,
        shared: &mut Shared<'a>,
    ) -> Result<Criteria, ScheduleError> {
        let mut criteria = prepare::placement(placement, &mut shared.expressions)?;
        criteria.now = self.now;
        let namespace = placement.0.namespace();
        if !self.knows_sets {
            criteria.doubt = Some(
                "the inventory has no ManagedClusterSets, so it does not show what is bound".into(),
            );
        } else if namespace.is_empty() {
            let why = "it has no namespace, so the cluster sets bound to it are unknown";
            criteria.doubt = Some(why.into());
        } else if self
            .known_bindings
            .is_some_and(|it| !it.contains(namespace, ""))
        {
            let why = "the inventory does not cover the ManagedClusterSetBindings of its namespace";
            criteria.doubt = Some(why.into());
        } else {
            let key = ScopeKey {
                namespace,
                cluster_sets: placement.cluster_sets()?,
            };
            let scope = shared.scopes.entry(key).or_insert_with_key(|key| {
                let scope = self.sets.scope(namespace, &key.cluster_sets, self.clusters);
                scope.map(Arc::new)
            });
            criteria.scope = Some(scope.clone()?);
        }
        Ok(criteria)
    }

    fn decide(&self, distinct: Vec<Prepared>, expressions: Arc<Expressions>) -> Vec<Arc<Schedule>> {
        // Going by cluster converts each for CEL once, and runs each expression on it once.
        let indexes = Vec::from_iter(0..self.clusters.len());
        let by_label = ByLabel::new(
            distinct.iter().map(|it| it.criteria.as_ref().ok()),
            self.clusters,
        );
        let by_cluster = work::map(&indexes, 8 * work::MANY, |&index| {
            self.judge_cluster(index, &distinct, &by_label, &expressions)
        });
        let mut schedules = Vec::with_capacity(distinct.len());
        for (column, Prepared { spec, criteria }) in distinct.into_iter().enumerate() {
            let mut verdicts: Vec<Verdict> = by_cluster.iter().map(|row| row[column]).collect();
            if let Ok(criteria) = &criteria
                && let Some(limit) = &criteria.limit
            {
                limit.apply(self.clusters, &mut verdicts);
            }
            schedules.push(Arc::new(Schedule {
                verdicts,
                spec,
                criteria,
                expressions: expressions.clone(),
            }));
        }
        schedules
    }

    /// Each placement's verdict on the cluster at `index`.
    fn judge_cluster(
        &self,
        index: usize,
        placements: &[Prepared],
        by_label: &ByLabel,
        expressions: &Expressions,
    ) -> Vec<Verdict> {
        let cluster = &self.clusters[index];
        let mut evaluator = expressions.on(cluster);
        let verdict = |(placement, has_label): (&Prepared, bool)| match &placement.criteria {
            Ok(criteria) => criteria.judge(cluster, index, has_label, &mut evaluator),
            Err(fault) => fault.verdict(),
        };
        let placements = placements.iter().zip(by_label.on(cluster));
        placements.map(verdict).collect()
    }
}

/// All of a placement that bears on its decisions. Of the name, that is only whether it is valid.
fn nameless_text(object: &Node) -> String {
    let has_valid_name = Placement(object).check_name().is_ok();
    let nameless = object.with_path(&["metadata", "name"], has_valid_name);
    yaml::emit(&nameless.without("status"))
}
