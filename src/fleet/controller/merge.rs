//! What `musthave` wants: the template's value, with all that only the live one has. Follows
//! `mergeSpecsHelper` and `mergeArrays` (config-policy-controller v0.19.0).

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::alike::Comparer;
use super::fields::Fields;
use super::printed::printed;
use super::unclaimed::{Unclaimed, is_named};
use crate::yaml::Node;

impl Comparer {
    pub fn merge(&mut self, template: &Node, live: &Node) -> Node {
        if template.is_map() && live.is_map() {
            self.merge_maps(template, live)
        } else if template.is_list() && live.is_list() {
            self.merge_lists(template, live, usize::MAX)
        } else if template.is_null() && live.is_map() {
            live.clone()
        } else {
            template.clone()
        }
    }

    fn merge_maps(&mut self, template: &Node, live: &Node) -> Node {
        let (template_fields, live_fields) = (Fields::of(template), Fields::of(live));
        let mut entries = Vec::with_capacity(live.entries().len());
        for entry in live.entries() {
            entries.push(match template_fields.get(&entry.key) {
                Some(value) => entry.with_value(self.merge(value, &entry.value)),
                None => entry.clone(),
            });
        }
        for entry in template.entries() {
            if live_fields.get(&entry.key).is_none() {
                self.has_missing_key = true;
                entries.push(entry.clone());
            }
        }
        let merged = Node::map(entries).at(template.span);
        if template.is_secret() || live.is_secret() {
            return merged.into_secret();
        }
        merged
    }

    /// The template's items come first, in their places. Each live item is merged into the first
    /// that it matches, with no second try, or else is appended. The merge stops once the list is
    /// longer than `limit`.
    pub fn merge_lists(&mut self, template: &Node, live: &Node, limit: usize) -> Node {
        let mut items = template.items().to_vec();
        let mut unclaimed = Unclaimed::new(&items);
        let mut has_missing_key = false;
        for (live_item, mut copies) in distinct(live) {
            let (facts, mut start) = (unclaimed.facts_of(live_item), 0);
            while copies > 0
                && let Some(found @ (_, index)) = unclaimed.next(&facts, start)
            {
                start = index + 1;
                let mut attempt = Comparer::new(self.is_loose);
                let Some(merged) = attempt.claim(&items[index], live_item) else {
                    continue;
                };
                // Each mapping overwrites the `missingKey` that earlier items have set.
                has_missing_key =
                    attempt.has_missing_key || (has_missing_key && !live_item.is_map());
                items[index] = merged;
                unclaimed.claim(found);
                copies -= 1;
            }
            items.extend(std::iter::repeat_n(live_item.clone(), copies));
            if items.len() > limit {
                break;
            }
        }
        self.has_missing_key |= has_missing_key;
        Node::list(items).at(template.span)
    }

    /// What a template's item becomes, if the live item is taken for the same one.
    pub(super) fn claim(&mut self, template: &Node, live: &Node) -> Option<Node> {
        if !template.is_map() || !live.is_map() {
            return self.alike(template, live).then(|| template.clone());
        }
        let has_same_name = is_named(template) && template["name"] == live["name"];
        if !has_same_name && differs_in_a_scalar(template, live) {
            return None;
        }
        let merged = self.merge_maps(template, live);
        (self.alike(&merged, live) || has_same_name).then_some(merged)
    }
}

/// Rules out most pairs without merging them.
fn differs_in_a_scalar(template: &Node, live: &Node) -> bool {
    let live = Fields::of(live);
    template.entries().iter().any(|entry| {
        let value = &entry.value;
        value.is_scalar() && !Comparer::new(false).field_alike(value, live.get(&entry.key), false)
    })
}

/// The items that print differently, in order, each with how often it occurs.
fn distinct(list: &Node) -> Vec<(&Node, usize)> {
    let mut counted = Vec::new();
    let mut places: FxHashMap<Cow<str>, usize> = FxHashMap::default();
    for item in list.items() {
        let place = *places.entry(printed(item)).or_insert(counted.len());
        if place == counted.len() {
            counted.push((item, 0));
        }
        counted[place].1 += 1;
    }
    counted
}
