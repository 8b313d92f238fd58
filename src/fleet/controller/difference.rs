//! Naming the field in which two objects differ.

use super::fields::Fields;
use super::server::{ServerEffect, of_value};
use crate::api::secret;
use crate::yaml::Node;

/// The dotted path of a field that differs, preferably one whose change is certain. It ends at a
/// list, and before any key that is secret.
pub fn differing_field(new: &Node, old: &Node) -> String {
    let mut path = Vec::new();
    let absent = Node::default();
    let (new, old) = (new.without_bookkeeping(), old.without_bookkeeping());
    let (mut new, mut old) = (&new, &old);
    while [new, old].into_iter().all(has_public_keys) {
        let (new_fields, old_fields) = (Fields::of(new), Fields::of(old));
        let mut best = None;
        let mut best_effect = ServerEffect::Unchanged;
        for entry in new.entries().iter().chain(old.entries()) {
            let new_value = new_fields.get(&entry.key).unwrap_or(&absent);
            let old_value = old_fields.get(&entry.key).unwrap_or(&absent);
            let effect = of_value(new_value, old_value);
            if effect > best_effect {
                (best, best_effect) = (Some((&*entry.key, new_value, old_value)), effect);
            }
        }
        let Some((key, new_value, old_value)) = best else {
            break;
        };
        path.push(key);
        (new, old) = (new_value, old_value);
    }
    path.join(".")
}

fn has_public_keys(value: &Node) -> bool {
    (value.is_map() || value.is_null()) && !value.is_secret() && !secret::has_value_in_key(value)
}
