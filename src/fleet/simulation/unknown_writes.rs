//! What a new version does to the objects that no export has, going by how it differs from the old.

use rustc_hash::FxHashSet;

use super::event::{Cause, Uncertainty};
use super::live::judged_part;
use super::model::BEFORE;
use super::object_name::{ANY, ObjectName, entries_by_object};
use super::objects::Presence;
use super::run::Run;
use super::slot::{At, Sent, Slot};
use super::states::States;
use super::target::{Inclusion, TargetObject};
use super::targets::Targets;
use super::waking::Change;
use crate::api::admission::writes::KindSchema;
use crate::api::kube::scope;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::fleet::controller::refusal_of_creation;
use crate::fleet::delivery::ReplicaTemplate;
use crate::fleet::delivery::is_unresolved;
use crate::template::{Lookup, Miss, ObjectKind};

/// The controller writes neither a status nor an object that it cannot name.
pub(super) fn verdict_once_enforced(template: &ReplicaTemplate) -> States {
    let can_mend =
        |entry: &ObjectTemplate| entry.is_written() && entry.object()["status"].is_null();
    if template.configuration().is_some() && template.entries().iter().all(can_mend) {
        States::COMPLIANT
    } else {
        States::JUDGED
    }
}

/// Whether the new version may ask for something that the old did not.
fn asks_for_more(old: &ReplicaTemplate, new: &ReplicaTemplate, has_other_data: bool) -> bool {
    let around = |it: &ReplicaTemplate| {
        let spec = judged_part(it.known_parts).without("object-templates");
        let idle = ["pruneObjectBehavior", "evaluationInterval", "customMessage"];
        spec.filtered(|entry| !idle.contains(&&*entry.key))
    };
    if around(old) != around(new) || (has_other_data && new.received.hub.doubt().is_some()) {
        return true;
    }
    !new_entries(Some(old), new).is_empty()
}

fn takes_selected_namespace(entry: ObjectTemplate) -> bool {
    let object = entry.object();
    object.namespace().is_empty() && !scope::is_cluster_scoped(object.group(), object.object_kind())
}

/// The entries that the old version lacks, or may have in fewer namespaces, each with whether its object keeps its labels.
fn new_entries<'a>(
    old: Option<&ReplicaTemplate>,
    new: &ReplicaTemplate<'a>,
) -> Vec<(ObjectTemplate<'a>, bool)> {
    let before = old.map(entries_by_object).unwrap_or_default();
    let may_select_more = match [old, Some(new)].map(|it| it?.configuration()?.namespace_selector())
    {
        [Some(old), Some(new)] => !old.covers(new),
        [None, new] => new.is_some(),
        [_, None] => false,
    };
    let mut entries = Vec::new();
    for entry in new.entries() {
        let earlier = before
            .get(&ObjectName::of(entry.object()))
            .map_or(&[][..], Vec::as_slice);
        let labels = entry.object().labels();
        if earlier.iter().all(|it| it.0 != entry.0) {
            let keeps_labels = earlier.iter().any(|it| it.object().labels() == labels);
            entries.push((
                entry,
                keeps_labels || (earlier.is_empty() && labels.is_empty()),
            ));
        } else if may_select_more && takes_selected_namespace(entry) {
            entries.push((entry, labels.is_empty()));
        }
    }
    entries
}

