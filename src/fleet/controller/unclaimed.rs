//! Finding the items of a template's list that a live item may be taken for, without trying each.
//!
//! A fact is a scalar with its path in an item. Each of the template's items is filed under its
//! rarest fact, which a live item must share to match it.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::printed::{is_zero, printed};
use crate::api::kube::quantity::Amount;
use crate::yaml::Node;

/// Up to this length, trying each item is quicker.
const SHORT: usize = 8;

/// A hash. A collision only adds an item to try.
type Fact = u64;

/// What every live item has.
const ALWAYS: Fact = 0;

pub(super) struct Unclaimed {
    /// Each position in the template's list, after the fact that it is filed under.
    filed: BTreeSet<(Fact, usize)>,
    is_short: bool,
}

impl Unclaimed {
    pub fn new(items: &[Node]) -> Self {
        if items.len() <= SHORT {
            let filed = (0..items.len()).map(|it| (ALWAYS, it)).collect();
            return Self {
                filed,
                is_short: true,
            };
        }
        let needed = Vec::from_iter(items.iter().map(needed_facts));
        let mut counts: FxHashMap<Fact, usize> = FxHashMap::default();
        for fact in needed.iter().flatten() {
            *counts.entry(*fact).or_default() += 1;
        }
        let rarest = |facts: &Vec<Fact>| facts.iter().copied().min_by_key(|it| counts[it]);
        let filed = needed
            .iter()
            .map(|it| rarest(it).unwrap_or(ALWAYS))
            .zip(0..)
            .collect();
        Self {
            filed,
            is_short: false,
        }
    }

    /// The facts to give to [`Self::next`] for a live item.
    pub fn facts_of(&self, live: &Node) -> Vec<Fact> {
        let mut facts = vec![ALWAYS];
        if !self.is_short {
            visit(live, 1, false, &mut |fact, _, _| facts.push(fact));
            facts.retain(|&it| self.next(&[it], 0).is_some());
        }
        facts
    }

    /// The first position from `start` on that is filed under one of the facts, and that fact.
    pub fn next(&self, facts: &[Fact], start: usize) -> Option<(Fact, usize)> {
        let first = |&fact: &Fact| self.filed.range((fact, start)..=(fact, usize::MAX)).next();
        facts
            .iter()
            .filter_map(first)
            .min_by_key(|it| it.1)
            .copied()
    }

    pub fn claim(&mut self, found: (Fact, usize)) {
        self.filed.remove(&found);
    }
}

/// Whether a template's item matches a live one of the same name, whatever else they have.
pub(super) fn is_named(item: &Node) -> bool {
    item["name"].is_string() && !item["name"].is_empty()
}

/// The facts that a live item has if it matches this one of a template.
fn needed_facts(item: &Node) -> Vec<Fact> {
    let needed = if is_named(item) {
        item.filtered(|entry| entry.key == "name")
    } else if item.is_list() {
        return Vec::new();
    } else {
        item.clone()
    };
    let mut facts = Vec::new();
    visit(&needed, 1, false, &mut |fact, value, is_field| {
        // A zero value may match a missing one, a quantity another spelling, and text a collection
        // that prints like it.
        let matches_others = value.is_null()
            || is_zero(value)
            || (is_field && value.is_string() && Amount::read(value.text()).is_some())
            || value.text().contains(['[', '<']);
        if !matches_others {
            facts.push(fact);
        }
    });
    facts
}

/// Gives each scalar with its fact, and whether it is a field of a mapping. The mappings of a nested
/// list are left out, as they have rules of their own for matching.
fn visit(node: &Node, path: u64, is_field: bool, each: &mut dyn FnMut(Fact, &Node, bool)) {
    if node.is_map() {
        for entry in node.entries() {
            visit(
                &entry.value,
                FxBuildHasher.hash_one((path, &entry.key)),
                true,
                each,
            );
        }
    } else if node.is_list() {
        for item in node
            .items()
            .iter()
            .filter(|it| !it.is_map() && !it.is_list())
        {
            visit(item, FxBuildHasher.hash_one(path), false, each);
        }
    } else {
        each(
            FxBuildHasher.hash_one((path, printed(node))),
            node,
            is_field,
        );
    }
}
