//! The state of a policy at the start of a run, from the best that is known.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::addon::{Delivery, MOST_GATE_CHANGES, delivery, unsteady_gate};
use super::event::Uncertainty;
use super::gate::{Gate, GateState};
use super::live::LiveTemplate;
use super::model::{AFTER, BEFORE};
use super::pruning::Settings;
use super::run::Run;
use super::slot::{At, PolicyRun, Running, Sent, Slot, Status};
use super::states::{Course, States};
use super::unknown_writes::verdict_once_enforced;
use crate::fleet::compliance::Compliance;
use crate::fleet::delivery::Replica;
use crate::template::Lookup;
use crate::yaml::Text;

/// What is known of a template at the start, apart from its dependencies.
struct Facts {
    /// Whether the export or the hub shows that they are met, or that they are not.
    gate: Option<GateState>,
    /// Whether the export would have it if it were applied, and does not.
    is_lacking: bool,
    /// Whether the hub shows that some template of the policy waits.
    may_wait: bool,
    status: Status,
    /// What is on the cluster unless it waits.
    running: Option<Running>,
    doubt: Option<Uncertainty>,
    verdict: States,
}

impl<'a> Run<'a> {
    /// Makes sure that a policy has its state, and so has all that this goes by.
    pub(super) fn load(&mut self, policy: usize) {
        let (mut next, mut added) = (vec![policy], Vec::new());
        while let Some(policy) = next.pop() {
            if self.policies.contains_key(&policy) {
                continue;
            }
            let run = self.policy_run(policy);
            for side in [BEFORE, AFTER]
                .into_iter()
                .filter(|&it| run.sent.is_placed(it))
            {
                for wait in self.simulation.waits(policy, side).iter().flatten() {
                    next.extend(self.simulation.providers(wait).0);
                }
            }
            for (kind, name) in run.slots.iter().filter_map(Slot::key) {
                next.extend(self.simulation.namesakes(policy, &kind, &name));
            }
            if run.sent.situation.is_touched {
                self.arriving.insert(policy);
            }
            self.policies.insert(policy, run);
            added.push(policy);
        }
        if !added.is_empty() {
            self.settle_start(&added);
        }
    }

