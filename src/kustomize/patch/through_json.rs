//! What a passage through JSON does to a tree.

use crate::yaml::{self, Kind, Node};

/// A tree as it reads back after Go has passed it through JSON, as kustomize does with every
/// object.
///
/// The style of scalars matters because a merge keeps the style of the value that it replaces.
pub fn through_json(node: &Node) -> Node {
    node.map_scalars(&changed_by_json)
}

/// The scalar as it comes back, unless that is how it went in.
fn changed_by_json(scalar: &Node) -> Option<Node> {
    if scalar.is_null() && scalar.spelling().is_empty() {
        return Some(Node::null().at(scalar.span));
    }
    if scalar.kind() == Kind::Float {
        return whole_number(scalar);
    }
    if !scalar.is_string() {
        return None;
    }
    let kind = if yaml::needs_quotes(scalar.text()) {
        Kind::Quoted
    } else {
        Kind::Plain
    };
    (kind != scalar.kind()).then(|| scalar.respelt(kind, scalar.text()))
}

/// JSON has no exponent for a float such as `1e+06`, so it comes back as an integer.
fn whole_number(float: &Node) -> Option<Node> {
    let canonical = float.canonical();
    if !canonical.contains("e+") && canonical != "-0" {
        return None;
    }
    let value: f64 = canonical.parse().ok()?;
    let is_integer = value.fract() == 0.0 && (i64::MIN as f64..u64::MAX as f64).contains(&value);
    // Adding zero takes the sign off `-0`.
    is_integer.then(|| float.respelt(Kind::Int, (value + 0.0).to_string()))
}
