//! A policy's templates.

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::unused::Usage;
use super::wrapping::Wrapping;
use super::{direct, expanders};
use crate::config::{Dependency, Manifest, Policy, TemplateOptions};
use crate::diagnostic::{Code, Report, Spanned};
use crate::kube::names;
use crate::manifest::{self, Loader};
use crate::map;
use crate::ocm::api::{CONSTRAINT_GROUP, POLICY_V1, RAW_TEMPLATES};
use crate::yaml::{Node, Str, Text};

const SEVERITY_ANNOTATION: &str = "policy.open-cluster-management.io/severity";

/// The items of `spec.policy-templates`.
pub(super) fn build(
    policy: &Policy,
    loader: &Loader,
    usage: &mut Usage,
    report: &mut Report,
) -> Vec<Node> {
    let mut builder = Builder {
        policy,
        templates: Vec::new(),
        consolidated: Vec::new(),
        consolidated_name: None,
        uses: FxHashMap::default(),
    };
    let mut expansions = Vec::new();
    let mut without_objects = Vec::new();
    let mut is_complete = !policy.manifests.is_empty();
    for manifest in &policy.manifests {
        let Some(objects) = loader.objects(manifest, report) else {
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
    if templates.is_empty() && is_complete && !report.has_errors() {
        let error = Code::InvalidManifest.at(
            policy.name.span,
            format!("the manifests of `{}` hold no object", policy.name),
        );
        report.push(error.help("add one, or remove the policy"));
    } else if !templates.is_empty() {
        for path in without_objects {
            let warning = Code::NoEffect.at(path.span, format!("`{path}` gives no object"));
            report.push(
                warning.help("remove this entry, or check the path; subdirectories are not read"),
            );
        }
    }
    check_unique_names(&templates, report);
    if policy.options.order_manifests.value {
        chain(&mut templates);
    }
    templates
}

struct Builder<'a> {
    policy: &'a Policy,
    templates: Vec<Node>,
    /// The object templates that share one ConfigurationPolicy.
    consolidated: Vec<Node>,
    consolidated_name: Option<&'a Str>,
    /// How many ConfigurationPolicies have asked for each name.
    uses: FxHashMap<&'a str, usize>,
}

impl<'a> Builder<'a> {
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
            object = object.with_path(&["spec", "enforcementAction"], action);
        }
        match wrapping {
            Wrapping::Raw => self.add_own(
                manifest.name.as_ref(),
                None,
                Some(&object[RAW_TEMPLATES]),
                options,
            ),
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
                self.add_own(
                    manifest.name.as_ref(),
                    Some(vec![object_template(object, options)]),
                    None,
                    options,
                );
            }
        }
    }

    /// Adds a ConfigurationPolicy that holds either object templates or raw ones.
    fn add_own(
        &mut self,
        name: Option<&'a Str>,
        objects: Option<Vec<Node>>,
        raw: Option<&Node>,
        options: &TemplateOptions,
    ) {
        let name = name.unwrap_or(&self.policy.name);
        let uses = self.uses.entry(name).or_default();
        *uses += 1;
        let name = Spanned::<Text>::new(numbered(name, *uses), name.span);
        let annotations = Some(&self.policy.options.configuration_policy_annotations)
            .filter(|map| !map.is_empty());
        let object = map! {
            "apiVersion" => Text::const_new(POLICY_V1),
            "kind" => "ConfigurationPolicy",
            "metadata" => map! { "annotations" => annotations, "name" => &name },
            "spec" => map! {
                "customMessage" => options.custom_message.to_node(),
                "evaluationInterval" => options.evaluation_interval.to_node(),
                "namespaceSelector" => options.namespace_selector.as_ref(),
                "object-templates" => objects.map(Node::list),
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
            self.add_own(
                self.consolidated_name,
                Some(objects),
                None,
                &self.policy.template,
            );
        }
        self.templates
    }
}

/// The name for the nth use of `name`: itself, then with the suffix 2, 3, ...
pub(super) fn numbered(name: &str, n: usize) -> Text {
    if n > 1 {
        format_compact!("{name}{n}")
    } else {
        name.into()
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
        "extraDependencies" => Dependency::list(&options.extra_dependencies),
        "ignorePending" => options.ignore_pending.then_some(true),
        "objectDefinition" => object,
    }
}

/// Makes each template wait for the one before it.
fn chain(templates: &mut [Node]) {
    for index in 1..templates.len() {
        let previous = &templates[index - 1]["objectDefinition"];
        let dependency = map! {
            "apiVersion" => previous.api_version(),
            "compliance" => "Compliant",
            "kind" => previous.object_kind(),
            "name" => previous.name(),
        };
        templates[index] = templates[index].with("extraDependencies", Node::list([dependency]));
    }
}

/// The add-on compares the names of templates without their kinds, and applies nothing of a Policy
/// that repeats one.
fn check_unique_names(templates: &[Node], report: &mut Report) {
    let mut kinds = FxHashMap::default();
    for object in templates
        .iter()
        .map(|template| &template["objectDefinition"])
    {
        let (kind, name) = (object.object_kind(), object.name());
        let Some(earlier) = kinds.insert(name, kind).filter(|_| !name.is_empty()) else {
            continue;
        };
        let both = if earlier == kind {
            format!("two {kind} templates")
        } else {
            format!("templates of the kinds {earlier} and {kind}")
        };
        let message =
            format!("the policy has {both} named `{name}`, so no cluster applies any of it");
        let error =
            Code::DuplicateName.at(object["metadata"]["name"].span.or(object.span), message);
        report.push(error.help("rename one; a manifest's `name` names its ConfigurationPolicy"));
    }
}

/// A template becomes an object on the cluster, so it needs a valid name.
fn check_template_name(object: &Node, report: &mut Report) {
    let (kind, name) = (object.object_kind(), object.name());
    let span = object["metadata"]["name"].span.or(object.span);
    if name.is_empty() {
        let error = Code::InvalidManifest.at(
            span,
            format!("this {kind} becomes a template, so it needs a name"),
        );
        report.push(error.help("set `metadata.name`"));
    } else if !names::is_subdomain(name) && !names::is_templated(name) {
        let error = Code::InvalidName.at(span, format!("`{name}` is not a valid {kind} name"));
        report.push(error.help(names::SUBDOMAIN_RULE));
    }
}
