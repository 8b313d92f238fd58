//! Inheritance of placements.
//!
//! The target (a label selector, a file or an existing name), `claimSelector`, `clusterSets`,
//! `tolerations` and `numberOfClusters` inherit separately, so that writing one never drops
//! another.

use std::sync::Arc;

use super::context::ResolveContext;
use super::target::{selector, target, written};
use crate::api::kube::names;
use crate::api::ocm::api::PlacementKind;
use crate::diagnostic::{Code, Span, Spanned};
use crate::generate::config::model::{Choice, Destination, PlacementConfig};
use crate::generate::config::raw::{self, given};
use crate::map;
use crate::yaml::{Node, Str};

impl Destination {
    /// What the policies or sets below these defaults inherit: a `name` only as one to share.
    pub(super) fn for_children(&self, fallback: &Destination) -> Destination {
        let inherited = |own: &PlacementConfig, fallback: Option<&PlacementConfig>| {
            let default_name = own.name.clone().or_else(|| fallback?.default_name.clone());
            Arc::new(PlacementConfig {
                name: None,
                default_name,
                has_empty_selector: false,
                ..own.clone()
            })
        };
        Destination {
            placement: inherited(&self.placement, Some(&fallback.placement)),
            is_placed: false,
            enforcement: self.enforcement.as_ref().map(|own| inherited(own, None)),
        }
    }
}

/// The placements of a level. An inherited `enforcementPlacement` applies only to what is
/// placed by itself.
pub(super) fn destination(
    context: &mut ResolveContext,
    raw: &raw::Placements,
    parent: &Destination,
    is_placed: bool,
) -> Destination {
    let placement = match &raw.placement {
        Some(own) => Arc::new(resolve_placement(context, own, &parent.placement)),
        None => parent.placement.clone(),
    };
    let enforcement = match &raw.enforcement_placement {
        Some(Spanned {
            value: Some(own),
            span,
        }) => Some(enforcement(context, own, *span, parent)),
        None if is_placed => parent.enforcement.clone(),
        _ => None,
    };
    Destination {
        placement,
        is_placed,
        enforcement,
    }
}

fn enforcement(
    context: &mut ResolveContext,
    raw: &raw::Placement,
    span: Span,
    parent: &Destination,
) -> Arc<PlacementConfig> {
    let reported = context.report.iter().count();
    let inherited = parent.enforcement.clone().unwrap_or_default();
    let placement = resolve_placement(context, raw, &inherited);
    // A selector that was lost to a mistake needs no second error.
    let has_mistake = context.report.iter().count() > reported || context.flawed.contains(&span);
    let is_unlimited =
        placement.is_everywhere_by_omission() && placement.number_of_clusters.is_none();
    if is_unlimited && !has_mistake {
        let message = "`enforcementPlacement` does not say where to enforce";
        let help = "add a `labelSelector`; to enforce everywhere, use `remediationAction: enforce`";
        context
            .report
            .push(Code::MissingField.at(span, message).help(help));
    }
    Arc::new(placement)
}

fn resolve_placement(
    context: &mut ResolveContext,
    raw: &raw::Placement,
    parent: &PlacementConfig,
) -> PlacementConfig {
    let mut own = written_placement(context, raw, parent);
    let target = own.target.as_ref().or(parent.target.as_ref()).cloned();
    if let Some(target) = &target
        && matches!(target.choice, Choice::File(_) | Choice::Existing(_))
    {
        check_ready_made(context, &own, target.field);
        return PlacementConfig {
            target: Some(target.clone()),
            name: own.name,
            default_name: own.default_name,
            ..PlacementConfig::default()
        };
    }
    // A number that is written as null clears the inherited one.
    if raw.number_of_clusters.is_none() {
        own.number_of_clusters = parent.number_of_clusters.clone();
    }
    PlacementConfig {
        target,
        claims: own.claims.or_else(|| parent.claims.clone()),
        cluster_sets: own.cluster_sets.or_else(|| parent.cluster_sets.clone()),
        tolerations: own.tolerations.or_else(|| parent.tolerations.clone()),
        ..own
    }
}

