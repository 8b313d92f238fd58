//! The state of one policy's templates during a run.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::event::{Uncertainty, Violation};
use super::gate::{Gate, GateState};
use super::live::LiveTemplate;
use super::model::{AFTER, BEFORE, Simulation};
use super::pruning::Settings;
use super::situation::Situation;
use super::states::{Course, States};
use super::targets::Targets;
use super::waking::Wake;
use crate::api::ocm::policy::Policy;
use crate::fleet::compliance::Judgement;
use crate::fleet::delivery::{ReceivedTemplate, ReplicaTemplate};
use crate::fleet::{Known, Undetermined};
use crate::yaml::Text;

/// A policy by its position in the simulation, and one of its slots.
pub(super) type At = (usize, usize);

/// Both versions of a policy, as one cluster gets them.
pub(super) struct Sent<'a> {
    pub policies: [Option<Policy<'a>>; 2],
    pub situation: Situation,
    /// Whether a policy that informs and has a wave counts as perhaps enforced.
    pub follows_rollouts: bool,
}

impl Sent<'_> {
    pub fn template(&self, side: usize, position: usize) -> ReplicaTemplate<'_> {
        let received = self.situation.received[side]
            .as_ref()
            .expect("a slot has a position only in a version that is sent");
        self.template_as(side, position, &received[position])
    }

    /// The same with another result.
    pub fn template_as<'s>(
        &'s self,
        side: usize,
        position: usize,
        received: &'s ReceivedTemplate,
    ) -> ReplicaTemplate<'s> {
        let policy =
            self.policies[side].expect("a slot has a position only in a version that is sent");
        let placings = self.situation.routing.placings;
        // A version that arrives while the policy leaves does so by the old bindings.
        let mut placing = if placings[side].is_absent() {
            placings[BEFORE]
        } else {
            placings[side]
        };
        let is_rolled_out = self.follows_rollouts && policy.wave().is_some();
        if is_rolled_out && placing.is_enforced_by_binding == Ok(false) {
            placing.is_enforced_by_binding = Err(Undetermined::Rollout);
        }
        ReplicaTemplate::new(policy, position, placing, received)
    }

    pub fn is_placed(&self, side: usize) -> bool {
        !self.situation.routing.placings[side].is_absent()
    }
}

pub(super) struct PolicyRun<'a> {
    pub sent: Rc<Sent<'a>>,
    /// Those of the new version come first, in its order.
    pub slots: Vec<Slot<'a>>,
    /// By kind and name.
    pub named: FxHashMap<(Text, Text), usize>,
    /// For each side, whether two templates have one name. The add-on then changes nothing.
    pub repeats_a_name: [bool; 2],
    pub course: Course,
    /// Whether it may have turned Compliant, other than by coming back as it was.
    pub may_improve: bool,
    /// What its dependants last saw of its templates.
    pub published: Vec<Course>,
}

/// What the add-on has done with a template.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Status {
    #[default]
    NotSent,
    Waiting,
    /// It is refused, fails on the hub, or another policy has its name.
    Failed,
    Applied,
}

/// A template of one name, in either version and on the cluster. It goes through these steps:
///
/// 1. `start.rs` sets `status_at_start`, `was_met`, `is_assumed` and `running` from the old version.
/// 2. If the change reaches its policy, `addon.rs` sets `is_synced`, and updates `gate`, `status`
///    and `running`. A version that the cluster does not run yet gets an `arrival`, and is due.
/// 3. `waking.rs` makes it due when an object that it goes by changes, whether or not it is synced.
/// 4. `evaluation.rs` clears `is_due`, `arrival` and `wakes`, and sets `verdict`.
#[derive(Default)]
pub(super) struct Slot<'a> {
    pub kind: Text,
    /// `None` if it is undetermined.
    pub name: Option<Text>,
    /// In each version that has it.
    pub positions: [Option<usize>; 2],
    pub live: Option<LiveTemplate<'a>>,
    pub ignores_pending: bool,
    pub status: Status,
    pub status_at_start: Status,
    pub gate: Gate,
    /// Whether its dependencies were met at the start, and whether that is only assumed.
    pub was_met: bool,
    pub is_assumed: bool,
    pub running: Option<Running>,
    /// The settings that the new version replaced, with the objects that it has let go of since.
    pub replaced: Option<(Settings, Targets)>,
    /// Of the running template.
    pub verdict: States,
    /// What a dependency on the template finds, and what its Policy shows for it.
    pub own: Course,
    pub shown: Course,
    /// On the cluster as it is now, if that has been worked out.
    pub judgement: Option<Judgement>,
    /// Whether the add-on has dealt with the new version.
    pub is_synced: bool,
    pub is_due: bool,
    /// Set from when a version is applied until it is evaluated.
    pub arrival: Option<Arrival>,
    pub wakes: Vec<Wake>,
    /// Whether an object that it checks may have changed in a way that is not known.
    pub is_disturbed: bool,
    /// What its last evaluation has found amiss, if the change is the cause.
    pub violation: Option<Violation>,
    /// How many of its evaluations have changed the cluster, and how often its gate has changed.
    pub rounds: usize,
    pub gate_changes: usize,
}

