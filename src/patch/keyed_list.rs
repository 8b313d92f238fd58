//! The strategic merge of lists whose items have merge keys.
//!
//! With one key, the patch's items come first, in its order. With two (a port and its protocol), only new items
//! come first, and an item that omits the second key matches only if every item with its first key does.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directive::{DIRECTIVE, Directive};
use super::merge::Merger;
use super::schema::Cursor;
use crate::diagnostic::{Code, Result};
use crate::yaml::Node;

/// The items, of the object and of the patch, that have one value of the first key.
#[derive(Default)]
struct Group<'a> {
    old: Vec<(usize, &'a Node)>,
    patch: Vec<(usize, &'a Node)>,
}

/// Where an item goes: by its place in the patch, and after all those, by its place in the object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Patch(usize),
    Old(usize),
}

impl Merger {
    pub(super) fn keyed_list(
        &mut self,
        old: Option<&Node>,
        patch: Option<&Node>,
        keys: &[&str],
        cursor: Cursor,
    ) -> Result<Option<Node>> {
        let is_directive =
            |item: &&Node| item.entries().len() == 1 && item.get(DIRECTIVE).is_some();
        let (directives, patch_items): (Vec<&Node>, Vec<&Node>) = patch
            .map_or(&[][..], Node::items)
            .iter()
            .partition(is_directive);
        self.is_exact &= directives.len() <= usize::from(old.is_some());
        let old_items = match Directive::of(directives.first().copied())? {
            Directive::Delete => return Ok(None),
            Directive::Replace => &[],
            Directive::Merge => old.map_or(&[][..], Node::items),
        };
        let items = match keys {
            [] => self.scalar_set(old_items, &patch_items),
            _ => self.keyed_items(old_items, &patch_items, keys, cursor)?,
        };
        let is_unchanged = |old: &&Node| {
            old.items().len() == items.len()
                && old
                    .items()
                    .iter()
                    .zip(&items)
                    .all(|(old, new)| old.is_clone_of(new))
        };
        let span = old.or(patch).map(|list| list.span).unwrap_or_default();
        Ok(Some(
            old.filter(is_unchanged)
                .cloned()
                .unwrap_or_else(|| Node::list(items).at(span)),
        ))
    }

    fn scalar_set(&mut self, old: &[Node], patch: &[&Node]) -> Vec<Node> {
        let mut seen = FxHashSet::default();
        let all = || patch.iter().copied().chain(old);
        self.is_exact &= all().all(|item| item.is_string() && !item.is_empty());
        all()
            .filter(|item| !item.is_scalar() || seen.insert(item.text()))
            .cloned()
            .collect()
    }

    fn keyed_items(
        &mut self,
        old: &[Node],
        patch: &[&Node],
        keys: &[&str],
        cursor: Cursor,
    ) -> Result<Vec<Node>> {
        let mut placed = Vec::with_capacity(old.len() + patch.len());
        let mut groups: FxHashMap<&str, Group> = FxHashMap::default();
        // kustomize garbles a list in which an item lacks its key. Here such an item of the object just stays.
        for (index, item) in old.iter().enumerate() {
            match item[keys[0]].text() {
                "" => placed.push((Position::Old(index), item.clone())),
                value => groups.entry(value).or_default().old.push((index, item)),
            }
        }
        for (index, &item) in patch.iter().enumerate() {
            match item[keys[0]].text() {
                "" if old.is_empty() => placed.push((Position::Patch(index), item.clone())),
                "" => {
                    let error = Code::InvalidPatch
                        .at(item.span, format!("this list item has no `{}`", keys[0]));
                    return Err(error.help(format!(
                        "add `{}` to say which item it changes or adds",
                        keys[0]
                    )));
                }
                value => groups.entry(value).or_default().patch.push((index, item)),
            }
        }
        self.is_exact &= placed.is_empty() && keys.len() <= 2;
        let is_used = |key: &&str| {
            old.iter()
                .chain(patch.iter().copied())
                .any(|item| !item[key].text().is_empty())
        };
        let further: Vec<&str> = keys[1..].iter().copied().filter(is_used).collect();
        for group in groups.values() {
            self.group(group, &further, cursor, &mut placed)?;
        }
        placed.sort_by_key(|(position, _)| *position);
        Ok(placed.into_iter().map(|(_, item)| item).collect())
    }

