//! What a ConfigurationPolicy deletes when it is removed, or when objects stop being related to it.
//!
//! This follows `cleanUpChildObjects` of config-policy-controller (ecf24b4).

use super::addon::{Delivery, delivery};
use super::event::{Cause, Happening, Uncertainty};
use super::live::LiveTemplate;
use super::model::{AFTER, BEFORE};
use super::objects::Presence;
use super::run::Run;
use super::slot::At;
use super::states::States;
use super::target::{Creator, Inclusion, TargetObject};
use super::targets::Targets;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, Pruning};
use crate::fleet::Known;
use crate::fleet::delivery::ReplicaTemplate;
use crate::template::Lookup;

/// All of a template that decides whether it prunes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub is_enforced: Known<bool>,
    pruning: Pruning,
}

/// The doubts of a deletion, of which there may be none.
type Doubts = [Option<Uncertainty>; 2];

impl Settings {
    const HARMLESS: Self = Self {
        is_enforced: Ok(false),
        pruning: Pruning::None,
    };

    pub fn of(template: &ReplicaTemplate) -> Self {
        Self {
            is_enforced: template.is_enforced,
            pruning: template.configuration().map_or(Pruning::None, |_| {
                ConfigurationPolicy(template.known_parts).pruning()
            }),
        }
    }

    pub fn of_live(live: LiveTemplate) -> Self {
        Self {
            is_enforced: Ok(live.is_enforced()),
            pruning: ConfigurationPolicy(live.0).pruning(),
        }
    }

    pub fn is_known(self) -> bool {
        self.is_enforced.is_ok() && self.pruning != Pruning::Unknown
    }

    pub fn prunes(self) -> bool {
        self.is_enforced != Ok(false) && self.pruning != Pruning::None
    }

    /// Those of the two that prune more.
    pub fn stronger(self, other: Self) -> Self {
        if !self.prunes() || (other.prunes() && other.pruning == Pruning::All) {
            other
        } else {
            self
        }
    }

    /// `None` if they leave the object alone.
    fn takes(self, target: &TargetObject, presence: &Presence) -> Option<Doubts> {
        let is_gone = match presence {
            Presence::Absent => target.doubt != Some(Uncertainty::StaleExport),
            Presence::Unknown => target.is_kept_away,
            Presence::Present(_) => false,
        };
        if !self.prunes() || is_gone {
            return None;
        }
        let doubt = match (self.pruning, &target.creator, presence) {
            (Pruning::IfCreated, Creator::Other, _) => return None,
            (Pruning::IfCreated, Creator::Unknown, _)
                if target.is_forbidden || target.is_only_matched =>
            {
                return None;
            }
            (Pruning::IfCreated, Creator::Unknown, _) => Some(Uncertainty::Creator),
            (Pruning::IfCreated, Creator::Template(own), Presence::Present(uid))
                if !uid.is_empty() && own != uid =>
            {
                return None;
            }
            (Pruning::Unknown, ..) => Some(Uncertainty::PruneSetting),
            _ => None,
        };
        Some([
            doubt.or(Uncertainty::of_action(self.is_enforced)),
            target.doubt,
        ])
    }
}