/// A template on the cluster.
#[derive(Clone)]
pub(super) struct Running {
    /// The side whose version it is; `None` if that is neither.
    pub side: Option<usize>,
    pub settings: Settings,
    /// Why it may not be there.
    pub doubt: Option<Uncertainty>,
    /// Whether it has hub templates that were not resolved. Its controller then does nothing.
    pub is_stuck: bool,
    /// `None` until those of the start are needed.
    pub related: Option<Targets>,
}

/// What ran before a version that has just been applied.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// Whether the old version ran, and whether it was enforced as the new one is.
    pub follows_old: bool,
    pub was_enforced: bool,
    /// Why the old version may not have run where the new one does.
    pub doubt_of_old: Option<Uncertainty>,
}

impl Running {
    pub fn old(settings: Settings) -> Self {
        Self {
            side: Some(BEFORE),
            settings,
            doubt: None,
            is_stuck: false,
            related: None,
        }
    }
}

impl Slot<'_> {
    pub fn key(&self) -> Option<(Text, Text)> {
        Some((self.kind.clone(), self.name.clone()?))
    }

    pub fn doubt(&self) -> Option<Uncertainty> {
        self.running.as_ref()?.doubt
    }

    pub fn is_enforced(&self) -> Known<bool> {
        self.running
            .as_ref()
            .map_or(Ok(false), |it| it.settings.is_enforced)
    }

    pub fn title(&self, sent: &Sent) -> String {
        for side in [AFTER, BEFORE] {
            if let Some(position) = self.positions[side] {
                return sent.template(side, position).title();
            }
        }
        self.live.map(LiveTemplate::title).unwrap_or_default()
    }

    /// What its Policy shows for it while it waits.
    pub fn waiting(&self) -> States {
        if self.ignores_pending {
            States::COMPLIANT
        } else {
            States::PENDING
        }
    }

    /// What a dependency finds of it now, and what its Policy shows.
    pub fn states(&self) -> [States; 2] {
        let may_wait = self.gate.state == GateState::Unknown;
        let own = match &self.running {
            None => States::ABSENT,
            Some(running) if running.doubt.is_some() || may_wait => self.verdict | States::ABSENT,
            Some(_) => self.verdict,
        };
        let mut shown = match self.status {
            Status::NotSent => return [own, States::NONE],
            Status::Waiting => self.waiting(),
            Status::Failed => States::NON_COMPLIANT,
            Status::Applied if self.doubt() == Some(Uncertainty::Namesake) => {
                self.verdict | States::NON_COMPLIANT
            }
            Status::Applied => self.verdict,
        };
        if may_wait {
            shown |= self.waiting();
        }
        [own, shown]
    }

    /// Records verdicts that it may have for a moment.
    pub fn may_turn(&mut self, verdicts: States) {
        self.own.turns |= verdicts;
        self.shown.turns |= verdicts;
    }
}

impl PolicyRun<'_> {
    /// What a dependency on the policy finds on a side, going by its templates.
    pub fn states(&self, side: usize, simulation: &Simulation) -> States {
        let is_placed = self.sent.situation.routing.placings[side].is_placed;
        let mut states = States::of_policy(self.slots.iter().map(|it| it.shown.now));
        // A policy that is known only by its name has no templates to go by.
        if simulation.has_settled && self.slots.is_empty() {
            states = States::JUDGED;
        }
        match is_placed {
            Ok(false) => States::ABSENT,
            Err(_) if !simulation.is_for_any_cluster() => states | States::ABSENT,
            _ => states,
        }
    }

    /// Brings the courses up to date, and says whether its dependants will find anything new.
    pub fn publish(&mut self, simulation: &Simulation) -> bool {
        let (earlier, mut turns) = (self.course, States::NONE);
        for slot in &mut self.slots {
            let [own, shown] = slot.states();
            slot.own.set(own);
            if shown == States::NONE
                && slot.shown.now != shown
                && slot.shown.now != States::COMPLIANT
            {
                // The policy may comply without it.
                slot.shown.turns |= States::COMPLIANT;
            }
            slot.shown.set(shown);
            turns |= slot.shown.turns;
        }
        // The hub's status holds for as long as nothing happens.
        if turns != States::NONE || self.sent.situation.routing.may_move {
            let possible = States::of_policy(self.slots.iter().map(|it| it.shown.ever()));
            self.course.turns |= turns & possible;
            let now = self.states(AFTER, simulation);
            // A template that turns Compliant cannot make a Compliant policy anything else.
            if self.course.now.may_be(now)
                && turns.is_within(States::COMPLIANT)
                && !self.sent.situation.routing.may_move
            {
                self.course.now = now & (self.course.now | turns);
            } else {
                self.course.set(now);
            }
        }
        let own = Vec::from_iter(self.slots.iter().map(|it| it.own));
        std::mem::replace(&mut self.published, own) != self.published || earlier != self.course
    }
}