/// What this level says itself.
fn written_placement(
    context: &mut ResolveContext,
    raw: &raw::Placement,
    parent: &PlacementConfig,
) -> PlacementConfig {
    let mut own = PlacementConfig {
        name: context.optional_name(&raw.name, "placement"),
        default_name: parent.default_name.clone(),
        target: target(context, raw, parent),
        ..PlacementConfig::default()
    };
    if let Some(node) = &raw.label_selector {
        own.has_empty_selector = node.is_map() && node.is_empty();
    }
    if let Some(node) = written(&raw.claim_selector) {
        let overrides = parent.claims.is_some();
        own.claims = selector(context, node, PlacementKind::Placement, overrides);
    }
    if let Some(sets) = &raw.cluster_sets {
        for name in sets.iter() {
            context.check_name(name, "cluster set");
        }
        own.cluster_sets = Some(Node::list(&sets.value).at(sets.span));
    }
    if let Some(list) = &raw.tolerations {
        let tolerations = list.iter().map(|raw| toleration(context, raw));
        own.tolerations = Some(Node::list(tolerations).at(list.span));
    }
    if let Some(number) = &raw.number_of_clusters {
        own.number_of_clusters = count(context, number);
    }
    own
}

/// A placement from a file or the hub is used as it is, so nothing written beside it can apply.
fn check_ready_made(context: &mut ResolveContext, own: &PlacementConfig, target_field: &str) {
    if let Some((field, span)) = own.refinement() {
        let origin = if own.target.is_some() {
            ""
        } else {
            "the inherited "
        };
        let error = Code::ConflictingFields.at(
            span,
            format!("`{field}` cannot be added to {origin}`{target_field}`"),
        );
        context
            .report
            .push(error.help("set it in that placement, or give a `labelSelector` here instead"));
    }
    if let Some(name) = &own.name {
        let warning = Code::NoEffect.at(
            name.span,
            format!("`name` has no effect beside `{target_field}`"),
        );
        context
            .report
            .push(warning.help("remove it: it only names a generated placement"));
    }
}

fn count(context: &mut ResolveContext, number: &Spanned<Option<i64>>) -> Option<Node> {
    let count = number.value?;
    if !(0..=i64::from(i32::MAX)).contains(&count) {
        let error = Code::InvalidValue.at(
            number.span,
            format!("`{count}` is not a valid `numberOfClusters`"),
        );
        context
            .report
            .push(error.help(format!("write a number from 0 to {}", i32::MAX)));
    }
    Some(Node::from(count).at(number.span))
}

fn toleration(context: &mut ResolveContext, raw: &Spanned<raw::Toleration>) -> Node {
    let (key, value) = (given(&raw.key), given(&raw.value.value));
    let (operator, effect) = (context.word(&raw.operator), context.word(&raw.effect));
    let is_exists = operator
        .as_ref()
        .is_some_and(|operator| operator.value == "Exists");
    if let Some((message, help)) = toleration_mistake(key, value, is_exists) {
        let error = Code::InvalidValue.at(raw.span, message);
        context.report.push(error.help(help));
    }
    map! {
        "key" => key,
        "operator" => operator.as_ref(),
        "value" => value,
        "effect" => effect.as_ref(),
        "tolerationSeconds" => raw.toleration_seconds,
    }
}

/// What is wrong with a toleration, and what to do.
fn toleration_mistake(
    key: Option<&Str>,
    value: Option<&Str>,
    is_exists: bool,
) -> Option<(&'static str, &'static str)> {
    if key.is_none() && !is_exists {
        let message = "a toleration without a key needs `operator: Exists`";
        Some((message, "add one of the two"))
    } else if value.is_some() && is_exists {
        let message = "a toleration with `Exists` takes no value";
        Some((message, "remove it, or use `Equal`"))
    } else if key.is_some_and(|key| !names::is_label_key(key)) {
        Some(("the key of this toleration is not valid", names::LABEL_RULE))
    } else if value.is_some_and(|value| value.len() > 1024) {
        let message = "the value of this toleration is too long";
        Some((message, "use at most 1024 characters"))
    } else {
        None
    }
}
