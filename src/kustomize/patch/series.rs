//! A long series of patches on one object, in time that grows with their size.
//!
//! Every patch copies each mapping that it changes, so a thousand that each add a key would copy
//! half a million. Instead the series is halved again and again, and each half is applied to only
//! the part of the object that it touches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directive::DIRECTIVE;
use super::json::{is_operation, touched_paths};
use super::merge::merge;
use super::schema::CustomSchema;
use crate::yaml::{Entry, Node, Text};

/// Up to this many patches are simply applied in turn.
const SHORT: usize = if cfg!(test) { 2 } else { 32 };

/// Applies one patch, of either kind. `None` is an object that has been deleted.
pub type Apply<'a> = dyn FnMut(Option<Node>, &Node) -> Option<Node> + 'a;

/// The object as `apply` would leave it after each of the patches in turn.
pub fn apply_series(
    mut object: Option<Node>,
    patches: &[Node],
    schema: Option<&CustomSchema>,
    apply: &mut Apply,
) -> Option<Node> {
    if patches.len() <= SHORT {
        for patch in patches {
            object = apply(object, patch);
        }
        return object;
    }
    let (first, second) = patches.split_at(patches.len() / 2);
    for half in [first, second] {
        let fields = TouchedFields::of(half);
        let Some(whole) = object.as_ref().filter(|_| !fields.is_whole) else {
            object = apply_series(object, half, schema, apply);
            continue;
        };
        let (touched, mut rest) = fields.split(whole);
        if !half.iter().all(is_operation) {
            // A merge also tidies the parts that it does not touch.
            let tidied = merge(&rest, &Node::map([]), schema).ok();
            rest = tidied.and_then(|merged| merged.object).unwrap_or(rest);
        }
        let patched = apply_series(Some(touched), half, schema, apply);
        object = patched.map(|patched| fields.join(&patched, &rest));
    }
    object
}

/// The parts of a value that some patches read or change.
#[derive(Default)]
struct TouchedFields {
    is_whole: bool,
    below: FxHashMap<Text, TouchedFields>,
}

/// `apiVersion` and `kind` choose the schema of a mapping, so both of its parts need them.
fn is_type_key(key: &str) -> bool {
    key == "apiVersion" || key == "kind"
}

impl TouchedFields {
    fn of(patches: &[Node]) -> Self {
        let mut fields = Self::default();
        for field in ["name", "namespace"] {
            fields.at("metadata").at(field).is_whole = true;
        }
        for patch in patches {
            if !is_operation(patch) {
                fields.add_merge(patch);
                continue;
            }
            for path in touched_paths(patch) {
                let end = path.iter().fold(&mut fields, |above, step| above.at(step));
                end.is_whole = true;
            }
        }
        fields
    }

    fn at(&mut self, key: &str) -> &mut Self {
        self.below.entry(key.into()).or_default()
    }

    fn add_merge(&mut self, patch: &Node) {
        self.is_whole |= !patch.is_map() || patch.get(DIRECTIVE).is_some();
        for entry in patch.entries() {
            self.at(&entry.key).add_merge(&entry.value);
        }
    }

    /// The touched fields below an entry, if only part of its value is touched.
    fn within(&self, entry: &Entry) -> Option<&Self> {
        let inner = self.below.get(&entry.key)?;
        (!inner.is_whole && entry.value.is_map()).then_some(inner)
    }

    /// The part of a mapping that is touched, and the rest.
    fn split(&self, mapping: &Node) -> (Node, Node) {
        let (mut touched, mut rest) = (Vec::new(), Vec::new());
        for entry in mapping.entries() {
            if let Some(inner) = self.within(entry) {
                let (inner_touched, inner_rest) = inner.split(&entry.value);
                touched.push(entry.with_value(inner_touched));
                rest.push(entry.with_value(inner_rest));
                continue;
            }
            let is_touched = self.below.contains_key(&entry.key);
            if is_touched || is_type_key(&entry.key) {
                touched.push(entry.clone());
            }
            if !is_touched || is_type_key(&entry.key) {
                rest.push(entry.clone());
            }
        }
        (
            Node::map(touched).at(mapping.span),
            Node::map(rest).at(mapping.span),
        )
    }

