//! What `dry-run` holds Pending against what `diff` says waits.

use std::collections::BTreeSet;

use serde_json::Value;

use super::fleet::{Cluster, Policy};
use super::{Run, Tally, lists, named, text};
use crate::support::*;

const ABSENT_POLICY: &str = "waits for an absent policy";
const ABSENT_TEMPLATE: &str = "waits for an absent template";
const REFUSED_TEMPLATE: &str = "waits for a refused template";
const POLICY_WITH_REFUSAL: &str = "waits for a policy with a refused template";
const WAITING_POLICY: &str = "waits for a policy that waits";
const WAITING_TEMPLATE: &str = "waits for a template that waits";
pub const CAUSES: [&str; 6] = [
    ABSENT_POLICY,
    ABSENT_TEMPLATE,
    REFUSED_TEMPLATE,
    POLICY_WITH_REFUSAL,
    WAITING_POLICY,
    WAITING_TEMPLATE,
];

/// The templates of a policy that a plan holds back on a cluster for certain.
fn held_back<'a>(plan: &'a Value, policy: &Policy, cluster: &Cluster) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for effect in items(&named(&plan["policies"], &policy.name)["effects"]) {
        if effect["kind"] == "waits"
            && effect["certain"] == true
            && lists(&effect["clusters"], cluster)
        {
            for note in items(&effect["notes"]) {
                names.insert(text(note).trim_start_matches("ConfigurationPolicy "));
            }
        }
    }
    names
}

/// What a verdict's reason says that the template waits for.
struct Wait<'a> {
    awaited: &'a str,
    wanted: &'a str,
    found: &'a str,
}

impl<'a> Wait<'a> {
    fn of(verdict: &'a Value) -> Option<Self> {
        let reason = text(&verdict["reason"]).trim_end_matches("; `ignorePending` is set");
        let (awaited, states) = reason
            .strip_prefix("it waits for ")?
            .split_once(" to be ")?;
        let (wanted, found) = states.split_once(", not ")?;
        Some(Self {
            awaited,
            wanted,
            found,
        })
    }

    /// Whether `preview` has a finding with this code about it.
    fn is_reported(&self, code: &str, run: &Run, policy: &Policy, cluster: &Cluster) -> bool {
        items(&run.preview["findings"]).iter().any(|it| {
            it["kind"] == code
                && it["policy"] == format!("policies/{}", policy.name)
                && text(&it["message"]).contains(&format!("waits for {},", self.awaited))
                && lists(&it["clusters"], cluster)
        })
    }

    /// Why it is not over, if that follows from the sources, so that `diff` must know it too.
    fn cause(&self, run: &Run, policy: &Policy, cluster: &Cluster) -> Option<&'static str> {
        if self.found == "absent" {
            // `diff` takes it that what the sources lack reaches the cluster by other means.
            if self.is_reported("unknown-dependency", run, policy, cluster) {
                return None;
            }
            let is_missing = self.is_reported("missing-dependency", run, policy, cluster);
            return match self.awaited.strip_prefix("ConfigurationPolicy ") {
                None => Some(ABSENT_POLICY),
                Some(_) if is_missing => Some(ABSENT_TEMPLATE),
                Some(name) => why_not_applied(name, run, cluster),
            };
        }
        let name = self.awaited.strip_prefix("Policy policies/")?;
        let other = run.new.policies.iter().find(|it| it.name == name)?;
        if self.wanted != "Compliant" {
            return None;
        }
        let waiting = held_back(&run.to_new, other, cluster);
        for (template, verdict) in other.templates.iter().zip(run.verdicts(other, cluster)) {
            if template.is_refused && verdict["compliance"] == "NonCompliant" {
                return Some(POLICY_WITH_REFUSAL);
            }
            if verdict["compliance"] == "Pending" && waiting.contains(text(&verdict["template"])) {
                return Some(WAITING_POLICY);
            }
        }
        None
    }
}

