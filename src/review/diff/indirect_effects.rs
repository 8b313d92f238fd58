//! Policies that go by an object which another policy changes or deletes on the same cluster.
//!
//! What they then do is not followed, so it is reported as undetermined.

use std::collections::{BTreeMap, BTreeSet};

use super::effect::{EffectGroup, EffectKind, PolicyPlan};
use super::situation::{FleetChange, PolicyVersions};
use crate::api::kube::object::metadata;
use crate::api::ocm::action::Action;
use crate::api::ocm::configuration_policy::Pruning;
use crate::fleet::delivery::cluster_reads;
use crate::fleet::simulation::object_name::ObjectName;
use crate::fleet::{Mode, PolicyReach};
use crate::template::Read;
use crate::yaml::Node;
use crate::{map, work};

/// An object that a policy writes or deletes on some clusters.
struct Touch<'a> {
    by: &'a PolicyPlan,
    group: &'a EffectGroup,
    name: &'a ObjectName,
    /// Its name as an object, for a [`Read`].
    object: Node,
}

/// For each policy, the doubts that the plans of the others raise.
pub(super) fn doubts(
    plans: &[PolicyPlan],
    all: &[PolicyVersions],
    fleet: &FleetChange,
) -> Vec<Vec<EffectGroup>> {
    let mut by_kind: BTreeMap<&str, Vec<Touch>> = BTreeMap::new();
    for by in plans {
        let touches = |it: &&EffectGroup| it.kind.is_deletion() || it.kind.is_write();
        for group in by.groups.iter().filter(touches) {
            for name in group.objects() {
                let object = map! {
                    "apiVersion" => name.api_version.as_str(),
                    "kind" => name.kind.as_str(),
                    "metadata" => metadata(name.name.as_str(), name.namespace.as_str()),
                };
                let touch = Touch {
                    by,
                    group,
                    name,
                    object,
                };
                by_kind.entry(&name.kind).or_default().push(touch);
            }
        }
    }
    work::map(all, work::MANY, |versions| match versions.reaches {
        [Some(_), Some(reach)] if !by_kind.is_empty() => doubts_on(reach, &by_kind, fleet),
        _ => Vec::new(),
    })
}

fn doubts_on(
    reach: &PolicyReach,
    by_kind: &BTreeMap<&str, Vec<Touch>>,
    fleet: &FleetChange,
) -> Vec<EffectGroup> {
    let policy = reach.policy;
    let action = match reach.routes.has_enforcing_binding() {
        true => Some(Action::Enforce),
        false => policy.action(),
    };
    if policy.is_disabled() || !policy.is_enforced_under(action) {
        return Vec::new();
    }
    let interests = Interests::of(reach);
    let mut causes: BTreeMap<(&str, String), (&ObjectName, BTreeSet<usize>)> = BTreeMap::new();
    for (kind, touches) in by_kind {
        if !interests.may_include(kind) {
            continue;
        }
        for touch in touches {
            let is_own =
                (&*touch.by.namespace, &*touch.by.name) == (policy.namespace(), policy.name());
            let Some(how) = interests.in_object(touch).filter(|_| !is_own) else {
                continue;
            };
            let is_enforced =
                |at: &usize| matches!(reach.modes[*at], Mode::Enforce | Mode::Undetermined);
            let clusters = Vec::from_iter(touch.group.clusters.iter().copied().filter(is_enforced));
            if !clusters.is_empty() || fleet.clusters.is_none() {
                let cause = causes.entry((how, touch.by.full_name()));
                cause
                    .or_insert((touch.name, BTreeSet::new()))
                    .1
                    .extend(clusters);
            }
        }
    }
    let mut groups = Vec::new();
    for ((how, by), (name, clusters)) in causes {
        let reason = format!(
            "{how} {name}, which {by} changes or deletes. What it then enforces or prunes is not \
             followed."
        );
        groups.push(EffectGroup::new(EffectKind::Undetermined, reason, clusters));
    }
    groups
}

/// What on a cluster a policy goes by, other than the objects that it names.
#[derive(Default)]
struct Interests<'a> {
    reads: Vec<Read>,
    /// The kinds whose labels decide what it prunes or forbids.
    selected_kinds: BTreeSet<&'a str>,
    namespaces: BTreeSet<&'a str>,
}

impl<'a> Interests<'a> {
    fn of(reach: &PolicyReach<'a>) -> Self {
        let mut interests = Self::default();
        for template in reach.policy.templates() {
            interests.reads.extend(cluster_reads(template));
            let Some(policy) = template.as_configuration_policy() else {
                continue;
            };
            let mut deletes = policy.pruning() != Pruning::None;
            for entry in policy.object_templates() {
                deletes |= entry.is_must_not_have();
                if deletes && entry.object_selector().is_some() {
                    interests
                        .selected_kinds
                        .insert(entry.object().object_kind());
                }
                if !entry.is_must_not_have() {
                    interests.namespaces.insert(entry.object().namespace());
                }
            }
            let selector = policy.namespace_selector();
            if deletes && selector.is_some_and(|it| !it.labels().is_empty()) {
                interests.selected_kinds.insert("Namespace");
            }
        }
        interests
    }

    fn may_include(&self, kind: &str) -> bool {
        let reads_it = |read: &Read| read.kind.as_ref().is_none_or(|own| own == kind);
        kind == "Namespace" || self.selected_kinds.contains(kind) || self.reads.iter().any(reads_it)
    }

    /// The start of a sentence that ends with the object, if the policy goes by it.
    fn in_object(&self, touch: &Touch) -> Option<&'static str> {
        let (kind, name) = (touch.name.kind.as_str(), touch.name.name.as_str());
        if touch.group.kind.is_deletion() && kind == "Namespace" && self.namespaces.contains(name) {
            Some("It has objects in")
        } else if touch.group.kind == EffectKind::Relabels && self.selected_kinds.contains(kind) {
            Some("Its selectors go by the labels of")
        } else if self.reads.iter().any(|read| read.may_give(&touch.object)) {
            Some("Its templates may read")
        } else {
            None
        }
    }
}