impl Run<'_> {
    /// The add-on removes a template, or may if there is a doubt. With `may_be_updated`, the new
    /// version may get there first.
    pub(super) fn withdraw(
        &mut self,
        at: At,
        cause: Cause,
        doubt: Option<Uncertainty>,
        may_be_updated: bool,
    ) {
        let Some(running) = &self.slot(at).running else {
            return;
        };
        // Its finalizer hangs, so it prunes nothing.
        let settings = if running.is_stuck {
            Settings::HARMLESS
        } else {
            running.settings
        };
        let doubts = [doubt, running.doubt];
        let is_behind = may_be_updated && !self.slot(at).is_synced && self.is_edited(at);
        let other = match &self.slot(at).replaced {
            _ if is_behind => self.new_settings(at),
            Some((settings, _)) if may_be_updated => Some(*settings),
            _ => None,
        };
        let other = other.unwrap_or(settings);
        let keeps = doubts == [None; 2]
            && settings.is_enforced == Ok(true)
            && !matches!(cause, Cause::Waits(_));
        if settings.prunes() || other.prunes() || keeps {
            let mut targets = self.related(at).all.clone();
            let count = targets.len();
            if may_be_updated && let Some((_, dropped)) = &self.slot(at).replaced {
                targets.extend_from_slice(&dropped.all);
            }
            for (position, target) in targets.iter().enumerate() {
                let presence = self.presence(&target.name);
                let own = settings
                    .takes(target, &presence)
                    .filter(|_| position < count);
                let by_pattern = target.pattern.as_ref().map(|it| it.doubt);
                let (more, race) = match (own, other.takes(target, &presence)) {
                    (Some(own), Some(other)) => ([own[0].or(other[0]), own[1]], None),
                    (Some(one), None) | (None, Some(one)) => {
                        (one, Some(Uncertainty::EitherVersion))
                    }
                    (None, None) if keeps => {
                        self.keep(at, target, settings);
                        continue;
                    }
                    (None, None) => continue,
                };
                self.delete(
                    at,
                    target,
                    cause.clone(),
                    &[doubts, more, [by_pattern, race]].concat(),
                );
            }
        }
        if is_behind && doubt.is_none() {
            self.apply_for_a_moment(at, &cause);
        }
        let slot = self.slot_mut(at);
        slot.own.turns |= States::ABSENT;
        if matches!(cause, Cause::MayWait(_)) {
            slot.shown.turns |= slot.waiting();
        }
        if doubt.is_none() {
            self.remove(at);
        }
    }

    pub(super) fn is_edited(&self, at: At) -> bool {
        let sent = &self.policies[&at.0].sent;
        match self.slot(at).positions {
            [Some(old), Some(new)] => {
                let (old, new) = (sent.template(BEFORE, old), sent.template(AFTER, new));
                old.object != new.object || old.is_enforced != new.is_enforced
            }
            [_, new] => new.is_some(),
        }
    }

    /// Those that count if the new version gets to the cluster; `None` if it cannot.
    fn new_settings(&self, at: At) -> Option<Settings> {
        let sent = &self.policies[&at.0].sent;
        let template = sent.template(AFTER, self.slot(at).positions[AFTER]?);
        match delivery(sent, AFTER, &template) {
            Delivery::Ready => Some(Settings::of(&template)),
            Delivery::Refused => None,
            // The add-on looks at the dependencies first.
            _ if sent.is_placed(AFTER) => None,
            Delivery::FailsOnHub | Delivery::Unresolved => Some(Settings::HARMLESS),
        }
    }

    /// What the new version deletes if it is applied and then removed.
    pub(super) fn apply_for_a_moment(&mut self, at: At, cause: &Cause) {
        if self
            .new_settings(at)
            .is_none_or(|it| it.is_enforced == Ok(false))
        {
            return;
        }
        let sent = self.sent(at.0);
        let slot = self.slot(at);
        let old = slot.positions[BEFORE].filter(|_| slot.is_enforced() == Ok(true));
        let forbidden = old
            .map(|it| Targets::of(&sent.template(BEFORE, it)).forbidden())
            .unwrap_or_default();
        for target in Targets::of(&sent.template(AFTER, at.1)).forbidden().all {
            if self.presence(&target.name) != Presence::Absent
                && forbidden.include(&target, false) != Inclusion::All
            {
                self.delete(at, &target, Cause::Forbidden, &[Some(Uncertainty::Moment)]);
            }
        }
        self.prune_for_a_moment(at, cause);
    }

    /// The same for what it prunes, of the objects that the export has and it does not yet manage.
    pub(super) fn prune_for_a_moment(&mut self, at: At, cause: &Cause) {
        let settings = self
            .new_settings(at)
            .filter(|it| it.prunes() && it.pruning != Pruning::IfCreated);
        if settings.is_none() || self.export.is_absent() {
            return;
        }
        for target in Targets::of(&self.sent(at.0).template(AFTER, at.1)).all {
            let is_new = self.related(at).exactly(&target.name).is_none() && !target.is_forbidden;
            if is_new && matches!(self.presence(&target.name), Presence::Present(_)) {
                self.delete(at, &target, cause.clone(), &[Some(Uncertainty::Moment)]);
            }
        }
    }

    /// The template stays, and decides on the objects that it no longer has.
    pub(super) fn prune_dropped(
        &mut self,
        at: At,
        [old, new]: [&Targets; 2],
        is_as_before: bool,
        doubt: Option<Uncertainty>,
    ) {
        let Some(running) = &self.slot(at).running else {
            return;
        };
        let (settings, of_template) = (running.settings, running.doubt.or(doubt));
        let has_other_data = self.policies[&at.0].sent.situation.has_other_data;
        for target in &old.all {
            let (cause, doubt) = match new.include(target, has_other_data) {
                Inclusion::All => continue,
                Inclusion::Unknown(_) if is_as_before => continue,
                // One line stands for all that a raw template may no longer give.
                Inclusion::Unknown(_)
                    if old.is_open_ended() && new.has_pattern_named_as(target) =>
                {
                    continue;
                }
                Inclusion::Unknown(doubt) => (Cause::Dropped, Some(doubt)),
                Inclusion::InAnotherVersion => (Cause::OtherVersion, None),
                Inclusion::None => (Cause::Dropped, None),
            };
            if let Some(more) = settings.takes(target, &self.presence(&target.name)) {
                self.delete(at, target, cause, &[[doubt, of_template], more].concat());
                continue;
            }
            if let Some((_, dropped)) = &mut self.slot_mut(at).replaced {
                dropped.push(target.clone());
            }
            if cause == Cause::Dropped && doubt.is_none() && settings.is_enforced == Ok(true) {
                self.keep(at, target, settings);
            }
        }
    }

    fn keep(&mut self, at: At, target: &TargetObject, settings: Settings) {
        let is_managed = !target.is_forbidden && !target.is_only_matched && target.doubt.is_none();
        if is_managed
            && self.slot(at).kind == "ConfigurationPolicy"
            && self.presence(&target.name) != Presence::Absent
        {
            self.record(
                at,
                Happening::Keeps {
                    object: target.shown(),
                    is_for_its_creator: settings.prunes(),
                },
                [],
                Some(target),
            );
        }
    }
}
