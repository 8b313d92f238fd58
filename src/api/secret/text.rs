//! Where the secrets are in a file's text, for whatever quotes files and not values.

use std::ops::Range;

use super::embedded::{merged, values_in_text};
use super::mark::{holds_secret, is_secret_object, mark_all, mark_values};
use crate::diagnostic::{Source, overlaps};
use crate::yaml::{self, Node};

/// A patch need not say what kind it is for, so what it has under these keys may end up in a
/// Secret.
const PATCH_KEYS: [&str; 4] = ["data", "stringData", "value", "literals"];

/// The secrets of one text.
#[derive(Default)]
pub struct SecretText {
    /// The bytes that must not be quoted, in order and apart.
    ranges: Vec<Range<usize>>,
    /// The values as a program that has read the text would print them.
    pub values: Vec<String>,
    /// Whether a value that has strayed, through wrong indentation, may be a secret.
    pub may_have_strays: bool,
}

impl SecretText {
    /// Whether any of these bytes must not be quoted.
    pub fn overlaps(&self, bytes: Range<usize>) -> bool {
        overlaps(&self.ranges, &bytes)
    }

    fn add_document(&mut self, document: &Node, source: &str) {
        let mut marked = mark_values(document);
        if may_hold_patches(document) {
            marked = mark_patches(&marked).unwrap_or(marked);
        }
        marked.walk(&mut |node| self.add(node, source));
        if matches!(document.object_kind(), "ResourceList" | "List") {
            for inner in document["items"]
                .items()
                .iter()
                .chain(document.get("functionConfig"))
            {
                if may_hold_patches(inner) {
                    self.add_document(inner, source);
                }
            }
        }
    }

    fn add(&mut self, node: &Node, source: &str) {
        let place = node.span.range();
        if node.is_secret() || holds_secret(node.text()) {
            self.values.push(node.text().into());
        }
        // An anchor or a comment anywhere in a Secret may hold its value.
        if node.is_secret() || is_secret_object(node) {
            self.ranges.push(place);
        } else if holds_secret(node.text()) {
            self.add_text(node.text(), place, source);
        }
    }

    /// The values within a text that spells out a Secret. Only a `|` block has the same lines in
    /// the file as in the value.
    fn add_text(&mut self, text: &str, place: Range<usize>, source: &str) {
        let start = source[..place.start].trim_end_matches(' ').len();
        let written = &source[start..place.end];
        let lines = |text| str::lines(str::trim(text)).map(str::trim);
        if !lines(written).eq(lines(text)) {
            return self.ranges.push(place);
        }
        for value in values_in_text(written) {
            self.ranges.push(start + value.start..start + value.end);
        }
    }
}

/// The marked values of a text, and those that would be marked once a patch had put them in a
/// Secret.
pub fn secrets_in(source: &Source) -> SecretText {
    let mut secrets = SecretText::default();
    match yaml::parse(source) {
        Ok(documents) => {
            for document in &documents {
                secrets.add_document(document, &source.text);
            }
            secrets.ranges = merged(secrets.ranges);
            secrets.may_have_strays =
                !secrets.ranges.is_empty() || source.text.contains("stringData");
        }
        // Text that is no YAML has no values to mark, so all of it is withheld or none.
        Err(_) if mentions_secret_values(&source.text) => {
            secrets.ranges.push(0..source.text.len());
            secrets.values.push(source.text.clone());
        }
        Err(_) => {}
    }
    secrets
}

/// A document that states its kind is no patch for a Secret, unless that kind holds patches or is a
/// mistake.
fn may_hold_patches(document: &Node) -> bool {
    let holders = [
        "",
        "PolicyGenerator",
        "PolicyGenTemplate",
        "Kustomization",
        "Component",
        "PatchTransformer",
        "SecretGenerator",
    ];
    holders
        .iter()
        .any(|kind| kind.eq_ignore_ascii_case(document.object_kind()))
        || document.get("stringData").is_some()
}

/// `None` if there is nothing to mark.
fn mark_patches(node: &Node) -> Option<Node> {
    if node.is_string() {
        let is_inline_patch = node.text().contains(':') && mentions_secret_values(node.text());
        return is_inline_patch.then(|| node.clone().into_secret());
    }
    if !node.is_map() {
        return node.map_children(mark_patches);
    }
    // YAML takes the start of a literal with `: ` in its value for a key.
    if node.entries().iter().any(|entry| entry.key.contains('=')) {
        return Some(mark_all(node).into_secret());
    }
    let entries = node.entries().iter().map(|entry| {
        if PATCH_KEYS
            .iter()
            .any(|key| key.eq_ignore_ascii_case(&entry.key))
        {
            entry.with_value(mark_all(&entry.value))
        } else if entry.key == "secretGenerator" {
            // A `key=value` may be a literal in the wrong list.
            let marked = mark_patches(&entry.value).unwrap_or_else(|| entry.value.clone());
            let mark_pair = |item: &Node| item.text().contains('=').then(|| mark_all(item));
            entry.with_value(marked.map_scalars(&mark_pair))
        } else {
            entry.with_value(mark_patches(&entry.value).unwrap_or_else(|| entry.value.clone()))
        }
    });
    Some(Node::map(entries).at(node.span))
}

fn mentions_secret_values(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    if text.contains("secretgenerator") {
        return true;
    }
    if text.contains("kind: configmap") {
        return words.any(|word| word == "secret" || word == "stringdata");
    }
    words
        .any(|word| word == "secret" || PATCH_KEYS.iter().any(|key| key.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use super::secrets_in;
    use crate::diagnostic::Sources;

    /// The numbers of the lines that are withheld.
    fn hidden_lines(text: &str) -> Vec<usize> {
        let secrets = secrets_in(&Sources::default().add("test", text.into()));
        let mut start = 0;
        let mut hidden = Vec::new();
        for (index, line) in text.split('\n').enumerate() {
            if secrets.overlaps(start..start + line.len()) {
                hidden.push(index + 1);
            }
            start += line.len() + 1;
        }
        hidden
    }

    #[test]
    fn only_lines_that_could_hold_a_secret_are_withheld() {
        let cases: [(&str, &[usize]); 7] = [
            (
                "kind: ConfigMap\ndata:\n  a: b\n---\npassword: x\nkind: 'Secret'",
                &[5, 6],
            ),
            (
                "patches:\n- stringData:\n    a: b\n- {op: add, value: x}\nname: a",
                &[3, 4],
            ),
            ("secretGenerator:\n- literals:\n  - a=b\n  name: a", &[3]),
            ("name: a\npatch: |\n  - op: add\n    value: x", &[3, 4]),
            (
                "kind: Policy\nraw: |\n  kind: Secret\n  pw: x\nname: a",
                &[4],
            ),
            ("- stringData:\npw: x: [\nname: a", &[1, 2, 3]),
            ("kind: ConfigMap\ndata: [", &[]),
        ];
        for (text, expected) in cases {
            assert_eq!(hidden_lines(text), expected, "{text}");
        }
    }
}
