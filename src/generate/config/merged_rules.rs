//! Where the Go generator v1.17.0 gave different selectors one rule, so that a policy moves when it
//! gets its own.

use rustc_hash::FxHashMap;

use super::model::{Choice, Destination, Generator};
use crate::api::ocm::api::PlacementKind;
use crate::diagnostic::{Code, Report};
use crate::yaml::{self, Str};

/// A policy or set that was bound to the rule of another.
pub struct MergedRule<'a> {
    pub name: &'a Str,
    pub other: &'a Str,
    destination: &'a Destination,
}

/// A rule that the Go generator made.
struct GeneratedRule<'a> {
    owner: &'a Str,
    terms: Vec<String>,
}

/// Under a default `name`, the Go generator shared rules by `clusterSelectors` alone, so all that
/// lack that field counted as equal.
pub fn merged_rules(generator: &Generator) -> Vec<MergedRule<'_>> {
    if generator.placement_kind != PlacementKind::PlacementRule {
        return Vec::new();
    }
    let mut latest: FxHashMap<Option<String>, GeneratedRule> = FxHashMap::default();
    let mut merged = Vec::new();
    for (_, name, destination) in generator.subjects() {
        if !destination.is_placed {
            continue;
        }
        let placement = &destination.placement;
        let (mut key, mut terms) = (None, Vec::new());
        if let Some(target) = &placement.target {
            let Choice::Selector(own) = &target.choice else {
                continue;
            };
            terms = own.selector.normal_form();
            if target.field == "clusterSelectors" {
                key = Some(yaml::emit(&own.written));
            }
        }
        let may_share = placement.name.is_none() && placement.default_name.is_some();
        if may_share && let Some(shared) = latest.get(&key) {
            if shared.terms != terms {
                merged.push(MergedRule {
                    name,
                    other: shared.owner,
                    destination,
                });
            }
        } else {
            latest.insert(key, GeneratedRule { owner: name, terms });
        }
    }
    merged
}

/// Refuses a move to every cluster that nothing in the file asks for.
pub(super) fn validate(generator: &Generator, report: &mut Report) {
    for MergedRule {
        name,
        other,
        destination,
    } in merged_rules(generator)
    {
        if !destination.falls_everywhere() {
            continue;
        }
        let message = format!(
            "`{name}` has no selector, so it would go to every cluster; the Go generator v1.17.0 \
             gave it the rule of `{other}`"
        );
        let help = "give it a `clusterSelector`; for every cluster on purpose, write \
                    `clusterSelector: {matchLabels: {}}`";
        report.push(Code::MovesToEveryCluster.at(name.span, message).help(help));
    }
}
