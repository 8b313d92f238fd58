//! Comparing a template with an object where either lacks some values of Secrets.

use rustc_hash::FxHashMap;

use crate::api::secret::{is_opaque, is_withheld};
use crate::fleet::controller;
use crate::yaml::Node;

/// The live object as it would be if the two agreed wherever either lacks a value.
/// `None` if the template speaks of no such value, so that the lack does not matter.
pub(super) fn at_best(live: &Node, template: &Node) -> Option<Node> {
    if !live.any(&is_lacking) && !template.any(&is_opaque) {
        return None;
    }
    filled(live, &controller::stored(template, Some(template)))
}

fn is_lacking(value: &Node) -> bool {
    is_withheld(value) || is_opaque(value)
}

fn filled(live: &Node, wanted: &Node) -> Option<Node> {
    if !live.any(&is_withheld)
        && (live == wanted || !(live.any(&is_opaque) || wanted.any(&is_opaque)))
    {
        return None;
    }
    if (live.is_map() && !is_opaque(wanted)) || (live.is_null() && wanted.is_map()) {
        let fields: FxHashMap<_, _> = wanted.entries().iter().map(|it| (&it.key, it)).collect();
        let mut keys = live.entries().iter().map(|entry| &entry.key);
        let mut result = live.map_children(|value| filled(value, &fields.get(keys.next()?)?.value));
        // An opaque value may be empty, and the controller takes an empty field for an absent one.
        for entry in wanted.entries() {
            if entry.value.any(&is_opaque)
                && live.get(&entry.key).is_none()
                && let Some(value) = filled(&Node::null(), &entry.value)
            {
                result = Some(result.as_ref().unwrap_or(live).with(&entry.key, value));
            }
        }
        return result;
    }
    if let (Some(_), Some(named)) = (by_name(live), by_name(wanted)) {
        return live.map_children(|item| filled(item, named.get(item["name"].text())?));
    }
    // Which items of two other lists belong together depends on their values.
    Some(wanted.clone())
}

/// The items of a list in which each has a known name of its own.
fn by_name(list: &Node) -> Option<FxHashMap<&str, &Node>> {
    let mut items = FxHashMap::default();
    for item in list.items() {
        let name = item["name"].non_empty().filter(|it| !is_lacking(it))?;
        if items.insert(name.text(), item).is_some() {
            return None;
        }
    }
    list.is_list().then_some(items)
}
