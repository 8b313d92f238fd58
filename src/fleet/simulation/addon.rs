//! What the add-on does with the new version of a Policy: which templates it applies and removes.
//!
//! This follows `Reconcile` in `templatesync` of governance-policy-framework-addon (322d55c).

use super::event::{Cause, Deletion, Happening, Uncertainty};
use super::gate::{Blocker, Gate, GateState, Note};
use super::model::{AFTER, BEFORE};
use super::object_name::ObjectName;
use super::pruning::Settings;
use super::run::{Run, Stage};
use super::slot::{Arrival, At, Running, Sent, Status};
use super::states::States;
use super::targets::Targets;
use crate::fleet::delivery::ReplicaTemplate;
use crate::template::Outcome;

/// A gate that changes more often than this is taken to open and close for ever.
pub(super) const MOST_GATE_CHANGES: usize = 16;

pub(super) fn unsteady_gate() -> Gate {
    let blocker = Blocker {
        awaited: "its dependencies".into(),
        wanted: States::NONE,
        found: States::ANY,
        note: Some(Note::Unknown("which switch it on and off in turn".into())),
    };
    Gate {
        state: GateState::Unknown,
        blocker: Some(blocker),
        ..Gate::default()
    }
}

/// What becomes of a template whose dependencies are met.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    Ready,
    /// The cluster keeps any earlier version.
    Refused,
    /// The add-on switches pruning off, and removes it.
    FailsOnHub,
    /// The hub stops at the first template that fails, and sends later ones as they are written.
    Unresolved,
}

pub(super) fn delivery(sent: &Sent, side: usize, template: &ReplicaTemplate) -> Delivery {
    if template.fails_on_hub() {
        let earlier = sent.situation.received[side]
            .iter()
            .flat_map(|it| &it[..template.position]);
        return match earlier
            .into_iter()
            .any(|it| matches!(it.hub, Outcome::Failed(_)))
        {
            true => Delivery::Unresolved,
            false => Delivery::FailsOnHub,
        };
    }
    match sent.policies[side].and_then(|policy| template.refusal(policy)) {
        Some(_) => Delivery::Refused,
        None => Delivery::Ready,
    }
}

