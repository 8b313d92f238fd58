//! What an entry asks for certain although some of its values are undetermined.

use crate::api::ocm::configuration_policy::{ObjectTemplate, RecreateOption};
use crate::fleet::delivery::{is_unresolved, mentions};
use crate::template::HOLE;
use crate::yaml::Node;

pub(super) fn is_literal(node: &Node) -> bool {
    !node.any(&|node| is_unresolved(node) || has_unresolved_key(node))
}

fn has_unresolved_key(node: &Node) -> bool {
    let mut keys = node.entries().iter().map(|entry| Node::from(&entry.key));
    keys.any(|key| is_unresolved(&key))
}

/// Whether the values that are known tell which object an entry is about, and how it is compared.
pub(super) fn has_known_target(item: ObjectTemplate) -> bool {
    let object = item.object();
    let metadata = &object["metadata"];
    let parts = [
        &object["apiVersion"],
        &object["kind"],
        &metadata["name"],
        &metadata["namespace"],
    ];
    metadata.is_map()
        && parts.into_iter().all(is_literal)
        && is_literal(&item.0.without("objectDefinition"))
}

/// An entry that asks for no more than this one does, whatever its unknown values are.
pub(super) fn certain_part(item: ObjectTemplate) -> Option<Node> {
    let object = item.object();
    if mentions(object, "skipObject")
        || object.any(&|node| !is_balanced(node.text()))
        || item.recreate_option() != RecreateOption::None
    {
        return None;
    }
    let part = item.0.with("objectDefinition", known_part(object));
    if item.is_must_not_have() {
        // With fewer fields, a selector would delete more.
        return (!object.name().is_empty()).then_some(part);
    }
    let part = part.without("metadataComplianceType");
    Some(part.with("complianceType", "musthave"))
}

fn known_part(node: &Node) -> Node {
    if node.is_list() {
        // Only its name tells which item of another list an incomplete one belongs to.
        let is_named = |item: &Node| item["name"].is_string() && is_literal(&item["name"]);
        let items = node
            .items()
            .iter()
            .filter(|it| is_literal(it) || is_named(it));
        return Node::list(items.map(known_part));
    }
    let known = node.filtered(|it| !is_unresolved(&it.value) && !is_unresolved(&(&it.key).into()));
    known
        .map_children(|it| Some(known_part(it)))
        .unwrap_or(known)
}

/// Whether the blocks that a value opens end in it, so that they decide over no other field.
fn is_balanced(text: &str) -> bool {
    let mut depth = 0;
    for action in text.split("{{").skip(1) {
        let mut words = action.split(|c: char| !c.is_alphabetic());
        match words.find(|word| !matches!(*word, "" | "hub")) {
            Some("if" | "range" | "with" | "define" | "block") => depth += 1,
            Some("end" | "else") if depth == 0 => return false,
            Some("end") => depth -= 1,
            _ => {}
        }
    }
    depth == 0
}

/// The object with unknown values that differ from those of any other policy. A template's own
/// text stands for its value, so two that are written alike agree.
pub(super) fn supposed(object: &Node, policy: usize) -> Node {
    object.map_scalars(&|scalar| {
        let text = scalar.text();
        text.contains(HOLE)
            .then(|| format!("{text}{policy}").into())
    })
}
