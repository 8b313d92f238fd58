//! An enforced workload that no cluster can create, although its fields fit the schema.

use super::written::Wrapped;
use crate::diagnostic::{Code, Report};

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    let object = wrapped.object();
    let kind = object.object_kind();
    if !wrapped.is_enforced || !wrapped.is_wanted() || !matches!(object.group(), "apps" | "batch") {
        return;
    }
    if let Some(status) = object.entry("status").filter(|it| !it.value.is_empty())
        && object["spec"].is_null()
        && object.labels().is_empty()
        && object.annotations().is_empty()
        && !wrapped.has_gaps
    {
        let message = format!(
            "this entry only asks for a status, but while the {kind} is missing, enforcing tries to create it without a `spec`"
        );
        let help = "put it into a template of its own, with `remediationAction: InformOnly`";
        report.push(Code::EnforcedStatus.at(status.key_span, message).help(help));
    }
    // `validateJobSpec` and `ValidatePodTemplateSpecForReplicaSet` of Kubernetes 1.34 have these rules.
    let (spec, allowed): (_, &[&str]) = match kind {
        "Job" => (&object["spec"], &["OnFailure", "Never"]),
        "CronJob" => (
            &object["spec"]["jobTemplate"]["spec"],
            &["OnFailure", "Never"],
        ),
        _ => (&object["spec"], &["Always"]),
    };
    let written = &spec["template"]["spec"]["restartPolicy"];
    if matches!(written.text(), "Always" | "OnFailure" | "Never")
        && !allowed.contains(&written.text())
    {
        let message = format!(
            "a cluster refuses this {kind}, so none of it is written: its `restartPolicy` cannot be `{}`",
            written.text()
        );
        report.push(
            Code::RefusedObject
                .at(written.span, message)
                .help(format!("write `{}`", allowed[0])),
        );
    }
}
