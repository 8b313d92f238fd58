//! What is shown in place of secrets.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::embedded::{values_in_text, values_in_value};
use super::mark::{Texts, has_value_in_key, mark_values};
use crate::api::kube::object::Identity;
use crate::yaml::Node;

pub const PLACEHOLDER: &str = "(hidden)";

/// For a value within a text that differs from the text's earlier version.
const CHANGED: &str = "(hidden, changed)";

/// The tree with a placeholder for each marked value, and for the values of each Secret that a text
/// spells out.
pub fn hide(node: &Node) -> Node {
    hidden(node, Texts::Included).unwrap_or_else(|| node.clone())
}

/// Hides what came from a Secret, and then what is in one.
pub fn mark_and_hide(node: &Node) -> Node {
    // A text is hidden once, as what is left of it may no longer be read as before.
    let unmarked = hidden(node, Texts::Excluded).unwrap_or_else(|| node.clone());
    hide(&mark_values(&unmarked))
}

/// Two versions of a value, hidden so that it can be seen which secret has changed.
pub fn hide_change(old: &Node, new: &Node) -> (Node, Node) {
    let [old, new] = &[old, new].map(|it| it.shown_part().map_or_else(|| it.clone(), Node::from));
    // Once a value has been a secret, or has become one, neither side is shown.
    if old.is_secret() || new.is_secret() {
        let hide_all = |node: &Node| hide(&node.clone().into_secret());
        return (hide_all(old), hide_all(new));
    }
    let values = values_in_text(new.text());
    if values.is_empty() {
        return (hide(old), hide(new));
    }
    // Values are paired by their order, unless some have come or gone.
    let earlier = values_in_text(old.text()).into_iter();
    let earlier = Vec::from_iter(earlier.map(|value| &old.text()[value]));
    let any_earlier = FxHashSet::from_iter(&earlier);
    let shown = replaced(new.text(), &values, |position| {
        let value = &new.text()[values[position].clone()];
        let is_as_before = if earlier.len() == values.len() {
            earlier[position] == value
        } else {
            any_earlier.contains(&value)
        };
        if is_as_before { PLACEHOLDER } else { CHANGED }
    });
    (hide(old), shown)
}

/// Whether a scalar is, or spells out, a secret that could be taken for a template. A complaint
/// about the syntax of that template would quote the secret.
pub fn has_braces_in_value(scalar: &Node) -> bool {
    let text = scalar.text();
    let mut values = values_in_text(text).into_iter().map(|it| &text[it]);
    (scalar.is_secret() && text.contains("{{")) || values.any(|value| value.contains("{{"))
}

/// An object's identity, with a placeholder for each part that came from a Secret.
pub fn shown_identity(object: &Node, shows_secrets: bool) -> Identity {
    let mut identity = object.identity();
    let metadata = &object["metadata"];
    let parts = [
        (&mut identity.kind, &object["kind"]),
        (&mut identity.namespace, &metadata["namespace"]),
        (&mut identity.name, &metadata["name"]),
    ];
    for (text, node) in parts {
        if node.is_secret() && !shows_secrets {
            *text = PLACEHOLDER.into();
        }
    }
    identity
}

/// `None` if there is nothing to hide.
fn hidden(node: &Node, texts: Texts) -> Option<Node> {
    if let Some(shown) = node.shown_part() {
        return Some(hidden(&shown.into(), texts).unwrap_or_else(|| shown.into()));
    }
    let text = node.text();
    if node.is_secret() && text.trim_start().starts_with("{{") {
        return Some(replaced(text.trim(), &values_in_value(text.trim()), |_| {
            PLACEHOLDER
        }));
    }
    if node.is_secret() || has_value_in_key(node) {
        return Some(PLACEHOLDER.into());
    }
    if node.is_string() && texts == Texts::Included {
        let values = values_in_text(text);
        return (!values.is_empty()).then(|| replaced(text, &values, |_| PLACEHOLDER));
    }
    node.map_children(|child| hidden(child, texts))
}

fn replaced(
    text: &str,
    values: &[Range<usize>],
    placeholder: impl Fn(usize) -> &'static str,
) -> Node {
    let (mut shown, mut at) = (String::new(), 0);
    for (position, value) in values.iter().enumerate() {
        shown.extend([&text[at..value.start], placeholder(position)]);
        at = value.end;
    }
    (shown + &text[at..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case is a text in which `«` and `»` stand around what must be hidden.
    #[test]
    fn only_the_values_in_a_text_are_hidden() {
        for case in include_str!("../../../testdata/hidden-values.txt").split("====\n") {
            let text = case.replace(['«', '»'], "");
            let mut expected = String::new();
            for (index, piece) in case.split(['«', '»']).enumerate() {
                expected += if index % 2 == 0 { piece } else { PLACEHOLDER };
            }
            let text = Node::from(text);
            assert_eq!(hide(&text).text(), expected, "\n{case}");
            assert_eq!(mark_and_hide(&text).text(), expected, "\n{case}");
        }
    }

    #[test]
    fn a_secret_s_value_is_shown_only_if_it_says_where_to_read() {
        let cases = [
            (r#"{{hub fromSecret "" "a" "b" hub}}"#, None),
            (r#"{{ index $found.data "key" | base64dec }}"#, None),
            (
                r#"{{ "pw" | base64enc }}"#,
                Some(r#"{{ "(hidden)" | base64enc }}"#),
            ),
            (r#"{{ fromSecret "" "a" "b" }}pw"#, Some(PLACEHOLDER)),
            ("{{ pw }}", Some(PLACEHOLDER)),
            ("{{hub $pw", Some(PLACEHOLDER)),
        ];
        for (text, expected) in cases {
            let shown = hide(&Node::from(text).into_secret());
            assert_eq!(shown.text(), expected.unwrap_or(text));
        }
    }
}
