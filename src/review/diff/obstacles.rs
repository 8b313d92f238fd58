//! What keeps a changed policy from taking effect: a refusal, a name that is taken, or no cluster.

use std::collections::BTreeMap;

use super::effect::{EffectGroup, EffectKind};
use super::side::{AFTER, BEFORE};
use super::situation::{FleetChange, PolicyVersions};
use crate::diagnostic::Sources;
use crate::fleet::placement::{self, Outcome};
use crate::review::check::refusals;

/// The errors of `check` that the new version has and the old one had not.
pub(super) fn new_refusals(versions: &PolicyVersions, sources: &Sources) -> Vec<EffectGroup> {
    let Some(reach) = versions.reaches[AFTER].filter(|_| versions.is_edited) else {
        return Vec::new();
    };
    let mut found = refusals(reach.policy.0);
    if let Some(old) = versions.policy(BEFORE).filter(|_| !found.is_empty()) {
        let earlier = refusals(old.0);
        found.retain(|error| earlier.iter().all(|it| it.message != error.message));
    }
    let outcomes = reach.outcomes.iter().enumerate();
    let clusters = outcomes.filter_map(|(at, it)| (*it != Outcome::Absent).then_some(at));
    let clusters = Vec::from_iter(clusters);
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
    let mut outcomes = versions
        .reaches
        .iter()
        .flatten()
        .flat_map(|it| &it.outcomes);
    if versions.is_untouched() || outcomes.any(|outcome| *outcome != Outcome::Absent) {
        return None;
    }
    let why = reach.explain_none(clusters, &Vec::from_iter(0..clusters.len()));
    Some(EffectGroup::new(
        EffectKind::Unplaced,
        format!("It is sent nowhere: {why}."),
        [],
    ))
}

/// By a policy's full name, the clusters on which it brings a template whose name is taken.
pub(super) fn new_collisions(fleet: &FleetChange) -> BTreeMap<String, Vec<EffectGroup>> {
    let mut groups: BTreeMap<String, Vec<EffectGroup>> = BTreeMap::new();
    for collision in placement::collisions(&fleet.sides[AFTER].preview) {
        // Two within one policy are found on each cluster, with their hub templates resolved.
        if collision.policies.len() < 2 {
            continue;
        }
        let (kind, name) = (&collision.kind, &collision.name);
        let reason = format!(
            "{} each have a {kind} named `{name}`. Only the one that came first is applied.",
            collision.policies.join(" and "),
        );
        for policy in &collision.policies {
            let brings_it = |side: usize, cluster: usize| {
                let (namespace, own_name) = policy.split_once('/').unwrap_or_default();
                let reach = fleet.sides[side].preview.policy(namespace, own_name);
                reach.is_some_and(|reach| {
                    let mut objects = reach.policy.templates().map(|it| it.object());
                    reach.outcomes[cluster].is_present()
                        && objects.any(|it| it.object_kind() == kind && it.name() == name)
                })
            };
            let mut clusters = collision.clusters.clone();
            clusters.retain(|&at| brings_it(AFTER, at) && !brings_it(BEFORE, at));
            if !clusters.is_empty() {
                let group = EffectGroup::new(EffectKind::Fails, reason.clone(), clusters);
                groups.entry(policy.clone()).or_default().push(group);
            }
        }
    }
    groups
}
