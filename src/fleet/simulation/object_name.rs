//! The name of an object on a cluster, as far as it is known.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::api::kube::object::{Identity, split_api_version};
use crate::api::kube::scope;
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::secret;
use crate::fleet::compliance::ShownObject;
use crate::fleet::delivery::ReplicaTemplate;
use crate::template::{HOLE, Lookup, ObjectKind};
use crate::yaml::{Node, Text};

pub const ANY: &str = "*";

/// An object on a cluster. A part that is not known is a pattern, such as `*` or a template.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectName {
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
}

impl ObjectName {
    pub fn of(object: &Node) -> Self {
        let or_any = |node: &Node| node.non_empty().map_or(ANY.into(), spelt);
        let is_cluster_scoped = scope::is_cluster_scoped(object.group(), object.object_kind());
        Self {
            api_version: or_any(&object["apiVersion"]),
            kind: or_any(&object["kind"]),
            // The controller ignores a stray one.
            namespace: if is_cluster_scoped {
                Text::default()
            } else {
                spelt(&object["metadata"]["namespace"])
            },
            name: or_any(&object["metadata"]["name"]),
        }
    }

    /// Stands for objects that cannot be named at all.
    pub fn any() -> Self {
        Self::of(&Node::null())
    }

    /// The same for a report, in which no secret may show.
    pub fn shown(object: &Node) -> Self {
        Self::of(object).hidden_if(has_secret_name(object))
    }

    pub fn hidden_if(mut self, is_secret: bool) -> Self {
        if is_secret {
            for part in [&mut self.namespace, &mut self.name] {
                if !part.is_empty() {
                    *part = secret::PLACEHOLDER.into();
                }
            }
        }
        self
    }

    pub fn identity(&self) -> Identity {
        Identity {
            kind: self.kind.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            group: split_api_version(&self.api_version).0.into(),
        }
    }

    pub fn is_absent_from(&self, export: &dyn Lookup) -> bool {
        let kind = ObjectKind::new(&self.api_version, &self.kind);
        self.is_one_object() && matches!(export.get(kind, &self.namespace, &self.name), Ok(None))
    }

    pub fn is_one_object(&self) -> bool {
        let parts = [&self.kind, &self.namespace, &self.name];
        !parts.iter().any(|part| part.contains(['*', '?', '[', '{']))
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            namespace,
            name,
            ..
        } = self;
        match (kind.as_str(), namespace.as_str()) {
            (ANY, _) => write!(formatter, "any object that is not known by name"),
            (_, "") => write!(formatter, "{kind} {name}"),
            _ => write!(formatter, "{kind} {namespace}/{name}"),
        }
    }
}

pub fn has_secret_name(object: &Node) -> bool {
    let metadata = &object["metadata"];
    let parts = [&object["kind"], &metadata["namespace"], &metadata["name"]];
    parts.into_iter().any(Node::is_secret)
}

pub fn spelt(part: &Node) -> Text {
    part.text().replace(HOLE, ANY).into()
}

pub fn entries_by_object<'a>(
    template: &ReplicaTemplate<'a>,
) -> FxHashMap<ObjectName, Vec<ObjectTemplate<'a>>> {
    let mut by_object: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for entry in template.entries() {
        let name = ObjectName::of(entry.object());
        by_object.entry(name).or_default().push(entry);
    }
    by_object
}

impl From<&ShownObject> for ObjectName {
    fn from(object: &ShownObject) -> Self {
        Self {
            api_version: object.api_version.clone(),
            kind: object.kind.clone(),
            namespace: object.namespace.clone(),
            name: object.name.clone(),
        }
    }
}
