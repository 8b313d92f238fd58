//! The events of a run, in the words of a plan.

use rustc_hash::FxHashSet;

use super::effect::{Detail, Effect, EffectKind};
use crate::fleet::compliance::Write;
use crate::fleet::simulation::{
    Blocker, Cause, Event, Happening, Interest, Note, Simulation, States, Uncertainty,
    has_running_templates,
};
use crate::fleet::snapshot::Export;

const REBOUND: &str = "No binding places it in both versions, so the hub may withdraw it for a \
    moment. Add the new binding in one change, and remove the old one in the next.";

/// Each effect once, with the position of its policy.
pub(super) fn of(
    mut events: Vec<Event>,
    simulation: &Simulation,
    export: Option<&Export>,
) -> Vec<(usize, Effect)> {
    // An object is named once for each policy, and for certain if it goes for certain. One cause
    // is enough to leave a policy undetermined.
    events.sort_by_key(|it| !it.doubts.is_empty());
    let (mut deleted, mut read, mut disturbed) = (
        FxHashSet::default(),
        FxHashSet::default(),
        FxHashSet::default(),
    );
    events.retain(|event| match &event.happening {
        Happening::Deletes(deletion) => deleted.insert((event.policy, deletion.object.clone())),
        Happening::GoesBy(..) => read.insert(event.policy),
        Happening::Disturbs(template, _) => disturbed.insert((event.policy, template.clone())),
        _ => true,
    });
    let (mut effects, mut seen) = (Vec::new(), FxHashSet::default());
    for event in events {
        let needs_export = event.doubts.iter().any(|it| it.needs_export())
            || matches!(event.happening, Happening::GoesBy(..));
        let (kind, mut reason, details) = match event.happening {
            Happening::Writes(write)
                if deleted.contains(&(event.policy, (&write.subject).into())) =>
            {
                continue;
            }
            happening => describe(happening, event.doubts.is_empty(), simulation),
        };
        reason = with_doubts(reason, &event.doubts);
        if needs_export {
            reason += match export {
                None => " The cluster's export would tell.",
                Some(export) if has_running_templates(export) => "",
                Some(_) => " A fuller export of the cluster may tell.",
            };
            reason = reason.trim_start().into();
        }
        for detail in details {
            let effect = Effect {
                kind,
                is_certain: event.doubts.is_empty(),
                reason: reason.clone(),
                detail,
            };
            if seen.insert((event.policy, effect.clone())) {
                effects.push((event.policy, effect));
            }
        }
    }
    effects
}

fn with_doubts(reason: String, doubts: &[Uncertainty]) -> String {
    let mut sentences = vec![&*reason];
    for doubt in doubts {
        if *doubt != Uncertainty::Failure || !doubts.contains(&Uncertainty::Template) {
            sentences.extend(doubt.sentence());
        }
    }
    sentences.join(" ").trim_start().into()
}

