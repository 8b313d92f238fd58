//! Where sigs.k8s.io/yaml 1.6, which is built on Go's yaml.v2, reads otherwise than yaml.v3.

use rustc_hash::FxHashMap;

use super::kind::Kind;
use super::node::{Entry, Node, Text};
use super::scalar::{self, format_float};

/// Which of Go's libraries a text is read with.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// yaml.v3.
    Usual,
    /// sigs.k8s.io/yaml, which reads YAML 1.1 and converts it to JSON.
    Kubernetes,
}

/// An unquoted scalar as YAML 1.1 has it: more words are Booleans, and a date is text.
pub(super) fn retyped(node: Node) -> Node {
    match (node.kind(), scalar::old_boolean(node.text())) {
        (Kind::Plain, Some(value)) => node.respelt(Kind::Bool, value.to_string()),
        (Kind::Timestamp, _) => node.respelt(Kind::Quoted, node.text()),
        _ => node,
    }
}

/// What `convertToJSONableObject` makes of a scalar where it needs a string, as in a key.
pub fn json_text(node: &Node) -> Text {
    let text = node.canonical();
    match text.parse::<f64>() {
        // Go prints it as a 32-bit number.
        Ok(number) if node.kind() == Kind::Float => {
            format_float((number as f32).to_string().parse().unwrap_or(number)).into()
        }
        _ => text.into(),
    }
}

/// Each key once, with its last value.
pub(super) fn last_of_each(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut kept = Vec::new();
    let mut positions = FxHashMap::default();
    for entry in entries {
        let position = *positions.entry(entry.key.clone()).or_insert(kept.len());
        if position == kept.len() {
            kept.push(entry);
        } else {
            kept[position] = entry;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse_first;

    #[test]
    fn kubernetes_reads_yaml_1_1() {
        let cases = [
            (
                "[yes, Y, On, NO, n, off]",
                "[true, true, true, false, false, false]",
            ),
            (
                "['yes', yEs, !!str on, !!bool on]",
                "['yes', 'yEs', 'on', true]",
            ),
            ("[0644, 0o17, 1_0, 08, 1:30]", "[420, 15, 10, 8, '1:30']"),
            (
                "[2026-3-1, 2026-03-01 10:00:00]",
                "['2026-3-1', '2026-03-01 10:00:00']",
            ),
            ("{on: a, 'off': b, 010: c}", "{'true': a, 'off': b, '8': c}"),
            (
                "{1.10: a, 3.14159265: b, 1e6: c}",
                "{'1.1': a, '3.1415927': b, '1e+06': c}",
            ),
            ("[&k yes, {*k : a}]", "[true, {'true': a}]"),
            ("{a: 1, a: 2, y: 3, on: 4}", "{a: 2, 'true': 4}"),
            (
                "{a: 1, <<: [{a: 2, b: 2}, {a: 3, c: 3}], b: 4}",
                "{a: 2, b: 4, c: 3}",
            ),
        ];
        for (text, expected) in cases {
            let found = parse_first(Version::Kubernetes, text, 100).unwrap();
            assert_eq!(
                found,
                parse_first(Version::Usual, expected, 100).unwrap(),
                "{text}"
            );
        }
        for text in ["{~: a}", "{18446744073709551615: a}", "{<<: a}"] {
            assert!(
                parse_first(Version::Kubernetes, text, 100).is_err(),
                "{text}"
            );
        }
    }
}
