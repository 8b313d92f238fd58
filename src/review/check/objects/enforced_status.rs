//! An enforced workload of which only the status is asked for.

use super::written::Wrapped;
use crate::diagnostic::{Code, Report};

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    let object = wrapped.object();
    let kind = object.object_kind();
    if !wrapped.is_enforced || !wrapped.is_writable() || !matches!(object.group(), "apps" | "batch")
    {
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
}
