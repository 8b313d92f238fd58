//! Which templates are Pending, going by the verdicts on what they wait for.
//!
//! As on a cluster, whatever waits starts as Pending, and is looked at again when what it waits for
//! changes. A cycle then stays Pending.

use std::collections::VecDeque;

use super::delivery::{Delivered, OnCluster};
use super::verdict::Verdict;
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::dependency::{Awaited, reported_compliance};
use crate::fleet::Fleet;
use crate::fleet::compliance::{Compliance, Judgement};
use crate::fleet::dependencies::Wait;
use crate::template::{Lookup, Miss, ObjectKind};

/// A template that changes more often than this is taken to come and go for ever.
const MOST_CHANGES: usize = 16;

#[derive(Clone, PartialEq)]
enum Readiness {
    Ready,
    /// With the reason.
    Waiting(String),
    Unknown(String),
}

struct State {
    delivered: Delivered,
    ignores_pending: bool,
    readiness: Readiness,
    changes: usize,
}

impl State {
    /// What its Policy shows for it.
    fn shown(&self) -> Compliance {
        match self.readiness {
            Readiness::Ready => self.delivered.verdict.judgement.compliance,
            Readiness::Waiting(_) if self.ignores_pending => Compliance::Compliant,
            Readiness::Waiting(_) => Compliance::Pending,
            Readiness::Unknown(_) => Compliance::Undetermined,
        }
    }

    /// Returns whether that changes what its dependants find.
    fn set(&mut self, mut readiness: Readiness) -> bool {
        if self.delivered.is_final {
            return false;
        }
        if self.changes >= MOST_CHANGES {
            readiness = Readiness::Unknown("its dependencies switch it on and off in turn".into());
        }
        let has_changed =
            std::mem::discriminant(&readiness) != std::mem::discriminant(&self.readiness);
        self.readiness = readiness;
        self.changes += usize::from(has_changed);
        has_changed
    }

    fn into_verdict(self) -> Verdict {
        let shown = self.shown();
        let mut verdict = self.delivered.verdict;
        match self.readiness {
            Readiness::Ready => {}
            Readiness::Waiting(why) if self.ignores_pending => {
                verdict.judgement =
                    Judgement::plain(shown, format!("{why}; `ignorePending` is set"))
            }
            Readiness::Waiting(why) => verdict.judgement = Judgement::plain(shown, why),
            Readiness::Unknown(why) => verdict.judgement.cast_doubt(&why),
        }
        verdict
    }
}

/// The final verdicts on all that one cluster gets.
pub(super) fn settle(policies: OnCluster, fleet: &Fleet, export: &dyn Lookup) -> Vec<Verdict> {
    let graph = &fleet.dependencies;
    let (mut states, mut queue) = (Vec::new(), VecDeque::new());
    for (policy, templates) in policies.into_iter().enumerate() {
        let state = |(position, delivered): (usize, Delivered)| {
            let waits = !delivered.is_final && !graph.waits[policy][position].is_empty();
            State {
                delivered,
                ignores_pending: fleet.policies[policy]
                    .policy
                    .template(position)
                    .ignores_pending(),
                readiness: if waits {
                    Readiness::Waiting(String::new())
                } else {
                    Readiness::Ready
                },
                changes: 0,
            }
        };
        states.push(templates.map(|all| Vec::from_iter(all.into_iter().enumerate().map(state))));
        queue.push_back(policy);
    }
    let mut is_queued = vec![true; states.len()];
    while let Some(policy) = queue.pop_front() {
        is_queued[policy] = false;
        let mut has_changed = false;
        for (position, waits) in graph.waits[policy].iter().enumerate() {
            if waits.is_empty() || states[policy].is_none() {
                continue;
            }
            let readiness = readiness(waits, &states, export);
            if let Some(templates) = &mut states[policy] {
                has_changed |= templates[position].set(readiness);
            }
        }
        for &dependant in graph.dependants[policy].iter().filter(|_| has_changed) {
            if !std::mem::replace(&mut is_queued[dependant], true) {
                queue.push_back(dependant);
            }
        }
    }
    let states = states.into_iter().flatten().flatten();
    states.map(State::into_verdict).collect()
}

