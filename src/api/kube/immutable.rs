//! Fields of Kubernetes' own kinds that no update may change. There are more than these.

use crate::yaml::Node;

/// The dotted paths of an object's fields that are known to be fixed.
pub fn immutable_fields(object: &Node) -> &'static [&'static str] {
    let is_frozen = || object["immutable"].canonical() == "true";
    match (object.group(), object.object_kind()) {
        ("", "ConfigMap") if is_frozen() => &["data", "binaryData", "immutable"],
        ("", "Secret") if is_frozen() => &["type", "data", "immutable"],
        ("", "Secret") => &["type"],
        ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet") => &["spec.selector"],
        ("networking.k8s.io", "IngressClass") => &["spec.controller"],
        ("rbac.authorization.k8s.io", "ClusterRoleBinding" | "RoleBinding") => &["roleRef"],
        ("scheduling.k8s.io", "PriorityClass") => &["value", "preemptionPolicy"],
        ("storage.k8s.io", "StorageClass") => &[
            "provisioner",
            "parameters",
            "reclaimPolicy",
            "volumeBindingMode",
        ],
        _ => &[],
    }
}

/// Whether [`immutable_fields`] lacks none for an object's kind.
pub fn are_all_known(object: &Node) -> bool {
    let is_plain = |kind| object.is_a("", kind);
    ["ConfigMap", "Secret", "Namespace", "ServiceAccount"]
        .into_iter()
        .any(is_plain)
        || object.group() == "rbac.authorization.k8s.io"
}
