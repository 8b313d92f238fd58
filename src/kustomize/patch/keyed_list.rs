//! The strategic merge of lists whose items have merge keys. Follows
//! `setAssociativeSequenceElements` (kustomize v5.8.1).
//!
//! With one key, the patch's items come first, in its order. With two (a port and its protocol),
//! only new items come first, and an item that omits the second key matches only if every item with
//! its first key does.

use rustc_hash::{FxHashMap, FxHashSet};

use super::directive::{DIRECTIVE, PatchDirective};
use super::notes::Notes;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::yaml::Node;

/// Merges an item of the object with one of the patch. `None` is a missing item.
type MergeItem<'a> = &'a dyn Fn(&mut Notes, Option<&Node>, Option<&Node>) -> Result<Option<Node>>;

/// An item, and its index in its own list.
#[derive(Clone, Copy)]
struct ListItem<'a> {
    index: usize,
    node: &'a Node,
}

/// The items, of the object and of the patch, that agree in some of their keys.
#[derive(Default)]
struct SameKeyItems<'a> {
    old: Vec<ListItem<'a>>,
    patch: Vec<ListItem<'a>>,
}

/// Where an item goes: by its place in the patch, and after all those, by its place in the object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MergedOrder {
    Patch(usize),
    Old(usize),
}

/// The merged list, or `None` if the patch deletes it. Without `keys`, it is a set of scalars.
pub(super) fn merge(
    notes: &mut Notes,
    old: Option<&Node>,
    patch: Option<&Node>,
    keys: &[&str],
    merge_item: MergeItem,
) -> Result<Option<Node>> {
    let is_directive = |item: &&Node| item.entries().len() == 1 && item.get(DIRECTIVE).is_some();
    let written = patch.map(Node::items).unwrap_or_default();
    let (directives, patch_items): (Vec<&Node>, Vec<&Node>) =
        written.iter().partition(is_directive);
    if directives.len() > 1 || (old.is_none() && !directives.is_empty()) {
        notes.is_inexact = true;
    }
    let old_items = match PatchDirective::of(directives.first().copied())? {
        PatchDirective::Delete => return Ok(None),
        PatchDirective::Replace => &[],
        PatchDirective::Merge => old.map(Node::items).unwrap_or_default(),
    };
    let items = if keys.is_empty() {
        merge_scalars(notes, old_items, &patch_items)
    } else {
        let list = ListBuilder {
            notes,
            merge_item,
            further_keys: keys_in_use(&keys[1..], old_items, &patch_items),
            items: Vec::with_capacity(old_items.len() + patch_items.len()),
        };
        list.build(old_items, &patch_items, keys)?
    };
    if let Some(old) = old
        && are_clones(old.items(), &items)
    {
        return Ok(Some(old.clone()));
    }
    let span = old.or(patch).map(|list| list.span).unwrap_or_default();
    Ok(Some(Node::list(items).at(span)))
}

fn are_clones(old: &[Node], new: &[Node]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.is_clone_of(new))
}

fn merge_scalars(notes: &mut Notes, old: &[Node], patch: &[&Node]) -> Vec<Node> {
    let mut seen = FxHashSet::default();
    let mut items = Vec::new();
    for item in patch.iter().copied().chain(old) {
        if !item.is_string() || item.is_empty() {
            notes.is_inexact = true;
        }
        if !item.is_scalar() || seen.insert(item.text()) {
            items.push(item.clone());
        }
    }
    items
}

fn keys_in_use<'a>(keys: &[&'a str], old: &[Node], patch: &[&Node]) -> Vec<&'a str> {
    let items = || old.iter().chain(patch.iter().copied());
    let is_used = |key: &&str| items().any(|item| !item[key].text().is_empty());
    keys.iter().copied().filter(is_used).collect()
}

fn missing_key(item: &Node, key: &str) -> Diagnostic {
    let error = Code::InvalidPatch.at(item.span, format!("this list item has no `{key}`"));
    error.help(format!("add `{key}` to say which item it changes or adds"))
}

struct ListBuilder<'a> {
    notes: &'a mut Notes,
    merge_item: MergeItem<'a>,
    /// The keys after the first that some item has.
    further_keys: Vec<&'a str>,
    items: Vec<(MergedOrder, Node)>,
}

