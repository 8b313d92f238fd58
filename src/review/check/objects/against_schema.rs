//! An entry against the schema of its kind, and what a mistake does on a cluster.

use super::written::Wrapped;
use crate::api::admission::managed_objects::is_placeholder;
use crate::api::admission::writes::KindSchema;
use crate::api::kube::object::split_api_version;
use crate::api::ocm::configuration_policy::RecreateOption;
use crate::api::schema::{Definition, Required, Rules};
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Report, or_list};
use crate::fleet::delivery::is_unresolved_text;

pub(super) fn is_filled_later(text: &str) -> bool {
    // A password's hash has several dollar signs.
    let is_hash =
        text.starts_with('$') && text.matches('$').count() > 2 && !text.contains(['{', '(']);
    (is_placeholder(text) && !is_hash) || is_unresolved_text(text) || text == secret::WITHHELD
}

/// The findings are errors. Without a CRD they go by the table.
pub(super) fn check(wrapped: &Wrapped, definition: Option<Definition>, report: &mut Report) {
    let (entry, object) = (wrapped.entry(), wrapped.object());
    let version = split_api_version(object.api_version()).1;
    if let Some(served) = definition.map(Definition::served_versions)
        && !served.is_empty()
        && !served.contains(&version)
        && !is_filled_later(version)
    {
        let message = format!(
            "no {} is served as `{}`, so this never complies",
            object.object_kind(),
            object.api_version()
        );
        let error = Code::InvalidValue.at(object["apiVersion"].span, message);
        return report.push(error.help(format!("use the version {}", or_list(&served))));
    }
    let is_named = !object.name().is_empty();
    // The controller goes only by the name of a forbidden object that has one.
    let Some(schema) =
        KindSchema::of(object, definition).filter(|_| !(is_named && entry.is_must_not_have()))
    else {
        return;
    };
    let required = match entry.recreate_option() {
        _ if wrapped.has_gaps || !wrapped.is_writable() => Required::Nowhere,
        RecreateOption::Always => Required::Everywhere,
        _ if entry.is_must_only_have() => Required::BelowTop,
        _ => Required::Nowhere,
    };
    let rules = Rules {
        required,
        is_filled_later,
        is_only_compared: !wrapped.is_writable(),
        ..Rules::EXACT
    };
    for mut problem in schema.problems(object, rules) {
        problem.message = format!(
            "{}: {}",
            consequence(wrapped, schema, &problem),
            problem.message
        );
        report.push(problem);
    }
}

fn consequence(wrapped: &Wrapped, schema: KindSchema, problem: &Diagnostic) -> String {
    let (entry, kind) = (wrapped.entry(), wrapped.object().object_kind());
    if entry.is_must_not_have() {
        format!("no {kind} can match this, so it is Compliant whatever exists")
    } else if !entry.is_written() {
        format!("no {kind} can match this, so it never complies")
    } else if !wrapped.is_enforced {
        format!("a cluster refuses this {kind}, so enforcing would write none of it")
    } else if entry.may_recreate() && schema.is_invalid(problem, wrapped.object()) {
        format!("a cluster refuses this {kind}, so its `recreateOption` deletes it for good")
    } else {
        format!("a cluster refuses this {kind}, so none of it is written")
    }
}
