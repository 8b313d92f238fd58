//! An aggregated ClusterRole with rules of its own. The control plane writes over them.

use super::written::Wrapped;
use crate::diagnostic::{Code, Report};

pub(super) fn check(wrapped: &Wrapped, report: &mut Report) {
    let object = wrapped.object();
    let Some(rules) = object
        .entry("rules")
        .filter(|_| object.is_a("rbac.authorization.k8s.io", "ClusterRole"))
    else {
        return;
    };
    let is_exact = wrapped.entry().is_must_only_have();
    if wrapped.is_enforced
        && wrapped.is_writable()
        && !object["aggregationRule"].is_empty()
        && (is_exact || !rules.value.is_empty())
    {
        let message = "the control plane fills the `rules` of an aggregated ClusterRole, so it and this policy undo each other's writes";
        let help = "remove `rules`; put your own into a role that the `aggregationRule` selects";
        report.push(Code::EndlessRewrite.at(rules.key_span, message).help(help));
    }
}
