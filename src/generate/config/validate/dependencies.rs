//! Dependencies that can never be met.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Report, Span};
use crate::generate::config::model::{DependencyConfig, Generator, Policy};
use crate::yaml::Str;

/// A policy that is waited for, by its index, and the dependency that says so.
#[derive(Clone, Copy)]
struct Edge {
    to: usize,
    span: Span,
}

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
    if let Some((cycle, span)) = find_cycle(&edges) {
        let names: Vec<&str> = cycle
            .iter()
            .map(|&index| policies[index].name.as_str())
            .collect();
        let chain = names.join(" -> ");
        let message = format!("a cycle of dependencies would wait for ever: {chain}");
        let help = "remove one; `dependencies: []` keeps a policy from inheriting the default's";
        report.push(Code::DependencyCycle.at(span, message).help(help));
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

/// The policies on a cycle, with the first again at the end, and the dependency that closes it.
/// This is not recursive, as chains can be very long.
fn find_cycle(edges: &[Vec<Edge>]) -> Option<(Vec<usize>, Span)> {
    let mut unfollowed: Vec<_> = edges.iter().map(|edges| edges.iter()).collect();
    let mut is_on_path = vec![false; edges.len()];
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&current) = path.last() {
            is_on_path[current] = true;
            let Some(edge) = unfollowed[current].next() else {
                is_on_path[current] = false;
                path.pop();
                continue;
            };
            path.push(edge.to);
            if is_on_path[edge.to] {
                let cycle = path.into_iter().skip_while(|&index| index != edge.to);
                return Some((cycle.collect(), edge.span));
            }
        }
    }
    None
}
