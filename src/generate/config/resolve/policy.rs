//! A policy and its manifest entries.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context::ResolveContext;
use super::placement::destination;
use super::policy_options::policy_options;
use super::template_options::template_options;
use crate::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::generate::config::model::{
    DependencyConfig, Destination, Level, Manifest, Policy, PolicyOptions, TemplateOptions,
};
use crate::generate::config::raw::{self, given};
use crate::yaml::Str;

/// What `policyDefaults` hands down.
pub(super) struct Defaults {
    pub policy: Arc<PolicyOptions>,
    pub template: Arc<TemplateOptions>,
    pub destination: Destination,
}

/// `listed` are the policies that some set lists.
pub(super) fn policy(
    context: &mut ResolveContext,
    raw: Spanned<raw::Policy>,
    defaults: &Defaults,
    listed: &FxHashSet<&str>,
) -> Option<Policy> {
    let Spanned { value: raw, span } = raw;
    let name = context.required_name(&raw.name, span, "policy");
    let options = policy_options(context, &raw.policy, &defaults.policy);
    let template = template_options(context, &raw.template, &defaults.template, Level::Policy);
    let is_in_set = !options.sets.is_empty()
        || name
            .as_ref()
            .is_some_and(|name| listed.contains(name.as_str()));
    let is_placed = if is_in_set {
        options.is_placed_in_set
    } else {
        options.is_placed_alone
    };
    let destination = destination(context, &raw.placements, &defaults.destination, is_placed);
    if let Some(own) = &raw.placements.placement
        && !is_placed
        && !own.is_unset()
    {
        context.report.push(unused_placement(own.span, is_in_set));
    }
    let raw_manifests = raw.manifests.unwrap_or_default();
    if raw_manifests.is_empty() {
        context.missing(span, "manifests");
    }
    let mut manifests = Vec::with_capacity(raw_manifests.len());
    for raw in raw_manifests {
        manifests.extend(manifest(context, raw, &template));
    }
    Some(Policy {
        name: name?,
        dependencies: options.dependencies.clone(),
        options,
        template,
        manifests,
        destination,
    })
}

fn unused_placement(span: Span, is_in_set: bool) -> Diagnostic {
    let (why, switch) = if is_in_set {
        ("its policy sets place it", "generatePlacementWhenInSet")
    } else {
        ("its placement is switched off", "generatePolicyPlacement")
    };
    let message = format!("this policy's `placement` is not used, because {why}");
    let help = format!("remove it, or set `{switch}: true`");
    Code::NoEffect.at(span, message).help(help)
}

fn manifest(
    context: &mut ResolveContext,
    raw: Spanned<raw::Manifest>,
    parent: &Arc<TemplateOptions>,
) -> Option<Manifest> {
    let Spanned { value: raw, span } = raw;
    let template = template_options(context, &raw.template, parent, Level::Manifest);
    let name = context.optional_name(&raw.name, "ConfigurationPolicy");
    let schema_path = raw
        .openapi
        .and_then(|openapi| given(&openapi.path).cloned());
    Some(Manifest {
        path: context.required(&raw.path, span, "path")?,
        name,
        patches: raw.patches.unwrap_or_default(),
        schema_path,
        template,
    })
}

/// Makes each policy wait for the one before it.
pub(super) fn order(context: &mut ResolveContext, policies: &mut [Policy]) {
    let mut previous: Option<Str> = None;
    for policy in policies {
        if let Some(written) = policy.dependencies.first() {
            let error = Code::ConflictingFields.at(
                written.name.span,
                "`dependencies` cannot be combined with `orderPolicies`",
            );
            context.report.push(error.help("keep one of the two"));
        }
        policy.dependencies = match previous {
            Some(before) => {
                let name = Spanned::new(before.value, policy.name.span);
                [DependencyConfig::on_policy(&name, &context.namespace)].into()
            }
            None => Arc::default(),
        };
        previous = Some(policy.name.clone());
    }
}
