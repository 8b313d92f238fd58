//! Whether an object is on the cluster during a run, and what becomes of one that is deleted.

use super::event::{Cause, Deletion, Happening, Uncertainty};
use super::object_name::ObjectName;
use super::run::Run;
use super::slot::{At, Status};
use super::target::{Inclusion, TargetObject};
use super::targets::Targets;
use super::waking::Change;
use crate::template::{Lookup, Miss, ObjectKind};
use crate::yaml::Text;

/// Whether an object is on the cluster.
#[derive(PartialEq)]
pub(super) enum Presence {
    /// With its uid, which may be empty.
    Present(Text),
    Absent,
    Unknown,
}

impl Run<'_> {
    pub(super) fn presence(&self, name: &ObjectName) -> Presence {
        let kind = ObjectKind::new(&name.api_version, &name.kind);
        if self.export.is_absent() || !name.is_one_object() {
            return Presence::Unknown;
        }
        let found = match self.cluster.is_namespaced(kind) {
            Ok(true) if name.namespace.is_empty() => return Presence::Unknown,
            Ok(true) => self.cluster.get(kind, &name.namespace, &name.name),
            Ok(false) => self.cluster.get(kind, "", &name.name),
            Err(miss) => Err(miss),
        };
        match found {
            Ok(Some(stored)) => Presence::Present(stored.object["metadata"]["uid"].text().into()),
            Ok(None) | Err(Miss::NotServed) => Presence::Absent,
            Err(Miss::Undetermined(_)) => Presence::Unknown,
        }
    }

    pub(super) fn delete(
        &mut self,
        at: At,
        target: &TargetObject,
        cause: Cause,
        doubts: &[Option<Uncertainty>],
    ) {
        let is_known = doubts.iter().all(Option::is_none)
            && matches!(self.presence(&target.name), Presence::Present(_));
        let deletion = Deletion {
            object: target.shown(),
            comes_back: cause == Cause::Recreated,
            cause,
        };
        self.record(
            at,
            Happening::Deletes(deletion),
            doubts.iter().copied(),
            Some(target),
        );
        if is_known {
            self.cluster.set(&target.name.identity(), None);
            self.last_changed = Some(target.shown());
        }
        self.wake_watchers(at, target, Change::Deleted, is_known);
    }

    /// Tells which deleted objects come back, and which of those that stay are no longer managed.
    pub(super) fn follow_up_objects(&mut self, policies: &[usize]) {
        if self.events.iter().all(|it| it.1.is_none()) {
            return;
        }
        let (mut managed, mut created) = (Targets::default(), Targets::default());
        for &policy in policies {
            for at in (0..self.policies[&policy].slots.len()).map(|it| (policy, it)) {
                let slot = self.slot(at);
                let creates = slot.status == Status::Applied
                    && slot.is_enforced() == Ok(true)
                    && slot.doubt().is_none()
                    && !self.rests(at);
                for target in self.related(at).all.iter().filter(|it| !it.is_forbidden) {
                    managed.push(target.clone());
                    if creates && !target.is_only_matched && !target.is_selected {
                        created.push(target.clone());
                    }
                }
            }
        }
        let mut events = std::mem::take(&mut self.events);
        let mut namespaces = Vec::new();
        for (event, target) in &mut events {
            if let (Happening::Deletes(deletion), Some(target)) = (&mut event.happening, target) {
                deletion.comes_back |= match self.presence(&target.name) {
                    Presence::Present(_) if event.doubts.is_empty() => true,
                    Presence::Absent if event.doubts.is_empty() => false,
                    _ if !target.name.is_one_object() => false,
                    _ => matches!(
                        created.include(target, false),
                        Inclusion::All | Inclusion::InAnotherVersion
                    ),
                };
                namespaces
                    .extend((target.name.kind == "Namespace").then(|| target.name.name.clone()));
            }
        }
        namespaces.sort_unstable();
        events.retain(|(event, target)| match (&event.happening, target) {
            (Happening::Keeps { .. }, Some(target)) => {
                namespaces.binary_search(&target.name.namespace).is_err()
                    && self.presence(&target.name) != Presence::Absent
                    && managed.include(target, false) != Inclusion::All
            }
            _ => true,
        });
        self.events = events;
    }
}
