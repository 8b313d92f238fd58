//! How `ResId.Equals` (kustomize v5.8.1) tells objects apart.

use crate::api::kube::object::split_api_version;
use crate::yaml::{Node, Text};

const STABLE: &[&str] = &["v1"];
const BETA: &[&str] = &["v1beta1"];
const BOTH: &[&str] = &["v1", "v1beta1"];

/// The kinds that kustomize knows to have no namespace, by group and versions. It namespaces every
/// other kind.
#[rustfmt::skip]
const CLUSTER_SCOPED: [(&str, &[&str], &[&str]); 12] = [
    ("", STABLE, &["ComponentStatus", "Namespace", "Node", "NodeProxyOptions", "PersistentVolume"]),
    ("admissionregistration.k8s.io", BOTH, &["MutatingWebhookConfiguration"]),
    ("admissionregistration.k8s.io", BOTH, &["ValidatingWebhookConfiguration"]),
    ("apiextensions.k8s.io", BOTH, &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", BOTH, &["APIService"]),
    ("certificates.k8s.io", BOTH, &["CertificateSigningRequest"]),
    ("flowcontrol.apiserver.k8s.io", BETA, &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io", BOTH, &["IngressClass"]),
    ("node.k8s.io", BOTH, &["RuntimeClass"]),
    ("rbac.authorization.k8s.io", BOTH, &["ClusterRole", "ClusterRoleBinding"]),
    ("scheduling.k8s.io", BOTH, &["PriorityClass"]),
    ("storage.k8s.io", BOTH, &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"]),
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
        let (group, version) = split_api_version(api_version);
        let is_cluster_scoped = CLUSTER_SCOPED.iter().any(|(known, versions, kinds)| {
            *known == group && versions.contains(&version) && kinds.contains(&kind)
        });
        let namespace = if is_cluster_scoped {
            None
        } else {
            Some(or_default(node.namespace()).into())
        };
        Self {
            api_version: api_version.into(),
            kind: kind.into(),
            name: node.name().into(),
            namespace,
        }
    }

    /// The namespace as a selector sees it.
    pub(super) fn selectable_namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("_non_namespaceable_")
    }
}

pub(super) fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() {
        "default"
    } else {
        namespace
    }
}

/// A group, version and kind, of which an empty one stands for any.
#[derive(Clone, PartialEq)]
pub(super) struct Gvk {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
}

impl Gvk {
    pub const fn new(group: &'static str, version: &'static str, kind: &'static str) -> Self {
        Self {
            group: Text::const_new(group),
            version: Text::const_new(version),
            kind: Text::const_new(kind),
        }
    }

    pub const fn kind(kind: &'static str) -> Self {
        Self::new("", "", kind)
    }

    pub const fn in_group(group: &'static str, kind: &'static str) -> Self {
        Self::new(group, "", kind)
    }

    pub const fn v1(kind: &'static str) -> Self {
        Self::new("", "v1", kind)
    }

    pub fn matches(&self, id: &Id) -> bool {
        if !is_any_or(&self.kind, &id.kind) {
            return false;
        }
        let (group, version) = split_api_version(&id.api_version);
        is_any_or(&self.group, group) && is_any_or(&self.version, version)
    }

    /// Whether this matches all that `other` does.
    pub fn includes(&self, other: &Gvk) -> bool {
        is_any_or(&self.kind, &other.kind)
            && is_any_or(&self.group, &other.group)
            && is_any_or(&self.version, &other.version)
    }
}

pub(super) fn is_any_or(wanted: &str, actual: &str) -> bool {
    wanted.is_empty() || wanted == actual
}
