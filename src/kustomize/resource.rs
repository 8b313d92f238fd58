//! An object on its way through kustomizations, and how kustomize tells objects apart.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stop::{Stop, hand_over};
use crate::diagnostic::{Code, Result, Span};
use crate::kube::object::expand_lists;
use crate::patch::through_json;
use crate::yaml::{Kind, Node, Text};

/// The kinds that kustomize knows to have no namespace, by group and versions. It namespaces every
/// other kind.
const CLUSTER_SCOPED: [(&str, &[&str], &[&str]); 11] = [
    (
        "",
        &["v1"],
        &[
            "ComponentStatus",
            "Namespace",
            "Node",
            "NodeProxyOptions",
            "PersistentVolume",
        ],
    ),
    (
        "admissionregistration.k8s.io",
        BOTH,
        &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiextensions.k8s.io", BOTH, &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", BOTH, &["APIService"]),
    ("certificates.k8s.io", BOTH, &["CertificateSigningRequest"]),
    (
        "flowcontrol.apiserver.k8s.io",
        &["v1beta1"],
        &["FlowSchema", "PriorityLevelConfiguration"],
    ),
    ("networking.k8s.io", BOTH, &["IngressClass"]),
    ("node.k8s.io", BOTH, &["RuntimeClass"]),
    (
        "rbac.authorization.k8s.io",
        BOTH,
        &["ClusterRole", "ClusterRoleBinding"],
    ),
    ("scheduling.k8s.io", BOTH, &["PriorityClass"]),
    (
        "storage.k8s.io",
        BOTH,
        &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"],
    ),
];
const BOTH: &[&str] = &["v1", "v1beta1"];

/// Annotations that kustomize acts on or removes.
const RESERVED_ANNOTATIONS: [&str; 7] = [
    "internal.config.kubernetes.io/",
    "alpha.config.kubernetes.io/",
    "kustomize.config.k8s.io/",
    "config.kubernetes.io/path",
    "config.kubernetes.io/index",
    "config.kubernetes.io/origin",
    "config.k8s.io/id",
];

/// kustomize's identity of an object. Unlike the API server's, it includes the version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    /// `default` where none is written; `None` for a kind without namespaces.
    pub namespace: Option<Text>,
}

impl Id {
    pub fn of(node: &Node) -> Self {
        let (api_version, kind) = (node.api_version(), node.object_kind());
        let (group, version) = crate::kube::object::split_api_version(api_version);
        let is_cluster_scoped = CLUSTER_SCOPED.iter().any(|(known, versions, kinds)| {
            *known == group && versions.contains(&version) && kinds.contains(&kind)
        });
        let namespace = Some(node.namespace())
            .filter(|namespace| !namespace.is_empty())
            .unwrap_or("default");
        let namespace = (!is_cluster_scoped).then(|| namespace.into());
        Self {
            api_version: api_version.into(),
            kind: kind.into(),
            name: node.name().into(),
            namespace,
        }
    }
}

/// How far a set of labels reaches into workloads.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Reach {
    Metadata,
    Templates,
    Selectors,
}

/// An object as it was before any kustomization changed it.
#[derive(Clone)]
pub struct Origin {
    pub object: Node,
    /// The PolicyGenerator that made it; `None` if it stands in a file.
    pub generator: Option<Node>,
}

#[derive(Clone)]
pub(super) struct Resource {
    pub node: Node,
    pub origin: Origin,
    pub id: Id,
    /// Its identity before each step that could have changed it, oldest first. Patches may still
    /// use these.
    pub previous: Vec<Id>,
    /// The labels and annotations that a kustomization added, and how far. kustomize puts one value
    /// in all those places, so a later change to only some of them shows in the others too.
    pub shared_keys: Vec<(Text, Reach)>,
}

impl Resource {
    pub fn new(node: Node) -> Self {
        Self {
            id: Id::of(&node),
            origin: Origin {
                object: node.clone(),
                generator: None,
            },
            node,
            previous: Vec::new(),
            shared_keys: Vec::new(),
        }
    }

    pub fn load(documents: &[Node]) -> Result<Vec<Self>, Stop> {
        let is_list = |node: &Node| node.object_kind().ends_with("List") && node["items"].is_list();
        let mut resources = Vec::with_capacity(documents.len());
        for document in documents
            .iter()
            .filter(|document| !document.is_map() || !document.is_empty())
        {
            check_scalars(document)?;
            // kustomize unwraps a lone List as it reads it, and any other by way of JSON.
            let is_lone = documents.len() == 1 && document.object_kind() == "List";
            let document = if is_list(document) && !is_lone {
                &through_json(document)
            } else {
                document
            };
            for node in expand_lists(std::slice::from_ref(document), is_list) {
                check_object(&node)?;
                resources.push(Self::new(node));
            }
        }
        Ok(resources)
    }

