//! Options of a manifest entry that conflict with those of its policy.

use std::sync::Arc;

use crate::diagnostic::{Code, Report};
use crate::generate::config::model::{Manifest, Policy, TemplateOptions};

pub(super) fn check_manifest(policy: &Policy, manifest: &Manifest, report: &mut Report) {
    let (own, shared) = (&*manifest.template, &*policy.template);
    if policy.options.order_manifests.value
        && let Some(dependency) = own.extra_dependencies.first()
    {
        let error = Code::ConflictingFields.at(
            dependency.name.span,
            "`extraDependencies` cannot be combined with `orderManifests`",
        );
        report.push(error.help("keep one of the two"));
    }
    if !policy.options.consolidate_manifests || Arc::ptr_eq(&manifest.template, &policy.template) {
        return;
    }
    for field in differing_fields(own, shared) {
        let message = format!(
            "this manifest's `{field}` differs from its policy's, but they share one \
             ConfigurationPolicy"
        );
        let help =
            format!("set `{field}` on the policy, or set `consolidateManifests: false` there");
        report.push(
            Code::ConflictingFields
                .at(manifest.path.span, message)
                .help(help),
        );
    }
}

/// The fields of a ConfigurationPolicy in which two levels differ.
fn differing_fields(a: &TemplateOptions, b: &TemplateOptions) -> Vec<&'static str> {
    let mut fields = Vec::new();
    if !a
        .remediation_action
        .eq_ignore_ascii_case(&b.remediation_action)
    {
        fields.push("remediationAction");
    }
    if !a.severity.eq_ignore_ascii_case(&b.severity) {
        fields.push("severity");
    }
    if a.prune_object_behavior != b.prune_object_behavior {
        fields.push("pruneObjectBehavior");
    }
    if a.evaluation_interval != b.evaluation_interval {
        fields.push("evaluationInterval");
    }
    if a.custom_message != b.custom_message {
        fields.push("customMessage");
    }
    if a.namespace_selector != b.namespace_selector {
        fields.push("namespaceSelector");
    }
    if a.extra_dependencies != b.extra_dependencies {
        fields.push("extraDependencies");
    }
    if a.ignore_pending != b.ignore_pending {
        fields.push("ignorePending");
    }
    fields
}
