//! The Policy.

use super::unused::Usage;
use super::{action, template};
use crate::api::ocm::api::{DESCRIPTION, POLICY_V1};
use crate::diagnostic::Report;
use crate::generate::config::{DependencyConfig, Generator, Policy, PolicyOptions};
use crate::generate::manifest::Loader;
use crate::map;
use crate::yaml::{Entry, Node, Text};

const CATEGORIES: &str = "policy.open-cluster-management.io/categories";
const CONTROLS: &str = "policy.open-cluster-management.io/controls";
const STANDARDS: &str = "policy.open-cluster-management.io/standards";

pub(super) fn build(
    policy: &Policy,
    generator: &Generator,
    loader: &Loader,
    usage: &mut Usage,
    report: &mut Report,
) -> Node {
    let options = &policy.options;
    let mut templates = template::build(policy, loader, usage, report);
    let action = action::settle(&mut templates, report);
    let account = options.hub_service_account.as_ref();
    let object = map! {
        "apiVersion" => Text::const_new(POLICY_V1),
        "kind" => "Policy",
        "metadata" => map! {
            "annotations" => annotations(options),
            "labels" => options.labels.non_empty(),
            "name" => &policy.name,
            "namespace" => &generator.namespace,
        },
        "spec" => map! {
            "copyPolicyMetadata" => (!options.copy_metadata).then_some(false),
            "dependencies" => DependencyConfig::list(&policy.dependencies),
            "disabled" => options.disabled,
            "hubTemplateOptions" => account.map(|name| map! { "serviceAccountName" => name }),
            "policy-templates" => Node::list(templates),
            "remediationAction" => action,
        },
    };
    object.at(policy.name.span)
}

fn annotations(options: &PolicyOptions) -> Node {
    let description = match &options.description {
        Some(text) => text.as_str(),
        None => options.annotations[DESCRIPTION].text(),
    };
    let standard = map! {
        CATEGORIES => &options.categories,
        CONTROLS => &options.controls,
        DESCRIPTION => description,
        STANDARDS => &options.standards,
    };
    if options.annotations.is_empty() {
        return standard;
    }
    let others = options
        .annotations
        .entries()
        .iter()
        .filter(|entry| standard.get(&entry.key).is_none());
    Node::map(standard.entries().iter().chain(others).map(Entry::clone))
}