    fn policy_run(&mut self, policy: usize) -> PolicyRun<'a> {
        let mut situation = (self.situation_of)(policy);
        let mut judgements = std::mem::take(&mut situation.judgements).into_iter();
        let policies = [BEFORE, AFTER].map(|side| self.simulation.policy(policy, side));
        let sent = Rc::new(Sent {
            policies,
            situation,
            follows_rollouts: self.simulation.has_settled,
        });
        let mut run = PolicyRun {
            sent: sent.clone(),
            slots: Vec::new(),
            named: FxHashMap::default(),
            repeats_a_name: [false; 2],
            course: Course::default(),
            may_improve: sent.situation.routing.may_move,
            published: Vec::new(),
        };
        let mut by_text: FxHashMap<(&str, &str), Vec<usize>> = FxHashMap::default();
        for side in [AFTER, BEFORE] {
            let (Some(version), Some(received)) = (policies[side], &sent.situation.received[side])
            else {
                continue;
            };
            let replica = Replica::new(version, sent.situation.routing.placings[side], received);
            run.repeats_a_name[side] = replica.repeated_name().is_some();
            for template in &replica.templates {
                let (kind, count) = (template.object.object_kind(), run.slots.len());
                let alike = by_text
                    .entry((kind, template.name().unwrap_or(template.object.name())))
                    .or_default();
                let free = alike
                    .iter()
                    .find(|&&it| run.slots[it].positions[side].is_none());
                let position = free.copied().unwrap_or(count);
                if position == count {
                    alike.push(position);
                    run.add(kind, template.name().ok());
                }
                let slot = &mut run.slots[position];
                slot.positions[side] = Some(template.position);
                if side == BEFORE || slot.positions[BEFORE].is_none() {
                    slot.ignores_pending = template.written.ignores_pending();
                }
                if side == BEFORE {
                    slot.judgement = judgements.next();
                }
            }
        }
        if sent.situation.routing.is_ever_placed() {
            self.add_live(policy, &mut run);
        }
        run
    }

    fn add_live(&self, policy: usize, run: &mut PolicyRun<'a>) {
        // Templates outlive a version that has none, or that repeats a name.
        let has_own = !run.repeats_a_name[BEFORE]
            && run.slots.iter().any(|it| it.positions[BEFORE].is_some());
        let owner = self.simulation.latest(policy).replicated_name();
        for &live in self.live.owned_by(&owner) {
            let (kind, name) = (live.0.object_kind(), live.0.name());
            let position = match run.named.get(&(kind.into(), name.into())) {
                Some(&position) => position,
                None if has_own || !run.sent.is_placed(BEFORE) => continue,
                None => run.add(kind, Some(name)),
            };
            run.slots[position].live = Some(live);
        }
    }

    /// Follows the dependencies of some policies until none changes.
    fn settle_start(&mut self, policies: &[usize]) {
        let simulation = self.simulation;
        let mut all_facts = FxHashMap::default();
        // On a cluster that never had them, policies that wait for each other do so for ever.
        let first = if simulation.has_settled {
            GateState::Met
        } else {
            GateState::Unmet
        };
        for &policy in policies {
            let count = self.policies[&policy].slots.len();
            let facts = Vec::from_iter((0..count).map(|it| self.facts((policy, it))));
            for (position, facts) in facts.iter().enumerate() {
                let at = (policy, position);
                let state = if self.waits(at, BEFORE).is_empty() {
                    GateState::Met
                } else {
                    first
                };
                self.start_slot(
                    at,
                    facts,
                    Gate {
                        state,
                        ..Gate::default()
                    },
                );
            }
            self.start_policy(policy);
            all_facts.insert(policy, facts);
        }
        let own = FxHashSet::from_iter(policies.iter().copied());
        let mut queue = BTreeSet::from_iter(policies.iter().map(|&it| (simulation.ranks[it], it)));
        while let Some((_, policy)) = queue.pop_first() {
            let mut has_changed = false;
            for (position, facts) in all_facts[&policy].iter().enumerate() {
                let at = (policy, position);
                if facts.status == Status::NotSent || self.waits(at, BEFORE).is_empty() {
                    continue;
                }
                let (earlier, mut gate) = (self.slot(at).states(), self.gate_at_start(at));
                if self.slot(at).gate_changes >= MOST_GATE_CHANGES {
                    gate = unsteady_gate();
                }
                self.start_slot(at, facts, gate);
                let slot = self.slot_mut(at);
                if slot.states() != earlier {
                    slot.gate_changes += 1;
                    has_changed = true;
                }
            }
            if has_changed {
                self.start_policy(policy);
                let dependants = simulation.dependants[policy]
                    .iter()
                    .filter(|it| own.contains(it));
                queue.extend(dependants.map(|&it| (simulation.ranks[it], it)));
            }
        }
    }

    fn start_policy(&mut self, policy: usize) {
        let simulation = self.simulation;
        let run = self.policy_mut(policy);
        let mut states = run.states(BEFORE, simulation);
        // The cluster's own export is the better source.
        let has_live = run.slots.iter().any(|it| it.live.is_some());
        if let Some(reported) = run
            .sent
            .situation
            .reported
            .as_ref()
            .filter(|_| run.sent.is_placed(BEFORE))
            && (!has_live || states.may_be(reported.policy))
        {
            states = reported.policy;
        }
        run.course = Course::steady(states);
        run.published = run.slots.iter().map(|it| it.own).collect();
    }

    fn start_slot(&mut self, at: At, facts: &Facts, mut gate: Gate) {
        let waits_for_trouble = self
            .waits(at, BEFORE)
            .iter()
            .any(|it| !it.dependency.wants_compliant());
        let mut doubt = facts.doubt;
        gate.state = match facts.gate {
            Some(state) => state,
            None if facts.is_lacking && gate.state == GateState::Unknown => GateState::Unmet,
            None => gate.state,
        };
        let mut is_assumed = false;
        if facts.is_lacking {
            doubt = Some(Uncertainty::StaleExport);
        } else if gate.state == GateState::Unknown && waits_for_trouble {
            doubt = doubt.or(Some(Uncertainty::Trouble));
        } else if gate.state == GateState::Unknown
            && (facts.may_wait || !self.simulation.has_settled)
        {
            doubt = doubt.or(Some(Uncertainty::Dependency));
        } else {
            is_assumed = gate.state == GateState::Unknown;
        }
        let slot = self.slot_mut(at);
        let waits = gate.state == GateState::Unmet;
        slot.status = if waits { Status::Waiting } else { facts.status };
        slot.status_at_start = slot.status;
        slot.running = facts
            .running
            .clone()
            .filter(|_| !waits)
            .map(|it| Running { doubt, ..it });
        slot.was_met = gate.state == GateState::Met || is_assumed;
        (slot.gate, slot.is_assumed, slot.verdict) = (gate, is_assumed, facts.verdict);
        [slot.own, slot.shown] = slot.states().map(Course::steady);
    }

    fn facts(&mut self, at: At) -> Facts {
        let (run, slot) = (&self.policies[&at.0], self.slot(at));
        let (sent, live) = (run.sent.clone(), slot.live);
        let mut facts = Facts {
            gate: None,
            is_lacking: false,
            may_wait: false,
            status: Status::NotSent,
            running: None,
            doubt: None,
            verdict: States::JUDGED,
        };
        if let Some(position) = slot.positions[BEFORE] {
            let template = sent.template(BEFORE, position);
            let (settings, delivery) =
                (Settings::of(&template), delivery(&sent, BEFORE, &template));
            facts.status = Status::Failed;
            if run.repeats_a_name[BEFORE] {
                facts.gate = Some(GateState::Met);
            } else if delivery == Delivery::Ready {
                facts.status = Status::Applied;
                facts.running = Some(Running::old(settings));
            } else if delivery == Delivery::Unresolved && self.simulation.has_settled {
                facts.running = Some(Running {
                    is_stuck: true,
                    ..Running::old(settings)
                });
            }
            if (run.repeats_a_name[BEFORE] || delivery == Delivery::Refused)
                && self.simulation.has_settled
                && self.export.is_absent()
            {
                // An earlier version may still run. Its settings are taken to be the same.
                facts.running = settings.prunes().then(|| Running::old(settings));
                facts.doubt = Some(Uncertainty::EarlierVersion);
            }
            if sent.situation.routing.placings[BEFORE].is_placed.is_err()
                && !self.simulation.is_for_any_cluster()
            {
                facts.doubt = Some(Uncertainty::Placement);
            }
            if live.is_none() {
                self.add_what_others_show(at, &mut facts);
            }
            facts.verdict = match live.and_then(LiveTemplate::verdict) {
                Some(verdict) => verdict,
                None if facts.verdict.is_known() => facts.verdict,
                None if facts.status != Status::Applied => States::JUDGED,
                None => self.verdict_at_start(at),
            };
        }
        if let Some(live) = live {
            add_live_template(live, &mut facts);
        }
        facts
    }

    /// What the other templates on the cluster, and the hub's status, show of one.
    fn add_what_others_show(&self, at: At, facts: &mut Facts) {
        let (run, slot) = (&self.policies[&at.0], self.slot(at));
        let name = slot.name.as_deref().unwrap_or_default();
        if self.live.named(&slot.kind, name).is_some() {
            (facts.status, facts.running) = (Status::Failed, None);
        } else if self.live.covers(&slot.kind) && slot.name.is_some() {
            facts.is_lacking = facts.status == Status::Applied;
            facts.running.take_if(|_| !facts.is_lacking);
        } else if self
            .namesakes(at)
            .iter()
            .any(|&it| self.slot(it).positions[BEFORE].is_some())
        {
            facts.doubt = facts.doubt.or(Some(Uncertainty::Namesake));
        }
        let Some(reported) = &run.sent.situation.reported else {
            return;
        };
        let all_waits = self.simulation.waits(at.0, BEFORE);
        let own = reported
            .templates
            .iter()
            .find(|it| it.0 == name)
            .map(|it| it.1);
        let wait_alike = || {
            all_waits.iter().all(|it| {
                it.len() == run.sent.policies[BEFORE].map_or(0, |it| it.own_dependencies().count())
            })
        };
        let holds_for_all = all_waits.len() == 1
            || reported.policy == States::COMPLIANT
            || (reported.policy == States::PENDING && wait_alike());
        match own.or(holds_for_all.then_some(reported.policy)) {
            _ if facts.status != Status::Applied => {}
            Some(States::PENDING)
                if !self.waits(at, BEFORE).is_empty() && !slot.ignores_pending =>
            {
                facts.gate = Some(GateState::Unmet);
            }
            Some(States::COMPLIANT) if slot.ignores_pending => {}
            Some(verdict @ (States::COMPLIANT | States::NON_COMPLIANT)) => {
                (facts.gate, facts.verdict) = (Some(GateState::Met), verdict);
                facts
                    .doubt
                    .take_if(|it| *it == Uncertainty::Placement || verdict == States::COMPLIANT);
            }
            _ => facts.may_wait = reported.policy == States::PENDING,
        }
    }

    fn verdict_at_start(&mut self, at: At) -> States {
        let sent = self.sent(at.0);
        let template = sent.template(BEFORE, self.slot(at).positions[BEFORE].unwrap_or_default());
        if self.slot(at).judgement.is_none() {
            self.slot_mut(at).judgement = self.judge(&template, BEFORE, self.export);
        }
        let judgement = self.slot(at).judgement.as_ref();
        let is_reported_amiss = sent
            .situation
            .reported
            .as_ref()
            .is_some_and(|it| it.policy == States::NON_COMPLIANT);
        let has_mended =
            self.simulation.has_settled && template.is_enforced == Ok(true) && !is_reported_amiss;
        match judgement.map(|it| (it.compliance, it.writes.is_empty())) {
            _ if !template.received.failures().is_empty() => States::NON_COMPLIANT,
            Some((Compliance::Compliant, _)) => States::COMPLIANT,
            Some((Compliance::NonCompliant, writes_nothing)) if writes_nothing || !has_mended => {
                States::NON_COMPLIANT
            }
            _ if has_mended => verdict_once_enforced(&template),
            _ => States::JUDGED,
        }
    }
}

