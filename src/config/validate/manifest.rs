//! Options of a manifest entry that its policy's rule out.

use std::sync::Arc;

use crate::config::model::{Manifest, Policy};
use crate::diagnostic::{Code, Report};

pub(super) fn check_manifest(policy: &Policy, manifest: &Manifest, report: &mut Report) {
    let (own, shared) = (&*manifest.template, &*policy.template);
    if let Some(dependency) = own
        .extra_dependencies
        .first()
        .filter(|_| policy.options.order_manifests.value)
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
    let differences = [
        (
            "remediationAction",
            !own.remediation_action
                .eq_ignore_ascii_case(&shared.remediation_action),
        ),
        (
            "severity",
            !own.severity.eq_ignore_ascii_case(&shared.severity),
        ),
        (
            "pruneObjectBehavior",
            own.prune_object_behavior != shared.prune_object_behavior,
        ),
        (
            "evaluationInterval",
            own.evaluation_interval != shared.evaluation_interval,
        ),
        ("customMessage", own.custom_message != shared.custom_message),
        (
            "namespaceSelector",
            own.namespace_selector != shared.namespace_selector,
        ),
        (
            "extraDependencies",
            own.extra_dependencies != shared.extra_dependencies,
        ),
        ("ignorePending", own.ignore_pending != shared.ignore_pending),
    ];
    for (field, _) in differences.into_iter().filter(|(_, differs)| *differs) {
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
