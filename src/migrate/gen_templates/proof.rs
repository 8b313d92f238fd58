//! Whether a build with PolicyGenerators gives what it gave with PolicyGenTemplates.

use std::collections::{BTreeMap, BTreeSet};

use super::patches::are_same;
use crate::api::ocm::binding::Binding;
use crate::project::Shipped;
use crate::yaml::{self, Node};

const DESCRIPTION: &str = "policy.open-cluster-management.io/description";

/// The objects that differ in a way that counts. A generator adds an empty description, and has its own
/// name for a binding of one policy.
pub(super) fn differences<'a>(before: &'a [Shipped], after: &'a [Shipped]) -> Vec<&'a Shipped> {
    let [before, after] =
        [before, after].map(|all| BTreeMap::from_iter(all.iter().map(|it| (key(&it.object), it))));
    let mut differing = Vec::new();
    for name in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        match (before.get(name), after.get(name)) {
            (Some(old), Some(new))
                if are_same(&comparable(&old.object), &comparable(&new.object)) => {}
            (old, new) => differing.extend(old.or(new)),
        }
    }
    differing
}

fn key(object: &Node) -> String {
    match Binding::of(object) {
        Some(_) => yaml::emit(&comparable(object)),
        None => format!("{} {}", object.group(), object.identity()),
    }
}

fn comparable(object: &Node) -> Node {
    if Binding::of(object).is_some() {
        let mut subjects = object["subjects"].items().to_vec();
        subjects.sort_by(|a, b| a["name"].text().cmp(b["name"].text()));
        return object
            .with("metadata", object["metadata"].without("name"))
            .with("subjects", Node::list(subjects));
    }
    match object
        .annotations()
        .get(DESCRIPTION)
        .filter(|it| it.is_empty())
    {
        Some(_) => object.with_metadata("annotations", object.annotations().without(DESCRIPTION)),
        None => object.clone(),
    }
}