impl ListBuilder<'_> {
    fn build(mut self, old: &[Node], patch: &[&Node], keys: &[&str]) -> Result<Vec<Node>> {
        let mut groups: FxHashMap<&str, SameKeyItems> = FxHashMap::default();
        // kustomize garbles a list in which an item lacks its key. Here such an item of the object
        // just stays.
        for (index, node) in old.iter().enumerate() {
            let item = ListItem { index, node };
            match node[keys[0]].text() {
                "" => self.keep(item),
                value => groups.entry(value).or_default().old.push(item),
            }
        }
        for (index, &node) in patch.iter().enumerate() {
            let item = ListItem { index, node };
            match node[keys[0]].text() {
                "" if old.is_empty() => self.items.push((MergedOrder::Patch(index), node.clone())),
                "" => return Err(missing_key(node, keys[0])),
                value => groups.entry(value).or_default().patch.push(item),
            }
        }
        if !self.items.is_empty() || keys.len() > 2 {
            self.notes.is_inexact = true;
        }
        for group in groups.values() {
            self.add_group(group)?;
        }
        self.items.sort_by_key(|(position, _)| *position);
        Ok(self.items.into_iter().map(|(_, item)| item).collect())
    }

    fn keep(&mut self, old: ListItem) {
        self.items
            .push((MergedOrder::Old(old.index), old.node.clone()));
    }

    /// Adds the items that have one value of the first key.
    fn add_group(&mut self, group: &SameKeyItems) -> Result<()> {
        // kustomize deletes only an item that has every key in use in its list, and may even add
        // one that lacks some.
        if let [patch] = group.patch[..]
            && self.both_lack_a_key(&group.old, patch.node)
            && PatchDirective::of(Some(patch.node))? == PatchDirective::Delete
        {
            self.ignore_deletion(&group.old, patch.node);
            return Ok(());
        }
        if self.further_keys.is_empty() || group.old.len() + group.patch.len() == 1 {
            return self.add_merged(group);
        }
        let parts = self.split_by_further_keys(group);
        if parts.len() > 1 && parts.keys().any(|values| values.contains(&"")) {
            if let ([old], [patch]) = (&group.old[..], &group.patch[..]) {
                return self.ignore_half_match(*old, patch.node);
            }
            self.notes.is_inexact = true;
        }
        for part in parts.values() {
            self.add_merged(part)?;
        }
        Ok(())
    }

    fn both_lack_a_key(&self, old: &[ListItem], patch: &Node) -> bool {
        let is_lacking =
            |key: &&str| patch[key].is_null() && old.iter().all(|old| old.node[key].is_null());
        self.further_keys.iter().any(is_lacking)
    }

    fn split_by_further_keys<'n>(
        &self,
        group: &SameKeyItems<'n>,
    ) -> FxHashMap<Vec<&'n str>, SameKeyItems<'n>> {
        let values = |node: &'n Node| -> Vec<&'n str> {
            self.further_keys
                .iter()
                .map(|key| node[key].text())
                .collect()
        };
        let mut parts: FxHashMap<_, SameKeyItems> = FxHashMap::default();
        for &item in &group.old {
            parts.entry(values(item.node)).or_default().old.push(item);
        }
        for &item in &group.patch {
            parts.entry(values(item.node)).or_default().patch.push(item);
        }
        parts
    }

    fn ignore_deletion(&mut self, old: &[ListItem], patch: &Node) {
        if old.len() != 1 {
            self.notes.is_inexact = true;
        }
        let message = "kustomize's merge deletes nothing for this item";
        let key = self.further_keys[0];
        let help = format!("set `{key}` on both sides, or use a JSON patch");
        self.notes.ignored(patch, message, &help);
        for &item in old {
            self.keep(item);
        }
    }

    /// Keeps an item that the patch matches in its first key, but of which only one side has the
    /// others.
    fn ignore_half_match(&mut self, old: ListItem, patch: &Node) -> Result<()> {
        let keys = self.further_keys.join("`, `");
        let message = format!("this item changes nothing: only one side sets `{keys}`");
        let help = "write the same keys as the item that it should change";
        self.notes.ignored(patch, &message, help);
        if patch.get(DIRECTIVE).is_some() {
            self.notes.is_inexact = true;
        }
        // kustomize tidies only an item that has every key.
        if self.further_keys.iter().any(|key| old.node[key].is_null()) {
            self.keep(old);
        } else if let Some(tidied) = (self.merge_item)(self.notes, Some(old.node), None)? {
            self.items.push((MergedOrder::Old(old.index), tidied));
        }
        Ok(())
    }

    /// Merges items whose keys are all equal into at most one. The first of the patch's is the one
    /// that counts.
    fn add_merged(&mut self, same: &SameKeyItems) -> Result<()> {
        let old = same.old.first().map(|item| item.node);
        let patch = same.patch.first().map(|item| item.node);
        let Some(mut merged) = (self.merge_item)(self.notes, old, patch)? else {
            return Ok(());
        };
        let mut ignored = same.patch.get(1..).unwrap_or_default();
        if !ignored.is_empty() {
            self.notes.is_inexact = true;
        }
        // kustomize writes the object's items back over the merged ones. That undoes a replacement,
        // and lets the last of several with one key win.
        if let Some(last) = same.old.last()
            && (same.old.len() > 1 || PatchDirective::of(patch)? == PatchDirective::Replace)
        {
            merged = last.node.clone();
            ignored = &same.patch;
        }
        for item in ignored {
            let message = "kustomize's merge ignores this item";
            let help = "list each key once, in both the object and the patch; to replace an \
                        item, use a JSON patch";
            self.notes.ignored(item.node, message, help);
        }
        self.items.push((self.position(same), merged));
        Ok(())
    }

    fn position(&self, same: &SameKeyItems) -> MergedOrder {
        let has_one_key = self.further_keys.is_empty();
        if let Some(patch) = same.patch.first()
            && (has_one_key || same.old.is_empty())
        {
            return MergedOrder::Patch(patch.index);
        }
        let old = if has_one_key {
            same.old.first()
        } else {
            same.old.last()
        };
        MergedOrder::Old(old.map_or(0, |old| old.index))
    }
}