/// The export shows that the template runs, and with which settings.
fn add_live_template(live: LiveTemplate, facts: &mut Facts) {
    let mut settings = Settings::of_live(live);
    facts.doubt = None;
    let (side, is_stuck) = match facts.running {
        Some(Running {
            side,
            settings: old,
            is_stuck,
            ..
        }) if facts.status == Status::Applied || is_stuck => {
            if old.is_known() && old != settings && !is_stuck && (old.prunes() || settings.prunes())
            {
                (settings, facts.doubt) = (old.stronger(settings), Some(Uncertainty::StaleExport));
            }
            (side, is_stuck)
        }
        _ => (None, false),
    };
    facts.running = Some(Running {
        side,
        is_stuck,
        ..Running::old(settings)
    });
    facts.gate = Some(GateState::Met);
    facts.verdict = live.verdict().unwrap_or(facts.verdict);
}

impl PolicyRun<'_> {
    fn add(&mut self, kind: &str, name: Option<&str>) -> usize {
        let slot = Slot {
            kind: kind.into(),
            name: name.map(Text::from),
            ..Slot::default()
        };
        if let Some(key) = slot.key() {
            self.named.entry(key).or_insert(self.slots.len());
        }
        self.slots.push(slot);
        self.slots.len() - 1
    }
}
