//! The strategic merge of mappings and scalars. Follows `merge2.Merger` (kustomize v5.8.1).
//!
//! kustomize walks the whole object, not just the patched parts, and tidies as it goes: it drops
//! keys with nothing after them and repeated items of keyed lists. Users' output depends on that,
//! so this does too.

use rustc_hash::FxHashMap;

use super::directive::{DIRECTIVE, PatchDirective};
use super::keyed_list;
use super::notes::{Notes, SchemaUse};
use super::schema::{Cursor, CustomSchema};
use crate::diagnostic::{Code, Report, Result};
use crate::yaml::{self, Entry, Kind, Node};

/// The outcome of a merge.
pub struct Merged {
    /// `None` if the patch deletes the object.
    pub object: Option<Node>,
    /// Parts of the patch that have no effect.
    pub warnings: Report,
    /// False where kustomize's own result is unknown or corrupt, and this one is only sensible.
    pub is_exact: bool,
    pub schema_use: SchemaUse,
}

/// Applies a strategic merge patch.
pub fn merge(object: &Node, patch: &Node, schema: Option<&CustomSchema>) -> Result<Merged> {
    let mut notes = Notes::default();
    let object = merge_value(&mut notes, Some(object), Some(patch), Cursor::new(schema))?;
    Ok(Merged {
        object,
        warnings: notes.warnings,
        is_exact: !notes.is_inexact,
        schema_use: notes.schema_use,
    })
}

/// Merges what the object and the patch have at one place. `None` is a missing value.
fn merge_value(
    notes: &mut Notes,
    old: Option<&Node>,
    patch: Option<&Node>,
    cursor: Cursor,
) -> Result<Option<Node>> {
    if patch.is_some_and(Node::is_null) {
        return Ok(None);
    }
    let present = old.and_then(Node::non_null);
    let Some(shape) = present.or(patch) else {
        // A null that is spelt out stays, but a key with nothing after it goes.
        return Ok(old.filter(|null| !null.spelling().is_empty()).cloned());
    };
    if let Some(patch) = patch {
        check_same_shape(shape, patch)?;
    }
    if shape.is_map() {
        let cursor = cursor.or_of_object(present).or_of_object(patch);
        if cursor.is_custom() {
            notes.schema_use.describes_object = true;
        }
        return merge_mapping(notes, present, patch, cursor);
    }
    if shape.is_list() {
        return merge_list(notes, present, patch, cursor);
    }
    match (old, patch) {
        (Some(old), Some(new)) => Ok(Some(merge_scalar(notes, old, new))),
        _ => Ok(Some(shape.clone())),
    }
}

fn check_same_shape(old: &Node, patch: &Node) -> Result<()> {
    if patch.is_map() == old.is_map() && patch.is_list() == old.is_list() {
        return Ok(());
    }
    let message = format!(
        "the patch has {} where the object has {}",
        patch.describe(),
        old.describe()
    );
    let error = Code::InvalidPatch.at(patch.span, message);
    Err(error.help("use a JSON patch operation to change a type"))
}

fn merge_list(
    notes: &mut Notes,
    old: Option<&Node>,
    patch: Option<&Node>,
    cursor: Cursor,
) -> Result<Option<Node>> {
    let Some(keys) = cursor.merge_keys() else {
        if patch.is_some() && old.is_some_and(|old| old.items().iter().any(Node::is_map)) {
            notes.schema_use.replaced_list = true;
        }
        return Ok(patch.or(old).cloned());
    };
    if patch.is_some() && cursor.is_custom() {
        notes.schema_use.merged_list = true;
    }
    let cursor = cursor.item();
    keyed_list::merge(notes, old, patch, &keys, &|notes, old, patch| {
        merge_value(notes, old, patch, cursor)
    })
}

/// The new value takes the old one's style, so `3` in place of a quoted string becomes `"3"`.
fn merge_scalar(notes: &mut Notes, old: &Node, new: &Node) -> Node {
    if old.kind() == Kind::Plain && !new.is_string() && yaml::needs_quotes(old.text()) {
        notes.is_inexact = true;
    }
    match old.kind() {
        Kind::Quoted | Kind::Folded if new.is_number() => new.respelt(old.kind(), new.text()),
        Kind::Quoted | Kind::Folded => new.respelt(old.kind(), new.canonical()),
        _ if matches!(new.kind(), Kind::Quoted | Kind::Folded) => {
            new.respelt(Kind::Plain, new.text())
        }
        _ => new.clone(),
    }
}

fn merge_mapping(
    notes: &mut Notes,
    old: Option<&Node>,
    patch: Option<&Node>,
    cursor: Cursor,
) -> Result<Option<Node>> {
    let old = match PatchDirective::of(patch)? {
        PatchDirective::Delete => return Ok(None),
        PatchDirective::Replace => None,
        PatchDirective::Merge => old,
    };
    let old_entries = old.map(Node::entries).unwrap_or_default();
    let patch_entries = patch.map(Node::entries).unwrap_or_default();
    let mut unused: FxHashMap<&str, &Node> = patch_entries
        .iter()
        .map(|entry| (&*entry.key, &entry.value))
        .collect();
    unused.remove(DIRECTIVE);
    // The entries are copied only at the first change, so that an untouched mapping is shared.
    let mut copy: Option<Vec<Entry>> = None;
    for (index, entry) in old_entries.iter().enumerate() {
        let change = unused.remove(&*entry.key);
        if copy.is_none() && change.is_none() && entry.value.is_scalar() {
            continue;
        }
        let value = merge_value(notes, Some(&entry.value), change, cursor.field(&entry.key))?;
        if copy.is_none()
            && value
                .as_ref()
                .is_some_and(|new| new.is_clone_of(&entry.value))
        {
            continue;
        }
        let entries = copy.get_or_insert_with(|| old_entries[..index].to_vec());
        if let Some(value) = value {
            entries.push(entry.with_value(value));
        }
    }
    for entry in patch_entries {
        if unused.contains_key(&*entry.key)
            && let Some(value) =
                merge_value(notes, None, Some(&entry.value), cursor.field(&entry.key))?
        {
            let entries = copy.get_or_insert_with(|| old_entries.to_vec());
            entries.push(entry.with_value(value));
        }
    }
    if copy.is_none() && old.is_some() {
        return Ok(old.cloned());
    }
    let span = old.or(patch).map(|node| node.span).unwrap_or_default();
    Ok(Some(Node::map(copy.unwrap_or_default()).at(span)))
}
