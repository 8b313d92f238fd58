//! `namespace`, `labels`, `commonLabels` and `commonAnnotations`: which fields of which kinds each
//! one sets.

use super::file::Kustomization;
use super::resource::{self, Reach, Resource};
use super::stop::{Stop, hand_over};
use crate::diagnostic::Result;
use crate::kube::object::split_api_version;
use crate::yaml::{Kind, Node};

/// Whether a missing field on the way is made, or ends the search.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Create,
    Skip,
}

pub(super) type Change<'a> = &'a dyn Fn(&Node) -> Result<Node, Stop>;

/// Changes the value at a `/`-separated path, in every item of each list on the way. A step that
/// ends in `[]` is never created.
pub(super) fn update(
    node: &Node,
    path: &str,
    missing: Missing,
    change: Change,
) -> Result<Node, Stop> {
    if node.is_list() {
        let items: Result<Vec<_>, _> = node
            .items()
            .iter()
            .map(|item| update(item, path, missing, change))
            .collect();
        return Ok(Node::list(items?).at(node.span));
    }
    if node.is_scalar() {
        return hand_over(node.span, "a value where kustomize expects a mapping");
    }
    let (step, rest) = path.split_once('/').unwrap_or((path, ""));
    let key = step.trim_end_matches("[]");
    let child = match node.get(key) {
        Some(child) if !child.is_null() => child,
        Some(null) if key != step => return hand_over(null.span, "null in place of a list"),
        _ if node.is_null() || missing == Missing::Skip || key != step => return Ok(node.clone()),
        _ => {
            &if rest.is_empty() {
                Node::default()
            } else {
                Node::map([])
            }
        }
    };
    Ok(node.with(
        key,
        if rest.is_empty() {
            change(child)?
        } else {
            update(child, rest, missing, change)?
        },
    ))
}

pub(super) fn transform(
    kustomization: &Kustomization,
    resources: &mut [Resource],
) -> Result<(), Stop> {
    let namespace = &kustomization.namespace;
    if !namespace.is_empty() {
        if namespace.text().contains(',') {
            return hand_over(namespace.span, "a namespace with a comma");
        }
        resources
            .iter_mut()
            .try_for_each(|resource| set_namespace(resource, namespace))?;
        resource::check_unique(resources, namespace.span)?;
    }
    for resource in resources {
        for (pairs, reach) in &kustomization.labels {
            let paths = label_paths(&resource.node, *reach);
            add_pairs(resource, pairs, *reach, &paths)?;
        }
        let paths = metadata_paths(&resource.node, "annotations");
        add_pairs(
            resource,
            &kustomization.annotations,
            Reach::Templates,
            &paths,
        )?;
    }
    Ok(())
}

/// A new scalar, in the style of the one that it replaces.
pub(super) fn replacing(old: &Node, new: &Node) -> Result<Node, Stop> {
    match old.kind() {
        Kind::Map | Kind::FixedMap | Kind::List => {
            hand_over(old.span, "a collection where kustomize expects text")
        }
        Kind::Quoted => Ok(Node::scalar(Kind::Quoted, new.text(), new.span)),
        _ => Ok(Node::scalar(Kind::Plain, new.text(), new.span)),
    }
}