fn describe(
    happening: Happening,
    is_certain: bool,
    simulation: &Simulation,
) -> (EffectKind, String, Vec<Detail>) {
    let (kind, reason, detail) = match happening {
        Happening::Deletes(deletion) => {
            let kind = if deletion.cause.is_pruning() {
                EffectKind::Prunes
            } else {
                EffectKind::Deletes
            };
            let mut reason = cause_in_words(&deletion.cause);
            reason += match deletion.cause {
                _ if !deletion.comes_back => "",
                Cause::Recreated => "",
                Cause::Forbidden if is_certain => {
                    " An enforced template creates each again, so the two may fight."
                }
                _ => " Each comes back as a new object.",
            };
            (kind, reason, Detail::Object(deletion.object))
        }
        Happening::Writes(write) => return (EffectKind::Writes, String::new(), details_of(&write)),
        Happening::Keeps {
            object,
            is_for_its_creator,
        } => {
            let reason = match is_for_its_creator {
                true => "`DeleteIfCreated` leaves what the policy did not create.",
                false => {
                    "Without `pruneObjectBehavior`, an object stays when a policy lets go of it."
                }
            };
            (EffectKind::Keeps, reason.into(), Detail::Object(object))
        }
        Happening::Waits(template, blocker) => (
            EffectKind::Waits,
            format!("It waits for {}.", unmet(&blocker)),
            Detail::Text(template),
        ),
        Happening::Starts(template) => (EffectKind::Starts, String::new(), Detail::Text(template)),
        Happening::GoesBy(interest, object, by) => {
            let how = match interest {
                Interest::HasObjectsIn => "Some of its objects go with",
                Interest::Selects => "Its selectors go by the labels of",
                Interest::Checks | Interest::Reads => "Its templates may read",
            };
            let by = simulation.latest(by).full_name();
            let reason = format!(
                "{how} {object}, which {by} may change or delete. What it then enforces or prunes is not known."
            );
            (EffectKind::Undetermined, reason, Detail::None)
        }
        Happening::Violates(template, violation) => {
            let kind = if violation.is_refused {
                EffectKind::Unenforceable
            } else {
                EffectKind::Violated
            };
            (
                kind,
                String::new(),
                Detail::Text(format!("{template}: {}", violation.reason)),
            )
        }
        Happening::Disturbs(template, object) => {
            let reason = format!(
                "It changes {object}. The cluster enforces {template}, which goes by that and is not in this build, so what it then writes or prunes is not known."
            );
            (EffectKind::Undetermined, reason, Detail::None)
        }
        Happening::NeverSettles(template, object) => {
            let reason = format!("It changes {object} again and again.");
            (EffectKind::Fights, reason, Detail::Text(template))
        }
    };
    (kind, reason, vec![detail])
}

fn details_of(write: &Write) -> Vec<Detail> {
    if write.before.is_none() {
        return vec![Detail::Text(format!("creates {}", write.subject))];
    }
    let Some(mut fields) = write.changed_fields(false) else {
        return vec![Detail::Text(format!("updates {}", write.subject))];
    };
    for field in &mut fields {
        field.place = format!("{}: {}", write.subject, field.place);
        field.path.clone_from(&field.place);
    }
    fields.into_iter().map(Detail::from).collect()
}

fn cause_in_words(cause: &Cause) -> String {
    match cause {
        Cause::Leaves => "The policy leaves.".into(),
        Cause::Rebound => REBOUND.into(),
        Cause::Removed(template) => format!("Its {template} is removed or renamed."),
        Cause::Waits(blocker) => {
            format!("It waits for {}, so the add-on removes it.", unmet(blocker))
        }
        Cause::MayWait(blocker) => format!(
            "It waits for {}, which {}. The add-on removes it whenever that is not met.",
            blocker.awaited,
            match (&blocker.note, blocker.found) {
                (Some(Note::New), _) => "is a new dependency",
                (_, found) if found.may_be(States::ABSENT) => "may be away for a moment",
                (_, found) if found.may_be(States::PENDING) => "may come to wait itself",
                _ if blocker.wanted == States::COMPLIANT => "may turn NonCompliant",
                _ => "may turn Compliant",
            }
        ),
        Cause::NamesakeWaits(policy) => {
            format!(
                "{policy} has a template of the same name that waits, so the add-on may remove this one."
            )
        }
        Cause::Dropped => "It no longer has these objects.".into(),
        Cause::OtherVersion => {
            "Their `apiVersion` changes, which the controller takes for a rename.".into()
        }
        Cause::Forbidden => "It enforces `mustnothave`.".into(),
        Cause::NotRecreated(why) => format!(
            "Its `recreateOption` deletes an object that differs, and the server refuses the new one, as {why}."
        ),
        Cause::Recreated => {
            "Its `recreateOption` deletes an object that differs. Each comes back as a new object, if the entry has all that creating it takes."
                .into()
        }
    }
}

fn unmet(blocker: &Blocker) -> String {
    let why = match &blocker.note {
        Some(Note::VersionNotServed) => "is not served in that version".into(),
        Some(Note::KindNotServed) => "is of a kind that is not served".into(),
        Some(Note::NoStatus) => "has no status".into(),
        Some(Note::Conflict) => "it also asks for in another state".into(),
        Some(Note::Fails) if blocker.wanted == States::COMPLIANT => {
            "has a template that fails".into()
        }
        Some(Note::Waits) => "waits itself".into(),
        _ if blocker.found == States::ABSENT => "is not on the cluster".into(),
        _ => format!("is {}", blocker.found),
    };
    format!("{}, which {why}", blocker.awaited)
}
