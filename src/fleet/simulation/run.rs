//! The order in which things happen on one cluster.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::event::{Event, Happening, Uncertainty};
use super::gate::{Blocker, GateState};
use super::live::Live;
use super::model::{AFTER, Simulation};
use super::object_name::ObjectName;
use super::outside::Outside;
use super::situation::Situation;
use super::slot::{At, PolicyRun, Sent, Slot, Status};
use super::states::States;
use super::target::TargetObject;
use crate::fleet::compliance::Judgement;
use crate::fleet::snapshot::{Changed, Export};

/// A template is removed for certain only if its dependency is unmet once all else has come to rest,
/// so a change of a gate waits for the later stages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Evaluating,
    Opening,
    Closing,
}

/// When a policy is looked at next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    stage: Stage,
    /// A policy that has had its turn waits for all others, so that it is not evaluated after each
    /// of their writes.
    pass: usize,
    rank: usize,
    policy: usize,
}

pub struct Run<'a> {
    pub(super) simulation: &'a Simulation<'a>,
    pub(super) situation_of: &'a mut dyn FnMut(usize) -> Situation,
    pub(super) export: &'a Export,
    /// The export after the certain writes so far.
    pub(super) cluster: Changed<'a>,
    pub(super) live: Live<'a>,
    /// Those that have been looked at.
    pub(super) policies: FxHashMap<usize, PolicyRun<'a>>,
    /// The changed policies that the add-on has yet to see.
    pub(super) arriving: BTreeSet<usize>,
    queue: BTreeSet<Turn>,
    /// The one that is being taken.
    turn: Option<Turn>,
    pub(super) outside: Outside<'a>,
    /// The last object that the present evaluation has changed for certain.
    pub(super) last_changed: Option<ObjectName>,
    /// Each with the object that it is about, whose name may be secret.
    pub(super) events: Vec<(Event, Option<TargetObject>)>,
}

/// What a dry run needs of one template at the start.
pub struct Start {
    pub judgement: Judgement,
    pub gate: GateState,
    pub blocker: Option<Blocker>,
    /// Whether another policy has a template of its name.
    pub has_namesake: bool,
}

impl<'a> Run<'a> {
    /// `situation_of` is asked once for each policy that the run comes to.
    pub fn new(
        simulation: &'a Simulation<'a>,
        export: &'a Export,
        situation_of: &'a mut dyn FnMut(usize) -> Situation,
    ) -> Self {
        Self {
            simulation,
            situation_of,
            export,
            cluster: Changed::new(export),
            live: if simulation.has_settled {
                Live::of(export)
            } else {
                Live::default()
            },
            policies: FxHashMap::default(),
            arriving: BTreeSet::new(),
            queue: BTreeSet::new(),
            turn: None,
            outside: Outside::default(),
            last_changed: None,
            events: Vec::new(),
        }
    }

    /// Has the run begin with a policy.
    pub fn add(&mut self, policy: usize) {
        self.load(policy);
    }

    /// The start of each template of a policy that has been added with its judgements. One that is
    /// enforced will make its writes.
    pub fn take_starts(&mut self, policy: usize) -> Vec<Start> {
        let mut starts = Vec::new();
        for position in 0..self.policies[&policy].slots.len() {
            let at = (policy, position);
            let has_namesake = !self.namesakes(at).is_empty() || self.is_name_taken(at);
            let slot = self.slot_mut(at);
            let judgement = slot.judgement.take().unwrap_or_default();
            if slot.is_enforced() != Ok(false) && !judgement.writes.is_empty() {
                slot.is_due = true;
                slot.judgement = Some(judgement.clone());
            }
            starts.push(Start {
                judgement,
                gate: slot.gate.state,
                blocker: slot.gate.blocker.clone(),
                has_namesake,
            });
        }
        starts
    }

    /// Runs until nothing changes.
    pub fn finish(&mut self) -> Vec<Event> {
        loop {
            if let Some(policy) = self.arriving.pop_first() {
                self.arrive(policy);
                self.enqueue(policy, Stage::Evaluating);
            } else if let Some(turn @ Turn { stage, policy, .. }) = self.queue.pop_first() {
                self.load(policy);
                if self.arriving.is_empty() {
                    self.turn = Some(turn);
                    self.sync(policy, stage);
                } else {
                    self.enqueue(policy, stage);
                }
            } else {
                break;
            }
        }
        let mut policies = Vec::from_iter(self.policies.keys().copied());
        policies.sort_unstable();
        for &policy in &policies {
            self.record_gates(policy);
            self.record_violations(policy);
        }
        self.follow_up_objects(&policies);
        std::mem::take(&mut self.events)
            .into_iter()
            .map(|it| it.0)
            .collect()
    }

