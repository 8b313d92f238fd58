//! The three patch fields of a kustomization.

use regex::Regex;

use super::references::can_be_referred_to;
use super::resource::{self, Id, Resource, keeping_identity};
use super::shape::{only_fields, optional_string};
use super::stop::{Stop, hand_over};
use crate::diagnostic::{Code, Result};
use crate::kube::object::split_api_version;
use crate::kube::selector::{self, Selector};
use crate::patch::{self, through_json};
use crate::yaml::{self, Budget, Kind, Node};

/// Which field a patch stands in, by what that field accepts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PatchField {
    StrategicMerge,
    Either,
    Json,
}

pub(super) struct Patch {
    /// A path, or the patch itself as text.
    pub source: Node,
    pub is_inline: bool,
    pub target: Option<Target>,
    pub field_kind: PatchField,
}

impl Patch {
    pub fn apply(&self, documents: &[Node], resources: &mut Vec<Resource>) -> Result<(), Stop> {
        documents.iter().try_for_each(resource::check_scalars)?;
        match (documents, &self.target) {
            ([operations], Some(target))
                if !operations.items().is_empty()
                    && self.field_kind != PatchField::StrategicMerge =>
            {
                check_operations(operations)?;
                for resource in resources
                    .iter_mut()
                    .filter(|resource| target.selects(resource))
                {
                    self.apply_json(operations, resource)?;
                }
                // kustomize minds a duplicate only if it is still there at some later step.
                resource::check_unique(resources, self.source.span)
                    .or_else(|error| hand_over(error.span, error.message))
            }
            ([patch], Some(target)) if self.field_kind == PatchField::Either => {
                let selected = (0..resources.len())
                    .filter(|&index| target.selects(&resources[index]))
                    .collect();
                self.apply_merge(patch, selected, resources)
            }
            ([_, ..], None) => documents.iter().try_for_each(|patch| {
                check_merge_patch(patch, false)?;
                self.apply_merge(patch, vec![named_by(patch, resources)?], resources)
            }),
            _ => hand_over(self.source.span, "a patch of an unusual shape"),
        }
    }

    fn apply_merge(
        &self,
        patch: &Node,
        selected: Vec<usize>,
        resources: &mut Vec<Resource>,
    ) -> Result<(), Stop> {
        check_merge_patch(
            patch,
            self.target.is_some() || self.field_kind == PatchField::StrategicMerge,
        )?;
        for index in selected.into_iter().rev() {
            let Resource {
                node: object,
                shared_keys,
                ..
            } = &resources[index];
            let mut changes_shared_key = false;
            patch.walk(&mut |node| {
                changes_shared_key |= shared_keys.iter().any(|(key, _)| node[key].is_scalar())
            });
            match patch::merge(object, &keeping_identity(patch, object), None) {
                Ok(merged) if merged.is_exact && !changes_shared_key => match merged.object {
                    Some(object) => {
                        resource::check_object(&object)?;
                        resources[index].node = object;
                    }
                    None => drop(resources.remove(index)),
                },
                _ => return hand_over(patch.span, "a merge whose result only kustomize can tell"),
            }
        }
        Ok(())
    }

    fn apply_json(&self, operations: &Node, resource: &mut Resource) -> Result<(), Stop> {
        if self.field_kind == PatchField::Either {
            resource.previous.push(resource.id.clone());
        }
        resource.shared_keys.clear();
        let mut object = through_json(&resource.node);
        // kustomize keeps earlier identities in annotations, so a patch can count on the mapping
        // being there.
        if !resource.previous.is_empty() && !object.annotations().is_map() {
            object = object.with_path(&["metadata", "annotations"], Node::map([]));
        }
        let patched =
            match patch::apply_operations(&object, operations.items(), &mut Budget::default()) {
                Ok(patched) => through_json(&patched),
                Err(error) if error.code == Code::LimitExceeded => return Err(error.into()),
                Err(error) => {
                    return hand_over(
                        error.span,
                        format!("a JSON patch that may fail ({})", error.message),
                    );
                }
            };
        resource::check_object(&patched)?;
        let before = resource.id.clone();
        resource.set(patched.with_metadata("annotations", patched.annotations().clone()));
        let after = &resource.id;
        if (&before.api_version, &before.kind) != (&after.api_version, &after.kind)
            || (before.name != after.name && can_be_referred_to(&after.kind))
        {
            return hand_over(
                operations.span,
                "a patch that renames an object that others can refer to",
            );
        }
        Ok(())
    }
}

/// The one resource that has, or had, the identity that a patch carries.
fn named_by(patch: &Node, resources: &[Resource]) -> Result<usize> {
    let id = Id::of(patch);
    let mut matches =
        (0..resources.len()).filter(|&index| resources[index].ids().any(|known| *known == id));
    match (matches.next(), matches.next()) {
        (Some(index), None) => Ok(index),
        (first, _) => {
            let count = if first.is_some() {
                "more than one object"
            } else {
                "no object"
            };
            let error = Code::InvalidPatch.at(
                patch.span,
                format!("this patch for {} matches {count}", patch.identity()),
            );
            Err(error.help("its apiVersion, kind, name and namespace must be those of one object"))
        }
    }
}

