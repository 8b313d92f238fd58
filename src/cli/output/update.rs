//! What an update changes in an object, as lines of YAML.

use std::time::Duration;

use rustc_hash::FxHashMap;
use similar::{ChangeTag, TextDiff};

use crate::yaml::{self, Node};
use crate::{comply, secret};

/// The lines that go, behind `-`, and those that come, behind `+`, below the keys that lead to
/// them.
pub fn changed_lines(before: &Node, request: &Node, shows_secrets: bool) -> Vec<String> {
    if !shows_secrets && (request.is_secret() || request["metadata"].is_secret()) {
        return vec![secret::PLACEHOLDER.into()];
    }
    let after = comply::stored(request, Some(before));
    let [before, after] = [before, &after].map(|it| secret::mark(&it.without_bookkeeping()));
    let (mut before, mut after) = differences(&before, &after);
    if !shows_secrets {
        (before, after) = (
            secret::hide(&before),
            secret::hide(&as_new(&after, &before)),
        );
    }
    let [before, after] = [before, after].map(|it| match it.is_empty() {
        true => String::new(),
        false => yaml::emit(&it),
    });
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(&before, &after);
    let changes = diff.iter_all_changes();
    let lines = Vec::from_iter(changes.map(|it| (it.tag(), it.value().trim_end_matches('\n'))));
    if lines.iter().all(|(tag, _)| *tag == ChangeTag::Equal) {
        return vec!["(no change that can be shown)".into()];
    }
    let shown = lines.iter().zip(worth_showing(&lines));
    let shown = shown.filter(|(_, is_shown)| *is_shown);
    shown
        .map(|((tag, text), _)| format!("{tag} {text}"))
        .collect()
}

/// Two mappings without the keys on which they agree.
fn differences(before: &Node, after: &Node) -> (Node, Node) {
    let has_public_keys = |node: &Node| node.is_map() && !node.is_secret();
    if !has_public_keys(before) || !has_public_keys(after) {
        return (before.clone(), after.clone());
    }
    let mut unpaired = FxHashMap::from_iter(before.entries().iter().map(|it| (&it.key, it)));
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for entry in after.entries() {
        match unpaired.remove(&entry.key) {
            Some(earlier) if earlier.value == entry.value => {}
            Some(earlier) => {
                let (before, after) = differences(&earlier.value, &entry.value);
                // A mapping that only gains or only loses keys is not shown as `{}`.
                if !before.is_map() || !before.is_empty() || earlier.value.is_empty() {
                    old.push(entry.with_value(before));
                }
                if !after.is_map() || !after.is_empty() || entry.value.is_empty() {
                    new.push(entry.with_value(after));
                }
            }
            None => new.push(entry.clone()),
        }
    }
    old.extend(unpaired.into_values().cloned());
    (Node::map(old), Node::map(new))
}

/// Keeps a secret that changes from looking like the one that it replaces.
fn as_new(after: &Node, before: &Node) -> Node {
    if !after.any(&Node::is_secret) || after == before {
        return after.clone();
    }
    if after.is_secret() || secret::has_value_in_key(after) {
        return "(hidden, new)".into();
    }
    if after.is_map() {
        let entries = after.entries().iter();
        return Node::map(entries.map(|it| it.with_value(as_new(&it.value, &before[&it.key]))));
    }
    let absent = Node::default();
    Node::list(after.items().iter().map(|item| {
        let is_named_alike = |it: &&Node| !it["name"].is_null() && it["name"] == item["name"];
        let earlier = before
            .items()
            .iter()
            .find(|it| *it == item || is_named_alike(it));
        as_new(item, earlier.unwrap_or(&absent))
    }))
}

/// The changed lines, their neighbours, and the lines under which they are indented.
fn worth_showing(lines: &[(ChangeTag, &str)]) -> Vec<bool> {
    let is_changed = |index: usize| lines.get(index).is_some_and(|it| it.0 != ChangeTag::Equal);
    let mut is_shown = vec![false; lines.len()];
    let mut shallowest = 0;
    for (index, (_, text)) in lines.iter().enumerate().rev() {
        let depth = text.len() - text.trim_start().len();
        if is_changed(index) {
            (is_shown[index], shallowest) = (true, depth);
        } else if depth < shallowest && !text.trim().is_empty() {
            (is_shown[index], shallowest) = (true, depth);
        } else {
            is_shown[index] = is_changed(index + 1) || is_changed(index.wrapping_sub(1));
        }
    }
    is_shown
}
