//! The one field of a placement that says how clusters are chosen.

use std::sync::Arc;

use super::context::ResolveContext;
use crate::api::kube::selector::{self, Selector, SelectorDialect};
use crate::api::ocm::api::PlacementKind;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::generate::config::model::{Choice, PlacementConfig, PlacementTarget, WrittenSelector};
use crate::generate::config::raw::{self, given};
use crate::yaml::{Node, Str};

/// A selector field that counts as written.
pub(super) fn written(field: &Option<Node>) -> Option<&Node> {
    field.as_ref().filter(|node| !selector::is_blank(node))
}

pub(super) fn target(
    context: &mut ResolveContext,
    raw: &raw::Placement,
    parent: &PlacementConfig,
) -> Option<PlacementTarget> {
    let mut targets = selector_targets(context, raw, parent.target.is_some());
    targets.extend(ready_made_targets(raw));
    if let [first, second, ..] = &targets[..] {
        let message = format!(
            "a placement cannot have both `{}` and `{}`",
            first.field, second.field
        );
        context.report.push(
            Code::ConflictingFields
                .at(second.span, message)
                .help("keep one"),
        );
        return Some(PlacementTarget {
            choice: Choice::Invalid,
            ..first.clone()
        });
    }
    let target = targets.pop()?;
    if let Choice::Existing(name) = &target.choice {
        context.check_name(name, "placement");
    }
    if context.asks_for_placements && target.kind == PlacementKind::PlacementRule {
        let message = format!(
            "`{}` names a PlacementRule, but `placementKind` is Placement",
            target.field
        );
        context.report.push(
            Code::ConflictingFields
                .at(target.span, message)
                .help("convert the rule with `policy-generator migrate`"),
        );
        return Some(PlacementTarget {
            choice: Choice::Invalid,
            kind: PlacementKind::Placement,
            ..target
        });
    }
    Some(target)
}

fn selector_targets(
    context: &mut ResolveContext,
    raw: &raw::Placement,
    overrides: bool,
) -> Vec<PlacementTarget> {
    let legacy_kind = if context.asks_for_placements {
        PlacementKind::Placement
    } else {
        PlacementKind::PlacementRule
    };
    let fields = [
        (
            "labelSelector",
            &raw.label_selector,
            PlacementKind::Placement,
        ),
        ("clusterSelector", &raw.cluster_selector, legacy_kind),
        ("clusterSelectors", &raw.cluster_selectors, legacy_kind),
    ];
    let mut targets = Vec::new();
    for (field, node, kind) in fields {
        let Some(node) = written(node) else {
            continue;
        };
        let choice = match selector(context, node, kind, overrides) {
            Some(selector) => Choice::Selector(selector),
            None => Choice::Invalid,
        };
        targets.push(PlacementTarget {
            field,
            span: node.span,
            kind,
            choice,
        });
    }
    targets
}

/// The fields that name a file, or a placement that exists.
fn ready_made_targets(raw: &raw::Placement) -> Vec<PlacementTarget> {
    let mut targets = Vec::new();
    let mut add = |field, text: &Option<Str>, kind, choice: fn(Str) -> Choice| {
        if let Some(text) = given(text) {
            targets.push(PlacementTarget {
                field,
                span: text.span,
                kind,
                choice: choice(text.clone()),
            });
        }
    };
    let kind = PlacementKind::Placement;
    add("placementPath", &raw.placement_path, kind, Choice::File);
    add("placementName", &raw.placement_name, kind, Choice::Existing);
    let kind = PlacementKind::PlacementRule;
    add(
        "placementRulePath",
        &raw.placement_rule_path,
        kind,
        Choice::File,
    );
    add(
        "placementRuleName",
        &raw.placement_rule_name,
        kind,
        Choice::Existing,
    );
    targets
}

/// The one way in for `labelSelector`, `clusterSelector`, `clusterSelectors` and
/// `claimSelector`.
pub(super) fn selector(
    context: &mut ResolveContext,
    node: &Node,
    kind: PlacementKind,
    overrides: bool,
) -> Option<WrittenSelector> {
    let own = WrittenSelector {
        selector: Arc::new(selector::read(
            node,
            SelectorDialect::Generator,
            context.report,
        )?),
        written: node.clone(),
    };
    if overrides && own.is_empty_list() {
        let error = Code::InvalidSelector.at(
            node.span,
            "this empty selector would replace the inherited one with every cluster",
        );
        context.report.push(
            error.help("remove it to inherit, or write `{matchLabels: {}}` for every cluster"),
        );
    }
    match kind {
        PlacementKind::Placement => {
            for error in own.selector.invalid_labels() {
                context.report.push(error);
            }
        }
        PlacementKind::PlacementRule => check_for_rule(&own.selector, context.report),
    }
    Some(own)
}

fn check_for_rule(selector: &Selector, report: &mut Report) {
    // The hub withdraws the policies of an invalid Placement, but leaves those of an invalid rule
    // in place, so a warning is enough.
    for error in selector.invalid_labels() {
        report.push(Diagnostic {
            code: Code::SuspectSelector,
            ..error
        });
    }
    for comparison in selector.comparisons() {
        let message = format!("a PlacementRule cannot compare numbers: `{comparison}`");
        let help = "use `labelSelector`, which gives a Placement, or list the values with `In`";
        let error = Code::InvalidSelector.at(comparison.span, message);
        report.push(error.help(help));
    }
}
