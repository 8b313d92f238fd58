//! A strategic merge patch, as a step of a build. Follows `ApplySmPatch` (kustomize v5.8.1).

use super::transformer::Transformer;
use crate::diagnostic::{Code, Result, Sources};
use crate::kustomize::folded;
use crate::kustomize::id::Id;
use crate::kustomize::patch;
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::scalar::{new_string, string_in_place_of};
use crate::kustomize::selector::ResourceSelector;
use crate::kustomize::stop::{Stop, hand_over};
use crate::kustomize::unusual::is_omitted;
use crate::yaml::Node;

pub(super) struct MergePatch {
    patch: Node,
    /// Without one, the patch is for the object whose identity it carries.
    target: Option<ResourceSelector>,
    may_rename: bool,
}

impl MergePatch {
    pub fn by_identity(patch: &Node) -> Result<Self, Stop> {
        check_metadata(patch)?;
        Ok(Self {
            patch: patch.clone(),
            target: None,
            may_rename: false,
        })
    }

    pub fn from_merge_field(patch: &Node) -> Result<Self, Stop> {
        Self::by_identity(&with_pairs_made_anew(patch)?)
    }

    pub fn by_target(
        patch: &Node,
        target: ResourceSelector,
        may_rename: bool,
    ) -> Result<Self, Stop> {
        Ok(Self {
            target: Some(target),
            may_rename,
            ..Self::by_identity(&with_pairs_made_anew(patch)?)?
        })
    }

    /// `None` if the patch deletes the object.
    fn merged(&self, resource: &Resource) -> Result<Option<Node>, Stop> {
        let (patch, object) = (&self.patch, &resource.node);
        for shared in &resource.shared {
            for pair in shared.pairs.entries() {
                let changes =
                    |node: &Node| node[&pair.key].is_scalar() && node[&pair.key] != pair.value;
                if patch.any(&changes) {
                    let what = "a patch to a label that was set in several places";
                    return hand_over(patch.span, what);
                }
            }
        }
        if resource.uncertain_types.has_untyped_number {
            return hand_over(
                patch.span,
                "a patch after a replacement that created a number",
            );
        }
        check_folded(patch, object)?;
        match patch::merge(object, &keeping_identity(patch, object), None) {
            Ok(merged) if merged.is_exact => {
                if let Some(merged) = &merged.object {
                    check_omitted(patch, merged)?;
                }
                Ok(merged.object)
            }
            _ => hand_over(patch.span, "a merge whose result only kustomize can tell"),
        }
    }

    fn store(&self, mut merged: Node, resource: &mut Resource) -> Result<(), Stop> {
        if self.may_rename {
            resource.remember_id();
            let (old, new) = (&merged["metadata"]["name"], &self.patch["metadata"]["name"]);
            let name = string_in_place_of(old, new.text(), new.span)?;
            merged = merged.with_path(&["metadata", "name"], name);
        }
        // A number that took the quotes of an old value is still a number to kustomize.
        self.patch.walk(&mut |node| {
            if node.is_scalar() && !node.is_string() {
                resource.uncertain_types.add_text(node.text());
                resource.uncertain_types.add_text(&node.canonical());
            }
        });
        // The merge makes finalizers anew, with no type.
        for finalizer in merged["metadata"]["finalizers"].items() {
            resource.uncertain_types.add_text(finalizer.text());
        }
        resource.set(merged, self.patch.span)
    }
}

impl Transformer for MergePatch {
    fn apply(&self, resources: &mut ResourceSet, _: &Sources) -> Result<(), Stop> {
        let selected = match &self.target {
            Some(target) => resources.find(&target.terms, |each| target.selects_for_patch(each)),
            None => vec![named_by(&self.patch, resources)?],
        };
        for position in selected {
            match self.merged(resources.get(position))? {
                Some(merged) => {
                    resources.edit(position, |resource, _| self.store(merged, resource))?;
                }
                None => resources.remove(position),
            }
        }
        Ok(resources.check_unique(self.patch.span)?)
    }
}

