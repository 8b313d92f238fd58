//! An object in one spelling, with its secrets marked.
//!
//! This rewrites trees, so it names the fields that it changes. Views only read.

use crate::api::ocm::binding::Binding;
use crate::api::ocm::placement::Placement;
use crate::api::ocm::placement_rule::PlacementRule;
use crate::api::ocm::policy::{Policy, Template};
use crate::api::ocm::policy_set::PolicySet;
use crate::api::ocm::selector::hub_selector;
use crate::api::secret;
use crate::yaml::{self, Entry, Node};

pub(super) fn of(object: &Node) -> Node {
    let object = secret::mark_values(object);
    if Placement::of(&object).is_some() {
        update(&object, "spec", placement_spec)
    } else if PlacementRule::of(&object).is_some() {
        update(&object, "spec", rule_spec)
    } else if Policy::of(&object).is_some() {
        update(&object, "spec", policy_spec)
    } else if PolicySet::of(&object).is_some() {
        update(&object, "spec", |spec| sort(spec, "policies"))
    } else if Binding::of(&object).is_some() {
        sort(&object, "subjects")
    } else {
        object
    }
}

fn placement_spec(spec: &Node) -> Node {
    let mut spec = update(spec, "predicates", predicates);
    for list in ["predicates", "clusterSets", "tolerations"] {
        spec = sort(&spec, list);
    }
    without_empty_fields(&spec)
}

fn predicates(list: &Node) -> Node {
    let predicate = |node: &Node| update(node, "requiredClusterSelector", required_selector);
    if list.is_empty() {
        // Without a predicate, every cluster matches, just as with an empty one.
        return Node::list([predicate(&Node::map([]))]);
    }
    let respelt = list.map_children(|item| Some(predicate(item)));
    respelt.unwrap_or_else(|| list.clone())
}

fn required_selector(required: &Node) -> Node {
    let required = respell(required, "labelSelector");
    let required = respell(&required, "claimSelector");
    let required = update(&required, "celSelector", |cel| sort(cel, "celExpressions"));
    without_empty_fields(&required)
}

fn rule_spec(spec: &Node) -> Node {
    without_empty_fields(&respell(spec, "clusterSelector"))
}

fn policy_spec(spec: &Node) -> Node {
    update_items(spec, "policy-templates", template)
}

fn template(template: &Node) -> Node {
    if Template(template).as_configuration_policy().is_none() {
        return template.clone();
    }
    update(template, "objectDefinition", |object| {
        update(object, "spec", configuration_policy_spec)
    })
}

/// The cluster compares a managed object's selectors field by field, so those stay as they are.
fn configuration_policy_spec(spec: &Node) -> Node {
    let spec = update_items(spec, "object-templates", |item| {
        respell(item, "objectSelector")
    });
    match namespace_selector(&spec["namespaceSelector"]) {
        Some(respelt) => spec.with("namespaceSelector", respelt),
        None => spec,
    }
}

/// The selector with its label part as one string; `None` if it has no valid one.
fn namespace_selector(selector: &Node) -> Option<Node> {
    let is_label_part = |entry: &Entry| matches!(&*entry.key, "matchLabels" | "matchExpressions");
    let labels = selector.filtered(is_label_part);
    if labels.is_empty() {
        return None;
    }
    let others = selector.filtered(|entry| !is_label_part(entry));
    Some(others.with("labels", as_string(&labels)?))
}

/// `parent` with the selector in `field` as one string.
fn respell(parent: &Node, field: &str) -> Node {
    match parent[field].non_null().and_then(as_string) {
        Some(text) => parent.with(field, text),
        None => parent.clone(),
    }
}

/// A selector in kubectl's syntax. An invalid one has no meaning to compare, and stays as it is.
fn as_string(selector: &Node) -> Option<Node> {
    let terms = hub_selector(selector).ok()?.normal_form();
    Some(terms.join(",").into())
}

fn update(parent: &Node, field: &str, change: impl Fn(&Node) -> Node) -> Node {
    parent.with(field, change(&parent[field]))
}

fn update_items(parent: &Node, list: &str, change: impl Fn(&Node) -> Node) -> Node {
    match parent[list].map_children(|item| Some(change(item))) {
        Some(changed) => parent.with(list, changed),
        None => parent.clone(),
    }
}

/// `parent` with a list whose order means nothing sorted.
fn sort(parent: &Node, list: &str) -> Node {
    let mut items = parent[list].items().to_vec();
    if items.is_empty() {
        return parent.clone();
    }
    items.sort_by_cached_key(yaml::emit);
    parent.with(list, Node::list(items))
}

fn without_empty_fields(mapping: &Node) -> Node {
    mapping.filtered(|entry| !entry.value.is_empty())
}
