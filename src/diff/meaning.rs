//! An object in one spelling, with its secrets marked.

use crate::diagnostic::Report;
use crate::kube::selector::{self, Dialect};
use crate::ocm::api::{POLICY_GROUP, PlacementKind};
use crate::yaml::{self, Kind, Node};

/// The kind given to a value that is compared but never shown.
pub(super) const SECRET: Kind = Kind::Tagged;

pub(super) fn of(object: &Node) -> Node {
    let object = &mark_secrets(object).unwrap_or_else(|| object.clone());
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

fn mark_secrets(node: &Node) -> Option<Node> {
    let hide = |value: &Node| {
        value.map_scalars(&|scalar| Some(Node::scalar(SECRET, &*scalar.canonical(), scalar.span)))
    };
    let marked = node.map_children(mark_secrets);
    if node.is_string() && mentions_secret(node.text()) {
        return Some(hide(node));
    }
    if node.object_kind() == "SecretList" {
        return Some(node.with("items", hide(&node["items"])));
    }
    if !node.object_kind().eq_ignore_ascii_case("Secret") {
        return marked;
    }
    let fields = ["data", "stringData"]
        .into_iter()
        .filter(|field| node.get(field).is_some());
    Some(
        fields.fold(marked.unwrap_or_else(|| node.clone()), |secret, field| {
            secret.with(field, hide(&node[field]))
        }),
    )
}

/// Whether text, such as raw templates or kubectl's last-applied annotation, holds a Secret.
fn mentions_secret(text: &str) -> bool {
    let is_filler = |c: char| c.is_whitespace() || "\"'\\:".contains(c);
    text.match_indices("Secret").any(|(at, word)| {
        let rest = text[at + word.len()..].trim_start_matches("List");
        text[..at].trim_end_matches(is_filler).ends_with("kind")
            && !rest.starts_with(char::is_alphanumeric)
    })
}
