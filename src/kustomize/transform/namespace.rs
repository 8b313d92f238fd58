//! `namespace` and the NamespaceTransformer. Follows `namespace.Filter` (kustomize v5.8.1).

use super::transformer::{Transformer, Transformers, only_settings};
use crate::diagnostic::Sources;
use crate::kustomize::directory::Directory;
use crate::kustomize::field_spec::{FieldSpec, created, existing, update_items};
use crate::kustomize::id::Gvk;
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::scalar::{made_from, string_in_place_of};
use crate::kustomize::shape::{flag, list_of, optional_string};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::Node;

static OWN_NAMESPACE: FieldSpec = created(Gvk::kind(""), "metadata/namespace");

/// Where the `namespace` field also goes.
static OTHER_FIELDS: [FieldSpec; 3] = [
    created(Gvk::kind("Namespace"), "metadata/name"),
    created(
        Gvk::in_group("apiregistration.k8s.io", "APIService"),
        "spec/service/namespace",
    ),
    existing(
        Gvk::in_group("apiextensions.k8s.io", "CustomResourceDefinition"),
        "spec/conversion/webhook/clientConfig/service/namespace",
    ),
];

/// The subjects of role bindings that move are those with this value in this field.
type SubjectTest = (&'static str, &'static str);

const NAMED_DEFAULT: SubjectTest = ("name", "default");

struct Namespace {
    namespace: Node,
    specs: Vec<FieldSpec>,
    only_where_unset: bool,
    subjects: Option<SubjectTest>,
}

pub(super) fn from_field(field: &Node, _: Directory) -> Result<Transformers, Stop> {
    Ok(vec![Box::new(Namespace {
        namespace: optional_string(field)?.clone(),
        specs: OTHER_FIELDS.to_vec(),
        only_where_unset: false,
        subjects: Some(NAMED_DEFAULT),
    })])
}

pub(super) fn from_config(config: &Node, _: Directory) -> Result<Transformers, Stop> {
    only_settings(
        config,
        &["fieldSpecs", "unsetOnly", "setRoleBindingSubjects"],
    )?;
    let mode = optional_string(&config["setRoleBindingSubjects"])?;
    let subjects = match mode.text() {
        "" | "defaultOnly" => Some(NAMED_DEFAULT),
        "allServiceAccounts" => Some(("kind", "ServiceAccount")),
        "none" => None,
        _ => return hand_over(mode.span, "an unknown `setRoleBindingSubjects`"),
    };
    Ok(vec![Box::new(Namespace {
        namespace: optional_string(&config["metadata"]["namespace"])?.clone(),
        specs: list_of(&config["fieldSpecs"], FieldSpec::parse)?,
        only_where_unset: flag(&config["unsetOnly"])?,
        subjects,
    })])
}

impl Transformer for Namespace {
    fn apply(&self, resources: &mut ResourceSet, _: &Sources) -> Result<(), Stop> {
        if self.namespace.is_empty() {
            return Ok(());
        }
        resources.edit_all(|resource| self.move_resource(resource))?;
        Ok(resources.check_unique(self.namespace.span)?)
    }
}

impl Namespace {
    fn move_resource(&self, resource: &mut Resource) -> Result<(), Stop> {
        let set = &mut |old: &Node| self.in_place_of(old);
        let mut node = resource.node.clone();
        if resource.id.namespace.is_some() {
            node = OWN_NAMESPACE.update(&node, set)?.unwrap_or(node);
        }
        let is_binding = is_role_binding(&resource.id.kind);
        if is_binding && let Some(subjects) = self.moved_subjects(&node["subjects"])? {
            node = node.with("subjects", subjects);
        }
        for spec in &self.specs {
            let is_ignored = match spec.path.as_str() {
                "metadata/namespace" => true,
                "metadata/name" => resource.id.api_version != "v1",
                "subjects/namespace" => is_binding && is_role_binding(&spec.gvk.kind),
                _ => false,
            };
            if !is_ignored && spec.gvk.matches(&resource.id) {
                if !spec.path.ends_with("metadata/name") {
                    resource.check_not_shared(&spec.last_key(), self.namespace.span)?;
                }
                node = spec.update(&node, set)?.unwrap_or(node);
            }
        }
        resource.remember_id();
        resource.set(node, self.namespace.span)
    }

    fn moved_subjects(&self, subjects: &Node) -> Result<Option<Node>, Stop> {
        let Some((field, wanted)) = self.subjects else {
            return Ok(None);
        };
        if !subjects.is_list() && !subjects.is_null() {
            return hand_over(subjects.span, "subjects that are not a list");
        }
        update_items(subjects, &mut |subject| {
            if !subject[field].is_scalar() {
                return hand_over(subject.span, format!("a subject without a {field}"));
            }
            if subject[field].text() != wanted {
                return Ok(None);
            }
            let namespace = self.in_place_of(&subject["namespace"])?;
            Ok(namespace.map(|namespace| subject.with("namespace", namespace)))
        })
    }

    fn in_place_of(&self, old: &Node) -> Result<Option<Node>, Stop> {
        if self.only_where_unset && !old.text().is_empty() {
            return Ok(None);
        }
        if self.only_where_unset && !old.spelling().is_empty() {
            return hand_over(old.span, "a null where only unset namespaces are set");
        }
        let new = string_in_place_of(old, self.namespace.text(), self.namespace.span)?;
        Ok(Some(made_from(new, &self.namespace)))
    }
}

fn is_role_binding(kind: &str) -> bool {
    matches!(kind, "RoleBinding" | "ClusterRoleBinding")
}
