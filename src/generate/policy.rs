//! The Policy.

use super::template;
use crate::config::{Dependency, Generator, Policy, PolicyOptions};
use crate::diagnostic::{Code, Report};
use crate::manifest::Loader;
use crate::map;
use crate::object::{POLICY_GROUP, POLICY_V1};
use crate::yaml::{Entry, Node, Text};

const CATEGORIES: &str = "policy.open-cluster-management.io/categories";
const CONTROLS: &str = "policy.open-cluster-management.io/controls";
const DESCRIPTION: &str = "policy.open-cluster-management.io/description";
const STANDARDS: &str = "policy.open-cluster-management.io/standards";

pub(super) fn build(policy: &Policy, generator: &Generator, loader: &Loader, report: &mut Report) -> Node {
    let options = &policy.options;
    let templates = template::build(policy, loader, report);
    let action = common_action(&templates);
    if action.is_none() {
        check_own_actions(&templates, report);
    }
    let object = map! {
        "apiVersion" => Text::const_new(POLICY_V1),
        "kind" => "Policy",
        "metadata" => map! {
            "annotations" => annotations(options),
            "labels" => Some(&options.labels).filter(|labels| !labels.is_empty()),
            "name" => &policy.name,
            "namespace" => &generator.namespace,
        },
        "spec" => map! {
            "copyPolicyMetadata" => (!options.copy_metadata).then_some(false),
            "dependencies" => Dependency::list(&policy.dependencies),
            "disabled" => options.disabled,
            "hubTemplateOptions" => options.hub_service_account.as_ref().map(|name| map! { "serviceAccountName" => name }),
            "policy-templates" => Node::list(templates),
            "remediationAction" => action,
        },
    };
    object.at(policy.name.span)
}

fn annotations(options: &PolicyOptions) -> Node {
    let description =
        options.description.as_ref().map_or(options.annotations[DESCRIPTION].text(), |text| text.as_str());
    let standard = map! {
        CATEGORIES => &options.categories,
        CONTROLS => &options.controls,
        DESCRIPTION => description,
        STANDARDS => &options.standards,
    };
    if options.annotations.is_empty() {
        return standard;
    }
    let others = options.annotations.entries().iter().filter(|entry| standard.get(&entry.key).is_none());
    Node::map(standard.entries().iter().chain(others).map(Entry::clone))
}

/// The action that all templates with one spell alike.
fn common_action(templates: &[Node]) -> Option<Node> {
    let actions = templates.iter().map(|template| &template["objectDefinition"]["spec"]["remediationAction"]);
    let mut actions = actions.filter(|action| action.is_string()).skip_while(|action| action.is_empty());
    let first = actions.next()?;
    // The hub checks this field before it resolves any template.
    let is_common = actions.all(|action| action.text() == first.text()) && !crate::names::is_templated(first.text());
    is_common.then(|| if first.text().eq_ignore_ascii_case("informonly") { "inform".into() } else { first.clone() })
}

/// The hub's webhook refuses a Policy in which neither it nor a ConfigurationPolicy has an action.
fn check_own_actions(templates: &[Node], report: &mut Report) {
    for object in templates.iter().map(|template| &template["objectDefinition"]) {
        if object.is_a(POLICY_GROUP, "ConfigurationPolicy") && object["spec"]["remediationAction"].is_empty() {
            let error =
                Code::InvalidManifest.at(object.span, "the hub refuses this ConfigurationPolicy without an action");
            report.push(error.help("set its `spec.remediationAction`; the generator's does not reach into it"));
        }
    }
}
