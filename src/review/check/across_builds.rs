//! One name for different objects in separate builds. On one hub, each would overwrite the other.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::ocm::api::POLICY_GROUP;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::project::{Build, Shipped};
use crate::yaml::Node;

/// Two objects of one name, each with the index of its build.
struct Collision<'a> {
    first: (usize, &'a Shipped),
    second: (usize, &'a Shipped),
}

pub(super) fn check(builds: &[Build], report: &mut Report) {
    // Two builds that collide at all often do so on many names, so each pair gets one warning.
    let mut by_pair: BTreeMap<(usize, usize), Vec<Diagnostic>> = BTreeMap::new();
    for Collision { first, second } in collisions(builds) {
        let (this, other) = (
            builds[second.0].root().name(),
            builds[first.0].root().name(),
        );
        let message = format!(
            "`{this}` and `{other}` each ship a different {}",
            second.1.object.identity()
        );
        let warning = Code::NameInTwoBuilds
            .at(second.1.span(), message)
            .related(first.1.span(), "the other is here")
            .help("rename one, unless the two go to different hubs");
        if !first.1.allows(&warning) && !second.1.allows(&warning) {
            by_pair
                .entry((first.0, second.0))
                .or_default()
                .push(warning);
        }
    }
    for warnings in by_pair.into_values() {
        let mut warning = warnings[0].clone();
        for other in warnings.iter().skip(1).take(MOST_PLACES) {
            warning = warning.related(other.span, "this name is in both too");
        }
        if warnings.len() > MOST_PLACES + 1 {
            warning.message += &format!(", and {} more such objects", warnings.len() - 1);
        }
        report.push(warning);
    }
}

const MOST_PLACES: usize = 5;

fn collisions<'a>(builds: &'a [Build]) -> Vec<Collision<'a>> {
    let mut first_holders = FxHashMap::default();
    let mut places = FxHashSet::default();
    let mut found = Vec::new();
    for (index, build) in builds.iter().enumerate() {
        for shipped in build
            .shipped
            .iter()
            .filter(|shipped| has_a_known_place(&shipped.object))
        {
            let second = (index, shipped);
            let first = *first_holders
                .entry(shipped.object.identity())
                .or_insert(second);
            // A policy's placement and binding are named after it, and are the same mistake.
            if conflict(first.1, shipped) && places.insert(shipped.span()) {
                found.push(Collision { first, second });
            }
        }
    }
    found
}

/// Whether this is a policy, a set, a placement or a binding, in a namespace that does not depend
/// on who applies it.
fn has_a_known_place(object: &Node) -> bool {
    (object.group() == POLICY_GROUP || object.placement_kind().is_some())
        && !object.namespace().is_empty()
}

/// Overlays that each adjust one object of their base are alternatives by design, and labels alone
/// change no cluster.
fn conflict(a: &Shipped, b: &Shipped) -> bool {
    let content = |shipped: &Shipped| {
        shipped
            .object
            .filtered(|entry| entry.key != "metadata" && entry.key != "status")
    };
    a.span() != b.span() && content(a) != content(b)
}
