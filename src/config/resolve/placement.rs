//! Inheritance of placements.
//!
//! The target (a label selector, a file or an existing name), `claimSelector`, `clusterSets`,
//! `tolerations` and `numberOfClusters` inherit separately, so that writing one never drops
//! another.

use std::sync::Arc;

use super::context::Context;
use super::target::{selector, target, written};
use crate::config::model::{Choice, Destination, Placement, Target};
use crate::config::raw::{self, given};
use crate::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::kube::names;
use crate::map;
use crate::ocm::api::PlacementKind;
use crate::yaml::Node;

impl Placement {
    /// The first field that only a generated Placement can have.
    fn refinement(&self) -> Option<(&'static str, Span)> {
        let fields = [
            (
                "claimSelector",
                self.claims.as_ref().map(|claims| &claims.written),
            ),
            ("clusterSets", self.cluster_sets.as_ref()),
            ("tolerations", self.tolerations.as_ref()),
            ("numberOfClusters", self.number_of_clusters.as_ref()),
        ];
        fields
            .into_iter()
            .find_map(|(field, node)| Some((field, node?.span)))
    }

    /// An error if this placement asks for something that a PlacementRule cannot express.
    pub(super) fn unfit_for_rule(&self) -> Option<Diagnostic> {
        let (field, span) = self.refinement()?;
        let error = Code::ConflictingFields.at(span, format!("a PlacementRule has no `{field}`"));
        Some(error.help("move this generator to Placements with `policy-generator migrate`"))
    }
}

impl Destination {
    /// What the policies or sets below these defaults inherit: a `name` only as one to share.
    pub(super) fn for_children(&self, fallback: &Destination) -> Destination {
        let inherited = |own: &Placement, fallback: Option<&Placement>| {
            let default_name = own.name.clone().or_else(|| fallback?.default_name.clone());
            Arc::new(Placement {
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
    context: &mut Context,
    raw: &raw::Placements,
    parent: &Destination,
    is_placed: bool,
) -> Destination {
    let placement = match &raw.placement {
        Some(own) => Arc::new(resolve_placement(context, own, &parent.placement)),
        None => parent.placement.clone(),
    };
    let enforcement = match &raw.enforcement_placement {
        Some(Spanned { value: None, .. }) => None,
        Some(Spanned {
            value: Some(own),
            span,
        }) => {
            let errors = context.report.iter().count();
            let enforcement = resolve_placement(
                context,
                own,
                &parent.enforcement.clone().unwrap_or_default(),
            );
            let is_unlimited =
                enforcement.is_everywhere_by_omission() && enforcement.number_of_clusters.is_none();
            if is_unlimited
                && errors == context.report.iter().count()
                && !context.flawed.contains(span)
            {
                let error = Code::MissingField.at(
                    *span,
                    "`enforcementPlacement` does not say where to enforce",
                );
                context.report.push(error.help(
                    "add a `labelSelector`; to enforce everywhere, use \
                     `remediationAction: enforce`",
                ));
            }
            Some(Arc::new(enforcement))
        }
        None => parent.enforcement.clone().filter(|_| is_placed),
    };
    Destination {
        placement,
        is_placed,
        enforcement,
    }
}

fn resolve_placement(context: &mut Context, raw: &raw::Placement, parent: &Placement) -> Placement {
    let own = Placement {
        name: given(&raw.name)
            .inspect(|name| context.check_name(name, "placement"))
            .cloned(),
        default_name: parent.default_name.clone(),
        target: target(context, raw, parent),
        claims: written(&raw.claim_selector).and_then(|node| {
            selector(
                context,
                node,
                PlacementKind::Placement,
                parent.claims.is_some(),
            )
        }),
        cluster_sets: raw.cluster_sets.as_ref().map(|sets| {
            sets.iter()
                .for_each(|name| context.check_name(name, "cluster set"));
            Node::list(&sets.value).at(sets.span)
        }),
        tolerations: raw
            .tolerations
            .as_ref()
            .map(|list| Node::list(list.iter().map(|raw| toleration(context, raw))).at(list.span)),
        number_of_clusters: raw
            .number_of_clusters
            .as_ref()
            .and_then(|number| count(context, number)),
        has_empty_selector: raw
            .label_selector
            .as_ref()
            .is_some_and(|node| node.is_map() && node.is_empty()),
    };
    let target = own.target.as_ref().or(parent.target.as_ref());
    if let Some(Target {
        field,
        choice: Choice::File(_) | Choice::Existing(_),
        ..
    }) = target
    {
        check_ready_made(context, &own, field, parent);
        return Placement {
            target: target.cloned(),
            name: own.name,
            default_name: own.default_name,
            ..Placement::default()
        };
    }
    let inherited_number = parent
        .number_of_clusters
        .clone()
        .filter(|_| raw.number_of_clusters.is_none());
    Placement {
        target: target.cloned(),
        claims: own.claims.or_else(|| parent.claims.clone()),
        cluster_sets: own.cluster_sets.or_else(|| parent.cluster_sets.clone()),
        tolerations: own.tolerations.or_else(|| parent.tolerations.clone()),
        number_of_clusters: own.number_of_clusters.or(inherited_number),
        ..own
    }
}

/// A placement from a file or the hub is used as it is, so nothing written beside it can apply.
fn check_ready_made(
    context: &mut Context,
    own: &Placement,
    target_field: &str,
    parent: &Placement,
) {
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
    if let Some(name) = own
        .name
        .as_ref()
        .filter(|_| own.target.is_some() || parent.target.is_some())
    {
        let warning = Code::NoEffect.at(
            name.span,
            format!("`name` has no effect beside `{target_field}`"),
        );
        context
            .report
            .push(warning.help("remove it: it only names a generated placement"));
    }
}

fn count(context: &mut Context, number: &Spanned<Option<i64>>) -> Option<Node> {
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

fn toleration(context: &mut Context, raw: &Spanned<raw::Toleration>) -> Node {
    let (key, value) = (given(&raw.key), given(&raw.value.value));
    let (operator, effect) = (context.word(&raw.operator), context.word(&raw.effect));
    let is_exists = operator
        .as_ref()
        .is_some_and(|operator| operator.value == "Exists");
    let problem = match (key, value) {
        (None, _) if !is_exists => Some((
            "a toleration without a key needs `operator: Exists`",
            "add one of the two",
        )),
        (_, Some(_)) if is_exists => Some((
            "a toleration with `Exists` takes no value",
            "remove it, or use `Equal`",
        )),
        (Some(key), _) if !names::is_label_key(key) => {
            Some(("the key of this toleration is not valid", names::LABEL_RULE))
        }
        (_, Some(value)) if value.len() > 1024 => Some((
            "the value of this toleration is too long",
            "use at most 1024 characters",
        )),
        _ => None,
    };
    if let Some((message, help)) = problem {
        context
            .report
            .push(Code::InvalidValue.at(raw.span, message).help(help));
    }
    map! {
        "key" => key,
        "operator" => operator.as_ref(),
        "value" => value,
        "effect" => effect.as_ref(),
        "tolerationSeconds" => raw.toleration_seconds,
    }
}
