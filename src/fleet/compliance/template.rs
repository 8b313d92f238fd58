//! One template of a Policy on one cluster, as if nothing kept it from being applied.

use rustc_hash::FxHashMap;

use super::entry::{judge_entry, of_trouble};
use super::judgement::{Compliance, Judgement, Related};
use super::operator::judge_fields;
use crate::fleet::controller;
use crate::fleet::delivery::{Entry, Managed, ReceivedTemplate, Surroundings};
use crate::fleet::snapshot::{Changed, ClusterView};
use crate::template::Outcome;
use crate::yaml::Node;

/// `received` must have been resolved on the same `cluster`.
pub fn judge_template(
    received: &ReceivedTemplate,
    cluster: &(dyn ClusterView + Sync),
    surroundings: Surroundings,
) -> Judgement {
    match (&received.hub, &received.managed) {
        (Outcome::Done(policy), Outcome::Done(Managed::Objects(entries))) => {
            let mut judgement = summary(
                entries
                    .iter()
                    .map(|entry| judge_entry(entry, cluster, surroundings.shows_secrets)),
            );
            // Until the first write, a pass that enforces meets what one that informs does.
            if entries.len() > 1 && !judgement.writes.is_empty() {
                enforce(policy, entries, (cluster, surroundings), &mut judgement);
            }
            judgement.doubts.sort_unstable();
            judgement.doubts.dedup();
            judgement
        }
        (_, Outcome::Done(Managed::Operator(fields)))
            if let Some(violation) = judge_fields(fields, surroundings.shows_secrets) =>
        {
            violation
        }
        (Outcome::Done(object), Outcome::Done(_)) => {
            let kind = object.object_kind();
            let why = format!("only its own controller can judge the kind `{kind}`");
            Judgement::plain(Compliance::Undetermined, why)
        }
        (Outcome::Done(_), trouble) => of_trouble(trouble),
        (trouble, _) => of_trouble(trouble),
    }
}

/// Replaces the writes with those of a pass in which each entry sees the earlier ones' writes.
fn enforce(
    policy: &Node,
    entries: &[Entry],
    (cluster, surroundings): (&(dyn ClusterView + Sync), Surroundings),
    judgement: &mut Judgement,
) {
    let mut cluster = Changed::new(cluster);
    judgement.writes.clear();
    for entry in entries {
        let entry = if cluster.is_unchanged() {
            entry
        } else {
            &entry.on(&cluster, policy, surroundings)
        };
        let found = judge_entry(entry, &cluster, surroundings.shows_secrets);
        if found.compliance == Compliance::Undetermined {
            judgement.doubts.push(found.reason);
        }
        for write in found.writes {
            if write.refusal.is_none() {
                let stored = |object| controller::stored(object, write.before.as_ref());
                cluster.set(&write.target, write.object.as_ref().map(stored));
            }
            judgement.writes.push(write);
        }
    }
}

/// The worst of what the entries find decides, and the first instance of it is the reason.
fn summary(entries: impl Iterator<Item = Judgement>) -> Judgement {
    let mut total = Judgement::default();
    let mut count = 0;
    for mut entry in entries {
        let mut note = |compliance: Compliance, reason: &dyn Fn() -> String| {
            if compliance > total.compliance || (compliance == total.compliance && count == 0) {
                (total.compliance, total.reason, count) = (compliance, reason(), 0);
            }
            count += usize::from(compliance == total.compliance);
        };
        if entry.compliance != Compliance::Compliant {
            note(entry.compliance, &|| entry.reason.clone());
        }
        for related in &entry.related {
            let sentence = || format!("{} {}", related.subject, related.reason);
            note(related.compliance, &sentence);
        }
        if entry.compliance == Compliance::Undetermined {
            total.doubts.push(entry.reason);
        }
        total.related.append(&mut entry.related);
        total.writes.append(&mut entry.writes);
    }
    match count {
        0 => total.reason = "it applies to no object".into(),
        1 => {}
        _ => total.reason += &format!(" (and {} more)", count - 1),
    }
    total.related = last_mentions(total.related);
    total
}

/// The last entry to mention an object decides what is said of it.
fn last_mentions(all: Vec<Related>) -> Vec<Related> {
    let mut last = FxHashMap::with_capacity_and_hasher(all.len(), Default::default());
    for (position, related) in all.iter().enumerate() {
        last.insert(&related.subject, position);
    }
    let mut is_last = vec![false; all.len()];
    for position in last.into_values() {
        is_last[position] = true;
    }
    let mut kept = Vec::with_capacity(all.len());
    for (related, is_last) in all.into_iter().zip(is_last) {
        if is_last || related.subject.is_hidden() {
            kept.push(related);
        }
    }
    kept
}
