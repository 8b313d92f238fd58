//! A PlacementRule as a Placement.

use std::collections::BTreeMap;

use super::edit::Editor;
use super::options::Tolerations;
use crate::api::kube::names;
use crate::api::ocm::api::PlacementKind;
use crate::api::ocm::binding::Binding;
use crate::api::ocm::placement_rule::PlacementRule;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fleet::placement::rule_obstacle;
use crate::generate::standard_tolerations;
use crate::map;
use crate::yaml::Node;

const AVAILABLE: &str = "ManagedClusterConditionAvailable";

/// The tolerations of a Placement that replaces a rule without conditions.
pub(super) fn toleration_list(tolerations: Tolerations) -> Node {
    match tolerations {
        Tolerations::All => Node::list([map! { "operator" => "Exists" }]),
        Tolerations::Standard => standard_tolerations(),
    }
}

/// The status that a rule asks of each type of condition. The last entry of a type counts.
fn conditions(rule: &Node) -> BTreeMap<&str, &str> {
    let all = PlacementRule(rule).conditions().into_iter().flatten();
    all.map(|condition| (condition.kind(), condition.status()))
        .collect()
}

/// Why no Placement selects what a rule selects, if that is so.
fn obstacle(rule: &Node) -> Option<Diagnostic> {
    let has_replicas =
        !rule["spec"]["clusterReplicas"].is_null() && PlacementRule(rule).replicas() != Some(0);
    let (why, help) = if let Some(why) = rule_obstacle(rule) {
        (
            format!("has no faithful Placement: {why}"),
            "mend or remove that, or write its Placement by hand",
        )
    } else if rule.name().len() > names::LABEL_LENGTH {
        (
            "has a name over 63 bytes, so its Placement would never be scheduled".into(),
            "give it a shorter name",
        )
    } else if has_replicas {
        let help = "narrow its selector to the clusters that it has now, or write a Placement \
            with `numberOfClusters` by hand";
        (
            "has `clusterReplicas`, and a new Placement may choose other clusters".into(),
            help,
        )
    } else {
        return None;
    };
    Some(
        Code::NotMigrated
            .at(rule.span, format!("the rule `{}` {why}", rule.name()))
            .help(help),
    )
}

/// A rule drops a cluster only for a condition that it has, with another status.
fn condition_in_cel((kind, status): (&str, &str)) -> String {
    // A JSON string is also a CEL string.
    let [kind, status] = [kind, status].map(serde_json::Value::from);
    let all = "managedCluster.status.conditions";
    format!(
        "!has({all}) || {all} == null || {all}.all(c, c.type != {kind} || c.status == {status})"
    )
}

/// The Placement that selects what a rule selects, if there is one.
pub(super) fn translate(rule: &Node, tolerations: Tolerations) -> Result<Node> {
    if let Some(obstacle) = obstacle(rule) {
        return Err(obstacle);
    }
    let mut conditions = conditions(rule);
    // Not tolerating the two taints keeps out the same offline clusters, and needs no CEL.
    let wants_online =
        tolerations == Tolerations::Standard && conditions.get(AVAILABLE) == Some(&"True");
    if wants_online {
        conditions.remove(AVAILABLE);
    }
    let expressions = Node::list(conditions.into_iter().map(condition_in_cel));
    let cel = (!expressions.is_empty()).then(|| map! { "celExpressions" => expressions });
    let required = map! {
        "celSelector" => cel,
        "labelSelector" => PlacementRule(rule).effective_selector().non_null(),
    };
    let has_predicate = !required.is_empty() || wants_online;
    let predicates = Node::list([map! { "requiredClusterSelector" => required }]);
    let spec = map! {
        "predicates" => has_predicate.then_some(predicates),
        "numberOfClusters" => rule["spec"]["clusterReplicas"].non_null(),
        "tolerations" => (!wants_online).then(|| toleration_list(tolerations)),
    };
    let kind = PlacementKind::Placement;
    Ok(rule
        .without("status")
        .with("apiVersion", kind.api_version())
        .with("kind", kind.name())
        .with("spec", spec))
}

/// What is special about a translation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    /// The Placement has CEL, which `--tolerations standard` would avoid.
    AvoidableCel,
    Cel,
    /// The Placement tolerates nothing, in place of asking for available clusters.
    OnlineOnly,
    /// The Placement matches a list of clusters by a label.
    NameLabel,
}

pub(super) fn caveats(rule: &Node, tolerations: Tolerations) -> Vec<Caveat> {
    let conditions = conditions(rule);
    let wants_online = conditions.get(AVAILABLE) == Some(&"True");
    let mut caveats = Vec::new();
    if conditions
        .iter()
        .any(|condition| condition != (&AVAILABLE, &"True"))
    {
        caveats.push(Caveat::Cel);
    } else if wants_online && tolerations == Tolerations::All {
        caveats.push(Caveat::AvoidableCel);
    }
    if wants_online && tolerations == Tolerations::Standard {
        caveats.push(Caveat::OnlineOnly);
    }
    if !rule["spec"]["clusters"].is_empty() {
        caveats.push(Caveat::NameLabel);
    }
    caveats
}

/// Edits a rule's text into that of its translation.
pub(super) fn rewrite(editor: &mut Editor, rule: &Node, placement: &Node) {
    editor.rewrite(rule["apiVersion"].span, placement.api_version());
    editor.rewrite(rule["kind"].span, placement.object_kind());
    if let Some(status) = rule.entry("status") {
        editor.remove(rule, status);
    }
    let (old, new) = (&rule["spec"], &placement["spec"]);
    // A selector that still counts is moved as text, with its comments.
    let selector = old
        .entry("clusterSelector")
        .filter(|entry| entry.value.is_map() && old["clusters"].is_empty());
    let Some(kept) = selector.or(old.entries().first()) else {
        return editor.set(rule, &["spec"], new);
    };
    match (selector, new["predicates"].items().first()) {
        (Some(_), Some(predicate)) => {
            let skeleton =
                predicate.with_path(&["requiredClusterSelector", "labelSelector"], Node::null());
            editor.nest(old, kept, &map! { "predicates" => Node::list([skeleton]) });
            editor.insert_after(old, kept, &new.without("predicates"));
        }
        _ => editor.replace(old, kept, new),
    }
    for entry in old.entries().iter().filter(|entry| entry.key != kept.key) {
        editor.remove(old, entry);
    }
}

/// A PlacementBinding that refers to the Placement instead.
pub(super) fn rebound(binding: Binding) -> Node {
    let kind = PlacementKind::Placement;
    let reference = binding
        .placement_ref()
        .with("apiGroup", kind.group())
        .with("kind", kind.name());
    binding.0.with("placementRef", reference)
}

pub(super) fn rewrite_binding(editor: &mut Editor, binding: Binding) {
    let (reference, kind) = (binding.placement_ref(), PlacementKind::Placement);
    editor.rewrite(reference["apiGroup"].span, kind.group());
    editor.rewrite(reference["kind"].span, kind.name());
}
