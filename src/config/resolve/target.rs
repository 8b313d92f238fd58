//! The one field of a placement that says how clusters are chosen.

use std::sync::Arc;

use super::context::Context;
use crate::config::model::{Choice, Placement, Target, WrittenSelector};
use crate::config::raw::{self, given};
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::selector::{self, Dialect};
use crate::ocm::api::PlacementKind;
use crate::yaml::{Node, Str};

/// A selector field that counts as written.
pub(super) fn written(field: &Option<Node>) -> Option<&Node> {
    field.as_ref().filter(|node| !selector::is_blank(node))
}

pub(super) fn target(
    context: &mut Context,
    raw: &raw::Placement,
    parent: &Placement,
) -> Option<Target> {
    use PlacementKind::{Placement, PlacementRule};
    let legacy_kind = if context.asks_for_placements {
        Placement
    } else {
        PlacementRule
    };
    let mut targets = Vec::new();
    let selectors = [
        ("labelSelector", &raw.label_selector, Placement),
        ("clusterSelector", &raw.cluster_selector, legacy_kind),
        ("clusterSelectors", &raw.cluster_selectors, legacy_kind),
    ];
    for (field, node, kind) in selectors {
        if let Some(node) = written(node) {
            let choice = selector(context, node, kind, parent.target.is_some())
                .map_or(Choice::Invalid, Choice::Selector);
            targets.push(Target {
                field,
                span: node.span,
                kind,
                choice,
            });
        }
    }
    let references = [
        (
            "placementPath",
            &raw.placement_path,
            Placement,
            Choice::File as fn(Str) -> Choice,
        ),
        (
            "placementName",
            &raw.placement_name,
            Placement,
            Choice::Existing,
        ),
        (
            "placementRulePath",
            &raw.placement_rule_path,
            PlacementRule,
            Choice::File,
        ),
        (
            "placementRuleName",
            &raw.placement_rule_name,
            PlacementRule,
            Choice::Existing,
        ),
    ];
    for (field, text, kind, choice) in references {
        targets.extend(given(text).map(|text| Target {
            field,
            span: text.span,
            kind,
            choice: choice(text.clone()),
        }));
    }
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
        return Some(Target {
            choice: Choice::Invalid,
            ..first.clone()
        });
    }
    let target = targets.pop()?;
    if let Choice::Existing(name) = &target.choice {
        context.check_name(name, "placement");
    }
    if context.asks_for_placements && target.kind == PlacementRule {
        let message = format!(
            "`{}` names a PlacementRule, but `placementKind` is Placement",
            target.field
        );
        context.report.push(
            Code::ConflictingFields
                .at(target.span, message)
                .help("convert the rule with `policy-generator migrate`"),
        );
        return Some(Target {
            choice: Choice::Invalid,
            kind: Placement,
            ..target
        });
    }
    Some(target)
}

/// The one way in for `labelSelector`, `clusterSelector`, `clusterSelectors` and
/// `claimSelector`.
pub(super) fn selector(
    context: &mut Context,
    node: &Node,
    kind: PlacementKind,
    overrides: bool,
) -> Option<WrittenSelector> {
    let selector = selector::read(node, Dialect::Generator, context.report)?;
    if overrides && selector.matches_everything() && !node.is_map() {
        let error = Code::InvalidSelector.at(
            node.span,
            "this empty selector would replace the inherited one with every cluster",
        );
        context.report.push(
            error.help("remove it to inherit, or write `{matchLabels: {}}` for every cluster"),
        );
    }
    for error in selector.invalid_labels() {
        // The hub withdraws the policies of an invalid Placement, but leaves those of an
        // invalid rule in place.
        context.report.push(match kind {
            PlacementKind::Placement => error,
            PlacementKind::PlacementRule => Diagnostic {
                code: Code::SuspectSelector,
                ..error
            },
        });
    }
    for comparison in selector
        .requirements()
        .filter(|each| each.is_comparison() && kind == PlacementKind::PlacementRule)
    {
        let error = Code::InvalidSelector.at(
            comparison.span,
            format!("a PlacementRule cannot compare numbers: `{comparison}`"),
        );
        context
            .report
            .push(error.help(
                "use `labelSelector`, which gives a Placement, or list the values with `In`",
            ));
    }
    Some(WrittenSelector {
        selector: Arc::new(selector),
        written: node.clone(),
    })
}
