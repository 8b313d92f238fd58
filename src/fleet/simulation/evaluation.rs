//! One evaluation of a running template: its verdict, its writes and its related objects.
//!
//! This follows `handleObjectTemplates` of config-policy-controller (ecf24b4).

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::event::{Cause, Happening, Uncertainty, Violation};
use super::live::reported_judgement;
use super::model::BEFORE;
use super::object_name::ObjectName;
use super::objects::Presence;
use super::run::Run;
use super::slot::{At, Sent, Slot, Status};
use super::states::States;
use super::target::{Creator, Inclusion, TargetObject};
use super::targets::Targets;
use super::unknown_writes::verdict_once_enforced;
use super::waking::Change;
use crate::fleet::compliance::{Compliance, Judgement, Verb, Write, judge_template, reads_secrets};
use crate::fleet::controller;
use crate::fleet::delivery::{ReplicaTemplate, mentions};
use crate::fleet::snapshot::ClusterView;
use crate::template::{Lookup, Outcome};
use crate::yaml::Text;

/// Templates that agree come to rest within two or three rounds.
pub const MOST_ROUNDS: usize = 12;

/// Whether it may give other objects once the cluster has changed.
fn goes_by_cluster(template: &ReplicaTemplate) -> bool {
    mentions(template.object, "{{")
        || template
            .configuration()
            .is_some_and(|it| it.selects_namespaces())
        || template
            .entries()
            .iter()
            .any(|it| it.object_selector().is_some())
}

/// Whether the export has told all about each of its objects.
fn is_determined(judgement: &Judgement) -> bool {
    let is_open = |compliance| compliance == Compliance::Undetermined;
    judgement.doubts.is_empty()
        && !is_open(judgement.compliance)
        && !judgement.related.iter().any(|it| is_open(it.compliance))
}

impl Slot<'_> {
    /// Takes note if it was Compliant, or if the server refuses what a new version writes. A
    /// template that fails is reported by itself.
    fn note_violation(&mut self, template: &ReplicaTemplate, judgement: Option<&Judgement>) {
        let was_noted = self.violation.take().is_some();
        let Some(judgement) = judgement.filter(|it| it.compliance == Compliance::NonCompliant)
        else {
            return;
        };
        if self.arrival.is_some() && !template.received.failures().is_empty() {
            return;
        }
        let is_new = self.arrival.is_some() || was_noted;
        let refusal = judgement
            .refusal()
            .filter(|_| template.is_enforced == Ok(true));
        if self.own.start == States::COMPLIANT || (is_new && refusal.is_some()) {
            self.violation = Some(Violation {
                is_refused: refusal.is_some(),
                reason: refusal.unwrap_or_else(|| judgement.reason.clone()),
            });
        }
    }
}