    /// The reverse of [`TouchedFields::split`].
    fn join(&self, touched: &Node, rest: &Node) -> Node {
        let mut entries = Vec::new();
        let mut joined = FxHashSet::default();
        let patched: FxHashMap<&str, &Node> = touched
            .entries()
            .iter()
            .map(|entry| (&*entry.key, &entry.value))
            .collect();
        for entry in rest.entries() {
            let value = match (self.within(entry), patched.get(&*entry.key)) {
                (Some(inner), Some(part)) => inner.join(part, &entry.value),
                _ if self.below.contains_key(&entry.key) => continue,
                _ => entry.value.clone(),
            };
            joined.insert(&entry.key);
            entries.push(entry.with_value(value));
        }
        let others = touched
            .entries()
            .iter()
            .filter(|entry| !joined.contains(&entry.key));
        entries.extend(others.cloned());
        Node::map(entries).at(rest.span)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::{apply_series, is_operation, merge};
    use crate::diagnostic::Sources;
    use crate::kustomize::patch::apply_operations;
    use crate::yaml::{self, Budget, Node};

    const KEYS: [&str; 3] = ["a", "b", "c"];

    fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
        choices[rng.usize(..choices.len())]
    }

    fn value(rng: &mut Rng, depth: usize) -> String {
        if depth == 0 || rng.usize(..4) == 0 {
            let rare = pick(
                rng,
                &["{$patch: delete}", "{$patch: replace, a: 1}", "[x]", "{}"],
            );
            return pick(rng, &["1", "'2'", "text", "null", rare]).into();
        }
        let mut entries = Vec::new();
        for key in KEYS {
            if rng.bool() {
                entries.push(format!("{key}: {}", value(rng, depth - 1)));
            }
        }
        format!("{{{}}}", entries.join(", "))
    }

    fn pointer(rng: &mut Rng) -> String {
        (0..rng.usize(1..4))
            .map(|_| format!("/{}", pick(rng, &KEYS)))
            .collect()
    }

    fn patch(rng: &mut Rng) -> String {
        if rng.bool() {
            return format!("{{{}: {}}}", pick(rng, &KEYS), value(rng, 2));
        }
        let op = pick(
            rng,
            &["add", "add", "replace", "remove", "move", "copy", "test"],
        );
        let (path, from, value) = (pointer(rng), pointer(rng), value(rng, 1));
        format!("{{op: {op}, path: {path}, from: {from}, value: {value}}}")
    }

    fn parsed(text: String) -> Node {
        yaml::parse(&Sources::default().add("test", text))
            .unwrap()
            .remove(0)
    }

    #[test]
    fn a_series_gives_what_its_patches_give_in_turn() {
        for seed in 0..2000 {
            let rng = &mut Rng::with_seed(seed);
            let [a, b, c] = KEYS.map(|_| value(rng, 3));
            let object = parsed(format!(
                "{{apiVersion: v1, kind: Pod, a: {a}, b: {b}, c: {c}}}"
            ));
            let patches = Vec::from_iter((0..rng.usize(3..20)).map(|_| parsed(patch(rng))));
            let outcome = |is_series: bool| {
                let mut errors = Vec::new();
                let mut apply = |object: Option<Node>, patch: &Node| {
                    let object = object.unwrap();
                    let result = if is_operation(patch) {
                        let operations = std::slice::from_ref(patch);
                        apply_operations(&object, operations, &mut Budget::default()).map(Some)
                    } else {
                        merge(&object, patch, None).map(|merged| merged.object)
                    };
                    // Which of several mistakes in one patch is named depends on the order of keys.
                    errors.push(result.is_err());
                    result.unwrap_or(Some(object))
                };
                let result = if is_series {
                    apply_series(Some(object.clone()), &patches, None, &mut apply)
                } else {
                    patches.iter().fold(Some(object.clone()), &mut apply)
                };
                (yaml::emit(&result.unwrap()), errors)
            };
            assert_eq!(outcome(true), outcome(false), "seed {seed}");
        }
    }
}