impl Slot<'_> {
    fn old<'s>(&self, sent: &'s Sent) -> Option<ReplicaTemplate<'s>> {
        let position =
            self.positions[BEFORE].filter(|_| self.arrival.is_some_and(|it| it.follows_old));
        Some(sent.template(BEFORE, position?))
    }

    pub(super) fn suppose_verdict(&mut self, sent: &Sent, new: &ReplicaTemplate) {
        let old = self.old(sent);
        let is_other = match &old {
            Some(old) => asks_for_more(old, new, sent.situation.has_other_data),
            None => self.arrival.is_some(),
        };
        let mended = if new.is_enforced == Ok(true) {
            verdict_once_enforced(new)
        } else {
            States::JUDGED
        };
        let was_failing = old
            .as_ref()
            .is_some_and(|it| !it.received.failures().is_empty());
        let asks_for_less = old
            .as_ref()
            .is_some_and(|it| it.entries().len() != new.entries().len());
        let is_newly_enforced =
            old.is_some_and(|it| it.is_enforced != new.is_enforced) && new.may_be_enforced();
        if is_other || was_failing {
            self.verdict = mended;
            self.may_turn(States::JUDGED);
        } else if (asks_for_less || is_newly_enforced || self.rounds > 0)
            && self.verdict != States::COMPLIANT
        {
            self.verdict = mended;
            self.may_turn(States::COMPLIANT);
        }
    }
}

impl Run<'_> {
    /// Whether it has a new action whose result is not known, or a new kind that may not be served.
    pub(super) fn may_newly_fail(&self, at: At, sent: &Sent, new: &ReplicaTemplate) -> bool {
        let Some(old) = self.slot(at).old(sent) else {
            return false;
        };
        let kinds = FxHashSet::from_iter(
            old.entries()
                .into_iter()
                .map(|it| it.object().object_kind()),
        );
        let may_be_unserved = |entry: &ObjectTemplate| {
            let kind = ObjectKind::new(entry.object().api_version(), entry.object().object_kind());
            !kinds.contains(kind.kind)
                && matches!(self.export.is_namespaced(kind), Err(Miss::Undetermined(_)))
        };
        new.has_open_actions_beyond(&old) || new.entries().iter().any(may_be_unserved)
    }

    pub(super) fn suppose_writes(&mut self, at: At, sent: &Sent, new: &ReplicaTemplate) {
        let slot = self.slot(at);
        let Some(arrival) = slot.arrival.filter(|_| new.may_be_enforced()) else {
            return;
        };
        let old = slot.old(sent).filter(|_| arrival.was_enforced);
        let doubts = [slot.doubt(), Uncertainty::of_action(new.is_enforced)];
        let forbidden = old
            .as_ref()
            .map(|it| Targets::of(it).forbidden())
            .unwrap_or_default();
        for target in Targets::of(new).forbidden().all {
            let presence = self.presence(&target.name);
            if presence == Presence::Absent
                || (presence != Presence::Unknown && target.pattern.is_none())
            {
                continue;
            }
            let doubt = match forbidden.include(&target, sent.situation.has_other_data) {
                Inclusion::All | Inclusion::InAnotherVersion if arrival.doubt_of_old.is_none() => {
                    continue;
                }
                Inclusion::All | Inclusion::InAnotherVersion => arrival.doubt_of_old,
                Inclusion::Unknown(doubt) => Some(doubt),
                Inclusion::None => None,
            };
            self.delete(
                at,
                &target,
                Cause::Forbidden,
                &[doubt, doubts[0], doubts[1]],
            );
        }
        for (entry, keeps_labels) in new_entries(old.as_ref(), new) {
            let mut target = TargetObject::of(entry.object());
            if takes_selected_namespace(entry)
                && new
                    .configuration()
                    .is_some_and(|it| it.selects_namespaces())
            {
                target.name.namespace = ANY.into();
            }
            if entry.is_must_not_have()
                || !entry.is_written()
                || self.presence(&target.name) != Presence::Unknown
            {
                continue;
            }
            if entry.may_recreate() {
                let object = entry.object();
                let schema = KindSchema::of(object, None).filter(|_| !object.any(&is_unresolved));
                let refusal = schema.and_then(|it| refusal_of_creation(object, Some(it), true));
                self.delete(
                    at,
                    &target,
                    Cause::of_recreation(refusal.map(|it| it.reason(object, false))),
                    &[Some(Uncertainty::Differs), doubts[0], doubts[1]],
                );
            }
            let change = if keeps_labels {
                Change::Written
            } else {
                Change::Relabelled
            };
            self.wake_watchers(at, &target, change, false);
        }
    }
}
