//! The strategic merge of mappings and scalars.
//!
//! kustomize walks the whole object, not just the patched parts, and tidies as it goes: it drops keys with nothing
//! after them and repeated items of keyed lists. Users' output depends on that, so this does too.

use rustc_hash::FxHashMap;

use super::directive::{DIRECTIVE, Directive};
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

/// What the user's schema did for one or more merges.
#[derive(Clone, Copy, Default)]
pub struct SchemaUse {
    pub describes_object: bool,
    /// Whether it gave the merge keys of a list in the patch.
    pub merged_list: bool,
    /// Whether the patch replaced a list of mappings, for want of merge keys.
    pub replaced_list: bool,
}

impl SchemaUse {
    pub fn add(&mut self, other: SchemaUse) {
        self.describes_object |= other.describes_object;
        self.merged_list |= other.merged_list;
        self.replaced_list |= other.replaced_list;
    }
}

/// Applies a strategic merge patch.
pub fn merge(object: &Node, patch: &Node, schema: Option<&CustomSchema>) -> Result<Merged> {
    let mut merger = Merger {
        warnings: Report::default(),
        is_exact: true,
        schema_use: SchemaUse::default(),
    };
    let object = merger.value(Some(object), Some(patch), Cursor::new(schema))?;
    Ok(Merged {
        object,
        warnings: merger.warnings,
        is_exact: merger.is_exact,
        schema_use: merger.schema_use,
    })
}

pub(super) struct Merger {
    pub warnings: Report,
    pub is_exact: bool,
    schema_use: SchemaUse,
}

impl Merger {
    /// Merges what the object and the patch have at one place. `None` is a missing value.
    pub fn value(
        &mut self,
        old: Option<&Node>,
        patch: Option<&Node>,
        cursor: Cursor,
    ) -> Result<Option<Node>> {
        if patch.is_some_and(Node::is_null) {
            return Ok(None);
        }
        let present = old.and_then(Node::non_null);
        let Some(shape) = present.or(patch) else {
            return Ok(old.filter(|null| !null.spelling().is_empty()).cloned());
        };
        if let Some(patch) = patch
            .filter(|patch| (patch.is_map(), patch.is_list()) != (shape.is_map(), shape.is_list()))
        {
            let message = format!(
                "the patch has {} where the object has {}",
                patch.describe(),
                shape.describe()
            );
            return Err(Code::InvalidPatch
                .at(patch.span, message)
                .help("use a JSON patch operation to change a type"));
        }
        if shape.is_map() {
            let cursor = cursor.or_of_object(present).or_of_object(patch);
            self.schema_use.describes_object |= cursor.is_custom();
            self.mapping(present, patch, cursor)
        } else if shape.is_list() {
            match cursor.merge_keys() {
                Some(keys) => {
                    self.schema_use.merged_list |= patch.is_some() && cursor.is_custom();
                    self.keyed_list(present, patch, &keys, cursor.item())
                }
                None => {
                    let has_mappings = |list: &Node| list.items().iter().any(Node::is_map);
                    self.schema_use.replaced_list |=
                        patch.is_some() && present.is_some_and(has_mappings);
                    Ok(Some(patch.unwrap_or(shape).clone()))
                }
            }
        } else {
            Ok(Some(old.zip(patch).map_or_else(
                || shape.clone(),
                |(old, new)| self.scalar(old, new),
            )))
        }
    }

    /// The new value takes the old one's style, so `3` in place of a quoted string becomes `"3"`.
    fn scalar(&mut self, old: &Node, new: &Node) -> Node {
        if old.kind() == Kind::Plain && !new.is_string() && yaml::needs_quotes(old.text()) {
            self.is_exact = false;
        }
        match old.kind() {
            Kind::Quoted if new.is_number() => Node::scalar(Kind::Quoted, new.text(), new.span),
            Kind::Quoted => Node::scalar(Kind::Quoted, new.canonical(), new.span),
            _ if new.kind() == Kind::Quoted => Node::scalar(Kind::Plain, new.text(), new.span),
            _ => new.clone(),
        }
    }

    fn mapping(
        &mut self,
        old: Option<&Node>,
        patch: Option<&Node>,
        cursor: Cursor,
    ) -> Result<Option<Node>> {
        let old = match Directive::of(patch)? {
            Directive::Delete => return Ok(None),
            Directive::Replace => None,
            Directive::Merge => old,
        };
        let (old_entries, patch_entries) = (
            old.map_or(&[][..], Node::entries),
            patch.map_or(&[][..], Node::entries),
        );
        let mut unused: FxHashMap<&str, &Node> = patch_entries
            .iter()
            .map(|entry| (&*entry.key, &entry.value))
            .collect();
        unused.remove(DIRECTIVE);
        // Stays empty for as long as the entries are the old ones, so that an untouched mapping is shared.
        let mut entries: Option<Vec<Entry>> = old.is_none().then(Vec::new);
        for (index, entry) in old_entries.iter().enumerate() {
            let change = unused.remove(&*entry.key);
            let value = if change.is_none() && entry.value.is_scalar() && entries.is_none() {
                continue;
            } else {
                self.value(Some(&entry.value), change, cursor.field(&entry.key))?
            };
            if entries.is_some()
                || !value
                    .as_ref()
                    .is_some_and(|value| value.is_clone_of(&entry.value))
            {
                let entries = entries.get_or_insert_with(|| old_entries[..index].to_vec());
                entries.extend(value.map(|value| entry.with_value(value)));
            }
        }
        for entry in patch_entries
            .iter()
            .filter(|entry| unused.contains_key(&*entry.key))
        {
            if let Some(value) = self.value(None, Some(&entry.value), cursor.field(&entry.key))? {
                entries
                    .get_or_insert_with(|| old_entries.to_vec())
                    .push(entry.with_value(value));
            }
        }
        let span = old.or(patch).map(|node| node.span).unwrap_or_default();
        Ok(entries
            .map(|entries| Node::map(entries).at(span))
            .or_else(|| old.cloned()))
    }
}
