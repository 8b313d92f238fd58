//! The order in which `kustomize build` prints objects. Follows `legacyIDSorter` (kustomize
//! v5.8.1).

use crate::api::kube::object::split_api_version;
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
        let (group, version) = split_api_version(object.api_version());
        let kind = object.object_kind();
        let (rank, mut type_name) = type_order(group, version, kind);
        // The core Namespace comes before any other kind of that name.
        if kind == "Namespace" && group.is_empty() {
            type_name.clear();
        }
        let namespace = or_last(object.namespace(), "~X");
        (rank, type_name, format!("{namespace}|{}", object.name()))
    });
}

/// What kustomize sorts types by.
pub(super) fn type_order(group: &str, version: &str, kind: &str) -> (usize, String) {
    let position = |kinds: &[&str]| kinds.iter().position(|known| *known == kind);
    let rank = match position(&LAST) {
        Some(index) => FIRST.len() + 1 + index,
        None => position(&FIRST).unwrap_or(FIRST.len()),
    };
    let (group, version) = (or_last(group, "~G"), or_last(version, "~V"));
    (rank, format!("{group}_{version}_{kind}"))
}

/// kustomize compares joined text, in which the stand-in for a missing part sorts last.
fn or_last<'a>(part: &'a str, stand_in: &'a str) -> &'a str {
    if part.is_empty() { stand_in } else { part }
}
