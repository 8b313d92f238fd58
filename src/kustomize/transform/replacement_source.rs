//! Where a replacement takes its value from. Follows `getReplacement` (kustomize v5.8.1).

use super::field_path::{FieldPath, PathStep};
use crate::api::secret;
use crate::diagnostic::{Code, Span};
use crate::kustomize::id::{Gvk, Id, is_any_or, or_default};
use crate::kustomize::index::{IndexKey, IndexTerm};
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::shape::{flag, gvk, only_fields, optional_string, wrong_type};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::{Kind, Node, Text};

const FIELDS: [&str; 7] = [
    "group",
    "version",
    "kind",
    "name",
    "namespace",
    "fieldPath",
    "options",
];

/// The `options` of a source or a target.
pub(super) struct FieldOptions {
    /// If this is not empty, only the part of the value at `index` is meant.
    pub delimiter: Text,
    pub index: i64,
    pub creates: bool,
}

impl FieldOptions {
    pub fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &["delimiter", "index", "create"])?;
        let index = &node["index"];
        let index = match index.as_i64() {
            Some(number) if index.kind() == Kind::Int => number,
            None if index.is_null() => 0,
            _ => return wrong_type(index),
        };
        Ok(Self {
            delimiter: optional_string(&node["delimiter"])?.text().into(),
            index,
            creates: flag(&node["create"])?,
        })
    }
}

pub(super) struct SourceSelector {
    gvk: Gvk,
    name: Text,
    namespace: Text,
    path: FieldPath,
    pub options: FieldOptions,
    span: Span,
}

impl SourceSelector {
    pub fn parse(node: &Node) -> Result<Self, Stop> {
        only_fields(node, &FIELDS)?;
        let path = if optional_string(&node["fieldPath"])?.is_empty() {
            FieldPath::name(node.span)
        } else {
            FieldPath::parse(&node["fieldPath"])?
        };
        Ok(Self {
            gvk: gvk(node)?,
            name: optional_string(&node["name"])?.text().into(),
            namespace: optional_string(&node["namespace"])?.text().into(),
            path,
            options: FieldOptions::parse(&node["options"])?,
            span: node.span,
        })
    }

    /// The position of the one resource that this names.
    pub fn find(&self, resources: &mut ResourceSet) -> Result<usize, Stop> {
        let mut terms = Vec::new();
        for (key, text) in [
            (IndexKey::Name, &self.name),
            (IndexKey::Namespace, &self.namespace),
            (IndexKey::Kind, &self.gvk.kind),
        ] {
            if !text.is_empty() {
                terms.push(IndexTerm::exactly(key, text.clone()));
            }
        }
        let error = match resources.find(&terms, |resource| self.selects(resource))[..] {
            [position] => return Ok(position),
            [] => Code::InvalidPatch.at(self.span, "this source matches no object"),
            [first, second, ..] => Code::InvalidPatch
                .at(self.span, "this source matches more than one object")
                .related(resources.get(first).node.span, "one is here")
                .related(resources.get(second).node.span, "another is here"),
        };
        Err(error
            .help("its kind, name and namespace must be those of one object")
            .into())
    }

    fn selects(&self, resource: &Resource) -> bool {
        let matches = |id: &Id, namespace: &str| {
            is_any_or(&self.name, &id.name) && is_any_or(&self.namespace, namespace)
        };
        let mut previous = resource.previous.iter();
        self.gvk.matches(&resource.id)
            && (matches(&resource.id, or_default(resource.node.namespace()))
                || previous.any(|id| matches(id, id.selectable_namespace())))
    }

    /// The value in the source's object, which is marked if it comes out of a Secret.
    pub fn value(&self, object: &Node) -> Result<Node, Stop> {
        let Some(value) = self.field(object)? else {
            let message = format!("the source, a {}, has nothing here", object.object_kind());
            let error = Code::InvalidPatch.at(self.path.span, message);
            return Err(error.related(object.span, "this is the source").into());
        };
        if value.is_scalar() && value.canonical() != value.text() {
            return hand_over(value.span, "a source that kustomize may have respelt");
        }
        if self.options.delimiter.is_empty() {
            return Ok(value);
        }
        if !value.is_scalar() {
            return hand_over(self.span, "a delimiter for a source that is not text");
        }
        let mut parts = value.text().split(self.options.delimiter.as_str());
        let index = usize::try_from(self.options.index).ok();
        let Some(part) = index.and_then(|index| parts.nth(index)) else {
            let message = format!("the source has no part at index {}", self.options.index);
            let error = Code::InvalidPatch.at(self.span, message);
            return Err(error.help("the first part has index 0").into());
        };
        if !value.is_string() {
            return hand_over(value.span, "a delimiter for a source that is not text");
        }
        Ok(value.respelt(value.kind(), part))
    }

    /// `None` if the field is missing, null or an empty collection.
    pub fn field(&self, object: &Node) -> Result<Option<Node>, Stop> {
        let mut node = object.clone();
        for step in &self.path.steps {
            let kind = node.object_kind().as_bytes();
            if kind
                .get(..6)
                .is_some_and(|start| start.eq_ignore_ascii_case(b"secret"))
            {
                node = secret::mark(&node);
            }
            let next = match step {
                PathStep::Key(key) if node.is_map() => node.get(key),
                PathStep::Index(index) if node.is_list() => node.items().get(*index),
                PathStep::Item(wanted) if node.is_list() => {
                    node.items().iter().find(|item| wanted.is_source(item))
                }
                _ => return hand_over(self.path.span, "a path that does not fit its source"),
            };
            match next {
                Some(next) if !next.is_null() => node = next.clone(),
                _ => return Ok(None),
            }
        }
        if node.is_empty() && !node.is_scalar() {
            return Ok(None);
        }
        Ok(Some(secret::mark(&node)))
    }
}
