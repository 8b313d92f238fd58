//! Manifests that are policy templates already, such as an OperatorPolicy.

use crate::config::{ComplianceType, RemediationAction, Severity, TemplateOptions, Vocabulary};
use crate::diagnostic::{Code, Report, Span, Spanned};
use crate::names::is_templated;
use crate::object::POLICY_GROUP;
use crate::yaml::Node;

pub(super) fn is_policy_kind(object: &Node) -> bool {
    object.group() == POLICY_GROUP && object.object_kind().ends_with("Policy")
}

/// The object as a template. The API server does not look inside templates, so their words are checked here.
pub(super) fn prepare(object: &Node, options: &TemplateOptions, report: &mut Report) -> Option<Node> {
    if object.object_kind() == "Policy" {
        let error = Code::InvalidManifest.at(object["kind"].span, "a Policy cannot be wrapped in a Policy");
        report.push(error.help("list it under the kustomization's `resources`, or use the objects inside it"));
        return None;
    }
    let mut object = object.with("metadata", object["metadata"].without("namespace"));
    if object["spec"].is_map() {
        let mut spec = corrected::<Severity>(&corrected::<RemediationAction>(&object["spec"], report), report);
        if let Some(templates) =
            spec["object-templates"].map_children(|template| Some(corrected::<ComplianceType>(template, report)))
        {
            spec = spec.with("object-templates", templates);
        }
        object = object.with("spec", spec);
    }
    let (own, outer) = (&object["spec"]["remediationAction"], &options.remediation_action);
    if own.text().eq_ignore_ascii_case("enforce") && !outer.eq_ignore_ascii_case("enforce") && outer.span != Span::NONE
    {
        let message =
            format!("this {} says `enforce`, which wins over the generator's `{outer}`", object.object_kind());
        report.push(Code::EmbeddedEnforce.at(own.span, message).help("change one of the two, so that they agree"));
    }
    Some(object)
}

fn corrected<V: Vocabulary>(parent: &Node, report: &mut Report) -> Node {
    let written = &parent[V::FIELD];
    let word = (!written.is_empty() && !is_templated(written.text()))
        .then(|| V::correct(&Spanned::new(written.text(), written.span)));
    match word.and_then(|word| report.accept(word)) {
        Some(word) if word.value != written.text() => parent.with(V::FIELD, &word),
        _ => parent.clone(),
    }
}