    pub fn original(&self) -> &Id {
        self.previous.first().unwrap_or(&self.id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.previous.iter().chain([&self.id])
    }

    pub fn set(&mut self, node: Node) {
        (self.id, self.node) = (Id::of(&node), node);
    }
}

pub(super) fn check_named(node: &Node) -> Result<()> {
    if node.object_kind().is_empty() || node.name().is_empty() {
        let message = "kustomize needs `kind` and `metadata.name` on every object";
        return Err(Code::InvalidKustomization
            .at(node.span, message)
            .help("add what is missing"));
    }
    Ok(())
}

/// Hands over objects whose metadata kustomize treats in ways of its own.
pub(super) fn check_object(node: &Node) -> Result<(), Stop> {
    if node.object_kind().ends_with("List") {
        return hand_over(node.span, "a list without items");
    }
    check_named(node)?;
    let metadata = &node["metadata"];
    // kustomize keeps earlier names in a comma-separated annotation.
    let is_simple =
        |part: &Node| part.is_string() && !part.text().contains(',') && !part.is_empty();
    let is_flat = |mapping: &Node| {
        mapping.is_null() || (mapping.is_map() && mapping.children().all(Node::is_scalar))
    };
    let is_usual = [&node["apiVersion"], &node["kind"], &metadata["name"]]
        .into_iter()
        .chain(metadata.get("namespace"))
        .all(is_simple)
        && is_flat(node.labels())
        && is_flat(node.annotations())
        && node.annotations().entries().iter().all(|entry| {
            entry.value.canonical() == entry.value.text()
                && !RESERVED_ANNOTATIONS
                    .iter()
                    .any(|key| entry.key.starts_with(key))
        });
    if is_usual {
        Ok(())
    } else {
        hand_over(metadata.span, "unusual metadata")
    }
}

/// Hands over values that kustomize rewrites or refuses.
pub(super) fn check_scalars(node: &Node) -> Result<(), Stop> {
    let is_unusual = match node.kind() {
        Kind::Tagged | Kind::Folded => true,
        Kind::Float => node.canonical().contains('n'),
        Kind::Timestamp => node.is_unstable_timestamp(),
        Kind::List => node.items().iter().any(Node::is_null),
        _ => false,
    };
    if is_unusual {
        return hand_over(
            node.span,
            "a value that kustomize rewrites, such as an unquoted date",
        );
    }
    node.children().try_for_each(check_scalars)
}

/// `cause` is the step that made two objects one, if any did.
pub(super) fn check_unique(resources: &[Resource], cause: Span) -> Result<()> {
    let mut seen = FxHashMap::default();
    for Resource { id, node, .. } in resources {
        if let Some(first) = seen.insert(id, node) {
            let message = format!("the kustomization has {} twice", node.identity());
            let error = Code::InvalidKustomization.at(cause.or(node.span), message);
            let error = error
                .related(first.span, "one is here")
                .related(node.span, "the other is here");
            return Err(error.help("remove or rename one"));
        }
    }
    Ok(())
}

/// kustomize also refuses a generated object that has another's earlier identity.
pub(super) fn check_not_renamed(existing: &[Resource], generated: &[Resource]) -> Result<()> {
    let earlier: FxHashSet<&Id> = existing
        .iter()
        .flat_map(|resource| &resource.previous)
        .collect();
    match generated
        .iter()
        .find(|resource| earlier.contains(&resource.id))
    {
        Some(clash) => check_unique(&[clash.clone(), clash.clone()], Span::NONE),
        None => Ok(()),
    }
}

/// A patch that cannot change which object `target` is.
pub fn keeping_identity(patch: &Node, target: &Node) -> Node {
    let metadata =
        patch["metadata"].filtered(|entry| entry.key != "name" && entry.key != "namespace");
    let patch = patch.filtered(|entry| entry.key != "apiVersion" && entry.key != "kind");
    match metadata.get("$patch") {
        Some(_) => {
            let identity = target["metadata"]
                .filtered(|entry| entry.key == "name" || entry.key == "namespace");
            patch.with(
                "metadata",
                Node::map(identity.entries().iter().chain(metadata.entries()).cloned()),
            )
        }
        None if metadata.is_empty() => patch.without("metadata"),
        None => patch.with("metadata", metadata),
    }
}

/// An object as kustomize prints it: annotations are text, and are left out if there are none.
pub fn as_output(node: &Node) -> Node {
    let as_text =
        |value: &Node| (!value.is_string()).then(|| Node::from(value.spelling()).at(value.span));
    let node = match node["metadata"].get("annotations") {
        Some(annotations) if annotations.is_empty() => {
            &node.with_metadata("annotations", Node::default())
        }
        Some(annotations) => match annotations.map_children(as_text) {
            Some(annotations) => &node.with_metadata("annotations", annotations),
            None => node,
        },
        None => node,
    };
    through_json(node)
}
