//! A PlacementRule as a Placement.

use std::collections::BTreeMap;

use super::Tolerations;
use super::edit::Editor;
use crate::diagnostic::{Code, Result};
use crate::fleet::rule_obstacle;
use crate::generate::standard_tolerations;
use crate::kube::names;
use crate::map;
use crate::ocm::api::PlacementKind;
use crate::ocm::placement_rule::PlacementRule;
use crate::yaml::Node;

const AVAILABLE: &str = "ManagedClusterConditionAvailable";

/// The status that a rule asks of each type of condition. The last entry of a type counts.
fn conditions(rule: &Node) -> BTreeMap<&str, &str> {
    rule["spec"]["clusterConditions"]
        .items()
        .iter()
        .map(|entry| (entry["type"].text(), entry["status"].text()))
        .collect()
}

impl Tolerations {
    /// The tolerations of a Placement that replaces a rule without conditions.
    pub(super) fn node(self) -> Node {
        match self {
            Self::All => Node::list([map! { "operator" => "Exists" }]),
            Self::Standard => standard_tolerations(),
        }
    }
}

/// The Placement that selects what a rule selects, if there is one.
pub(super) fn translate(rule: &Node, tolerations: Tolerations) -> Result<Node> {
    let spec = &rule["spec"];
    let refuse = |why: String, help: &str| {
        Err(Code::NotMigrated
            .at(rule.span, format!("the rule `{}` {why}", rule.name()))
            .help(help))
    };
    if let Some(why) = rule_obstacle(rule) {
        return refuse(
            format!("has no faithful Placement: {why}"),
            "mend or remove that, or write its Placement by hand",
        );
    }
    if rule.name().len() > names::LABEL_LENGTH {
        return refuse(
            "has a name over 63 bytes, so its Placement would never be scheduled".into(),
            "give it a shorter name",
        );
    }
    if spec["clusterReplicas"]
        .non_null()
        .is_some_and(|count| count.as_i64() != Some(0))
    {
        let help = "narrow its selector to the clusters that it has now, or write a Placement with `numberOfClusters` by hand";
        return refuse(
            "has `clusterReplicas`, and a new Placement may choose other clusters".into(),
            help,
        );
    }
    let mut conditions = conditions(rule);
    // Not tolerating the two taints keeps out the same offline clusters, and needs no CEL.
    let wants_online = tolerations == Tolerations::Standard
        && conditions.get(AVAILABLE) == Some(&"True")
        && conditions.remove(AVAILABLE).is_some();
    let expression = |(kind, status): (&str, &str)| {
        let (all, [kind, status]) = (
            "managedCluster.status.conditions",
            [kind, status].map(serde_json::Value::from),
        );
        format!(
            "!has({all}) || {all} == null || {all}.all(c, c.type != {kind} || c.status == {status})"
        )
    };
    let required = map! {
        "celSelector" => (!conditions.is_empty()).then(|| map! { "celExpressions" => Node::list(conditions.into_iter().map(expression)) }),
        "labelSelector" => PlacementRule(rule).effective_selector().non_null(),
    };
    let spec = map! {
        "predicates" => (!required.is_empty() || wants_online).then(|| Node::list([map! { "requiredClusterSelector" => required }])),
        "numberOfClusters" => spec["clusterReplicas"].non_null(),
        "tolerations" => (!wants_online).then(|| tolerations.node()),
    };
    let kind = PlacementKind::Placement;
    Ok(rule
        .without("status")
        .with("apiVersion", kind.api_version())
        .with("kind", kind.name())
        .with("spec", spec))
}

/// What the user should know about a translation.
pub(super) fn notes(rule: &Node, placement: &Node) -> Vec<String> {
    let has_cel = placement["spec"]["predicates"]
        .items()
        .iter()
        .any(|each| each["requiredClusterSelector"].get("celSelector").is_some());
    let notes = [
        (
            has_cel,
            "checks its `clusterConditions` with CEL, which needs OCM 1.0; an older hub refuses or ignores that check",
        ),
        (
            placement["spec"].get("tolerations").is_none(),
            "leaves out offline clusters as before, and now also those that have never reported",
        ),
        (
            !rule["spec"]["clusters"].is_empty(),
            "matches its `clusters` by the label `name`, as the rule did; a cluster without that label is not selected",
        ),
    ];
    notes
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, note)| format!("`{}` {note}.", rule.name()))
        .collect()
}

/// Edits a rule's text into that of its translation.
pub(super) fn rewrite(editor: &mut Editor, rule: &Node, placement: &Node) {
    editor.rewrite(rule["apiVersion"].span, placement.api_version());
    editor.rewrite(rule["kind"].span, placement.object_kind());
    rule.entry("status")
        .into_iter()
        .for_each(|status| editor.remove(rule, status));
    let (old, new) = (&rule["spec"], &placement["spec"]);
    let selector = old
        .entry("clusterSelector")
        .filter(|entry| entry.value.is_map() && old["clusters"].is_empty());
    let Some(kept) = selector.or(old.entries().first()) else {
        return editor.set(rule, &["spec"], new);
    };
    match new["predicates"]
        .items()
        .first()
        .filter(|_| selector.is_some())
    {
        Some(predicate) => {
            let skeleton =
                predicate.with_path(&["requiredClusterSelector", "labelSelector"], Node::null());
            editor.nest(old, kept, &map! { "predicates" => Node::list([skeleton]) });
            editor.insert_after(old, kept, &new.without("predicates"));
        }
        None => editor.replace(old, kept, new),
    }
    old.entries()
        .iter()
        .filter(|entry| entry.key != kept.key)
        .for_each(|entry| editor.remove(old, entry));
}

/// A PlacementBinding that refers to the Placement instead.
pub(super) fn rebound(binding: &Node) -> Node {
    let kind = PlacementKind::Placement;
    binding.with(
        "placementRef",
        binding["placementRef"]
            .with("apiGroup", kind.group())
            .with("kind", kind.name()),
    )
}
