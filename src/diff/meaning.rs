//! An object in one spelling, with its secrets marked.

use crate::diagnostic::Report;
use crate::kube::selector::{self, Dialect};
use crate::ocm::api::{POLICY_GROUP, PlacementKind};
use crate::secret;
use crate::yaml::{self, Node};

pub(super) fn of(object: &Node) -> Node {
    let object = &secret::mark(object);
    let spec = &object["spec"];
    match object.placement_kind() {
        Some(PlacementKind::Placement) => object.with("spec", placement(spec)),
        Some(PlacementKind::PlacementRule) => object.with(
            "spec",
            spell(spec, "clusterSelector").filtered(|entry| !entry.value.is_empty()),
        ),
        None if object.is_a(POLICY_GROUP, "Policy") => {
            object.with("spec", each(spec, "policy-templates", template))
        }
        None if object.is_a(POLICY_GROUP, "PolicySet") => {
            object.with("spec", sorted(spec, "policies"))
        }
        None if object.is_a(POLICY_GROUP, "PlacementBinding") => sorted(object, "subjects"),
        None => object.clone(),
    }
}

fn each(parent: &Node, list: &str, change: fn(&Node) -> Node) -> Node {
    parent[list]
        .map_children(|item| Some(change(item)))
        .map_or_else(|| parent.clone(), |changed| parent.with(list, changed))
}

/// `parent` with a list whose order means nothing sorted.
fn sorted(parent: &Node, list: &str) -> Node {
    let mut items = parent[list].items().to_vec();
    items.sort_by_cached_key(yaml::emit);
    if items.is_empty() {
        parent.clone()
    } else {
        parent.with(list, Node::list(items))
    }
}

/// A selector in kubectl's syntax. An invalid one has no meaning to compare, and stays as it is.
fn as_string(selector: &Node) -> Option<Node> {
    Some(
        selector::read(selector, Dialect::Hub, &mut Report::default())?
            .normal_form()
            .join(",")
            .into(),
    )
}

fn spell(parent: &Node, field: &str) -> Node {
    parent[field]
        .non_null()
        .and_then(as_string)
        .map_or_else(|| parent.clone(), |text| parent.with(field, text))
}

fn placement(spec: &Node) -> Node {
    let predicate = |predicate: &Node| {
        let required = spell(
            &spell(&predicate["requiredClusterSelector"], "labelSelector"),
            "claimSelector",
        );
        let required = required.with(
            "celSelector",
            sorted(&required["celSelector"], "celExpressions"),
        );
        predicate.with(
            "requiredClusterSelector",
            required.filtered(|entry| !entry.value.is_empty()),
        )
    };
    // Without a predicate, every cluster matches, just as with an empty one.
    let spec = if spec["predicates"].is_empty() {
        &spec.with("predicates", Node::list([Node::map([])]))
    } else {
        spec
    };
    let spec = each(spec, "predicates", predicate);
    ["predicates", "clusterSets", "tolerations"]
        .iter()
        .fold(spec, |spec, list| sorted(&spec, list))
        .filtered(|entry| !entry.value.is_empty())
}

/// Selectors inside managed objects are compared field by field on the cluster, so only the template's own are respelt.
fn template(template: &Node) -> Node {
    let object = &template["objectDefinition"];
    if !object.is_a(POLICY_GROUP, "ConfigurationPolicy") {
        return template.clone();
    }
    let mut spec = each(&object["spec"], "object-templates", |inner| {
        spell(inner, "objectSelector")
    });
    let namespaces = &spec["namespaceSelector"];
    let is_label_part = |key: &str| matches!(key, "matchLabels" | "matchExpressions");
    let labels = namespaces.filtered(|entry| is_label_part(&entry.key));
    if let Some(text) = as_string(&labels).filter(|_| !labels.is_empty()) {
        spec = spec.with(
            "namespaceSelector",
            namespaces
                .filtered(|entry| !is_label_part(&entry.key))
                .with("labels", text),
        );
    }
    template.with("objectDefinition", object.with("spec", spec))
}
