//! What one template's change to an object does to the others.

use super::event::Happening;
use super::model::{AFTER, BEFORE};
use super::object_name::ObjectName;
use super::run::{Run, Stage};
use super::slot::At;
use super::states::States;
use super::target::TargetObject;
use super::watchers::{Interest, Watcher};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Written,
    /// It is written with other labels, or created.
    Relabelled,
    Deleted,
}

impl Change {
    pub fn bears_on(self, interest: Interest) -> bool {
        match interest {
            Interest::Checks | Interest::Reads => true,
            Interest::Selects => self == Self::Relabelled,
            Interest::HasObjectsIn => self == Self::Deleted,
        }
    }
}

/// Why a template is due.
pub(super) struct Wake {
    interest: Interest,
    change: Change,
    /// As it may be shown.
    object: ObjectName,
    /// The policy that changed it.
    by: usize,
}

impl Run<'_> {
    /// With `is_known`, the cluster has the change, so the others can be evaluated on it.
    pub(super) fn wake_watchers(
        &mut self,
        by: At,
        target: &TargetObject,
        change: Change,
        is_known: bool,
    ) {
        self.disturb_outside(by, target, change);
        // An enforced template may bring a deleted object back.
        let counts = |it: &Watcher| is_known || it.has_effects || change == Change::Deleted;
        for watcher in self.simulation.watchers().of(&target.name, counts) {
            let at = (watcher.policy, watcher.template);
            self.load(at.0);
            let sent = self.sent(at.0);
            // A template sees its own writes when it is evaluated again, but not what it prunes.
            let is_own = at == by && (change != Change::Deleted || !is_known);
            if is_own || !sent.is_placed(AFTER) {
                continue;
            }
            let wake = Wake {
                interest: watcher.interest,
                change,
                object: target.shown(),
                by: by.0,
            };
            let slot = self.slot(at);
            let is_as_before = slot.arrival.is_none() && (slot.is_synced || !self.is_edited(at));
            if self.rests(at) && slot.verdict == States::COMPLIANT && is_as_before {
                continue;
            }
            let slot = self.slot_mut(at);
            // No other kind can be judged on the cluster's objects.
            if is_known && slot.kind == "ConfigurationPolicy" {
                (slot.is_due, slot.judgement) = (true, None);
                let is_like =
                    |it: &Wake| (it.interest, it.change, it.by) == (wake.interest, change, by.0);
                if at != by && !slot.wakes.last().is_some_and(is_like) {
                    slot.wakes.push(wake);
                }
            } else {
                self.doubt_watcher(at, &wake);
            }
            self.enqueue(at.0, Stage::Evaluating);
        }
    }

    /// Whether the new version is not evaluated again once it is Compliant.
    pub(super) fn rests(&self, at: At) -> bool {
        let sent = &self.policies[&at.0].sent;
        let template = self.slot(at).positions[AFTER].map(|it| sent.template(AFTER, it));
        template
            .and_then(|it| it.configuration())
            .is_some_and(|it| it.rests_when_compliant())
    }

    /// What may follow for a template that cannot be evaluated on the change.
    pub(super) fn doubt_watcher(&mut self, at: At, wake: &Wake) {
        let sent = self.sent(at.0);
        let template = sent.template(AFTER, at.1);
        if !wake.change.bears_on(wake.interest) {
            return;
        }
        // Enforcing cannot bring back a namespace or a CRD that another template deletes.
        let is_mending =
            template.is_enforced == Ok(true) && wake.interest != Interest::HasObjectsIn;
        self.policy_mut(at.0).may_improve = true;
        let slot = self.slot_mut(at);
        if !is_mending {
            slot.is_disturbed = true;
            slot.verdict = States::JUDGED;
            slot.may_turn(States::JUDGED);
        } else if wake.interest != Interest::Checks || wake.change == Change::Deleted {
            // Two enforced templates that disagree on an object are a fight, which `check` reports.
            slot.may_turn(States::NON_COMPLIANT);
        }
        let was_there = slot.positions[BEFORE].is_some();
        if wake.interest != Interest::Checks
            && wake.by != at.0
            && template.may_be_enforced()
            && was_there
        {
            self.record(
                at,
                Happening::GoesBy(wake.interest, wake.object.clone(), wake.by),
                [],
                None,
            );
        }
    }
}
