//! Manifests that are policy templates already, such as an OperatorPolicy.

use super::action::remediation_action;
use crate::api::kube::names::is_templated;
use crate::api::ocm::action::Action;
use crate::api::ocm::vocabulary::*;
use crate::diagnostic::{Code, Report, Result, Spanned};
use crate::generate::config::{Setting, TemplateOptions};
use crate::yaml::{Node, Str};

/// The object as a template. The API server does not look inside templates, so their words are
/// checked here.
pub(super) fn prepare(
    object: &Node,
    options: &TemplateOptions,
    report: &mut Report,
) -> Option<Node> {
    if object.object_kind() == "Policy" {
        let error = Code::InvalidManifest.at(
            object["kind"].span,
            "a Policy cannot be wrapped in a Policy",
        );
        report.push(
            error.help(
                "list it under the kustomization's `resources`, or use the objects inside it",
            ),
        );
        return None;
    }
    let mut object = object.with("metadata", object["metadata"].without("namespace"));
    if object["spec"].is_map() {
        object = object.with("spec", corrected_spec(&object, report));
    }
    check_action(&object, options, report);
    Some(object)
}

fn check_action(object: &Node, options: &TemplateOptions, report: &mut Report) {
    let own = remediation_action(object);
    let is_stated = options.origin(Setting::RemediationAction).is_some();
    if Action::of(own) == Some(Action::Enforce) && is_stated && !options.enforces() {
        let (kind, outer) = (object.object_kind(), &options.remediation_action);
        let message =
            format!("this {kind} says `enforce`, which wins over the generator's `{outer}`");
        let warning = Code::EmbeddedEnforce.at(own.span, message);
        report.push(warning.help("change one of the two, so that they agree"));
    }
    if is_stated && options.enforces() && is_informing_operator(object) {
        let message = format!(
            "the generator's `enforce` does not reach the OperatorPolicy `{}`, which only informs",
            object.name()
        );
        let help = "set `remediationAction: enforce` in the OperatorPolicy; if it is meant to \
                    inform, set `remediationAction: inform` on its manifest in the generator";
        let span = own.span.or(object["metadata"]["name"].span);
        report.push(Code::EmbeddedInform.at(span, message).help(help));
    }
}

/// A ConfigurationPolicy that informs beside enforced ones is usually a check of their status, but
/// an OperatorPolicy that informs installs nothing.
pub(super) fn is_informing_operator(object: &Node) -> bool {
    let own = remediation_action(object);
    object.object_kind() == "OperatorPolicy"
        && (own.is_null() || Action::of(own) == Some(Action::Inform))
}

/// A field, and what checks its text.
type Check = (&'static str, fn(&Str) -> Result<Str>);

const fn word<V: Vocabulary>() -> Check {
    (V::FIELD, V::correct)
}

fn corrected_spec(object: &Node, report: &mut Report) -> Node {
    let spec = corrected(
        &object["spec"],
        &[word::<RemediationAction>(), word::<Severity>()],
        report,
    );
    if object.object_kind() == "OperatorPolicy" {
        return corrected(
            &spec,
            &[word::<OperatorComplianceType>(), word::<UpgradeApproval>()],
            report,
        );
    }
    let mut spec = corrected(&spec, &[word::<PruneObjectBehavior>()], report);
    if spec["evaluationInterval"].is_map() {
        let sides = corrected(
            &spec["evaluationInterval"],
            &[("compliant", interval), ("noncompliant", interval)],
            report,
        );
        spec = spec.with("evaluationInterval", sides);
    }
    let checks = [
        word::<ComplianceType>(),
        word::<MetadataComplianceType>(),
        word::<RecordDiff>(),
        word::<RecreateOption>(),
    ];
    let templates = spec["object-templates"]
        .map_children(|template| Some(corrected(template, &checks, report)));
    match templates {
        Some(templates) => spec.with("object-templates", templates),
        None => spec,
    }
}

fn corrected(parent: &Node, checks: &[Check], report: &mut Report) -> Node {
    let mut result = parent.clone();
    for (field, check) in checks {
        let written = &parent[field];
        if written.is_empty() || is_templated(written.text()) {
            continue;
        }
        let word = check(&Spanned::new(written.text(), written.span));
        if let Some(word) = report.accept(word)
            && word.value != written.text()
        {
            result = result.with(field, &word);
        }
    }
    result
}
