//! Dependencies that can never be met.

use rustc_hash::FxHashMap;

use crate::config::model::{Dependency, Generator, Policy};
use crate::diagnostic::{Code, Report, Span};
use crate::yaml::Str;

/// What must come about before a policy can be anything but pending.
fn awaited(policy: &Policy) -> impl Iterator<Item = &Dependency> {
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
    if policies
        .iter()
        .all(|policy| awaited(policy).next().is_none())
    {
        return;
    }
    let index_of: FxHashMap<&str, usize> = policies
        .iter()
        .enumerate()
        .map(|(index, policy)| (policy.name.as_str(), index))
        .collect();
    let sets: FxHashMap<&str, &[Str]> = generator
        .sets
        .iter()
        .map(|set| (set.name.as_str(), &set.members[..]))
        .collect();
    let local = |dependency: &Dependency| -> Vec<(usize, Span)> {
        let is_local = dependency
            .namespace
            .as_ref()
            .is_none_or(|namespace| *namespace == generator.namespace.value);
        let names = match &*dependency.kind {
            "Policy" if is_local => std::slice::from_ref(&dependency.name),
            "PolicySet" if is_local => sets
                .get(dependency.name.as_str())
                .copied()
                .unwrap_or_default(),
            _ => &[],
        };
        names
            .iter()
            .filter_map(|name| Some((*index_of.get(name.as_str())?, dependency.name.span)))
            .collect()
    };
    let edges: Vec<Vec<_>> = policies
        .iter()
        .map(|policy| awaited(policy).flat_map(local).collect())
        .collect();
    for (policy, edges) in policies
        .iter()
        .zip(&edges)
        .filter(|(policy, _)| !policy.options.disabled)
    {
        for &(index, span) in edges
            .iter()
            .filter(|(index, _)| policies[*index].options.disabled)
        {
            let message = format!(
                "`{}` waits for `{}`, which is disabled, so it never applies",
                policy.name, policies[index].name
            );
            report.push(
                Code::WaitsForDisabled
                    .at(span, message)
                    .help("enable that policy, or drop the dependency"),
            );
        }
    }
    if let Some((cycle, span)) = find_cycle(&edges) {
        let names: Vec<_> = cycle
            .iter()
            .chain(&cycle[..1])
            .map(|&index| policies[index].name.as_str())
            .collect();
        let error = Code::DependencyCycle.at(
            span,
            format!(
                "a cycle of dependencies would wait for ever: {}",
                names.join(" -> ")
            ),
        );
        report.push(
            error.help(
                "remove one; `dependencies: []` keeps a policy from inheriting the default's",
            ),
        );
    }
}

/// The policies on a cycle, and the dependency that closes it. Not recursive, as chains can be very
/// long.
fn find_cycle(edges: &[Vec<(usize, Span)>]) -> Option<(Vec<usize>, Span)> {
    let mut unfollowed: Vec<_> = edges.iter().map(|edges| edges.iter()).collect();
    let mut is_on_path = vec![false; edges.len()];
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&current) = path.last() {
            is_on_path[current] = true;
            match unfollowed[current].next() {
                Some(&(next, span)) if is_on_path[next] => {
                    return Some((
                        path.into_iter()
                            .skip_while(|&index| index != next)
                            .collect(),
                        span,
                    ));
                }
                Some(&(next, _)) => path.push(next),
                None => {
                    is_on_path[current] = false;
                    path.pop();
                }
            }
        }
    }
    None
}
