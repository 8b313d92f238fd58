//! The verdicts on all that one cluster gets, and what follows from their writes.

use super::consequences;
use super::policy_judge::Delivered;
use super::verdict::Verdict;
use crate::diagnostic::{Code, Diagnostic};
use crate::fleet::compliance::{Compliance, Judgement, ShownObject};
use crate::fleet::delivery::{Replica, ReplicaTemplate};
use crate::fleet::simulation::{
    AFTER, Blocker, GateState, Note, Run, Simulation, Situation, Start,
};
use crate::fleet::snapshot::Export;
use crate::yaml::Text;

/// `policies` has an item for each policy of the simulation. The warnings are of templates that
/// prune what they create.
pub(super) fn verdicts(
    simulation: &Simulation,
    (cluster, export): (&Text, &Export),
    mut policies: Vec<Delivered>,
) -> (Vec<Verdict>, Vec<Diagnostic>) {
    let mut judgements = Vec::from_iter(
        policies
            .iter_mut()
            .map(|it| std::mem::take(&mut it.situation.judgements)),
    );
    let mut situation_of = |policy: usize| Situation {
        judgements: std::mem::take(&mut judgements[policy]),
        ..policies[policy].situation.clone()
    };
    let mut run = Run::new(simulation, export, &mut situation_of);
    let shows_secrets = simulation.sides[AFTER].surroundings().shows_secrets;
    let (mut verdicts, mut firsts) = (Vec::new(), Vec::new());
    for (
        position,
        Delivered {
            situation,
            failures,
        },
    ) in policies.iter().enumerate()
    {
        firsts.push(verdicts.len());
        let Some(received) = &situation.received[AFTER] else {
            continue;
        };
        let replica = Replica::new(
            simulation.latest(position),
            situation.routing.placings[AFTER],
            received,
        );
        run.add(position);
        for (template, start) in replica.templates.iter().zip(run.take_starts(position)) {
            let subject = ShownObject::of(template.object, shows_secrets);
            verdicts.push(Verdict {
                build: Text::default(),
                cluster: cluster.clone(),
                policy: replica.policy.shown_name(),
                kind: subject.kind,
                template: subject.name,
                is_enforced: template.is_enforced.ok(),
                judgement: as_reported(start, &replica, template).into(),
                failures: failures[template.position].clone(),
                consequences: Vec::new(),
            });
        }
    }
    let mut by_verdict = Vec::from_iter(verdicts.iter().map(|_| Vec::new()));
    for event in run.finish() {
        if let Some(template) = event.template {
            by_verdict[firsts[event.policy] + template].push(event);
        }
    }
    firsts.push(verdicts.len());
    let mut warnings = Vec::new();
    for (policy, range) in firsts.windows(2).enumerate() {
        for (template, position) in (range[0]..range[1]).enumerate() {
            let at_the_end = run.shown(policy, template);
            if let Some(message) =
                consequences::add(&mut verdicts[position], &by_verdict[position], at_the_end)
            {
                let version = simulation.latest(policy);
                let mut warning = Code::PoliciesFight.at(
                    version.template(template).object().span.or(version.0.span),
                    message,
                );
                warning.details.clusters.push(cluster.clone());
                warning.details.policies.push(version.full_name());
                warnings.push(warning.help(
                    "keep the object among its entries once it exists, or switch pruning off",
                ));
            }
        }
    }
    (verdicts, warnings)
}

/// What the Policy shows for a template, given its dependencies and the other policies.
fn as_reported(start: Start, replica: &Replica, template: &ReplicaTemplate) -> Judgement {
    let mut judgement = start.judgement;
    if let Err(why) = replica.placing.is_placed {
        judgement.cast_doubt(&why.to_string());
        return judgement;
    }
    // The one that is not applied is NonCompliant too.
    if start.has_namesake && judgement.compliance != Compliance::NonCompliant {
        judgement.cast_doubt("another policy has a template of this name, and one loses");
    }
    match (start.gate, start.blocker) {
        (GateState::Unmet, Some(blocker)) if template.written.ignores_pending() => {
            let why = format!("{}; `ignorePending` is set", waits_for(&blocker));
            Judgement::plain(Compliance::Compliant, why)
        }
        (GateState::Unmet, Some(blocker)) => {
            Judgement::plain(Compliance::Pending, waits_for(&blocker))
        }
        (GateState::Unknown, Some(blocker)) => {
            let why = match &blocker.note {
                Some(Note::Unknown(why)) => why,
                _ => "which is undetermined",
            };
            judgement.cast_doubt(&format!("it waits for {}, {why}", blocker.awaited));
            judgement
        }
        _ => judgement,
    }
}

pub(super) fn waits_for(blocker: &Blocker) -> String {
    let found = match blocker.note {
        Some(Note::VersionNotServed) => "of a version that is not served".into(),
        Some(Note::KindNotServed) => "of a kind that is not served".into(),
        Some(Note::NoStatus) => "without a status".into(),
        Some(Note::Conflict) => format!("{}, which it asks for too", blocker.found),
        _ => blocker.found.to_string(),
    };
    format!(
        "it waits for {} to be {}, not {found}",
        blocker.awaited, blocker.wanted
    )
}
