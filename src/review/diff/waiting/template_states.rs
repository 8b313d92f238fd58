//! What a dependency finds of a policy on a cluster.

use crate::fleet::delivery::ReceivedTemplate;
use crate::review::diff::side::{AFTER, BEFORE};
use crate::review::diff::situation::{PolicyVersions, Situation};
use crate::template::Outcome;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Health {
    Unknown,
    /// It is NonCompliant, as a template fails on the cluster.
    Failing,
    /// The add-on removes it, as it fails on the hub.
    Removed,
}

/// What other policies see of one policy on one cluster.
#[derive(PartialEq, Eq, Hash)]
pub struct TemplateStates {
    pub is_placed: [Option<bool>; 2],
    pub may_move: bool,
    /// For each side and template. It is empty if the policy was not resolved.
    health: [Vec<Health>; 2],
    /// For each new template, whether the cluster may judge something else than before.
    pub is_changed: Vec<bool>,
}

impl TemplateStates {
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
            health: received.map(|templates| templates.iter().map(health).collect()),
            is_changed,
        }
    }

    pub fn health(&self, side: usize, position: usize) -> Health {
        let known = self.health[side].get(position);
        known.copied().unwrap_or(Health::Unknown)
    }
}

fn health(template: &ReceivedTemplate) -> Health {
    match template.hub {
        Outcome::Failed(_) => Health::Removed,
        _ if template.failures().is_empty() => Health::Unknown,
        _ => Health::Failing,
    }
}
