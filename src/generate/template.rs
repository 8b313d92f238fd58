//! A policy's templates.

use rustc_hash::FxHashMap;

use super::action::with_enforcement_action;
use super::naming::numbered;
use super::template_names::{check_template_name, check_unique_names};
use super::unused::Usage;
use super::wrapping::Wrapping;
use super::{direct, expanders};
use crate::api::ocm::api::{CONSTRAINT_GROUP, POLICY_V1, RAW_TEMPLATES};
use crate::api::ocm::policy::Template;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::generate::config::{DependencyConfig, Manifest, Policy, TemplateOptions};
use crate::generate::manifest::{self, Loader};
use crate::map;
use crate::yaml::{Node, Str, Text};

const SEVERITY_ANNOTATION: &str = "policy.open-cluster-management.io/severity";

/// The items of `spec.policy-templates`.
pub(super) fn build(
    policy: &Policy,
    loader: &Loader,
    usage: &mut Usage,
    report: &mut Report,
) -> Vec<Node> {
    let mut builder = TemplateBuilder {
        policy,
        templates: Vec::new(),
        consolidated: Vec::new(),
        consolidated_name: None,
        uses: FxHashMap::default(),
    };
    let mut expansions = Vec::new();
    let mut without_objects = Vec::new();
    let mut is_complete = !policy.manifests.is_empty();
    let allowance = loader.allowance();
    for manifest in &policy.manifests {
        let Some(objects) = loader.objects(manifest, &allowance, report) else {
            is_complete = false;
            usage.record_unknown(&manifest.template);
            continue;
        };
        for informer in expanders::expand(&objects, policy) {
            check_template_name(&informer, report);
            expansions.push(wrap(informer, &manifest.template));
        }
        if objects.is_empty() {
            without_objects.push(&manifest.path);
        }
        for object in objects {
            let wrapping = Wrapping::of(&object, &policy.options);
            usage.record(&object, wrapping, &manifest.template);
            builder.add(object, wrapping, manifest, report);
        }
    }
    let mut templates = builder.finish();
    templates.extend(expansions);
    if !templates.is_empty() {
        for path in without_objects {
            report.push(gives_no_object(path));
        }
    } else if is_complete && !report.has_errors() {
        let message = format!("the manifests of `{}` hold no object", policy.name);
        let error = Code::InvalidManifest.at(policy.name.span, message);
        report.push(error.help("add one, or remove the policy"));
    }
    check_unique_names(&templates, report);
    if policy.options.order_manifests.value {
        chain(&mut templates);
    }
    templates
}

fn gives_no_object(path: &Str) -> Diagnostic {
    let warning = Code::NoEffect.at(path.span, format!("`{path}` gives no object"));
    warning.help("remove this entry, or check the path; subdirectories are not read")
}

/// What a ConfigurationPolicy holds.
enum Content<'a> {
    Objects(Vec<Node>),
    /// The text of `object-templates-raw`.
    Raw(&'a Node),
}

struct TemplateBuilder<'a> {
    policy: &'a Policy,
    templates: Vec<Node>,
    /// The object templates that share one ConfigurationPolicy.
    consolidated: Vec<Node>,
    consolidated_name: Option<&'a Str>,
    /// How many ConfigurationPolicies have asked for each name.
    uses: FxHashMap<&'a str, usize>,
}

impl<'a> TemplateBuilder<'a> {
    fn add(
        &mut self,
        mut object: Node,
        wrapping: Wrapping,
        manifest: &'a Manifest,
        report: &mut Report,
    ) {
        let options = &*manifest.template;
        manifest::lint(&object, options, report);
        if let Some(action) = &options.gatekeeper_action
            && object.group() == CONSTRAINT_GROUP
        {
            object = with_enforcement_action(&object, action);
        }
        match wrapping {
            Wrapping::Raw => {
                let content = Content::Raw(&object[RAW_TEMPLATES]);
                self.add_configuration_policy(manifest.name.as_ref(), content, options);
            }
            Wrapping::Direct => {
                if let Some(template) = direct::prepare(&object, options, report) {
                    check_template_name(&template, report);
                    self.templates.push(wrap(template, options));
                }
            }
            Wrapping::Gatekeeper => {
                check_template_name(&object, report);
                let object = object.with_annotation(SEVERITY_ANNOTATION, &options.severity);
                self.templates.push(map! { "objectDefinition" => object });
            }
            Wrapping::Object if self.policy.options.consolidate_manifests => {
                self.consolidated_name = self.consolidated_name.or(manifest.name.as_ref());
                self.consolidated.push(object_template(object, options));
            }
            Wrapping::Object => {
                let content = Content::Objects(vec![object_template(object, options)]);
                self.add_configuration_policy(manifest.name.as_ref(), content, options);
            }
        }
    }

    fn add_configuration_policy(
        &mut self,
        name: Option<&'a Str>,
        content: Content,
        options: &TemplateOptions,
    ) {
        let name = name.unwrap_or(&self.policy.name);
        let uses = self.uses.entry(name).or_default();
        *uses += 1;
        let name = numbered(name, *uses);
        let annotations = &self.policy.options.configuration_policy_annotations;
        let (objects, raw) = match content {
            Content::Objects(objects) => (Some(Node::list(objects)), None),
            Content::Raw(text) => (None, Some(text)),
        };
        let object = map! {
            "apiVersion" => Text::const_new(POLICY_V1),
            "kind" => "ConfigurationPolicy",
            "metadata" => map! { "annotations" => annotations.non_empty(), "name" => &name },
            "spec" => map! {
                "customMessage" => options.custom_message.to_node(),
                "evaluationInterval" => options.evaluation_interval.to_node(),
                "namespaceSelector" => options.namespace_selector.as_ref(),
                "object-templates" => objects,
                RAW_TEMPLATES => raw,
                "pruneObjectBehavior" => options.prune_object_behavior.as_ref(),
                "remediationAction" => &options.remediation_action,
                "severity" => &options.severity,
            },
        };
        self.templates.push(wrap(object.at(name.span), options));
    }

    fn finish(mut self) -> Vec<Node> {
        let objects = std::mem::take(&mut self.consolidated);
        if !objects.is_empty() {
            let content = Content::Objects(objects);
            self.add_configuration_policy(self.consolidated_name, content, &self.policy.template);
        }
        self.templates
    }
}

fn object_template(object: Node, options: &TemplateOptions) -> Node {
    map! {
        "complianceType" => &options.compliance_type,
        "metadataComplianceType" => options.metadata_compliance_type.as_ref(),
        "objectDefinition" => object,
        "objectSelector" => options.object_selector.as_ref(),
        "recordDiff" => options.record_diff.as_ref(),
        "recreateOption" => options.recreate_option.as_ref(),
    }
}

fn wrap(object: Node, options: &TemplateOptions) -> Node {
    map! {
        "extraDependencies" => DependencyConfig::list(&options.extra_dependencies),
        "ignorePending" => options.ignore_pending.then_some(true),
        "objectDefinition" => object,
    }
}

/// Makes each template wait for the one before it.
fn chain(templates: &mut [Node]) {
    for index in 1..templates.len() {
        let previous = Template(&templates[index - 1]).object();
        let dependency = map! {
            "apiVersion" => previous.api_version(),
            "compliance" => "Compliant",
            "kind" => previous.object_kind(),
            "name" => previous.name(),
        };
        templates[index] = templates[index].with("extraDependencies", Node::list([dependency]));
    }
}
