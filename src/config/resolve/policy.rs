//! A policy and its manifest entries.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context::Context;
use super::placement::destination;
use super::policy_options::policy_options;
use super::template_options::template_options;
use crate::config::model::{
    Dependency, Destination, Level, Manifest, Policy, PolicyOptions, TemplateOptions,
};
use crate::config::raw::{self, given};
use crate::diagnostic::{Code, Spanned};
use crate::yaml::Str;

/// What `policyDefaults` hands down.
pub(super) struct Defaults {
    pub policy: Arc<PolicyOptions>,
    pub template: Arc<TemplateOptions>,
    pub destination: Destination,
}

/// `listed` are the policies that some set lists.
pub(super) fn policy(
    context: &mut Context,
    raw: Spanned<raw::Policy>,
    defaults: &Defaults,
    listed: &FxHashSet<&str>,
) -> Option<Policy> {
    let Spanned { value: raw, span } = raw;
    let name = context
        .required(&raw.name, span, "name")
        .inspect(|name| context.check_name(name, "policy"));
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
    if let Some(unused) = raw
        .placements
        .placement
        .filter(|own| !is_placed && !own.is_unset())
    {
        let (why, switch) = match is_in_set {
            true => ("its policy sets place it", "generatePlacementWhenInSet"),
            false => ("its placement is switched off", "generatePolicyPlacement"),
        };
        let warning = Code::NoEffect.at(
            unused.span,
            format!("this policy's `placement` is not used, because {why}"),
        );
        context
            .report
            .push(warning.help(format!("remove it, or set `{switch}: true`")));
    }
    let raw_manifests = raw.manifests.unwrap_or_default();
    if raw_manifests.is_empty() {
        context.missing(span, "manifests");
    }
    let manifests = raw_manifests
        .into_iter()
        .filter_map(|raw| manifest(context, raw, &template))
        .collect();
    Some(Policy {
        name: name?,
        dependencies: options.dependencies.clone(),
        options,
        template,
        manifests,
        destination,
    })
}

fn manifest(
    context: &mut Context,
    raw: Spanned<raw::Manifest>,
    parent: &Arc<TemplateOptions>,
) -> Option<Manifest> {
    let Spanned { value: raw, span } = raw;
    let template = template_options(context, &raw.template, parent, Level::Manifest);
    let name = given(&raw.name)
        .inspect(|name| context.check_name(name, "ConfigurationPolicy"))
        .cloned();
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

pub(super) fn order(context: &mut Context, policies: &mut [Policy]) {
    let mut previous: Option<Str> = None;
    for policy in policies {
        if let Some(written) = policy.dependencies.first() {
            let error = Code::ConflictingFields.at(
                written.name.span,
                "`dependencies` cannot be combined with `orderPolicies`",
            );
            context.report.push(error.help("keep one of the two"));
        }
        let before = previous.replace(policy.name.clone());
        let on = |before: Str| {
            Dependency::on_policy(
                &Spanned::new(before.value, policy.name.span),
                &context.namespace,
            )
        };
        policy.dependencies = before.map(on).into_iter().collect();
    }
}