impl Run<'_> {
    /// `None` without an export.
    pub(super) fn judge(
        &self,
        template: &ReplicaTemplate,
        side: usize,
        cluster: &(dyn ClusterView + Sync),
    ) -> Option<Judgement> {
        if self.export.is_absent() {
            return None;
        }
        let surroundings = self.simulation.sides[side].surroundings();
        let reported = reported_judgement(template, self.export);
        Some(reported.unwrap_or_else(|| judge_template(template.received, cluster, surroundings)))
    }

    /// The objects that a template would prune now.
    pub(super) fn related(&mut self, at: At) -> &Targets {
        static NONE: LazyLock<Targets> = LazyLock::new(Targets::default);
        self.load_related(at);
        let running = self.slot(at).running.as_ref();
        running.and_then(|it| it.related.as_ref()).unwrap_or(&NONE)
    }

    /// Works out the related objects of the start, unless that has been done.
    pub(super) fn load_related(&mut self, at: At) {
        if self
            .slot(at)
            .running
            .as_ref()
            .is_some_and(|it| it.related.is_none())
        {
            let related = self.related_at_start(at);
            if let Some(running) = &mut self.slot_mut(at).running {
                running.related = Some(related);
            }
        }
    }

    fn related_at_start(&self, at: At) -> Targets {
        let (slot, sent) = (self.slot(at), &self.policies[&at.0].sent);
        let old = slot.positions[BEFORE].map(|it| sent.template(BEFORE, it));
        let old = old.filter(|it| it.configuration().is_some());
        let live = slot.live.filter(|it| !it.0["status"].is_empty());
        let mut written = old.as_ref().map(Targets::of).unwrap_or_default();
        let was_enforced = self.simulation.has_settled && slot.is_enforced() == Ok(true);
        let is_healthy = !written.has_failed && slot.status_at_start == Status::Applied;
        let Some(live) = live else {
            let Some(old) = old else {
                return written;
            };
            let has_failed = slot.status_at_start == Status::Failed
                || matches!(old.received.managed, Outcome::Failed(_));
            if has_failed && self.simulation.has_settled {
                return Targets::of_earlier_version(&old);
            }
            if written.has_patterns() {
                written = written
                    .narrowed_by(self.judge(&old, BEFORE, self.export).filter(is_determined));
            }
            // An entry that fails forgets its object, and the hub's status does not say which does.
            let mut may_fail = FxHashSet::default();
            if slot.own.start == States::NON_COMPLIANT && old.received.managed_doubt().is_some() {
                let templated = old.entries().into_iter().filter(|it| mentions(it.0, "{{"));
                may_fail.extend(templated.map(|it| ObjectName::of(it.object())));
            }
            for target in written.all.iter_mut().filter(|_| was_enforced) {
                if may_fail.contains(&target.name) {
                    target.doubt = Some(Uncertainty::Template);
                }
                target.is_kept_away = target.is_deleted_if_found();
                if !target.is_forbidden
                    && !target.is_only_matched
                    && target.name.is_absent_from(self.export)
                {
                    target.doubt = Some(Uncertainty::StaleExport);
                }
            }
            return written;
        };
        let mut related = live.related();
        // A name that a template made of a Secret is not marked in the status.
        let reads_secrets = old
            .as_ref()
            .is_some_and(|it| reads_secrets(it.written.object()));
        for target in &mut related.all {
            target.is_kept_away = target.is_forbidden;
            match written.exactly(&target.name) {
                // It was missing while the template informed, and enforcing has created it since.
                Some(own)
                    if target.is_forbidden
                        && !own.is_forbidden
                        && was_enforced
                        && !live.is_enforced() =>
                {
                    *target = TargetObject {
                        doubt: Some(Uncertainty::StaleExport),
                        ..own.clone()
                    };
                }
                Some(own) => {
                    (target.is_secret, target.is_selected) = (own.is_secret, own.is_selected)
                }
                None => target.is_secret = reads_secrets,
            }
        }
        for mut target in written.all.into_iter().filter(|_| is_healthy) {
            if target.pattern.is_none()
                && !target.is_forbidden
                && related.exactly(&target.name).is_none()
            {
                target.doubt = Some(Uncertainty::StaleExport);
                related.push(target);
            }
        }
        related
    }

    pub(super) fn evaluate(&mut self, at: At) {
        let (sent, slot) = (self.sent(at.0), self.slot(at));
        let running = slot
            .running
            .as_ref()
            .filter(|it| !it.is_stuck && slot.rounds <= MOST_ROUNDS);
        let Some((side, position)) =
            running.and_then(|it| Some((it.side?, slot.positions[it.side?]?)))
        else {
            return;
        };
        let mut template = sent.template(side, position);
        let mut again = None;
        if !self.cluster.is_unchanged() && goes_by_cluster(&template) {
            let surroundings = self.simulation.sides[side].surroundings();
            again = template
                .received
                .again(template.written.object(), &self.cluster, surroundings);
        }
        if let Some(received) = &again {
            template = sent.template_as(side, position, received);
        }
        let kept = self.slot_mut(at).judgement.take();
        let judgement = kept.or_else(|| self.judge(&template, side, &self.cluster));
        let is_determined = judgement.as_ref().is_some_and(is_determined);
        // The related objects of the start are needed before the writes change the cluster.
        self.load_related(at);
        self.policy_mut(at.0).may_improve = true;

        self.last_changed = None;
        let mut created = FxHashMap::default();
        let enforced = judgement.as_ref().filter(|_| template.may_be_enforced());
        let writes = enforced.map_or(&[][..], |it| &it.writes);
        for (index, write) in writes.iter().enumerate() {
            if write.refusal.is_none() {
                created.extend(self.send(at, write, writes.get(index + 1)));
            }
        }
        let sends_any = writes.iter().any(|it| it.refusal.is_none());
        let has_written = self.last_changed.is_some();
        self.settle_verdict(at, &template, judgement.as_ref(), sends_any);
        self.slot_mut(at)
            .note_violation(&template, judgement.as_ref());
        if !is_determined {
            self.suppose_writes(at, &sent, &template);
        }
        self.relate(
            at,
            &sent,
            &template,
            (judgement.filter(|_| is_determined), created),
        );

        let changed = self.last_changed.take();
        let slot = self.slot_mut(at);
        slot.arrival = None;
        let wakes = std::mem::take(&mut slot.wakes);
        if let Some(object) = changed {
            slot.rounds += 1;
            slot.is_due |= has_written || goes_by_cluster(&template);
            if slot.rounds > MOST_ROUNDS {
                slot.verdict = States::JUDGED;
                self.record(
                    at,
                    Happening::NeverSettles(template.title(), object),
                    [],
                    None,
                );
            }
        }
        for wake in wakes.into_iter().filter(|_| !is_determined) {
            self.doubt_watcher(at, &wake);
        }
    }

    /// Makes one write. The result has an object that it has created, with its uid.
    fn send(&mut self, at: At, write: &Write, next: Option<&Write>) -> Option<(ObjectName, Text)> {
        let slot = self.slot(at);
        let target = TargetObject::shown_as(&write.subject, &write.target);
        let doubts = [slot.doubt(), Uncertainty::of_action(slot.is_enforced())];
        let differs = write.is_doubtful.then_some(Uncertainty::Differs);
        let Some(request) = &write.object else {
            let creation = next.filter(|it| it.verb == Verb::Create && it.target == write.target);
            let cause = creation.map_or(Cause::Forbidden, |it| {
                Cause::of_recreation(it.refusal.clone())
            });
            self.delete(at, &target, cause, &[doubts[0], doubts[1], differs]);
            return None;
        };
        let mut object = controller::stored(request, write.before.as_ref());
        let is_there = self.presence(&target.name) != Presence::Absent;
        // An object is still there for its creation if the deletion before that is in doubt.
        if write.before.as_ref() == Some(&object) || (write.verb == Verb::Create && is_there) {
            return None;
        }
        if write.may_recreate {
            self.delete(
                at,
                &target,
                Cause::of_recreation(write.refusal_of_new.clone()),
                &[Some(Uncertainty::Immutable), doubts[0], doubts[1]],
            );
        }
        self.record(
            at,
            Happening::Writes(Box::new(write.clone())),
            [doubts[0], doubts[1], differs],
            None,
        );
        let is_known = doubts == [None; 2] && !write.is_doubtful;
        let change = match &write.before {
            Some(before) if before.labels() == object.labels() => Change::Written,
            _ => Change::Relabelled,
        };
        let uid = Text::from(format!(
            "created-{}-{}-{}",
            at.0,
            at.1,
            self.slot(at).rounds
        ));
        if write.verb == Verb::Create {
            object = object.with_path(&["metadata", "uid"], &uid);
        }
        if is_known {
            self.cluster.set(&write.target, Some(object));
            self.last_changed = Some(target.shown());
        }
        self.wake_watchers(at, &target, change, is_known);
        (is_known && write.verb == Verb::Create).then_some((target.name, uid))
    }

    fn settle_verdict(
        &mut self,
        at: At,
        template: &ReplicaTemplate,
        judgement: Option<&Judgement>,
        writes: bool,
    ) {
        let sent = self.sent(at.0);
        let is_due_again = self.last_changed.is_some();
        let slot = self.slot_mut(at);
        // Only its own controller gives an object its status, and some time after the write.
        let awaits_status = (slot.rounds > 0 || !slot.wakes.is_empty())
            && template
                .entries()
                .iter()
                .any(|it| !it.object()["status"].is_null());
        let is_mending = template.is_enforced == Ok(true);
        slot.verdict = match judgement.map(|it| it.compliance) {
            _ if !template.received.failures().is_empty() => States::NON_COMPLIANT,
            _ if writes => {
                slot.may_turn(States::NON_COMPLIANT);
                if is_mending && !is_due_again {
                    verdict_once_enforced(template)
                } else {
                    States::JUDGED
                }
            }
            Some(Compliance::Compliant) if !slot.is_disturbed || is_mending => States::COMPLIANT,
            Some(Compliance::NonCompliant) if !slot.is_disturbed && !awaits_status => {
                States::NON_COMPLIANT
            }
            Some(Compliance::Compliant | Compliance::NonCompliant) => States::JUDGED,
            _ => return slot.suppose_verdict(&sent, template),
        };
    }

    /// Replaces the related objects, and prunes those that are no longer among them.
    fn relate(
        &mut self,
        at: At,
        sent: &Sent,
        template: &ReplicaTemplate,
        (judgement, created): (Option<Judgement>, FxHashMap<ObjectName, Text>),
    ) {
        // A raw template that fails keeps all, and prunes them later.
        if template.configuration().is_none()
            || matches!(template.received.managed, Outcome::Failed(_))
        {
            return;
        }
        let old = self
            .slot_mut(at)
            .running
            .as_mut()
            .and_then(|it| it.related.take())
            .unwrap_or_default();
        let mut new = Targets::of(template).narrowed_by(judgement);
        for target in &mut new.all {
            target.is_kept_away = target.is_deleted_if_found() && template.is_enforced == Ok(true);
            target.creator = match (created.get(&target.name), old.exactly(&target.name)) {
                (Some(uid), _) => Creator::Template(uid.clone()),
                (None, Some(earlier)) => earlier.creator.clone(),
                (None, None) if matches!(self.presence(&target.name), Presence::Present(_)) => {
                    Creator::Other
                }
                (None, None) => Creator::Unknown,
            };
        }
        if !new.has_failed {
            // The export may name objects that the text of both versions leaves open in the same way.
            let has_other_data = sent.situation.has_other_data;
            let written = self.slot(at).positions[BEFORE].filter(|_| new.has_patterns());
            let is_as_before = written.is_some_and(|position| {
                let written = Targets::of(&sent.template(BEFORE, position));
                !written.has_failed
                    && written
                        .all
                        .iter()
                        .all(|it| new.include(it, has_other_data) == Inclusion::All)
            });
            let may_fail = self.may_newly_fail(at, sent, template);
            self.prune_dropped(
                at,
                [&old, &new],
                is_as_before,
                may_fail.then_some(Uncertainty::Failure),
            );
            for target in old
                .all
                .into_iter()
                .filter(|it| is_as_before && it.pattern.is_none())
            {
                if matches!(new.include(&target, has_other_data), Inclusion::Unknown(_)) {
                    new.push(target);
                }
            }
        }
        if let Some(running) = &mut self.slot_mut(at).running {
            running.related = Some(new);
        }
    }
}
