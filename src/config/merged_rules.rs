//! Where the Go generator v1.17.0 gave different selectors one rule, so that a policy moves when it
//! gets its own.

use rustc_hash::FxHashMap;

use super::model::{Choice, Destination, Generator};
use crate::diagnostic::{Code, Report};
use crate::ocm::api::PlacementKind;
use crate::yaml;
use crate::yaml::Str;

/// A policy or set that was bound to the rule of another.
pub struct MergedRule<'a> {
    pub name: &'a Str,
    pub other: &'a Str,
    destination: &'a Destination,
}

/// Under a default `name`, it shared rules by `clusterSelectors` alone, so all that lack that field
/// counted as equal.
pub fn merged_rules(generator: &Generator) -> Vec<MergedRule<'_>> {
    if generator.placement_kind != PlacementKind::PlacementRule {
        return Vec::new();
    }
    let policies = generator
        .policies
        .iter()
        .map(|policy| (&policy.name, &policy.destination));
    let subjects = policies.chain(
        generator
            .sets
            .iter()
            .map(|set| (&set.name, &set.destination)),
    );
    let (mut latest, mut merged) = (FxHashMap::default(), Vec::new());
    for (name, destination) in subjects.filter(|(_, destination)| destination.is_placed) {
        let placement = &destination.placement;
        let (key, terms) = match placement
            .target
            .as_ref()
            .map(|target| (target.field, &target.choice))
        {
            Some((field, Choice::Selector(own))) => (
                (field == "clusterSelectors").then(|| yaml::emit(&own.written)),
                own.selector.normal_form(),
            ),
            Some(_) => continue,
            None => (None, Vec::new()),
        };
        match latest
            .get(&key)
            .filter(|_| placement.name.is_none() && placement.default_name.is_some())
        {
            Some(&(other, ref shared)) => merged.extend((*shared != terms).then_some(MergedRule {
                name,
                other,
                destination,
            })),
            None => drop(latest.insert(key, (name, terms))),
        }
    }
    merged
}

/// Refuses a move to every cluster that nothing in the file asks for.
pub(super) fn validate(generator: &Generator, report: &mut Report) {
    for MergedRule { name, other, .. } in merged_rules(generator)
        .iter()
        .filter(|each| each.destination.falls_everywhere())
    {
        let message = format!(
            "`{name}` has no selector, so it would go to every cluster; the Go generator v1.17.0 \
             gave it the rule of `{other}`"
        );
        let help = "give it a `clusterSelector`; for every cluster on purpose, write \
                    `clusterSelector: {matchLabels: {}}`";
        report.push(Code::MovesToEveryCluster.at(name.span, message).help(help));
    }
}
