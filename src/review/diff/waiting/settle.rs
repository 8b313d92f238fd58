//! Following dependencies on one cluster, until nothing more comes to wait.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::{Gate, Waiting};
use super::template_states::{Health, TemplateStates};
use crate::fleet::Known;
use crate::fleet::dependencies::{Provider, Wait};
use crate::review::diff::situation::{AFTER, BEFORE, FleetChange, PolicyVersions};

/// Why a dependency is not met.
#[derive(Clone, Copy, PartialEq)]
enum Unmet {
    NotServed,
    Absent,
    Waits,
    Fails,
}

impl Unmet {
    fn words(self) -> &'static str {
        match self {
            Self::NotServed => "is not served in that version",
            Self::Absent => "is not on the cluster",
            Self::Waits => "waits itself",
            Self::Fails => "has a template that fails",
        }
    }
}

/// A policy has one position among those of both sides, and one in each side that has it.
pub struct Numbering {
    pub in_sides: Vec<[Option<usize>; 2]>,
    in_all: [Vec<usize>; 2],
}

impl Numbering {
    pub fn new(all: &[PolicyVersions], fleet: &FleetChange) -> Self {
        let mut in_all = fleet.sides.map(|side| vec![0; side.policies.len()]);
        let mut in_sides = Vec::new();
        for (policy, versions) in all.iter().enumerate() {
            let positions = fleet
                .sides
                .map(|it| it.position(versions.namespace, versions.name));
            for side in [BEFORE, AFTER] {
                if let Some(position) = positions[side] {
                    in_all[side][position] = policy;
                }
            }
            in_sides.push(positions);
        }
        Self { in_sides, in_all }
    }
}

/// Works out the gates of one side on one cluster. Policies go by their position in `all`.
pub struct Settler<'s, 'a> {
    pub side: usize,
    pub all: &'s [PolicyVersions<'a>],
    pub fleet: &'s FleetChange<'a>,
    pub numbering: &'s Numbering,
    pub all_states: &'s FxHashMap<usize, &'s TemplateStates>,
}

/// By policy and template.
type AllWaiting = [Vec<Waiting>];

