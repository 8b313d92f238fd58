//! The live values that stand where a policy has a secret.

use rustc_hash::FxHashMap;

use super::mark::mark_all;
use crate::yaml::Node;

/// Marks what an object has where `model` has a secret, as that is likely an earlier secret.
pub fn mark_like(node: &Node, model: &Node) -> Node {
    if !model.any(&Node::is_secret) {
        return node.clone();
    }
    if model.is_secret() || node.describe() != model.describe() {
        return mark_all(node).into_secret();
    }
    if node.is_map() {
        let models: FxHashMap<_, _> = model.entries().iter().map(|it| (&it.key, it)).collect();
        let entries = node
            .entries()
            .iter()
            .map(|entry| match models.get(&entry.key) {
                Some(model) => entry.with_value(mark_like(&entry.value, &model.value)),
                None => entry.clone(),
            });
        return Node::map(entries).at(node.span);
    }
    let mut items = node.items().to_vec();
    for model in model.items().iter().filter(|it| it.any(&Node::is_secret)) {
        let name = &model["name"];
        for item in &mut items {
            if name.is_null() || name.is_secret() || *name == item["name"] {
                *item = mark_like(item, model);
            }
        }
    }
    Node::list(items).at(node.span)
}
