//! The entries of a policy's ConfigurationPolicies as they are written, in either form.

use super::yaml_text::YamlText;
use crate::api::admission::managed_objects;
use crate::api::kube::names::is_templated;
use crate::api::ocm::api::RAW_TEMPLATES;
use crate::api::ocm::configuration_policy::{ConfigurationPolicy, ObjectTemplate};
use crate::api::ocm::vocabulary::{ComplianceType, Vocabulary};
use crate::diagnostic::{Code, Report, Sources, Spanned, closest};
use crate::fleet::PolicyReach;
use crate::fleet::delivery::{ENTRY_FIELDS, disables_templates, fitted};
use crate::template::Dialect;
use crate::yaml::{Node, Version};

/// An entry, with what decides what a cluster does about it.
#[derive(Clone)]
pub struct Wrapped<'a> {
    pub item: Node,
    pub configuration: ConfigurationPolicy<'a>,
    /// The position of the ConfigurationPolicy among the policy's templates.
    pub template: usize,
    pub is_enforced: bool,
    /// Whether actions may add fields to it.
    pub has_gaps: bool,
}

impl Wrapped<'_> {
    pub fn entry(&self) -> ObjectTemplate<'_> {
        ObjectTemplate(&self.item)
    }

    pub fn object(&self) -> &Node {
        self.entry().object()
    }

    /// Whether enforcing it would create or update an object.
    pub fn is_writable(&self) -> bool {
        !self.entry().is_must_not_have() && self.entry().is_written()
    }
}

/// `report` gets what `api::admission` finds of an entry that is not in a raw template.
pub(super) fn entries<'a>(
    reach: &PolicyReach<'a>,
    sources: &Sources,
    report: &mut Report,
) -> Vec<Wrapped<'a>> {
    let (mut all, policy) = (Vec::new(), reach.policy);
    for (position, template) in policy.templates().enumerate() {
        let Some(configuration) = template.as_configuration_policy() else {
            continue;
        };
        let is_enforced = reach.may_enforce(template);
        let wrap = |item: Node, has_gaps| Wrapped {
            item,
            configuration,
            template: position,
            is_enforced,
            has_gaps,
        };
        all.extend(
            configuration
                .object_templates()
                .map(|it| wrap(it.0.clone(), false)),
        );
        let raw = configuration.raw_templates();
        if raw.is_empty() {
            continue;
        } else if disables_templates(configuration.0) {
            let message = format!(
                "with `disable-templates`, the controller does not read `{RAW_TEMPLATES}`, and reports Compliant"
            );
            report.push(
                Code::NoEffect
                    .at(raw.span, message)
                    .help("write the entries under `object-templates`"),
            );
            continue;
        }
        let read = YamlText::read(raw, Version::Kubernetes, sources);
        if is_templated(raw.text()) {
            report_unreadable(&read, raw, report);
        }
        for item in read
            .documents
            .iter()
            .flat_map(Node::items)
            .filter(|it| it.is_map())
        {
            let wrapped = wrap(fitted(item), read.has_gaps);
            check_raw_entry(item, &wrapped, report);
            all.push(wrapped);
        }
    }
    all
}

fn report_unreadable(read: &YamlText, raw: &Node, report: &mut Report) {
    let is_no_list = |it: &&Node| !it.is_list() && !it.is_null() && !it.text().starts_with("{{");
    if let Some(other) = read
        .documents
        .iter()
        .find(is_no_list)
        .filter(|_| !read.has_gaps)
    {
        let message = format!(
            "`{RAW_TEMPLATES}` gives {}, not a list, whenever this is printed",
            other.describe()
        );
        let help =
            "start each entry with `- complianceType`, and remove what stands before the first";
        report.push(Code::TemplateFails.at(other.span, message).help(help));
    }
    // Once the hub has resolved all its actions, the cluster takes the last value of a repeated key.
    let is_strict =
        raw.text().matches("{{").count() > raw.text().matches(Dialect::Hub.opening()).count();
    for error in read
        .errors
        .iter()
        .filter(|it| is_strict || it.code == Code::YamlSyntax)
    {
        let why = error.message.trim_start_matches("invalid YAML: ");
        let message =
            format!("`{RAW_TEMPLATES}` gives no valid YAML whenever this is printed: {why}");
        let help = "check the indentation and the quotes here, and what trim marks take away";
        let help = if error.code == Code::YamlSyntax {
            help
        } else {
            "remove one"
        };
        report.push(Code::TemplateFails.at(error.span, message).help(help));
    }
}

/// No CRD checks an entry of a raw template, and the controller drops the keys that it does not know.
fn check_raw_entry(written: &Node, wrapped: &Wrapped, report: &mut Report) {
    let mut found = Report::default();
    let is_unknown = |key: &str| {
        !is_templated(key) && !ENTRY_FIELDS.iter().any(|it| it.eq_ignore_ascii_case(key))
    };
    let stray = written.entries().iter().find(|it| is_unknown(&it.key));
    if wrapped.object().is_null()
        && !wrapped.has_gaps
        && !written.entries().iter().any(|it| is_templated(&it.key))
    {
        let error = Code::InvalidManifest.at(
            written.span,
            "this entry has no `objectDefinition`, so its policy never complies",
        );
        return report.push(error.help("indent the object below `objectDefinition`"));
    } else if let Some(stray) = stray {
        let help = match closest(&stray.key, ENTRY_FIELDS) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "indent it below `objectDefinition`, or remove it".into(),
        };
        let message = format!(
            "`{}` is no field of an entry, so the controller ignores it",
            stray.key
        );
        found.push(Code::SuspectObject.at(stray.key_span, message).help(help));
    }
    let word = &wrapped.item["complianceType"];
    if !word.is_empty() && !is_templated(word.text()) {
        found.accept(ComplianceType::correct(&Spanned::new(
            word.text(),
            word.span,
        )));
    }
    managed_objects::check_object(wrapped.object(), wrapped.configuration, &mut found);
    if wrapped.has_gaps {
        let metadata = wrapped.object().entry("metadata").map(|it| it.key_span);
        found.retain(|it| {
            !matches!(it.code, Code::InvalidManifest | Code::NoNamespace)
                && Some(it.span) != metadata
        });
    }
    report.append(found);
}
