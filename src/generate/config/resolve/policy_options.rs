//! Inheritance of the options of a Policy.

use std::sync::Arc;

use super::context::{ResolveContext, set};
use super::dependency::dependencies;
use crate::api::kube::names;
use crate::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::generate::config::model::PolicyOptions;
use crate::generate::config::raw::{self, StringMap, flag, given};
use crate::yaml::{Entry, Node, Text};

impl PolicyOptions {
    pub(super) fn built_in() -> Self {
        Self {
            categories: Text::const_new("CM Configuration Management"),
            controls: Text::const_new("CM-2 Baseline Configuration"),
            standards: Text::const_new("NIST SP 800-53"),
            description: None,
            annotations: Node::default(),
            labels: Node::default(),
            configuration_policy_annotations: Node::default(),
            disabled: false,
            copy_metadata: true,
            hub_service_account: None,
            dependencies: Arc::default(),
            order_manifests: Spanned::default(),
            consolidate_manifests: true,
            inform_gatekeeper: true,
            inform_kyverno: true,
            sets: Arc::default(),
            is_placed_alone: true,
            is_placed_in_set: false,
        }
    }
}

pub(super) fn policy_options(
    context: &mut ResolveContext,
    raw: &raw::PolicyOptions,
    parent: &Arc<PolicyOptions>,
) -> Arc<PolicyOptions> {
    if raw.is_unset() {
        return parent.clone();
    }
    let mut options = PolicyOptions::clone(parent);
    set_metadata(context, &mut options, raw);
    set_switches(&mut options, raw);
    if let Some(hub) = &raw.hub_template_options {
        let account = given(&hub.service_account_name);
        set(&mut options.hub_service_account, account.cloned());
    }
    if let Some(list) = &raw.dependencies {
        options.dependencies = dependencies(context, list);
    }
    set(&mut options.sets, raw.policy_sets.clone());
    set(&mut options.order_manifests, raw.order_manifests.clone());
    if options.order_manifests.value {
        options.consolidate_manifests = false;
    }
    if let Some(written) = &raw.consolidate_manifests {
        options.consolidate_manifests = written.value;
        if written.value && options.order_manifests.value {
            let message = "`orderManifests` needs a template for each object";
            let help = "remove `consolidateManifests: true`, or set `orderManifests: false`";
            let error = Code::ConflictingFields.at(written.span, message);
            context.report.push(error.help(help));
        }
    }
    Arc::new(options)
}

fn set_metadata(
    context: &mut ResolveContext,
    options: &mut PolicyOptions,
    raw: &raw::PolicyOptions,
) {
    let joined = |list: &Option<Vec<Text>>| list.as_ref().map(|list| list.join(","));
    set(&mut options.categories, joined(&raw.categories));
    set(&mut options.controls, joined(&raw.controls));
    set(&mut options.standards, joined(&raw.standards));
    set(&mut options.description, given(&raw.description).cloned());
    if let Some(pairs) = &raw.policy_annotations {
        options.annotations = annotations(context, pairs);
    }
    if let Some(pairs) = &raw.policy_labels {
        options.labels = labels(context, pairs);
    }
    if let Some(pairs) = &raw.configuration_policy_annotations {
        options.configuration_policy_annotations = annotations(context, pairs);
    }
}

fn set_switches(options: &mut PolicyOptions, raw: &raw::PolicyOptions) {
    let switches = [
        (&mut options.disabled, &raw.disabled),
        (&mut options.copy_metadata, &raw.copy_policy_metadata),
        (
            &mut options.inform_gatekeeper,
            &raw.inform_gatekeeper_policies,
        ),
        (&mut options.inform_kyverno, &raw.inform_kyverno_policies),
        (&mut options.is_placed_alone, &raw.generate_policy_placement),
        (
            &mut options.is_placed_in_set,
            &raw.generate_placement_when_in_set,
        ),
    ];
    for (inherited, written) in switches {
        set(inherited, flag(written));
    }
}

fn annotations(context: &mut ResolveContext, pairs: &StringMap) -> Node {
    for (key, value) in pairs.iter() {
        // The prefix of an annotation's key may have capitals.
        if !names::is_label_key(&key.to_lowercase()) {
            context.report.push(invalid(value.span, key, "key"));
        }
    }
    mapping(pairs)
}

fn labels(context: &mut ResolveContext, pairs: &StringMap) -> Node {
    for (key, value) in pairs.iter() {
        if !names::is_label_key(key) {
            context.report.push(invalid(value.span, key, "key"));
        } else if !names::is_label_value(value) {
            context
                .report
                .push(invalid(value.span, value, "label value"));
        }
    }
    mapping(pairs)
}

fn invalid(span: Span, text: &str, what: &str) -> Diagnostic {
    let error = Code::InvalidLabel.at(span, format!("`{text}` is not a valid {what}"));
    error.help(names::LABEL_RULE)
}

fn mapping(pairs: &StringMap) -> Node {
    let entries = pairs
        .iter()
        .map(|(key, value)| Entry::new(key.clone(), value));
    Node::map(entries)
}
