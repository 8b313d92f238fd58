//! Rules that involve more than one field.

mod dependencies;
mod manifest;
mod sets;

pub use sets::EVERY_CLUSTER_HELP;

use rustc_hash::FxHashSet;

use super::merged_rules;
use super::model::Generator;
use crate::api::kube::names;
use crate::diagnostic::{Code, Report};
use crate::yaml::Str;
use dependencies::check_dependencies;
use manifest::check_manifest;

pub(super) fn validate(generator: &Generator, report: &mut Report) {
    let namespace = &generator.namespace;
    // An outer kustomization may still replace the namespace.
    if !namespace.is_empty() && !names::is_dns_label(namespace) {
        let warning = Code::InvalidNamespace.at(
            namespace.span,
            format!("`{namespace}` is not a valid namespace"),
        );
        report.push(warning.help("use at most 63 lower-case letters, digits and `-`"));
    }
    check_unique(
        generator.policies.iter().map(|policy| &policy.name),
        "policies",
        report,
    );
    check_unique(
        generator.sets.iter().map(|set| &set.name),
        "policy sets",
        report,
    );
    for policy in &generator.policies {
        if namespace.len() + 1 + policy.name.len() > names::LABEL_LENGTH {
            let message = format!(
                "`{namespace}.{}` is longer than the 63 bytes that the hub allows",
                policy.name
            );
            report.push(
                Code::InvalidName
                    .at(policy.name.span, message)
                    .help("shorten the name or the namespace"),
            );
        }
        for manifest in &policy.manifests {
            check_manifest(policy, manifest, report);
        }
    }
    check_dependencies(generator, report);
    sets::validate(generator, report);
    merged_rules::validate(generator, report);
}

fn check_unique<'a>(names: impl Iterator<Item = &'a Str>, what: &str, report: &mut Report) {
    let mut seen = FxHashSet::default();
    for name in names {
        if seen.insert(name.as_str()) {
            continue;
        }
        report.push(
            Code::DuplicateName
                .at(name.span, format!("two {what} are named `{name}`"))
                .help("rename one"),
        );
    }
}
