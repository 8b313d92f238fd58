//! The fields in which two trees differ.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::secret;
use crate::yaml::{self, Node};

/// A value that was added, removed or changed. Secrets are masked.
#[derive(Serialize)]
pub struct FieldChange {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Node>,
}

pub(super) fn compare(old: &Node, new: &Node) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    visit("", Some(old), Some(new), &mut changes);
    changes
}

fn visit(path: &str, old: Option<&Node>, new: Option<&Node>, changes: &mut Vec<FieldChange>) {
    match old.zip(new) {
        Some((old, new)) if old == new => {}
        Some((old, new)) if old.is_map() && new.is_map() => {
            let [old, new] = [old, new].map(|node| {
                node.entries()
                    .iter()
                    .map(|entry| (step(&entry.key), &entry.value))
                    .collect()
            });
            visit_pairs(path, old, new, changes);
        }
        Some((old, new))
            if old.is_list()
                && new.is_list()
                && old.children().chain(new.children()).all(Node::is_map) =>
        {
            let [old_labels, new_labels] = match (labels(old), labels(new)) {
                (Some(old), Some(new)) => [old, new],
                _ => [old, new].map(|list| {
                    (0..list.items().len())
                        .map(|index| index.to_string())
                        .collect()
                }),
            };
            let in_both = |list: &[String], other: &[String]| {
                let other: FxHashSet<&String> = other.iter().collect();
                Node::list(list.iter().filter(|label| other.contains(label)).cloned())
            };
            visit(
                &format!("{path} (order)"),
                Some(&in_both(&old_labels, &new_labels)),
                Some(&in_both(&new_labels, &old_labels)),
                changes,
            );
            let steps = |labels: Vec<String>| labels.into_iter().map(|label| format!("[{label}]"));
            visit_pairs(
                path,
                steps(old_labels).zip(old.items()).collect(),
                steps(new_labels).zip(new.items()).collect(),
                changes,
            );
        }
        _ => {
            // Once a value has been a secret, or has become one, neither side is shown.
            let is_secret = [old, new].iter().flatten().any(|node| node.is_secret());
            let mask = if is_secret {
                secret::hide_all
            } else {
                secret::hide
            };
            changes.push(FieldChange {
                path: path.trim_start_matches('.').into(),
                old: old.map(mask),
                new: new.map(mask),
            });
        }
    }
}

fn visit_pairs(
    path: &str,
    old: BTreeMap<String, &Node>,
    new: BTreeMap<String, &Node>,
    changes: &mut Vec<FieldChange>,
) {
    let mut steps: Vec<&String> = old
        .keys()
        .chain(new.keys().filter(|step| !old.contains_key(*step)))
        .collect();
    steps.sort();
    for step in steps {
        visit(
            &format!("{path}{step}"),
            old.get(step).copied(),
            new.get(step).copied(),
            changes,
        );
    }
}

fn step(key: &str) -> String {
    match key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        true => format!(".{key}"),
        false => format!("[{}]", serde_json::Value::from(key)),
    }
}

/// What tells a list's items apart, if something does, so that an insertion does not seem to change all that follows.
fn labels(list: &Node) -> Option<Vec<String>> {
    let label = |item: &Node| match (&item["objectDefinition"], &item["name"], &item["key"]) {
        (object, ..) if object.is_map() => Some(object.identity().to_string().trim_end().into()),
        (_, name, _) if name.is_scalar() => Some(
            format!("{} {}", item.object_kind(), name.text())
                .trim_start()
                .into(),
        ),
        (.., key) => key.is_scalar().then(|| yaml::emit_line(key)),
    };
    let labels: Vec<String> = list.items().iter().map(label).collect::<Option<_>>()?;
    (labels.iter().collect::<FxHashSet<_>>().len() == labels.len()).then_some(labels)
}