/// By policy, if the cluster gets it, and by template.
type States = [Option<Vec<State>>];

fn readiness(waits: &[Wait], states: &States, export: &dyn Lookup) -> Readiness {
    let mut readiness = Readiness::Ready;
    for wait in waits {
        let (awaited, wanted) = (wait.awaited, wait.dependency.compliance());
        match found(wait, states, export) {
            Ok(state) if state == wanted => {}
            Ok(state) => {
                return Readiness::Waiting(format!(
                    "it waits for {awaited} to be {wanted}, not {state}"
                ));
            }
            Err(why) if readiness == Readiness::Ready => {
                readiness = Readiness::Unknown(format!("it waits for {awaited}, {why}"));
            }
            Err(_) => {}
        }
    }
    readiness
}

/// The state of what is waited for, or why that is not known.
fn found<'a>(wait: &Wait, states: &States, export: &'a dyn Lookup) -> Result<&'a str, String> {
    if !wait.dependency.is_served() {
        return Ok("of a version that is not served");
    }
    let mut compliance = None;
    for provider in &wait.providers {
        let Some(templates) = &states[provider.policy] else {
            continue;
        };
        let Some(state) = provider.template.map(|position| &templates[position]) else {
            // This holds even if it is undetermined whether the cluster gets the policy.
            let fails = |it: &State| {
                it.delivered.is_rejected && it.delivered.is_final && !it.ignores_pending
            };
            if wait.dependency.wants_compliant() && templates.iter().any(fails) {
                return Ok("absent or NonCompliant");
            }
            compliance = Some(templates.iter().map(State::shown).max().unwrap_or_default());
            continue;
        };
        if state.delivered.is_rejected || matches!(state.readiness, Readiness::Waiting(_)) {
            continue;
        }
        match wait.is_named(state.delivered.name.as_deref().map_err(|why| *why)) {
            Ok(true) => compliance = compliance.max(Some(state.shown())),
            Ok(false) => {}
            Err(why) if compliance.is_none() => return Err(format!("but {why}")),
            Err(_) => {}
        }
    }
    match compliance {
        Some(Compliance::Undetermined) => Err("which is undetermined".into()),
        Some(known) => Ok(known.name()),
        // The export may have an old copy, which the sources take away.
        None if wait.is_in_sources && !wait.is_met_by_absence() => Ok("absent"),
        None => elsewhere(wait, export),
    }
}

/// What the sources do not have is as the export has it.
fn elsewhere<'a>(wait: &Wait, export: &'a dyn Lookup) -> Result<&'a str, String> {
    let dependency = wait.dependency;
    let name = match wait.awaited {
        Awaited::Policy { namespace, name } => format!("{namespace}.{name}"),
        Awaited::Set { .. } => {
            return Err("which is neither in the sources nor in the inventory".into());
        }
        Awaited::OnCluster { name, .. } => name.into(),
    };
    let (api_version, kind) = wait.kind().ok_or("which only Gatekeeper can judge")?;
    let kind = ObjectKind::new(api_version, kind);
    // Policies are in a namespace that is named after the cluster, or after its host's add-on.
    let namespace = match kind.group() {
        POLICY_GROUP => "",
        _ => dependency.namespace(),
    };
    let listed = match export.list(kind, namespace) {
        Ok(listed) => listed,
        Err(Miss::NotServed) => return Ok("of a kind that is not served"),
        Err(Miss::Undetermined(why)) => return Err(format!("but {why}")),
    };
    let named = listed.into_iter().filter(|it| it.object.name() == name);
    let mut reported = named.map(|stored| reported_compliance(&stored.object));
    match reported.next() {
        None => Ok("absent"),
        Some(first) if reported.any(|other| other != first) => {
            Err("of which the export has several".into())
        }
        Some("") => Ok("without a status"),
        Some(state) => Ok(state),
    }
}
