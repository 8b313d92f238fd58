//! Inheritance of the options of a template.

use std::sync::Arc;

use super::context::{ResolveContext, set};
use super::dependency::dependencies;
use super::template_selector::{namespace_selector, template_selector};
use crate::api::ocm::vocabulary::interval;
use crate::diagnostic::{Span, Spanned};
use crate::generate::config::model::{
    ByCompliance, Level, Setting, SettingOrigin, TemplateOptions,
};
use crate::generate::config::raw;
use crate::yaml::Str;

impl TemplateOptions {
    pub(super) fn built_in() -> Self {
        let [remediation_action, severity, compliance_type] =
            ["inform", "low", "musthave"].map(|word| Spanned::new(word, Span::NONE));
        Self {
            remediation_action,
            severity,
            compliance_type,
            ..Self::default()
        }
    }
}

pub(super) fn template_options(
    context: &mut ResolveContext,
    raw: &raw::TemplateOptions,
    parent: &Arc<TemplateOptions>,
    level: Level,
) -> Arc<TemplateOptions> {
    if raw.is_unset() {
        return parent.clone();
    }
    let mut options = TemplateOptions::clone(parent);
    set_for_policy(context, &mut options, raw, level);
    set_for_objects(context, &mut options, raw, level);
    set(&mut options.ignore_pending, raw.ignore_pending.clone());
    inherit_sides(
        &mut options.evaluation_interval,
        &raw.evaluation_interval,
        |text| context.report.accept(interval(text)),
    );
    inherit_sides(&mut options.custom_message, &raw.custom_message, |text| {
        Some(text.clone())
    });
    Arc::new(options)
}

/// The settings that apply to a ConfigurationPolicy as a whole.
fn set_for_policy(
    context: &mut ResolveContext,
    options: &mut TemplateOptions,
    raw: &raw::TemplateOptions,
    level: Level,
) {
    let mut written = |setting, span| record_origin(&mut options.origins, setting, level, span);
    if let Some(word) = context.word(&raw.remediation_action) {
        written(Setting::RemediationAction, word.span);
        options.remediation_action = word;
    }
    if let Some(word) = context.word(&raw.severity) {
        written(Setting::Severity, word.span);
        options.severity = word;
    }
    if let Some(word) = context.word(&raw.prune_object_behavior) {
        written(Setting::PruneObjectBehavior, word.span);
        options.prune_object_behavior = Some(word);
    }
    if let Some(raw) = &raw.namespace_selector
        && let Some(selector) = namespace_selector(context, raw)
    {
        written(Setting::NamespaceSelector, selector.span);
        options.namespace_selector = Some(selector);
    }
    if let Some(list) = &raw.extra_dependencies {
        written(Setting::ExtraDependencies, list.span);
        options.extra_dependencies = dependencies(context, list);
    }
}

/// The settings that apply to each object.
fn set_for_objects(
    context: &mut ResolveContext,
    options: &mut TemplateOptions,
    raw: &raw::TemplateOptions,
    level: Level,
) {
    let mut written = |setting, span| record_origin(&mut options.origins, setting, level, span);
    if let Some(word) = context.word(&raw.compliance_type) {
        written(Setting::ComplianceType, word.span);
        options.compliance_type = word;
    }
    if let Some(word) = context.word(&raw.metadata_compliance_type) {
        written(Setting::MetadataComplianceType, word.span);
        options.metadata_compliance_type = Some(word);
    }
    if let Some(word) = context.word(&raw.record_diff) {
        written(Setting::RecordDiff, word.span);
        options.record_diff = Some(word);
    }
    if let Some(word) = context.word(&raw.recreate_option) {
        written(Setting::RecreateOption, word.span);
        options.recreate_option = Some(word);
    }
    if let Some(node) = &raw.object_selector
        && let Some(selector) = template_selector(context, node)
    {
        written(Setting::ObjectSelector, selector.span);
        options.object_selector = Some(selector);
    }
    if let Some(word) = context.word(&raw.gatekeeper_enforcement_action) {
        written(Setting::GatekeeperAction, word.span);
        options.gatekeeper_action = Some(word);
    }
}

fn record_origin(origins: &mut Vec<SettingOrigin>, setting: Setting, level: Level, span: Span) {
    origins.retain(|origin| origin.setting != setting);
    origins.push(SettingOrigin {
        setting,
        level,
        span,
    });
}

/// The two sides inherit separately, and an empty string is a value.
fn inherit_sides(
    sides: &mut ByCompliance,
    raw: &Option<Box<raw::ByCompliance>>,
    mut check: impl FnMut(&Str) -> Option<Str>,
) {
    if let Some(raw) = raw {
        set(
            &mut sides.compliant,
            raw.compliant.as_ref().and_then(&mut check),
        );
        set(
            &mut sides.noncompliant,
            raw.noncompliant.as_ref().and_then(&mut check),
        );
    }
}