impl Run<'_> {
    /// Removes what is no longer sent, before any template is evaluated.
    pub(super) fn arrive(&mut self, policy: usize) {
        let run = self.policy_mut(policy);
        let (sent, count) = (run.sent.clone(), run.slots.len());
        let routing = sent.situation.routing;
        let is_frozen =
            run.repeats_a_name[AFTER] || run.slots.iter().all(|it| it.positions[AFTER].is_none());
        let (cause, doubt) = match routing {
            _ if !sent.is_placed(AFTER) => (Some(Cause::Leaves), None),
            _ if routing.may_leave => (Some(Cause::Leaves), Some(Uncertainty::Placement)),
            _ if routing.is_rebound => (Some(Cause::Rebound), Some(Uncertainty::Order)),
            _ => (None, None),
        };
        if let Some(cause) = cause.as_ref().filter(|_| sent.is_placed(BEFORE)) {
            run.course.turns |= States::ABSENT;
            let is_unknown =
                sent.policies[BEFORE].is_some_and(|it| it.templates().next().is_none());
            if is_unknown && !self.live.covers("ConfigurationPolicy") {
                let deletion = Deletion {
                    object: ObjectName::any(),
                    cause: cause.clone(),
                    comes_back: false,
                };
                self.record(
                    (policy, count),
                    Happening::Deletes(deletion),
                    [Some(Uncertainty::UnknownPolicy)],
                    None,
                );
            }
        }
        for at in (0..count).map(|it| (policy, it)) {
            let slot = self.slot(at);
            // The add-on tells templates apart by their names alone.
            let mut slots = self.policies[&policy].slots.iter();
            let is_listed = slot.positions[AFTER].is_some()
                || (slot.name.is_some()
                    && slots.any(|it| it.positions[AFTER].is_some() && it.name == slot.name));
            if sent.is_placed(AFTER) && !is_listed && !is_frozen {
                self.withdraw(at, Cause::Removed(slot.title(&sent)), None, false);
                self.policy_mut(policy).may_improve = true;
            } else if let Some(cause) = &cause {
                self.withdraw(at, cause.clone(), doubt, !is_frozen);
            }
            let repeats_a_name = self.policies[&policy].repeats_a_name[AFTER];
            let slot = self.slot_mut(at);
            if !sent.is_placed(AFTER) || slot.positions[AFTER].is_none() {
                slot.status = Status::NotSent;
            } else if repeats_a_name {
                slot.status = Status::Failed;
            }
        }
    }

    /// Lets each template of a policy take the steps that the stage allows.
    pub(super) fn sync(&mut self, policy: usize, stage: Stage) {
        let (run, sent) = (&self.policies[&policy], self.sent(policy));
        let is_sent = sent.is_placed(AFTER) && !run.repeats_a_name[AFTER];
        for at in (0..run.slots.len()).map(|it| (policy, it)) {
            if is_sent && self.slot(at).positions[AFTER].is_some() && !self.sync_slot(at, stage) {
                continue;
            }
            while std::mem::take(&mut self.slot_mut(at).is_due) {
                self.evaluate(at);
            }
            // A later template of the policy may wait for this one.
            let slot = self.slot_mut(at);
            slot.own.set(slot.states()[0]);
        }
        let simulation = self.simulation;
        if self.policy_mut(policy).publish(simulation) {
            for &dependant in &simulation.dependants[policy] {
                self.enqueue(dependant, Stage::Evaluating);
            }
        }
    }

    /// Returns whether the stage was the right one.
    fn sync_slot(&mut self, at: At, stage: Stage) -> bool {
        let (slot, mut gate) = (self.slot(at), self.gate_now(at));
        if slot.gate_changes >= MOST_GATE_CHANGES {
            gate = Some(unsteady_gate());
        }
        let is_like = |it: &Gate| {
            it.state == slot.gate.state && (it.lapse.is_none() || slot.gate.lapse.is_some())
        };
        if slot.is_synced && gate.as_ref().is_none_or(is_like) {
            return true;
        }
        let Some(gate) = gate else {
            self.slot_mut(at).is_synced = true;
            if self.slot(at).gate.state != GateState::Unmet {
                self.apply(at, false);
            }
            return true;
        };
        let needed = self.stage_for(at, &gate);
        if needed > stage {
            self.enqueue(at.0, needed);
            return false;
        }
        self.pass_gate(at, gate);
        true
    }

    fn stage_for(&self, at: At, gate: &Gate) -> Stage {
        let waits = self.waits(at, AFTER);
        let mut providers = waits.iter().flat_map(|it| self.simulation.providers(it).0);
        if gate.state != GateState::Met || providers.any(|it| it != at.0 && self.is_deferred(it)) {
            Stage::Closing
        } else if self.slot(at).running.is_none() && !waits.is_empty() {
            Stage::Opening
        } else {
            Stage::Evaluating
        }
    }

    fn pass_gate(&mut self, at: At, gate: Gate) {
        let slot = self.slot(at);
        let (was_running, has_lapsed) = (slot.running.is_some(), slot.gate.lapse.is_some());
        let has_started =
            slot.status_at_start != Status::Applied && slot.status_at_start != Status::Failed;
        match (&gate.blocker, &gate.lapse) {
            (Some(blocker), _) if gate.state == GateState::Unmet => {
                // What was unmet from the first keeps the new version from the cluster.
                let may_arrive = gate.may_open
                    || blocker.note != Some(Note::Conflict) && self.may_have_been_met(at);
                self.withdraw(at, Cause::Waits(blocker.clone()), None, may_arrive);
                if !was_running && gate.may_open {
                    self.apply_for_a_moment(at, &Cause::Waits(blocker.clone()));
                }
                self.disturb_namesakes(at);
            }
            (_, Some(lapse)) if !has_lapsed && was_running && !has_started => {
                let doubt = if gate.state == GateState::Met {
                    Uncertainty::Order
                } else {
                    Uncertainty::Dependency
                };
                self.withdraw(at, Cause::MayWait(lapse.clone()), Some(doubt), true);
            }
            (_, Some(lapse)) if !has_lapsed && has_started && self.may_have_been_met(at) => {
                self.prune_for_a_moment(at, &Cause::MayWait(lapse.clone()));
            }
            _ => {}
        }
        self.policy_mut(at.0).may_improve |= gate.may_release;
        let slot = self.slot_mut(at);
        slot.gate_changes += usize::from(slot.gate.state != gate.state);
        (slot.gate, slot.is_synced) = (gate, true);
        match &slot.gate.blocker {
            // The error goes under another name, so the Policy shows what it showed.
            Some(blocker) if blocker.note == Some(Note::Conflict) && was_running => {
                (slot.status, slot.ignores_pending) =
                    (Status::Waiting, slot.verdict == States::COMPLIANT);
            }
            _ if slot.gate.state == GateState::Unmet => slot.status = Status::Waiting,
            _ => self.apply(at, true),
        }
    }

    /// The add-on removes a template that waits by its name, whichever policy that belongs to.
    fn disturb_namesakes(&mut self, at: At) {
        for other in self.namesakes(at) {
            if self.slot(at).status_at_start != Status::Waiting {
                let cause = Cause::NamesakeWaits(self.simulation.latest(at.0).shown_name());
                self.withdraw(other, cause, Some(Uncertainty::Order), false);
                self.enqueue(other.0, Stage::Evaluating);
            }
        }
    }

    /// Creates or updates a template whose dependencies may be met.
    fn apply(&mut self, at: At, has_new_gate: bool) {
        let sent = self.sent(at.0);
        let template = sent.template(AFTER, at.1);
        let delivery = delivery(&sent, AFTER, &template);
        let slot = self.slot_mut(at);
        slot.ignores_pending = template.written.ignores_pending();
        slot.status = Status::Failed;
        let doubt = match delivery {
            Delivery::Refused => return,
            Delivery::FailsOnHub => return self.remove(at),
            Delivery::Unresolved => {
                slot.verdict = States::NON_COMPLIANT;
                if let Some(running) = &mut slot.running {
                    running.is_stuck = true;
                }
                return;
            }
            Delivery::Ready => match self.doubt_of_applying(at, has_new_gate) {
                Some(doubt) => doubt,
                None => return,
            },
        };
        let arrival = self.arrival(at, &template, has_new_gate, doubt);
        if arrival.is_some() {
            // The related objects go by the old version, so they are needed before it is replaced.
            self.load_related(at);
        }
        let settings = Settings::of(&template);
        let slot = self.slot_mut(at);
        let earlier = slot.running.take();
        if let Some(earlier) = earlier
            .as_ref()
            .filter(|it| it.settings != settings && arrival.is_some())
        {
            slot.replaced = Some((earlier.settings, Targets::default()));
        }
        slot.status = Status::Applied;
        slot.running = Some(match (earlier, arrival) {
            (Some(earlier), None) => Running { doubt, ..earlier },
            (earlier, _) => Running {
                side: Some(AFTER),
                settings,
                doubt,
                is_stuck: false,
                related: Some(earlier.and_then(|it| it.related).unwrap_or_default()),
            },
        });
        if arrival.is_some() {
            (slot.arrival, slot.is_due, slot.judgement) = (arrival, true, None);
        }
    }

    /// Why the template may not be applied; `None` if another policy has its name for certain.
    fn doubt_of_applying(&self, at: At, has_new_gate: bool) -> Option<Option<Uncertainty>> {
        let (slot, routing) = (self.slot(at), self.policies[&at.0].sent.situation.routing);
        let (earlier, mut doubt) = (slot.doubt(), None);
        let is_there = slot.running.is_some() && earlier != Some(Uncertainty::Namesake);
        let namesakes = if is_there {
            Vec::new()
        } else {
            self.namesakes(at)
        };
        for &other in &namesakes {
            let (theirs, is_sent) = (
                self.slot(other),
                self.policies[&other.0].sent.is_placed(AFTER),
            );
            if theirs.running.is_some() && theirs.doubt().is_none() {
                return None;
            } else if theirs.running.is_some()
                || (is_sent && theirs.positions[AFTER].is_some() && !theirs.is_synced)
            {
                doubt = Some(Uncertainty::Namesake);
            }
        }
        let holder = self
            .live
            .named(&slot.kind, slot.name.as_deref().unwrap_or_default());
        if holder.is_some()
            && slot.live.is_none()
            && !is_there
            && namesakes.iter().all(|&it| self.slot(it).live.is_none())
        {
            doubt = Some(Uncertainty::Namesake);
        }
        if routing.placings[AFTER].is_placed.is_err()
            && !self.simulation.is_for_any_cluster()
            && (routing.may_move
                || slot.running.is_none()
                || earlier == Some(Uncertainty::Placement))
        {
            return Some(Some(Uncertainty::Placement));
        }
        if slot.gate.state == GateState::Unknown && (has_new_gate || !slot.is_assumed) {
            let mut waits = self.waits(at, AFTER).iter();
            let waits_for_trouble = waits.any(|it| !it.dependency.wants_compliant());
            doubt = Some(if waits_for_trouble {
                Uncertainty::Trouble
            } else {
                Uncertainty::Dependency
            });
        }
        Some(doubt)
    }

    /// `None` if the cluster runs just this already.
    fn arrival(
        &self,
        at: At,
        new: &ReplicaTemplate,
        has_new_gate: bool,
        doubt: Option<Uncertainty>,
    ) -> Option<Arrival> {
        let (slot, sent) = (self.slot(at), &self.policies[&at.0].sent);
        let routing = sent.situation.routing;
        let mut arrival = Arrival {
            follows_old: false,
            was_enforced: false,
            doubt_of_old: None,
        };
        let Some(running) = &slot.running else {
            return Some(arrival);
        };
        let old = match (running.side, slot.positions[BEFORE]) {
            (Some(AFTER), _) if !running.is_stuck => {
                return (running.doubt.is_some() && doubt.is_none()).then_some(arrival);
            }
            (Some(BEFORE), Some(position))
                if !running.is_stuck && slot.status_at_start == Status::Applied =>
            {
                sent.template(BEFORE, position)
            }
            _ => return Some(arrival),
        };
        arrival.follows_old = true;
        arrival.was_enforced = old.is_enforced == Ok(true)
            || (old.is_enforced == new.is_enforced && !routing.may_move);
        if routing.may_move && routing.placings[BEFORE].is_placed.is_err() && slot.live.is_none() {
            arrival.doubt_of_old = Some(Uncertainty::Placement);
        } else if (has_new_gate && ((slot.is_assumed && slot.gate.may_release) || !slot.was_met))
            || (running.doubt == Some(Uncertainty::Namesake) && doubt.is_none())
        {
            arrival.doubt_of_old = Some(Uncertainty::MayHaveWaited);
        }
        let is_same = old.object == new.object
            && old.is_enforced == new.is_enforced
            && (old.is_enforced.is_ok() || !routing.may_move)
            && !(sent.situation.has_other_data && new.received.hub.doubt().is_some());
        (!is_same || arrival.doubt_of_old.is_some()).then_some(arrival)
    }

    /// Takes a template off the cluster, which lets another of its name be applied.
    pub(super) fn remove(&mut self, at: At) {
        if self.slot_mut(at).running.take().is_none() {
            return;
        }
        for other in self.namesakes(at) {
            self.slot_mut(other).is_synced = false;
            self.enqueue(other.0, Stage::Evaluating);
        }
    }
}