    /// What a Policy shows for a template of its new version now.
    pub fn shown(&self, policy: usize, template: usize) -> States {
        self.slot((policy, template)).shown.now
    }

    fn record_gates(&mut self, policy: usize) {
        let sent = self.sent(policy);
        let is_sure = sent.situation.routing.placings[AFTER].is_placed.is_ok()
            || self.simulation.is_for_any_cluster();
        for position in 0..self.policies[&policy].slots.len() {
            let slot = self.slot((policy, position));
            let happening = match (slot.status_at_start, slot.status, &slot.gate.blocker) {
                (Status::Waiting, Status::Applied, _) if slot.gate.state == GateState::Met => {
                    Happening::Starts(slot.title(&sent))
                }
                (Status::Waiting, ..) => continue,
                (_, Status::Waiting, Some(blocker)) => {
                    Happening::Waits(slot.title(&sent), blocker.clone())
                }
                _ => continue,
            };
            self.record(
                (policy, position),
                happening,
                [(!is_sure).then_some(Uncertainty::Placement)],
                None,
            );
        }
    }

    fn record_violations(&mut self, policy: usize) {
        let sent = self.sent(policy);
        for position in 0..self.policies[&policy].slots.len() {
            let slot = self.slot_mut((policy, position));
            if let Some(violation) = slot.violation.take()
                && slot.running.is_some()
                && slot.verdict == States::NON_COMPLIANT
            {
                let (happening, doubt) = (
                    Happening::Violates(slot.title(&sent), violation),
                    slot.doubt(),
                );
                self.record((policy, position), happening, [doubt], None);
            }
        }
    }

    pub(super) fn record(
        &mut self,
        at: At,
        happening: Happening,
        doubts: impl IntoIterator<Item = Option<Uncertainty>>,
        target: Option<&TargetObject>,
    ) {
        let slot = self.policies[&at.0].slots.get(at.1);
        let mut event = Event {
            policy: at.0,
            template: slot.and_then(|it| it.positions[AFTER]),
            happening,
            doubts: Vec::new(),
        };
        for doubt in doubts.into_iter().flatten() {
            if !event.doubts.contains(&doubt) {
                event.doubts.push(doubt);
            }
        }
        self.events.push((event, target.cloned()));
    }

    pub(super) fn enqueue(&mut self, policy: usize, stage: Stage) {
        self.queue.insert(self.next_turn(policy, stage));
    }

    fn next_turn(&self, policy: usize, stage: Stage) -> Turn {
        let rank = self.simulation.ranks[policy];
        let pass = match self.turn.filter(|_| stage == Stage::Evaluating) {
            Some(now) => now.pass + usize::from((rank, policy) <= (now.rank, now.policy)),
            None => 0,
        };
        Turn {
            stage,
            pass,
            rank,
            policy,
        }
    }

    /// Whether a policy waits for a later stage.
    pub(super) fn is_deferred(&self, policy: usize) -> bool {
        let has = |stage| self.queue.contains(&self.next_turn(policy, stage));
        has(Stage::Opening) || has(Stage::Closing)
    }

    pub(super) fn sent(&self, policy: usize) -> Rc<Sent<'a>> {
        self.policies[&policy].sent.clone()
    }

    pub(super) fn policy_mut(&mut self, policy: usize) -> &mut PolicyRun<'a> {
        self.policies.get_mut(&policy).expect("it has been loaded")
    }

    pub(super) fn slot(&self, (policy, position): At) -> &Slot<'a> {
        &self.policies[&policy].slots[position]
    }

    pub(super) fn slot_mut(&mut self, (policy, position): At) -> &mut Slot<'a> {
        &mut self.policy_mut(policy).slots[position]
    }

    /// The slots of other policies that have the kind and the name of one.
    pub(super) fn namesakes(&self, at: At) -> Vec<At> {
        let Some(key) = self.slot(at).key() else {
            return Vec::new();
        };
        let others = self.simulation.namesakes(at.0, &key.0, &key.1).into_iter();
        others
            .filter_map(|it| Some((it, *self.policies.get(&it)?.named.get(&key)?)))
            .collect()
    }
}
