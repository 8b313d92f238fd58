//! Following dependencies on one cluster, until nothing more comes to wait.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::{Gate, Waiting};
use super::graph::{Graph, Need, Provider};
use super::template_states::{Health, TemplateStates};
use crate::review::diff::side::{AFTER, BEFORE};
use crate::review::diff::situation::PolicyVersions;

const COMPLIANT: &str = "Compliant";

const ABSENT: &str = "is not on the cluster";
const WAITS: &str = "waits itself";
const FAILS: &str = "has a template that fails";

/// Works out the gates of one side on one cluster.
pub struct Settler<'s, 'a> {
    pub side: usize,
    pub all: &'s [PolicyVersions<'a>],
    pub graphs: &'s [Graph<'a>; 2],
    pub all_states: &'s FxHashMap<usize, &'s TemplateStates>,
}

/// By policy and template.
type AllWaiting = [Vec<Waiting>];

impl Settler<'_, '_> {
    pub fn settle(&self, involved: &[usize]) -> Vec<Vec<Waiting>> {
        let graph = &self.graphs[self.side];
        let mut all = vec![Vec::new(); self.all.len()];
        for &policy in involved {
            for (position, needs) in graph.needs[policy].iter().enumerate() {
                let earlier = self.earlier_needs(policy, position).unwrap_or_default();
                all[policy].push(Waiting {
                    gate: Gate::Open,
                    waits_for_trouble: needs.iter().any(|need| need.compliance != COMPLIANT),
                    is_loosened: !earlier
                        .iter()
                        .all(|old| needs.iter().any(|it| it.is_like(old))),
                });
            }
        }
        // A gate only ever closes further, so this ends even if dependencies form a circle.
        let mut queue = VecDeque::from_iter(involved.iter().copied());
        let mut queued = FxHashSet::from_iter(involved.iter().copied());
        while let Some(policy) = queue.pop_front() {
            queued.remove(&policy);
            let mut has_changed = false;
            for position in 0..graph.needs[policy].len() {
                let gate = self.gate(policy, position, &all);
                if gate.narrowness() > all[policy][position].gate.narrowness() {
                    (all[policy][position].gate, has_changed) = (gate, true);
                }
            }
            if has_changed {
                let dependants = graph.dependants[policy].iter();
                queue.extend(dependants.filter(|&&dependant| queued.insert(dependant)));
            }
        }
        all
    }

    /// What the old version of a new template waited for. On the old side there is none.
    fn earlier_needs(&self, policy: usize, position: usize) -> Option<&[Need<'_>]> {
        let versions = &self.all[policy];
        let (old, new) = (versions.policy(BEFORE)?, versions.policy(AFTER)?);
        if self.side == BEFORE {
            return None;
        }
        let name = new.templates().nth(position)?.object().name();
        let is_at = |at: &usize| {
            old.templates()
                .nth(*at)
                .is_some_and(|it| it.object().name() == name)
        };
        let earlier = std::iter::once(position)
            .chain(0..old.templates().count())
            .find(is_at)?;
        Some(&self.graphs[BEFORE].needs[policy][earlier])
    }

    fn gate(&self, policy: usize, position: usize, all: &AllWaiting) -> Gate {
        let mut gate = Gate::Open;
        let earlier = self.earlier_needs(policy, position);
        for need in &self.graphs[self.side].needs[policy][position] {
            if let Some(why) = self.why_unmet(need, all) {
                return Gate::Closed(format!("{}, which {why}", need.what));
            }
            let is_new = earlier.is_some_and(|it| !it.iter().any(|old| old.is_like(need)));
            let mut providers = need.providers.iter();
            let why = match providers.find_map(|provider| self.why_may_close(*provider, all)) {
                _ if is_new => "is a new dependency",
                Some(why) => why,
                None => continue,
            };
            gate = Gate::MayClose(format!("{}, which {why}", need.what));
        }
        gate
    }

    fn why_unmet(&self, need: &Need, all: &AllWaiting) -> Option<&'static str> {
        if !need.is_served {
            return Some("is not served in that version");
        }
        // The add-on takes the absence of a ConstraintTemplate for NonCompliant.
        let wants_absence =
            need.compliance != COMPLIANT && need.what.starts_with("ConstraintTemplate ");
        if !need.is_known || wants_absence {
            return None;
        }
        let mut why = ABSENT;
        for provider in &need.providers {
            let own = self.why_not_provided(*provider, need.compliance, all)?;
            if own != ABSENT {
                why = own;
            }
        }
        Some(why)
    }

    fn why_not_provided(
        &self,
        provider: Provider,
        compliance: &str,
        all: &AllWaiting,
    ) -> Option<&'static str> {
        let states = self.all_states[&provider.policy];
        if states.is_placed[self.side] == Some(false) {
            return Some(ABSENT);
        }
        let policy = self.all[provider.policy].policy(self.side)?;
        for position in self.positions(provider) {
            let health = states.health(self.side, position);
            let is_closed = matches!(all[provider.policy][position].gate, Gate::Closed(_));
            if provider.template.is_some() && (is_closed || health == Health::Removed) {
                return Some(if is_closed { WAITS } else { FAILS });
            }
            let is_excused = || {
                policy
                    .templates()
                    .nth(position)
                    .is_some_and(|it| it.ignores_pending())
            };
            if is_closed && compliance == COMPLIANT && !is_excused() {
                return Some(WAITS);
            }
            if !is_closed && health != Health::Unknown && compliance != "NonCompliant" {
                return Some(FAILS);
            }
        }
        None
    }

    fn why_may_close(&self, provider: Provider, all: &AllWaiting) -> Option<&'static str> {
        if self.side == BEFORE {
            return None;
        }
        let states = self.all_states[&provider.policy];
        if states.may_move && states.is_placed != [Some(true); 2] {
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
        match provider.template {
            Some(position) => position..position + 1,
            None => 0..self.graphs[self.side].needs[provider.policy].len(),
        }
    }
}