/// Why no template of this name is applied, if the sources tell that of each that the cluster gets.
fn why_not_applied(name: &str, run: &Run, cluster: &Cluster) -> Option<&'static str> {
    let mut cause = None;
    for policy in &run.new.policies {
        if run.previewed(policy, cluster) == "absent" {
            continue;
        }
        for template in &policy.templates {
            if template.name_on(cluster) != name {
                continue;
            }
            if template.is_refused || repeats_a_name(policy, cluster) {
                cause = Some(REFUSED_TEMPLATE);
            } else if held_back(&run.to_new, policy, cluster).contains(name) {
                cause = Some(WAITING_TEMPLATE);
            } else {
                return None;
            }
        }
    }
    cause
}

fn names_on(policy: &Policy, cluster: &Cluster) -> BTreeSet<String> {
    BTreeSet::from_iter(policy.templates.iter().map(|it| it.name_on(cluster)))
}

/// The cluster then refuses the whole policy, whatever its templates wait for.
fn repeats_a_name(policy: &Policy, cluster: &Cluster) -> bool {
    names_on(policy, cluster).len() < policy.templates.len()
}

pub fn compare(run: &Run, policy: &Policy, cluster: &Cluster, tally: &mut Tally) {
    let waiting = held_back(&run.to_new, policy, cluster);
    if run.new.answer(policy, cluster).is_placed != Some(true) {
        tally.require(waiting.is_empty(), "diff holds back what may not be there");
        return;
    }
    let verdicts = run.verdicts(policy, cluster);
    tally.count(
        "one name twice in a policy",
        repeats_a_name(policy, cluster),
    );
    if repeats_a_name(policy, cluster) {
        for verdict in verdicts {
            tally.same("the verdict", text(&verdict["compliance"]), "NonCompliant");
        }
        let entry = named(&run.to_new["policies"], &policy.name);
        tally.require(
            lists(&entry["broken"], cluster),
            "diff misses a repeated name",
        );
        return;
    }
    for name in &waiting {
        tally.require(
            names_on(policy, cluster).contains(*name),
            &format!("diff holds back an unknown {name}"),
        );
    }
    for (template, verdict) in policy.templates.iter().zip(verdicts) {
        let name = template.name_on(cluster);
        let waits = waiting.contains(name.as_str());
        let mut results = items(&run.dry_run["results"]).iter();
        let collides = results.any(|it| {
            it["cluster"] == cluster.name
                && it["template"] == name
                && it["policy"] != verdict["policy"]
        });
        tally.count(
            "a hub template makes a collision",
            collides && template.has_templated_name(),
        );
        let Some(wait) = Wait::of(verdict) else {
            tally.require(
                !waits,
                &format!(
                    "diff holds back {name}, but dry-run says {}: {}",
                    verdict["compliance"], verdict["reason"]
                ),
            );
            continue;
        };
        let shown = if template.ignores_pending {
            "Compliant"
        } else {
            "Pending"
        };
        tally.same("the verdict", text(&verdict["compliance"]), shown);
        tally.count(
            "waits with ignorePending",
            waits && template.ignores_pending,
        );
        tally.count("Pending on what only the export tells", !waits);
        if let Some(cause) = wait.cause(run, policy, cluster) {
            tally.count(cause, true);
            tally.require(
                waits,
                &format!("{name} {cause}, but not in diff: {}", verdict["reason"]),
            );
        }
    }

    // The hub may hold an earlier version of a Policy that it refuses, so the old state is unknown.
    let has_refused = run.old.policies.iter().any(|it| it.is_refused);
    if has_refused || run.old.answer(policy, cluster).is_placed.is_none() {
        return;
    }
    let newly = &waiting - &held_back(&run.to_old, policy, cluster);
    tally.count("newly waits", !newly.is_empty());
    let mut found = held_back(&run.old_to_new, policy, cluster);
    // What the sources lack is known to be absent if the old version had it.
    for verdict in run.verdicts(policy, cluster) {
        let name = text(&verdict["template"]);
        let is_unknown = |it: Wait| it.is_reported("unknown-dependency", run, policy, cluster);
        if !waiting.contains(name) && Wait::of(verdict).is_some_and(is_unknown) {
            found.remove(name);
        }
    }
    tally.same("what newly waits", found, newly);
}
