//! What a managed cluster refuses of a Policy's templates. The hub does not look inside them.

use rustc_hash::FxHashMap;

use super::crd::{self, Server};
use super::{kinds, managed_objects, operator_policy};
use crate::api::kube::names;
use crate::api::ocm::action::Action;
use crate::api::ocm::api::{POLICY_GROUP, RAW_TEMPLATES, name_span};
use crate::api::ocm::configuration_policy::ConfigurationPolicy;
use crate::api::ocm::policy::{Policy, Template, is_ocm_template};
use crate::api::ocm::schema::PolicyKind;
use crate::api::schema::{self, Rules};
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::yaml::Node;

pub fn check(policy: Policy, report: &mut Report) {
    let mut first_named = FxHashMap::default();
    for template in policy
        .templates()
        .filter(|template| template.object().is_map())
    {
        let object = template.object();
        if !has_identity(object, report) {
            continue;
        }
        kinds::check(object, report);
        let name = &object["metadata"]["name"];
        if let Some(first) = first_named.insert(name.text(), name.span) {
            let message = format!(
                "the policy has two templates named `{}`, so no cluster applies any of it",
                name.text()
            );
            report.push(
                Code::DuplicateName
                    .at(name.span, message)
                    .related(first, "the first is here")
                    .help("rename one"),
            );
        }
        check_acceptance(template, policy, report);
        if let Some(configuration) = template.as_configuration_policy() {
            managed_objects::check(configuration, report);
        } else if template.subscription().is_some() {
            report.append(operator_policy::mistakes(&object["spec"]));
        } else if object.is_a(POLICY_GROUP, "CertificatePolicy") {
            check_certificate_namespaces(object, report);
        }
    }
    check_dependencies(policy, report);
}

/// The first reason for which a cluster's API server refuses a template of this policy.
pub fn refusal(template: Template, policy: Policy) -> Option<Diagnostic> {
    let ((), mut report) = Report::gather(|report| {
        if has_identity(template.object(), report) {
            check_acceptance(template, policy, report);
        }
    });
    secret::conceal(&mut report, std::slice::from_ref(template.object()));
    report.first_error().cloned()
}

fn check_acceptance(template: Template, policy: Policy, report: &mut Report) {
    let configuration = template.as_configuration_policy();
    if is_ocm_template(template.object()) {
        check_against_crd(template, policy, report);
    }
    if let Some(configuration) = configuration {
        check_one_form(template.object(), configuration, report);
    }
}

fn has_identity(object: &Node, report: &mut Report) -> bool {
    let name = &object["metadata"]["name"];
    let fields = [
        ("apiVersion", &object["apiVersion"]),
        ("kind", &object["kind"]),
        ("metadata.name", name),
    ];
    if let Some((field, _)) = fields.iter().find(|(_, value)| value.text().is_empty()) {
        let error =
            Code::InvalidManifest.at(object.span, format!("this template has no `{field}`"));
        report.push(
            error.help("the add-on needs `apiVersion`, `kind` and `metadata.name` to create it"),
        );
        return false;
    }
    if !names::is_subdomain(name.text()) && !names::is_templated(name.text()) {
        let message = format!(
            "`{}` is not a valid {} name",
            name.text(),
            object.object_kind()
        );
        report.push(
            Code::InvalidName
                .at(name.span, message)
                .help(names::SUBDOMAIN_RULE),
        );
    }
    true
}

fn check_against_crd(template: Template, policy: Policy, report: &mut Report) {
    let mut object = template.object().clone();
    let stated = template.stated_action();
    // The add-on writes over the action before the CRD sees it.
    let is_replaced = policy.action().is_some() || Action::of(stated) == Some(Action::InformOnly);
    let has_spec = object["spec"].is_map();
    if has_spec && is_replaced {
        object = object.with("spec", object["spec"].without(template.action_field()));
    } else if has_spec && stated.is_null() && template.as_configuration_policy().is_some() {
        let error = Code::InvalidManifest.at(
            object.span,
            "the hub refuses this ConfigurationPolicy without an action",
        );
        report.push(error.help("set `spec.remediationAction` on it or on its Policy"));
    }
    if let Some(schema) = PolicyKind::named(object.object_kind()) {
        crd::validate(&object, schema, Server::Cluster, report);
    }
}

fn check_one_form(object: &Node, configuration: ConfigurationPolicy, report: &mut Report) {
    let spec = &object["spec"];
    let raw = configuration.raw_templates();
    // A misspelt field has been reported already.
    let has_misspelling = spec
        .entries()
        .iter()
        .any(|entry| entry.key.to_lowercase().starts_with("object"));
    let (code, span, problem) = match (spec["object-templates"].is_null(), raw.is_null()) {
        (false, false) => (
            Code::ConflictingFields,
            raw.span,
            "both `object-templates` and",
        ),
        (true, true)
            if spec.is_map() && (!has_misspelling || spec.get("object-templates").is_some()) =>
        {
            (
                Code::MissingField,
                object.span,
                "neither `object-templates` nor",
            )
        }
        _ => return,
    };
    let message = format!(
        "the managed cluster refuses this ConfigurationPolicy: it has {problem} `{RAW_TEMPLATES}`"
    );
    report.push(
        code.at(span, message)
            .help("give it exactly one of the two"),
    );
}

/// Follows `retrieveNamespaces` of cert-policy-controller (6077229).
fn check_certificate_namespaces(object: &Node, report: &mut Report) {
    let is_refused =
        |it| !schema::problems(object, PolicyKind::schema(it), Rules::EXACT).is_empty();
    if !ConfigurationPolicy(object).selects_namespaces()
        && !PolicyKind::named("CertificatePolicy").is_some_and(is_refused)
    {
        let message = "this CertificatePolicy selects no namespace, so it examines no certificate \
            and is always Compliant";
        let help = "give it a `namespaceSelector` with `include` or labels";
        report.push(Code::NoNamespace.at(name_span(object), message).help(help));
    }
}

fn check_dependencies(policy: Policy, report: &mut Report) {
    for dependency in policy.dependencies() {
        let (kind, namespace) = (dependency.0.object_kind(), &dependency.0["namespace"]);
        if matches!(kind, "ConfigurationPolicy" | "CertificatePolicy") && !namespace.is_empty() {
            let message = format!("the hub refuses a namespace on a dependency of kind {kind}");
            report.push(
                Code::InvalidValue
                    .at(namespace.span, message)
                    .help("remove `namespace`"),
            );
        }
        let version = dependency.api_version();
        if let Some(schema) = PolicyKind::named(kind)
            && version.text().starts_with(POLICY_GROUP)
            && version.text() != schema.api_version
        {
            let message = format!(
                "no {kind} is served as `{}`, so this dependency is pending for ever",
                version.text()
            );
            let warning =
                Code::DanglingReference.at(version.span.or(dependency.name().span), message);
            report.push(warning.help(format!("write `{}`", schema.api_version)));
        }
    }
}