    /// Splits a group by the `further` keys and merges each part.
    fn group(
        &mut self,
        group: &Group,
        further: &[&str],
        cursor: Cursor,
        placed: &mut Vec<(Position, Node)>,
    ) -> Result<()> {
        // kustomize deletes only an item that has every key in use in its list, and may even add one that lacks some.
        if let &[(_, patch)] = &group.patch[..]
            && further.iter().any(|key| {
                patch[key].is_null() && group.old.iter().all(|(_, old)| old[key].is_null())
            })
            && Directive::of(Some(patch))? == Directive::Delete
        {
            self.is_exact &= group.old.len() == 1;
            let warning = Code::PatchIgnored.at(
                patch.span,
                "kustomize's merge deletes nothing for this item",
            );
            self.warnings.push(warning.help(format!(
                "set `{}` on both sides, or use a JSON patch",
                further[0]
            )));
            placed.extend(
                group
                    .old
                    .iter()
                    .map(|&(index, old)| (Position::Old(index), old.clone())),
            );
            return Ok(());
        }
        if further.is_empty() || group.old.len() + group.patch.len() == 1 {
            return self.same_item(group, further.is_empty(), cursor, placed);
        }
        let mut parts: FxHashMap<Vec<&str>, Group> = FxHashMap::default();
        for &(index, item) in &group.old {
            parts
                .entry(further.iter().map(|key| item[key].text()).collect())
                .or_default()
                .old
                .push((index, item));
        }
        for &(index, item) in &group.patch {
            parts
                .entry(further.iter().map(|key| item[key].text()).collect())
                .or_default()
                .patch
                .push((index, item));
        }
        let is_partial = |values: &Vec<&str>| values.contains(&"");
        if parts.len() > 1 && parts.keys().any(is_partial) {
            match (&group.old[..], &group.patch[..]) {
                (&[(index, old)], &[(_, patch)]) => {
                    let message = format!(
                        "this item changes nothing: only one side sets `{}`",
                        further.join("`, `")
                    );
                    let help = "write the same keys as the item that it should change";
                    self.warnings
                        .push(Code::PatchIgnored.at(patch.span, message).help(help));
                    self.is_exact &= patch.get(DIRECTIVE).is_none();
                    let is_matched = further.iter().all(|key| !old[key].is_null());
                    let kept = if is_matched {
                        self.value(Some(old), None, cursor)?
                    } else {
                        Some(old.clone())
                    };
                    placed.extend(kept.map(|item| (Position::Old(index), item)));
                    return Ok(());
                }
                _ => self.is_exact = false,
            }
        }
        parts
            .values()
            .try_for_each(|part| self.same_item(part, false, cursor, placed))
    }

    /// Merges items whose keys are all equal into at most one. The first of the patch's is the one that counts.
    fn same_item(
        &mut self,
        same: &Group,
        patch_orders: bool,
        cursor: Cursor,
        placed: &mut Vec<(Position, Node)>,
    ) -> Result<()> {
        let (old, patch) = (same.old.first(), same.patch.first());
        let merged = self.value(
            old.map(|(_, item)| *item),
            patch.map(|(_, item)| *item),
            cursor,
        )?;
        let Some(mut item) = merged else {
            return Ok(());
        };
        let mut ignored = same.patch.get(1..).unwrap_or_default();
        self.is_exact &= ignored.is_empty();
        // kustomize writes the object's items back over the merged ones. That undoes a replacement, and lets the last
        // of several with one key win.
        if let Some((_, last)) = same.old.last()
            && (same.old.len() > 1
                || Directive::of(patch.map(|(_, item)| *item))? == Directive::Replace)
        {
            (item, ignored) = ((*last).clone(), &same.patch);
        }
        for (_, patch) in ignored {
            let help = "list each key once, in both the object and the patch; to replace an item, use a JSON patch";
            self.warnings.push(
                Code::PatchIgnored
                    .at(patch.span, "kustomize's merge ignores this item")
                    .help(help),
            );
        }
        let position = match (patch, if patch_orders { old } else { same.old.last() }) {
            (Some((index, _)), old) if patch_orders || old.is_none() => Position::Patch(*index),
            (_, old) => Position::Old(old.map_or(0, |(index, _)| *index)),
        };
        placed.push((position, item));
        Ok(())
    }
}
