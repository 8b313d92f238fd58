//! What follows for each template once the enforced ones have written.

use rustc_hash::FxHashSet;

use super::on_cluster::waits_for;
use super::verdict::{Consequence, ConsequenceKind, Verdict};
use crate::fleet::compliance::{Compliance, Verb};
use crate::fleet::simulation::{Cause, Event, Happening, ObjectName, States};

/// Adds the events of one template, and what it shows at the end. The result has a sentence if it
/// prunes what it creates for ever.
pub(super) fn add(verdict: &mut Verdict, events: &[Event], at_the_end: States) -> Option<String> {
    let writes = verdict
        .judgement
        .writes
        .iter()
        .filter(|_| !events.is_empty());
    let own = FxHashSet::from_iter(writes.map(|it| (it.verb, ObjectName::from(&it.subject))));
    let (mut said, mut warning) = (FxHashSet::default(), None);
    // The events of objects are in their order, and come before those of dependencies.
    let starts = events
        .iter()
        .filter(|it| matches!(it.happening, Happening::Starts(_)));
    for event in starts.chain(events) {
        let consequence = consequence(event, &own).filter(|it| said.insert(it.text.clone()));
        verdict.consequences.extend(consequence);
        // Two templates that undo each other's writes have a warning that names both.
        if let Happening::NeverSettles(template, object) = &event.happening
            && verdict
                .consequences
                .iter()
                .any(|it| it.kind == ConsequenceKind::Prunes)
        {
            warning = Some(format!(
                "{template} of {} creates and prunes {object} for ever",
                verdict.policy
            ));
        }
    }
    let is_expected = match verdict.judgement.compliance {
        Compliance::Undetermined => true,
        _ if verdict.is_enforced == Some(true) && at_the_end == States::COMPLIANT => true,
        compliance => States::named(compliance.name()) == Some(at_the_end),
    };
    if at_the_end.is_known() && at_the_end != States::PENDING && !is_expected {
        verdict.consequences.push(Consequence {
            kind: ConsequenceKind::Turns,
            is_certain: true,
            text: format!("it is {at_the_end}"),
            write: None,
        });
    }
    warning
}

/// `own` has the writes that the verdict lists.
fn consequence(event: &Event, own: &FxHashSet<(Verb, ObjectName)>) -> Option<Consequence> {
    let (is_certain, mut write) = (event.doubts.is_empty(), None);
    let (kind, text) = match &event.happening {
        Happening::Starts(_) => (ConsequenceKind::Starts, "it is applied".into()),
        Happening::Waits(_, blocker) => (
            ConsequenceKind::Waits,
            format!("it is removed, as {}", waits_for(blocker)),
        ),
        Happening::Writes(sent) if !own.contains(&(sent.verb, (&sent.subject).into())) => {
            write = Some((**sent).clone());
            (
                ConsequenceKind::Writes,
                format!("{} {}", sent.verb.name(), sent.subject),
            )
        }
        Happening::Deletes(deletion) => {
            let object = deletion.object.clone();
            let text = format!("delete {object}");
            if deletion.cause.is_pruning() {
                (ConsequenceKind::Prunes, format!("prune {object}"))
            } else if !own.contains(&(Verb::Delete, object))
                && (is_certain || deletion.cause == Cause::Forbidden)
            {
                (ConsequenceKind::Deletes, text)
            } else {
                return None;
            }
        }
        _ => return None,
    };
    Some(Consequence {
        kind,
        is_certain,
        text,
        write,
    })
}
