//! What a dependency finds of a policy on a cluster.

use rustc_hash::FxHashSet;

use crate::api::admission::templates;
use crate::fleet::Known;
use crate::fleet::delivery::{Replica, ReplicaTemplate};
use crate::review::diff::situation::{AFTER, BEFORE};
use crate::review::diff::situation::{PolicyVersions, Situation};
use crate::template::Outcome;
use crate::yaml::Text;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Health {
    NoKnownProblem,
    /// It is NonCompliant, as a template fails on the cluster.
    Failing,
    /// The add-on does not apply it, and leaves an earlier version as it is.
    Refused,
    /// The add-on removes it, as it fails on the hub.
    Removed,
}

/// What other policies see of one policy on one cluster.
#[derive(PartialEq, Eq, Hash)]
pub struct TemplateStates {
    pub is_placed: [Known<bool>; 2],
    pub may_move: bool,
    /// For each side and template. It is empty if the policy was not resolved.
    templates: [Vec<(Health, Known<Text>)>; 2],
    /// For each new template, whether the cluster may judge something else than before.
    pub is_changed: Vec<bool>,
}

impl TemplateStates {
    /// Whether its dependants go by its results even where nothing about it changes.
    pub fn needs_results(versions: &PolicyVersions) -> bool {
        versions.reaches.iter().flatten().any(|reach| {
            let is_refused = |it| templates::refusal(it, reach.policy).is_some();
            let names = FxHashSet::from_iter(reach.policy.templates().map(|it| it.object().name()));
            names.len() < reach.policy.templates().count()
                || reach.has_templated_name()
                || reach.policy.templates().any(is_refused)
        })
    }

    pub fn new(versions: &PolicyVersions, situation: &Situation) -> Self {
        let received = situation
            .received
            .each_ref()
            .map(|it| it.as_deref().map_or(&[][..], |it| it));
        let mut is_changed = Vec::new();
        for (position, new) in received[AFTER].iter().enumerate() {
            let written = |side| Some(versions.policy(side)?.templates().nth(position)?.object());
            is_changed.push(
                match (received[BEFORE].get(position).map(|it| &it.hub), &new.hub) {
                    (Some(Outcome::Done(old)), Outcome::Done(new)) => old != new,
                    _ => written(BEFORE) != written(AFTER) || versions.changed_input.is_some(),
                },
            );
        }
        Self {
            is_placed: situation.placings.map(|placing| placing.is_placed),
            may_move: situation.may_move,
            templates: [BEFORE, AFTER].map(|side| {
                let Some((policy, received)) =
                    versions.policy(side).zip(situation.received[side].as_ref())
                else {
                    return Vec::new();
                };
                let replica = Replica::new(policy, situation.placings[side], received);
                let state = |it| (health(&replica, it), it.name().map(Text::from));
                replica.templates.iter().map(state).collect()
            }),
            is_changed,
        }
    }

    pub fn health(&self, side: usize, position: usize) -> Health {
        let known = self.templates[side].get(position);
        known.map_or(Health::NoKnownProblem, |(health, _)| *health)
    }

    /// `None` if the policy was not resolved, in which case the name is as it is written.
    pub fn name(&self, side: usize, position: usize) -> Option<Known<&str>> {
        let (_, name) = self.templates[side].get(position)?;
        Some(name.as_deref().map_err(|why| *why))
    }
}

fn health(replica: &Replica, template: &ReplicaTemplate) -> Health {
    if template.fails_on_hub() {
        Health::Removed
    } else if replica.refusal(template).is_some() {
        Health::Refused
    } else if template.received.failures().is_empty() {
        Health::NoKnownProblem
    } else {
        Health::Failing
    }
}
