//! The templates that run on a cluster for policies that are not in the sources.
//!
//! They are not evaluated. A change to an object that one goes by makes its verdict unknown, and is
//! reported if that template may then write or prune.

use rustc_hash::FxHashSet;

use super::event::Happening;
use super::live::{LiveTemplate, running_as};
use super::run::{Run, Stage};
use super::slot::At;
use super::target::TargetObject;
use super::waking::Change;
use super::watchers::{Interest, Watchers};
use crate::api::ocm::dependency::Awaited;

#[derive(Default)]
pub(super) struct Outside<'a> {
    /// `None` until something changes. The watchers go by positions among the templates.
    running: Option<(Vec<LiveTemplate<'a>>, Watchers)>,
    /// The kinds and names of those whose objects have changed, and of their Policies.
    disturbed: FxHashSet<(&'a str, &'a str)>,
}

impl Run<'_> {
    pub(super) fn disturb_outside(&mut self, by: At, target: &TargetObject, change: Change) {
        let (templates, watchers) = self.outside.running.get_or_insert_with(|| {
            let templates = self
                .live
                .owned_by_others(self.simulation.replicated_names());
            let watchers = Watchers::of_templates(templates.iter().map(|it| it.0));
            (templates, watchers)
        });
        let mut reached = watchers.of(&target.name, |_| true);
        reached.retain(|it| change.bears_on(it.interest));
        let reached = Vec::from_iter(reached.iter().map(|it| (templates[it.policy], it.interest)));
        for (template, interest) in reached {
            let disturbed = &mut self.outside.disturbed;
            disturbed.insert(("Policy", template.owner()));
            if disturbed.insert((template.0.object_kind(), template.0.name())) {
                for &policy in self.simulation.waiting_for_outside() {
                    self.enqueue(policy, Stage::Evaluating);
                }
            }
            if template.is_enforced() && interest != Interest::Checks {
                self.record(
                    by,
                    Happening::Disturbs(template.title(), target.shown()),
                    [],
                    None,
                );
            }
        }
    }

    pub(super) fn is_disturbed_outside(&self, awaited: Awaited) -> bool {
        let disturbed = &self.outside.disturbed;
        match awaited {
            _ if disturbed.is_empty() => false,
            Awaited::Policy { namespace, name } => {
                disturbed.contains(&("Policy", &*format!("{namespace}.{name}")))
            }
            Awaited::OnCluster { kind, name } => disturbed.contains(&(kind, name)),
            Awaited::Set { .. } => false,
        }
    }

    /// Whether the cluster runs a template of this name for another Policy.
    pub(super) fn is_name_taken(&self, at: At) -> bool {
        let (slot, policy) = (self.slot(at), self.simulation.latest(at.0));
        let holder = slot
            .name
            .as_ref()
            .and_then(|name| running_as(self.export, &slot.kind, name));
        let owner = holder.map_or("", LiveTemplate::owner);
        // Without a namespace, the name of the policy's copy is not known.
        !owner.is_empty() && !policy.namespace().is_empty() && owner != policy.replicated_name()
    }
}