impl<'a> Settler<'_, 'a> {
    pub fn settle(&self, involved: &[usize]) -> Vec<Vec<Waiting>> {
        let mut all = vec![Vec::new(); self.all.len()];
        for &policy in involved {
            for (position, waits) in self.waits(self.side, policy).iter().enumerate() {
                let earlier = self.earlier_waits(policy, position).unwrap_or_default();
                all[policy].push(Waiting {
                    gate: Gate::Open,
                    waits_for_trouble: waits.iter().any(|it| !it.dependency.wants_compliant()),
                    is_loosened: !earlier
                        .iter()
                        .all(|old| waits.iter().any(|it| it.is_like(old))),
                });
            }
        }
        // A gate only ever closes further, so this ends even if dependencies form a cycle.
        let mut queue = VecDeque::from_iter(involved.iter().copied());
        let mut queued = FxHashSet::from_iter(involved.iter().copied());
        while let Some(policy) = queue.pop_front() {
            queued.remove(&policy);
            let mut has_changed = false;
            for position in 0..all[policy].len() {
                let gate = self.gate(policy, position, &all);
                if gate.narrowness() > all[policy][position].gate.narrowness() {
                    (all[policy][position].gate, has_changed) = (gate, true);
                }
            }
            if let Some(in_side) = self.numbering.in_sides[policy][self.side]
                && has_changed
            {
                let dependants =
                    self.fleet.sides[self.side].dependencies.dependants[in_side].iter();
                let dependants = dependants.map(|&it| self.numbering.in_all[self.side][it]);
                queue.extend(dependants.filter(|&dependant| queued.insert(dependant)));
            }
        }
        all
    }

    /// For each template of a policy.
    fn waits(&self, side: usize, policy: usize) -> &'a [Vec<Wait<'a>>] {
        match self.numbering.in_sides[policy][side] {
            Some(position) => &self.fleet.sides[side].dependencies.waits[position],
            None => &[],
        }
    }

    /// What the old version of a new template waited for. On the old side there is none.
    fn earlier_waits(&self, policy: usize, position: usize) -> Option<&'a [Wait<'a>]> {
        let versions = &self.all[policy];
        let (old, new) = (versions.policy(BEFORE)?, versions.policy(AFTER)?);
        if self.side == BEFORE {
            return None;
        }
        let (name, waits) = (
            new.template(position).object().name(),
            self.waits(BEFORE, policy),
        );
        let is_at = |&at: &usize| at < waits.len() && old.template(at).object().name() == name;
        let earlier = std::iter::once(position)
            .chain(0..waits.len())
            .find(is_at)?;
        Some(&waits[earlier])
    }

    /// The providers of a wait that may be what it names on this cluster, with whether they are.
    fn providers(&self, side: usize, wait: &Wait) -> Vec<(Provider, Known<bool>)> {
        let mut found = Vec::new();
        for &(mut provider) in &wait.providers {
            provider.policy = self.numbering.in_all[side][provider.policy];
            let states = self.all_states[&provider.policy];
            let name = provider
                .template
                .and_then(|position| states.name(side, position));
            let is_named = name.map_or(Ok(true), |name| wait.is_named(name));
            if is_named != Ok(false) {
                found.push((provider, is_named));
            }
        }
        found
    }

    fn gate(&self, policy: usize, position: usize, all: &AllWaiting) -> Gate {
        let mut gate = Gate::Open;
        let earlier = self.earlier_waits(policy, position);
        for wait in &self.waits(self.side, policy)[position] {
            let (awaited, providers) = (wait.awaited, self.providers(self.side, wait));
            if let Some(why) = self.why_unmet(wait, &providers, all) {
                return Gate::Closed(format!("{awaited}, which {}", why.words()));
            }
            let old = earlier.map(|waits| waits.iter().find(|old| old.is_like(wait)));
            let why = match old {
                Some(None) => Some("is a new dependency"),
                Some(Some(old)) if self.may_lose_unnamed(old) => {
                    Some("may be a changed template whose name is undetermined")
                }
                _ => providers
                    .iter()
                    .find_map(|(it, _)| self.why_may_close(*it, all)),
            };
            if let Some(why) = why {
                gate = Gate::MayClose(format!("{awaited}, which {why}"));
            }
        }
        gate
    }

    fn may_lose_unnamed(&self, old: &Wait) -> bool {
        self.providers(BEFORE, old).iter().any(|(it, is_named)| {
            is_named.is_err()
                && (self.all[it.policy].is_edited || self.all_states[&it.policy].may_move)
        })
    }

    fn why_unmet(
        &self,
        wait: &Wait,
        providers: &[(Provider, Known<bool>)],
        all: &AllWaiting,
    ) -> Option<Unmet> {
        if !wait.dependency.is_served() {
            return Some(Unmet::NotServed);
        }
        let other_side = &self.fleet.sides[1 - self.side].dependencies;
        if wait.is_met_by_absence() || !(wait.is_in_sources || other_side.has(wait.awaited)) {
            return None;
        }
        let mut why = Unmet::Absent;
        for (provider, _) in providers {
            let own = self.why_not_provided(*provider, wait, all)?;
            if own != Unmet::Absent {
                why = own;
            }
        }
        Some(why)
    }

    fn why_not_provided(&self, provider: Provider, wait: &Wait, all: &AllWaiting) -> Option<Unmet> {
        let states = self.all_states[&provider.policy];
        if states.is_placed[self.side] == Ok(false) {
            return Some(Unmet::Absent);
        }
        let policy = self.all[provider.policy].policy(self.side)?;
        for position in self.positions(provider) {
            let health = states.health(self.side, position);
            let is_closed = matches!(all[provider.policy][position].gate, Gate::Closed(_));
            let may_keep_earlier = provider.template.is_some()
                && health == Health::Refused
                && states.is_placed[BEFORE] != Ok(false)
                && states.health(BEFORE, position) != Health::Refused;
            if is_closed {
                let is_seen = wait.dependency.wants_compliant()
                    && !policy.template(position).ignores_pending();
                if is_seen || provider.template.is_some() {
                    return Some(Unmet::Waits);
                }
            } else if health != Health::NoKnownProblem && !may_keep_earlier {
                let is_gone = provider.template.is_some() && health != Health::Failing;
                if is_gone || wait.dependency.compliance() != "NonCompliant" {
                    return Some(Unmet::Fails);
                }
            }
        }
        None
    }

    fn why_may_close(&self, provider: Provider, all: &AllWaiting) -> Option<&'static str> {
        if self.side == BEFORE {
            return None;
        }
        let states = self.all_states[&provider.policy];
        if states.may_move && states.is_placed != [Ok(true); 2] {
            return Some("may come or go");
        }
        for position in self.positions(provider) {
            if states.is_changed.get(position) == Some(&true) {
                return Some("changes");
            }
            if matches!(all[provider.policy][position].gate, Gate::MayClose(_)) {
                return Some("may come to wait itself");
            }
        }
        None
    }

    fn positions(&self, provider: Provider) -> std::ops::Range<usize> {
        provider.positions(self.waits(self.side, provider.policy).len())
    }
}