/// A patch that cannot change which object `target` is.
pub fn keeping_identity(patch: &Node, target: &Node) -> Node {
    let is_identity = |key: &str| key == "name" || key == "namespace";
    let metadata = patch["metadata"].filtered(|entry| !is_identity(&entry.key));
    let patch = patch.filtered(|entry| entry.key != "apiVersion" && entry.key != "kind");
    if metadata.get("$patch").is_some() {
        let identity = target["metadata"].filtered(|entry| is_identity(&entry.key));
        let entries = identity.entries().iter().chain(metadata.entries());
        patch.with("metadata", Node::map(entries.cloned()))
    } else if metadata.is_empty() {
        patch.without("metadata")
    } else {
        patch.with("metadata", metadata)
    }
}

/// The one resource that has, or had, the identity that a patch carries.
fn named_by(patch: &Node, resources: &mut ResourceSet) -> Result<usize> {
    let count = match resources.find_id(&Id::of(patch))[..] {
        [position] => return Ok(position),
        [] => "no object",
        _ => "more than one object",
    };
    let message = format!("this patch for {} matches {count}", patch.identity());
    let error = Code::InvalidPatch
        .at(patch.span, message)
        .about_kind(patch.object_kind());
    Err(error.help("its apiVersion, kind, name and namespace must be those of one object"))
}

/// kustomize rebuilds the labels and annotations of most patches as text, and drops empty ones.
fn with_pairs_made_anew(patch: &Node) -> Result<Node, Stop> {
    let mut patch = patch.clone();
    for field in ["labels", "annotations"] {
        let Some(pairs) = patch["metadata"].get(field) else {
            continue;
        };
        if !(pairs.is_map() || pairs.is_null()) || !pairs.children().all(Node::is_scalar) {
            return hand_over(pairs.span, "labels or annotations that are not all text");
        }
        let made_anew = pairs.map_children(|value| Some(new_string(value.text(), value.span)));
        patch = patch.with_metadata(field, made_anew.unwrap_or_default());
    }
    Ok(patch)
}

fn check_metadata(patch: &Node) -> Result<(), Stop> {
    let metadata = &patch["metadata"];
    let is_named = metadata["name"].is_string() && !patch.name().is_empty();
    let has_type = patch["kind"].is_string()
        && !patch.object_kind().is_empty()
        && !patch.object_kind().ends_with("List")
        && patch.get("apiVersion").is_none_or(Node::is_string);
    if !is_named || !has_type {
        return hand_over(patch.span, "a patch without a kind or a name");
    }
    // A patch that replaces or deletes the annotations would drop kustomize's own too.
    let is_directed = |node: &Node| node.get("$patch").is_some();
    let drops_annotations = patch["$patch"].text() == "replace"
        || is_directed(metadata)
        || is_directed(&metadata["annotations"])
        || metadata
            .get("annotations")
            .is_some_and(|node| !node.is_map());
    if drops_annotations {
        return hand_over(
            patch.span,
            "a patch that replaces all of an object's annotations",
        );
    }
    Ok(())
}

/// A `>` block keeps its style only where it adds a value, and then only outside of braces, which
/// the tree does not record.
fn check_folded(patch: &Node, object: &Node) -> Result<(), Stop> {
    if patch.is_map() && object.is_map() && patch.get("$patch").is_none() {
        for entry in patch.entries() {
            if folded::has_unstable(&entry.value) {
                check_folded(&entry.value, &object[&entry.key])?;
            }
        }
    } else if !object.is_scalar() && folded::has_unstable(patch) {
        return hand_over(patch.span, "a patch that adds an indented `>` block");
    }
    Ok(())
}

/// A key without a value survives in a list that replaces another, which may be within braces.
fn check_omitted(patch: &Node, merged: &Node) -> Result<(), Stop> {
    let is_from_patch = |node: &Node| is_omitted(node) && patch.span.contains(node.span);
    if patch.any(&is_omitted) && merged.any(&is_from_patch) {
        return hand_over(patch.span, "a patch that adds a key without a value");
    }
    Ok(())
}
