//! Dependencies that can never be met.

use rustc_hash::FxHashMap;

use crate::api::ocm::dependency::{Edge, cycle_error};
use crate::diagnostic::{Code, Report};
use crate::generate::config::model::{DependencyConfig, Generator, Policy};
use crate::yaml::Str;

/// What must come about before a policy can be anything but pending.
fn awaited(policy: &Policy) -> impl Iterator<Item = &DependencyConfig> {
    let templates = policy
        .manifests
        .iter()
        .map(|manifest| &manifest.template)
        .filter(|template| !template.ignore_pending.value);
    let all = policy
        .dependencies
        .iter()
        .chain(templates.flat_map(|template| &*template.extra_dependencies));
    all.filter(|dependency| dependency.compliance != "Pending")
}

pub(super) fn check_dependencies(generator: &Generator, report: &mut Report) {
    let policies = &generator.policies;
    if policies.iter().flat_map(awaited).next().is_none() {
        return;
    }
    let edges = edges(generator);
    for (policy, edges) in policies.iter().zip(&edges) {
        for edge in edges {
            let other = &policies[edge.to];
            if other.options.disabled && !policy.options.disabled {
                let message = format!(
                    "`{}` waits for `{}`, which is disabled, so it never applies",
                    policy.name, other.name
                );
                let help = "enable that policy, or drop the dependency";
                report.push(Code::WaitsForDisabled.at(edge.span, message).help(help));
            }
        }
    }
    if let Some(error) = cycle_error(&edges, |index| policies[index].name.to_string()) {
        let help = "remove one; `dependencies: []` keeps a policy from inheriting the default's";
        report.push(error.help(help));
    }
}

/// For each policy, those of this generator that it waits for.
fn edges(generator: &Generator) -> Vec<Vec<Edge>> {
    let mut index_of = FxHashMap::default();
    for (index, policy) in generator.policies.iter().enumerate() {
        index_of.insert(policy.name.as_str(), index);
    }
    let mut members_of = FxHashMap::default();
    for set in &generator.sets {
        members_of.insert(set.name.as_str(), &set.members[..]);
    }
    let mut edges = Vec::new();
    for policy in &generator.policies {
        let mut own = Vec::new();
        for dependency in awaited(policy) {
            let span = dependency.name.span;
            for name in policy_names(dependency, &generator.namespace, &members_of) {
                if let Some(&to) = index_of.get(name.as_str()) {
                    own.push(Edge { to, span });
                }
            }
        }
        edges.push(own);
    }
    edges
}

/// The policies of `namespace` that a dependency stands for.
fn policy_names<'a>(
    dependency: &'a DependencyConfig,
    namespace: &str,
    members_of: &FxHashMap<&str, &'a [Str]>,
) -> &'a [Str] {
    if let Some(written) = &dependency.namespace
        && written != namespace
    {
        return &[];
    }
    match &*dependency.kind {
        "Policy" => std::slice::from_ref(&dependency.name),
        "PolicySet" => members_of
            .get(dependency.name.as_str())
            .copied()
            .unwrap_or_default(),
        _ => &[],
    }
}
