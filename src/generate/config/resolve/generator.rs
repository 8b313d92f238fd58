//! The top level of the document.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context::ResolveContext;
use super::placement::destination;
use super::placement_kind::placement_kind;
use super::policy::{Defaults, order, policy};
use super::policy_options::policy_options;
use super::sets::sets;
use super::template_options::template_options;
use crate::api::ocm::api::{POLICY_V1, PlacementKind};
use crate::diagnostic::{Code, Report, Span, Spanned};
use crate::generate::config::model::{
    Destination, Generator, Level, PolicyOptions, TemplateOptions,
};
use crate::generate::config::raw::{self, flag};
use crate::generate::config::{misplaced, validate};
use crate::yaml::{self, Node, Str};

/// Resolves a document. The result is `None` only if it is no generator; `report` says whether it
/// is a valid one.
pub fn resolve(document: &Node, report: &mut Report) -> Option<Generator> {
    if !document.is_generator() {
        let message = match document.object_kind() {
            "" => "this document has no `kind`".into(),
            kind => format!("this is a `{kind}`, not a PolicyGenerator"),
        };
        let help = format!(
            "a generator starts with `apiVersion: {POLICY_V1}` and `kind: PolicyGenerator`"
        );
        report.push(
            Code::NotAGenerator
                .at(document["kind"].span.or(document.span), message)
                .help(help),
        );
        return None;
    }
    let decoded = yaml::decode::<raw::PolicyGenerator>(document, misplaced::advise_move, report);
    let mut context = ResolveContext {
        report,
        flawed: decoded.flawed,
        namespace: Str::default(),
        asks_for_placements: false,
    };
    let generator = generator(&mut context, decoded.value, document.span);
    validate::validate(&generator, report);
    Some(generator)
}

fn generator(context: &mut ResolveContext, raw: raw::PolicyGenerator, span: Span) -> Generator {
    check_api_version(context, &raw.api_version, span);
    let asked_kind = asked_kind(context, &raw);
    context.asks_for_placements = asked_kind.as_deref() == Some(&PlacementKind::Placement);

    let raw_defaults = raw
        .policy_defaults
        .unwrap_or_else(|| Spanned::new(raw::PolicyDefaults::default(), span));
    let namespace = context.required(
        &raw_defaults.namespace,
        raw_defaults.span,
        "policyDefaults.namespace",
    );
    context.namespace = namespace.unwrap_or_default();
    let defaults = defaults(context, &raw_defaults);

    let raw_policies = raw.policies.unwrap_or_default();
    let raw_sets = raw.policy_sets.unwrap_or_default();
    if raw_policies.is_empty() {
        context.missing(span, "policies");
    }
    let listed = listed_policies(&raw_sets);
    let mut policies = Vec::with_capacity(raw_policies.len());
    for raw in raw_policies {
        policies.extend(policy(context, raw, &defaults, &listed));
    }
    if flag(&raw_defaults.order_policies) == Some(true) {
        order(context, &mut policies);
    }
    let set_defaults = raw.policy_set_defaults.unwrap_or_default();
    let sets = sets(
        context,
        &raw_sets,
        &set_defaults,
        &defaults.destination,
        &policies,
    );

    let bindings = raw.placement_binding_defaults.unwrap_or_default();
    Generator {
        namespace: context.namespace.clone(),
        binding_name: context.optional_name(&bindings.name, "binding"),
        enforcement_binding_name: context.optional_name(&bindings.enforcement_name, "binding"),
        placement_kind: placement_kind(asked_kind, &policies, &sets, context.report),
        policies,
        sets,
    }
}

fn check_api_version(context: &mut ResolveContext, field: &Option<Str>, owner: Span) {
    if let Some(version) = context.required(field, owner, "apiVersion")
        && !version.eq_ignore_ascii_case(POLICY_V1)
    {
        let message = format!("`{version}` is not the apiVersion of a PolicyGenerator");
        let error = Code::NotAGenerator.at(version.span, message);
        context
            .report
            .push(error.help(format!("write `{POLICY_V1}`")));
    }
}

fn asked_kind(
    context: &mut ResolveContext,
    raw: &raw::PolicyGenerator,
) -> Option<Spanned<PlacementKind>> {
    let word = context.word(&raw.placement_kind)?;
    Some(Spanned::new(PlacementKind::named(&word)?, word.span))
}

fn defaults(context: &mut ResolveContext, raw: &raw::PolicyDefaults) -> Defaults {
    let policy = Arc::new(PolicyOptions::built_in());
    let template = Arc::new(TemplateOptions::built_in());
    let nowhere = Destination::default();
    Defaults {
        policy: policy_options(context, &raw.policy, &policy),
        template: template_options(context, &raw.template, &template, Level::Defaults),
        destination: destination(context, &raw.placements, &nowhere, true).for_children(&nowhere),
    }
}

/// The policies that some set lists.
fn listed_policies(sets: &[Spanned<raw::PolicySet>]) -> FxHashSet<&str> {
    let names = sets.iter().flat_map(|set| set.policies.iter().flatten());
    names.map(|name| name.as_str()).collect()
}
