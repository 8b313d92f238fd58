//! The limits on a list or a mapping as a whole.

use rustc_hash::FxHashSet;

use super::model::Schema;
use super::walker::{Required, Walker};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::yaml::{self, Node};

pub(super) fn problem(
    walker: &Walker,
    node: &Node,
    place: Span,
    schema: Schema,
) -> Option<Diagnostic> {
    if node.is_scalar() || !walker.rules.is_exact || walker.rules.is_only_compared {
        return None;
    }
    let (least, most) = if node.is_list() {
        ("minItems", "maxItems")
    } else {
        ("minProperties", "maxProperties")
    };
    let count = node.children().count() as i64;
    let invalid = |span, what: &str, help: String| {
        Some(
            Code::InvalidValue
                .at(span, format!("{} has {what}", walker.name()))
                .help(help),
        )
    };
    if let Some(most) = schema.0[most].as_i64().filter(|it| count > *it) {
        return invalid(place, "too many items", format!("write at most {most}"));
    }
    // A part of an object may be merged with more.
    if let Some(least) = schema.0[least]
        .as_i64()
        .filter(|it| count < *it && walker.rules.required != Required::Nowhere)
    {
        return invalid(place, "too few items", format!("write at least {least}"));
    }
    let keys = schema.0["x-kubernetes-list-map-keys"].items();
    let identity = |item: &Node| match schema.0["x-kubernetes-list-type"].text() {
        "set" => Some(item.clone()),
        "map" => keys
            .iter()
            .map(|it| item[it.text()].non_null())
            .collect::<Option<Vec<_>>>()
            .map(Node::list),
        _ => None,
    };
    let mut seen = FxHashSet::default();
    let is_known = |it: &Node| !it.any(&|it| (walker.rules.is_filled_later)(it.text()));
    let repeated = node.items().iter().find(|item| {
        identity(item)
            .filter(is_known)
            .is_some_and(|it| !seen.insert(yaml::emit(&it)))
    })?;
    invalid(
        repeated.span.or(place),
        "one item twice",
        "remove one; `musthave` adds a changed item beside the old one unless it has a `name`"
            .into(),
    )
}
