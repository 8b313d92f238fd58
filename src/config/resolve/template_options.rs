//! Inheritance of the options of a template.

use std::sync::Arc;

use super::context::{Context, set};
use super::dependency::dependencies;
use super::template_selector::{namespace_selector, template_selector};
use crate::config::model::{ByCompliance, Level, Origin, Setting, TemplateOptions};
use crate::config::raw;
use crate::diagnostic::{Span, Spanned};
use crate::ocm::vocabulary::interval;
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
    context: &mut Context,
    raw: &raw::TemplateOptions,
    parent: &Arc<TemplateOptions>,
    level: Level,
) -> Arc<TemplateOptions> {
    if raw.is_unset() {
        return parent.clone();
    }
    let action = context.word(&raw.remediation_action);
    let severity = context.word(&raw.severity);
    let prune = context.word(&raw.prune_object_behavior);
    let namespaces = raw
        .namespace_selector
        .as_ref()
        .and_then(|raw| namespace_selector(context, raw));
    let dependencies = dependencies(context, &raw.extra_dependencies);
    let compliance_type = context.word(&raw.compliance_type);
    let metadata_type = context.word(&raw.metadata_compliance_type);
    let record_diff = context.word(&raw.record_diff);
    let recreate = context.word(&raw.recreate_option);
    let objects = raw
        .object_selector
        .as_ref()
        .and_then(|node| template_selector(context, node));
    let gatekeeper_action = context.word(&raw.gatekeeper_enforcement_action);

    let mut options = TemplateOptions::clone(parent);
    let span_of = |word: &Option<Str>| word.as_ref().map(|word| word.span);
    let written = [
        (Setting::RemediationAction, span_of(&action)),
        (Setting::Severity, span_of(&severity)),
        (Setting::PruneObjectBehavior, span_of(&prune)),
        (
            Setting::NamespaceSelector,
            namespaces.as_ref().map(|node| node.span),
        ),
        (
            Setting::ExtraDependencies,
            raw.extra_dependencies.as_ref().map(|list| list.span),
        ),
        (Setting::ComplianceType, span_of(&compliance_type)),
        (Setting::MetadataComplianceType, span_of(&metadata_type)),
        (Setting::RecordDiff, span_of(&record_diff)),
        (Setting::RecreateOption, span_of(&recreate)),
        (
            Setting::ObjectSelector,
            objects.as_ref().map(|node| node.span),
        ),
        (Setting::GatekeeperAction, span_of(&gatekeeper_action)),
    ];
    for (setting, span) in written {
        if let Some(span) = span {
            options.origins.retain(|origin| origin.setting != setting);
            options.origins.push(Origin {
                setting,
                level,
                span,
            });
        }
    }

    set(&mut options.remediation_action, action);
    set(&mut options.severity, severity);
    set(&mut options.prune_object_behavior, prune);
    set(&mut options.namespace_selector, namespaces);
    set(&mut options.extra_dependencies, dependencies);
    set(&mut options.ignore_pending, raw.ignore_pending.clone());
    set(&mut options.compliance_type, compliance_type);
    set(&mut options.metadata_compliance_type, metadata_type);
    set(&mut options.record_diff, record_diff);
    set(&mut options.recreate_option, recreate);
    set(&mut options.object_selector, objects);
    set(&mut options.gatekeeper_action, gatekeeper_action);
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
