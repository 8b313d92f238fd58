//! Manifests that are policy templates already, such as an OperatorPolicy.

use crate::config::{Setting, TemplateOptions};
use crate::diagnostic::{Code, Report, Result, Spanned};
use crate::kube::names::is_templated;
use crate::ocm::vocabulary::*;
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
    let (own, outer) = (
        &object["spec"]["remediationAction"],
        &options.remediation_action,
    );
    let is_stated = options.origin(Setting::RemediationAction).is_some();
    if own.text().eq_ignore_ascii_case("enforce")
        && !outer.eq_ignore_ascii_case("enforce")
        && is_stated
    {
        let message = format!(
            "this {} says `enforce`, which wins over the generator's `{outer}`",
            object.object_kind()
        );
        report.push(
            Code::EmbeddedEnforce
                .at(own.span, message)
                .help("change one of the two, so that they agree"),
        );
    }
    Some(object)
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
    templates.map_or(spec.clone(), |templates| {
        spec.with("object-templates", templates)
    })
}

fn corrected(parent: &Node, checks: &[Check], report: &mut Report) -> Node {
    checks
        .iter()
        .fold(parent.clone(), |parent, (field, check)| {
            let written = &parent[field];
            let is_final = !written.is_empty() && !is_templated(written.text());
            match is_final
                .then(|| report.accept(check(&Spanned::new(written.text(), written.span))))
                .flatten()
            {
                Some(word) if word.value != written.text() => parent.with(field, &word),
                _ => parent,
            }
        })
}
