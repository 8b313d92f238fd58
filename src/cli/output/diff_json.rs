//! What `diff --format json` prints.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::diff::Comparison;
use crate::api::compare::{FieldChange, ObjectChange};
use crate::fleet::simulation::ObjectName;
use crate::fleet::snapshot::Cluster;
use crate::review::diff::{Detail, EffectGroup, EffectKind, PolicyPlan};

pub fn document<'a>(comparison: &'a Comparison) -> impl Serialize + 'a {
    let clusters = comparison.clusters.unwrap_or_default();
    let policies = comparison.plan.policies.iter();
    Document {
        equal: comparison.plan.is_empty(),
        policies: policies.map(|it| PolicyEntry::new(it, clusters)).collect(),
        undetermined: &comparison.plan.doubts,
        broken_builds: &comparison.plan.broken_builds,
        objects: &comparison.plan.objects,
    }
}

#[derive(Serialize)]
struct Document<'a> {
    equal: bool,
    policies: Vec<PolicyEntry<'a>>,
    undetermined: &'a [String],
    #[serde(rename = "brokenBuilds", skip_serializing_if = "<[_]>::is_empty")]
    broken_builds: &'a [String],
    objects: &'a [ObjectChange],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PolicyEntry<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    build: &'a str,
    namespace: &'a str,
    name: &'a str,
    pruned: Vec<&'a str>,
    may_prune: Vec<&'a str>,
    broken: Vec<&'a str>,
    pending: Vec<&'a str>,
    lost: Vec<&'a str>,
    gained: Vec<&'a str>,
    enforced: Vec<&'a str>,
    no_longer_enforced: Vec<&'a str>,
    partly_no_longer_enforced: Vec<&'a str>,
    changed: Vec<&'a str>,
    undetermined: Vec<&'a str>,
    deletes: Vec<Deleted<'a>>,
    effects: Vec<EffectEntry<'a>>,
}

#[derive(Serialize)]
struct Deleted<'a> {
    #[serde(flatten)]
    object: &'a ObjectName,
    /// Whether it certainly goes from some cluster.
    certain: bool,
}

#[derive(Serialize)]
struct EffectEntry<'a> {
    kind: EffectKind,
    certain: bool,
    reason: &'a str,
    clusters: Vec<&'a str>,
    objects: Vec<&'a ObjectName>,
    fields: Vec<&'a FieldChange>,
    notes: Vec<&'a str>,
}

impl<'a> PolicyEntry<'a> {
    fn new(policy: &'a PolicyPlan, clusters: &'a [Cluster]) -> Self {
        let names = |indexes: &BTreeSet<usize>| {
            Vec::from_iter(indexes.iter().map(|&index| clusters[index].name.as_str()))
        };
        let certain =
            |kinds: &[EffectKind]| policy.clusters(|it| it.is_certain && kinds.contains(&it.kind));
        let pruned = certain(&[EffectKind::Prunes, EffectKind::Deletes]);
        let mut deletes = BTreeMap::new();
        for group in policy.groups.iter().filter(|it| it.kind.is_deletion()) {
            for object in group.objects() {
                *deletes.entry(object).or_default() |= group.is_certain;
            }
        }
        Self {
            build: &policy.build,
            namespace: &policy.namespace,
            name: &policy.name,
            may_prune: names(&(&policy.clusters(|it| it.kind.is_deletion()) - &pruned)),
            pruned: names(&pruned),
            broken: names(&certain(&[EffectKind::Fails, EffectKind::Empties])),
            pending: names(&certain(&[EffectKind::Waits])),
            lost: names(&certain(&[EffectKind::Leaves])),
            gained: names(&certain(&[EffectKind::Reaches])),
            enforced: names(&certain(&[EffectKind::Enforces])),
            no_longer_enforced: names(&certain(&[EffectKind::Informs])),
            partly_no_longer_enforced: names(&certain(&[EffectKind::InformsInPart])),
            changed: names(&certain(&[
                EffectKind::Changes,
                EffectKind::ChangesEnforced,
            ])),
            undetermined: names(&policy.clusters(EffectGroup::is_undetermined)),
            deletes: Vec::from_iter(
                deletes
                    .into_iter()
                    .map(|(object, certain)| Deleted { object, certain }),
            ),
            effects: Vec::from_iter(
                policy
                    .groups
                    .iter()
                    .map(|it| EffectEntry::new(it, clusters)),
            ),
        }
    }
}

impl<'a> EffectEntry<'a> {
    fn new(group: &'a EffectGroup, clusters: &'a [Cluster]) -> Self {
        let (mut fields, mut notes) = (Vec::new(), Vec::new());
        for detail in &group.details {
            match detail {
                Detail::Field(field) => fields.push(&field.change),
                Detail::Text(text) => notes.push(text.as_str()),
                Detail::Object(_) | Detail::None => {}
            }
        }
        let indexes = group.clusters.iter();
        Self {
            kind: group.kind,
            certain: group.is_certain,
            reason: &group.reason,
            clusters: indexes.map(|&it| clusters[it].name.as_str()).collect(),
            objects: group.objects().collect(),
            fields,
            notes,
        }
    }
}
