//! What keeps a changed policy from taking effect: a refusal, a name that is taken, or no cluster.

use std::collections::BTreeMap;

use super::effect::{EffectGroup, EffectKind};
use super::situation::{AFTER, BEFORE};
use super::situation::{FleetChange, PolicyVersions};
use crate::api::admission::hub;
use crate::api::ocm::policy::Policy;
use crate::diagnostic::Sources;
use crate::fleet::{Fleet, Mode, PolicyReach, TemplateStatus};
use crate::yaml::Node;

/// The new objects as the hub holds them, if it refuses an edit to a Policy and keeps the old one.
pub(super) fn with_refused_edits_undone(new: &[Node], sides: [&Fleet; 2]) -> Option<Vec<Node>> {
    if !sides[AFTER].policies.iter().any(PolicyReach::is_refused) {
        return None;
    }
    let kept = |object: &Node| {
        let policy = Policy::of(object)?;
        let [old, new] = sides.map(|side| side.policy(policy.namespace(), policy.name()));
        (new?.is_refused() && !old?.is_refused()).then_some(old?.policy.0.clone())
    };
    Some(Vec::from_iter(
        new.iter().map(|it| kept(it).unwrap_or_else(|| it.clone())),
    ))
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
    if versions.is_untouched() || modes.any(|mode| *mode != Mode::Absent) {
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
    for collision in after.collisions(&Vec::from_iter(0..after.clusters().len())) {
        // Two within one policy are found as its templates are resolved.
        if collision.policies.len() < 2 {
            continue;
        }
        let policies = Vec::from_iter(collision.policies.iter().map(|&it| &after.policies[it]));
        let names = Vec::from_iter(policies.iter().map(|it| it.policy.full_name()));
        let reason = format!(
            "{} each have a {} named `{}`. Only the one that came first is applied.",
            names.join(" and "),
            collision.kind,
            collision.shown_name,
        );
        let brings_it = |reach: &PolicyReach, at: usize| {
            let is_it =
                |it: &TemplateStatus| it.kind == collision.kind && it.name() == Ok(&collision.name);
            reach.is_placed(at) == Ok(true) && reach.templates_on(at).iter().any(is_it)
        };
        for (new, name) in policies.into_iter().zip(names) {
            let old = before.policy(new.policy.namespace(), new.policy.name());
            let mut clusters = collision.clusters.clone();
            clusters.retain(|&at| brings_it(new, at) && !old.is_some_and(|it| brings_it(it, at)));
            if !clusters.is_empty() {
                let group = EffectGroup::new(EffectKind::Fails, reason.clone(), clusters);
                groups.entry(name).or_default().push(group);
            }
        }
    }
    groups
}
