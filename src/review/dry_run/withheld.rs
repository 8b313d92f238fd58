//! Comparing with an object of which the export lacks some values.

use rustc_hash::FxHashMap;

use crate::api::secret::is_withheld;
use crate::fleet::controller;
use crate::yaml::Node;

/// The live object as it would be if every lacking value were the one that the template wants.
/// `None` if the template speaks of no such value, so that the lack does not matter.
pub(super) fn at_best(live: &Node, template: &Node) -> Option<Node> {
    if !live.any(&is_withheld) {
        return None;
    }
    filled(live, &controller::stored(template, Some(template)))
}

fn filled(live: &Node, wanted: &Node) -> Option<Node> {
    if !live.is_map() {
        // Which items of two lists belong together depends on their values.
        return live.any(&is_withheld).then(|| wanted.clone());
    }
    let wanted: FxHashMap<_, _> = wanted.entries().iter().map(|it| (&it.key, it)).collect();
    let mut keys = live.entries().iter().map(|entry| &entry.key);
    live.map_children(|value| filled(value, &wanted.get(keys.next()?)?.value))
}