/// `is_copied` patches have their labels and annotations turned into text before they are merged.
fn check_merge_patch(patch: &Node, is_copied: bool) -> Result<(), Stop> {
    let metadata = &patch["metadata"];
    let is_directed = |node: &Node| node.get("$patch").is_some();
    let is_all_text = |node: &Node| !node.is_empty() && node.children().all(Node::is_string);
    let is_usual = !patch.name().is_empty()
        && !matches!(patch.object_kind(), "" | "List")
        && !patch.object_kind().ends_with("List")
        && ["apiVersion", "kind"]
            .iter()
            .filter_map(|field| patch.get(field))
            .all(Node::is_string)
        && patch["$patch"].text() != "replace"
        && !is_directed(metadata)
        && metadata
            .get("annotations")
            .is_none_or(|annotations| annotations.is_map() && !is_directed(annotations))
        && (!is_copied
            || ["labels", "annotations"]
                .iter()
                .filter_map(|field| metadata.get(field))
                .all(is_all_text));
    if is_usual {
        Ok(())
    } else {
        hand_over(patch.span, "a patch with unusual metadata")
    }
}

fn check_operations(operations: &Node) -> Result<(), Stop> {
    // kustomize reads operations as YAML 1.1, where `yes` is a Boolean and a date is text.
    let mut is_ambiguous = false;
    operations.walk(&mut |node| {
        let is_old_boolean = |text: &str| yaml::boolean(text).is_some();
        is_ambiguous |= (node.kind() == Kind::Plain && is_old_boolean(node.text()))
            || node
                .entries()
                .iter()
                .any(|entry| is_old_boolean(&entry.key) || yaml::needs_quotes(&entry.key));
    });
    // Reading these would show kustomize's own annotations, and a missing `from` is handled in a
    // way of its own.
    let reads = |operation: &Node| {
        let read = if operation["op"].text() == "test" {
            &operation["path"]
        } else {
            &operation["from"]
        };
        matches!(read.text(), "/metadata" | "/metadata/annotations")
    };
    if is_ambiguous || operations.items().iter().any(reads) {
        return hand_over(operations.span, "a JSON patch with unusual values");
    }
    Ok(())
}

enum Pattern {
    Any,
    Exactly(String),
    Matching(Regex),
}

impl Pattern {
    fn parse(node: &Node) -> Result<Self, Stop> {
        let text = optional_string(node)?.text();
        let is_among = |symbols: &str| {
            text.chars()
                .all(|c| c.is_ascii_alphanumeric() || symbols.contains(c))
        };
        match text {
            "" => Ok(Self::Any),
            _ if is_among("-_:") => Ok(Self::Exactly(text.into())),
            // Go's and Rust's regular expressions agree on this much.
            _ => match Regex::new(&format!("^(?:{text})$")) {
                Ok(regex) if is_among("-_:.*+|()^$") && !text.contains("**") => {
                    Ok(Self::Matching(regex))
                }
                _ => hand_over(node.span, "this regular expression"),
            },
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(expected) => expected == text,
            Self::Matching(regex) => regex.is_match(text),
        }
    }
}

/// The `target` of a patch.
pub(super) struct Target {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Selector,
    annotations: Selector,
}

impl Target {
    pub fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(
            node,
            &[
                "group",
                "version",
                "kind",
                "name",
                "namespace",
                "labelSelector",
                "annotationSelector",
            ],
        )?;
        let pattern = |field: &str| Pattern::parse(&node[field]);
        let selector = |field: &str| match selector::parse_string(
            optional_string(&node[field])?.text(),
            node.span,
        ) {
            Ok(selector) if selector.invalid_labels().next().is_none() => Ok(selector),
            _ => hand_over(node[field].span, "an invalid selector"),
        };
        Ok(Self {
            group: pattern("group")?,
            version: pattern("version")?,
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: selector("labelSelector")?,
            annotations: selector("annotationSelector")?,
        })
    }

    fn selects(&self, resource: &Resource) -> bool {
        let ids = [resource.original(), &resource.id];
        let (group, version) = split_api_version(&resource.id.api_version);
        let holds = |selector: &Selector, map: &Node| {
            selector
                .first_failure(|key| map.get(key).map(Node::text))
                .is_none()
        };
        self.kind.matches(&resource.id.kind)
            && self.group.matches(group)
            && self.version.matches(version)
            && ids.iter().any(|id| self.name.matches(&id.name))
            && ids.iter().any(|id| {
                self.namespace
                    .matches(id.namespace.as_deref().unwrap_or("_non_namespaceable_"))
            })
            && holds(&self.labels, resource.node.labels())
            && holds(&self.annotations, resource.node.annotations())
    }
}