fn set_namespace(resource: &mut Resource, namespace: &Node) -> Result<(), Stop> {
    let set: Change = &|old| replacing(old, namespace);
    let mut node = resource.node.clone();
    if resource.id.namespace.is_some() {
        node = update(&node, "metadata/namespace", Missing::Create, set)?;
    }
    node = match (node.group(), node.object_kind()) {
        ("", "Namespace") if node.api_version() == "v1" => {
            update(&node, "metadata/name", Missing::Create, set)?
        }
        ("apiregistration.k8s.io", "APIService") => {
            update(&node, "spec/service/namespace", Missing::Create, set)?
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => update(
            &node,
            "spec/conversion/webhook/clientConfig/service/namespace",
            Missing::Skip,
            set,
        )?,
        (_, "RoleBinding" | "ClusterRoleBinding") => {
            update(&node, "subjects", Missing::Skip, &|subjects| {
                let subject = |subject: &Node| match subject["name"].text() {
                    "" => hand_over(subject.span, "a subject without a name"),
                    "default" => update(subject, "namespace", Missing::Create, set),
                    _ => Ok(subject.clone()),
                };
                match subjects.is_list() {
                    true => Ok(Node::list(
                        subjects
                            .items()
                            .iter()
                            .map(subject)
                            .collect::<Result<Vec<_>, _>>()?,
                    )),
                    false => hand_over(subjects.span, "subjects that are not a list"),
                }
            })?
        }
        _ => node,
    };
    resource.previous.push(resource.id.clone());
    resource.set(node);
    Ok(())
}

fn add_pairs(
    resource: &mut Resource,
    pairs: &Node,
    reach: Reach,
    paths: &[(String, Missing)],
) -> Result<(), Stop> {
    let add: Change = &|mapping| {
        if !mapping.is_map() && !mapping.is_null() {
            return hand_over(mapping.span, "labels or annotations that are not a mapping");
        }
        pairs
            .entries()
            .iter()
            .try_fold(mapping.clone(), |mapping, pair| {
                Ok(mapping.with(&pair.key, replacing(&mapping[&pair.key], &pair.value)?))
            })
    };
    if pairs.is_empty() {
        return Ok(());
    }
    if let Some(pair) = resource
        .shared_keys
        .iter()
        .filter(|(_, earlier)| *earlier > reach)
        .find_map(|(key, _)| pairs.entry(key))
    {
        return hand_over(pair.key_span, "a label that is set again in fewer places");
    }
    if paths.len() > 1 {
        resource
            .shared_keys
            .extend(pairs.entries().iter().map(|pair| (pair.key.clone(), reach)));
    }
    for (path, missing) in paths {
        resource.node = update(&resource.node, path, *missing, add)?;
    }
    resource::check_object(&resource.node)
}

/// The `labels` or `annotations` of an object and of its templates.
fn metadata_paths(node: &Node, field: &str) -> Vec<(String, Missing)> {
    let (group, version) = split_api_version(node.api_version());
    let templates: &[&str] = match (node.object_kind(), group, field) {
        ("Deployment" | "ReplicaSet" | "DaemonSet", ..)
        | ("Job", "batch", _)
        | ("StatefulSet", _, "annotations") => &["spec/template/"],
        ("ReplicationController", ..) if version == "v1" => &["spec/template/"],
        ("StatefulSet", "apps", _) => &["spec/template/", "spec/volumeClaimTemplates[]/"],
        ("CronJob", "batch", _) => &["spec/jobTemplate/", "spec/jobTemplate/spec/template/"],
        _ => &[],
    };
    [""].iter()
        .chain(templates)
        .map(|prefix| (format!("{prefix}metadata/{field}"), Missing::Create))
        .collect()
}

fn label_paths(node: &Node, reach: Reach) -> Vec<(String, Missing)> {
    let mut paths = metadata_paths(node, "labels");
    if reach == Reach::Metadata {
        paths.truncate(1);
    }
    if reach != Reach::Selectors {
        return paths;
    }
    let (group, version) = split_api_version(node.api_version());
    let (selectors, missing): (&[&str], _) = match (node.object_kind(), group) {
        ("Service" | "ReplicationController", _) if version == "v1" => {
            (&["spec/selector"], Missing::Create)
        }
        ("Deployment" | "ReplicaSet" | "DaemonSet", _) | ("StatefulSet", "apps") => {
            (&["spec/selector/matchLabels"], Missing::Create)
        }
        ("Job", "batch") | ("PodDisruptionBudget", "policy") => {
            (&["spec/selector/matchLabels"], Missing::Skip)
        }
        ("CronJob", "batch") => (
            &["spec/jobTemplate/spec/selector/matchLabels"],
            Missing::Skip,
        ),
        ("NetworkPolicy", "networking.k8s.io") => (
            &[
                "spec/podSelector/matchLabels",
                "spec/ingress/from/podSelector/matchLabels",
                "spec/egress/to/podSelector/matchLabels",
            ],
            Missing::Skip,
        ),
        _ => (&[], Missing::Skip),
    };
    paths.extend(selectors.iter().map(|path| (path.to_string(), missing)));
    if group == "apps" && matches!(node.object_kind(), "Deployment" | "StatefulSet") {
        let terms = ["podAffinity", "podAntiAffinity"].into_iter().flat_map(|affinity| {
            [
                format!("affinity/{affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm"),
                format!("affinity/{affinity}/requiredDuringSchedulingIgnoredDuringExecution"),
            ]
        });
        let terms = terms.chain(["topologySpreadConstraints".into()]);
        paths.extend(terms.map(|term| {
            (
                format!("spec/template/spec/{term}/labelSelector/matchLabels"),
                Missing::Skip,
            )
        }));
    }
    paths
}
