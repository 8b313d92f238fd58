//! The top level of the document.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context::Context;
use super::placement::destination;
use super::placement_kind::placement_kind;
use super::policy::{Defaults, order, policy};
use super::policy_options::policy_options;
use super::sets::sets;
use super::template_options::template_options;
use crate::config::model::{Destination, Generator, Level, Policy, PolicyOptions, TemplateOptions};
use crate::config::raw::{self, flag, given};
use crate::config::{misplaced, validate};
use crate::diagnostic::{Code, Report, Span, Spanned};
use crate::ocm::api::{POLICY_V1, PlacementKind};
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
    let mut context = Context {
        report,
        flawed: decoded.flawed,
        namespace: Str::default(),
        asks_for_placements: false,
    };
    let generator = generator(&mut context, decoded.value, document.span);
    validate::validate(&generator, report);
    Some(generator)
}

fn generator(context: &mut Context, raw: raw::PolicyGenerator, span: Span) -> Generator {
    if let Some(version) = context
        .required(&raw.api_version, span, "apiVersion")
        .filter(|version| !version.eq_ignore_ascii_case(POLICY_V1))
    {
        let error = Code::NotAGenerator.at(
            version.span,
            format!("`{version}` is not the apiVersion of a PolicyGenerator"),
        );
        context
            .report
            .push(error.help(format!("write `{POLICY_V1}`")));
    }
    let kind = context
        .word(&raw.placement_kind)
        .and_then(|word| Some(Spanned::new(PlacementKind::named(&word)?, word.span)));
    context.asks_for_placements = kind.as_deref() == Some(&PlacementKind::Placement);
    let raw_defaults = raw.policy_defaults.unwrap_or(Spanned {
        value: Default::default(),
        span,
    });
    context.namespace = context
        .required(
            &raw_defaults.namespace,
            raw_defaults.span,
            "policyDefaults.namespace",
        )
        .unwrap_or_default();
    let defaults = Defaults {
        policy: policy_options(
            context,
            &raw_defaults.policy,
            &Arc::new(PolicyOptions::built_in()),
        ),
        template: template_options(
            context,
            &raw_defaults.template,
            &Arc::new(TemplateOptions::built_in()),
            Level::Defaults,
        ),
        destination: destination(
            context,
            &raw_defaults.placements,
            &Destination::default(),
            true,
        )
        .for_children(&Destination::default()),
    };
    let (raw_policies, raw_sets) = (
        raw.policies.unwrap_or_default(),
        raw.policy_sets.unwrap_or_default(),
    );
    if raw_policies.is_empty() {
        context.missing(span, "policies");
    }
    let listed: FxHashSet<&str> = raw_sets
        .iter()
        .flat_map(|set| set.policies.iter().flatten())
        .map(|name| name.as_str())
        .collect();
    let mut policies: Vec<Policy> = raw_policies
        .into_iter()
        .filter_map(|raw| policy(context, raw, &defaults, &listed))
        .collect();
    if flag(&raw_defaults.order_policies) == Some(true) {
        order(context, &mut policies);
    }
    let sets = sets(
        context,
        &raw_sets,
        &raw.policy_set_defaults.unwrap_or_default(),
        &defaults.destination,
        &policies,
    );
    let bindings = raw.placement_binding_defaults.unwrap_or_default();
    let [binding_name, enforcement_binding_name] = [&bindings.name, &bindings.enforcement_name]
        .map(|name| {
            given(name)
                .inspect(|name| context.check_name(name, "binding"))
                .cloned()
        });
    let destinations = policies
        .iter()
        .map(|policy| &policy.destination)
        .chain(sets.iter().map(|set| &set.destination));
    let placement_kind = placement_kind(kind, destinations, context.report);
    Generator {
        namespace: context.namespace.clone(),
        placement_kind,
        binding_name,
        enforcement_binding_name,
        policies,
        sets,
    }
}
