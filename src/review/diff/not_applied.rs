//! What keeps a changed policy from taking effect: a refusal, a name that is taken, or no cluster.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::{EffectGroup, EffectKind};
use super::situation::{FleetChange, PolicyVersions};
use crate::api::admission::hub;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Sources;
use crate::fleet::simulation::{AFTER, BEFORE};
use crate::fleet::{Collision, Fleet, Mode, PolicyReach, TemplateStatus};
use crate::review::preview::cycle;
use crate::yaml::Node;

/// The new objects as the hub holds them, if it refuses an edit and keeps the old version.
pub(super) fn with_refused_edits_undone(
    objects: [&[Node]; 2],
    sides: [&Fleet; 2],
) -> Option<Vec<Node>> {
    let [was_refused, is_refused] = sides.map(|side| {
        let policies = side.policies.iter().filter(|it| it.is_refused());
        let all = policies
            .map(|it| it.policy.0)
            .chain(side.refused.iter().map(|it| it.0));
        FxHashSet::from_iter(all.map(Node::identity))
    });
    if is_refused.is_empty() {
        return None;
    }
    let mut kept = FxHashMap::from_iter(objects[BEFORE].iter().map(|it| (it.identity(), it)));
    kept.retain(|identity, _| is_refused.contains(identity) && !was_refused.contains(identity));
    let held = objects[AFTER]
        .iter()
        .map(|it| *kept.get(&it.identity()).unwrap_or(&it));
    Some(held.cloned().collect())
}

/// A sentence for each refused binding or set and each cycle that the change brings or takes away.
pub(super) fn doubts([before, after]: [&Fleet; 2], sources: &Sources) -> Vec<String> {
    let mut doubts = Vec::new();
    for (own, other, version) in [(after, before, "new"), (before, after, "old")] {
        for (object, error) in &own.refused {
            if !other.refused.iter().any(|(it, _)| it == object) {
                let (identity, why) = (
                    object.identity(),
                    sources.located(error.span, &error.message),
                );
                doubts.push(format!(
                    "The hub refuses the {version} {identity}, and keeps any earlier one: {why}."
                ));
            }
        }
    }
    // Policies that are Compliant already meet each other's dependencies until one is not.
    if let Some(error) = cycle(after)
        && cycle(before).is_none_or(|old| old.message != error.message)
    {
        let why = sources.located(error.span, &error.message);
        doubts.push(format!("Policies may be held back for good: {why}."));
    }
    doubts
}

/// The errors of `check` that the new version has and the old one had not.
pub(super) fn new_refusals(
    old: Option<Policy>,
    new: Option<&PolicyReach>,
    sources: &Sources,
) -> Vec<EffectGroup> {
    let Some(reach) = new.filter(|new| old.is_none_or(|old| old.0 != new.policy.0)) else {
        return Vec::new();
    };
    let mut found = hub::errors(reach.policy.0);
    if let Some(old) = old.filter(|_| !found.is_empty()) {
        let earlier = hub::errors(old.0);
        found.retain(|error| earlier.iter().all(|it| it.message != error.message));
    }
    if found.is_empty() {
        return Vec::new();
    }
    let mut clusters = Vec::from_iter(0..reach.modes.len());
    clusters.retain(|&at| !reach.policy.is_disabled() && !reach.routes.by_bindings(at).is_absent());
    let mut groups = Vec::new();
    for error in found {
        let reason = sources.located(error.span, &error.message);
        groups.push(EffectGroup::new(
            EffectKind::Fails,
            reason,
            clusters.clone(),
        ));
    }
    groups
}

/// Says why an edit to a policy does nothing, so that a gap in the inventory does not go unseen.
pub(super) fn no_cluster(versions: &PolicyVersions, fleet: &FleetChange) -> Option<EffectGroup> {
    let clusters = fleet.clusters?;
    let reach = versions.reaches[AFTER].or(versions.reaches[BEFORE])?;
    let mut modes = versions.reaches.iter().flatten().flat_map(|it| &it.modes);
    if versions.is_sent_as_before() || modes.any(|mode| *mode != Mode::Absent) {
        return None;
    }
    // A refusal has a group of its own.
    if versions.reaches.iter().flatten().any(|it| it.is_refused()) {
        return None;
    }
    let why = reach
        .routes
        .explain_none(&Vec::from_iter(0..clusters.len()));
    Some(EffectGroup::new(
        EffectKind::Unplaced,
        format!("It is sent nowhere: {why}."),
        [],
    ))
}

/// By a policy's full name, the clusters on which it brings a template whose name is taken.
pub(super) fn new_collisions(fleet: &FleetChange) -> BTreeMap<String, Vec<EffectGroup>> {
    let mut groups: BTreeMap<String, Vec<EffectGroup>> = BTreeMap::new();
    let [before, after] = fleet.sides;
    let mut collisions = after.collisions(&Vec::from_iter(0..after.clusters().len()));
    if fleet.clusters.is_none() {
        let key = |side: &Fleet, it: &Collision| {
            let names = it
                .policies
                .iter()
                .map(|&at| side.policies[at].policy.full_name());
            (it.names.clone(), Vec::from_iter(names))
        };
        let earlier =
            FxHashSet::from_iter(before.collisions_on_any().iter().map(|it| key(before, it)));
        collisions = after.collisions_on_any();
        collisions.retain(|it| !earlier.contains(&key(after, it)));
    }
    for collision in collisions {
        // Two within one policy are found as its templates are resolved.
        if collision.policies.len() < 2 {
            continue;
        }
        let policies = Vec::from_iter(collision.policies.iter().map(|&it| &after.policies[it]));
        let names = Vec::from_iter(policies.iter().map(|it| it.policy.full_name()));
        let reason = format!(
            "{} each have a {} named `{}`. Only the one that came first is applied.",
            match &names[..] {
                [first, others @ ..] if others.len() > 4 =>
                    format!("{first} and {} more", others.len()),
                few => few.join(" and "),
            },
            collision.kind,
            collision.shown_name,
        );
        let brings_it = |reach: &PolicyReach, at: usize| {
            let is_it = |it: &TemplateStatus| {
                it.kind == collision.kind
                    && it.name().is_ok_and(|name| collision.names.contains(name))
            };
            reach.is_placed(at) == Ok(true) && reach.templates_on(at).iter().any(is_it)
        };
        for (new, name) in policies.into_iter().zip(names) {
            let old = before.policy(new.policy.namespace(), new.policy.name());
            let mut clusters = collision.clusters.clone();
            clusters.retain(|&at| brings_it(new, at) && !old.is_some_and(|it| brings_it(it, at)));
            if !clusters.is_empty() || fleet.clusters.is_none() {
                let group = EffectGroup::new(EffectKind::Fails, reason.clone(), clusters);
                groups.entry(name).or_default().push(group);
            }
        }
    }
    groups
}
