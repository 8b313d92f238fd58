//! Inheritance of the options of a Policy.

use std::sync::Arc;

use super::context::{Context, set};
use super::dependency::dependencies;
use crate::config::model::PolicyOptions;
use crate::config::raw::{self, StringMap, flag, given};
use crate::diagnostic::{Code, Spanned};
use crate::kube::names;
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
    context: &mut Context,
    raw: &raw::PolicyOptions,
    parent: &Arc<PolicyOptions>,
) -> Arc<PolicyOptions> {
    if raw.is_unset() {
        return parent.clone();
    }
    let joined = |list: &Option<Vec<Text>>| list.as_ref().map(|list| list.join(","));
    let mut options = PolicyOptions::clone(parent);
    set(&mut options.categories, joined(&raw.categories));
    set(&mut options.controls, joined(&raw.controls));
    set(&mut options.standards, joined(&raw.standards));
    set(&mut options.description, given(&raw.description).cloned());
    set(
        &mut options.annotations,
        metadata_map(context, &raw.policy_annotations, false),
    );
    set(
        &mut options.labels,
        metadata_map(context, &raw.policy_labels, true),
    );
    set(
        &mut options.configuration_policy_annotations,
        metadata_map(context, &raw.configuration_policy_annotations, false),
    );
    set(&mut options.disabled, flag(&raw.disabled));
    set(&mut options.copy_metadata, flag(&raw.copy_policy_metadata));
    let account = raw
        .hub_template_options
        .as_ref()
        .and_then(|hub| given(&hub.service_account_name));
    set(&mut options.hub_service_account, account.cloned());
    set(
        &mut options.dependencies,
        dependencies(context, &raw.dependencies),
    );
    set(&mut options.order_manifests, raw.order_manifests.clone());
    set(
        &mut options.consolidate_manifests,
        flag(&raw.consolidate_manifests).or(options.order_manifests.then_some(false)),
    );
    set(
        &mut options.inform_gatekeeper,
        flag(&raw.inform_gatekeeper_policies),
    );
    set(
        &mut options.inform_kyverno,
        flag(&raw.inform_kyverno_policies),
    );
    set(&mut options.sets, raw.policy_sets.clone());
    set(
        &mut options.is_placed_alone,
        flag(&raw.generate_policy_placement),
    );
    set(
        &mut options.is_placed_in_set,
        flag(&raw.generate_placement_when_in_set),
    );
    if let Some(written) = &raw.consolidate_manifests
        && written.value
        && options.order_manifests.value
    {
        let error = Code::ConflictingFields.at(
            written.span,
            "`orderManifests` needs a template for each object",
        );
        context.report.push(
            error.help("remove `consolidateManifests: true`, or set `orderManifests: false`"),
        );
    }
    Arc::new(options)
}

fn metadata_map(context: &mut Context, field: &Option<StringMap>, is_labels: bool) -> Option<Node> {
    let pairs = field.as_ref()?;
    for (key, value) in pairs.iter() {
        // The prefix of an annotation's key may have capitals.
        let is_valid_key = names::is_label_key(&if is_labels {
            key.clone()
        } else {
            key.to_lowercase()
        });
        let invalid = if !is_valid_key {
            format!("`{key}` is not a valid key")
        } else if is_labels && !names::is_label_value(value) {
            format!("`{value}` is not a valid label value")
        } else {
            continue;
        };
        context.report.push(
            Code::InvalidLabel
                .at(value.span, invalid)
                .help(names::LABEL_RULE),
        );
    }
    Some(Node::map(
        pairs
            .iter()
            .map(|(key, value)| Entry::new(key.clone(), value)),
    ))
}
