//! References between objects. Nothing that can be referred to is renamed in process, so only
//! namespaces follow.

use rustc_hash::FxHashMap;

use super::fields::{Missing, replacing, update};
use super::resource::Resource;
use super::stop::{Stop, hand_over};
use crate::diagnostic::Result;
use crate::yaml::Node;

/// Whether kustomize would rewrite references to a renamed object of this kind.
pub(super) fn can_be_referred_to(kind: &str) -> bool {
    matches!(
        kind,
        "Deployment"
            | "ReplicationController"
            | "ReplicaSet"
            | "StatefulSet"
            | "ConfigMap"
            | "Secret"
    ) || matches!(
        kind,
        "Service" | "Role" | "ClusterRole" | "ServiceAccount" | "PersistentVolumeClaim"
    ) || matches!(
        kind,
        "PersistentVolume" | "StorageClass" | "PriorityClass" | "IngressClass"
    ) || kind == "ValidatingAdmissionPolicy"
}

/// Points role binding subjects and webhook services at the namespace that their target has moved
/// to.
pub(super) fn follow_namespaces(resources: &mut [Resource]) -> Result<(), Stop> {
    let mut moved: FxHashMap<(&str, &str), Vec<&Resource>> = FxHashMap::default();
    for resource in resources
        .iter()
        .filter(|resource| !resource.previous.is_empty())
    {
        if matches!(&*resource.id.kind, "ServiceAccount" | "Service")
            && resource.id.api_version.ends_with("v1")
        {
            moved
                .entry((&resource.id.kind, &resource.id.name))
                .or_default()
                .push(resource);
        }
    }
    let mut updates = Vec::new();
    for (index, referrer) in resources.iter().enumerate() {
        check_paths(&referrer.node)?;
        let (path, kind) = match (referrer.node.group(), &*referrer.id.kind) {
            ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
                ("subjects", "ServiceAccount")
            }
            (
                "admissionregistration.k8s.io",
                "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration",
            ) => ("webhooks/clientConfig/service", "Service"),
            _ => continue,
        };
        let follow = |reference: &Node| {
            let named = moved
                .get(&(kind, reference["name"].text()))
                .map_or(&[][..], Vec::as_slice);
            follow(reference, named, referrer, resources)
        };
        let node = update(
            &referrer.node,
            path,
            Missing::Skip,
            &|value| match value.is_list() {
                true => Ok(Node::list(
                    value
                        .items()
                        .iter()
                        .map(follow)
                        .collect::<Result<Vec<_>, _>>()?,
                )),
                false => follow(value),
            },
        )?;
        updates.push((index, node));
    }
    for (index, node) in updates {
        resources[index].node = node;
    }
    Ok(())
}

/// `named` are the moved objects of the right kind that have the reference's name.
fn follow(
    reference: &Node,
    named: &[&Resource],
    referrer: &Resource,
    all: &[Resource],
) -> Result<Node, Stop> {
    let written = reference.get("namespace");
    if !reference["name"].is_string() || written.is_some_and(|namespace| !namespace.is_string()) {
        return hand_over(reference.span, "an incomplete reference");
    }
    if named.is_empty() {
        return Ok(reference.clone());
    }
    // A namespaced referrer sees its own namespace, and those that its service account subjects
    // name.
    let is_visible = |resource: &Resource| {
        let is_subject_namespace = |subject: &Node| {
            subject["kind"].text() == "ServiceAccount"
                && subject
                    .get("namespace")
                    .is_some_and(|namespace| namespace.text() == resource.node.namespace())
        };
        referrer.id.namespace.is_none()
            || resource.id.namespace == referrer.id.namespace
            || referrer.node["subjects"]
                .items()
                .iter()
                .any(is_subject_namespace)
    };
    let written = written.map(Node::text);
    let came_from = |resource: &Resource| resource.original().namespace.as_deref() == written;
    let is_original = written.is_some()
        && all
            .iter()
            .any(|resource| came_from(resource) && is_visible(resource));
    let fits = |resource: &&&Resource| {
        let is_in_namespace = if is_original {
            came_from(resource)
        } else {
            resource.id.namespace.as_deref() == written
        };
        is_visible(resource) && (written.is_none() || is_in_namespace)
    };
    match named.iter().filter(fits).collect::<Vec<_>>()[..] {
        [] => Ok(reference.clone()),
        [target] if target.node.namespace().is_empty() => Ok(reference.clone()),
        [target]
            if !crate::yaml::needs_quotes(target.node.namespace())
                && target.id.api_version == "v1" =>
        {
            Ok(reference.with(
                "namespace",
                replacing(
                    &reference["namespace"],
                    &target.node["metadata"]["namespace"],
                )?,
            ))
        }
        _ => hand_over(reference.span, "a reference that fits several objects"),
    }
}

/// kustomize fails on a scalar along any path where it looks for a reference, such as a templated
/// `volumes`.
fn check_paths(object: &Node) -> Result<(), Stop> {
    fn check(node: &Node) -> Result<(), Stop> {
        if node.is_scalar() {
            return hand_over(node.span, "a value where kustomize expects a mapping");
        }
        let on_a_path = |key: &str| {
            matches!(
                key,
                "spec"
                    | "template"
                    | "jobTemplate"
                    | "containers"
                    | "initContainers"
                    | "env"
                    | "envFrom"
            ) || matches!(
                key,
                "valueFrom" | "configMapKeyRef" | "secretKeyRef" | "configMapRef" | "secretRef"
            ) || matches!(
                key,
                "volumes"
                    | "configMap"
                    | "secret"
                    | "projected"
                    | "sources"
                    | "persistentVolumeClaim"
            ) || matches!(
                key,
                "imagePullSecrets"
                    | "volumeClaimTemplates"
                    | "rules"
                    | "roleRef"
                    | "scaleTargetRef"
            ) || matches!(
                key,
                "tls" | "http" | "paths" | "backend" | "defaultBackend" | "service" | "parameters"
            )
        };
        let fields = node
            .entries()
            .iter()
            .filter(|entry| on_a_path(&entry.key))
            .map(|entry| &entry.value);
        node.items().iter().chain(fields).try_for_each(check)
    }
    let group = object.group();
    let is_built_in = !group.contains('.') || group.ends_with(".k8s.io");
    if is_built_in || can_be_referred_to(object.object_kind()) {
        check(object)
    } else {
        Ok(())
    }
}
