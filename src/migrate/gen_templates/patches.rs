//! The patches that turn a source into what a PolicyGenTemplate makes of it.

use crate::generate::patched;
use crate::map;
use crate::yaml::{self, Entry, Node};

pub(super) fn are_same(first: &Node, second: &Node) -> bool {
    yaml::emit(first) == yaml::emit(second)
}

/// The plainest patches that give the objects of one file; `None` if there are none.
pub(super) fn between(sources: &[Node], targets: &[Node]) -> Option<Vec<Node>> {
    let pairs = || std::iter::zip(sources, targets);
    if pairs().all(|(source, target)| are_same(source, target)) {
        return Some(Vec::new());
    }
    let mut all = Vec::new();
    for (source, target) in pairs() {
        all.extend(for_object(source, target, sources.len() == 1)?);
    }
    Some(all)
}

/// Whether the Go generator v1.19.0 could apply them. It knows no JSON patch operations, patches no
/// object without a name, and takes a new name only from a lone patch.
pub(super) fn suit_go(patches: &[Node], sources: &[Node], targets: &[Node]) -> bool {
    let has_operations = patches.iter().any(|it| it.get("op").is_some());
    let is_nameless = sources.iter().any(|it| it.name().is_empty());
    let renames = std::iter::zip(sources, targets).any(|(a, b)| a.identity() != b.identity());
    match patches {
        [] => true,
        [_] => !has_operations && !is_nameless,
        _ => !has_operations && !is_nameless && !renames,
    }
}

fn for_object(source: &Node, target: &Node, is_lone: bool) -> Option<Vec<Node>> {
    let named = |patch: Node| {
        if is_lone {
            return patch;
        }
        let typed = patch
            .with("apiVersion", &source["apiVersion"])
            .with("kind", &source["kind"]);
        with_name_of(typed, source)
    };
    let apply = |patches: &[Node]| patched(source, patches, is_lone);
    let works = |patches: &Vec<Node>| apply(patches).is_some_and(|it| are_same(&it, target));
    let merge = Vec::from_iter(merge_patch(source, target).map(named));
    if works(&merge) {
        return Some(merge);
    }
    // A value takes the quotes of the one that it replaces, and some lists are merged, so the old ones go first.
    let merged = apply(&merge);
    let removal = removal_patch(source, merged.as_ref().unwrap_or(source), target).map(named);
    let twice = Vec::from_iter(removal.into_iter().chain(merge.clone()));
    if works(&twice) {
        return Some(twice);
    }
    let with_operations = |mut patches: Vec<Node>| {
        let before = if patches.is_empty() {
            source.clone()
        } else {
            apply(&patches)?
        };
        add_operations(&before, target, "", &mut patches);
        Some(patches).filter(|it| is_lone && works(it))
    };
    with_operations(merge).or_else(|| with_operations(Vec::new()))
}

fn with_name_of(mut patch: Node, object: &Node) -> Node {
    for key in ["name", "namespace"] {
        if let Some(value) = object["metadata"].get(key) {
            patch = patch.with_path(&["metadata", key], value);
        }
    }
    patch
}

/// `None` if they are the same.
fn merge_patch(old: &Node, new: &Node) -> Option<Node> {
    if !old.is_map() || !new.is_map() {
        return (!are_same(old, new)).then(|| new.clone());
    }
    let mut entries = Vec::new();
    for entry in new.entries().iter().filter(|it| !it.value.is_null()) {
        entries.extend(merge_patch(&old[&*entry.key], &entry.value).map(|it| entry.with_value(it)));
    }
    let removed = old.entries().iter().filter(|it| new.get(&it.key).is_none());
    entries.extend(removed.map(|it| it.with_value(explicit_null())));
    (!entries.is_empty()).then(|| Node::map(entries))
}

fn explicit_null() -> Node {
    yaml::parse_first(yaml::Version::Usual, "null", 1).expect("it is YAML")
}

/// It removes the fields of the source that a merge leaves other than they should be.
fn removal_patch(source: &Node, merged: &Node, target: &Node) -> Option<Node> {
    let wrong = source.entries().iter().filter_map(|entry| {
        let [merged, target] = [merged, target].map(|it| &it[&*entry.key]);
        let value = match entry.value.is_map() && target.is_map() {
            true => removal_patch(&entry.value, merged, target)?,
            false if are_same(merged, target) || matches!(&*entry.key, "name" | "namespace") => {
                return None;
            }
            false => explicit_null(),
        };
        Some(Entry::new(entry.key.clone(), value))
    });
    Node::map(wrong).non_empty().cloned()
}

fn add_operations(old: &Node, new: &Node, path: &str, all: &mut Vec<Node>) {
    let below = |key: &str| format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"));
    let setting = |verb: &str, path: &str, value: &Node| {
        Node::map([
            Entry::new("op", Node::from(verb)),
            Entry::new("path", Node::from(path)),
            Entry::new("value", value.clone()),
        ])
    };
    if old.is_map() && new.is_map() {
        for entry in old.entries().iter().filter(|it| new.get(&it.key).is_none()) {
            all.push(map! { "op" => "remove", "path" => below(&entry.key) });
        }
        for entry in new.entries() {
            match old.get(&entry.key) {
                Some(old) => add_operations(old, &entry.value, &below(&entry.key), all),
                None => all.push(setting("add", &below(&entry.key), &entry.value)),
            }
        }
    } else if old.is_list() && new.is_list() && old.items().len() == new.items().len() {
        for (index, (old, new)) in std::iter::zip(old.items(), new.items()).enumerate() {
            add_operations(old, new, &below(&index.to_string()), all);
        }
    } else if !are_same(old, new) {
        all.push(setting("replace", path, new));
    }
}
