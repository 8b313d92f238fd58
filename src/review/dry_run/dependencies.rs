//! Which templates are Pending, going by the verdicts on what they wait for.
//!
//! As on a cluster, whatever waits starts as Pending, and is looked at again when what it waits for
//! changes. A cycle then stays Pending.

use std::collections::VecDeque;

use super::delivery::{Delivered, Delivery};
use super::verdict::{Compliance, Judgement, Verdict};
use crate::api::ocm::api::POLICY_GROUP;
use crate::api::ocm::dependency::{Awaited, reported_compliance};
use crate::api::ocm::dependency_graph::{DependencyGraph, Sets, Target, Wait};
use crate::api::ocm::policy::Policy;
use crate::template::{Lookup, Miss, ObjectKind};

/// A template that changes more often than this is taken to come and go for ever.
const MOST_CHANGES: usize = 16;

/// What is known of the hub and of one cluster, beside the policies that the cluster gets.
pub(super) struct Background<'a> {
    pub sets: &'a Sets<'a>,
    /// Whether the sources have a Policy of this namespace and name.
    pub is_in_sources: &'a dyn Fn(&str, &str) -> bool,
    pub export: &'a dyn Lookup,
}

#[derive(Clone, PartialEq)]
enum Gate {
    Open,
    /// With the reason.
    Closed(String),
    Unknown(String),
}

struct State {
    delivered: Delivered,
    ignores_pending: bool,
    gate: Gate,
    changes: usize,
}

impl State {
    /// What its Policy shows for it.
    fn shown(&self) -> Compliance {
        match self.gate {
            Gate::Open => self.delivered.verdict.judgement.compliance,
            Gate::Closed(_) if self.ignores_pending => Compliance::Compliant,
            Gate::Closed(_) => Compliance::Pending,
            Gate::Unknown(_) => Compliance::Undetermined,
        }
    }

    fn into_verdict(self) -> Verdict {
        let shown = self.shown();
        let mut verdict = self.delivered.verdict;
        match self.gate {
            Gate::Open => {}
            Gate::Closed(why) if self.ignores_pending => {
                verdict.judgement =
                    Judgement::plain(shown, format!("{why}; `ignorePending` is set"))
            }
            Gate::Closed(why) => verdict.judgement = Judgement::plain(shown, why),
            Gate::Unknown(why) => verdict.judgement.cast_doubt(&why),
        }
        verdict
    }
}

/// The final verdicts on all that one cluster gets.
pub(super) fn settle(deliveries: Vec<Delivery>, background: &Background) -> Vec<Verdict> {
    let (copies, templates): (Vec<_>, Vec<_>) = deliveries
        .into_iter()
        .map(|delivery| (delivery.copy, delivery.templates))
        .unzip();
    let policies = Vec::from_iter(copies.iter().map(Policy));
    let graph = DependencyGraph::new(&policies, background.sets);
    let written = policies.iter().flat_map(|policy| policy.templates());
    let (mut states, mut queue) = (Vec::new(), VecDeque::new());
    for (delivered, template) in templates.into_iter().flatten().zip(written) {
        let mut gate = Gate::Open;
        if !delivered.is_final && !graph.waits[states.len()].is_empty() {
            gate = Gate::Closed(String::new());
            queue.push_back(states.len());
        }
        states.push(State {
            delivered,
            ignores_pending: template.ignores_pending(),
            gate,
            changes: 0,
        });
    }
    let mut is_queued = Vec::from_iter(states.iter().map(|state| state.gate != Gate::Open));
    while let Some(index) = queue.pop_front() {
        is_queued[index] = false;
        let mut gate = gate(&graph.waits[index], &states, background);
        let state = &mut states[index];
        if state.changes >= MOST_CHANGES {
            gate = Gate::Unknown("its dependencies switch it on and off in turn".into());
        }
        let has_changed = std::mem::discriminant(&gate) != std::mem::discriminant(&state.gate);
        state.gate = gate;
        if !has_changed {
            continue;
        }
        state.changes += 1;
        for &dependant in &graph.dependants[index] {
            if !is_queued[dependant] && !states[dependant].delivered.is_final {
                is_queued[dependant] = true;
                queue.push_back(dependant);
            }
        }
    }
    states.into_iter().map(State::into_verdict).collect()
}

fn gate(waits: &[Wait], states: &[State], background: &Background) -> Gate {
    let mut gate = Gate::Open;
    for wait in waits {
        let (awaited, wanted) = (wait.awaited, wait.dependency.compliance());
        match found(wait, states, background) {
            Ok(state) if state == wanted => {}
            Ok(state) => {
                return Gate::Closed(format!(
                    "it waits for {awaited} to be {wanted}, not {state}"
                ));
            }
            Err(why) if gate == Gate::Open => {
                gate = Gate::Unknown(format!("it waits for {awaited}, {why}"));
            }
            Err(_) => {}
        }
    }
    gate
}

/// The state of what is waited for, or why that is not known.
fn found<'a>(
    wait: &Wait,
    states: &[State],
    background: &Background<'a>,
) -> Result<&'a str, String> {
    let compliance = match &wait.target {
        Target::NotServed => return Ok("of a version that is not served"),
        Target::Elsewhere => return elsewhere(wait, background),
        Target::Policy(templates) => {
            let shown = states[templates.clone()].iter().map(State::shown);
            shown.max().unwrap_or_default()
        }
        Target::Template(index) => {
            let state = &states[*index];
            if state.delivered.is_rejected || matches!(state.gate, Gate::Closed(_)) {
                return Ok("absent");
            }
            state.shown()
        }
    };
    match compliance {
        Compliance::Undetermined => Err("which is undetermined".into()),
        known => Ok(known.name()),
    }
}

/// What the sources do not put on the cluster is as the export has it.
fn elsewhere<'a>(wait: &Wait, background: &Background<'a>) -> Result<&'a str, String> {
    let dependency = wait.dependency;
    let name = match wait.awaited {
        Awaited::Policy { namespace, name } if (background.is_in_sources)(namespace, name) => {
            return Ok("absent");
        }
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
    let listed = match background.export.list(kind, namespace) {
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
