//! The order in which `kustomize build` prints objects.

use crate::kube::object::split_api_version;
use crate::yaml::Node;

const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
const LAST: [&str; 2] = [
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// Sorts by a fixed ranking of kinds, then by group, version, kind, namespace and name.
pub fn sort_like_kustomize<T>(items: &mut [T], object_of: impl Fn(&T) -> &Node) {
    items.sort_by_cached_key(|item| {
        let object = object_of(item);
        let kind = object.object_kind();
        let position = |kinds: &[&str]| kinds.iter().position(|known| *known == kind);
        let rank = position(&FIRST)
            .or(position(&LAST).map(|index| FIRST.len() + 1 + index))
            .unwrap_or(FIRST.len());
        // kustomize compares joined text, in which a missing part sorts last, except for the core
        // Namespace.
        let (group, version) = split_api_version(object.api_version());
        let group = if group.is_empty() && kind != "Namespace" {
            "~G"
        } else {
            group
        };
        let namespace = Some(object.namespace())
            .filter(|namespace| !namespace.is_empty())
            .unwrap_or("~X");
        let group_key = if group.is_empty() {
            String::new()
        } else {
            format!("{group}_{version}_{kind}")
        };
        (rank, group_key, format!("{namespace}|{}", object.name()))
    });
}
