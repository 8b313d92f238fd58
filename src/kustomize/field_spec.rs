//! A field spec: which field of which kinds a transformer changes. Follows `fieldspec.Filter`
//! (kustomize v5.8.1).

use std::borrow::Cow;

use super::id::Gvk;
use super::scalar::check_new_key;
use super::shape::{flag, gvk, only_fields, string};
use super::stop::{Stop, hand_over};
use crate::yaml::{MAX_DEPTH, Node, Text};

/// Gives a field's new value, or `None` to leave it. A field that is to be created reads as null.
pub(super) type Setter<'a> = &'a mut dyn FnMut(&Node) -> Result<Option<Node>, Stop>;

#[derive(Clone, PartialEq)]
pub(super) struct FieldSpec {
    pub gvk: Gvk,
    /// Keys, separated by `/`. It leads through every item of each list on the way, and a key that
    /// ends in `[]` is never created.
    pub path: Text,
    pub creates: bool,
}

/// A field that is created where it is missing.
pub(super) const fn created(gvk: Gvk, path: &'static str) -> FieldSpec {
    FieldSpec {
        gvk,
        path: Text::const_new(path),
        creates: true,
    }
}

/// A field that is changed only where it is there.
pub(super) const fn existing(gvk: Gvk, path: &'static str) -> FieldSpec {
    FieldSpec {
        gvk,
        path: Text::const_new(path),
        creates: false,
    }
}

impl FieldSpec {
    pub fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &["group", "version", "kind", "path", "create"])?;
        if node["path"].is_empty() {
            return hand_over(node.span, "a field spec without a path");
        }
        let path = string(&node["path"])?;
        let spec = Self {
            gvk: gvk(node)?,
            path: path.text().into(),
            creates: flag(&node["create"])?,
        };
        for (depth, step) in spec.steps().enumerate() {
            let key = step.strip_suffix("[]").unwrap_or(&step);
            check_new_key(key, path.span)?;
            let is_special = matches!(key, "-" | "*") || key.contains(['[', ']', '\\', ' ']);
            if is_special || depth > MAX_DEPTH / 2 {
                return hand_over(path.span, "an unusual path in a field spec");
            }
        }
        Ok(spec)
    }

    pub fn last_key(&self) -> Cow<'_, str> {
        self.steps().last().unwrap_or_default()
    }

    fn steps(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let mut rest = Some(self.relative_path());
        std::iter::from_fn(move || {
            let (step, after) = split_step(rest?);
            rest = after;
            Some(step)
        })
    }

    fn relative_path(&self) -> &str {
        self.path.strip_prefix('/').unwrap_or(&self.path)
    }

    /// The object with the field changed, whatever its kind; `None` if nothing changes.
    pub fn update(&self, object: &Node, change: Setter) -> Result<Option<Node>, Stop> {
        self.update_below(object, self.relative_path(), change)
    }

    fn update_below(&self, node: &Node, path: &str, change: Setter) -> Result<Option<Node>, Stop> {
        if node.is_list() {
            return update_items(node, &mut |item| self.update_below(item, path, change));
        }
        if node.is_scalar() {
            return hand_over(node.span, "a value where kustomize expects a mapping");
        }
        if node.is_null() {
            return Ok(None);
        }
        let (step, rest) = split_step(path);
        let key = step.strip_suffix("[]").unwrap_or(&step);
        let is_list = key.len() < step.len();
        let creates = self.creates && !is_list;
        let child = match node.get(key) {
            Some(null) if null.is_null() && is_list => {
                return hand_over(null.span, "null in place of a list");
            }
            None if !creates => return Ok(None),
            _ => &node[key],
        };
        let changed = match rest {
            None => change(child)?,
            Some(rest) if child.is_null() && creates => {
                let empty = Node::map([]);
                Some(self.update_below(&empty, rest, change)?.unwrap_or(empty))
            }
            Some(rest) => self.update_below(child, rest, change)?,
        };
        Ok(changed.map(|value| node.with(key, value)))
    }
}

/// The list with each item changed; `None` if none changes.
pub(super) fn update_items(list: &Node, change: Setter) -> Result<Option<Node>, Stop> {
    let mut items: Option<Vec<Node>> = None;
    for (index, item) in list.items().iter().enumerate() {
        if let Some(changed) = change(item)? {
            items.get_or_insert_with(|| list.items().to_vec())[index] = changed;
        }
    }
    Ok(items.map(|items| Node::list(items).at(list.span)))
}

/// The first key of a path, in which `\/` is a slash, and the rest.
fn split_step(path: &str) -> (Cow<'_, str>, Option<&str>) {
    let bytes = path.as_bytes();
    let is_separator = |at: &usize| bytes[*at] == b'/' && !bytes[..*at].ends_with(b"\\");
    let (step, rest) = match (0..bytes.len()).find(is_separator) {
        Some(at) => (&path[..at], Some(&path[at + 1..])),
        None => (path, None),
    };
    if step.contains('/') {
        (step.replace("\\/", "/").into(), rest)
    } else {
        (step.into(), rest)
    }
}
