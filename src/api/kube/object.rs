//! A node seen as a Kubernetes object.

use crate::map;
use crate::yaml::{Entry, Node, Text};

pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// Where kubectl keeps a copy of the whole object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The group and the version. The core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// What makes an object the same object to the API server.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
    pub group: Text,
}

impl std::fmt::Display for Identity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        write!(
            formatter,
            "{} {}{separator}{}",
            self.kind, self.namespace, self.name
        )
    }
}

/// The standard fields of an object. Each is empty when missing.
impl Node {
    pub fn api_version(&self) -> &str {
        self["apiVersion"].text()
    }

    pub fn group(&self) -> &str {
        split_api_version(self.api_version()).0
    }

    pub fn object_kind(&self) -> &str {
        self["kind"].text()
    }

    pub fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    pub fn namespace(&self) -> &str {
        self["metadata"]["namespace"].text()
    }

    pub fn labels(&self) -> &Node {
        &self["metadata"]["labels"]
    }

    pub fn annotations(&self) -> &Node {
        &self["metadata"]["annotations"]
    }

    pub fn identity(&self) -> Identity {
        Identity {
            kind: self.object_kind().into(),
            namespace: self.namespace().into(),
            name: self.name().into(),
            group: self.group().into(),
        }
    }

    /// Whether this has an `apiVersion`, a `kind` and a name.
    pub fn has_identity(&self) -> bool {
        ![self.api_version(), self.object_kind(), self.name()].contains(&"")
    }

    /// Whether this is meant as an object, although it may lack a part of its identity.
    pub fn resembles_object(&self) -> bool {
        let parts = [self.api_version(), self.object_kind(), self.namespace()];
        !self.name().is_empty() && parts != [""; 3]
    }

    pub fn is_a(&self, group: &str, kind: &str) -> bool {
        self.object_kind() == kind && self.group() == group
    }

    /// Whether kustomize and kpt keep this object away from the cluster.
    pub fn is_local_config(&self) -> bool {
        self.annotations()
            .get(LOCAL_CONFIG)
            .is_some_and(|value| value.text() != "false")
    }

    pub fn with_annotation(&self, key: &str, value: impl Into<Node>) -> Node {
        self.with_path(&["metadata", "annotations", key], value)
    }

    /// This object with other `labels` or `annotations`. An empty mapping is left out.
    pub fn with_metadata(&self, field: &str, mapping: Node) -> Node {
        let metadata = &self["metadata"];
        let metadata = if mapping.is_empty() {
            metadata.without(field)
        } else {
            metadata.with(field, mapping)
        };
        if metadata.is_empty() {
            self.without("metadata")
        } else {
            self.with("metadata", metadata)
        }
    }

    /// This object as the server takes it if its kind is cluster-scoped.
    pub fn without_namespace(&self) -> Node {
        if self["metadata"].get("namespace").is_none() {
            return self.clone();
        }
        self.with("metadata", self["metadata"].without("namespace"))
    }

    /// This object without what only kubectl and server-side apply need.
    pub fn without_bookkeeping(&self) -> Node {
        let object = self.without_annotations(|entry| entry.key == LAST_APPLIED);
        if object["metadata"].get("managedFields").is_none() {
            return object;
        }
        object.with("metadata", object["metadata"].without("managedFields"))
    }

    pub fn without_annotations(&self, unwanted: impl Fn(&Entry) -> bool) -> Node {
        let kept = self.annotations().filtered(|entry| !unwanted(entry));
        if kept.is_clone_of(self.annotations()) {
            self.clone()
        } else {
            self.with_metadata("annotations", kept)
        }
    }
}

/// The annotation, in either spelling, that makes a configuration a KRM function's.
pub fn function_annotation(annotations: &Node) -> Option<&Entry> {
    ["config.kubernetes.io/function", "config.k8s.io/function"]
        .iter()
        .find_map(|key| annotations.entry(key))
}

/// The metadata of a new object.
pub fn metadata(name: impl Into<Node>, namespace: impl Into<Node>) -> Node {
    map! { "name" => name.into(), "namespace" => namespace.into() }
}

/// The documents, with each that `is_list` accepts replaced by its items.
pub fn expand_lists(documents: &[Node], is_list: fn(&Node) -> bool) -> Vec<Node> {
    let mut objects = Vec::with_capacity(documents.len());
    for document in documents {
        if is_list(document) {
            objects.extend(expand_lists(document["items"].items(), is_list));
        } else {
            objects.push(document.clone());
        }
    }
    objects
}

/// The objects of a document in an export. A server leaves the kind out of a typed list's items.
pub fn exported_objects(document: Node) -> Vec<Node> {
    if document.is_list() {
        let items = document.items().iter().cloned();
        return items.flat_map(exported_objects).collect();
    }
    let mut objects = expand_lists(std::slice::from_ref(&document), is_object_list);
    let kind = document.object_kind().strip_suffix("List");
    if let Some(kind) = kind.filter(|kind| !kind.is_empty() && is_object_list(&document)) {
        for object in objects.iter_mut().filter(|it| it.object_kind().is_empty()) {
            let versioned = object.with("apiVersion", document.api_version());
            *object = versioned.with("kind", kind);
        }
    }
    objects
}

/// Whether this only wraps other objects, as a `List` or a `ConfigMapList` does. A custom kind that
/// happens to end in `List` has a name of its own.
pub fn is_object_list(node: &Node) -> bool {
    let is_typed_list = node.object_kind().ends_with("List") && node.name().is_empty();
    if !node.is_a("", "List") && !is_typed_list {
        return false;
    }
    node.get("items")
        .is_some_and(|items| items.is_list() || items.is_null())
}
